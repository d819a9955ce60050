//! Patterns that choose methods and classes by name.

use std::fmt;
use std::str::FromStr;

use crate::MethodName;

/// `pkg.Class::method`, where `*` stands for any run of characters. A descriptor may follow, to choose one overload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    class: String,
    name: String,
    /// Matches a descriptor that starts with it, so the return type may be left out.
    descriptor: String,
}

impl MethodPattern {
    pub fn matches(&self, method: &MethodName) -> bool {
        self.matches_parts(&method.class, &method.name, &method.descriptor)
    }

    /// `class` is spelled as `Class.getName` gives it.
    pub fn matches_parts(&self, class: &str, name: &str, descriptor: &str) -> bool {
        glob_matches(&self.name, name) && glob_matches(&self.class, class) && descriptor.starts_with(&self.descriptor)
    }
}

fn glob_matches(glob: &str, text: &str) -> bool {
    let Some((head, tail)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let Some(rest) = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(last)) else { return false };
    middle.split('*').try_fold(rest, |rest, part| rest.split_once(part).map(|(_, after)| after)).is_some()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternError;

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected pkg.Class::method, as in java.lang.String::hashCode, Shapes::* or *::area")
    }
}

impl std::error::Error for PatternError {}

impl FromStr for MethodPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let text = if text.trim() == "*" { "*::*" } else { text.trim() };
        let (class, method) = text.split_once("::").ok_or(PatternError)?;
        let (name, descriptor) = method.split_at(method.find('(').unwrap_or(method.len()));
        if !is_name(class) || !is_name(name) || name.contains(['.', '/']) {
            return Err(PatternError);
        }
        Ok(Self { class: dotted(class), name: name.to_owned(), descriptor: descriptor.replace('.', "/") })
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}{}", self.class, self.name, self.descriptor)
    }
}

fn is_name(part: &str) -> bool {
    !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || ":;,".contains(c))
}

/// A hidden class has a slash in its name, before its `0x` suffix; any other slash separates packages.
fn dotted(class: &str) -> String {
    class.replace('/', ".").replace(".0x", "/0x")
}

/// `pkg.Class`, where `*` stands for any run of characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassPattern(String);

impl ClassPattern {
    /// `class` is spelled as `Class.getName` gives it.
    pub fn matches(&self, class: &str) -> bool {
        glob_matches(&self.0, class)
    }
}

impl FromStr for ClassPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            class if class.contains('[') => Err("expected a class; every array has 16 bytes before its elements"),
            class if is_name(class) => Ok(Self(dotted(class))),
            _ => Err("expected pkg.Class, as in java.lang.String, Shapes$Circle or com.example.*"),
        }
    }
}

impl fmt::Display for ClassPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, class: &str, name: &str) -> bool {
        pattern.parse::<MethodPattern>().unwrap().matches_parts(class, name, "(I)V")
    }

    #[test]
    fn a_star_stands_for_any_run() {
        assert!(matches("*", "a.B", "c"));
        assert!(matches("java.*Map*::get*", "java.util.HashMap$Node", "getKey"));
        assert!(matches("*::<init>", "A", "<init>"));
        assert!(!matches("ab*bc::m", "abc", "m"));
        assert!(!matches("*b*a*::m", "ab", "m"));
    }

    #[test]
    fn without_a_star_the_whole_name_must_match() {
        assert!(matches("a/B::c", "a.B", "c"));
        assert!(matches("A$$Lambda$1/0x01::run", "A$$Lambda$1/0x01", "run"));
        assert!(!matches("B::c", "a.B", "c"));
        assert!(!matches("a.B::c", "a.B", "cd"));
    }

    #[test]
    fn a_descriptor_chooses_an_overload() {
        assert!(matches("A::m(I)", "A", "m"));
        assert!(!matches("A::m(J)V", "A", "m"));
    }

    #[test]
    fn what_could_never_match_is_refused() {
        for text in ["", "a.B", "a.B.c", "::c", "B::", "B::c d", "B:::c", "B::c.d"] {
            assert_eq!(text.parse::<MethodPattern>(), Err(PatternError), "{text}");
        }
    }
}
