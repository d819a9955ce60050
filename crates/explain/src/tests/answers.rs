//! Answers from logs whose samples and sizes are set by the test.

use serde_json::{Value, json};

use crate::model::{MEMORY_BUDGET, Model};
use crate::{Colours, Questions, diff, read};

/// `base`, with these fields added or changed.
fn with(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

fn about(event: &str, method: &str, fields: Value) -> Value {
    with(json!({"event": event, "method": method, "descriptor": "()V", "file": "A.java"}), fields)
}

fn compile(method: &str, calls: u64) -> Value {
    about("compile", method, json!({"tier": 2, "line": 1, "lower_tier_calls": calls, "code_bytes": 50}))
}

/// The bci is the line.
fn call(callee: &str, line: u16, reason: &str) -> Value {
    json!({
        "event": "inline", "depth": 1, "bci": line, "line": line, "declared": callee, "callee": callee,
        "callee_descriptor": "()V", "bytecode_bytes": 9, "inlined": reason == "hot", "binding": "direct",
        "receivers": [], "other_receivers": 0, "reason": reason, "detail": reason,
    })
}

fn allocation(method: &str, line: u16) -> Value {
    json!({
        "event": "optimize", "pass": "remove-allocations", "applied": false, "at": method, "bci": line, "line": line,
        "callers": [], "class": "P", "escape": "stored", "reason": "allocation_kept", "detail": "new P kept",
    })
}

fn frame(id: u32, method: &str, line: u16, tier: u8) -> Value {
    about("frame", method, json!({"id": id, "bci": line, "line": line, "tier": tier, "inlined": false}))
}

fn sample(count: u32, activity: &str, stack: &[u32]) -> Value {
    json!({"event": "sample", "count": count, "activity": activity, "stack": stack, "truncated": false})
}

fn read_into(mut model: Model, lines: impl IntoIterator<Item = Value>) -> Model {
    let start = json!({"event": "start", "format": 1, "vm_version": "0"});
    let exit = json!({"event": "exit", "status": 0, "classes_unloaded": 0});
    let log: String = [start].into_iter().chain(lines).chain([exit]).map(|line| format!("{line}\n")).collect();
    assert_eq!(read::read(log.as_bytes(), &mut model).unwrap(), Vec::<String>::new());
    model
}

fn model(lines: impl IntoIterator<Item = Value>) -> Model {
    read_into(Model::new(Vec::new(), MEMORY_BUDGET), lines)
}

fn findings(model: &Model) -> Vec<String> {
    let text = Questions { profile: true, ..Questions::default() }.answer(model, &[], Colours::default()).text;
    text.lines().skip(1).take_while(|line| !line.is_empty()).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn findings_are_ranked_by_the_samples_that_fall_on_them() {
    let dropped = about("invalidate", "A::flips", json!({"reason": "call_site_retargeted", "detail": "retargeted"}));
    let lines = [
        vec![compile("A::short", 1), with(compile("A::long", 1), json!({"code_bytes": 5000}))],
        vec![compile("A::hot", 1), call("A::short", 2, "too_costly"), call("A::long", 3, "over_threshold")],
        vec![allocation("A::hot", 4), allocation("A::hot", 5)],
        vec![compile("A::flips", 1)],
        vec![dropped; 5],
        vec![frame(0, "A::hot", 2, 2), frame(1, "A::hot", 3, 2), frame(2, "A::hot", 4, 2)],
        vec![frame(3, "A::short", 1, 2), frame(4, "A::long", 1, 2), frame(5, "A::flips", 1, 1)],
        vec![sample(5, "java", &[0]), sample(10, "java", &[3, 0]), sample(50, "java", &[4, 1])],
        vec![sample(5, "java", &[2]), sample(20, "collector", &[2]), sample(10, "java", &[5])],
    ];
    let found = findings(&model(lines.concat()));
    let titles: Vec<_> = found.iter().filter(|line| line.contains("%  ")).collect();
    let expected = [
        "25.0%  Hot allocation in A::hot (A.java:4)",
        "15.0%  Hot call not inlined in A::hot (A.java:2)",
        "10.0%  Deoptimization storm in A::flips (A.java:1)",
    ];
    assert_eq!(titles, expected, "{found:#?}");
}

#[test]
fn a_call_that_is_inlined_for_all_its_receivers_is_no_finding() {
    let tested = with(call("A::x", 2, "hot"), json!({"binding": "guarded", "share": 0.99, "others": "call"}));
    let lines = [compile("A::hot", 1), tested, frame(0, "A::hot", 2, 2), sample(1000, "java", &[0])];
    assert_eq!(findings(&model(lines)), ["No call, allocation or deoptimization stands out."]);
}

#[test]
fn a_finding_in_the_class_library_names_the_program_s_line_and_asks_for_no_edit() {
    let grow = "java.util.ArrayList::grow";
    let frames = [frame(0, grow, 7, 2), frame(1, "java.util.ArrayList::add", 8, 2), frame(2, "A::fill", 9, 2)];
    let lines =
        [compile(grow, 1), allocation(grow, 7)].into_iter().chain(frames).chain([sample(9, "java", &[0, 1, 2])]);
    assert_eq!(findings(&model(lines))[1..], ["new P kept", "reached from A::fill (A.java:9)"]);
}

#[test]
fn a_diff_ignores_moved_lines_and_puts_the_hottest_change_first() {
    let old = [
        vec![compile("A::cool", 10), call("B::x", 1, "hot")],
        vec![compile("A::hot", 9000), call("B::y", 2, "hot"), call("B::y", 3, "too_deep"), call("B::z", 4, "hot")],
    ];
    let new = [
        vec![compile("A::cool", 10), call("B::x", 1, "too_costly")],
        vec![compile("A::hot", 9000), call("B::y", 13, "too_deep"), call("B::z", 14, "budget_spent")],
    ];
    let expected = "\
2 decisions changed, hottest first.

A::hot (A.java:14)
  old  B::z inlined: hot
  new  B::z not inlined: budget_spent

A::cool (A.java:1)
  old  B::x inlined: hot
  new  B::x not inlined: too_costly
";
    assert_eq!(diff::diff(&model(old.concat()), &model(new.concat()), false), expected);
}

#[test]
fn past_its_budget_the_model_keeps_only_what_was_asked_about() {
    let questions = Questions {
        explain: vec!["Wanted::*".parse().unwrap()],
        expect: vec!["no-deopt:Wanted::run".parse().unwrap()],
        ..Questions::default()
    };
    let crowd = (0..5000).flat_map(|number| [compile(&format!("C{number}::run"), 1), call("B::x", 1, "hot")]);
    let lines = crowd.chain([compile("Wanted::run", 1), call("B::x", 2, "hot")]);
    let model = read_into(Model::new(questions.explain.clone(), 100_000), lines);
    assert!(model.ids().count() < 200);
    let answers = questions.answer(&model, &[], Colours::default());
    assert!(answers.text.contains("line 2  + B::x inlined") && answers.status == 3, "{answers:?}");
    assert!(answers.warnings.contains("were left out"), "{answers:?}");
}

#[test]
fn recompiling_a_method_takes_no_more_room() {
    let lines = (0..5000).flat_map(|_| [compile("A::run", 1), call("B::x", 1, "hot"), allocation("A::run", 2)]);
    assert_eq!(read_into(Model::new(Vec::new(), 10_000), lines).skipped_lines, 0);
}
