//! Strings. C always gets a copy, since most strings are stored in Latin-1.

use rung_classfile::mutf8;
use rung_runtime::{JResult, Thread};

use super::arrays::{allocate_copy, region};
use super::{CText, Env, JObject};

pub(super) unsafe extern "C" fn from_units(env: Env, units: *const u16, count: i32) -> JObject {
    // SAFETY: the caller passes `count` units.
    let units = if count > 0 { unsafe { std::slice::from_raw_parts(units, count as usize) } } else { &[] };
    env.enter(|t| t.new_string_from_units(units.iter().copied()))
}

pub(super) extern "C" fn from_utf(env: Env, text: CText) -> JObject {
    env.enter(|t| text.bytes().map(|text| t.new_string_from_mutf8(text)).transpose())
}

pub(super) extern "C" fn length(env: Env, string: JObject) -> i32 {
    env.enter(|t| Ok(string.non_null(t)?.get(t).string_units().len() as i32))
}

pub(super) extern "C" fn utf_length(env: Env, string: JObject) -> i32 {
    env.enter(|t| Ok(i32::try_from(string.non_null(t)?.get(t).string_mutf8().len()).unwrap_or(i32::MAX)))
}

/// # Safety
/// `buffer` has room for the items and one more.
unsafe fn write_terminated<T: Copy + Default>(items: &[T], buffer: *mut T) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe {
        buffer.copy_from(items.as_ptr(), items.len());
        buffer.add(items.len()).write(T::default());
    }
    buffer
}

fn terminated_copy<T: Copy + Default>(t: &mut Thread, items: &[T], is_copy: Option<&mut u8>) -> JResult<*mut T> {
    let copy = allocate_copy(t, size_of_val(items) + size_of::<T>(), is_copy)?;
    // SAFETY: the copy has that room.
    Ok(unsafe { write_terminated(items, copy.cast()) })
}

pub(super) extern "C" fn get_units(env: Env, string: JObject, is_copy: Option<&mut u8>) -> *mut u16 {
    env.enter(|t| {
        let units = Vec::from_iter(string.non_null(t)?.get(t).string_units());
        terminated_copy(t, &units, is_copy)
    })
}

pub(super) extern "C" fn get_utf(env: Env, string: JObject, is_copy: Option<&mut u8>) -> *mut u8 {
    env.enter(|t| {
        let bytes = string.handle(t).map(|string| string.get(t).string_mutf8());
        bytes.map_or(Ok(std::ptr::null_mut()), |bytes| terminated_copy(t, &bytes, is_copy))
    })
}

fn units_in(t: &mut Thread, string: JObject, start: i32, count: i32) -> JResult<Vec<u16>> {
    let string = string.non_null(t)?;
    let length = string.get(t).string_units().len();
    let Some(range) = region(start, count, length) else {
        let message = format!("offset {start}, count {count}, length {length}");
        return Err(t.throw("java/lang/StringIndexOutOfBoundsException", message));
    };
    Ok(string.get(t).string_units().skip(range.start).take(range.len()).collect())
}

pub(super) unsafe extern "C" fn get_region(env: Env, string: JObject, start: i32, count: i32, buffer: *mut u16) {
    env.enter(|t| {
        // SAFETY: the caller's buffer holds `count` units.
        units_in(t, string, start, count).map(|units| unsafe { buffer.copy_from(units.as_ptr(), units.len()) })
    });
}

/// The JDK's libraries rely on the terminator, which JNI does not mention.
pub(super) unsafe extern "C" fn get_utf_region(env: Env, string: JObject, start: i32, count: i32, buffer: *mut u8) {
    env.enter(|t| {
        let bytes = mutf8::from_units(units_in(t, string, start, count)?);
        if !buffer.is_null() {
            // SAFETY: the caller's buffer holds the encoded region and a terminator.
            unsafe { write_terminated(&bytes, buffer) };
        }
        Ok(())
    });
}
