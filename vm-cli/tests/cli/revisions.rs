//! What `--jit-log` proves about sampling. It goes by the clock, so each program runs until its log has some text.

use serde_json::{Value, json};

use crate::jit_log::History;

fn run_until(scenario: &str, out_of_line: &str, texts: &[String]) -> Vec<Value> {
    let (outcome, events) = crate::support::run_logged(|rung| {
        let log = rung.get_args().last().unwrap().to_owned();
        rung.args(["--dont-inline", out_of_line, "-cp"]).arg(&*crate::CLASSES);
        rung.arg("Revisions").arg(log).args([scenario, &texts.join(";")])
    });
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    events
}

fn sampled(method: &str, class: &str) -> Value {
    json!({"method": format!("Revisions::{method}"), "callee": format!("Revisions${class}::next"), "sampled": true, "share": 1.0})
}

/// How the log shows that samples of this class alone were compiled for.
fn only(class: &str) -> String {
    format!(r#""others":"trap","share":1.0,"receivers":[{{"class":"Revisions${class}""#)
}

#[test]
fn a_running_loop_recovers_when_three_receivers_become_one() {
    let events = run_until("narrowing", "None::none", &[r#""reason":"replaced""#.to_owned()]);
    History(events).expect(&[
        json!({"method": "Revisions::narrowing", "callee": "Revisions$Add::next", "sampled": false}),
        sampled("narrowing", "Flip"),
        json!({"event": "invalidate", "method": "Revisions::narrowing", "reason": "replaced", "frames": 1}),
    ]);
}

#[test]
fn a_helper_that_is_not_inlined_is_copied_for_a_caller() {
    let history = History(run_until("callers", "Revisions::*", &[only("Add"), only("Twice")]));
    let copied = history.expect(&[json!({"callee": "Revisions::fold", "reason": "copied"})]);
    let class = if copied["method"] == "Revisions::adding" { "Add" } else { "Twice" };
    assert!(history.0.iter().any(|event| event["copy_for"]["method"] == copied["method"]));
    history.expect(&[sampled("fold", class)]);
}
