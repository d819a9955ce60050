//! The words for decisions about loads, stores and barriers.

use rung_events::MemoryOutcome;

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &MemoryOutcome) -> Reason {
    use MemoryOutcome::*;
    match outcome {
        LoadRemoved => reason("load_removed", "load removed: its value is already known"),
        LoadRepeated => reason("load_repeated", "loaded again: a call, lock or store may have changed the value"),
        RedundancyRemoved => reason("redundancy_removed", "worked out only on the paths that lack the value"),
        CheaperToRepeat => reason("cheaper_to_repeat", "worked out again: keeping the value would cost more"),
        StoreRemoved => reason("store_removed", "store removed: nothing can see it"),
        StoreObserved => reason("store_observed", "store kept: it may be seen before it is overwritten"),
        ZeroingRemoved => reason("zeroing_removed", "array not cleared where a copy fills it"),
        ZeroingObserved => reason("zeroing_observed", "array cleared: it may be seen before the copy fills it"),
        CardMarkRemoved => reason("card_mark_removed", "write barrier removed: the collector does not need it"),
        StoreCheckRemoved => reason("store_check_removed", "array store check removed: the value is sure to fit"),
        StoreCheckKept => reason("store_check_kept", "array store check kept: the value's class may not fit"),
    }
}
