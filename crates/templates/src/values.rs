//! Values as objects hold them, for fields and array elements alike.

use rung_abi::BasicType;
use rung_masm::registers::*;
use rung_masm::{Mem, Operand, Reg, Size};

use crate::{NOTHING, Tier, kind_of, precision_of};

pub fn size_in_heap(value_type: BasicType) -> Size {
    use BasicType::*;
    match value_type {
        Boolean | Byte => S8,
        Char | Short => S16,
        Long | Double => S64,
        _ => S32,
    }
}

/// Pushes the value in `slot`. `spare` is a popped operand whose register the value may take.
/// `holder` is the object, if it may be null.
pub fn load(tier: &mut impl Tier, value_type: BasicType, slot: Mem, spare: Operand, holder: Option<Reg>) {
    let kind = kind_of(value_type);
    let result: Operand = match precision_of(kind) {
        Some(_) => tier.float_destination(NOTHING, NOTHING).into(),
        None => tier.destination(spare, NOTHING).into(),
    };
    if let Some(holder) = holder {
        tier.null_check(holder);
    }
    let (masm, size) = (tier.masm(), size_in_heap(value_type));
    match (result, value_type) {
        (Operand::Reg(result), BasicType::Reference) => masm.load_reference(result, slot),
        (Operand::Reg(result), BasicType::Byte | BasicType::Short) => masm.movsx(S32, size, result, slot),
        (Operand::Reg(result), _) => masm.movzx(size, result, slot),
        _ => masm.fmov(precision_of(kind).expect("only floats use vector registers"), result, slot),
    }
    tier.push(kind, result);
}

/// Pops a value, and returns it as an immediate or a register that holds the bits to be stored.
pub fn pop_for_store(tier: &mut impl Tier, value_type: BasicType) -> Operand {
    let kind = kind_of(value_type);
    match (tier.pop(kind), value_type) {
        (Operand::Imm(value), BasicType::Boolean) => Operand::Imm(value & 1),
        (value @ (Operand::Imm(_) | Operand::Xmm(_)), _) => value,
        (value, BasicType::Boolean) => {
            let bit = tier.temp();
            tier.masm().mov(S32, bit, value);
            tier.masm().and(S32, bit, 1);
            bit.into()
        }
        (value, BasicType::Reference) => {
            let (reference, compressed) = (tier.in_register(kind, value), tier.temp());
            tier.masm().compress(compressed, reference);
            compressed.into()
        }
        (value, _) => tier.in_register(kind, value).into(),
    }
}

/// Stores what [`pop_for_store`] returned. The first instruction is the access.
pub fn store(tier: &mut impl Tier, value_type: BasicType, slot: Mem, value: Operand) {
    let masm = tier.masm();
    match (value, precision_of(kind_of(value_type))) {
        (Operand::Xmm(_), Some(precision)) => masm.fmov(precision, slot, value),
        _ => masm.mov(size_in_heap(value_type), slot, value),
    }
    if let (BasicType::Reference, Operand::Reg(compressed)) = (value_type, value) {
        masm.mark_card(slot, compressed);
    }
}
