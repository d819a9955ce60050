//! What each bytecode does, written once for the interpreter and the baseline compiler.
//!
//! A template takes its operands from a [`Tier`] and emits the best code for wherever they are. In the interpreter
//! they are always in registers and links are read at run time; the baseline compiler also has constants, locals in
//! the frame, and links that are resolved already. Locals, jumps and the passing of arguments are each tier's own.

mod allocation;
mod arithmetic;
mod arrays;
mod casts;
mod comparisons;
mod conversions;
mod fields;
mod methods;
mod monitors;
mod tier;
mod values;

use rung_abi::BasicType;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Literal, Operation};
use rung_masm::{Precision, Size};

pub use allocation::new_primitive_array;
pub use comparisons::{branch_condition, fused_condition};
pub use methods::{load_appendix, narrow_result, return_from_method, select_by_state, select_method, take_exception};
pub use monitors::lock_method;
pub use tier::{LinkOperand, NOTHING, Tier, pass_operands};

/// Emits an operation that concerns neither locals, nor the order of operands, nor jumps and calls.
/// `linked_type` is the type of the constant or field that it names.
pub fn emit(tier: &mut impl Tier, operation: Operation<'_>, linked_type: BasicType) {
    use Operation::*;
    match operation {
        Nop => {}
        Const(literal) => tier.push_constant(literal.kind(), bits_of(literal)),
        Ldc { .. } => fields::load_constant(tier, linked_type),
        ArrayLoad(element) => arrays::load(tier, element),
        ArrayStore(element) => arrays::store(tier, element),
        ArrayLength => arrays::length(tier),
        Binary { kind, op } => arithmetic::binary(tier, kind, op),
        Negate(kind) => arithmetic::negate(tier, kind),
        Convert { from, to } => conversions::convert(tier, from, to),
        Compare { kind, nan_is_greater } => comparisons::compare(tier, kind, nan_is_greater),
        Field { access, .. } if access.is_put() => fields::put(tier, access.is_static(), linked_type),
        Field { access, .. } => fields::get(tier, access.is_static(), linked_type),
        New { .. } => allocation::new_instance(tier),
        NewPrimitiveArray(element) => new_primitive_array(tier, (element as i32).into()),
        NewReferenceArray { .. } => allocation::new_reference_array(tier),
        CheckCast { .. } => casts::check_cast(tier),
        InstanceOf { .. } => casts::instance_of(tier),
        MonitorEnter => monitors::enter(tier),
        MonitorExit => monitors::exit(tier),
        Throw => methods::throw(tier),
        other => unreachable!("each tier emits {other:?} itself"),
    }
}

fn bits_of(literal: Literal) -> i64 {
    match literal {
        Literal::Null => 0,
        Literal::Int(value) => value.into(),
        Literal::Long(value) => value,
        Literal::Float(value) => value.to_bits().into(),
        Literal::Double(value) => value.to_bits() as i64,
    }
}

/// `None` unless the kind is `float` or `double`.
pub fn precision_of(kind: ValueKind) -> Option<Precision> {
    match kind {
        ValueKind::Float => Some(Precision::Single),
        ValueKind::Double => Some(Precision::Double),
        _ => None,
    }
}

/// The width of a value in a register or a frame.
pub fn size_of_kind(kind: ValueKind) -> Size {
    if matches!(kind, ValueKind::Int | ValueKind::Float) { Size::S32 } else { Size::S64 }
}

fn kind_of(value_type: BasicType) -> ValueKind {
    value_type.kind().expect("no value is void")
}
