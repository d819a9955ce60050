//! Decisions about loops.

#[derive(Clone, Debug, PartialEq)]
pub enum LoopOutcome {
    /// A guard ahead of the loop gives its counter a range.
    CounterBounded,
    LoadHoisted,
    /// The loop may write what the load reads.
    LoadKept,
    GuardHoisted,
    /// Few trips make it, or it has failed ahead of the loop before.
    GuardKept,
    RangeCheckHoisted,
    RangeCheckKept(RangeCheckKept),
    Peeled,
    NotPeeled(LoopObstacle),
    Unswitched,
    NotUnswitched(LoopObstacle),
    Unrolled {
        trips: u32,
    },
    NotUnrolled(LoopObstacle),
    MultiplicationReduced,
    MultiplicationKept(LoopObstacle),
    /// The loop only adds invariants up, and a product takes its place.
    SumComputed,
    PollDropped,
    /// A guard ahead of the loop limits its trips.
    PollGuessedAway,
    StripMined {
        trips: u32,
    },
    PollKept(PollKept),
    Vectorized {
        lanes: u32,
    },
    NotVectorized(NotVectorized),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopObstacle {
    TooLarge,
    FewTrips,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeCheckKept {
    NotCounted,
    /// The index is not linear in the counter.
    Index,
    /// The array differs from trip to trip.
    Array,
    /// The trips at the ends of the counter's range may not make the access.
    Conditional,
    FewTrips,
    FailedBefore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PollKept {
    Call,
    NotCounted,
    MayWrap,
    /// A trip has an effect before it tests the counter, so a strip cannot end there.
    LateTest,
    FewTrips,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotVectorized {
    NotCounted,
    Call,
    EarlyExit,
    /// An access that only some trips make, or a branch that is no simple choice between values.
    Branch,
    /// A null, range, type or divisor check is left in the loop.
    Check,
    Poll,
    /// The loop uses fields, references or locks, or allocates.
    Objects,
    /// An index does not go up by one.
    Stride,
    /// A trip needs what an earlier one has made.
    Dependence,
    FloatReduction,
    /// AVX2 has no instruction for it.
    Operation,
    TooComplex,
    /// It stores no element and has no reduction.
    NothingToDo,
    FewTrips,
    NoAvx2,
}

impl LoopOutcome {
    pub fn is_applied(&self) -> bool {
        use LoopOutcome::*;
        matches!(
            self,
            CounterBounded
                | LoadHoisted
                | GuardHoisted
                | RangeCheckHoisted
                | Peeled
                | Unswitched
                | Unrolled { .. }
                | MultiplicationReduced
                | SumComputed
                | PollDropped
                | PollGuessedAway
                | StripMined { .. }
                | Vectorized { .. }
        )
    }
}
