//! From an optimized graph to machine code and its tables.
//!
//! 1. `lower` picks instructions, folding loads, addresses, comparisons and null checks into them.
//! 2. `allocate` gives each value a register or a frame slot at each point, and can check its own result.
//! 3. `layout` orders the blocks so that likely edges fall through.
//! 4. `emit` writes the code, its slow paths, and the tables that the collector and deoptimization read.

mod allocate;
mod emit;
mod layout;
mod lir;
mod lower;
mod registers;

use rung_abi::code::OptimizedTables;
use rung_events::CompileFailure;
use rung_masm::{Code, Environment};

pub(crate) use self::lir::precision_of;
use crate::Options;
use crate::ir::{Graph, MethodRef};

/// A frame is written to before the stack is checked, so it has to fit well within the stack's reserve.
const MAX_FRAME_BYTES: u32 = 16 * 1024;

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
    graph: Graph,
    environment: &Environment,
    options: &Options,
    describe: Option<Describe<'_>>,
) -> Result<Emitted, CompileFailure> {
    let function = lower::lower(graph, environment.cpu);
    let allocation = allocate::allocate(&function);
    if allocation.frame_bytes > MAX_FRAME_BYTES {
        let (size, limit) = (allocation.frame_bytes, MAX_FRAME_BYTES);
        return Err(CompileFailure::TooLarge { what: "bytes of frame", size, limit });
    }
    if options.verify {
        allocate::check(&function, &allocation)
            .map_err(|fault| CompileFailure::Internal(format!("register allocation: {fault}")))?;
    }
    let layout = layout::Layout::compute(&function, &allocation);
    Ok(emit::emit(&function, &allocation, &layout, environment, describe, options.record_origins))
}
