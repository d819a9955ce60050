//! Decisions about allocations, locks and exceptions.

#[derive(Clone, Debug, PartialEq)]
pub enum AllocationOutcome {
    Removed,
}

impl AllocationOutcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::Removed)
    }
}
