//! Runs each program of `test-programs/GROUP/` in each mode, and holds its stdout against the `.out` file beside it.

mod support;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Trial};

struct Mode {
    name: &'static str,
    options: &'static [&'static str],
    /// The groups that it runs on; all if empty.
    groups: &'static [&'static str],
}

const MODES: [Mode; 5] = [
    Mode { name: "tier0", options: &["--tier-stop", "0"], groups: &[] },
    Mode { name: "tier1", options: &["--tier-stop", "1"], groups: &[] },
    Mode { name: "tier2", options: &["--tier-stop", "2"], groups: &[] },
    Mode { name: "stress_compile_deopt", options: &["--stress", "compile,deopt"], groups: &[] },
    Mode { name: "stress_gc", options: &["--stress", "gc"], groups: &["core", "gc"] },
];

struct Group {
    name: String,
    sources: Vec<PathBuf>,
    classes: OnceLock<PathBuf>,
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../test-programs");
    let mut trials = Vec::new();
    for folder in support::sorted_entries(&root).iter().filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().display().to_string();
        let group = Arc::new(Group { name, sources: support::java_sources(folder), classes: OnceLock::new() });
        for source in &group.sources {
            for mode in MODES.iter().filter(|mode| mode.groups.is_empty() || mode.groups.contains(&&*group.name)) {
                let name = format!("{}::{}::{}", group.name, source.file_stem().unwrap().display(), mode.name);
                let (group, source) = (group.clone(), source.clone());
                trials.push(Trial::test(name, move || {
                    check(&group, &source, mode);
                    Ok(())
                }));
            }
        }
    }
    assert!(!trials.is_empty(), "no programs in {}", root.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn check(group: &Group, source: &Path, mode: &Mode) {
    let classes = group.classes.get_or_init(|| support::compile(&group.sources, &format!("programs-{}", group.name)));
    let expected = std::fs::read_to_string(source.with_extension("out")).expect("each program needs a .out file");
    let text = std::fs::read_to_string(source).unwrap();
    let own_options = text.lines().next().and_then(|line| line.strip_prefix("// vm-options:")).unwrap_or_default();
    let scratch = tempfile::tempdir().unwrap();
    let (outcome, _) = support::run_logged(|rung| {
        rung.current_dir(scratch.path()).args(mode.options).args(own_options.split_whitespace());
        rung.arg("-cp").arg(classes).arg(source.file_stem().unwrap())
    });
    let mut actual_lines = outcome.stdout.lines();
    for (number, line) in (1..).zip(expected.lines()) {
        assert_eq!(actual_lines.next(), Some(line), "line {number}; status {:?}\n{}", outcome.status, outcome.stderr);
    }
    assert_eq!(outcome.stdout, expected);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
}
