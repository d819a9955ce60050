//! Hot methods of the class library, as Rust functions that generated code calls directly.
//!
//! [`rung_abi::routines`] lists them and has their rules. Each gives `None` to decline. None reads memory outside the
//! heap, since only generated code survives a fault in a mapped file.

mod arguments;
mod big_integer;
mod checksums;
pub mod clocks;
mod crypto;
mod search;
mod strings;

use rung_abi::routines::{Answer, Routine, RoutineFunction};
use rung_abi::thread::Thread;

use arguments::{Arguments, Slot};

macro_rules! entry {
    ($body:expr) => {{
        unsafe extern "C" fn function(thread: *const Thread, slots: *const u64) -> Answer {
            // SAFETY: the stub passes its own thread and its method's arguments, and no safepoint comes before the end.
            answer(unsafe { Arguments::new(&*thread, slots) }, $body)
        }
        function
    }};
}

#[inline(always)]
fn answer<'a, T: Slot>(arguments: Arguments<'a>, body: impl FnOnce(Arguments<'a>) -> Option<T>) -> Answer {
    let result = body(arguments).map(Slot::bits);
    Answer { result: result.unwrap_or(0), is_declined: result.is_none() }
}

pub fn function(routine: Routine) -> RoutineFunction {
    use Routine::*;
    match routine {
        FindInLatin1 => entry!(strings::find::<1>),
        FindInUtf16 => entry!(strings::find::<2>),
        FindLatin1InUtf16 => entry!(strings::find_latin1_in_utf16),
        FindCharInUtf16 => entry!(strings::find_char_in_utf16),
        CompareUtf16 => entry!(strings::compare_utf16),
        Utf16ToChars => entry!(strings::utf16_to_chars),
        CharsToUtf16 => entry!(strings::chars_to_utf16),
        Latin1ToUtf16 => entry!(strings::latin1_to_utf16),
        Crc32OfByte => entry!(|a| Some(checksums::crc32(a.int(0), &[a.int(1) as u8]))),
        Crc32 => entry!(|a| Some(checksums::crc32(a.int(0), a.array(1)?.part(a.int(2), a.int(3))?))),
        Crc32c => entry!(|a| Some(checksums::crc32c(a.int(0), a.array(1)?.between(a.int(2), a.int(3))?))),
        Adler32 => entry!(|a| Some(checksums::adler32(a.int(0), a.array(1)?.part(a.int(2), a.int(3))?))),
        Multiply => entry!(|a| big_integer::multiply(a, [0, 2], 4)),
        Square => entry!(|a| big_integer::multiply(a, [0, 0], 2)),
        MontgomeryMultiply => entry!(|a| big_integer::montgomery(a, [0, 1, 2])),
        MontgomerySquare => entry!(|a| big_integer::montgomery(a, [0, 0, 1])),
        Sha1 => entry!(|a| crypto::digest(a, Sha1, |state, block: [u8; 64]| sha1::compress(state, &[block.into()]))),
        Sha256 => {
            entry!(|a| crypto::digest(a, Sha256, |state, block: [u8; 64]| sha2::compress256(state, &[block.into()])))
        }
        Sha512 => {
            entry!(|a| crypto::digest(a, Sha512, |state, block: [u8; 128]| sha2::compress512(state, &[block.into()])))
        }
        AesEncrypt => entry!(|a| crypto::aes(a, AesEncrypt)),
        AesDecrypt => entry!(|a| crypto::aes(a, AesDecrypt)),
        GcmHash => entry!(crypto::gcm_hash),
        FusedDoubles => entry!(|a| Some(a.double(0).mul_add(a.double(2), a.double(4)))),
        FusedFloats => entry!(|a| Some(a.float(0).mul_add(a.float(1), a.float(2)))),
        NanoTime => entry!(|_| Some(clocks::nano_time())),
        CurrentTimeMillis => entry!(|_| Some(clocks::current_time_millis())),
    }
}
