//! Tier 2: the speculating optimizer.
//!
//! [`compile`] parses bytecode into the [`ir`], inlines, runs the passes and hands the graph to the [`backend`]. It
//! sees the VM only through a [`host::Host`].

pub mod backend;
mod build;
mod context;
mod decisions;
mod fold;
pub mod host;
mod inline;
pub mod ir;
mod options;
mod passes;

use rung_abi::RootSlot;
use rung_abi::code::{OptimizedTables, Probe};
use rung_events::{CallSite, CompileFailure, Decision, SizeEstimate};
use rung_masm::{Code, Environment};

use build::Builder;
use context::Context;
use host::{Assumption, Host};
use ir::{Graph, MethodRef, Op};
pub use options::Options;
use passes::Unit;
pub use passes::optional_passes;

/// Methods with more bytecode than this stay in the tier below.
const MAX_BYTECODE_BYTES: u32 = 32_000;
/// How many times the inliner may stop to have the graph simplified.
const MAX_INLINING_ROUNDS: usize = 6;

/// A method's graph, ready for the backend.
pub struct Optimized {
    pub graph: Graph,
    pub assumptions: Vec<Assumption>,
    pub probes: Vec<Probe>,
    /// These two are empty unless [`Options::record_inlining`] is set.
    pub calls: Vec<CallSite>,
    pub estimate: Option<SizeEstimate>,
    /// Empty unless [`Options::record_decisions`] is set.
    pub decisions: Vec<Decision>,
    /// By `CallId`; empty unless [`Options::record_origins`] is set.
    pub call_origins: Vec<ir::Origin>,
}

pub struct Output {
    pub code: Code,
    pub tables: OptimizedTables,
    pub comments: Vec<(u32, String)>,
    /// Names for the addresses of classes and methods in the code, if it has comments.
    pub symbols: Vec<(u64, String)>,
    pub assumptions: Vec<Assumption>,
    /// The root slots that the code may read.
    pub constants: Vec<RootSlot>,
    pub probes: Vec<Probe>,
    pub calls: Vec<CallSite>,
    pub estimate: Option<SizeEstimate>,
    pub decisions: Vec<Decision>,
}

/// Compiles `method`; with `osr_bci`, to be entered at that loop header.
pub fn compile(
    host: &dyn Host,
    environment: &Environment,
    options: &Options,
    method: MethodRef,
    osr_bci: Option<u16>,
) -> Result<Output, CompileFailure> {
    let Optimized { graph, assumptions, probes, calls, estimate, decisions, call_origins } =
        optimize(host, options, method, osr_bci)?;
    let objects =
        graph.nodes.values().filter_map(|node| if let Op::Object(slot) = node.op { Some(slot) } else { None });
    let constants = objects.collect();
    let describe = |method, bci| match host.line(method, bci) {
        Some(line) => format!("{} line {line}", host.method_name(method)),
        None => format!("{} bci {bci}", host.method_name(method)),
    };
    let describe = options.comment_assembly.then_some(&describe as backend::Describe<'_>);
    let symbol = |op| match op {
        Op::Class(class) | Op::New(class) => {
            Some((class.address().into(), format!("class {}", host.class_name(class))))
        }
        Op::Call { target: ir::CallTarget::Direct(method) | ir::CallTarget::Copy { method, .. }, .. } => {
            Some((method.address().into(), host.method_name(method).to_string()))
        }
        _ => None,
    };
    let symbols =
        graph.nodes.values().filter(|_| options.comment_assembly).filter_map(|node| symbol(node.op)).collect();
    let backend::Emitted { code, mut tables, comments } = backend::emit(graph, environment, options, describe)?;
    tables.calls = call_origins.into_iter().map(Into::into).collect();
    Ok(Output { code, tables, comments, symbols, assumptions, constants, probes, calls, estimate, decisions })
}

/// All of a compile but the backend.
pub fn optimize(
    host: &dyn Host,
    options: &Options,
    method: MethodRef,
    osr_bci: Option<u16>,
) -> Result<Optimized, CompileFailure> {
    let size = host.method(method).bytecode_bytes;
    if size > MAX_BYTECODE_BYTES {
        return Err(CompileFailure::TooLarge { what: "bytes of bytecode", size, limit: MAX_BYTECODE_BYTES });
    }
    let cx = Context::new(host, options);
    let mut builder = Builder::parse(&cx, method, osr_bci)?;
    let mut round = 0;
    while builder.drain_queue(round < MAX_INLINING_ROUNDS) {
        Unit::new(&mut builder.graph, &cx)?.simplify()?;
        builder.requeue(false);
        round += 1;
    }
    let mut unit = Unit::new(&mut builder.graph, &cx)?;
    unit.simplify()?;
    unit.remove_abstractions()?;
    if unit.has_boxing() {
        builder.requeue(true);
        builder.drain_queue(false);
        unit = Unit::new(&mut builder.graph, &cx)?;
        unit.simplify()?;
    }
    unit.finish()?;
    let calls =
        if options.record_inlining { inline::report(&builder.inliner, &builder.graph, host) } else { Vec::new() };
    let decisions = cx.decisions.report(&builder.inliner, host);
    let call_origins = if options.record_origins { builder.inliner.origins().collect() } else { Vec::new() };
    let estimate = options.record_inlining.then(|| builder.estimate_of_whole());
    let (graph, probes) = (builder.graph, builder.inliner.probes);
    Ok(Optimized { graph, assumptions: cx.assumptions.take(), probes, calls, estimate, decisions, call_origins })
}
