//! `--from-log` and `--diff-log`, on whole logs and on others.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use crate::assert_has;
use crate::explain::{RECORDED, from_log, run_explained};
use crate::support::{Outcome, isolated, run, rung};

fn recorded() -> String {
    std::fs::read_to_string(&RECORDED.1).unwrap()
}

fn read(log: impl AsRef<[u8]>, options: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saved.jsonl"), log).unwrap();
    run(rung().current_dir(&folder).args(["--from-log", "saved.jsonl"]).args(options.split_whitespace()))
}

#[test]
fn a_log_that_is_cut_off_is_read_up_to_there() {
    let log = recorded();
    let cut = &log[..log.find("Explained::loopAdd").unwrap()];
    let outcome = read(cut, "--explain Explained::busy");
    assert_eq!((outcome.status, outcome.stdout), (Some(0), from_log("--explain Explained::busy").stdout));
    let warning = format!("warning: the log 'saved.jsonl' is cut off in line {}, and was read", cut.lines().count());
    assert_has(&outcome.stderr, &[&warning]);

    let outcome = read(cut, "--expect no-deopt:Explained::twice");
    assert_eq!(outcome.status, Some(3));
    assert_has(&outcome.stdout, &["it cannot be known from a part of the log"]);
}

#[test]
fn a_foreign_newer_or_damaged_log_is_refused_by_name() {
    let log = recorded();
    for (text, why) in [
        ("<?xml version='1.0'?>\n<hotspot_log>\n".to_owned(), "it is not a log of Rung's --jit-log"),
        ("{\"event\":\"click\"}\n".to_owned(), "it is not a log of Rung's --jit-log"),
        (String::new(), "it is empty"),
        (log.replacen("\"format\":1", "\"format\":2", 1), "in format 2, and this release reads only format 1"),
        (log.replacen("\n", "\nHello\n", 1), "line 2 is damaged"),
        (log.replacen("\n", &format!("\n{}\n", "x".repeat(17 << 20)), 1), "line 2 is longer than 16 MB"),
    ] {
        let outcome = read(text, "--explain *");
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""));
        assert_has(&outcome.stderr, &["error: cannot read the log 'saved.jsonl': ", why]);
    }
}

#[test]
fn what_an_editor_or_a_later_release_adds_changes_nothing() {
    let log = recorded().replace("\"time_us\"", "\"new\":[{}],\"time_us\"").replace('\n', "\r\n");
    let outcome = read(format!("\u{feff}{log}\n{{\"event\":\"new\",\"method\":7}}"), "--explain Explained::*");
    assert_eq!((&outcome.stdout, &*outcome.stderr), (&RECORDED.0.stderr, ""));
}

#[test]
fn a_log_with_only_the_first_fields_of_format_1_is_read() {
    let outcome = read(include_str!("first-format.jsonl"), "--explain Explained::busy");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert_has(&outcome.stdout, &["Explained$Shape::corners has 2 receivers", "deoptimized once: "]);
}

#[test]
fn a_gigabyte_is_read_in_bounded_memory() {
    let log = recorded();
    let (start, events) = log.split_at(log.find('\n').unwrap() + 1);
    let repeats = (1 << 30) / events.len() + 1;
    let mut command = isolated("sh");
    command.args(["-c", "ulimit -v 100000 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_vm-cli")]);
    command.args(["--from-log", "/dev/stdin", "--explain", "Explained::lookUp"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    for text in [start].into_iter().chain(std::iter::repeat_n(events, repeats)) {
        input.write_all(text.as_bytes()).unwrap();
    }
    drop(input);
    let text = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap().replace(',', "");
    assert_has(&text, &[&format!("deoptimized {repeats} times: an index out of bounds")]);
}

#[test]
fn a_diff_lists_the_decisions_that_changed_hottest_first() {
    let diff = |new: &Path| run(rung().arg("--diff-log").arg(&RECORDED.1).arg(new));
    assert_eq!(diff(&RECORDED.1).stdout, "No decision changed.\n");

    let log = tempfile::NamedTempFile::new().unwrap();
    let options =
        format!("--jit-log {} --dont-inline *::twice --disable-pass remove-allocations", log.path().display());
    assert_eq!(run_explained(&options, "").status, Some(0));
    let outcome = diff(log.path());
    assert_eq!(outcome.status, Some(0));
    assert_has(
        &outcome.stdout,
        &[
            "Explained::busy (Explained.java:15)\n  old  Explained::twice inlined: ",
            "\n  new  Explained::twice not inlined: matches --dont-inline\n",
            "Explained::busy (Explained.java:12)\n  old  new Explained$Point removed: it never escapes\n",
            "\n  new  new Explained$Point kept: ",
        ],
    );
    assert!(!outcome.stdout.contains("Explained::loop"), "{}", outcome.stdout);
}
