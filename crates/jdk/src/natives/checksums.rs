//! CRC-32 of heap arrays, with the processor's carry-less multiply and without the trip through JNI.

use rung_runtime::{Arguments, JResult, Thread, Value};

use super::Natives;

pub(super) const NATIVES: Natives = &[(
    "java/util/zip/CRC32",
    &[("update", |_, a| Ok(update(a.int(0), &[a.int(1) as u8]).into())), ("updateBytes0", update_bytes)],
)];

fn update(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

/// The class library has checked the range.
fn update_bytes(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (array, start, length) = (arguments.non_null(t, 1)?, arguments.int(2) as usize, arguments.int(3) as usize);
    Ok(update(arguments.int(0), &array.get(t).elements()[start..][..length]).into())
}
