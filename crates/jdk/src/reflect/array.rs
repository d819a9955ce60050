//! `java.lang.reflect.Array`

use rung_classfile::descriptor;
use rung_runtime::{Arguments, BasicType, Class, Handle, JResult, Thread, Value};

use super::call::{unboxed_as, widened};
use super::{ClassNatives, ILLEGAL_ARGUMENT, class_argument, throw_illegal_argument};

const MAX_DIMENSIONS: usize = 255;

pub(super) const NATIVES: ClassNatives = (
    "java/lang/reflect/Array",
    &[
        ("getLength", |t, a| Ok((array(t, a)?.0.get(t).array_length() as i32).into())),
        ("get", get),
        ("getBoolean", get_primitive),
        ("getByte", get_primitive),
        ("getChar", get_primitive),
        ("getShort", get_primitive),
        ("getInt", get_primitive),
        ("getLong", get_primitive),
        ("getFloat", get_primitive),
        ("getDouble", get_primitive),
        ("set", set),
        ("setBoolean", set_primitive),
        ("setByte", set_primitive),
        ("setChar", set_primitive),
        ("setShort", set_primitive),
        ("setInt", set_primitive),
        ("setLong", set_primitive),
        ("setFloat", set_primitive),
        ("setDouble", set_primitive),
        ("newArray", new_array),
        ("multiNewArray", new_multi_array),
    ],
);

/// The first argument and the class of its elements.
fn array(t: &mut Thread, arguments: Arguments) -> JResult<(Handle, &'static Class)> {
    let array = arguments.non_null(t, 0)?;
    let element = array.class(t).element().ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, "Argument is not an array"))?;
    Ok((array, element))
}

fn primitive_array(t: &mut Thread, arguments: Arguments) -> JResult<(Handle, BasicType)> {
    match array(t, arguments)? {
        (array, element) if element.is_primitive => Ok((array, element.basic_type())),
        _ => Err(t.throw(ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
    }
}

fn index_in(t: &mut Thread, array: Handle, arguments: Arguments) -> JResult<usize> {
    let index = usize::try_from(arguments.int(1)).ok().filter(|&index| index < array.get(t).array_length());
    index.ok_or_else(|| t.throw_with("java/lang/ArrayIndexOutOfBoundsException", None, None))
}

fn get(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (array, element) = array(t, arguments)?;
    let index = index_in(t, array, arguments)?;
    let value = array.get(t).element_value(t, index);
    Ok(t.boxed(element.basic_type(), value)?.into())
}

fn get_primitive(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (array, element) = primitive_array(t, arguments)?;
    let index = index_in(t, array, arguments)?;
    let value = array.get(t).element_value(t, index);
    widened(t, value, element, arguments.method.return_type())
}

fn set(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let ((array, element), object) = (array(t, arguments)?, arguments.object(2));
    if element.is_primitive && object.is_none() {
        return Err(throw_illegal_argument(t));
    }
    let index = index_in(t, array, arguments)?;
    let value = match object {
        _ if element.is_primitive => unboxed_as(t, object, element.basic_type())?,
        Some(object) if !object.get(t).is_instance_of(element) => {
            return Err(t.throw(ILLEGAL_ARGUMENT, "array element type mismatch"));
        }
        _ => object.into(),
    };
    array.get(t).set_element_value(t, index, value);
    Ok(Value::Void)
}

fn set_primitive(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (array, element) = primitive_array(t, arguments)?;
    let index = index_in(t, array, arguments)?;
    let given = descriptor::parameter_types(arguments.method.descriptor()).last().expect("a setter takes a value");
    let value = match given {
        BasicType::Long => arguments.long(2).into(),
        BasicType::Float => arguments.float(2).into(),
        BasicType::Double => arguments.double(2).into(),
        _ => arguments.int(2).into(),
    };
    let value = widened(t, value, given, element)?;
    array.get(t).set_element_value(t, index, value);
    Ok(Value::Void)
}

fn check_lengths(t: &mut Thread, lengths: &[i32]) -> JResult<()> {
    let negative = lengths.iter().find(|&&length| length < 0);
    negative.map_or(Ok(()), |length| Err(t.throw("java/lang/NegativeArraySizeException", length.to_string())))
}

fn new_array(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (element, length) = (class_argument(t, arguments, 0)?, arguments.int(1));
    check_lengths(t, &[length])?;
    let class = element.array_of(t)?;
    Ok(t.new_array(class, length)?.into())
}

fn new_multi_array(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (element, lengths) = (class_argument(t, arguments, 0)?, arguments.non_null(t, 1)?);
    if !(1..=MAX_DIMENSIONS).contains(&lengths.get(t).array_length()) {
        return Err(throw_illegal_argument(t));
    }
    let lengths = lengths.get(t).elements::<i32>().to_vec();
    check_lengths(t, &lengths)?;
    let class = lengths.iter().try_fold(element, |class, _| class.array_of(t))?;
    Ok(t.new_multi_array(class, &lengths)?.into())
}
