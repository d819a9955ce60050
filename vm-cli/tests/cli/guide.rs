//! The commands of docs/guide.md give the output that it shows.

use std::path::Path;

use crate::support::{JDK, isolated, run};

/// Shares differ from run to run, and so does the room that they take.
fn without_shares(line: &str) -> String {
    let words = line.split_whitespace().map(|word| if word.ends_with('%') { "%" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// Runs the `console` blocks of a section. Their other lines must come in that order, and `…` stands for any text.
fn follow(section: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let guide = std::fs::read_to_string(root.join("docs/guide.md")).unwrap();
    let mut sections = guide.split("\n## ");
    let text = sections.next().unwrap().to_owned() + sections.find(|text| text.starts_with(section)).expect(section);

    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root.join("examples"), folder.path().join("examples")).unwrap();
    let programs = [Path::new(env!("CARGO_BIN_EXE_vm-cli")).parent().unwrap(), &JDK.home.join("bin")];
    let path = format!("{}:{}:{}", programs[0].display(), programs[1].display(), std::env::var("PATH").unwrap());

    let blocks: Vec<_> = text.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(blocks.len() > 2, "{section} has lost its commands");
    for block in blocks {
        let commands = block.lines().filter_map(|line| line.strip_prefix("$ "));
        let script = format!("exec 2>&1\n{}", commands.collect::<Vec<_>>().join("\n"));
        let outcome = run(isolated("sh").args(["-c", &script]).current_dir(&folder).env("PATH", &path));
        assert_eq!(outcome.status, Some(0), "{script}\n{}", outcome.stdout);
        let output: String = outcome.stdout.lines().map(|line| format!("\n{}\n", without_shares(line))).collect();
        let mut rest = output.as_str();
        for line in block.lines().filter(|line| !line.starts_with("$ ") && !line.is_empty()) {
            for part in format!("\n{}\n", without_shares(line)).split('…') {
                (_, rest) = rest.split_once(part).unwrap_or_else(|| panic!("no {line:?} in\n{}", outcome.stdout));
            }
        }
    }
}

#[test]
fn a_polluted_call_site() {
    follow("A polluted call site");
}

#[test]
fn an_escaping_allocation() {
    follow("An escaping allocation");
}

#[test]
fn a_deoptimization_loop() {
    follow("A deoptimization loop");
}
