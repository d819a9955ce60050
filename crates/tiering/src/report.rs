//! What both compilers share at the end of a compile: placing the code, and telling of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use rung_events::{
    Activity, Assembly, CallSite, Compile, CompileFailed, CompileFailure, Decision, Event, Position, SizeEstimate,
    Topic,
};
use rung_masm::Code;
use rung_runtime::code::{CodeKind, CompiledCode};
use rung_runtime::profile::Doing;
use rung_runtime::{Method, vm};

use crate::TieringOptions;
use crate::counters::Counts;
use crate::symbols::stub_names;

/// One compile of a method.
pub(crate) struct Attempt {
    pub method: &'static Method,
    pub tier: u8,
    pub osr_bci: Option<u16>,
    pub wants_assembly: bool,
    started: Instant,
    _compiling: Doing,
}

/// What a compiler has to say of its code.
#[derive(Default)]
pub(crate) struct Remarks {
    pub calls: Vec<CallSite>,
    pub decisions: Vec<Decision>,
    pub comments: Vec<(u32, String)>,
    pub symbols: Vec<(u64, String)>,
    pub estimate: Option<SizeEstimate>,
    pub revised_for: Option<Position>,
}

impl Attempt {
    pub fn start(method: &'static Method, tier: u8, osr_bci: Option<u16>) -> Self {
        let wants_assembly =
            vm().events.wants(Topic::Compilation) && vm().events.wants_assembly(&method.event_name(), tier);
        Self {
            method,
            tier,
            osr_bci,
            wants_assembly,
            started: Instant::now(),
            _compiling: Doing::start(Activity::Compiler),
        }
    }

    /// Runs a compiler. A fault in it costs the method this tier, and not the program its life.
    pub fn run<T>(&self, compile: impl FnOnce() -> Result<T, CompileFailure>) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(CompileFailure::Internal(message.unwrap_or("the compiler panicked").to_owned()))
        });
        vm().statistics.compile_nanos.add(self.started.elapsed().as_nanos() as u64);
        result.map_err(|reason| self.report_failure(reason)).ok()
    }

    pub fn place(&self, code: &Code, kind: CodeKind, options: &TieringOptions) -> Option<&'static CompiledCode> {
        let Some(space) = vm().code.allocate(if self.tier == 2 { options.code_offset } else { 0 }, code.len()) else {
            self.report_failure(CompileFailure::CodeCacheFull);
            return None;
        };
        code.write_to(space.bytes, space.address);
        let placed = vm().code.register(space, self.method, kind);
        options.perf_map.iter().for_each(|map| map.add_method(placed));
        Some(placed)
    }

    pub fn report_failure(&self, reason: CompileFailure) {
        let Self { tier, osr_bci, .. } = *self;
        vm().events.emit(Event::CompileFailed(CompileFailed {
            method: self.method.event_name(),
            tier,
            osr_bci,
            reason,
        }));
    }

    pub fn report(&self, code: &Code, placed: &CompiledCode, remarks: Remarks) {
        let Remarks { calls, decisions, comments, symbols, estimate, revised_for } = remarks;
        if !vm().events.wants(Topic::Compilation) {
            return;
        }
        let assembly = self.wants_assembly.then(|| Assembly {
            address: placed.start.into(),
            bytes: code.placed_at(placed.start),
            comments,
            symbols: stub_names(&vm().stubs.shared).map(|(start, name)| (start.into(), name)).chain(symbols).collect(),
        });
        assembly.iter().for_each(|assembly| vm().profiler.watch_code(placed, assembly));
        vm().events.emit(Event::Compile(Box::new(Compile {
            method: self.method.event_name(),
            line: self.method.line_of(self.osr_bci.unwrap_or(0)),
            tier: self.tier,
            address: placed.start,
            osr_bci: self.osr_bci,
            copy_for: placed.copy().map(|copy| copy.anchor_position.clone()),
            revised_for,
            lower_tier_calls: Counts::of(self.method).calls,
            bytecode_bytes: self.method.bytecode().map_or(0, |code| code.bytes.len() as u32),
            code_bytes: placed.bytes,
            estimate,
            profile: self.method.profile_size(),
            duration: self.started.elapsed(),
            calls,
            decisions,
            assembly,
        })));
    }
}
