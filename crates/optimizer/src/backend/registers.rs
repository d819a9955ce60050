//! Both kinds of register under one numbering, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use rung_masm::registers::*;
use rung_masm::{Operand, Reg, Xmm};

use crate::ir::Type;

/// The general registers, then the vector registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(u8);

impl Register {
    pub const COUNT: usize = 32;
    const FIRST_VECTOR: u8 = 16;
    /// Never allocated: moves and the assembler's sequences use it.
    pub const SCRATCH: Self = Self::vector(XMM15);

    pub const fn general(register: Reg) -> Self {
        Self(register.number())
    }

    pub const fn vector(register: Xmm) -> Self {
        Self(Self::FIRST_VECTOR + register.number())
    }

    pub const fn from_index(index: usize) -> Self {
        Self(index as u8)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_vector(self) -> bool {
        self.0 >= Self::FIRST_VECTOR
    }

    pub fn reg(self) -> Reg {
        Reg::new(self.0)
    }

    pub fn xmm(self) -> Xmm {
        Xmm::new(self.0.wrapping_sub(Self::FIRST_VECTOR))
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        if register.is_vector() { register.xmm().into() } else { register.reg().into() }
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() { self.xmm().fmt(f) } else { self.reg().fmt(f) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const EMPTY: Self = Self(0);
    pub const GENERAL: Self = Self(0xffff & !Self::of(&[RSP, RBP, THREAD]).0);
    pub const VECTOR: Self = Self(0xffff_0000 & !(1 << Register::SCRATCH.0));
    pub const ALL: Self = Self(Self::GENERAL.0 | Self::VECTOR.0);
    /// The two kinds, in the order of [`bank_of`].
    pub const BANKS: [Self; 2] = [Self::GENERAL, Self::VECTOR];

    pub const fn of(registers: &[Reg]) -> Self {
        match registers {
            [] => Self::EMPTY,
            [first, rest @ ..] => Self(1 << first.number() | Self::of(rest).0),
        }
    }

    /// The registers that can hold a value of this type.
    pub fn for_type(ty: Type) -> Self {
        Self::BANKS[bank_of(ty)]
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn set(&mut self, register: Register, is_member: bool) {
        self.0 = self.0 & !(1 << register.0) | u32::from(is_member) << register.0;
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let nonzero = |bits: u32| (bits != 0).then_some(bits);
        std::iter::successors(nonzero(self.0), move |bits| nonzero(bits & (bits - 1)))
            .map(|bits| Register(bits.trailing_zeros() as u8))
    }

    /// The member to take when nothing speaks for another: the first arguments' registers stay free longest.
    pub fn pick(self) -> Option<Register> {
        const ORDER: [Reg; 13] = [RBX, RAX, RDI, R10, R11, R14, R9, R8, R13, R12, RCX, RDX, RSI];
        ORDER.into_iter().map(Register::general).find(|&register| self.contains(register)).or(self.iter().next())
    }
}

/// An index into [`RegisterSet::BANKS`].
pub fn bank_of(ty: Type) -> usize {
    usize::from(ty.is_float())
}

impl From<Register> for RegisterSet {
    fn from(register: Register) -> Self {
        Self(1 << register.0)
    }
}

impl<T: Into<Self>> BitOr<T> for RegisterSet {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for RegisterSet {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<T: Into<Self>> Sub<T> for RegisterSet {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}
