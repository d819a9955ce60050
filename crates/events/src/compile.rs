//! A method was compiled, or could not be.

use std::time::Duration;

use crate::{CallSite, Decision, MethodName, Position};

#[derive(Clone, Debug)]
pub struct Compile {
    pub method: MethodName,
    /// The first line of the method, or the line of the loop for OSR.
    pub line: Option<u16>,
    pub tier: u8,
    /// Where the code starts, by which later events name it.
    pub address: u32,
    /// The loop header at which the code is entered, if it is for on-stack replacement.
    pub osr_bci: Option<u16>,
    /// If the code is a copy of the method: the call whose callees alone run it.
    pub copy_for: Option<Position>,
    /// If sampling led to the compile: the call whose receivers were not as expected.
    pub revised_for: Option<Position>,
    /// How often the method has been called in tiers 0 and 1. Racing threads lose counts.
    pub lower_tier_calls: u64,
    pub bytecode_bytes: u32,
    pub code_bytes: u32,
    /// What the inliner took `code_bytes` to be; `None` in tier 1, or unless [`crate::Topic::Inlining`] is wanted.
    pub estimate: Option<SizeEstimate>,
    pub profile: ProfileSize,
    pub duration: Duration,
    /// The calls in the method itself, in bytecode order; empty unless [`crate::Topic::Inlining`] is wanted.
    pub calls: Vec<CallSite>,
    /// In source order; empty unless [`crate::Topic::Optimizations`] is wanted.
    pub decisions: Vec<Decision>,
    pub assembly: Option<Assembly>,
}

#[derive(Clone, Debug)]
pub struct SizeEstimate {
    pub bytes: u32,
    /// How many bytecodes of each kind it weighed.
    pub operations: Vec<(&'static str, u32)>,
}

/// The memory that a method's profile takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProfileSize {
    pub bytes: u32,
    /// Branches, switches, calls, casts and array stores.
    pub sites: u32,
    /// The sites that have met a second class, and so have a table.
    pub tables: u32,
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub address: u64,
    pub bytes: Vec<u8>,
    /// Remarks on the code that starts at an offset; sorted by it.
    pub comments: Vec<(u32, String)>,
    /// Names for the addresses that the code mentions: stubs, classes and methods.
    pub symbols: Vec<(u64, String)>,
}

/// The method stays in the tier below.
#[derive(Clone, Debug)]
pub struct CompileFailed {
    pub method: MethodName,
    pub tier: u8,
    pub osr_bci: Option<u16>,
    pub reason: CompileFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileFailure {
    /// `what` names a quantity in the plural, such as "bytes of bytecode".
    TooLarge {
        what: &'static str,
        size: u32,
        limit: u32,
    },
    /// The method uses `jsr` and `ret`.
    Subroutines,
    CodeCacheFull,
    /// A fault in the compiler itself.
    Internal(String),
}
