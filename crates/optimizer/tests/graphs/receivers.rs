//! Types that flow, receivers by caller, and dispatch without a branch.

use rung_events::{Binding, CodeOutcome, Outcome, Refusal, TrapReason, Verdict};
use rung_optimizer::Options;

use crate::inlining::{seen, verdict};
use crate::{Fake, Ir, optimize_on, optimize_with};

const TWO: [(&str, u32); 2] = [("One", 50), ("Two", 50)];
const THREE: [(&str, u32); 3] = [("One", 40), ("Two", 30), ("Three", 30)];
const TRAP: &str = "Guard UnseenReceiver";

fn without(passes: &[&str]) -> Options {
    let disabled_passes = passes.iter().map(|&name| name.to_owned()).collect();
    Options { disabled_passes, record_decisions: true, ..Options::default() }
}

fn with_branches(name: &str, host: &Fake, also_without: &[&str]) -> Ir {
    optimize_with(name, host, without(&[&["form-selects", "flatten-chains"], also_without].concat()))
}

#[track_caller]
fn assert_decided(ir: &Ir, is_wanted: impl Fn(&CodeOutcome) -> bool) {
    let mut outcomes = ir.0.decisions.iter().map(|decision| &decision.outcome);
    assert!(outcomes.any(|it| matches!(it, Outcome::Code(it) if is_wanted(it))), "{:?}", ir.0.decisions);
}

#[test]
fn a_choice_between_two_objects_is_tested_once() {
    let ir = with_branches("areaOfEither", &seen(&TWO), &[]);
    ir.has(1, "Branch").has(0, "Guard").has(0, "Probe").has(0, "New");
    assert!(ir.0.calls.iter().any(|call| call.binding == Binding::Exhaustive { is_sealed: false }));
    with_branches("areaOfEither", &seen(&TWO), &["list-receivers", "duplicate-merges"]).has(2, "Branch").has(1, TRAP);
}

#[test]
fn a_second_call_on_one_receiver_is_not_dispatched_again() {
    let ir = with_branches("areaTwice", &seen(&TWO), &[]);
    assert_decided(ir.has(1, "Branch").has(1, TRAP), |it| *it == CodeOutcome::MergeDuplicated);
    with_branches("areaTwice", &seen(&THREE), &[]).has(2, "Branch");
    with_branches("areaTwice", &seen(&THREE), &["duplicate-merges"]).has(4, "Branch");
}

#[test]
fn a_long_merge_is_not_duplicated() {
    let host = Fake { branches: Some([50, 50]), ..Fake::default() };
    let ir = with_branches("farApart", &host, &[]);
    assert_decided(ir.has(2, "Branch"), |it| matches!(it, CodeOutcome::MergeTooLarge { .. }));
}

#[test]
fn instanceof_rules_out_the_receivers_that_fail_it() {
    let ir = with_branches("areaAfterTest", &seen(&[("One", 60), ("Two", 40)]), &[]);
    assert_decided(ir.has(1, "Branch"), |it| *it == CodeOutcome::TypeTestRemoved);
}

#[test]
fn the_last_class_of_a_sealed_type_needs_no_test() {
    let sealed = |classes: &[&'static str]| Fake { sealed: classes.to_vec(), ..seen(&TWO) };
    let ir = with_branches("area", &sealed(&["One", "Two"]), &[]);
    assert_eq!(ir.has(1, "Branch").has(0, TRAP).0.calls[0].binding, Binding::Exhaustive { is_sealed: true });
    optimize_on("area", &sealed(&["One", "Two", "Three"])).has(1, TRAP);
    optimize_with("area", &sealed(&["One", "Two"]), without(&["list-receivers"])).has(1, TRAP);
}

#[test]
fn a_trap_that_taught_the_profile_a_class_may_be_set_again() {
    optimize_on("area", &Fake { failed: vec![TrapReason::UnseenReceiver], ..seen(&TWO) }).has(1, TRAP).has(0, "Call");
}

#[test]
fn tiny_bodies_in_no_order_need_no_branch() {
    let shuffled = |receivers| Fake { changes: Some(50), ..seen(receivers) };
    let without_column = |receivers| Fake { has_no_column: true, ..shuffled(receivers) };
    for (host, ways, loads) in [(shuffled(&TWO), 2, 2), (shuffled(&THREE), 3, 2), (without_column(&THREE), 3, 3)] {
        let ir = optimize_with("area", &host, without(&[]));
        let ir = ir.has(0, "Branch").has(0, "Select").has(1, TRAP).has(loads, "Load");
        assert_decided(ir, |it| *it == CodeOutcome::ChainLookedUp { ways });
    }
    let ir = optimize_with("area", &without_column(&TWO), without(&[]));
    assert_decided(ir.has(1, "Branch"), |it| *it == CodeOutcome::ChainTooShort);
    for host in [seen(&TWO), shuffled(&[("One", 95), ("Two", 5)]), Fake { changes: Some(99), ..seen(&TWO) }] {
        let ir = optimize_with("area", &host, without(&[]));
        assert_decided(ir.has(1, "Branch"), |it| *it == CodeOutcome::ChainPredictable);
    }
}

#[test]
fn only_a_call_that_still_dispatches_has_a_probe() {
    assert_eq!(optimize_on("area", &seen(&TWO)).has(1, "Probe").0.probes[0].expected.len(), 2);
    optimize_on("area", &Fake { other_receivers: 900, ..seen(&TWO) }).has(1, "Probe").has(1, "Call");
    optimize_on("area", &seen(&TWO[..1])).has(0, "Probe");
    optimize_with("area", &seen(&TWO), without(&["sample-receivers"])).has(0, "Probe");
}

#[test]
fn samples_overrule_counts_but_rule_out_other_classes_only_if_they_show_one() {
    let sampled = |classes: &[(&'static str, u32)]| Fake { sampled: classes.to_vec(), ..seen(&THREE) };
    assert!(optimize_on("area", &sampled(&[("Three", 64)])).has(0, "Branch").has(1, TRAP).0.calls[0].is_sampled);
    assert_eq!(with_branches("area", &sampled(&TWO), &[]).has(1, TRAP).0.calls[0].targets.len(), 3);
    let wary = Options { trusts_samples: false, ..Options::default() };
    optimize_with("area", &sampled(&[("Three", 64)]), wary).has(0, TRAP).has(1, "Call");
}

#[test]
fn a_callee_with_its_own_receivers_is_copied_if_it_cannot_be_inlined() {
    let with = |passes| {
        let options = Options { inline_threshold: 9, ..without(passes) };
        optimize_with("callsMix", &Fake { lead: Some("mix"), ..Fake::default() }, options)
    };
    assert!(matches!(verdict(with(&[]).has(1, "Call Copy")), Verdict::NotInlined(Refusal::Copied(_))));
    with(&["copy-methods"]).has(1, "Call Direct");
    with(&["specialize-for-callers"]).has(1, "Call Direct");
}

#[test]
fn without_many_receivers_two_are_tested() {
    optimize_with("area", &seen(&THREE), without(&["test-many-receivers"])).has(2, "Branch").has(1, "Call");
}

#[test]
fn a_test_in_a_shared_helper_gets_the_odds_of_its_caller() {
    // The helper's jump is for large numbers and the caller's for small ones, so the same counts contradict each other.
    let graph = optimize_on("callsUnlessSmall", &Fake { branches: Some([100, 900]), ..Fake::default() }).0.graph;
    let calling = graph.blocks.values().filter(|block| block.nodes.iter().any(|&node| graph[node].op.is_call()));
    assert!(calling.map(|block| block.frequency).sum::<f32>() > 0.8, "{graph}");
}
