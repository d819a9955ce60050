//! What `--jit-log` proves about loops.

#[test]
fn a_correct_loop_never_fails_a_hoisted_check() {
    let (outcome, events) = crate::run_line("--sync-compile Strides");
    assert_eq!(outcome.stdout, "9050000\n", "{}", outcome.stderr);
    let count = |method: &str, reason: &str| {
        events
            .iter()
            .filter(|event| event["method"] == format!("Strides::{method}") && event["reason"] == reason)
            .count()
    };
    for (method, decision) in [
        ("pairs", "range_check_hoisted"),
        ("triplesDown", "range_check_hoisted"),
        ("neighbours", "conditional"),
        ("reassigned", "range_check_hoisted"),
    ] {
        assert!(count(method, decision) > 0, "{method} has no {decision}");
        assert_eq!(count(method, "hoisted_guard"), 0, "{method}");
    }
}

#[test]
fn vectors_need_avx2() {
    let (_, events) = crate::run_line("--sync-compile --baseline-cpu Strides");
    assert!(events.iter().any(|event| event["reason"] == "no_avx2"));
    assert!(events.iter().all(|event| event["reason"] != "vectorized"));
}
