use rung_events::{Binding, InlineReason, Refusal, TrapReason, Verdict};
use rung_optimizer::Options;

use crate::{Fake, Ir, optimize, optimize_on, optimize_with};

/// Receivers come in runs, so the tests stay branches.
pub fn seen(receivers: &[(&'static str, u32)]) -> Fake {
    Fake { is_mature: true, changes: Some(1), receivers: receivers.to_vec(), ..Fake::default() }
}

pub fn verdict(ir: &Ir) -> Verdict {
    ir.0.calls[0].targets[0].verdict.clone()
}

#[test]
fn the_only_implementation_is_inlined_behind_the_implements_check() {
    let ir = optimize("name");
    ir.has(0, "Call").has(1, "Guard ClassCast");
    assert_eq!((ir.0.calls[0].binding, ir.0.assumptions.len()), (Binding::ClassHierarchy, 1));
}

#[test]
fn each_profiled_receiver_is_inlined_and_the_last_test_is_a_guard() {
    let receivers = [("One", 50), ("Two", 30), ("Three", 20)];
    for count in 1..=3 {
        let ir = optimize_on("area", &seen(&receivers[..count]));
        ir.has(0, "Call").has(1, "Guard UnseenReceiver").has(count - 1, "Branch");
        assert_eq!(
            (ir.0.calls[0].binding, ir.0.calls[0].targets.len()),
            (Binding::Guarded { others_trap: true }, count)
        );
    }
}

#[test]
fn classes_with_one_target_share_its_body() {
    let ir = optimize_on("area", &seen(&[("One", 40), ("Two", 30), ("AlsoOne", 30)]));
    let shares: Vec<_> = ir.0.calls[0].targets.iter().map(|target| (100.0 * target.share.unwrap()).round()).collect();
    assert_eq!(shares, [70.0, 30.0]);
}

#[test]
fn other_receivers_get_a_real_call_once_guesses_keep_failing_or_while_the_profile_is_young() {
    let receivers = [("One", 50), ("Two", 50)];
    for host in [
        Fake { failed: vec![TrapReason::UnseenReceiver; 2], ..seen(&receivers) },
        Fake { is_mature: false, ..seen(&receivers) },
    ] {
        optimize_on("area", &host).has(0, "Guard UnseenReceiver").has(2, "Branch").has(1, "Call Virtual");
    }
}

#[test]
fn a_dominant_receiver_is_peeled_off_a_busy_site_but_a_minor_one_is_not() {
    let dominated = Fake { other_receivers: 6, ..seen(&[("One", 900), ("Two", 1)]) };
    assert_eq!(optimize_on("area", &dominated).has(1, "Call Virtual").0.calls[0].targets.len(), 1);
    let scattered = optimize_on("area", &Fake { other_receivers: 900, ..seen(&[("One", 60), ("Two", 40)]) });
    assert_eq!(verdict(scattered.has(0, "Branch")), Verdict::NotInlined(Refusal::Megamorphic { classes: 2 }));
}

#[test]
fn a_known_receiver_overrules_a_polluted_profile() {
    optimize_on("areaOfFresh", &seen(&[("One", 50), ("Three", 50)])).has(0, "Call").has(0, "Guard").has(0, "New");
}

#[test]
fn each_limit_refuses_with_its_own_reason() {
    let with = |options| verdict(&optimize_with("callsMix", &Fake::default(), options));
    let usual = Options::default;
    assert_eq!(with(usual()), Verdict::Inlined(InlineReason::Hot));
    assert!(matches!(
        with(Options { inline_threshold: 9, ..usual() }),
        Verdict::NotInlined(Refusal::OverThreshold { limit: 9, .. })
    ));
    assert_eq!(with(Options { inline_budget: 1, ..usual() }), Verdict::NotInlined(Refusal::BudgetSpent { limit: 1 }));
    assert_eq!(with(Options { inline_depth: 0, ..usual() }), Verdict::NotInlined(Refusal::TooDeep { limit: 0 }));
    let mix = || vec!["Samples::mix".parse().unwrap()];
    assert_eq!(with(Options { dont_inline: mix(), ..usual() }), Verdict::NotInlined(Refusal::ForbiddenByFlag));
    let forced = Options { force_inline: mix(), inline_threshold: 0, ..usual() };
    assert_eq!(with(forced), Verdict::Inlined(InlineReason::ForcedByFlag));
}

#[test]
fn recursion_is_inlined_once() {
    let ir = optimize("recursive");
    let inner = &ir.has(1, "Call").0.calls[0].targets[0].calls[0].targets[0];
    assert_eq!(inner.verdict, Verdict::NotInlined(Refusal::Recursive { limit: 1 }));
}
