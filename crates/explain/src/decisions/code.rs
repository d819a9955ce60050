//! The words for decisions about branches, type tests and arithmetic.

use rung_events::CodeOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &CodeOutcome) -> Reason {
    match outcome {
        CodeOutcome::SoleClassCompared => {
            reason("sole_class_compared", "type tested by one comparison: it has only one class so far")
        }
        CodeOutcome::SupertypeBitTested => reason("supertype_bit_tested", "type tested by one bit of the class"),
        CodeOutcome::ChainLookedUp { ways } => {
            reason("chain_looked_up", format!("no branch: the {ways} ways differ by a constant, which a table gives"))
        }
        CodeOutcome::TestsFused => reason("tests_fused", "both bounds tested by one comparison"),
        CodeOutcome::DivisionReplaced => reason("division_replaced", "division by a constant made without dividing"),
        CodeOutcome::DivisibilityTested => reason("divisibility_tested", "divisibility tested by one multiplication"),
        CodeOutcome::BranchRemoved => reason("branch_removed", "branch replaced by a conditional move"),
        CodeOutcome::ChainFlattened { ways } => {
            reason("chain_flattened", format!("no branch: all {ways} ways are computed, and one result is picked"))
        }
        CodeOutcome::ChainPredictable => {
            reason("chain_predictable", "the tests stay branches: the processor can tell their way")
        }
        CodeOutcome::ChainTooShort => reason("chain_too_short", "the test stays a branch: it has only two ways"),
        CodeOutcome::ChainTooCostly { instructions, limit } => reason(
            "chain_too_costly",
            format!("the tests stay branches: computing every way takes {instructions} instructions, over {limit}"),
        ),
        CodeOutcome::MergeDuplicated => {
            reason("merge_duplicated", "test skipped on a path that already knows the answer")
        }
        CodeOutcome::MergeTooLarge { instructions, limit } => reason(
            "merge_too_large",
            format!(
                "test kept: a path knows the answer, but would need a copy of {instructions} instructions, over {limit}"
            ),
        ),
        CodeOutcome::TypeTestRemoved => reason("type_test_removed", "type test removed: an earlier one answers it"),
    }
}
