//! What users can choose about compilation.

use rung_events::MethodPattern;

use crate::PerfMap;

#[derive(Debug)]
pub struct TieringOptions {
    /// The highest tier used.
    pub tier_stop: u8,
    /// Methods that stay in the interpreter.
    pub dont_compile: Vec<MethodPattern>,
    /// Compile on the asking thread.
    pub sync_compile: bool,
    /// Compile almost at once, and on the asking thread.
    pub stress_compile: bool,
    /// Where to name the code that is made.
    pub perf_map: Option<PerfMap>,
    /// Use no extension beyond x86-64-v2, whatever the processor has.
    pub baseline_cpu: bool,
    /// How far into a cache line tier 2 code starts; a multiple of 16.
    pub code_offset: u8,
    /// The policy sets `speculate`, and what is recorded for the logs, for each compile.
    pub optimizer: rung_optimizer::Options,
}

impl Default for TieringOptions {
    fn default() -> Self {
        Self {
            tier_stop: 2,
            dont_compile: Vec::new(),
            sync_compile: false,
            stress_compile: false,
            perf_map: None,
            baseline_cpu: false,
            code_offset: 0,
            optimizer: rung_optimizer::Options::default(),
        }
    }
}
