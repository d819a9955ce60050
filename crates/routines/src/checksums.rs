//! Each takes the value that its class keeps between calls, and gives the next.

use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

pub fn crc32(crc: i32, bytes: &[u8]) -> i32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc as u32);
    hasher.update(bytes);
    hasher.finalize() as i32
}

/// The class keeps the complement of the checksum, as the instruction does.
pub fn crc32c(crc: i32, bytes: &[u8]) -> i32 {
    #[target_feature(enable = "sse4.2")]
    fn update(crc: u32, bytes: &[u8]) -> u32 {
        let (words, rest) = bytes.as_chunks();
        let crc = words.iter().fold(crc.into(), |crc, &word| _mm_crc32_u64(crc, u64::from_le_bytes(word)));
        rest.iter().fold(crc as u32, |crc, &byte| _mm_crc32_u8(crc, byte))
    }
    // SAFETY: Rung does not start without SSE4.2.
    unsafe { update(crc as u32, bytes) as i32 }
}

pub fn adler32(sum: i32, bytes: &[u8]) -> i32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(sum as u32);
    hasher.write(bytes);
    hasher.finish() as i32
}
