//! The cases in `benches/`: each folder with a `cases.txt` is a suite, and a Java package.

use std::path::{Path, PathBuf};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The harness warms the case up and times batches of calls, for this long in all.
    Batches { millis: u32 },
    /// The case is a program, timed from start to exit.
    WholeProcess,
}

#[derive(Debug)]
pub struct Case {
    pub suite: String,
    /// A class, and the words for its constructor.
    pub words: Vec<String>,
    pub kind: Kind,
}

impl Case {
    pub fn name(&self) -> String {
        format!("{}/{}", self.suite, self.words.join("-"))
    }

    pub fn main_class(&self) -> String {
        format!("{}.{}", self.suite, self.words[0])
    }
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn benches() -> PathBuf {
    crate::tools::root().join("benches")
}

pub fn sources() -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for package in sorted_entries(&benches())?.iter().filter(|path| path.is_dir()) {
        sources.extend(sorted_entries(package)?.into_iter().filter(|file| file.extension() == Some("java".as_ref())));
    }
    Ok(sources)
}

pub fn load() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for folder in sorted_entries(&benches())?.iter().filter(|folder| folder.join("cases.txt").is_file()) {
        let suite = folder.file_name().unwrap_or_default().to_string_lossy();
        cases.extend(parse(&suite, &std::fs::read_to_string(folder.join("cases.txt"))?)?);
    }
    Ok(cases)
}

fn parse(suite: &str, text: &str) -> Result<Vec<Case>> {
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let mut lines = lines.map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|words| !words.is_empty());
    let kind = match lines.next().as_deref() {
        Some(["whole-process"]) => Some(Kind::WholeProcess),
        Some(["milliseconds", millis]) => millis.parse().ok().map(|millis| Kind::Batches { millis }),
        _ => None,
    };
    let kind = kind.ok_or(format!("{suite}/cases.txt must start with `milliseconds N` or `whole-process`"))?;
    let case =
        |words: Vec<&str>| Case { suite: suite.into(), words: words.into_iter().map(Into::into).collect(), kind };
    Ok(lines.map(case).collect())
}

pub fn select(mut cases: Vec<Case>, filters: &[String]) -> Result<Vec<Case>> {
    let matches = |case: &Case, filter: &String| case.name().to_lowercase().contains(&filter.to_lowercase());
    if let Some(filter) = filters.iter().find(|filter| !cases.iter().any(|case| matches(case, filter))) {
        return Err(format!("no case has '{filter}' in its name; --list shows them").into());
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|filter| matches(case, filter)));
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_case_has_a_source_file_and_a_name_of_its_own() {
        let (benches, cases, sources) = (benches(), load().unwrap(), sources().unwrap());
        assert!(cases.iter().filter(|case| case.suite == "kernels").count() >= 12);
        for case in &cases {
            assert!(sources.contains(&benches.join(format!("{}/{}.java", case.suite, case.words[0]))), "{case:?}");
            assert_eq!(cases.iter().filter(|other| other.name() == case.name()).count(), 1, "{case:?}");
        }
    }

    #[test]
    fn a_filter_must_match_something() {
        let cases = || parse("s", "# title\nmilliseconds 5\n\nA x\nB\n").unwrap();
        assert_eq!(select(cases(), &["a-X".into()]).unwrap().iter().map(Case::name).collect::<Vec<_>>(), ["s/A-x"]);
        assert!(select(cases(), &["A".into(), "C".into()]).unwrap_err().to_string().contains("'C'"));
    }
}
