//! New objects and arrays.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use rung_abi::BasicType;
use rung_abi::calls::RuntimeCall;
use rung_abi::class::NO_FAST_ALLOCATION;
use rung_abi::memory_map::{GLOBALS, Globals};
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Mem, Operand, Reg};

use crate::values::size_in_heap;
use crate::{LinkOperand, Tier};

pub fn new_instance(tier: &mut impl Tier) {
    let (result, link, done) = (tier.temp(), tier.link(), tier.masm().label());
    let bytes = link.class().map(|class| (class.this, class.allocation_bytes.load(Ordering::Acquire)));
    if let Some((class, bytes @ ..NO_FAST_ALLOCATION)) = bytes {
        let slow = tier.slow_path(RuntimeCall::NewInstance, &[link.target()], Some(result), done);
        tier.masm().allocate_known_instance(result, class, bytes as u32, R10, slow);
    } else {
        let class = class_in_register(tier, link);
        let slow = tier.slow_path(RuntimeCall::NewInstance, &[class.into()], Some(result), done);
        tier.masm().allocate_instance(result, class, R10, slow);
    }
    tier.masm().bind(done);
    tier.push(ValueKind::Reference, result);
}

pub fn new_reference_array(tier: &mut impl Tier) {
    let link = tier.link();
    let class = class_in_register(tier, link);
    new_array(tier, class, Some(BasicType::Reference));
}

/// `element` is a `BasicType`, as an immediate or in a register.
pub fn new_primitive_array(tier: &mut impl Tier, element: Operand) {
    let class = tier.temp();
    tier.masm().mov(S32, class, primitive_array_class(element));
    let known = BasicType::PRIMITIVES.into_iter().find(|&known| element == Operand::Imm(known as i32));
    new_array(tier, class, known);
}

/// Where the class of arrays of `element` is kept.
pub fn primitive_array_class(element: Operand) -> Mem {
    let classes = Mem::absolute((GLOBALS.start + offset_of!(Globals, primitive_arrays)) as u32);
    match element {
        Operand::Reg(element) => classes.indexed(element, 2),
        Operand::Imm(element) => classes.plus(4 * element),
        _ => unreachable!("the element type is a constant or in a register"),
    }
}

fn new_array(tier: &mut impl Tier, class: Reg, element: Option<BasicType>) {
    let (length, result, done) = (tier.peek(ValueKind::Int), tier.temp(), tier.masm().label());
    let slow = tier.slow_path(RuntimeCall::NewArray, &[class.into(), length.into()], Some(result), done);
    let shift = element.map(|element| size_in_heap(element).shift());
    tier.masm().allocate_array(result, class, length, shift, [R10, R11], slow);
    tier.masm().bind(done);
    tier.pop(ValueKind::Int);
    tier.push(ValueKind::Reference, result);
}

fn class_in_register(tier: &mut impl Tier, link: LinkOperand) -> Reg {
    let class = if let LinkOperand::At(register) = link { register } else { tier.temp() };
    tier.masm().mov(S32, class, link.target());
    class
}
