//! Decisions about loads, stores and barriers.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryOutcome {
    LoadRemoved,
    /// The value was read before, but the obstacle may have changed it.
    LoadRepeated,
    /// A load or computation now runs only on the paths that lacked its value.
    RedundancyRemoved,
    /// Some paths have the value, but keeping it in a register would cost more than making it again.
    CheaperToRepeat,
    StoreRemoved,
    /// A later store overwrites it, but the obstacle may look first.
    StoreObserved,
    ZeroingRemoved,
    /// A copy fills the array, but the obstacle may look first.
    ZeroingObserved,
    CardMarkRemoved,
    StoreCheckRemoved,
    StoreCheckKept,
}

impl MemoryOutcome {
    pub fn is_applied(&self) -> bool {
        use MemoryOutcome::*;
        !matches!(self, LoadRepeated | CheaperToRepeat | StoreObserved | ZeroingObserved | StoreCheckKept)
    }
}
