//! The block functions of SHA, AES and GCM, with the instructions that processors have for them.

use std::arch::x86_64::*;
use std::cell::Cell;

use rung_abi::routines::Routine;

use crate::arguments::{Arguments, part};

/// `(this, input, start)`
fn block<const BYTES: usize>(a: Arguments<'_>) -> Option<[u8; BYTES]> {
    a.array(1)?.part(a.int(2), BYTES as i32)?.try_into().ok()
}

/// Has `absorb` take one block into the state of a digest.
pub fn digest<T: Copy, const WORDS: usize, const BYTES: usize>(
    a: Arguments<'_>,
    routine: Routine,
    absorb: impl Fn(&mut [T; WORDS], [u8; BYTES]),
) -> Option<()> {
    let cells = a.array_in_field::<T>(routine)?.cells().first_chunk()?;
    let mut state = cells.each_ref().map(Cell::get);
    absorb(&mut state, block(a)?);
    cells.iter().zip(state).for_each(|(cell, word)| cell.set(word));
    Some(())
}

#[target_feature(enable = "sse4.1")]
fn to_vector(bits: u128) -> __m128i {
    _mm_set_epi64x((bits >> 64) as i64, bits as i64)
}

#[target_feature(enable = "sse4.1")]
fn to_bits(vector: __m128i) -> u128 {
    u128::from(_mm_extract_epi64::<1>(vector) as u64) << 64 | u128::from(_mm_cvtsi128_si64(vector) as u64)
}

/// `(this, input, start, output, start)`. The class keeps each round key as four words, high byte first. For
/// decrypting it has prepared them as the instructions want them, but has moved the last to the front.
pub fn aes(a: Arguments<'_>, routine: Routine) -> Option<()> {
    #[target_feature(enable = "aes,sse4.1")]
    fn rounds(block: u128, keys: &[[i32; 4]], decrypts: bool) -> Option<u128> {
        let swap_in_words = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
        let key = |&[a, b, c, d]: &[i32; 4]| _mm_shuffle_epi8(_mm_set_epi32(d, c, b, a), swap_in_words);
        let start = |first| _mm_xor_si128(to_vector(block), key(first));
        Some(to_bits(match (decrypts, keys) {
            (false, [first, middle @ .., last]) => {
                _mm_aesenclast_si128(middle.iter().fold(start(first), |x, it| _mm_aesenc_si128(x, key(it))), key(last))
            }
            (true, [last, first, middle @ ..]) => {
                _mm_aesdeclast_si128(middle.iter().fold(start(first), |x, it| _mm_aesdec_si128(x, key(it))), key(last))
            }
            _ => return None,
        }))
    }
    let keys = a.array_in_field(routine).filter(|_| is_x86_feature_detected!("aes"))?.elements().as_chunks().0;
    // SAFETY: the processor has AES, and Rung does not start without SSE4.
    let result = unsafe { rounds(u128::from_le_bytes(block(a)?), keys, routine == Routine::AesDecrypt) }?;
    let output = part(a.array::<u8>(3)?.cells(), a.int(4), 16)?;
    output.iter().zip(result.to_le_bytes()).for_each(|(cell, byte)| cell.set(byte));
    Some(())
}

/// The product in GCM's field, whose numbers have the lowest power of x in their highest bit.
#[target_feature(enable = "pclmulqdq,sse4.1")]
fn field_product(first: u128, second: u128) -> u128 {
    let (a, b) = (to_vector(first), to_vector(second));
    let middle = to_bits(_mm_xor_si128(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b)));
    let low = to_bits(_mm_clmulepi64_si128::<0x00>(a, b)) ^ middle << 64;
    let high = to_bits(_mm_clmulepi64_si128::<0x11>(a, b)) ^ middle >> 64;
    // The product has 255 bits. Its powers from 128 up fold back as 1 + x + x^2 + x^7, and so does what that spills.
    let (kept, excess) = (high << 1 | low >> 127, low << 1);
    let excess = excess ^ excess << 127 ^ excess << 126 ^ excess << 121;
    kept ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}

/// `(input, start, blocks, state, key)`
pub fn gcm_hash(a: Arguments<'_>) -> Option<()> {
    let input = a.array(0).filter(|_| is_x86_feature_detected!("pclmulqdq"))?;
    let blocks = input.part(a.int(1), a.int(2).checked_mul(16)?)?.as_chunks().0;
    let (state, key) = (a.array::<u64>(3)?.cells().first_chunk()?, a.array(4)?.cells().first_chunk()?);
    let [mut hash, key] = [state, key].map(|[high, low]| u128::from(high.get()) << 64 | u128::from(low.get()));
    for &block in blocks {
        // SAFETY: the processor has carry-less multiplication, and Rung does not start without SSE4.
        hash = unsafe { field_product(hash ^ u128::from_be_bytes(block), key) };
    }
    state[0].set((hash >> 64) as u64);
    state[1].set(hash as u64);
    Some(())
}
