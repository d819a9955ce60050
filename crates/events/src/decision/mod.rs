//! What the optimizer's passes did, and what they left alone and why.

mod allocations;
mod code;
mod library;
mod loops;
mod memory;

pub use allocations::*;
pub use code::*;
pub use library::*;
pub use loops::*;
pub use memory::*;

use crate::Position;

#[derive(Clone, Debug)]
pub struct Decision {
    /// The name that `--disable-pass` takes.
    pub pass: &'static str,
    pub at: Position,
    /// The calls through which `at` was inlined, innermost first.
    pub callers: Vec<Position>,
    pub outcome: Outcome,
    /// The instruction that stood in the way: where an object escapes, or what a loop cannot do on vectors.
    pub obstacle: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Allocation(AllocationOutcome),
    Code(CodeOutcome),
    Library(LibraryOutcome),
    Loop(LoopOutcome),
    Memory(MemoryOutcome),
}

impl Outcome {
    /// Whether the pass changed the code.
    pub fn is_applied(&self) -> bool {
        match self {
            Self::Allocation(outcome) => outcome.is_applied(),
            Self::Code(outcome) => outcome.is_applied(),
            Self::Library(outcome) => outcome.is_applied(),
            Self::Loop(outcome) => outcome.is_applied(),
            Self::Memory(outcome) => outcome.is_applied(),
        }
    }
}

macro_rules! outcome_from {
    ($($variant:ident($kind:ty),)*) => {$(
        impl From<$kind> for Outcome {
            fn from(outcome: $kind) -> Self {
                Self::$variant(outcome)
            }
        }
    )*};
}

outcome_from! {
    Allocation(AllocationOutcome),
    Code(CodeOutcome),
    Library(LibraryOutcome),
    Loop(LoopOutcome),
    Memory(MemoryOutcome),
}
