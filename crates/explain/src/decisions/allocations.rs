//! The words for decisions about allocations, locks and exceptions.

use rung_events::AllocationOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &AllocationOutcome) -> Reason {
    match outcome {
        AllocationOutcome::Removed => reason("allocation_removed", "allocation removed: the object never escapes"),
    }
}
