//! The intrinsics that are an instruction or two, and so not worth the registers that a call would cost.

use rung_abi::intrinsics::{BitFunction, Intrinsic, MathFunction};
use rung_classfile::ValueKind;
use rung_masm::{FloatOp, Precision, Rounding};
use rung_templates::{NOTHING, Tier, size_of_kind};

use crate::compiler::Compiler;

/// `None` for an intrinsic that is called.
pub fn result_of(intrinsic: Intrinsic) -> Option<ValueKind> {
    use MathFunction::*;
    match intrinsic {
        Intrinsic::Math(Sqrt | Abs | Floor | Ceil | Rint) => Some(ValueKind::Double),
        Intrinsic::Reinterpret(result) | Intrinsic::Bits(BitFunction::ReverseBytes, result) => result.kind(),
        Intrinsic::Bits(..) => Some(ValueKind::Int),
        _ => None,
    }
}

impl Compiler<'_> {
    pub fn intrinsic(&mut self, intrinsic: Intrinsic) {
        use ValueKind::*;
        let kind = result_of(intrinsic).expect("only these intrinsics are planned");
        match intrinsic {
            Intrinsic::Math(function) => self.math(function),
            Intrinsic::Bits(function, operand) => {
                let operand = operand.kind().unwrap_or(Int);
                let value = self.pop_register(operand);
                let result = self.destination(value.into(), NOTHING);
                self.masm.bit_function(function, size_of_kind(operand), result, value);
                self.push(kind, result);
            }
            _ => {
                let from = match kind {
                    Int => Float,
                    Float => Int,
                    Long => Double,
                    _ => Long,
                };
                // A `float` may be in a general register, so the bits can stay in one.
                let (value, result) = (self.pop(from), self.temp());
                self.assign(from, result, value);
                self.push(kind, result);
            }
        }
    }

    fn math(&mut self, function: MathFunction) {
        let value = self.pop_float(ValueKind::Double);
        let result = self.float_destination(value.into(), NOTHING);
        let masm = &mut self.masm;
        masm.fmov(Precision::Double, result, value);
        match function {
            MathFunction::Sqrt => masm.float_op(FloatOp::Sqrt, Precision::Double, result, result),
            MathFunction::Abs => masm.float_abs(Precision::Double, result),
            MathFunction::Floor => masm.round_double(Rounding::Down, result, result),
            MathFunction::Ceil => masm.round_double(Rounding::Up, result, result),
            _ => masm.round_double(Rounding::NearestEven, result, result),
        }
        self.push(ValueKind::Double, result);
    }
}
