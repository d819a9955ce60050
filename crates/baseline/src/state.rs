//! Where the operands and locals are at one point in the code.
//!
//! Slots are numbered as in the frame: the locals, then the operand stack. Nothing here changes the flags.

use rung_abi::frame::slot_offset;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Masm, Mem, Operand, Precision, Reg, Xmm};
use rung_templates::precision_of;
use smallvec::SmallVec;

pub type Slot = u32;

pub fn address_of(slot: Slot) -> Mem {
    RBP.at(slot_offset(slot as usize))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    General,
    Float,
}

impl Bank {
    pub fn of(kind: ValueKind) -> Self {
        if precision_of(kind).is_some() { Self::Float } else { Self::General }
    }
}

/// A register of either bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u8);

impl Register {
    pub const COUNT: usize = 32;

    pub const fn general(register: Reg) -> Self {
        Self(register.number())
    }

    pub const fn float(number: u8) -> Self {
        Self(16 + number)
    }

    pub fn of(operand: Operand) -> Option<Self> {
        match operand {
            Operand::Reg(register) => Some(Self::general(register)),
            Operand::Xmm(register) => Some(Self::float(register.number())),
            _ => None,
        }
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn bank(self) -> Bank {
        if self.0 < 16 { Bank::General } else { Bank::Float }
    }

    pub fn as_general(self) -> Reg {
        Reg::new(self.0)
    }

    pub fn as_float(self) -> Xmm {
        Xmm::new(self.0 - 16)
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        match register.bank() {
            Bank::General => register.as_general().into(),
            Bank::Float => register.as_float().into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn set(&mut self, register: Register, is_member: bool) {
        self.0 = self.0 & !(1 << register.0) | u32::from(is_member) << register.0;
    }

    fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))?;
            self.set(lowest, false);
            Some(lowest)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The second half of a `long` or `double`.
    Nothing,
    Constant(i64),
    /// What is in a local, or in an operand's slot no higher than this operand's own.
    InSlot(Slot),
    InRegister(Register),
}

impl Value {
    /// Changes `R11`.
    pub fn write_to(self, masm: &mut Masm, slot: Slot) {
        let destination = address_of(slot);
        match self {
            Self::Nothing => {}
            Self::InSlot(source) if source == slot => {}
            // All 64 bits, since a narrow store cannot be forwarded to a wide load.
            Self::InRegister(source) if source.bank() == Bank::Float => {
                masm.fmov(Precision::Double, destination, source)
            }
            Self::InRegister(source) => masm.mov(S64, destination, source),
            Self::Constant(bits) if i32::try_from(bits).is_ok() => masm.mov(S64, destination, bits as i32),
            _ => {
                self.read_into(masm, Register::general(R11), false);
                masm.mov(S64, destination, R11);
            }
        }
    }

    /// With `as_int`, a general register gets 32 bits and a clear upper half.
    pub fn read_into(self, masm: &mut Masm, destination: Register, as_int: bool) {
        let source: Operand = match (self, destination.bank()) {
            (Self::Nothing, _) => return,
            (Self::Constant(bits), Bank::General) => {
                return masm.mov_imm64(destination.as_general(), if as_int { (bits as u32).into() } else { bits });
            }
            (Self::Constant(bits), Bank::Float) => {
                return masm.fconst(Precision::Double, destination.as_float(), bits as u64);
            }
            (Self::InSlot(slot), _) => address_of(slot).into(),
            (Self::InRegister(source), _) => source.into(),
        };
        if destination.bank() == Bank::Float || matches!(source, Operand::Xmm(_)) {
            masm.fmov(Precision::Double, destination, source);
        } else if as_int || source != destination.into() {
            masm.mov(if as_int { S32 } else { S64 }, destination, source);
        }
    }
}

/// One slot of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub value: Value,
    /// Whether the collector may look for the value in its own slot.
    pub is_traced: bool,
}

impl Entry {
    pub const NOTHING: Self = Self { value: Value::Nothing, is_traced: false };
}

/// What is known of the registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cache {
    /// The registers that hold a copy of a slot, and for each which.
    copies: RegisterSet,
    slots: [Slot; Register::COUNT],
    /// The registers with an `int` whose upper half is clear.
    pub ints: RegisterSet,
    pub not_null: RegisterSet,
}

impl Cache {
    pub fn slot_in(&self, register: Register) -> Option<Slot> {
        self.copies.contains(register).then(|| self.slots[register.index()])
    }

    pub fn iter(&self) -> impl Iterator<Item = (Register, Slot)> {
        self.copies.iter().map(|register| (register, self.slots[register.index()]))
    }

    /// No slot has more than one copy.
    pub fn copy_of(&self, slot: Slot) -> Option<Register> {
        self.iter().find(|&(_, copied)| copied == slot).map(|(register, _)| register)
    }

    pub fn note_copy(&mut self, register: Register, slot: Slot) {
        self.forget_slot(slot);
        self.copies.set(register, true);
        self.slots[register.index()] = slot;
    }

    pub fn forget_slot(&mut self, slot: Slot) {
        if let Some(register) = self.copy_of(slot) {
            self.copies.set(register, false);
        }
    }

    pub fn forget_register(&mut self, register: Register) {
        [&mut self.copies, &mut self.ints, &mut self.not_null].into_iter().for_each(|set| set.set(register, false));
    }

    /// Keeps what holds in both.
    pub fn meet(&mut self, other: &Self) {
        for register in self.copies.iter() {
            if self.slot_in(register) != other.slot_in(register) {
                self.copies.set(register, false);
            }
        }
        self.ints.0 &= other.ints.0 & self.copies.0;
        self.not_null.0 &= other.not_null.0 & self.copies.0;
    }

    /// Makes this true of the registers, of which `now` is true.
    pub fn establish(&self, masm: &mut Masm, now: &Self) {
        for (register, slot) in self.iter() {
            let as_int = self.ints.contains(register);
            if now.slot_in(register) != Some(slot) {
                Value::InSlot(slot).read_into(masm, register, as_int);
            } else if as_int && !now.ints.contains(register) {
                Value::InRegister(register).read_into(masm, register, true);
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub max_locals: Slot,
    pub stack: SmallVec<[Entry; 8]>,
    pub cache: Cache,
}

impl State {
    /// The slot of the next operand to be pushed.
    pub fn next_slot(&self) -> Slot {
        self.max_locals + self.stack.len() as Slot
    }

    pub fn operands(&self) -> impl Iterator<Item = (Slot, Entry)> {
        (self.max_locals..).zip(self.stack.iter().copied())
    }

    pub fn has_operand(&self, value: Value) -> bool {
        self.stack.iter().any(|entry| entry.value == value)
    }

    /// The same value, in a register if one has it.
    pub fn nearest(&self, value: Value) -> Value {
        match value {
            Value::InSlot(slot) => self.cache.copy_of(slot).map_or(value, Value::InRegister),
            _ => value,
        }
    }

    /// Whether an operand must be written to its slot before a call.
    pub fn is_at_risk(entry: Entry) -> bool {
        entry.is_traced || matches!(entry.value, Value::InRegister(_))
    }

    /// Emits a store of the operand at `position` to its own slot.
    pub fn write(&self, masm: &mut Masm, position: usize) {
        let (slot, value) = (self.max_locals + position as Slot, self.stack[position].value);
        if value != Value::InSlot(slot) {
            self.nearest(value).write_to(masm, slot);
        }
    }

    /// Moves the operand at `position` to its own slot.
    pub fn spill(&mut self, masm: &mut Masm, position: usize) {
        self.write(masm, position);
        let slot = self.max_locals + position as Slot;
        if let Value::InRegister(register) = self.stack[position].value
            && self.cache.slot_in(register).is_none()
        {
            self.cache.note_copy(register, slot);
        }
        if self.stack[position].value != Value::Nothing {
            self.stack[position].value = Value::InSlot(slot);
        }
    }

    /// Drops all operands but the lowest `depth`.
    pub fn truncate(&mut self, depth: usize) {
        (self.max_locals + depth as Slot..self.next_slot()).for_each(|slot| self.cache.forget_slot(slot));
        self.stack.truncate(depth);
    }

    /// Emits what brings the frame into the state that a call needs, for a path that later does [`Self::restore`].
    pub fn save(&self, masm: &mut Masm) {
        (0..self.stack.len()).filter(|&at| Self::is_at_risk(self.stack[at])).for_each(|at| self.write(masm, at));
    }

    /// Emits what makes this state true again after a call, which may have moved objects.
    pub fn restore(&self, masm: &mut Masm) {
        for (slot, entry) in self.operands() {
            let source = match entry.value {
                Value::InRegister(register) => {
                    Value::InSlot(slot).read_into(masm, register, self.cache.ints.contains(register));
                    self.cache.slot_in(register)
                }
                Value::InSlot(source) => Some(source),
                _ => None,
            };
            // The collector passes over a local whose last load is done, and the operand will be read from it.
            if let Some(local) = source.filter(|&source| entry.is_traced && source < self.max_locals) {
                Value::InSlot(slot).write_to(masm, local);
            }
        }
        self.cache.establish(masm, &Cache::default());
    }
}
