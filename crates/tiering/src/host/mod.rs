//! The optimizer's view of the VM.
//!
//! The compiler thread stays in a safe region, so no collection waits for it. It joins the running threads only for
//! the moment that it takes to read an object, and keeps what it has read in root slots.

mod constants;
mod links;
mod queries;

use std::cell::RefCell;

use hashbrown::HashMap;
use rung_abi::code::OptimizedTables;
use rung_events::CompileFailure;
use rung_masm::{Code, Environment};
use rung_optimizer::Options;
use rung_optimizer::host::{self, MethodInfo};
use rung_optimizer::ir::MethodRef;
use rung_runtime::hierarchy::Assumption;
use rung_runtime::thread::Away;
use rung_runtime::{Class, Method, Root};

use crate::report::Remarks;
use constants::Constants;

pub struct Output {
    pub code: Code,
    pub tables: OptimizedTables,
    pub assumptions: Vec<Assumption>,
    pub remarks: Remarks,
    /// The root slots that were made for this code.
    pub constants: Vec<Root>,
}

struct RuntimeHost<'a> {
    constants: RefCell<Constants<'a>>,
    methods: RefCell<HashMap<MethodRef, MethodInfo>>,
    mature_count: u64,
}

/// A method's profile is trusted once its calls and back edges together come to `mature_count`.
pub fn compile(
    away: &mut Away,
    environment: &Environment,
    options: &Options,
    mature_count: u64,
    method: &'static Method,
    osr_bci: Option<u16>,
) -> Result<Output, CompileFailure> {
    let host = RuntimeHost { constants: RefCell::new(Constants::new(away)), methods: RefCell::default(), mature_count };
    let rung_optimizer::Output { code, tables, comments, symbols, assumptions, constants, calls, decisions } =
        rung_optimizer::compile(&host, environment, options, method.low(), osr_bci)?;
    let assumptions = assumptions.into_iter().map(in_runtime_terms).collect();
    let constants = host.constants.into_inner().into_roots(&constants);
    Ok(Output { code, tables, assumptions, remarks: Remarks { calls, decisions, comments, symbols }, constants })
}

fn in_runtime_terms(assumption: host::Assumption) -> Assumption {
    match assumption {
        host::Assumption::UniqueTarget { context, resolved, target } => Assumption::UniqueTarget {
            context: Class::from_low(context),
            method: Method::from_low(resolved),
            target: Method::from_low(target),
        },
        host::Assumption::CallSiteTarget { site, target } => Assumption::CallSiteTarget { site, target },
    }
}
