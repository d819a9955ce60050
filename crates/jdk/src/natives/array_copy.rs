//! `System.arraycopy`, for the calls that its stub leaves: those that fail, or that must check each element.

use rung_abi::object::ARRAY_DATA_OFFSET;
use rung_runtime::{Arguments, Class, JResult, Obj, Thread, Value};

const STORE: &str = "java/lang/ArrayStoreException";
const BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

/// The exception to throw, and its message.
type Failure = (&'static str, String);

pub(super) fn array_copy(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let (source, target) = (args.non_null(t, 0)?, args.non_null(t, 2)?);
    let result = copy(source.get(t), args.int(1), target.get(t), args.int(3), args.int(4));
    result.map(Value::from).map_err(|(class, message)| t.throw(class, format!("arraycopy: {message}")))
}

fn copy<'t>(source: Obj<'t>, from: i32, target: Obj<'t>, to: i32, length: i32) -> Result<(), Failure> {
    let (given, wanted) = (element_of("source", source)?, element_of("destination", target)?);
    if given != wanted && (given.is_primitive || wanted.is_primitive) {
        return Err((STORE, format!("type mismatch: can not copy {}[] into {}[]", kind(given), kind(wanted))));
    }
    let sides = [("source", source, from), ("destination", target, to)];
    let out_of_bounds = |what: String, array: Obj<'_>, index: i64| {
        Err((BOUNDS, format!("{what} index {index} out of bounds for {}[{}]", kind(given), array.array_length())))
    };
    if let Some((side, array, start)) = sides.into_iter().find(|&(_, _, start)| start < 0) {
        return out_of_bounds(side.to_owned(), array, start.into());
    }
    if length < 0 {
        return Err((BOUNDS, format!("length {length} is negative")));
    }
    for (side, array, start) in sides {
        let end = i64::from(start) + i64::from(length);
        if end > array.array_length() as i64 {
            return out_of_bounds(format!("last {side}"), array, end);
        }
    }

    let (from, to, length) = (from as usize, to as usize, length as usize);
    if given.is_primitive {
        let shift = source.class().element_shift;
        let at = |array: Obj<'_>, index: usize| array.pointer::<u8>(ARRAY_DATA_OFFSET as usize + (index << shift));
        // SAFETY: both ranges were checked, and the elements are primitives of one type.
        unsafe { std::ptr::copy(at(source, from), at(target, to), length << shift) };
    } else if source == target && from < to {
        (0..length).rev().for_each(|index| target.set_element(to + index, source.element(from + index)));
    } else {
        for index in 0..length {
            let element = source.element(from + index);
            if element.is_some_and(|element| !element.is_instance_of(wanted)) {
                return Err((STORE, element_mismatch(given, wanted)));
            }
            target.set_element(to + index, element);
        }
    }
    Ok(())
}

fn element_of(side: &str, array: Obj<'_>) -> Result<&'static Class, Failure> {
    array.class().element().ok_or_else(|| (STORE, format!("{side} type {} is not an array", array.class())))
}

fn kind(element: &Class) -> String {
    if element.is_primitive { element.to_string() } else { "object array".to_owned() }
}

fn element_mismatch(given: &Class, wanted: &Class) -> String {
    if wanted.is_subtype_of(given) {
        format!(
            "element type mismatch: can not cast one of the elements of {given}[] to the type of the destination \
             array, {wanted}"
        )
    } else {
        format!("type mismatch: can not copy {given}[] into {wanted}[]")
    }
}
