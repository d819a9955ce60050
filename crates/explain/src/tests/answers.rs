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

fn verdict(expectation: &str, model: &Model) -> String {
    let questions = Questions { expect: vec![expectation.parse().unwrap()], ..Questions::default() };
    questions.answer(model, &[], Colours::default()).text
}

fn vectors(at: &str, applied: bool, callers: Value) -> Value {
    let (reason, fields) = (if applied { "vectorized" } else { "stride" }, json!({"class": null, "escape": null}));
    let decision =
        json!({"pass": "vectorize", "applied": applied, "reason": reason, "detail": reason, "callers": callers});
    with(with(allocation(at, 5), fields), decision)
}

#[test]
fn a_diff_sees_an_allocation_in_a_callee_that_is_new_and_inlined() {
    let inner = with(allocation("B::box", 7), json!({"callers": [{"method": "A::hot", "bci": 2, "line": 2}]}));
    let text = diff::diff(
        &model([compile("A::hot", 1)]),
        &model([compile("A::hot", 1), call("B::box", 2, "hot"), inner]),
        false,
    );
    assert!(text.ends_with("in B::box (line 7)\n  old  not in the code\n  new  new P kept\n"), "{text}");
}

#[test]
fn vectors_count_only_in_the_method_s_own_loop_and_in_code_that_stayed_in_use() {
    let in_callee = vectors("B::fill", true, json!([{"method": "A::m", "bci": 2, "line": 2}]));
    let delegating = vec![compile("A::m", 1), call("B::fill", 2, "hot"), in_callee];
    assert_eq!(verdict("vectorized:A::m", &model(delegating.clone())), "");
    let own = vec![vectors("A::m", false, json!([]))];
    assert!(verdict("vectorized:A::m", &model([delegating.clone(), own].concat())).contains("stride"));
    let dropped =
        model([delegating, vec![about("invalidate", "A::m", json!({"reason": "trap", "detail": "a trap"}))]].concat());
    for expectation in ["vectorized:A::m", "inlined:B::fill"] {
        assert!(verdict(expectation, &dropped).contains("after its code was dropped"), "{expectation}");
    }
}

#[test]
fn deoptimizations_are_summed_by_line_and_a_move_to_better_code_is_none() {
    let deopt = |bci: u16, reason: &str| {
        about("deopt", "A::m", json!({"at": "A::m", "bci": bci, "line": 3, "reason": reason, "detail": reason}))
    };
    assert_eq!(verdict("no-deopt:A::m", &model([compile("A::m", 1), deopt(1, "replaced")])), "");
    let text = verdict("no-deopt:A::m", &model([compile("A::m", 1), deopt(1, "null"), deopt(9, "null")]));
    assert!(text.contains("deoptimized twice: null"), "{text}");
}

#[test]
fn a_cut_run_after_a_whole_one_proves_no_absence() {
    let start = json!({"event": "start", "format": 1});
    let exit = json!({"event": "exit", "status": 0, "classes_unloaded": 0});
    let mut model = Model::new(Vec::new(), MEMORY_BUDGET);
    read::read(format!("{start}\n{exit}\n{start}\n{}\n", compile("A::m", 1)).as_bytes(), &mut model).unwrap();
    assert!(verdict("no-deopt:A::m", &model).contains("a part of the log"));
    assert!(findings(&model)[0].contains("a part of the log"));
}
