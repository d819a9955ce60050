//! `--expect`: each kind met and unmet, and the verdicts held against what really happened.

use crate::explain::{from_log, run_explained};
use crate::support::{run, rung};
use crate::{CLASSES, assert_has};

#[track_caller]
fn assert_met(expectation: &str) {
    let outcome = from_log(&format!("--expect {expectation}"));
    assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));
}

#[track_caller]
fn assert_unmet(expectation: &str, reason: &str) {
    let outcome = from_log(&format!("--expect {expectation}"));
    assert_eq!(outcome.status, Some(3), "{outcome:?}");
    assert_has(&outcome.stdout, &[&format!("unmet --expect {expectation}\n"), reason]);
}

#[test]
fn compiled() {
    assert_met("compiled:Explained::busy,compiled:Explained::loop*");
    assert_unmet("compiled:Explained::warm", "Explained::warm stayed in tier 1: tiers 0 and 1 counted 300 calls");
    assert_unmet("compiled:Explained::unused", "it never ran");
}

#[test]
fn inlined() {
    assert_met("inlined:Explained::twice,inlined:Explained$Square::corners");
    assert_unmet("inlined:Explained::outOfLine", "(Explained.java:15): Explained::outOfLine not inlined: matches");
    assert_unmet("inlined:Explained::cold", "no tier 2 code has a call of Explained::cold");
    assert_unmet("inlined:Explained::*c*", "no tier 2 code has a call of Explained::cold");
    // The first is called by that name, and the second is inherited by a receiver.
    assert_unmet("inlined:Explained$Shape::corners", "Explained::crowded (Explained.java:22): ");
    assert_unmet("inlined:Explained$Polygon::corners", "Explained::crowded (Explained.java:22): ");
}

#[test]
fn no_alloc() {
    assert_met("no-alloc:Explained::loopCall");
    assert_unmet("no-alloc:Explained::busy", "(Explained.java:13): new Explained$Point kept: it is stored in a static");
}

#[test]
fn no_deopt() {
    assert_met("no-deopt:Explained::loopAdd");
    assert_unmet("no-deopt:Explained::busy", "deoptimized once: a receiver never seen before: Explained$Triangle");
}

#[test]
fn vectorized() {
    if is_x86_feature_detected!("avx2") {
        assert_met("vectorized:Explained::loopAdd");
    }
    assert_unmet("vectorized:Explained::loopFloatSum", "(Explained.java:30): loop not vectorized: ");
    assert_unmet("vectorized:Explained::twice", "no loop");
}

#[test]
fn a_pattern_that_matches_nothing_is_unmet() {
    assert_unmet("no-deopt:Explained::bussy", "matches no method of this run; near it: Explained::busy");
}

#[test]
fn a_program_s_own_failure_comes_before_status_3() {
    for (args, status) in [("", 3), ("exit 0", 3), ("exit 7", 7), ("exit 256", 3), ("throw", 1)] {
        let outcome = run_explained("--expect compiled:Explained::busy --expect compiled:Explained::cold", args);
        assert_eq!((outcome.status, outcome.stderr.matches("unmet").count()), (Some(status), 1), "{outcome:?}");
    }
    assert_eq!(run_explained("--expect compiled:Explained::busy", "").status, Some(0));
}

#[test]
fn no_alloc_is_met_exactly_where_no_byte_is_allocated() {
    for options in ["", "--disable-pass remove-allocations"] {
        let log = tempfile::NamedTempFile::new().unwrap();
        let line = format!("--sync-compile --dont-inline *::case*,*::outOfLine* {options} Allocating");
        let outcome =
            run(rung().arg("-cp").arg(&*CLASSES).arg("--jit-log").arg(log.path()).args(line.split_whitespace()));
        let cases: Vec<_> = outcome.stdout.lines().map(|line| line.split_once(' ').unwrap()).collect();
        let expectations = cases.iter().map(|(name, _)| format!("--expect=no-alloc:Allocating::{name}"));
        let verdicts = run(rung().arg("--from-log").arg(log.path()).args(expectations)).stdout;
        for (name, bytes) in &cases {
            let is_met = !verdicts.contains(&format!("no-alloc:Allocating::{name}\n"));
            assert_eq!(is_met, *bytes == "0", "{name} allocated {bytes} bytes\n{verdicts}");
        }
        let clean = cases.iter().filter(|(_, bytes)| *bytes == "0").count();
        assert_eq!((cases.len(), clean), (20, if options.is_empty() { 7 } else { 4 }), "{outcome:?}");
    }
}

#[test]
fn vectorized_is_met_exactly_where_the_code_has_vector_registers() {
    let names =
        ["Add", "Sum", "Scale", "FloatSum", "Stride", "Prefix", "Call"].map(|name| format!("Explained::loop{name}"));
    let expectations = names.clone().map(|name| format!("--expect vectorized:{name}")).join(" ");
    let with_avx2 = if is_x86_feature_detected!("avx2") { 3 } else { 0 };
    for (options, expected) in [("", with_avx2), ("--baseline-cpu", 0), ("--disable-pass vectorize", 0)] {
        let text = run_explained(&format!("{options} --print-assembly Explained::loop* {expectations}"), "").stderr;
        let has_vectors = |name: &&String| {
            let (_, code) = text.rsplit_once(&format!("\ntier 2  {name} ")).expect(name);
            let has_vectors =
                code.lines().skip(1).take_while(|line| line.starts_with(' ')).any(|line| line.contains("ymm"));
            assert_eq!(has_vectors, !text.contains(&format!("unmet --expect vectorized:{name}\n")), "{name} {options}");
            has_vectors
        };
        assert_eq!(names.iter().filter(has_vectors).count(), expected, "{options}");
    }
}
