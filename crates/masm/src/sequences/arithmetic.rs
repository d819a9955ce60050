//! Arithmetic where Java's rules differ from the processor's.

use rung_abi::intrinsics::BitFunction;

use crate::registers::*;
use crate::{Cond, FloatOp, Masm, Precision, Reg, Size, Xmm, math};

impl Masm {
    /// Divides `rax` by `divisor`, which is not zero: the quotient is in `rax` and the remainder in `rdx`.
    pub fn divide(&mut self, size: Size, divisor: Reg) {
        // The processor traps on the lowest integer divided by -1.
        let done = self.label();
        let by_minus_one = self.defer(move |masm| {
            masm.neg(size, RAX);
            masm.zero(RDX);
            masm.jmp(done);
        });
        self.cmp(size, divisor, -1);
        self.jcc(Cond::Equal, by_minus_one);
        self.extend_sign_into_rdx(size);
        self.idiv(size, divisor);
        self.bind(done);
    }

    /// `f2i`, `f2l`, `d2i` and `d2l`: NaN gives 0, and values out of range the nearest integer.
    pub fn float_to_int(&mut self, size: Size, precision: Precision, destination: Reg, source: Xmm) {
        let done = self.label();
        let special = self.defer(move |masm| {
            let (zero, ordered) = (masm.constant(0), masm.label());
            masm.ucomis(precision, source, zero);
            masm.jcc(Cond::NoParity, ordered);
            masm.zero(destination);
            masm.jmp(done);
            masm.bind(ordered);
            masm.jcc(Cond::Below, done);
            masm.not(size, destination);
            masm.jmp(done);
        });
        self.truncate_float(size, precision, destination, source);
        // Only the lowest integer, which stands for every special case, overflows.
        self.cmp(size, destination, 1);
        self.jcc(Cond::Overflow, special);
        self.bind(done);
    }

    /// After a signed comparison, sets `destination` to -1, 0 or 1, as `lcmp` does.
    pub fn ordering_from_flags(&mut self, destination: Reg, temporary: Reg) {
        self.setcc(Cond::Greater, destination);
        self.setcc(Cond::Less, temporary);
        self.sub(S8, destination, temporary);
        self.movsx(S32, S8, destination, destination);
    }

    /// `fcmpl` and `dcmpl`, or with `nan_is_greater`, `fcmpg` and `dcmpg`.
    pub fn compare_floats(&mut self, precision: Precision, result: Reg, left: Xmm, right: Xmm, nan_is_greater: bool) {
        // NaN reads as "below", so for it to be greater, compare the other way round and negate.
        let (first, second) = if nan_is_greater { (right, left) } else { (left, right) };
        self.zero(result);
        self.ucomis(precision, first, second);
        self.setcc(Cond::Above, result);
        self.sbb(S32, result, 0);
        if nan_is_greater {
            self.neg(S32, result);
        }
    }

    pub fn float_negate(&mut self, precision: Precision, register: Xmm) {
        let sign = self.vector_constant(1 << (precision.size().bits() - 1));
        self.float_op(FloatOp::Xor, precision, register, sign);
    }

    pub fn float_abs(&mut self, precision: Precision, register: Xmm) {
        let magnitude = self.vector_constant((1 << (precision.size().bits() - 1)) - 1);
        self.float_op(FloatOp::And, precision, register, magnitude);
    }

    /// `frem` and `drem`: `xmm0 = xmm0 % xmm1`. A leaf call: see [`Masm::call_leaf`].
    pub fn float_remainder(&mut self, precision: Precision) {
        self.call_leaf(match precision {
            Precision::Single => math::float_remainder as *const () as usize,
            Precision::Double => math::double_remainder as *const () as usize,
        });
    }

    /// The bit functions of `Integer` and `Long`. `destination` may be `source`.
    pub fn bit_function(&mut self, function: BitFunction, size: Size, destination: Reg, source: Reg) {
        let bits = size.bits() as i32;
        match function {
            BitFunction::BitCount => self.popcnt(size, destination, source),
            BitFunction::LeadingZeros if self.cpu().lzcnt => self.lzcnt(size, destination, source),
            BitFunction::TrailingZeros if self.cpu().bmi => self.tzcnt(size, destination, source),
            BitFunction::LeadingZeros => {
                let for_zero = self.constant(2 * bits as u64 - 1);
                self.bsr(size, destination, source);
                self.cmov(Cond::Equal, S32, destination, for_zero);
                self.xor(S32, destination, bits - 1);
            }
            BitFunction::TrailingZeros => {
                let for_zero = self.constant(bits as u64);
                self.bsf(size, destination, source);
                self.cmov(Cond::Equal, S32, destination, for_zero);
            }
            BitFunction::ReverseBytes => {
                self.copy(destination, source);
                self.bswap(size, destination);
            }
        }
    }
}
