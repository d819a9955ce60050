//! `--profile` puts time where it was spent. These tests compare counts of samples, which load does not change.

use serde_json::Value;

use crate::{run_line, support};

pub fn lines<'a>(events: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["event"] == kind)
}

/// The lines of a kind that have a stack, each with its frames, innermost first.
pub fn with_stacks<'a>(events: &'a [Value], kind: &'a str) -> Vec<(&'a Value, Vec<&'a Value>)> {
    let frames: Vec<_> = lines(events, "frame").collect();
    let frame = |id: &Value| *frames.get(id.as_u64().unwrap() as usize).filter(|frame| frame["id"] == *id).unwrap();
    lines(events, kind).map(|line| (line, line["stack"].as_array().unwrap().iter().map(frame).collect())).collect()
}

pub fn has(stack: &[&Value], method: &str) -> bool {
    stack.iter().any(|frame| frame["method"] == method)
}

fn count(events: &[Value], is_counted: impl Fn(&Value, &[&Value]) -> bool) -> f64 {
    let samples = with_stacks(events, "sample").into_iter().filter(|(sample, stack)| is_counted(sample, stack));
    samples.map(|(sample, _)| sample["count"].as_f64().unwrap()).sum()
}

/// The bounds on the share are six standard deviations at 250 samples a second, and four at 100.
fn check_split(flags: &str, is_as_compiled: impl Fn(&Value) -> bool) {
    let (outcome, events) = run_line(&format!("--profile --sync-compile {flags} Split java"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    let is_step =
        |stack: &[&Value]| stack.first().is_some_and(|top| top["method"] == "Split::step" && top["line"] == 13);
    let under = |caller: &str, line: u64| {
        count(&events, |sample, stack| {
            let path =
                || stack[1]["method"] == caller && stack[2]["method"] == "Split::divide" && stack[2]["line"] == line;
            is_step(stack) && is_as_compiled(stack[0]) && sample["activity"] == "java" && path()
        })
    };
    let (thrice, once) = (under("Split::thrice", 27), under("Split::once", 28));
    let all = count(&events, |_, stack| has(stack, "Split::divide"));
    assert!(thrice + once > 0.7 * all, "{thrice} and {once} of {all}");
    assert!((0.61..0.89).contains(&(thrice / (thrice + once))), "{thrice} and {once}");
}

#[test]
fn inlined_code_without_safepoints_gets_its_share() {
    check_split("", |step| step["tier"] == 2 && step["inlined"] == true);
}

#[test]
fn a_leaf_without_a_frame_keeps_its_caller() {
    check_split("--dont-inline Split::*", |step| step["tier"] == 2 && step["inlined"] == false);
}

#[test]
fn the_lower_tiers_get_their_shares() {
    check_split("--tier-stop 0", |step| step["tier"] == 0);
    check_split("--tier-stop 1 --dont-inline Split::*", |step| step["tier"] == 1);
}

#[test]
fn time_outside_bytecode_is_named_and_waiting_is_not_counted() {
    let (outcome, events) = run_line("--profile Split elsewhere");
    let interval_ms = lines(&events, "profile").next().unwrap()["interval_us"].as_f64().unwrap() / 1000.0;
    let places = [
        ("native", "java.util.zip.Deflater::deflateBytesBytes", "Split::compress"),
        ("native", "java.lang.System::arraycopy", "Split::copy"),
        ("native", "java.lang.Math::pow", "Split::raise"),
        ("collector", "java.lang.Runtime::gc", "Split::spend"),
    ];
    assert_eq!(outcome.stdout.lines().count(), places.len(), "{outcome:?}");
    for ((activity, top, caller), spent) in places.into_iter().zip(outcome.stdout.lines()) {
        let is_there = |sample: &Value, stack: &[&Value]| {
            sample["activity"] == activity
                && has(stack, caller)
                && stack[0]["method"] == top
                && stack[0]["tier"].is_null()
        };
        let part = count(&events, is_there) * interval_ms / spent.parse::<f64>().unwrap();
        assert!((0.4..2.0).contains(&part), "{top} has {part} of its time");
    }
    assert!(count(&events, |_, stack| has(stack, "java.lang.Thread::sleep")) <= 2.0);
}

#[test]
fn compilers_are_named() {
    let (_, events) = run_line("--profile --stress compile Echo");
    assert!(count(&events, |sample, _| sample["activity"] == "compiler") > count(&events, |_, _| true) / 4.0);
}

#[test]
fn awkward_places_change_no_result_and_lose_no_name() {
    let (plain, _) = run_line("Restless");
    for flags in ["", "--tier-stop 0", "--stress deopt --code-cache 1m"] {
        let (outcome, events) = run_line(&format!("--profile --alloc-profile {flags} Restless"));
        assert_eq!((outcome.status, &outcome.stdout), (Some(0), &plain.stdout), "{flags}: {}", outcome.stderr);
        let is_in =
            |stack: &[&Value], prefix| stack.iter().any(|it| it["method"].as_str().unwrap().starts_with(prefix));
        let unloaded =
            |_: &Value, stack: &[&Value]| is_in(stack, "Restless$Passing/0x") && has(stack, "Restless::unload");
        let behind_native = |_: &Value, stack: &[&Value]| {
            is_in(stack, "Restless$Passing::")
                && has(stack, "Restless::throughNative")
                && has(stack, "java.lang.Thread::run")
        };
        assert!(count(&events, unloaded) > 0.0 && count(&events, behind_native) > 0.0, "{flags}");
        let deep = |sample: &Value, stack: &[&Value]| sample["truncated"] == true && has(stack, "Restless::descend");
        let broken = |sample: &Value, stack: &[&Value]| sample["truncated"] == true && !deep(sample, stack);
        assert!(count(&events, deep) > 0.0 && count(&events, broken) <= 0.05 * count(&events, |_, _| true), "{flags}");
    }
}

#[test]
fn collapsed_stacks_add_up_and_instructions_are_marked() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let flags = "--sync-compile --dont-inline Split::step --print-assembly Split::step";
    let (outcome, events) = run_line(&format!("--collapsed-stacks {} {flags} Split java", file.path().display()));
    let text = std::fs::read_to_string(file.path()).unwrap();
    let rows =
        text.lines().map(|line| line.rsplit_once(' ').unwrap()).map(|(stack, n)| (n.parse::<u64>().unwrap(), stack));
    assert_eq!(lines(&events, "profile").next().unwrap()["samples"], rows.clone().map(|row| row.0).sum::<u64>());
    let (_, hottest) = rows.max().unwrap();
    assert!(
        hottest.starts_with("Split::main;") && hottest.ends_with(";Split::divide;Split::thrice;Split::step"),
        "{text}"
    );

    let listing = outcome.stderr.split("hot     Split::step  tier 2").nth(1).expect(&outcome.stderr);
    let share = |line: &str| line.split_once('%')?.0.trim().parse::<u32>().ok();
    let instructions: Vec<_> = listing.lines().skip(1).take_while(|line| line.starts_with(' ')).collect();
    let after_division = instructions.windows(2).filter(|pair| pair[0].contains("divsd"));
    assert!(after_division.filter_map(|pair| share(pair[1])).sum::<u32>() > 60, "{listing}");
}

#[test]
fn an_unwritable_file_is_refused_before_the_program_starts() {
    let outcome = support::run(
        support::rung()
            .args(["--collapsed-stacks", "/no/such/folder/x", "-cp"])
            .arg(&*crate::CLASSES)
            .args(["Echo", "ran"]),
    );
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), ""));
    assert!(
        outcome.stderr.starts_with("error: cannot write the --collapsed-stacks file '/no/such/folder/x'"),
        "{outcome:?}"
    );
}
