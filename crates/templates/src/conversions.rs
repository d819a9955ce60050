//! Conversions between primitive types.

use rung_abi::BasicType;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Masm, Operand, Reg};

use crate::{NOTHING, Tier, precision_of, size_of_kind};

pub fn convert(tier: &mut impl Tier, from: ValueKind, to: BasicType) {
    let kind = to.kind().expect("a conversion has a result");
    match (precision_of(from), precision_of(kind)) {
        (None, None) => {
            let value = tier.pop(from);
            let value = tier.in_register_or_memory(from, value);
            let result = tier.destination(value, NOTHING);
            match to {
                BasicType::Long => tier.masm().movsx(S64, S32, result, value),
                _ => narrow(tier.masm(), to, result, value),
            }
            tier.push(kind, result);
        }
        (None, Some(precision)) => {
            let value = tier.pop(from);
            let value = tier.in_register_or_memory(from, value);
            let result = tier.float_destination(NOTHING, NOTHING);
            tier.masm().int_to_float(precision, size_of_kind(from), result, value);
            tier.push(kind, result);
        }
        (Some(_), Some(precision)) => {
            let value = tier.pop_float(from);
            let result = tier.float_destination(value.into(), NOTHING);
            tier.masm().convert_float(precision, result, value);
            tier.push(kind, result);
        }
        (Some(precision), None) => {
            let value = tier.pop_float(from);
            let result = tier.destination(NOTHING, NOTHING);
            tier.masm().float_to_int(size_of_kind(kind), precision, result, value);
            tier.push(kind, result);
        }
    }
}

/// Cuts an integer down to `to`, which is `int` or smaller, and extends it to 32 bits again.
pub fn narrow(masm: &mut Masm, to: BasicType, result: Reg, value: Operand) {
    match to {
        BasicType::Byte => masm.movsx(S32, S8, result, value),
        BasicType::Char => masm.movzx(S16, result, value),
        BasicType::Short => masm.movsx(S32, S16, result, value),
        BasicType::Boolean => {
            if value != result.into() {
                masm.mov(S32, result, value);
            }
            masm.and(S32, result, 1);
        }
        _ => masm.mov(S32, result, value),
    }
}
