//! Registers, addresses, sizes and conditions.

use std::fmt;

use rung_abi::BasicType;

use crate::Label;

/// A general register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u8);

/// A vector register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Xmm(u8);

impl Reg {
    pub const fn new(number: u8) -> Self {
        assert!(number < 16);
        Self(number)
    }

    pub const fn number(self) -> u8 {
        self.0
    }

    /// The address `self + displacement`.
    pub const fn at(self, displacement: i32) -> Mem {
        Mem::base(self, displacement)
    }

    /// The address of a field, given its `offset_of!`.
    pub const fn field(self, offset: usize) -> Mem {
        Mem::base(self, offset as i32)
    }
}

impl Xmm {
    pub const fn new(number: u8) -> Self {
        assert!(number < 16);
        Self(number)
    }

    pub const fn number(self) -> u8 {
        self.0
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"].get(usize::from(self.0)) {
            Some(name) => f.write_str(name),
            None => write!(f, "r{}", self.0),
        }
    }
}

impl fmt::Debug for Xmm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "xmm{}", self.0)
    }
}

/// Names for a glob import: the registers and the operand sizes.
pub mod registers {
    use rung_abi::frame::ARGUMENT_REGISTERS;

    pub use super::Size::{S8, S16, S32, S64};
    use super::{Reg, Xmm};

    macro_rules! name {
        ($kind:ident: $($name:ident = $number:expr),*) => { $(pub const $name: $kind = $kind::new($number);)* };
    }

    name!(Reg: RAX = 0, RCX = 1, RDX = 2, RBX = 3, RSP = 4, RBP = 5, RSI = 6, RDI = 7);
    name!(Reg: R8 = 8, R9 = 9, R10 = 10, R11 = 11, R12 = 12, R13 = 13, R14 = 14, R15 = 15, THREAD = 15);
    name!(Xmm: XMM0 = 0, XMM1 = 1, XMM2 = 2, XMM3 = 3, XMM14 = 14, XMM15 = 15);

    /// The registers of the first argument slots.
    pub const ARGUMENTS: [Reg; 6] = {
        let [a, b, c, d, e, f] = ARGUMENT_REGISTERS;
        [Reg::new(a), Reg::new(b), Reg::new(c), Reg::new(d), Reg::new(e), Reg::new(f)]
    };
}

/// The width of an integer operand, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Size {
    S8,
    S16,
    S32,
    S64,
}

impl Size {
    /// log2 of the size in bytes.
    pub const fn shift(self) -> u8 {
        self as u8
    }

    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    pub const fn from_shift(shift: u8) -> Self {
        [Self::S8, Self::S16, Self::S32, Self::S64][shift as usize]
    }
}

/// The address `base + (index << shift) + label + displacement`, any part of which may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub shift: u8,
    pub label: Option<Label>,
    pub displacement: i32,
}

impl Mem {
    /// An address below 2 GiB.
    pub const fn absolute(address: u32) -> Self {
        assert!(address <= i32::MAX as u32);
        Self { base: None, index: None, shift: 0, label: None, displacement: address as i32 }
    }

    pub const fn base(base: Reg, displacement: i32) -> Self {
        Self { base: Some(base), displacement, ..Self::absolute(0) }
    }

    pub const fn label(label: Label) -> Self {
        Self { label: Some(label), ..Self::absolute(0) }
    }

    /// Adds all 64 bits of `index`, shifted left by 0 to 3.
    pub const fn indexed(self, index: Reg, shift: u8) -> Self {
        assert!(self.index.is_none() && shift <= 3 && index.0 != registers::RSP.0);
        Self { index: Some(index), shift, ..self }
    }

    pub const fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }

    pub fn uses(self, register: Reg) -> bool {
        self.base == Some(register) || self.index == Some(register)
    }
}

/// Any operand. An instruction panics on a combination that x86-64 lacks, which is a bug in its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Xmm(Xmm),
    Mem(Mem),
    /// Sign-extended to the operand size.
    Imm(i32),
}

macro_rules! operand_from {
    ($($source:ty => $variant:ident),*) => {
        $(impl From<$source> for Operand {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

operand_from!(Reg => Reg, Xmm => Xmm, Mem => Mem, i32 => Imm);

/// A test of the flags, in encoding order. `Below` and `Above` are unsigned, `Less` and `Greater` signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Overflow,
    NoOverflow,
    Below,
    AboveEqual,
    Equal,
    NotEqual,
    BelowEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterEqual,
    LessEqual,
    Greater,
}

impl Cond {
    /// The condition that holds exactly when this one does not.
    pub const fn negated(self) -> Self {
        use Cond::*;
        const OPPOSITES: [[Cond; 8]; 2] = [
            [NoOverflow, AboveEqual, NotEqual, Above, NoSign, NoParity, GreaterEqual, Greater],
            [Overflow, Below, Equal, BelowEqual, Sign, Parity, Less, LessEqual],
        ];
        OPPOSITES[self as usize % 2][self as usize / 2]
    }

    /// The same test, for a comparison whose operands changed places.
    pub const fn swapped(self) -> Self {
        use Cond::*;
        match self {
            Below => Above,
            Above => Below,
            BelowEqual => AboveEqual,
            AboveEqual => BelowEqual,
            Less => Greater,
            Greater => Less,
            LessEqual => GreaterEqual,
            GreaterEqual => LessEqual,
            other => other,
        }
    }
}

/// The size of a field or element of this type.
impl From<BasicType> for Size {
    fn from(value_type: BasicType) -> Self {
        match value_type {
            BasicType::Boolean | BasicType::Byte => Self::S8,
            BasicType::Char | BasicType::Short => Self::S16,
            BasicType::Long | BasicType::Double => Self::S64,
            _ => Self::S32,
        }
    }
}
