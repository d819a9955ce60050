//! The kinds of a frame's slots, and what each instruction does to them.

use smallvec::SmallVec;

use super::{FlowError, LocalSet};
use crate::bytecode::{Instruction, Operation, StackOp};
use crate::{BasicType, ConstantPool, ValueKind, descriptor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum SlotKind {
    /// Never read again; it may hold anything.
    Dead,
    Int,
    Float,
    /// Holds the whole value; a `Half` follows.
    Long,
    /// Holds the whole value; a `Half` follows.
    Double,
    /// The unused second slot of a long or double.
    Half,
    /// An object, initialized or not, or null.
    Reference,
    ReturnAddress,
}

impl SlotKind {
    /// `None` for a slot without a Java value of its own.
    pub const fn value_kind(self) -> Option<ValueKind> {
        match self {
            Self::Int => Some(ValueKind::Int),
            Self::Float => Some(ValueKind::Float),
            Self::Long => Some(ValueKind::Long),
            Self::Double => Some(ValueKind::Double),
            Self::Reference => Some(ValueKind::Reference),
            Self::Dead | Self::Half | Self::ReturnAddress => None,
        }
    }
}

impl From<ValueKind> for SlotKind {
    #[inline]
    fn from(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Int => Self::Int,
            ValueKind::Long => Self::Long,
            ValueKind::Float => Self::Float,
            ValueKind::Double => Self::Double,
            ValueKind::Reference => Self::Reference,
        }
    }
}

/// The kinds of all locals and of the operand stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slots {
    pub(super) kinds: SmallVec<[SlotKind; 32]>,
    pub(super) max_locals: u16,
    /// Each slot of kind `ReturnAddress` whose value is known, with that value.
    pub(super) returns: Vec<(usize, u32)>,
}

impl Slots {
    pub fn locals(&self) -> &[SlotKind] {
        &self.kinds[..self.max_locals.into()]
    }

    /// Bottom first.
    pub fn stack(&self) -> &[SlotKind] {
        &self.kinds[self.max_locals.into()..]
    }

    /// The locals, then the stack.
    pub fn all(&self) -> &[SlotKind] {
        &self.kinds
    }

    /// The indices into [`Self::all`] that hold references.
    pub fn references(&self) -> impl Iterator<Item = usize> {
        self.kinds.iter().enumerate().filter(|&(_, &kind)| kind == SlotKind::Reference).map(|(slot, _)| slot)
    }

    pub(super) fn return_addresses(&self) -> impl Iterator<Item = (usize, u32)> {
        self.returns.iter().copied()
    }

    pub(super) fn return_address_in(&self, slot: usize) -> Option<u32> {
        self.return_addresses().find(|&(at, _)| at == slot).map(|(_, target)| target)
    }

    pub(super) fn on_entry(max_locals: u16, method: &[u8], is_static: bool) -> Result<Self, FlowError> {
        let mut slots = Self { kinds: SmallVec::new(), max_locals, returns: Vec::new() };
        let receiver = (!is_static).then_some(ValueKind::Reference);
        let parameters = descriptor::parameter_types(method).filter_map(BasicType::kind);
        receiver.into_iter().chain(parameters).for_each(|kind| slots.push(kind));
        if slots.kinds.len() > max_locals.into() {
            return Err(FlowError::TooFewLocals);
        }
        slots.kinds.resize(max_locals.into(), SlotKind::Dead);
        Ok(slots)
    }

    /// The state in which a handler starts if an exception is thrown in this one.
    pub(super) fn after_throw(&self) -> Self {
        let mut slots = self.clone();
        slots.truncate(self.max_locals.into());
        slots.push(ValueKind::Reference);
        slots
    }

    pub(super) fn retain_live(&mut self, live: &LocalSet) {
        let locals = &mut self.kinds[..self.max_locals.into()];
        locals
            .iter_mut()
            .enumerate()
            .filter(|&(at, _)| !live.contains(at))
            .for_each(|(_, kind)| *kind = SlotKind::Dead);
        self.forget_lost_returns();
    }

    /// Whether the return addresses in an actual frame show which of the two states it is in.
    pub(super) fn is_told_apart_from(&self, other: &Self) -> bool {
        self.return_addresses().any(|(slot, own)| other.return_address_in(slot).is_some_and(|theirs| theirs != own))
    }

    /// Keeps what holds in `other` too, and says whether that changed anything.
    pub(super) fn meet(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (own, theirs) in self.kinds.iter_mut().zip(&other.kinds) {
            if own != theirs && *own != SlotKind::Dead {
                *own = SlotKind::Dead;
                changed = true;
            }
        }
        self.returns.retain(|&(slot, target)| other.return_address_in(slot) == Some(target));
        changed
    }

    /// Applies `instruction`. Checks only what the kinds of later slots depend on: this is not the verifier.
    pub(super) fn step(&mut self, instruction: &Instruction<'_>, pool: &ConstantPool<'_>) -> Result<(), FlowError> {
        use Operation::*;
        let bad_constant = FlowError::BadConstant(instruction.bci);
        let (pops, pushes) = instruction.stack_effect(pool).ok_or(bad_constant)?;
        let depth = self.stack().len().checked_sub(pops).ok_or(FlowError::StackUnderflow(instruction.bci))?;
        let base = usize::from(self.max_locals) + depth;
        let result = match instruction.operation {
            Stack(op) => {
                self.shuffle(op, base);
                return Ok(());
            }
            Jsr { .. } => {
                self.returns.push((base, instruction.next_bci()));
                self.kinds.push(SlotKind::ReturnAddress);
                return Ok(());
            }
            Store { kind, index } => {
                self.store(kind, index.into(), base);
                None
            }
            Load { kind, index } if self.kinds[usize::from(index)] == kind.into() => Some(kind),
            Load { index, .. } => return Err(FlowError::BadLocal { bci: instruction.bci, index }),
            _ if pushes == 0 => None,
            Const(literal) => Some(literal.kind()),
            Ldc { index, .. } => {
                Some(pool.loadable_kind(index).filter(|kind| kind.slots() == pushes).ok_or(bad_constant)?)
            }
            ArrayLoad(result) | Convert { to: result, .. } => result.kind(),
            Binary { kind, .. } | Negate(kind) => Some(kind),
            Compare { .. } | ArrayLength | InstanceOf { .. } => Some(ValueKind::Int),
            Field { index, .. } => BasicType::of(pool.descriptor_of(index).ok_or(bad_constant)?).kind(),
            Invoke { index, .. } => descriptor::return_type(pool.descriptor_of(index).ok_or(bad_constant)?).kind(),
            // What remains allocates or casts.
            _ => Some(ValueKind::Reference),
        };
        self.truncate(base);
        if let Some(kind) = result {
            self.push(kind);
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, kind: ValueKind) {
        self.kinds.push(kind.into());
        if kind.slots() == 2 {
            self.kinds.push(SlotKind::Half);
        }
    }

    #[inline]
    fn truncate(&mut self, length: usize) {
        self.kinds.truncate(length);
        self.forget_lost_returns();
    }

    #[inline]
    fn forget_lost_returns(&mut self) {
        if !self.returns.is_empty() {
            self.returns.retain(|&(slot, _)| self.kinds.get(slot) == Some(&SlotKind::ReturnAddress));
        }
    }

    fn store(&mut self, kind: ValueKind, local: usize, from: usize) {
        let end = local + kind.slots();
        // Overwriting one slot of a long or double ruins the other.
        if self.kinds[local] == SlotKind::Half && local > 0 {
            self.kinds[local - 1] = SlotKind::Dead;
        }
        if self.locals().get(end) == Some(&SlotKind::Half) {
            self.kinds[end] = SlotKind::Dead;
        }
        self.kinds.copy_within(from..from + kind.slots(), local);
        if let Some(target) = self.return_address_in(from) {
            self.returns.retain(|&(slot, _)| slot != local);
            self.returns.push((local, target));
        }
    }

    fn shuffle(&mut self, op: StackOp, base: usize) {
        let pushed: SmallVec<[_; 6]> =
            op.shuffle().1.iter().map(|&from| (self.kinds[base + from], self.return_address_in(base + from))).collect();
        self.truncate(base);
        for (kind, target) in pushed {
            self.returns.extend(target.map(|target| (self.kinds.len(), target)));
            self.kinds.push(kind);
        }
    }
}
