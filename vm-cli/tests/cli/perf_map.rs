//! `--perf-map` names all generated code, in the form that `perf` reads.

use std::process::Stdio;

use crate::support;

#[test]
fn every_kind_of_code_is_named_and_no_two_names_overlap() {
    let mut rung = support::rung();
    rung.args(["--perf-map", "--sync-compile", "-cp"]).arg(&*crate::CLASSES).args(["Calls", "trap"]);
    let mut child = rung.stdout(Stdio::null()).spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();

    let number = |digits| u64::from_str_radix(digits, 16).unwrap();
    let fields = text.lines().map(|line| line.splitn(3, ' ').collect::<Vec<_>>());
    let mut parts: Vec<_> = fields.map(|fields| (number(fields[0]), number(fields[1]), fields[2])).collect();
    parts.sort();
    for pair in parts.windows(2) {
        assert!(pair[0].1 > 0 && pair[0].0 + pair[0].1 <= pair[1].0, "{pair:x?}");
    }
    for name in ["stub: unwind", "stub: ArrayCopy", "tier 0: iadd", "tier 1: Calls::guarded", "tier 2: Calls::guarded"]
    {
        assert!(parts.iter().any(|part| part.2 == name), "no {name:?} in\n{text}");
    }
    assert!(text.contains("tier 2: Calls::callGuarded (OSR at bci "), "{text}");
}
