//! The `printf` family that the JDK's libraries import from the VM.

use std::ffi::{c_char, c_int};

use super::variadic::{VaList, forward_variadic};

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// Unlike C's, it answers -1 if the text was cut short.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size as isize <= 0 {
        return -1;
    }
    // SAFETY: the caller keeps the contract of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size, format, list) };
    if (length as usize) < size { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps the contract of `vfprintf`.
    unsafe { vfprintf(file, format, list) }
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, "rcx", jio_vsnprintf)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, "rdx", jio_vfprintf)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_does_not_fit_is_an_error() {
        let print = |size: usize| {
            let mut buffer = [b'.'; 8];
            // SAFETY: the shim takes any arguments, these match the format, and the buffer holds `size` bytes.
            let result = unsafe {
                let print: unsafe extern "C" fn(*mut u8, usize, *const c_char, ...) -> c_int =
                    std::mem::transmute(jio_snprintf as *const ());
                print(buffer.as_mut_ptr(), size, c"%d %.1f".as_ptr(), 42, 0.5)
            };
            (result, buffer)
        };
        assert_eq!(print(7), (6, *b"42 0.5\0."));
        assert_eq!(print(6), (-1, *b"42 0.\0.."));
        assert_eq!(print(0), (-1, *b"........"));
    }
}
