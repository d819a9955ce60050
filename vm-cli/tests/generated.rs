//! A quick slice of `cargo xtask fuzz`, from fixed seeds.

use std::sync::LazyLock;
use std::time::Duration;

use rung_differential::{Batch, Case, Coverage, Fault, Mode, Runner};
use rung_java_home::Jdk;

const PROGRAMS: u64 = 24;

fn runner() -> Runner {
    let jdk = Jdk::find_with_compiler().expect("the tests need a JDK 17");
    Runner { jdk, vm: env!("CARGO_BIN_EXE_vm-cli").into(), options: Vec::new(), patience: Duration::from_secs(300) }
}

/// Runs the slice in a mode, and wants no finding.
fn agree(mode: &str) -> Coverage {
    static BATCH: LazyLock<Batch> =
        LazyLock::new(|| Batch::prepare(&runner().jdk, (0..PROGRAMS).map(Case::generate).collect()).unwrap());
    let named = Mode::named(mode).unwrap();
    let result = if mode == "heap" { runner().survey(&BATCH, named) } else { runner().check(&BATCH, named, &[]) };
    let (findings, coverage) = result.unwrap();
    assert!(findings.is_empty(), "`cargo xtask fuzz {PROGRAMS} --seed 0 --modes {mode}` explains {findings:#?}");
    coverage
}

#[test]
fn the_lower_tiers_agree_with_hotspot() {
    assert_eq!(agree("tier0").optimized_tests, 0);
    assert_eq!(agree("tier1").optimized_tests, 0);
}

#[test]
fn tier2_agrees_with_hotspot_and_runs_most_of_the_calls() {
    agree("tier2");
    agree("calls");
    let coverage = agree("compile");
    assert!(coverage.optimized_calls > coverage.calls / 2, "{coverage:?}");
    assert!(coverage.osr_compiles > 0 && coverage.inlined_deopts > 0, "{coverage:?}");
    assert!(coverage.invalidations.contains_key("new_implementation"), "{coverage:?}");
    for pass in ["inline", "remove-allocations", "hoist-range-checks", "unroll-loops", "drop-polls"] {
        assert!(coverage.decisions.keys().any(|it| it.pass == pass && !it.is_declined), "{pass} in {coverage:?}");
    }
}

#[test]
fn random_deoptimizations_and_collections_change_nothing() {
    assert!(agree("deopt").deopts > 1000);
    agree("gc");
    agree("heap");
}

/// The stand-in for a faulty VM is Rung with one line of its output changed, unless an option prevents that.
#[test]
fn a_wrong_answer_is_found_and_blamed() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("faulty.sh");
    let text = format!(
        "case \"$*\" in *'--tier-stop 0'*|*'--tier-stop 1'*|*::t2*|*eliminate-loads*) edit= ;; \
         *) edit='s/^t2 [1-9a-f]/t2 ?/' ;; esac\n'{}' \"$@\" --tier-stop 1 | sed \"$edit\"\n",
        env!("CARGO_BIN_EXE_vm-cli")
    );
    std::fs::write(&script, format!("#!/bin/sh\n{text}")).unwrap();
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let (runner, mode, case) = (Runner { vm: script, ..runner() }, Mode::named("compile").unwrap(), Case::generate(3));

    let batch = Batch::prepare(&runner.jdk, vec![case.clone()]).unwrap();
    let (findings, _) = runner.check(&batch, mode, &[]).unwrap();
    let fault = &findings[0].fault;
    assert!(matches!(fault, Fault::WrongAnswer { actual, .. } if actual.starts_with("t2 ?")), "{fault}");
    let blame = runner.blame(&case, mode, fault).unwrap();
    assert_eq!((blame.tier, blame.needs_inlining), (2, false));
    assert_eq!(blame.methods, ["p3.Main*::t2"]);
    assert_eq!(blame.passes, ["eliminate-loads"]);
}
