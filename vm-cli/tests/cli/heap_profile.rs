//! `--alloc-profile` and `--print-layout`, against what `Hoard` is known to allocate and keep.

use serde_json::{Value, json};

use crate::profile::{has, lines, with_stacks};
use crate::{SOURCES, run_line, support};

fn sum(events: &[Value], method: &str, class: &str, figure: &str) -> f64 {
    let sites =
        with_stacks(events, "alloc").into_iter().filter(|(site, stack)| site["class"] == class && has(stack, method));
    sites.map(|(site, _)| site[figure].as_f64().unwrap()).sum()
}

#[track_caller]
fn assert_near(estimate: f64, truth: f64, tolerance: f64) {
    assert!((estimate / truth - 1.0).abs() <= tolerance, "{estimate} is not within {tolerance} of {truth}");
}

#[test]
fn estimates_match_what_was_allocated_in_every_tier() {
    for flags in ["--tier-stop 0", "--tier-stop 1", "--sync-compile", "-Xmx48m"] {
        let (outcome, events) = run_line(&format!("--alloc-profile {flags} Hoard return"));
        assert_eq!(outcome.status, Some(0), "{flags}: {}", outcome.stderr);
        assert_near(sum(&events, "Hoard::churn", "byte[]", "bytes"), 400_000.0 * 1016.0, 0.15);
        assert_near(sum(&events, "Hoard::churn", "Hoard$Point", "objects"), 10e6, 0.2);
        assert_near(sum(&events, "Hoard::large", "int[]", "objects"), 20.0, 0.0);
        assert_near(sum(&events, "Hoard::keep", "Hoard$Entry", "bytes"), 200_000.0 * 40.0, 0.25);

        let survival =
            |method, class| sum(&events, method, class, "survived_bytes") / sum(&events, method, class, "bytes");
        assert_eq!(survival("Hoard::keep", "Hoard$Entry"), 1.0, "{flags}");
        assert!(survival("Hoard::churn", "byte[]") < 0.05, "{flags}");
        assert_near(sum(&events, "Hoard::keep", "long[]", "live_bytes"), 200_000.0 * 40.0, 0.25);
    }
}

#[test]
fn shortened_buffers_leave_the_heap_sound() {
    let (outcome, events) = run_line("--alloc-profile --print-layout * --stress gc --verify heap Echo");
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    assert!(lines(&events, "gc").count() > 100 && lines(&events, "alloc").count() > 50);
}

#[test]
fn the_fullest_heap_is_reported_with_its_holders_however_the_program_ends() {
    for (ending, status) in [("return", 0), ("exit", 7), ("throw", 1)] {
        let (outcome, events) = run_line(&format!("--alloc-profile --profile Hoard {ending}"));
        assert_eq!(outcome.status, Some(status));
        assert_eq!(lines(&events, "profile").count(), 1);
        let holder =
            |class: &str| lines(&events, "retained").find(|line| line["class"] == class).expect(&outcome.stderr);
        let path =
            ["static Hoard.ENTRIES", "java.util.ArrayList.elementData", "java.lang.Object[]", "Hoard$Entry.data"];
        assert_eq!((&holder("long[]")["path"], &holder("long[]")["bytes"]), (&json!(path), &json!(200_000 * 40)));
        assert_eq!(holder("Hoard$Entry")["total_bytes"], 200_000 * (40 + 16 + 40) + 16);
        assert_eq!(holder("char[]")["path"], json!(["a local variable of Hoard::main"]));
        for text in ["at   Hoard::churn  (Hoard.java:22)", "Hoard$Entry.data -> 200,000 long[]", "The heap over time: "]
        {
            assert!(outcome.stderr.contains(text), "no {text:?} in\n{}", outcome.stderr);
        }
    }
}

#[test]
fn a_class_s_static_fields_count_only_while_its_loader_is_held_and_towards_what_holds_it() {
    let (outcome, events) = run_line("--alloc-profile Plugins");
    let tables: Vec<_> = lines(&events, "retained").filter(|line| line["class"] == "long[]").collect();
    let expected = (&json!(["static Plugins.leaked", "static Plugins$Plugin.TABLE"]), &json!(8_000_016));
    assert_eq!(tables.iter().map(|it| (&it["path"], &it["bytes"])).collect::<Vec<_>>(), [expected], "{outcome:?}");
}

#[test]
fn a_class_without_line_numbers_shows_bytecode_offsets() {
    let classes = support::compile(&["-g:none".into(), SOURCES.join("Hoard.java")], "hoard-without-lines");
    let outcome = support::run(support::rung().args(["--alloc-profile", "-cp"]).arg(classes).args(["Hoard", "return"]));
    assert!(outcome.stderr.contains("at   Hoard::churn  at bci 11\n"), "{}", outcome.stderr);
}

#[test]
fn a_layout_shows_padding_and_what_merging_would_save() {
    let (outcome, _) = run_line("--print-layout Hoard$En* Hoard exit");
    let expected = "\
layout  Hoard$Entry  40 bytes: 8 of header, 25 of fields, 7 of padding
  offset  bytes
       0      8  (header: class, hash, age and lock)
       8      1  byte flag  (from Hoard$Base)
       9      3  (padding)
      12      4  Hoard$Point own
      16      4  Hoard$Point common
      20      4  long[] data
      24      4  Hoard$Entry next
      28      4  (padding)
      32      8  long stamp
  Live instances: 200,000, which take 7.6 MB
  own: always the only reference to its object
    merging its Hoard$Point into this class would save 16 bytes per instance, 3.1 MB in all
  common: always shared
  data: always the only reference to its object
    merging its long[] into this class would save 16 bytes per instance, 3.1 MB in all
";
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(7), expected));
}

#[test]
fn a_pattern_that_matches_no_class_gets_near_ones_and_a_method_is_refused() {
    let (outcome, _) = run_line("--print-layout Strnig Echo");
    assert_eq!(outcome.status, Some(0));
    assert!(outcome.stderr.starts_with("warning: --print-layout 'Strnig' matches no class"), "{outcome:?}");
    assert!(outcome.stderr.contains("; near it: java.lang.String"), "{outcome:?}");

    let (outcome, _) = run_line("--print-layout Echo::main Echo");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("expected pkg.Class, as in"), "{outcome:?}");
}
