//! The costs suite of `benches/`, as it is built into the executable.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

macro_rules! from_benches {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../../benches/", $path)))),*] };
}

const SOURCES: [(&str, &str); 9] = from_benches![
    "harness/Benchmark.java",
    "harness/Chosen.java",
    "harness/Main.java",
    "harness/Seeded.java",
    "costs/Arithmetic.java",
    "costs/Calls.java",
    "costs/Instances.java",
    "costs/Summing.java",
    "costs/Throwing.java"
];
const CASES: &str = include_str!("../../../benches/costs/cases.txt");

pub struct Case {
    /// A class, and the words for its constructor.
    pub words: Vec<&'static str>,
    pub description: &'static str,
}

impl Case {
    pub fn class(&self) -> &'static str {
        self.words[0]
    }

    pub fn name(&self) -> String {
        self.words.join(" ")
    }

    fn mentions(&self, word: &str) -> bool {
        [self.class(), self.description].iter().any(|text| text.to_lowercase().contains(&word.trim().to_lowercase()))
    }
}

/// A case's line ends in a comment that describes it.
fn cases() -> impl Iterator<Item = Case> {
    let lines = CASES.lines().filter_map(|line| line.split_once('#'));
    let cases = lines.map(|(words, text)| Case { words: words.split_whitespace().collect(), description: text.trim() });
    cases.filter(|case| !case.words.is_empty())
}

/// The cases that mention any of the words; without words, all.
pub fn choose(words: &[String]) -> Result<Vec<Case>> {
    if let Some(word) = words.iter().find(|word| !cases().any(|case| case.mentions(word))) {
        let mut groups: Vec<_> = cases().map(|case| case.class()).collect();
        groups.dedup();
        let remedy = format!("Name a word of a row, such as divide, or a group: {}.", groups.join(", "));
        return Err(Error::new(format!("--cost-only {word}: no row of the table mentions that"), remedy));
    }
    Ok(cases().filter(|case| words.is_empty() || words.iter().any(|word| case.mentions(word))).collect())
}

pub fn write_sources(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let write = |&(name, text): &(&str, &str)| {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(&path, text).map(|()| path)
    };
    SOURCES.iter().map(write).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_of_the_suite_has_a_description_and_a_source() {
        let listed = CASES.lines().filter(|line| line.starts_with(char::is_uppercase)).count();
        assert_eq!(cases().filter(|case| !case.description.is_empty()).count(), listed);
        for case in cases() {
            assert!(SOURCES.iter().any(|(path, _)| *path == format!("costs/{}.java", case.class())), "{}", case.name());
        }
    }
}
