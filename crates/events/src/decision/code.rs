//! Decisions about branches, type tests and arithmetic.

#[derive(Clone, Debug, PartialEq)]
pub enum CodeOutcome {
    BranchRemoved,
    DivisionReplaced,
    TestsFused,
}

impl CodeOutcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::BranchRemoved | Self::DivisionReplaced | Self::TestsFused)
    }
}
