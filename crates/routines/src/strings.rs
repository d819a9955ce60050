//! The loops under `String`, which keeps its text in a `byte[]`: as Latin-1, or as UTF-16 in the processor's order.

use rung_abi::BasicType;
use smallvec::SmallVec;

use crate::arguments::{Arguments, Array, part};
use crate::search;

/// The first `count` characters of the text in a slot.
fn text<const WIDTH: usize>(a: Arguments<'_>, slot: usize, count: i32) -> Option<&[[u8; WIDTH]]> {
    part(a.array(slot)?.elements().as_chunks().0, 0, count)
}

fn index_of<const WIDTH: usize>(text: &[[u8; WIDTH]], needle: &[[u8; WIDTH]], start: i32) -> Option<i32> {
    let rest = text.get(usize::try_from(start).ok()?..).filter(|_| !needle.is_empty())?;
    Some(search::find(rest, needle).map_or(-1, |index| start + index as i32))
}

/// `(text, length, needle, length, start)`
pub fn find<const WIDTH: usize>(a: Arguments<'_>) -> Option<i32> {
    index_of::<WIDTH>(text(a, 0, a.int(1))?, text(a, 2, a.int(3))?, a.int(4))
}

/// As [`find`].
pub fn find_latin1_in_utf16(a: Arguments<'_>) -> Option<i32> {
    let needle: SmallVec<[_; 32]> = text(a, 2, a.int(3))?.iter().map(|&[byte]| u16::from(byte).to_ne_bytes()).collect();
    index_of(text(a, 0, a.int(1))?, &needle, a.int(4))
}

/// `(text, character, start, end)`
pub fn find_char_in_utf16(a: Arguments<'_>) -> Option<i32> {
    index_of(text(a, 0, a.int(3))?, &[u16::try_from(a.int(1)).ok()?.to_ne_bytes()], a.int(2))
}

/// `(text, text, length, length)`
pub fn compare_utf16(a: Arguments<'_>) -> Option<i32> {
    let shared = a.int(2).min(a.int(3));
    let (first, second) = (text::<2>(a, 0, shared)?, text::<2>(a, 1, shared)?);
    let Some(byte) = search::mismatch(first.as_flattened(), second.as_flattened()) else {
        return Some(a.int(2) - a.int(3));
    };
    let character = |text: &[[u8; 2]]| i32::from(u16::from_ne_bytes(text[byte / 2]));
    Some(character(first) - character(second))
}

/// `(text, start, end, chars, start)`
pub fn utf16_to_chars(a: Arguments<'_>) -> Option<()> {
    let source = text::<2>(a, 0, a.int(2))?.get(usize::try_from(a.int(1)).ok()?..)?;
    let target = part(a.array::<[u8; 2]>(3)?.cells(), a.int(4), source.len() as i32)?;
    target.iter().zip(source).for_each(|(to, &from)| to.set(from));
    Some(())
}

/// `(chars, start, count)`
pub fn chars_to_utf16(a: Arguments<'_>) -> Option<Array<'_, u8>> {
    let source = a.array::<[u8; 2]>(0)?.part(a.int(1), a.int(2))?.as_flattened();
    let text = a.new_array(BasicType::Byte, source.len())?;
    text.cells().iter().zip(source).for_each(|(to, &from)| to.set(from));
    Some(text)
}

/// `(source, start, target, start, count)`
pub fn latin1_to_utf16(a: Arguments<'_>) -> Option<()> {
    let source = a.array::<u8>(0)?;
    let target = a.array(2).filter(|target| !target.is(source))?;
    let (source, target) = (source.part(a.int(1), a.int(4))?, part(target.cells().as_chunks().0, a.int(3), a.int(4))?);
    for ([low, high], &byte) in target.iter().zip(source) {
        low.set(byte);
        high.set(0);
    }
    Some(())
}
