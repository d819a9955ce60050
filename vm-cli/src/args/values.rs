//! Sizes and assertion switches.

use std::ops::RangeInclusive;
use std::str::FromStr;

use rung_heap::{MAX_HEAP_BYTES, MIN_HEAP_BYTES};

const UNITS: [(char, u32); 4] = [('t', 40), ('g', 30), ('m', 20), ('k', 10)];
const HEAP_SIZES: RangeInclusive<usize> = MIN_HEAP_BYTES..=MAX_HEAP_BYTES;
const STACK_SIZES: RangeInclusive<usize> = 136 << 10..=1 << 30;

/// Bytes, or a number with one of k, m, g and t in either case.
pub fn size(text: &str) -> Result<usize, String> {
    let text = text.to_ascii_lowercase();
    let unit = UNITS.iter().find_map(|&(suffix, shift)| Some((text.strip_suffix(suffix)?, shift)));
    let (digits, shift) = unit.unwrap_or((&text, 0));
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("expected a whole number and k, m or g, such as 512m".to_owned());
    }
    Ok(digits.parse().unwrap_or(usize::MAX).saturating_mul(1 << shift))
}

/// The shortest spelling that [`size`] reads back.
pub fn spell_size(bytes: usize) -> String {
    match UNITS.iter().find(|&&(_, shift)| bytes != 0 && bytes.trailing_zeros() >= shift) {
        Some((suffix, shift)) => format!("{}{suffix}", bytes >> shift),
        None => bytes.to_string(),
    }
}

fn within(bytes: usize, range: RangeInclusive<usize>, what: &str) -> Result<usize, String> {
    if range.contains(&bytes) {
        return Ok(bytes);
    }
    Err(format!("{what} must be between {} and {}", spell_size(*range.start()), spell_size(*range.end())))
}

pub fn heap_size(text: &str) -> Result<usize, String> {
    within(size(text)?, HEAP_SIZES, "the heap")
}

/// `java` takes sizes up to 2g, so one past Rung's limit is cut down to it.
/// Vector constants in the code need 16 bytes of alignment.
pub fn code_offset(text: &str) -> Result<u8, String> {
    text.parse().ok().filter(|bytes| [0, 16, 32, 48].contains(bytes)).ok_or("expected 0, 16, 32 or 48".to_owned())
}

pub fn code_cache_size(text: &str) -> Result<usize, String> {
    let sizes = rung_runtime::code::CODE_CACHE_BYTES;
    within(size(text)?.min(*sizes.end()), sizes, "the code cache")
}

pub fn initial_heap_size(text: &str) -> Result<usize, String> {
    within(size(text)?, 0..=*HEAP_SIZES.end(), "the initial heap")
}

/// Zero asks for the default.
pub fn stack_size(text: &str) -> Result<usize, String> {
    match size(text)? {
        0 => Ok(0),
        bytes => within(bytes, STACK_SIZES, "a thread's stack"),
    }
}

/// One `-ea` or `-da`, written `on` or `off`, then `-system`, `:NAME` or nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub enabled: bool,
    pub scope: AssertionScope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    Program,
    System,
    /// `pkg.Class`, `pkg...` or `...`
    Named(String),
}

impl FromStr for Assertion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (switch, name) = text.split_once(':').unwrap_or((text, ""));
        let scope = match switch {
            "on-system" | "off-system" => AssertionScope::System,
            "on" | "off" if name.is_empty() => AssertionScope::Program,
            "on" | "off" => AssertionScope::Named(name.to_owned()),
            _ => return Err("expected -ea, -da, -esa or -dsa"),
        };
        Ok(Self { enabled: switch.starts_with("on"), scope })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_either_case() {
        assert_eq!(size("64m"), Ok(64 << 20));
        assert_eq!(size("2G"), Ok(2 << 30));
        assert_eq!(size("4096"), Ok(4096));
        for text in ["", "m", "1.5g", "-1m", "+1m", "64mb", "64 m"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_past_a_limit_name_it() {
        for text in ["1k", "29g", "99999999999999999999999t", "17179869185g"] {
            assert_eq!(heap_size(text).unwrap_err(), "the heap must be between 2m and 28g", "{text}");
        }
        assert_eq!(heap_size("28g"), Ok(28 << 30));
        assert_eq!(stack_size("1k").unwrap_err(), "a thread's stack must be between 136k and 1g");
    }
}
