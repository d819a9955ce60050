//! Searches over bytes, a vector at a time. Most strings are short, so nothing is prepared ahead.

use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8};

const VECTOR: usize = 16;
const ALL_LANES: u32 = (1 << VECTOR) - 1;
/// Beyond this many bytes the C library, which knows the processor's widest vectors, finds the block that differs.
const LONG: usize = 64;
const BLOCK: usize = 512;

/// A bit for each of the first 16 bytes that is the same in both.
fn equal_lanes(first: &[u8], second: &[u8]) -> u32 {
    let [first, second] = [first[..VECTOR].as_ptr(), second[..VECTOR].as_ptr()];
    // SAFETY: both have 16 bytes, and every x86-64 processor has SSE2.
    unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(first.cast()), _mm_loadu_si128(second.cast()))) as u32 }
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
    let skipped = match first.len() {
        ..=LONG => 0,
        _ => BLOCK * first.chunks(BLOCK).zip(second.chunks(BLOCK)).position(|(first, second)| first != second)?,
    };
    let (first, second) = (&first[skipped..], &second[skipped..]);
    let index = match first.len() {
        ..VECTOR => first.iter().zip(second).position(|(first, second)| first != second),
        length => scan(length, |start| {
            let differing = ALL_LANES ^ equal_lanes(&first[start..], &second[start..]);
            (differing != 0).then(|| start + differing.trailing_zeros() as usize)
        }),
    };
    Some(skipped + index?)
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
    let repeated = |index: usize| std::array::from_fn::<u8, VECTOR, _>(|lane| needle[index][lane % WIDTH]);
    let (heads, tails) = (repeated(0), repeated(last));
    let (at_head, at_tail) = (text.as_flattened(), text[last..].as_flattened());
    scan(places * WIDTH, |start| {
        let mut lanes = equal_lanes(&at_head[start..], &heads) & equal_lanes(&at_tail[start..], &tails);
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
        for length in (0..100).chain([BLOCK, BLOCK + 1, 2 * BLOCK + 17]) {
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
