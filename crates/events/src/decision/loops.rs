//! Decisions about loops.

#[derive(Clone, Debug, PartialEq)]
pub enum LoopOutcome {
    RangeCheckHoisted,
}

impl LoopOutcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::RangeCheckHoisted)
    }
}
