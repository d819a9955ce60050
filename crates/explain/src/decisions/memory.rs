//! The words for decisions about loads, stores and barriers.

use rung_events::MemoryOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &MemoryOutcome) -> Reason {
    match outcome {
        MemoryOutcome::LoadRemoved => reason("load_removed", "load removed: its value is already known"),
    }
}
