//! The words for decisions about operations that are a call unless the optimizer spells them out.

use rung_events::LibraryOutcome;

use crate::reasons::{Reason, reason};
use crate::words::counted;

pub fn describe(outcome: &LibraryOutcome) -> Reason {
    use LibraryOutcome::*;
    match *outcome {
        ChosenWithoutBranch => reason("chosen_without_branch", "min, max, abs or floorMod computed without a branch"),
        RangeGuessedWithin => reason("range_guessed_within", "copyOfRange traps if it reaches past the end"),
        OverflowTested => reason("overflow_tested", "multiplyExact tested by the upper half of the product"),
        FusedInline => reason("fused_inline", "fma computed by one instruction"),
        PowerAsProduct => reason("power_as_product", "pow(x, 2) computed as x * x"),
        CloneUnrolled { length } => {
            reason("clone_unrolled", format!("clone() of {} copied without a call", counted(length, "element")))
        }
        CloneCalled { longest } => reason(
            "clone_called",
            format!("clone() stays a call: the array is not known to have at most {longest} elements"),
        ),
        RowsAllocatedInline { rows } => {
            reason("rows_allocated_inline", format!("array of {} allocated without a call", counted(rows, "row")))
        }
        RowsAllocatedByRuntime { most } => reason(
            "rows_allocated_by_runtime",
            format!("array of arrays allocated by a call: it is not known to be a table of at most {most} rows"),
        ),
    }
}
