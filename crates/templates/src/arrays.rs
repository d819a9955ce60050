//! Array elements and lengths.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::calls::RuntimeCall;
use rung_abi::class::Class;
use rung_abi::object::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET};
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Mem, Operand, Reg};

use crate::allocation::primitive_array_class;
use crate::casts::{profile_class, skip_if_null};
use crate::{NOTHING, Tier, values};

/// A constant index below this fits in a displacement, whatever the size of the elements.
const MAX_FOLDED_INDEX: i32 = 1 << 24;

pub fn length(tier: &mut impl Tier) {
    let array = tier.pop_register(ValueKind::Reference);
    values::load(tier, BasicType::Int, array.at(ARRAY_LENGTH_OFFSET), array.into(), Some(array));
}

pub fn load(tier: &mut impl Tier, element: BasicType) {
    let (array, slot) = pop_element(tier, element);
    let index = slot.index.map_or(NOTHING, Operand::from);
    let spare = if tier.reuse_cost(index) < tier.reuse_cost(array.into()) { index } else { array.into() };
    values::load(tier, element, slot, spare, None);
}

pub fn store(tier: &mut impl Tier, element: BasicType) {
    if element == BasicType::Reference {
        return store_reference(tier);
    }
    let mut value = values::pop_for_store(tier, element);
    let (array, slot) = pop_element(tier, element);
    // `bastore` serves `boolean[]` too, which keeps one bit.
    if element == BasicType::Byte && !matches!(value, Operand::Imm(0 | 1)) {
        let whole = tier.in_register(ValueKind::Int, value);
        let masm = tier.masm();
        masm.mov(S32, R11, whole);
        masm.and(S32, R11, 1);
        masm.mov(S32, R10, primitive_array_class((BasicType::Boolean as i32).into()));
        masm.cmp(S32, R10, array.at(CLASS_OFFSET));
        masm.cmov(Cond::NotEqual, S32, R11, whole);
        value = R11.into();
    }
    values::store(tier, element, slot, value);
}

fn store_reference(tier: &mut impl Tier) {
    let value = tier.pop_register(ValueKind::Reference);
    let (array, slot) = pop_element(tier, BasicType::Reference);
    let (class, element_class) = (tier.temp(), tier.temp());
    let mismatch = tier.throw(RuntimeCall::ThrowArrayStore, &[value.into()]);
    let checked = skip_if_null(tier, value);
    profile_class(tier, class, value);
    let masm = tier.masm();
    masm.load_class(element_class, array);
    masm.mov(S32, element_class, element_class.field(offset_of!(Class, element)));
    masm.check_subtype(class, element_class, [R10, R11], mismatch);
    masm.bind(checked);
    masm.store_reference(slot, value, R10);
}

/// Pops an index and an array, and checks both.
fn pop_element(tier: &mut impl Tier, element: BasicType) -> (Reg, Mem) {
    let index = match tier.pop_index() {
        folded @ Operand::Imm(0..MAX_FOLDED_INDEX) => folded,
        other => tier.in_register(ValueKind::Int, other).into(),
    };
    let array = tier.pop_register(ValueKind::Reference);
    let length = array.at(ARRAY_LENGTH_OFFSET);
    let outside = tier.throw(RuntimeCall::ThrowIndexOutOfBounds, &[index, length.into()]);
    tier.null_check(array);
    tier.masm().cmp(S32, length, index);
    tier.masm().jcc(Cond::BelowEqual, outside);
    let (first, shift) = (array.at(ARRAY_DATA_OFFSET), values::size_in_heap(element).shift());
    match index {
        Operand::Reg(index) => (array, first.indexed(index, shift)),
        Operand::Imm(index) => (array, first.plus(index << shift)),
        _ => unreachable!("the index is a constant or in a register"),
    }
}
