//! Splits argument files and option variables into words, by `java`'s rules.

use std::iter::Peekable;
use std::str::Chars;

use crate::error::{Error, Result};

pub fn read(path: &str) -> Result<Vec<String>> {
    let bytes = std::fs::read(path).map_err(|error| {
        Error::new(
            format!("cannot read the argument file '{path}': {error}"),
            "Check the path. For an argument that starts with @, write @@.",
        )
    })?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(Error::new(format!("the argument file '{path}' is not UTF-8 text"), "Save it as UTF-8."));
    }
    Ok(split_file(&text))
}

fn is_quote(c: char) -> bool {
    c == '"' || c == '\''
}

fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn split_file(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '#' => while chars.next_if(|&c| !is_line_end(c)).is_some() {},
            _ if is_quote(c) => read_quoted(&mut chars, c, word.get_or_insert_default()),
            _ if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Backslashes escape only inside quotes. The end of a line closes an open quote, unless it is escaped.
fn read_quoted(chars: &mut Peekable<Chars<'_>>, quote: char, word: &mut String) {
    while let Some(c) = chars.next_if(|&c| !is_line_end(c)) {
        match c {
            _ if c == quote => return,
            '\\' => match chars.next() {
                Some('\n' | '\r') => while chars.next_if(char::is_ascii_whitespace).is_some() {},
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                Some('f') => word.push('\x0c'),
                other => word.extend(other),
            },
            _ => word.push(c),
        }
    }
}

/// A variable has quotes, but neither escapes nor comments.
pub fn split_variable(name: &str, text: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    for c in text.chars() {
        match open_quote {
            Some(quote) if c == quote => open_quote = None,
            None if c.is_ascii_whitespace() => words.extend(word.take()),
            None if is_quote(c) => {
                open_quote = Some(c);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(quote) = open_quote {
        return Err(Error::new(format!("{name} has an unmatched {quote}"), "Close the quote, or unset the variable."));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_join_and_escape() {
        assert_eq!(split_file(r#"c:\Program" "Files 'a"b' "" "c\n\q\\""#), [r"c:\Program Files", "a\"b", "", "c\nq\\"]);
    }

    #[test]
    fn a_line_end_closes_a_quote_unless_escaped() {
        assert_eq!(split_file("\"a\r\nb c"), ["a", "b", "c"]);
        assert_eq!(split_file("\"a\\\r\n   b\" \"c\\\n\\ d"), ["ab", "c d"]);
    }

    #[test]
    fn comments_run_to_the_end_of_the_line() {
        assert_eq!(split_file("# it's a title\r-a # b\n'#c' d#e\nf"), ["-a", "#c", "d", "f"]);
    }

    #[test]
    fn variables_have_only_quotes() {
        assert_eq!(split_variable("V", " -Da='b c'\t\"\\n\" #d").unwrap(), ["-Da=b c", "\\n", "#d"]);
        assert!(split_variable("V", "-Da='b").unwrap_err().to_string().contains("V has an unmatched '"));
    }
}
