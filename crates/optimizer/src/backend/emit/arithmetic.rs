//! Code for arithmetic.

use rung_abi::intrinsics::BitFunction;
use rung_classfile::BasicType;
use rung_masm::registers::*;
use rung_masm::{AluOp, FloatOp, Operand, Precision, Reg, Rounding, ShiftOp, Size};

use super::{Allocated, Emitter, FIRST, SECOND};
use crate::backend::lir::{Kind, precision_of, size_of_type};
use crate::ir::{Type, UnaryOp};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, at: Allocated<'_>) {
        let (ty, size) = (self.result_type(at), self.result_size(at));
        match at.instruction.kind {
            Kind::Move(size) => match (at.result().into(), self.input(at, FIRST)) {
                (Operand::Reg(result), from @ (Operand::Reg(_) | Operand::Mem(_))) => self.masm.mov(size, result, from),
                (result, from) => self.copy(ty, result, from),
            },
            Kind::Lea(address) => self.masm.lea(size, at.result().reg(), at.mem(address)),
            Kind::Alu(op, left, right) => {
                let (left, right) = (self.source(at, left), self.source(at, right));
                self.alu(op, ty, at.result().reg(), left, right);
            }
            Kind::Multiply(left, right) => match (self.source(at, left), self.source(at, right)) {
                (left, Operand::Imm(factor)) => self.masm.imul_imm(size, at.result().reg(), left, factor),
                (left, right) => match self.start_with_either(ty, at.result().reg(), left, right) {
                    Operand::Imm(factor) => self.masm.imul_imm(size, at.result().reg(), at.result().reg(), factor),
                    other => self.masm.imul(size, at.result().reg(), other),
                },
            },
            Kind::Shift(op, value, count) => {
                let (value, count) = (self.source(at, value), self.source(at, count));
                self.shift(op, ty, at.result().reg(), value, count);
            }
            Kind::Divide { may_overflow: true } => self.masm.divide(size, at.reg(SECOND)),
            Kind::Divide { may_overflow: false } => {
                self.masm.extend_sign_into_rdx(size);
                self.masm.idiv(size, at.reg(SECOND));
            }
            Kind::MultiplyHigh => {
                let factor = self.input(at, SECOND);
                self.masm.imul_wide(size, factor);
            }
            Kind::Float(op, right) => {
                let right = self.source(at, right);
                self.masm.float_op3(op, precision_of(ty), at.result().xmm(), at.xmm(FIRST), right);
            }
            Kind::FusedMultiplyAdd(right) => {
                let right = self.source(at, right);
                self.copy(ty, at.result().into(), at.xmm(FIRST).into());
                self.masm.fused_multiply_add(precision_of(ty), at.result().xmm(), at.xmm(SECOND), right);
            }
            Kind::FloatRemainder => self.masm.float_remainder(precision_of(ty)),
            Kind::Unary(op) if ty.is_float() => self.unary_to_float(at, op),
            Kind::Unary(op) => self.unary_to_integer(at, op),
            Kind::Compare { nan_is_greater } => match self.input_type(at, FIRST) {
                float @ (Type::Float | Type::Double) => {
                    let (left, right) = (at.xmm(FIRST), at.xmm(SECOND));
                    self.masm.compare_floats(precision_of(float), at.result().reg(), left, right, nan_is_greater);
                }
                integer => {
                    self.masm.cmp(size_of_type(integer), at.reg(FIRST), at.reg(SECOND));
                    self.masm.ordering_from_flags(at.result().reg(), at.temporaries::<1>()[0]);
                }
            },
            kind => unreachable!("{kind:?} is not arithmetic"),
        }
    }

    /// Gets one operand into `result`, and returns the other. Only if they commute can `right` be there already.
    fn start_with_either(&mut self, ty: Type, result: Reg, left: Operand, right: Operand) -> Operand {
        if right == result.into() {
            return left;
        }
        self.copy(ty, result.into(), left);
        right
    }

    fn alu(&mut self, op: AluOp, ty: Type, result: Reg, left: Operand, right: Operand) {
        let size = size_of_type(ty);
        let is_elsewhere = left != result.into() && right != result.into();
        // The access comes first, since it may stand in for a null check.
        let swaps = is_elsewhere && op != AluOp::Sub && matches!(right, Operand::Mem(_));
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        match (op, left, right) {
            (AluOp::Add, Operand::Reg(left), Operand::Imm(right)) if is_elsewhere => {
                self.masm.lea(size, result, left.at(right));
            }
            (AluOp::Add, Operand::Reg(left), Operand::Reg(right)) if is_elsewhere => {
                self.masm.lea(size, result, left.at(0).indexed(right, 0));
            }
            (AluOp::And, Operand::Reg(_) | Operand::Mem(_), Operand::Imm(0xff)) => self.masm.movzx(S8, result, left),
            (AluOp::And, Operand::Reg(_) | Operand::Mem(_), Operand::Imm(0xffff)) => self.masm.movzx(S16, result, left),
            _ => match (op, self.start_with_either(ty, result, left, right)) {
                (AluOp::Xor, Operand::Imm(-1)) => self.masm.not(size, result),
                (_, other) => self.masm.alu(op, size, result.into(), other),
            },
        }
    }

    fn shift(&mut self, op: ShiftOp, ty: Type, result: Reg, value: Operand, count: Operand) {
        let (size, has_bmi) = (size_of_type(ty), self.masm.cpu().bmi);
        match (op, value, count) {
            (ShiftOp::Shl, _, Operand::Imm(1)) if value == result.into() => self.masm.add(size, result, result),
            (ShiftOp::Shl, Operand::Reg(value), Operand::Imm(1)) => {
                self.masm.lea(size, result, value.at(0).indexed(value, 0));
            }
            (ShiftOp::Rol, _, Operand::Imm(count)) if has_bmi => {
                self.masm.rorx(size, result, value, count.wrapping_neg() as u8 & (size.bits() as u8 - 1));
            }
            (_, _, Operand::Reg(count)) if has_bmi && op != ShiftOp::Rol => {
                self.masm.shiftx(op, size, result, value, count)
            }
            _ => {
                self.copy(ty, result.into(), value);
                self.masm.shift(op, size, result.into(), count);
            }
        }
    }

    fn unary_to_integer(&mut self, at: Allocated<'_>, op: UnaryOp) {
        let (result, size, from) = (at.result().reg(), self.result_size(at), self.input_type(at, FIRST));
        if from.is_float() {
            return self.masm.float_to_int(size, precision_of(from), result, at.xmm(FIRST));
        }
        let value = at.reg(FIRST);
        let mut count = |function| self.masm.bit_function(function, size_of_type(from), result, value);
        match op {
            UnaryOp::BitCount => count(BitFunction::BitCount),
            UnaryOp::LeadingZeros => count(BitFunction::LeadingZeros),
            UnaryOp::TrailingZeros => count(BitFunction::TrailingZeros),
            UnaryOp::ReverseBytes => count(BitFunction::ReverseBytes),
            UnaryOp::Negate => {
                self.copy(from, result.into(), value.into());
                self.masm.neg(size, result);
            }
            UnaryOp::Convert => self.masm.movsx(size, S32, result, value),
            UnaryOp::Truncate(ty @ (BasicType::Byte | BasicType::Short)) => {
                self.masm.movsx(size, ty.into(), result, value)
            }
            UnaryOp::Truncate(ty) => self.masm.movzx(Size::from(ty), result, value),
            UnaryOp::Encode => self.masm.compress(result, value),
            UnaryOp::Decode => {
                self.copy(from, result.into(), value.into());
                self.masm.decompress(result);
            }
            _ => unreachable!("{op:?} gives no integer"),
        }
    }

    fn unary_to_float(&mut self, at: Allocated<'_>, op: UnaryOp) {
        let (result, precision, from) =
            (at.result().xmm(), precision_of(self.result_type(at)), self.input_type(at, FIRST));
        if !from.is_float() {
            return self.masm.int_to_float(precision, size_of_type(from), result, at.reg(FIRST));
        }
        let value = at.xmm(FIRST);
        match op {
            UnaryOp::Convert => self.masm.convert_float(precision, result, value),
            UnaryOp::Floor => self.masm.round_double(Rounding::Down, result, value),
            UnaryOp::Ceil => self.masm.round_double(Rounding::Up, result, value),
            UnaryOp::Rint => self.masm.round_double(Rounding::NearestEven, result, value),
            UnaryOp::Negate | UnaryOp::Abs | UnaryOp::Sqrt => {
                self.masm.fmov(Precision::Double, result, value);
                match op {
                    UnaryOp::Negate => self.masm.float_negate(precision, result),
                    UnaryOp::Abs => self.masm.float_abs(precision, result),
                    _ => self.masm.float_op(FloatOp::Sqrt, precision, result, result),
                }
            }
            _ => unreachable!("{op:?} gives no float"),
        }
    }
}
