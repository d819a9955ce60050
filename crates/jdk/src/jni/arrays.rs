//! Arrays. An array knows the size of its elements, so one entry serves all primitive types.

use std::ops::Range;

use rung_abi::object::ARRAY_DATA_OFFSET;
use rung_runtime::{BasicType, Class, Handle, JResult, Obj, Thread};

use super::{Env, JObject};

const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";
/// Modes of `Release…Elements`.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

pub(super) extern "C" fn length(env: Env, array: JObject) -> i32 {
    env.enter(|t| Ok(array.non_null(t)?.get(t).array_length() as i32))
}

/// `TYPE` is an index of `BasicType::PRIMITIVES`.
pub(super) extern "C" fn new_primitives<const TYPE: usize>(env: Env, length: i32) -> JObject {
    env.enter(|t| t.new_array(Class::primitive_array(BasicType::PRIMITIVES[TYPE]), length))
}

pub(super) extern "C" fn new_objects(env: Env, length: i32, element: JObject, initial: JObject) -> JObject {
    env.enter(|t| {
        let element = element.class(t)?;
        element.initialize(t)?;
        let class = element.array_of(t)?;
        let array = t.new_array(class, length)?;
        if let Some(initial) = initial.handle(t) {
            check_store(t, array, initial)?;
            (0..length as usize).for_each(|index| array.get(t).set_element(index, Some(initial.get(t))));
        }
        Ok(array)
    })
}

fn check_store(t: &mut Thread, array: Handle, value: Handle) -> JResult<()> {
    let (array, value) = (array.class(t), value.class(t));
    if array.element().is_some_and(|element| value.is_subtype_of(element)) {
        return Ok(());
    }
    Err(t.throw("java/lang/ArrayStoreException", format!("cannot store a {value} in a {array}")))
}

fn check_index(t: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    let length = array.get(t).array_length();
    let checked = usize::try_from(index).ok().filter(|&index| index < length);
    checked.ok_or_else(|| t.throw(OUT_OF_BOUNDS, format!("Index {index} out of bounds for length {length}")))
}

pub(super) extern "C" fn get_element(env: Env, array: JObject, index: i32) -> JObject {
    env.enter(|t| {
        let array = array.non_null(t)?;
        let index = check_index(t, array, index)?;
        Ok(t.handle_of(array.get(t).element(index)))
    })
}

pub(super) extern "C" fn set_element(env: Env, array: JObject, index: i32, value: JObject) {
    env.enter(|t| {
        let array = array.non_null(t)?;
        let index = check_index(t, array, index)?;
        value.handle(t).map(|value| check_store(t, array, value)).transpose()?;
        array.get(t).set_element(index, value.get(t));
        Ok(())
    });
}

/// `None` unless `start` and `count` name a part of something of this length.
pub(super) fn region(start: i32, count: i32, length: usize) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= length).then_some(start..start + count)
}

/// The address and the size in bytes of some elements, good until the next safepoint.
fn memory_of(array: Obj<'_>, elements: Range<usize>) -> (*mut u8, usize) {
    let class = array.class();
    assert!(class.element().is_some_and(|element| element.is_primitive), "a {class} is not an array of primitives");
    let shift = class.element_shift;
    (array.pointer(ARRAY_DATA_OFFSET as usize + (elements.start << shift)), elements.len() << shift)
}

fn all_memory_of(t: &mut Thread, array: JObject) -> JResult<(*mut u8, usize)> {
    let array = array.non_null(t)?.get(t);
    Ok(memory_of(array, 0..array.array_length()))
}

fn memory_of_region(t: &mut Thread, array: JObject, start: i32, count: i32) -> JResult<(*mut u8, usize)> {
    let array = array.non_null(t)?;
    let length = array.get(t).array_length();
    let Some(elements) = region(start, count, length) else {
        let end = i64::from(start) + i64::from(count);
        return Err(t.throw(OUT_OF_BOUNDS, format!("Array region {start}..{end} out of bounds for length {length}")));
    };
    Ok(memory_of(array.get(t), elements))
}

pub(super) unsafe extern "C" fn get_region(env: Env, array: JObject, start: i32, count: i32, buffer: *mut u8) {
    // SAFETY: the region was checked, and the caller's buffer holds as much.
    env.enter(|t| memory_of_region(t, array, start, count).map(|(data, bytes)| unsafe { data.copy_to(buffer, bytes) }));
}

pub(super) unsafe extern "C" fn set_region(env: Env, array: JObject, start: i32, count: i32, buffer: *const u8) {
    env.enter(|t| {
        // SAFETY: as in `get_region`.
        memory_of_region(t, array, start, count).map(|(data, bytes)| unsafe { data.copy_from(buffer, bytes) })
    });
}

/// Memory for a copy that C gives back to [`free`]. Sets `is_copy` if there is one.
pub(super) fn allocate_copy(t: &mut Thread, bytes: usize, is_copy: Option<&mut u8>) -> JResult<*mut u8> {
    is_copy.into_iter().for_each(|flag| *flag = 1);
    // SAFETY: `malloc` has no preconditions.
    let memory = unsafe { libc::malloc(bytes.max(1)) };
    if memory.is_null() { Err(t.throw_out_of_memory("no native memory for a JNI copy")) } else { Ok(memory.cast()) }
}

pub(super) unsafe extern "C" fn free(_: Env, _original: JObject, copy: *mut u8) {
    // SAFETY: the caller passes what `allocate_copy` gave it, once.
    unsafe { libc::free(copy.cast()) }
}

pub(super) extern "C" fn get_elements(env: Env, array: JObject, is_copy: Option<&mut u8>) -> *mut u8 {
    env.enter(|t| {
        let (data, bytes) = all_memory_of(t, array)?;
        let copy = allocate_copy(t, bytes, is_copy)?;
        // SAFETY: both hold `bytes`, and nothing has collected.
        unsafe { data.copy_to(copy, bytes) };
        Ok(copy)
    })
}

pub(super) unsafe extern "C" fn release_elements(env: Env, array: JObject, copy: *mut u8, mode: i32) {
    if mode != ABORT {
        // SAFETY: the caller passes what `get_elements` gave it for this array.
        env.enter(|t| all_memory_of(t, array).map(|(data, bytes)| unsafe { data.copy_from(copy, bytes) }));
    }
    if mode != COMMIT {
        // SAFETY: as above.
        unsafe { free(env, array, copy) };
    }
}

/// Gives the elements themselves, and holds off collections until they are released.
pub(super) extern "C" fn get_critical(env: Env, array: JObject, is_copy: Option<&mut u8>) -> *mut u8 {
    is_copy.into_iter().for_each(|flag| *flag = 0);
    env.enter(|t| {
        let array = array.non_null(t)?;
        t.pin_heap();
        Ok(memory_of(array.get(t), 0..0).0)
    })
}

pub(super) extern "C" fn release_critical(env: Env) {
    env.enter_bare(|t| t.unpin_heap_to(t.pins().saturating_sub(1)));
}
