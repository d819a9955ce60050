//! The words for decisions about branches, type tests and arithmetic.

use rung_events::CodeOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &CodeOutcome) -> Reason {
    match outcome {
        CodeOutcome::BranchRemoved => reason("branch_removed", "branch replaced by a conditional move"),
    }
}
