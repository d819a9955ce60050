//! Modified UTF-8 (JVMS 4.4.7): UTF-16 units encoded one by one, with NUL in two bytes.

use std::borrow::Cow;

/// The UTF-16 units of `bytes`. A byte that starts no sequence stands for itself.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let low = |byte: u8| u16::from(byte & 0x3f);
        let (unit, length) = match *bytes {
            [] => return None,
            [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (u16::from(a & 0x1f) << 6 | low(b), 2),
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => (u16::from(a) << 12 | low(b) << 6 | low(c), 3),
            [a, ..] => (u16::from(a), 1),
        };
        bytes = &bytes[length..];
        Some(unit)
    })
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    let mut text = Vec::with_capacity(bytes.len());
    text.extend(units(bytes));
    text
}

/// Appends the encoding of one UTF-16 unit.
#[inline]
pub fn push_unit(bytes: &mut Vec<u8>, unit: u16) {
    let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
    match unit {
        1..=0x7f => bytes.push(unit as u8),
        0 | 0x80..=0x7ff => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
        _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
    }
}

pub fn from_units(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    units.for_each(|unit| push_unit(&mut bytes, unit));
    bytes
}

pub fn from_utf16(text: &[u16]) -> Vec<u8> {
    from_units(text.iter().copied())
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(from_units(text.encode_utf16()))
    }
}

/// For messages: an unpaired surrogate becomes U+FFFD.
pub fn to_string_lossy(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(String::from_utf16_lossy(&to_utf16(bytes))),
    }
}

/// Whether `bytes` is well formed. Compilers before Java 1.4 could spend more bytes on a unit than it needs.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    if bytes.is_ascii() {
        return !bytes.contains(&0);
    }
    loop {
        let (length, shortest) = match *bytes {
            [] => return true,
            [1..=0x7f, ..] => (1, true),
            [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (2, a >= 0xc2 || (a, b) == (0xc0, 0x80)),
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, 0x80..=0xbf, ..] => (3, a > 0xe0 || b >= 0xa0),
            _ => return false,
        };
        if !shortest && !allow_overlong {
            return false;
        }
        bytes = &bytes[length..];
    }
}
