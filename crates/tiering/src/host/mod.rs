//! The optimizer's view of the VM.

use rung_abi::code::OptimizedTables;
use rung_events::{CallSite, CompileFailure};
use rung_masm::{Code, Environment};
use rung_optimizer::Options;
use rung_runtime::hierarchy::Assumption;
use rung_runtime::thread::Away;
use rung_runtime::{Method, Root};

pub struct Output {
    pub code: Code,
    pub tables: OptimizedTables,
    pub comments: Vec<(u32, String)>,
    pub assumptions: Vec<Assumption>,
    pub calls: Vec<CallSite>,
    /// The root slots that were made for this code.
    pub constants: Vec<Root>,
}

pub fn compile(
    _: &mut Away,
    _: &Environment,
    _: &Options,
    _: &'static Method,
    _osr_bci: Option<u16>,
) -> Result<Output, CompileFailure> {
    Err(CompileFailure::Internal("the optimizer is not connected yet".to_owned()))
}
