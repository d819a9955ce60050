//! The natives of core reflection, class definition and stack inspection.

mod array;
mod call;
mod caller;
mod class;
mod class_loader;
mod constant_pool;
mod members;
mod nesting;
mod stack_trace;
mod stack_walker;

pub(crate) use members::fill;
pub use members::{field_of, method_of, new_executable, new_field};
use rung_runtime::{Arguments, BasicType, Class, Handle, JResult, Thread, Thrown, Value};
pub use stack_trace::new_stack_trace;

use crate::natives::{Native, Natives};

type ClassNatives = (&'static str, &'static [(&'static str, Native)]);

pub(crate) static NATIVES: Natives = &[
    array::NATIVES,
    call::METHOD_NATIVES,
    call::CONSTRUCTOR_NATIVES,
    caller::REFLECTION_NATIVES,
    caller::SECURITY_MANAGER_NATIVES,
    caller::VM_NATIVES,
    class::NATIVES,
    class::SERIALIZATION_NATIVES,
    class_loader::NATIVES,
    class_loader::UNSAFE_NATIVES,
    constant_pool::NATIVES,
    members::CLASS_NATIVES,
    members::EXECUTABLE_NATIVES,
    members::FIELD_NATIVES,
    nesting::NATIVES,
    stack_trace::NATIVES,
    stack_walker::FACTORY_NATIVES,
    stack_walker::NATIVES,
];

const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";

/// The class whose mirror is the receiver.
fn this_class(t: &Thread, arguments: Arguments) -> &'static Class {
    arguments.this().get(t).as_class()
}

/// The class whose mirror is in `slot`; throws for null.
fn class_argument(t: &mut Thread, arguments: Arguments, slot: usize) -> JResult<&'static Class> {
    Ok(arguments.non_null(t, slot)?.get(t).as_class())
}

fn mirror_or_null(t: &Thread, class: Option<&Class>) -> Value {
    class.map(|class| class.mirror_handle(t)).into()
}

fn interned_or_null(t: &mut Thread, text: Option<&[u8]>) -> JResult<Option<Handle>> {
    text.map(|text| t.intern_mutf8(text)).transpose()
}

fn bytes_or_null(t: &mut Thread, bytes: Option<&[u8]>) -> JResult<Option<Handle>> {
    bytes.map(|bytes| t.new_primitive_array(BasicType::Byte, bytes)).transpose()
}

/// Turns a binary name into an internal one.
fn with_slashes(mut name: Vec<u8>) -> Vec<u8> {
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// For the cases that `java` reports without a message.
fn throw_illegal_argument(t: &mut Thread) -> Thrown {
    t.throw_with(ILLEGAL_ARGUMENT, None, None)
}
