//! The words for decisions about loops.

use rung_events::LoopOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &LoopOutcome) -> Reason {
    match outcome {
        LoopOutcome::RangeCheckHoisted => reason("range_check_hoisted", "range check made once, ahead of the loop"),
    }
}
