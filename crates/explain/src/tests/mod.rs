mod answers;

use std::fs::File;
use std::time::Duration;

use rung_events::*;
use serde_json::{Value, json};

use super::*;

fn method(class: &str, name: &str) -> MethodName {
    NameParts {
        class: class.into(),
        name: name.into(),
        descriptor: "()D".into(),
        source_file: Some("Shapes.java".into()),
    }
    .into()
}

fn target(class: &str, name: &str, share: Option<f32>, verdict: Verdict) -> Target {
    Target { method: method(class, name), share, bytecode_bytes: 410, verdict, is_called: false, calls: vec![] }
}

fn call(line: u16, callee: MethodName, binding: Binding, receivers: &[(&str, u64)], targets: Vec<Target>) -> CallSite {
    let receivers =
        receivers.iter().map(|&(class, count)| Receiver { class: class.into(), count, holder: None }).collect();
    let at = Position { method: method("Shapes", "total"), bci: 7, line: Some(line) };
    let (frequency, dispatches) = (1.0, binding == Binding::Dynamic);
    CallSite { at, callee, binding, frequency, dispatches, receivers, other_receivers: 0, is_sampled: false, targets }
}

fn compile(calls: Vec<CallSite>, assembly: Option<Assembly>) -> Event {
    Event::Compile(Box::new(Compile {
        lower_tier_calls: 5000,
        method: method("Shapes", "total"),
        line: Some(31),
        tier: 2,
        address: 0x1000_0000,
        osr_bci: None,
        bytecode_bytes: 60,
        code_bytes: 412,
        estimate: None,
        profile: ProfileSize::default(),
        copy_for: None,
        revised_for: None,
        duration: Duration::from_micros(1300),
        calls,
        decisions: Vec::new(),
        assembly,
    }))
}

fn shapes() -> Event {
    let areas = vec![
        target("Circle", "area", Some(0.71), Verdict::Inlined(InlineReason::SmallerThanCall)),
        target("Square", "area", Some(0.29), Verdict::Inlined(InlineReason::HotInLoop)),
    ];
    let add = target("Report", "add", None, Verdict::NotInlined(Refusal::OverThreshold { bytes: 410, limit: 325 }));
    let guarded = Binding::Guarded { others_trap: true };
    let area = call(34, method("Shape", "area"), guarded, &[("Circle", 71), ("Square", 29)], areas);
    compile(vec![area, call(36, method("Report", "add"), Binding::Direct, &[], vec![add])], None)
}

fn inlining() -> LogOptions {
    LogOptions { inlining: true, ..LogOptions::default() }
}

#[test]
fn a_call_tree_shows_shares_and_limits() {
    let expected = "\
tier 2  Shapes::total  (Shapes.java:31)  412 bytes of code in 1.3 ms
  line 34  Shape::area  2 receivers, others trap
    71%  Circle::area  inlined: smaller than the call
    29%  Square::area  inlined: hot, in a loop
  line 36  Report::add  not inlined: 410 bytes, over --inline-threshold 325
";
    assert_eq!(text::record(&shapes(), &inlining()), expected);
    let compilation = LogOptions { compilation: true, ..LogOptions::default() };
    assert_eq!(text::record(&shapes(), &compilation).lines().count(), 1);
    assert_eq!(text::record(&shapes(), &LogOptions { deopt: true, gc: true, ..LogOptions::default() }), "");
}

#[test]
fn the_text_can_be_limited_to_some_methods() {
    let only = |pattern: &str| LogOptions { only: vec![pattern.parse().unwrap()], ..inlining() };
    assert_eq!(text::record(&shapes(), &only("Shapes::*")), text::record(&shapes(), &inlining()));
    assert_eq!(text::record(&shapes(), &only("Circle::*")), "");
}

#[test]
fn siblings_line_up_and_a_dynamic_call_lists_its_receivers() {
    let busy = target("Shape", "area", None, Verdict::NotInlined(Refusal::Megamorphic { classes: 2 }));
    let only = target("ArrayReport", "add", None, Verdict::Inlined(InlineReason::Hot));
    let calls = vec![
        call(9, method("Shape", "area"), Binding::Dynamic, &[("A", 999), ("B", 1)], vec![busy]),
        call(100, method("Report", "add"), Binding::ClassHierarchy, &[], vec![only]),
    ];
    let expected = "
  line 9    Shape::area       not inlined: 2 receivers, none stands out
   >99%  A
    <1%  B
  line 100  ArrayReport::add  inlined: hot  (the only Report::add loaded)
";
    let text = text::record(&compile(calls, None), &inlining());
    assert!(text.ends_with(expected), "{text}");
}

#[test]
fn a_name_cannot_forge_a_line_or_drive_the_terminal() {
    let method = method("A\n\u{1b}[2J\u{202e}", "größe");
    let event =
        Event::CompileFailed(CompileFailed { method, tier: 2, osr_bci: None, reason: CompileFailure::Subroutines });
    let expected = "failed  A\\n\\u{1b}[2J\\u{202e}::größe  stays below tier 2: it uses jsr and ret\n";
    assert_eq!(text::record(&event, &inlining()), expected);
    let line: Value = serde_json::from_slice(&json::record(&event, Duration::ZERO)).unwrap();
    assert_eq!(line["method"], "A\n\u{1b}[2J\u{202e}::größe");
}

#[test]
fn assembly_names_addresses_and_recovers_after_data() {
    let bytes = vec![0x81, 0x3f, 0, 0, 0, 0x20, 0xe8, 0xf5, 0, 0, 0, 0x48, 0xc3];
    let comments = vec![(0, "guard".into()), (11, "table".into()), (12, "return".into())];
    let symbols = vec![(0x2000_0000, "class Circle".into()), (0x1000_0100, "stub".into())];
    let event = compile(vec![], Some(Assembly { address: 0x1000_0000, bytes, comments, symbols }));
    let text = text::record(&event, &LogOptions { assembly: vec!["*".parse().unwrap()], ..LogOptions::default() });
    let lines: Vec<_> =
        text.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "; guard",
        "0x10000000 cmp dword ptr [rdi], 0x20000000 ; class Circle",
        "0x10000006 call 0x10000100 ; stub",
        "; table",
        "0x1000000b (bad)",
        "; return",
        "0x1000000c ret",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn records_from_many_threads_reach_the_files_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (text_path, json_path) = (folder.path().join("text"), folder.path().join("json"));
    let options = LogOptions { jit_log: Some(json_path.clone()), ..inlining() };
    let log = Log::with_text_output(options, Box::new(File::create(&text_path).unwrap())).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).for_each(|_| log.emit(shapes())));
        }
    });
    log.flush();
    assert_eq!(std::fs::read_to_string(text_path).unwrap(), text::record(&shapes(), &inlining()).repeat(200));

    let text = std::fs::read_to_string(json_path).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&lines[0]["event"], &lines[0]["format"], lines[0].get("method")), (&json!("start"), &json!(1), None));
    assert_eq!(lines.len(), 1 + 200 * 4);
    let receivers = json!([{"class": "Circle", "count": 71}, {"class": "Square", "count": 29}]);
    let expected = [
        json!({"event": "compile", "method": "Shapes::total", "tier": 2, "osr": false}),
        json!({"event": "inline", "method": "Shapes::total", "caller": "Shapes::total", "callee": "Circle::area"}),
        json!({"callee": "Square::area", "bci": 7, "line": 34, "inlined": true, "receivers": receivers}),
        json!({"callee": "Report::add", "inlined": false, "reason": "over_threshold", "receivers": []}),
    ];
    for (line, expected) in lines[1..].iter().zip(expected.iter().cycle()) {
        assert!(expected.as_object().unwrap().iter().all(|(key, value)| line[key] == *value), "{line}");
    }
}

#[test]
fn a_full_disk_is_noticed_when_the_log_is_opened() {
    assert!(Log::open(LogOptions { jit_log: Some("/dev/full".into()), ..LogOptions::default() }).is_err());
}
