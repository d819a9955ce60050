//! The words for decisions about branches, type tests and arithmetic.

use rung_events::CodeOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &CodeOutcome) -> Reason {
    match outcome {
        CodeOutcome::TestsFused => reason("tests_fused", "both bounds tested by one comparison"),
        CodeOutcome::DivisionReplaced => reason("division_replaced", "division by a constant made without dividing"),
        CodeOutcome::BranchRemoved => reason("branch_removed", "branch replaced by a conditional move"),
    }
}
