//! Each `--print-…` option reaches stderr from a real run, and leaves stdout to the program.

use crate::assert_has;

fn stderr_of(line: &str) -> String {
    let (outcome, _) = crate::run_line(&format!("--sync-compile {line}"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert!(outcome.stdout.trim_end().parse::<i64>().is_ok(), "{outcome:?}");
    outcome.stderr
}

#[test]
fn without_options_nothing_is_printed() {
    assert_eq!(stderr_of("Calls trap"), "");
}

#[test]
fn compiles_traps_and_call_trees_are_printed() {
    let options = "--print-compilation --print-inlining --print-deopt --print-only Calls::guarded";
    let text = stderr_of(&format!("{options} --dont-inline Calls::guarded Calls trap"));
    assert_has(
        &text,
        &[
            "tier 1  Calls::guarded  (Calls.java:21)",
            "\n  line 21  Calls$Shape::corners  1 receiver, others trap\n   100%  Calls$Triangle::corners  inlined: ",
            "\ndeopt   Calls::guarded  (Calls.java:21)  at bci 1  a receiver never seen before: Calls$Square\n",
            "Calls$Shape::corners  2 receivers, others ",
        ],
    );
    assert!(!text.contains("tier 1  Calls::callGuarded"), "{text}");
}

#[test]
fn a_refusal_names_its_limit_and_flag() {
    let text = stderr_of("-XX:+PrintInlining -XX:FreqInlineSize=10 Calls threshold");
    assert_has(&text, &["Calls::callee  not inlined: 23 bytes, over --inline-threshold 10\n"]);
}

#[test]
fn machine_code_is_printed_for_both_compilers_with_its_classes_named() {
    let text = stderr_of("--print-assembly Calls::guarded --dont-inline Calls::guarded Calls monomorphic");
    let (baseline, optimized) = text.split_once("tier 2  Calls::guarded").expect(&text);
    assert_has(baseline, &["tier 1  Calls::guarded", "  ret\n", "\n  ; "]);
    assert_has(optimized, &["  ret\n", "\n  ; "]);
    assert!(optimized.lines().any(|line| line.contains("  cmp ") && line.contains("Calls$Triangle")), "{optimized}");
}

#[test]
fn collections_are_printed() {
    let text = stderr_of("-verbose:gc Ending collect");
    assert!(text.lines().any(|line| line.starts_with("gc      full") && line.ends_with("System.gc()")), "{text}");
}
