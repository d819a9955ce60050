//! Decisions about branches, type tests and arithmetic.

#[derive(Clone, Debug, PartialEq)]
pub enum CodeOutcome {
    BranchRemoved,
}

impl CodeOutcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::BranchRemoved)
    }
}
