//! SHA-1 and SHA-256, with the instructions that processors have for them. The class library checks the ranges.

use rung_runtime::{Arguments, JResult, KnownField, Reference, Thread, Value};

use super::Natives;

const SHA1: &str = "sun/security/provider/SHA";
const SHA256: &str = "sun/security/provider/SHA2";

pub(super) const NATIVES: Natives = &[
    (
        SHA1,
        &[("implCompress0", |t, a| compress(t, a, &SHA1_STATE, |state, block| sha1::compress(state, &[block.into()])))],
    ),
    (
        SHA256,
        &[("implCompress0", |t, a| {
            compress(t, a, &SHA256_STATE, |state, block| sha2::compress256(state, &[block.into()]))
        })],
    ),
];

static SHA1_STATE: KnownField<Reference> = KnownField::new(SHA1, "state");
static SHA256_STATE: KnownField<Reference> = KnownField::new(SHA256, "state");

fn compress<const WORDS: usize>(
    t: &mut Thread,
    arguments: Arguments,
    state: &KnownField<Reference>,
    absorb: impl Fn(&mut [u32; WORDS], [u8; 64]),
) -> JResult<Value> {
    let input = arguments.non_null(t, 1)?;
    let state = state.load(t, arguments.this()).ok_or_else(|| t.throw_null_pointer())?.get(t);
    let mut words = *state.elements().first_chunk().expect("the state has the digest's size");
    absorb(&mut words, *input.get(t).elements()[arguments.int(2) as usize..].first_chunk().expect("a whole block"));
    state.set_elements(0, &words);
    Ok(Value::Void)
}
