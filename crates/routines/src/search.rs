//! Searches over bytes, a vector at a time. Most strings are short, so nothing is prepared ahead.

use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi16};

const VECTOR: usize = 16;
const ALL_LANES: u32 = (1 << VECTOR) - 1;

#[derive(Clone, Copy)]
struct Vector(__m128i);

impl Vector {
    fn load(bytes: &[u8], start: usize) -> Self {
        // SAFETY: the slice has 16 bytes, and every x86-64 processor has SSE2.
        Self(unsafe { _mm_loadu_si128(bytes[start..start + VECTOR].as_ptr().cast()) })
    }

    /// Of a character of one or two bytes.
    fn repeating<const WIDTH: usize>(character: [u8; WIDTH]) -> Self {
        // SAFETY: every x86-64 processor has SSE2.
        Self(unsafe { _mm_set1_epi16(i16::from_ne_bytes([character[0], character[WIDTH - 1]])) })
    }

    /// A bit for each byte that is the same in both.
    fn equal_lanes(self, other: Self) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(self.0, other.0)) as u32 }
    }
}

/// Probes vectors that cover `length` bytes, of which there are 16 or more. The last may overlap the one before.
#[inline(always)]
fn scan(length: usize, probe: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let last = length - VECTOR;
    let mut start = 0;
    loop {
        let found = probe(start);
        if found.is_some() || start == last {
            return found;
        }
        start = last.min(start + VECTOR);
    }
}

/// The first index at which two slices of one length differ.
pub fn mismatch(first: &[u8], second: &[u8]) -> Option<usize> {
    if first.len() < VECTOR {
        return first.iter().zip(second).position(|(first, second)| first != second);
    }
    scan(first.len(), |start| {
        let differing = ALL_LANES ^ Vector::load(first, start).equal_lanes(Vector::load(second, start));
        (differing != 0).then(|| start + differing.trailing_zeros() as usize)
    })
}

/// The index, in characters of `WIDTH` bytes, at which `needle` first occurs. It is not empty.
pub fn find<const WIDTH: usize>(text: &[[u8; WIDTH]], needle: &[[u8; WIDTH]]) -> Option<usize> {
    let places = (text.len() + 1).checked_sub(needle.len())?;
    let last = needle.len() - 1;
    let is_whole_at = |place: usize| text[place..].iter().zip(needle).all(|(found, wanted)| found == wanted);
    if places * WIDTH < VECTOR {
        return (0..places).find(|&place| is_whole_at(place));
    }
    // Only where both ends match is the rest compared.
    let (heads, tails) = (Vector::repeating(needle[0]), Vector::repeating(needle[last]));
    let (at_head, at_tail) = (text.as_flattened(), text[last..].as_flattened());
    scan(places * WIDTH, |start| {
        let mut lanes =
            heads.equal_lanes(Vector::load(at_head, start)) & tails.equal_lanes(Vector::load(at_tail, start));
        if WIDTH == 2 {
            lanes &= lanes >> 1 & 0x5555;
        }
        while lanes != 0 {
            let place = (start + lanes.trailing_zeros() as usize) / WIDTH;
            if is_whole_at(place) {
                return Some(place);
            }
            lanes &= lanes - 1;
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_difference_is_found_wherever_it_is() {
        for length in 0..100 {
            let (zeros, mut other) = (vec![0; length], vec![0; length]);
            assert_eq!(mismatch(&zeros, &other), None);
            for index in (0..length).rev() {
                other[index] = 1;
                assert_eq!(mismatch(&zeros, &other), Some(index));
            }
        }
    }

    fn agrees_with_a_plain_search<const WIDTH: usize>() {
        // Two byte values make many near misses, and for wide characters matches that straddle two.
        let bytes: Vec<u8> = (0..90u32).map(|index| (index.wrapping_mul(0x9e37_79b9).count_ones() & 1) as u8).collect();
        let all = bytes.as_chunks::<WIDTH>().0;
        for text in (0..=all.len()).map(|length| &all[..length]) {
            for needle in [1, 2, 3, 7, 20].into_iter().flat_map(|length| all.windows(length)) {
                assert_eq!(find(text, needle), text.windows(needle.len()).position(|window| window == needle));
            }
        }
    }

    #[test]
    fn needles_are_found_as_a_plain_search_finds_them() {
        agrees_with_a_plain_search::<1>();
        agrees_with_a_plain_search::<2>();
    }
}
