//! The words for decisions about loops.

use rung_events::{LoopObstacle, LoopOutcome, NotVectorized, PollKept, RangeCheckKept};

use crate::reasons::{Reason, reason};

const NOT_COUNTED: (&str, &str) = ("not_counted", "the loop does not count an int to a fixed limit");
const FEW_TRIPS: (&str, &str) = ("few_trips", "the loop is too short to gain from it");

pub fn describe(outcome: &LoopOutcome) -> Reason {
    let declined = |what: &str, (name, why): (&'static str, &str)| reason(name, format!("{what}: {why}"));
    match *outcome {
        LoopOutcome::CounterBounded => {
            reason("counter_bounded", "one check ahead of the loop shows that its counter stops at the limit")
        }
        LoopOutcome::LoadHoisted => reason("load_hoisted", "read once, ahead of the loop"),
        LoopOutcome::LoadKept => reason("may_change", "read on every trip: a store or call in the loop may change it"),
        LoopOutcome::GuardHoisted => reason("guard_hoisted", "check made once, ahead of the loop"),
        LoopOutcome::GuardKept => {
            reason("guard_kept", "check kept in the loop: few trips make it, or it has failed ahead of the loop")
        }
        LoopOutcome::RangeCheckHoisted => reason("range_check_hoisted", "range check made once, ahead of the loop"),
        LoopOutcome::RangeCheckKept(why) => declined("range check kept", range_check(why)),
        LoopOutcome::Peeled => reason("peeled", "first trip split off, so that the others can skip a test"),
        LoopOutcome::NotPeeled(why) => declined("first trip not split off", obstacle(why)),
        LoopOutcome::Unswitched => reason("unswitched", "test made once, with a version of the loop for each answer"),
        LoopOutcome::NotUnswitched(why) => declined("unchanging test kept in the loop", obstacle(why)),
        LoopOutcome::Unrolled { trips } => reason("unrolled", format!("loop unrolled: {trips} trips at a time")),
        LoopOutcome::NotUnrolled(why) => declined("loop not unrolled", obstacle(why)),
        LoopOutcome::MultiplicationReduced => reason("strength_reduced", "multiplication replaced by a running sum"),
        LoopOutcome::MultiplicationKept(why) => declined("multiplication by the counter kept", obstacle(why)),
        LoopOutcome::SumComputed => reason("sum_computed", "loop replaced by a multiplication"),
        LoopOutcome::PollDropped => reason("poll_dropped", "no safepoint poll: the loop is short"),
        LoopOutcome::PollGuessedAway => {
            reason("poll_guessed_away", "no safepoint poll, for as long as the loop stays short")
        }
        LoopOutcome::StripMined { trips } => reason("strip_mined", format!("one safepoint poll in {trips} trips")),
        LoopOutcome::PollKept(why) => declined("safepoint poll kept", poll(why)),
        LoopOutcome::Vectorized { lanes } => reason("vectorized", format!("loop vectorized: {lanes} trips at a time")),
        LoopOutcome::NotVectorized(why) => declined("loop not vectorized", vectors(why)),
    }
}

fn obstacle(why: LoopObstacle) -> (&'static str, &'static str) {
    match why {
        LoopObstacle::TooLarge => ("loop_too_large", "the loop is too large"),
        LoopObstacle::FewTrips => FEW_TRIPS,
    }
}

fn range_check(why: RangeCheckKept) -> (&'static str, &'static str) {
    match why {
        RangeCheckKept::NotCounted => NOT_COUNTED,
        RangeCheckKept::Index => ("index_not_linear", "the index does not follow from the loop's counter"),
        RangeCheckKept::Array => ("array_varies", "the array may differ from trip to trip"),
        RangeCheckKept::Conditional => ("conditional", "only some trips make the access"),
        RangeCheckKept::FewTrips => FEW_TRIPS,
        RangeCheckKept::FailedBefore => ("failed_before", "checking ahead of the loop has failed before"),
    }
}

fn poll(why: PollKept) -> (&'static str, &'static str) {
    match why {
        PollKept::Call => vectors(NotVectorized::Call),
        PollKept::NotCounted => NOT_COUNTED,
        PollKept::MayWrap => ("may_wrap", "the counter may overflow"),
        PollKept::LateTest => ("late_test", "the loop does not start by testing its counter"),
        PollKept::FewTrips => FEW_TRIPS,
    }
}

fn vectors(why: NotVectorized) -> (&'static str, &'static str) {
    match why {
        NotVectorized::NotCounted => NOT_COUNTED,
        NotVectorized::Call => ("has_call", "the loop makes a call that is not inlined"),
        NotVectorized::EarlyExit => ("early_exit", "the loop can end early"),
        NotVectorized::Branch => ("has_branch", "a branch does more than choose between two numbers"),
        NotVectorized::Check => ("has_check", "a null, range, type or divisor check is left in the loop"),
        NotVectorized::Poll => ("has_poll", "the loop keeps its safepoint poll"),
        NotVectorized::Objects => ("uses_objects", "the loop uses fields or objects, not just arrays of numbers"),
        NotVectorized::Stride => ("stride", "an index does not go up by one"),
        NotVectorized::Dependence => ("dependence", "a trip needs the result of an earlier one"),
        NotVectorized::FloatReduction => {
            ("float_reduction", "another order would round a floating-point total differently")
        }
        NotVectorized::Operation => ("no_vector_instruction", "an operation has no vector instruction"),
        NotVectorized::TooComplex => ("too_complex", "the loop has too many arrays, values or results"),
        NotVectorized::NothingToDo => ("no_result", "the loop fills no array and adds nothing up"),
        NotVectorized::FewTrips => FEW_TRIPS,
        NotVectorized::NoAvx2 => ("no_avx2", "the processor lacks AVX2"),
    }
}
