use rung_events::TrapReason;
use rung_optimizer::Options;
use rung_optimizer::ir::Op;

use crate::{Fake, optimize, optimize_on, optimize_with};

fn one_way() -> Fake {
    Fake { is_mature: true, branches: Some([1000, 0]), ..Fake::default() }
}

fn last_compile() -> Options {
    Options { speculate: false, ..Options::default() }
}

#[test]
fn a_way_never_taken_is_a_trap() {
    optimize_on("branches", &one_way()).has(1, "Guard UnseenBranch").has(0, "Call");
}

#[test]
fn an_immature_profile_a_failed_guess_and_the_last_compile_keep_both_ways() {
    optimize_on("branches", &Fake { is_mature: false, ..one_way() }).has(0, "Guard").has(1, "Call");
    optimize_on("branches", &Fake { failed: vec![TrapReason::UnseenBranch], ..one_way() }).has(0, "Guard");
    optimize_with("branches", &one_way(), last_compile()).has(0, "Guard");
}

#[test]
fn a_check_that_has_failed_gets_a_path_that_throws() {
    let host = Fake { failed: vec![TrapReason::NullPointer], ..Fake::default() };
    optimize_on("checkedTwice", &host).has(0, "Guard").has(2, "Runtime(ThrowNullPointer)");
}

#[test]
fn a_handler_gets_code_once_it_has_been_entered() {
    optimize("catches").has(0, "Catch");
    optimize_on("catches", &Fake { failed: vec![TrapReason::UnseenException], ..Fake::default() }).has(1, "Catch");
}

#[test]
fn an_unresolved_link_invalidates_once_and_never_in_the_last_compile() {
    let invalidates = |failed, options| {
        let host = Fake { unresolved: [("catches", 0)].into(), failed, ..Fake::default() };
        let graph = optimize_with("catches", &host, options).0.graph;
        let Op::Trap(trap) = graph[graph.terminator(graph.entry())].op else { panic!("no trap in\n{graph}") };
        trap.invalidates
    };
    assert!(invalidates(vec![], Options::default()));
    assert!(!invalidates(vec![TrapReason::Unresolved], Options::default()));
    assert!(!invalidates(vec![], last_compile()));
}
