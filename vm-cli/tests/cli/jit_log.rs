//! What `--jit-log` proves about the optimizer.

use serde_json::{Value, json};

/// The events of one method of `Calls`, in order.
pub struct History(pub Vec<Value>);

fn history(method: &str, options: &str, scenario: &str, expected_sum: u64) -> History {
    let method = format!("Calls::{method}");
    let line = format!("--sync-compile --dont-inline {method},Calls::outOfLine* {options} Calls {scenario}");
    let (outcome, events) = crate::run_line(&line);
    assert_eq!((outcome.status, outcome.stdout), (Some(0), format!("{expected_sum}\n")), "{}", outcome.stderr);
    History(events.into_iter().filter(|event| event["method"] == *method).collect())
}

fn has_fields(event: &Value, fields: &Value) -> bool {
    fields.as_object().unwrap().iter().all(|(name, value)| event[name] == *value)
}

impl History {
    /// Finds events with these fields in this order, and returns the last.
    #[track_caller]
    pub fn expect(&self, sequence: &[Value]) -> &Value {
        let mut events = self.0.iter();
        let found = sequence.iter().map(|fields| {
            let all = || self.0.iter().map(|event| format!("{event}\n")).collect::<String>();
            events.find(|event| has_fields(event, fields)).unwrap_or_else(|| panic!("no {fields} in\n{}", all()))
        });
        found.collect::<Vec<_>>().pop().unwrap()
    }

    fn count(&self, fields: &Value) -> usize {
        self.0.iter().filter(|event| has_fields(event, fields)).count()
    }
}

fn optimized() -> Value {
    json!({"event": "compile", "tier": 2})
}

fn inlined(callee: &str, binding: &str) -> Value {
    json!({"event": "inline", "callee": format!("Calls${callee}"), "inlined": true, "binding": binding})
}

fn receivers(event: &Value) -> Vec<(&str, f64)> {
    let receivers = event["receivers"].as_array().unwrap();
    receivers.iter().map(|it| (it["class"].as_str().unwrap(), it["count"].as_f64().unwrap())).collect()
}

#[test]
fn an_only_implementation_is_inlined_until_a_second_is_loaded() {
    for (method, callee, latecomer) in
        [("onlyInterface", "Triangle::corners", "Calls$Square"), ("onlyClass", "Dog::legs", "Calls$Bird")]
    {
        let history = history(method, "", "hierarchy", 2_100_006);
        let event = history.expect(&[optimized(), inlined(callee, "class_hierarchy"), json!({"event": "invalidate"})]);
        assert!(event["detail"].as_str().unwrap().starts_with(&format!("{latecomer} was loaded")), "{event}");
    }
}

#[test]
fn a_late_class_invalidates_a_frame_on_the_stack() {
    history("arrivalInLoop", "", "arrival", 1_800_000).expect(&[
        inlined("Dog::legs", "class_hierarchy"),
        json!({"event": "invalidate", "frames": 1}),
        json!({"event": "deopt", "reason": "invalidated"}),
    ]);
}

#[test]
fn one_receiver_gets_a_monomorphic_guard() {
    let history = history("guarded", "", "monomorphic", 900_000);
    let event = history.expect(&[optimized(), inlined("Triangle::corners", "guarded")]);
    assert!(has_fields(event, &json!({"caller": "Calls::guarded", "bci": 1, "line": 21, "others": "trap"})), "{event}");
    assert!(matches!(receivers(event)[..], [("Calls$Triangle", _)]), "{event}");
    assert_eq!(history.count(&json!({"event": "deopt"})), 0);
}

#[test]
fn two_receivers_get_a_bimorphic_guard() {
    let history = history("guarded", "", "bimorphic", 975_000);
    let event = history.expect(&[inlined("Triangle::corners", "guarded"), inlined("Square::corners", "guarded")]);
    let [("Calls$Triangle", triangles), ("Calls$Square", squares)] = receivers(event)[..] else { panic!("{event}") };
    assert!((2.5..3.5).contains(&(triangles / squares)), "{event}");
    assert_eq!(history.count(&json!({"event": "deopt"})), 0);
}

#[test]
fn a_new_receiver_traps_once_and_is_inlined_by_the_recompile() {
    let history = history("guarded", "", "trap", 2_025_000);
    history.expect(&[
        inlined("Triangle::corners", "guarded"),
        json!({"event": "deopt", "reason": "unseen_receiver", "bci": 1, "line": 21, "class": "Calls$Square"}),
        optimized(),
        inlined("Square::corners", "guarded"),
    ]);
    assert_eq!((history.count(&json!({"event": "deopt"})), history.count(&optimized())), (1, 2));
}

#[test]
fn a_loop_that_is_entered_once_is_replaced_on_the_stack() {
    history("longLoop", "", "loop", 6_300_000).expect(&[json!({"event": "compile", "tier": 2, "osr": true})]);
}

#[test]
fn tier_stop_keeps_higher_tiers_out() {
    let compiles = |tier_stop| {
        let history = history("longLoop", &format!("--tier-stop {tier_stop}"), "loop", 6_300_000);
        [1, 2].map(|tier| history.count(&json!({"event": "compile", "tier": tier})) > 0)
    };
    assert_eq!([compiles(0), compiles(1)], [[false, false], [true, false]]);
}

#[test]
fn flags_flip_a_verdict() {
    let verdict = |options: &str| {
        let history = history("caller", options, "threshold", 2_550_000);
        let event = history.expect(&[optimized(), json!({"event": "inline", "callee": "Calls::callee"})]);
        assert_eq!(event["bytecode_bytes"], 23);
        (event["inlined"].as_bool().unwrap(), event["reason"].as_str().unwrap().to_owned())
    };
    assert!(verdict("--inline-threshold 23").0);
    assert_eq!(verdict("--inline-threshold 22"), (false, "over_threshold".into()));
    assert_eq!(verdict("--inline-threshold 22 --force-inline Calls::callee"), (true, "forced_by_flag".into()));
    assert_eq!(verdict("--dont-inline *::callee"), (false, "forbidden_by_flag".into()));
}

#[test]
fn an_excluded_method_is_never_compiled() {
    let history = history("longLoop", "-XX:CompileCommand=exclude,Calls.longLoop", "loop", 6_300_000);
    assert_eq!(history.count(&json!({"event": "compile"})), 0);
}

#[test]
fn the_log_is_whole_however_the_program_ends() {
    for (ending, status) in [("return", 0), ("exit", 7), ("halt", 9), ("throw", 1)] {
        let (outcome, events) = crate::run_line(&format!("--sync-compile Ending {ending}"));
        assert_eq!(outcome.status, Some(status), "{outcome:?}");
        History(events).expect(&[json!({"event": "start", "format": 1}), json!({"method": "Ending::hot", "tier": 1})]);
    }
}

#[test]
fn a_full_code_cache_evicts_and_goes_on_compiling() {
    // Running a source file runs javac, whose code is several times this cache.
    let source = crate::SOURCES.join("Calls.java");
    let options = ["--code-cache", "1m", "--stress", "compile", "--tier-stop", "1"];
    let (outcome, events) = crate::support::run_logged(|rung| rung.args(options).arg(&source).arg("hierarchy"));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(0), "2100006\n"), "{}", outcome.stderr);
    let evicted = json!({"event": "invalidate", "reason": "evicted"});
    History(events).expect(&[evicted, json!({"event": "compile", "method": "Calls::onlyClass"})]);
}
