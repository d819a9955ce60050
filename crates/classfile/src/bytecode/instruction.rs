//! Decoded instructions. Branch targets are absolute, and `wide` is folded into what it widens.

use super::{OpcodeInfo, info};
use crate::ConstantPool;
use crate::descriptor::{self, BasicType, ValueKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction<'a> {
    pub bci: u32,
    pub length: u32,
    /// The byte at `bci`, so `op::WIDE` for a widened instruction.
    pub opcode: u8,
    pub operation: Operation<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation<'a> {
    Nop,
    Const(Literal),
    /// `two_slots` is set for `ldc2_w`.
    Ldc {
        index: u16,
        two_slots: bool,
    },
    Load {
        kind: ValueKind,
        index: u16,
    },
    /// A store of kind `Reference` may store a return address.
    Store {
        kind: ValueKind,
        index: u16,
    },
    Increment {
        index: u16,
        delta: i16,
    },
    /// `Byte` stands for boolean arrays too.
    ArrayLoad(BasicType),
    /// `Byte` stands for boolean arrays too.
    ArrayStore(BasicType),
    Stack(StackOp),
    /// The right operand of a shift is an int whatever the kind.
    Binary {
        kind: ValueKind,
        op: BinaryOp,
    },
    Negate(ValueKind),
    Convert {
        from: ValueKind,
        to: BasicType,
    },
    /// Pushes -1, 0 or 1. A NaN gives 1 if `nan_is_greater`, else -1.
    Compare {
        kind: ValueKind,
        nan_is_greater: bool,
    },
    If {
        operands: IfOperands,
        condition: Condition,
        target: u32,
    },
    Goto {
        target: u32,
    },
    Jsr {
        target: u32,
    },
    Ret {
        index: u16,
    },
    Switch(Switch<'a>),
    Return(Option<ValueKind>),
    Field {
        access: FieldAccess,
        index: u16,
    },
    Invoke {
        kind: InvokeKind,
        index: u16,
    },
    New {
        index: u16,
    },
    NewPrimitiveArray(BasicType),
    /// `index` names the element class.
    NewReferenceArray {
        index: u16,
    },
    /// `index` names the array class.
    NewMultiArray {
        index: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast {
        index: u16,
    },
    InstanceOf {
        index: u16,
    },
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

impl Literal {
    pub fn kind(self) -> ValueKind {
        match self {
            Self::Null => ValueKind::Reference,
            Self::Int(_) => ValueKind::Int,
            Self::Long(_) => ValueKind::Long,
            Self::Float(_) => ValueKind::Float,
            Self::Double(_) => ValueKind::Double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many slots are popped, and which of them are then pushed, in order; 0 is the deepest popped slot.
    pub const fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfOperands {
    IntAndZero,
    Ints,
    ReferenceAndNull,
    References,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub const fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Lt, Self::Le, Self::Gt][self as usize]
    }

    /// The condition that means the same once the operands change places.
    pub const fn swapped(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Le, Self::Lt, Self::Ge][self as usize]
    }

    pub fn holds<T: Ord>(self, left: T, right: T) -> bool {
        let order = left.cmp(&right);
        [order.is_eq(), order.is_ne(), order.is_lt(), order.is_ge(), order.is_gt(), order.is_le()][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldAccess {
    GetStatic,
    PutStatic,
    GetField,
    PutField,
}

impl FieldAccess {
    pub const fn is_static(self) -> bool {
        matches!(self, Self::GetStatic | Self::PutStatic)
    }

    pub const fn is_put(self) -> bool {
        matches!(self, Self::PutStatic | Self::PutField)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    pub const fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: u32,
    /// The first key of a `tableswitch`; `None` for a `lookupswitch`.
    pub low: Option<i32>,
    pub(super) bci: u32,
    /// Offsets, or keys and offsets in turn.
    pub(super) words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// The number of cases, not counting the default.
    pub fn len(&self) -> usize {
        if self.low.is_some() { self.words.len() } else { self.words.len() / 2 }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The key and target of case number `position`, which must be less than `len()`.
    pub fn case(&self, position: usize) -> (i32, u32) {
        let word = |index: usize| i32::from_be_bytes(self.words[index]);
        let (key, offset) = match self.low {
            Some(low) => (low + position as i32, word(position)),
            None => (word(2 * position), word(2 * position + 1)),
        };
        (key, self.bci.wrapping_add_signed(offset))
    }

    /// Keys and targets. In verified code the keys ascend.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + DoubleEndedIterator + Clone + use<'a> {
        (0..self.len()).map(move |position| self.case(position))
    }
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn next_bci(&self) -> u32 {
        self.bci + self.length
    }

    pub fn mnemonic(&self) -> &'static str {
        info(self.opcode).map_or("illegal", |info| info.mnemonic)
    }

    #[inline]
    pub fn can_throw(&self) -> bool {
        info(self.opcode).is_some_and(|info| info.can_throw)
    }

    /// Whether the next instruction can run directly after this one. It cannot after a `jsr`.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Operation::*;
        !matches!(self.operation, Goto { .. } | Jsr { .. } | Ret { .. } | Switch(_) | Return(_) | Throw)
    }

    /// The targets written in the instruction, repeats included; a switch's default comes first.
    pub fn targets(&self) -> impl Iterator<Item = u32> + use<'a> {
        let (first, switch) = match self.operation {
            Operation::If { target, .. } | Operation::Goto { target } | Operation::Jsr { target } => {
                (Some(target), None)
            }
            Operation::Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|(_, target)| target))
    }

    /// Slots popped, then slots pushed; `None` if the operand is not the right kind of pool entry.
    pub fn stack_effect(&self, pool: &ConstantPool<'_>) -> Option<(usize, usize)> {
        if let Some(&OpcodeInfo { stack_effect: Some((pops, pushes)), .. }) = info(self.opcode) {
            return Some((pops.into(), pushes.into()));
        }
        Some(match self.operation {
            Operation::Load { kind, .. } => (0, kind.slots()),
            Operation::Store { kind, .. } => (kind.slots(), 0),
            Operation::NewMultiArray { dimensions, .. } => (dimensions.into(), 1),
            Operation::Field { access, index } => {
                let value = BasicType::of(pool.descriptor_of(index)?).slots();
                let holder = usize::from(!access.is_static());
                if access.is_put() { (holder + value, 0) } else { (holder, value) }
            }
            Operation::Invoke { kind, index } => {
                let mut parameters = descriptor::parameters(pool.descriptor_of(index)?);
                let slots: usize = parameters.by_ref().map(|parameter| BasicType::of(parameter).slots()).sum();
                (slots + usize::from(kind.has_receiver()), BasicType::of(parameters.into_return()).slots())
            }
            _ => (0, 0),
        })
    }
}
