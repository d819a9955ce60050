//! From an optimized graph to machine code and its tables.

use rung_abi::code::OptimizedTables;
use rung_events::CompileFailure;
use rung_masm::{Code, Environment};

use crate::Options;
use crate::ir::{Graph, MethodRef};

pub struct Emitted {
    pub code: Code,
    pub tables: OptimizedTables,
    /// Remarks on the code that starts at an offset; sorted by it.
    pub comments: Vec<(u32, String)>,
}

/// Names a method and bci, for a comment.
pub type Describe<'a> = &'a dyn Fn(MethodRef, u16) -> String;

/// Makes comments only if it is given `describe`.
pub fn emit(
    _graph: Graph,
    _environment: &Environment,
    _options: &Options,
    _describe: Option<Describe<'_>>,
) -> Result<Emitted, CompileFailure> {
    Err(CompileFailure::Internal("the optimizer's backend is not built yet".to_owned()))
}
