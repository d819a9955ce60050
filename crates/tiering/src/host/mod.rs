//! The optimizer's view of the VM.
//!
//! The compiler thread stays in a safe region, so no collection waits for it. It joins the running threads only for
//! the moment that it takes to read an object, and keeps what it has read in root slots.

mod constants;
mod links;
mod queries;

use std::cell::RefCell;

use hashbrown::HashMap;
use rung_abi::code::{OptimizedTables, Probe};
use rung_events::CompileFailure;
use rung_masm::{Code, Environment};
use rung_optimizer::Options;
use rung_optimizer::host::{self, MethodInfo};
use rung_optimizer::ir::MethodRef;
use rung_runtime::hierarchy::Assumption;
use rung_runtime::thread::Away;
use rung_runtime::{Class, Method, Root};

use crate::queue::Task;
use crate::report::Remarks;
use crate::sampling::Contexts;
use constants::Constants;

pub struct Output {
    pub code: Code,
    pub tables: OptimizedTables,
    pub assumptions: Vec<Assumption>,
    pub remarks: Remarks,
    /// The root slots that were made for this code.
    pub constants: Vec<Root>,
    pub probes: Vec<Probe>,
    /// For the copies that the code calls.
    pub copies: Vec<Task>,
}

struct RuntimeHost<'a> {
    constants: RefCell<Constants<'a>>,
    methods: RefCell<HashMap<MethodRef, MethodInfo>>,
    mature_count: u64,
    contexts: Contexts,
    copies: RefCell<Vec<Task>>,
}

/// A method's profile is trusted once its calls and back edges together come to `mature_count`.
pub fn compile(
    away: &mut Away,
    environment: &Environment,
    options: &Options,
    mature_count: u64,
    contexts: Contexts,
    task: &Task,
) -> Result<Output, CompileFailure> {
    let (methods, copies) = Default::default();
    let host = RuntimeHost { constants: RefCell::new(Constants::new(away)), methods, mature_count, contexts, copies };
    let output = rung_optimizer::compile(&host, environment, options, task.method.low(), task.osr_bci)?;
    let rung_optimizer::Output { code, tables, probes, calls, decisions, comments, symbols, estimate, .. } = output;
    Ok(Output {
        code,
        tables,
        assumptions: output.assumptions.into_iter().map(in_runtime_terms).collect(),
        remarks: Remarks { calls, decisions, comments, symbols, estimate, revised_for: task.revised_for.clone() },
        constants: host.constants.into_inner().into_roots(&output.constants),
        probes,
        copies: host.copies.into_inner(),
    })
}

fn in_runtime_terms(assumption: host::Assumption) -> Assumption {
    match assumption {
        host::Assumption::UniqueTarget { context, resolved, target } => Assumption::UniqueTarget {
            context: Class::from_low(context),
            method: Method::from_low(resolved),
            target: Method::from_low(target),
        },
        host::Assumption::SoleClass { of, is } => {
            Assumption::SoleClass { of: Class::from_low(of), is: Class::from_low(is) }
        }
        host::Assumption::CallSiteTarget { site, target } => Assumption::CallSiteTarget { site, target },
    }
}
