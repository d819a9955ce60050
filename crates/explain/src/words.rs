//! Numbers, names and places as a reader sees them.

use std::time::Duration;

use rung_events::MethodName;

/// Escapes whatever could move the cursor, break the line or reorder the text on a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The lines of one record. All text goes through here, so a name cannot forge a line.
#[derive(Default)]
pub struct Lines(pub String);

impl Lines {
    pub fn push(&mut self, indent: usize, line: impl AsRef<str>) {
        self.0.extend(std::iter::repeat_n(' ', indent));
        self.0.push_str(printable(line.as_ref()).trim_end());
        self.0.push('\n');
    }
}

/// `Shapes::total  (Shapes.java:31)`, with as much of the bracket as is known.
pub fn located(method: &MethodName, line: Option<u16>) -> String {
    match (&method.source_file, line) {
        (Some(file), Some(line)) => format!("{method}  ({file}:{line})"),
        (Some(file), None) => format!("{method}  ({file})"),
        (None, Some(line)) => format!("{method}  (line {line})"),
        (None, None) => method.to_string(),
    }
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{} {noun}s", grouped(count)),
    }
}

/// Four columns wide. Rounding never makes a rare receiver look absent, or a common one the only one.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.5 => " <1%".to_owned(),
        percent if (99.5..100.0).contains(&percent) => ">99%".to_owned(),
        percent => format!("{percent:3.0}%"),
    }
}

pub fn milliseconds(duration: Duration) -> String {
    let milliseconds = duration.as_secs_f64() * 1e3;
    format!("{milliseconds:.*} ms", if milliseconds < 1.0 { 2 } else { 1 })
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}

/// `1,234,567`
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn times(count: u64) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{} times", grouped(count)),
    }
}

/// `a, b and c`, or `a, b and 3 more` if there are over `most`.
pub fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > most {
        let rest = items.split_off(most);
        items.push(format!("{} more", rest.len()));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

pub fn is_in_jdk(class: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun."].iter().any(|package| class.starts_with(package))
}

/// A hidden class's name ends in its address, which tells a reader nothing.
pub fn without_address(class: &str) -> &str {
    class.split_once("/0x").map_or(class, |(name, _)| name)
}

/// With one decimal.
pub fn fine_percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 { "<0.1%".to_owned() } else { format!("{:.1}%", share * 100.0) }
}
