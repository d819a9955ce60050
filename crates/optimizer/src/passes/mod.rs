//! The passes, and the order in which they run. Each takes time about linear in the size of the graph.
//!
//! Passes keep one property that the builder starts them with: there are no critical edges.

mod blocks;
mod cards;
mod chains;
mod checks;
mod code;
mod constants;
mod dead_code;
mod divisions;
mod duplication;
mod escapes;
mod frequencies;
mod induction;
mod invariants;
mod loads;
mod lookup;
mod loops;
mod memory;
mod numbering;
mod peeling;
mod phis;
mod polls;
mod range_checks;
mod range_tests;
mod redundancy;
mod refinements;
mod selects;
mod sole_classes;
mod store_checks;
mod stores;
mod strength;
mod supertype_bits;
mod unrolling;
mod unswitching;
mod vectors;
mod zeroing;

pub(crate) use escapes::Fates;
use rung_events::CompileFailure;

use crate::context::Context;
use crate::ir::{self, Cfg, Graph, RegionCopy};

/// A graph, with its current analysis.
pub(crate) struct Unit<'a> {
    graph: &'a mut Graph,
    cx: &'a Context<'a>,
    cfg: Cfg,
    /// Whether invariants have had their chance to leave their loops.
    has_hoisted: bool,
}

pub(crate) struct Pass {
    name: &'static str,
    /// Says whether it changed anything.
    run: fn(&mut Unit<'_>) -> bool,
    /// Whether the backend depends on it, so that it cannot be switched off.
    is_required: bool,
}

macro_rules! passes {
    ($($constant:ident = $name:literal, $module:ident, $is_required:literal;)*) => {
        $(const $constant: Pass = Pass { name: $name, run: $module::run, is_required: $is_required };)*
        const ALL: &[Pass] = &[$($constant),*];
    };
}

passes! {
    CONSTANTS = "fold-constants", constants, false;
    BLOCKS = "merge-blocks", blocks, false;
    DUPLICATION = "duplicate-merges", duplication, false;
    NUMBERING = "number-values", numbering, false;
    LOADS = "eliminate-loads", loads, false;
    CHECKS = "eliminate-checks", checks, false;
    ESCAPES = "remove-allocations", escapes, false;
    INDUCTION = "bound-counters", induction, false;
    INVARIANTS = "hoist-invariants", invariants, false;
    UNSWITCHING = "unswitch-loops", unswitching, false;
    PEELING = "peel-loops", peeling, false;
    RANGE_CHECKS = "hoist-range-checks", range_checks, false;
    POLLS = "drop-polls", polls, false;
    SOLE_CLASSES = "compare-sole-classes", sole_classes, false;
    SUPERTYPE_BITS = "test-supertype-bits", supertype_bits, false;
    RANGE_TESTS = "fuse-range-tests", range_tests, false;
    REDUNDANCY = "eliminate-partial-redundancy", redundancy, false;
    STORE_CHECKS = "drop-store-checks", store_checks, false;
    STORES = "remove-dead-stores", stores, false;
    ZEROING = "skip-zeroing", zeroing, false;
    CHAINS = "flatten-chains", chains, false;
    SELECTS = "form-selects", selects, false;
    DIVISIONS = "multiply-to-divide", divisions, false;
    VECTORS = "vectorize", vectors, false;
    STRENGTH = "reduce-strength", strength, false;
    UNROLLING = "unroll-loops", unrolling, false;
    CARDS = "drop-card-marks", cards, false;
    FREQUENCIES = "compute-frequencies", frequencies, true;
    REFINEMENTS = "drop-refinements", refinements, true;
    DEAD_CODE = "remove-dead-code", dead_code, true;
}

/// The names that [`crate::Options::disabled_passes`] takes.
pub fn optional_passes() -> impl Iterator<Item = &'static str> {
    let in_builder = [crate::build::EXPAND_LIBRARY_CALLS, crate::build::JUMP_TO_HANDLERS];
    ALL.iter().filter(|pass| !pass.is_required).map(|pass| pass.name).chain(in_builder).chain(crate::inline::SWITCHES)
}

/// How many tests in a row a path may skip by merge duplication.
const DUPLICATION_ROUNDS: usize = 3;
/// How many levels of objects within objects escape analysis takes apart.
const ESCAPE_ROUNDS: usize = 4;

type Outcome<T = ()> = Result<T, CompileFailure>;

impl<'a> Unit<'a> {
    /// Takes a graph that the builder has just worked on.
    pub fn new(graph: &'a mut Graph, cx: &'a Context<'a>) -> Outcome<Self> {
        graph.remove_unreachable_blocks();
        let unit = Self { cfg: Cfg::compute(graph), graph, cx, has_hoisted: false };
        unit.inspect("building")?;
        Ok(unit)
    }

    /// Brings out what inlining has made known.
    pub fn simplify(&mut self) -> Outcome {
        self.run_all(&[CONSTANTS, BLOCKS, NUMBERING])?;
        if self.run(&LOADS)? {
            self.run_all(&[CONSTANTS, NUMBERING])?;
        }
        self.run(&FREQUENCIES).map(drop)
    }

    /// Removes what the program's abstractions cost: flags, repeated checks and short-lived objects.
    pub fn remove_abstractions(&mut self) -> Outcome {
        self.run(&DEAD_CODE)?;
        if self.run(&CHECKS)? {
            self.run(&CONSTANTS)?;
        }
        for _ in 0..DUPLICATION_ROUNDS {
            self.run(&FREQUENCIES)?;
            if !self.run(&DUPLICATION)? {
                break;
            }
            self.run_all(&[CONSTANTS, BLOCKS, NUMBERING, LOADS, CHECKS, CONSTANTS, BLOCKS, CHECKS, DEAD_CODE])?;
        }
        for _ in 0..ESCAPE_ROUNDS {
            self.run_all(&[DEAD_CODE, FREQUENCIES])?;
            if !self.run(&ESCAPES)? {
                break;
            }
            self.run_all(&[CONSTANTS, NUMBERING, LOADS])?;
        }
        self.run(&FREQUENCIES).map(drop)
    }

    pub fn has_boxing(&self) -> bool {
        let mut nodes = self.cfg.order.iter().flat_map(|&block| &self.graph[block].nodes);
        nodes.any(|&node| crate::fold::boxed_value(self.graph, self.cx, node).is_some())
    }

    /// Optimizes loops, and leaves the graph as the backend wants it.
    pub fn finish(&mut self) -> Outcome {
        escapes::drop_spare_states(self);
        if !self.cfg.loops.is_empty() {
            self.thin_out_loops()?;
        }
        self.run_all(&[STORE_CHECKS, DEAD_CODE, FREQUENCIES])?;
        if self.run(&REDUNDANCY)? {
            self.run_all(&[CONSTANTS, NUMBERING, CHECKS, DEAD_CODE])?;
        }
        self.run_all(&[STORES, DIVISIONS, REFINEMENTS, DEAD_CODE, BLOCKS, SOLE_CLASSES, SUPERTYPE_BITS])?;
        if self.run(&RANGE_TESTS)? {
            self.run_all(&[BLOCKS, CONSTANTS, REFINEMENTS, DEAD_CODE])?;
        }
        if self.run(&CHAINS)? | self.run(&SELECTS)? {
            self.run_all(&[BLOCKS, CONSTANTS, REFINEMENTS, DEAD_CODE])?;
        }
        if !self.cfg.loops.is_empty() {
            self.widen_loops()?;
        }
        escapes::report(self);
        self.run_all(&[ZEROING, CARDS, FREQUENCIES])
    }

    /// Moves out of loops what need not be done on every trip.
    fn thin_out_loops(&mut self) -> Outcome {
        self.run_all(&[INDUCTION, CONSTANTS, NUMBERING, CHECKS, FREQUENCIES])?;
        let mut has_moved = self.run(&INVARIANTS)?;
        for copying in [UNSWITCHING, UNSWITCHING, PEELING] {
            if self.run(&copying)? {
                self.run_all(&[CONSTANTS, BLOCKS, NUMBERING, CHECKS, CONSTANTS, FREQUENCIES, INVARIANTS])?;
                has_moved = true;
            }
        }
        // A limit that has just left its loop can be guarded.
        if self.run(&INDUCTION)? {
            self.run_all(&[CONSTANTS, CHECKS])?;
        }
        has_moved |= self.run(&RANGE_CHECKS)?;
        self.has_hoisted = true;
        self.run_all(if has_moved { &[NUMBERING, LOADS, CHECKS, INVARIANTS] } else { &[CHECKS] })?;
        if self.run(&POLLS)? && self.cfg.loops.len() > 1 {
            self.run_all(&[FREQUENCIES, INVARIANTS])?;
        }
        Ok(())
    }

    /// Lets each turn of a loop make several trips.
    fn widen_loops(&mut self) -> Outcome {
        self.run(&FREQUENCIES)?;
        if self.run(&VECTORS)? {
            self.run(&FREQUENCIES)?;
        }
        if self.run(&STRENGTH)? | self.run(&UNROLLING)? {
            self.run_all(&[BLOCKS, CONSTANTS, REFINEMENTS])?;
        }
        self.run(&DEAD_CODE).map(drop)
    }

    fn run_all(&mut self, passes: &[Pass]) -> Outcome {
        passes.iter().try_for_each(|pass| self.run(pass).map(drop))
    }

    fn run(&mut self, pass: &Pass) -> Outcome<bool> {
        if !pass.is_required && !self.cx.options.enables(pass.name) {
            return Ok(false);
        }
        self.graph.origin = None;
        let has_changed = (pass.run)(self);
        self.graph.apply_replacements();
        if has_changed {
            self.inspect(pass.name)?;
        }
        Ok(has_changed)
    }

    fn inspect(&self, step: &str) -> Outcome {
        let name = || self.cx.host.method_name(self.graph.method);
        if self.cx.options.print_ir.iter().any(|pattern| pattern.matches(&name())) {
            eprintln!("=== {} after {step}\n{}", name(), self.graph);
        }
        match self.cx.options.verify {
            true => ir::verify(self.graph).map_err(|fault| CompileFailure::Internal(format!("after {step}: {fault}"))),
            false => Ok(()),
        }
    }

    /// A pass that copies regions ends with this, which says whether it has copied any.
    fn reconnect(&mut self, regions: &[Vec<RegionCopy>]) -> bool {
        if !regions.is_empty() {
            self.cfg = ir::reconnect(self.graph, regions);
        }
        !regions.is_empty()
    }

    /// A pass that has changed edges ends with this.
    fn edges_changed(&mut self) {
        self.graph.remove_unreachable_blocks();
        self.cfg = Cfg::compute(self.graph);
    }
}
