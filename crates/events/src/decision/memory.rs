//! Decisions about loads, stores and barriers.

#[derive(Clone, Debug, PartialEq)]
pub enum MemoryOutcome {
    LoadRemoved,
}

impl MemoryOutcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::LoadRemoved)
    }
}
