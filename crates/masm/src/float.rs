//! Instructions on vector registers.

use crate::encoding::{IMMEDIATE, Template, template};
use crate::registers::*;
use crate::{Masm, Mem, Operand, Reg, Size, Xmm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub const fn size(self) -> Size {
        match self {
            Self::Single => S32,
            Self::Double => S64,
        }
    }
}

/// The bitwise operations read 16 aligned bytes from a memory operand: see [`Masm::vector_constant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// Of the source alone.
    Sqrt,
    And,
    Or,
    Xor,
}

/// Operations on 16 bytes of integers. A memory operand is aligned, but for the 8 bytes that `WidenBytes` reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    EqualBytes,
    ShuffleBytes,
    WidenBytes,
    NarrowWords,
    /// Sets the zero flag if the operands have no bit in common.
    Test,
}

/// In the order of `roundsd`'s immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
}

macro_rules! by_precision {
    ($precision:expr, $single:ident, $double:ident, $register:ident) => {
        match $precision {
            Precision::Single => template!($single $register, DWORD [rax]),
            Precision::Double => template!($double $register, QWORD [rax]),
        }
    };
}

impl FloatOp {
    fn template(self, precision: Precision) -> Template {
        match self {
            Self::Add => by_precision!(precision, addss, addsd, xmm0),
            Self::Sub => by_precision!(precision, subss, subsd, xmm0),
            Self::Mul => by_precision!(precision, mulss, mulsd, xmm0),
            Self::Div => by_precision!(precision, divss, divsd, xmm0),
            Self::Sqrt => by_precision!(precision, sqrtss, sqrtsd, xmm0),
            Self::And => template!(andps xmm0, [rax]),
            Self::Or => template!(orps xmm0, [rax]),
            Self::Xor => template!(xorps xmm0, [rax]),
        }
    }
}

impl Masm {
    /// Moves a `float` or `double`, or its bits, between a vector register and any register or memory.
    #[inline]
    pub fn fmov(&mut self, precision: Precision, destination: impl Into<Operand>, source: impl Into<Operand>) {
        self.fmov_operands(precision, destination.into(), source.into());
    }

    fn fmov_operands(&mut self, precision: Precision, destination: Operand, source: Operand) {
        let size = precision.size();
        let (template, register, other) = match (destination, source) {
            (Operand::Xmm(_), Operand::Xmm(_)) if destination == source => return,
            (Operand::Xmm(to), Operand::Xmm(_)) => (template!(movaps xmm0, [rax]), to, source),
            (Operand::Xmm(to), Operand::Mem(_)) => (by_precision!(precision, movss, movsd, xmm0), to, source),
            (Operand::Xmm(to), Operand::Reg(_)) => (template!(movd xmm0, DWORD [rax]).sized(size), to, source),
            (Operand::Reg(_), Operand::Xmm(from)) => (template!(movd DWORD [rax], xmm0).sized(size), from, destination),
            (Operand::Mem(_), Operand::Xmm(from)) => match precision {
                Precision::Single => (template!(movss DWORD [rax], xmm0), from, destination),
                Precision::Double => (template!(movsd QWORD [rax], xmm0), from, destination),
            },
            _ => panic!("no move to {destination:?} from {source:?}"),
        };
        self.encode(template, register.number(), other);
    }

    /// Loads 16 bytes, aligned or not.
    pub fn load_vector(&mut self, destination: Xmm, source: Mem) {
        self.encode(template!(movups xmm0, [rax]), destination.number(), source.into());
    }

    /// Stores 16 bytes, aligned or not.
    pub fn store_vector(&mut self, destination: Mem, source: Xmm) {
        self.encode(template!(movups[rax], xmm0), source.number(), destination.into());
    }

    pub fn vector_op(&mut self, op: VectorOp, destination: Xmm, source: impl Into<Operand>) {
        let template = match op {
            VectorOp::EqualBytes => template!(pcmpeqb xmm0, xmm0),
            VectorOp::ShuffleBytes => template!(pshufb xmm0, xmm0),
            VectorOp::WidenBytes => template!(pmovzxbw xmm0, xmm0),
            VectorOp::NarrowWords => template!(packuswb xmm0, xmm0),
            VectorOp::Test => template!(ptest xmm0, xmm0),
        };
        self.encode(template, destination.number(), source.into());
    }

    /// Gathers the top bit of each of 16 bytes.
    pub fn byte_signs(&mut self, destination: Reg, source: Xmm) {
        self.encode(template!(pmovmskb eax, xmm0), destination.number(), source.into());
    }

    /// Never changes the flags.
    pub fn fzero(&mut self, register: Xmm) {
        self.float_op(FloatOp::Xor, Precision::Single, register, register);
    }

    /// Loads the value with these bits. Never changes the flags.
    pub fn fconst(&mut self, precision: Precision, destination: Xmm, bits: u64) {
        if bits == 0 {
            self.fzero(destination);
        } else {
            let constant = self.constant(bits);
            self.fmov(precision, destination, constant);
        }
    }

    /// `destination = destination op source`
    pub fn float_op(&mut self, op: FloatOp, precision: Precision, destination: Xmm, source: impl Into<Operand>) {
        self.encode(op.template(precision), destination.number(), source.into());
    }

    /// `destination = left op right`. Without AVX, `right` may be `destination` only if `left` is too.
    pub fn float_op3(&mut self, op: FloatOp, precision: Precision, destination: Xmm, left: Xmm, right: Operand) {
        if self.cpu().avx2 {
            self.encode_vex(op.template(precision), destination.number(), left.number(), right);
        } else {
            assert!(left == destination || right != destination.into());
            self.fmov(precision, destination, left);
            self.float_op(op, precision, destination, right);
        }
    }

    /// `sum += left * right`, rounded once. Needs AVX2.
    pub fn fused_multiply_add(&mut self, precision: Precision, sum: Xmm, left: Xmm, right: Operand) {
        let template = template!(vfmadd231ss xmm0, xmm0, DWORD [rax]).sized(precision.size());
        self.encode_vex(template, sum.number(), left.number(), right);
    }

    /// Sets the flags as an unsigned comparison does; if either is NaN, sets parity, zero and carry.
    pub fn ucomis(&mut self, precision: Precision, left: Xmm, right: impl Into<Operand>) {
        self.encode(by_precision!(precision, ucomiss, ucomisd, xmm0), left.number(), right.into());
    }

    /// Converts a signed integer of `size`.
    pub fn int_to_float(&mut self, precision: Precision, size: Size, destination: Xmm, source: impl Into<Operand>) {
        let template = match precision {
            Precision::Single => template!(cvtsi2ss xmm0, DWORD [rax]),
            Precision::Double => template!(cvtsi2sd xmm0, DWORD [rax]),
        };
        // The instruction keeps the upper lanes, and would wait for whatever last wrote them.
        self.fzero(destination);
        self.encode(template.sized(size), destination.number(), source.into());
    }

    /// `cvttss2si` or `cvttsd2si`: NaN and values out of range give the lowest integer, which is not Java's rule.
    pub fn truncate_float(&mut self, size: Size, precision: Precision, destination: Reg, source: impl Into<Operand>) {
        let template = by_precision!(precision, cvttss2si, cvttsd2si, eax);
        self.encode(template.sized(size), destination.number(), source.into());
    }

    /// Converts to `precision` from the other one.
    pub fn convert_float(&mut self, precision: Precision, destination: Xmm, source: Xmm) {
        let template = match precision {
            Precision::Single => template!(cvtsd2ss xmm0, QWORD [rax]),
            Precision::Double => template!(cvtss2sd xmm0, DWORD [rax]),
        };
        self.fmov(precision, destination, source);
        self.encode(template, destination.number(), destination.into());
    }

    /// Rounds a `double` to a whole number.
    pub fn round_double(&mut self, rounding: Rounding, destination: Xmm, source: Xmm) {
        self.fmov(Precision::Double, destination, source);
        self.encode(template!(roundsd xmm0, QWORD [rax], IMMEDIATE), destination.number(), destination.into());
        self.immediate(S8, rounding as i32);
    }
}
