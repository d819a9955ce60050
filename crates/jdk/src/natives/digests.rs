//! CRC-32 and SHA-256, with the instructions that processors have for them. The class library checks the ranges.

use rung_runtime::{Arguments, JResult, KnownField, Reference, Thread, Value};

use super::Natives;

pub(super) const NATIVES: Natives = &[
    (
        "java/util/zip/CRC32",
        &[("update", |_, a| Ok(update(a.int(0), &[a.int(1) as u8]).into())), ("updateBytes0", update_bytes)],
    ),
    ("sun/security/provider/SHA2", &[("implCompress0", compress_sha256)]),
];

static SHA256_STATE: KnownField<Reference> = KnownField::new("sun/security/provider/SHA2", "state");

fn update(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

fn update_bytes(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (array, start, length) = (arguments.non_null(t, 1)?, arguments.int(2) as usize, arguments.int(3) as usize);
    Ok(update(arguments.int(0), &array.get(t).elements()[start..][..length]).into())
}

fn compress_sha256(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let input = arguments.non_null(t, 1)?;
    let state = SHA256_STATE.load(t, arguments.this()).ok_or_else(|| t.throw_null_pointer())?.get(t);
    let mut words: [u32; 8] = std::array::from_fn(|index| state.elements()[index]);
    let block: &[u8] = &input.get(t).elements()[arguments.int(2) as usize..][..64];
    sha2::compress256(&mut words, std::slice::from_ref(block.into()));
    state.set_elements(0, &words);
    Ok(Value::Void)
}
