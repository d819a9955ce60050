//! `--explain`, of a run and of its log.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::{JDK, Outcome, isolated, run, rung};
use crate::{CLASSES, SOURCES, assert_has};

/// Each method of `Explained` is compiled by itself, and the same way each time.
pub const REPEATABLE: &str = "--sync-compile --disable-pass sample-receivers \
    --dont-inline Explained::busy,Explained::outOfLine,Explained::lookUp,Explained::choose,Explained::crowded \
    --dont-inline Explained::loop*";

pub fn run_explained(options: &str, args: &str) -> Outcome {
    let line = format!("{REPEATABLE} {options} Explained {args}");
    run(rung().arg("-cp").arg(&*CLASSES).args(line.split_whitespace()))
}

/// A run that explains all of `Explained`, and its log.
pub static RECORDED: LazyLock<(Outcome, PathBuf)> = LazyLock::new(|| {
    let log = CLASSES.join("explained.jsonl");
    let line = format!("{REPEATABLE} --explain Explained::* Explained");
    let outcome = run(rung().arg("-cp").arg(&*CLASSES).arg("--jit-log").arg(&log).args(line.split_whitespace()));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    (outcome, log)
});

pub fn from_log(options: &str) -> Outcome {
    run(rung().arg("--from-log").arg(&RECORDED.1).args(options.split_whitespace()))
}

fn explanation_of(method: &str) -> &'static str {
    let mut blocks = RECORDED.0.stderr.split("\n\n");
    blocks.find(|block| block.starts_with(&format!("Explained::{method} "))).expect(&RECORDED.0.stderr)
}

#[test]
fn shifted_code_starts_at_its_offset_and_runs_alike() {
    let (outcome, events) = crate::run_line("--sync-compile --code-offset 48 Explained");
    let compiles = events.iter().filter(|event| event["event"] == "compile" && event["tier"] == 2);
    let offsets: std::collections::BTreeSet<_> = compiles.map(|it| it["address"].as_u64().unwrap() % 64).collect();
    assert_eq!((offsets, &outcome.stdout), ([48].into(), &RECORDED.0.stdout));
}

#[test]
fn each_line_has_its_allocations_calls_and_deoptimizations() {
    assert_has(
        explanation_of("busy"),
        &[
            "Explained::busy (Explained.java:12) reached tier 2",
            "line 12  + new Explained$Point removed: it never escapes\n",
            "line 13  ! new Explained$Point kept: it is stored in a static field, at line 14\n",
            "try: store its values in fields of their own",
            "line 15  + Explained$Shape::corners has 2 receivers",
            "%  Explained$Triangle::corners inlined: ",
            "+ Explained::twice inlined: ",
            "! Explained::outOfLine not inlined: matches --dont-inline",
            "line 15  ! deoptimized once: a receiver never seen before: Explained$Triangle",
        ],
    );
}

#[test]
fn loops_have_their_range_checks_and_vectors() {
    assert_has(explanation_of("loopAdd"), &["line 27  + ", "range check made once, ahead of the loop"]);
    assert_has(explanation_of("loopFloatSum"), &["! loop not vectorized: "]);
}

#[test]
fn a_deoptimization_names_the_value_that_caused_it() {
    assert_has(explanation_of("lookUp"), &["deoptimized once: an index out of bounds: index 207 for length 200"]);
    assert_has(explanation_of("choose"), &["deoptimized once: a branch never taken before: case 9"]);
}

#[test]
fn a_crowded_call_lists_its_receivers() {
    assert_has(
        explanation_of("crowded"),
        &["! Explained$Shape::corners not inlined: ", "%  Explained$Pentagon\n", "try: "],
    );
}

#[test]
fn a_method_without_tier_2_code_says_why() {
    assert_has(explanation_of("unused"), &["was never compiled: it never ran"]);
    assert_has(
        explanation_of("cold"),
        &["was never compiled: tiers 0 and 1 counted 3 calls, and tier 1 takes at least 100 calls"],
    );
    assert_has(
        explanation_of("warm"),
        &["stayed in tier 1: tiers 0 and 1 counted 300 calls, and tier 2 takes at least 5,000 calls"],
    );
    for (options, why) in [
        ("--explain Explained::twice", "reached tier 2 only as part of Explained::busy"),
        ("--tier-stop 1 --explain Explained::twice", "stayed in tier 1: --tier-stop 1 allows no higher tier"),
        ("--dont-compile *::twice --explain Explained::twice", "was never compiled: it matches --dont-compile"),
        ("--explain Explained$Shape::corners", "was never compiled: it is abstract"),
        ("--explain java.io.FileOutputStream::writeBytes", "was never compiled: it is native"),
    ] {
        assert_has(&run_explained(options, "").stderr, &[why]);
    }
}

#[test]
fn the_log_gives_the_same_answer_as_the_run() {
    let outcome = from_log("--explain Explained::*");
    assert_eq!((outcome.status, &outcome.stdout, &*outcome.stderr), (Some(0), &RECORDED.0.stderr, ""));
}

#[test]
fn the_answer_comes_however_the_program_ends() {
    for (args, status) in [("exit 7", 7), ("throw", 1)] {
        let outcome = run_explained("--explain Explained::cold", args);
        assert_eq!((outcome.status, &outcome.stdout), (Some(status), &RECORDED.0.stdout));
        assert_has(&outcome.stderr, &[explanation_of("cold")]);
    }
}

#[test]
fn a_pattern_that_matches_nothing_gets_its_near_matches() {
    let outcome = run_explained("--explain Explained::bussy,HashMap::put --print-assembly Explain::twice", "");
    assert_eq!(outcome.status, Some(0));
    assert_has(
        &outcome.stderr,
        &[
            "warning: --explain Explained::bussy matches no method of this run; near it: Explained::busy",
            "warning: --explain HashMap::put matches no method of this run; near it: java.util.HashMap::put",
            "warning: --print-assembly Explain::twice matches no method of this run; near it: Explained::twice",
        ],
    );
}

#[test]
fn without_line_numbers_places_are_bytecode_offsets() {
    let classes = tempfile::tempdir().unwrap();
    let source = SOURCES.join("Explained.java");
    assert_eq!(
        run(isolated(JDK.tool("javac")).args(["-g:none", "-d"]).arg(classes.path()).arg(source)).status,
        Some(0)
    );
    let line = format!("{REPEATABLE} --explain Explained::busy Explained");
    let text = run(rung().arg("-cp").arg(classes.path()).args(line.split_whitespace())).stderr;
    assert_has(&text, &["Explained::busy reached tier 2", "bci 0 ", "+ new Explained$Point removed"]);
    assert!(!text.contains("line 1"), "{text}");
}

#[test]
fn colour_is_for_a_terminal_without_no_color() {
    let has_colour = |no_color: &str| {
        let (terminal, mut screen) = crate::terminal::open();
        let mut command = rung();
        command.arg("--from-log").arg(&RECORDED.1).args(["--explain", "Explained::cold"]);
        assert!(command.env("TERM", "xterm").env("NO_COLOR", no_color).stdout(terminal).status().unwrap().success());
        drop(command);
        let mut text = Vec::new();
        // The end of a terminal's output is an error.
        _ = std::io::Read::read_to_end(&mut screen, &mut text);
        assert_has(&String::from_utf8_lossy(&text), &["Explained::cold"]);
        text.contains(&0x1b)
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
    assert!(!RECORDED.0.stderr.contains('\u{1b}'));
}
