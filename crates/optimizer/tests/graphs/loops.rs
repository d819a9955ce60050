//! The passes that copy loops, and what they say of it.

use rung_events::{LoopObstacle, LoopOutcome, NotVectorized, Outcome, PollKept, RangeCheckKept, TrapReason};
use rung_optimizer::Options;

use crate::fake::Fake;
use crate::{Ir, optimize_with};

fn with_trips(name: &str, trips: u32, failed: &[TrapReason]) -> Ir {
    let host = Fake { branches: Some([100, 100 * trips]), failed: failed.to_vec(), ..Fake::default() };
    optimize_with(name, &host, Options { has_avx2: true, record_decisions: true, ..Options::default() })
}

impl Ir {
    #[track_caller]
    fn decided(&self, outcome: LoopOutcome) -> &Self {
        let outcomes: Vec<&Outcome> = self.0.decisions.iter().map(|decision| &decision.outcome).collect();
        assert!(outcomes.contains(&&outcome.into()), "{outcomes:?} in\n{}", self.0.graph);
        self
    }
}

#[test]
fn a_counted_loop_polls_between_strips_unless_it_is_short() {
    with_trips("mix", 9, &[]).decided(LoopOutcome::PollDropped).has(0, "Poll");
    with_trips("hashOf", 9, &[]).decided(LoopOutcome::PollGuessedAway).has(0, "Poll").has(1, "Guard LongLoop");
    for long in [with_trips("hashOf", 9, &[TrapReason::LongLoop]), with_trips("hashOf", 5000, &[])] {
        assert_eq!((long.count("Poll", 1), long.count("Poll", 2), long.count("Guard LongLoop", 0)), (1, 0, 0));
    }
    with_trips("spin", 9, &[]).decided(LoopOutcome::PollKept(PollKept::NotCounted)).has(1, "Poll");
}

#[test]
fn a_guard_that_cannot_be_guessed_ahead_is_made_on_the_first_trip() {
    with_trips("invariant", 9, &[TrapReason::HoistedGuard]).decided(LoopOutcome::Peeled).has_in_loops(0, "Guard");
    with_trips("invariant", 1, &[TrapReason::HoistedGuard]).decided(LoopOutcome::NotPeeled(LoopObstacle::FewTrips));
}

#[test]
fn an_invariant_branch_leaves_its_loop() {
    with_trips("flagged", 9, &[]).decided(LoopOutcome::Unswitched).has_in_loops(2, "Branch").has(3, "Branch");
}

#[test]
fn an_unrolled_loop_tests_its_counter_once() {
    with_trips("hashOf", 99, &[]).decided(LoopOutcome::Unrolled { trips: 4 }).has(5, "Mul").has(2, "Branch");
    with_trips("hashOf", 9, &[]).decided(LoopOutcome::NotUnrolled(LoopObstacle::FewTrips)).has(1, "Mul");
}

#[test]
fn a_column_is_walked_without_checks_or_products() {
    with_trips("column", 9, &[])
        .decided(LoopOutcome::MultiplicationReduced)
        .has_in_loops(0, "Mul")
        .has_in_loops(0, "Guard");
    with_trips("gather", 9, &[]).decided(LoopOutcome::RangeCheckKept(RangeCheckKept::Index));
}

#[test]
fn only_independent_trips_are_vectorized() {
    with_trips("addTo", 99, &[]).decided(LoopOutcome::Vectorized { lanes: 8 }).has(1, "Kernel");
    with_trips("sum", 99, &[]).has(1, "Kernel");
    let refusals = [
        ("prefixSums", 99, NotVectorized::Dependence),
        ("total", 99, NotVectorized::FloatReduction),
        ("gather", 99, NotVectorized::Check),
        ("sumDown", 99, NotVectorized::Stride),
        ("addTo", 7, NotVectorized::FewTrips),
    ];
    for (name, trips, why) in refusals {
        with_trips(name, trips, &[]).decided(LoopOutcome::NotVectorized(why)).has(0, "Kernel");
    }
}
