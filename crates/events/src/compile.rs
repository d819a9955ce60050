//! A method was compiled, or could not be.

use std::time::Duration;

use crate::{CallSite, Decision, MethodName};

#[derive(Clone, Debug)]
pub struct Compile {
    pub method: MethodName,
    /// The first line of the method, or the line of the loop for OSR.
    pub line: Option<u16>,
    pub tier: u8,
    /// The loop header at which the code is entered, if it is for on-stack replacement.
    pub osr_bci: Option<u16>,
    /// How often the method has been called in tiers 0 and 1. Racing threads lose counts.
    pub lower_tier_calls: u64,
    pub bytecode_bytes: u32,
    pub code_bytes: u32,
    pub duration: Duration,
    /// The calls in the method itself, in bytecode order; empty unless [`crate::Topic::Inlining`] is wanted.
    pub calls: Vec<CallSite>,
    /// In source order; empty unless [`crate::Topic::Optimizations`] is wanted.
    pub decisions: Vec<Decision>,
    pub assembly: Option<Assembly>,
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
