//! What is kept about a method once it has been analysed, has trapped or has been compiled.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

use parking_lot::Mutex;
use rung_classfile::flow::Flow;
use rung_events::{MethodName, TrapReason};

use super::Method;
use crate::code::InstalledCode;

#[derive(Default)]
pub struct History {
    flow: OnceLock<Option<Flow<'static>>>,
    pub(super) event_name: OnceLock<MethodName>,
    /// `(bci, reason, count)`; a handful at most.
    traps: Mutex<Vec<(u16, TrapReason, u32)>>,
    pub(crate) installed: Mutex<InstalledCode>,
    /// The tier policy's bookkeeping; the runtime does not read it.
    pub policy: PolicyState,
}

#[derive(Default)]
pub struct PolicyState {
    pub stage: AtomicU8,
    /// Calls and back edges counted so far, those that the counters have yet to count included.
    pub calls_granted: AtomicU64,
    pub loops_granted: AtomicU64,
    /// How often tier 2 code for the method was thrown away.
    pub recompiles: AtomicU32,
    /// The counts when that last happened, or when a loop was last queued.
    pub calls_at_reset: AtomicU64,
    pub loops_at_reset: AtomicU64,
    /// The loops that could not be compiled for on-stack replacement.
    pub failed_loops: Mutex<Vec<u16>>,
    /// Whether any sample of a receiver has had the method on its stack.
    pub is_sampled: AtomicBool,
    /// How often samples have led to a compile, and the sampler's tick before which they may not again.
    pub revisions: AtomicU32,
    pub next_revision: AtomicU64,
    /// How often a receiver has trapped since the first of those compiles.
    pub traps_since_revision: AtomicU32,
}

impl Method {
    pub fn history(&self) -> &History {
        self.history.get_or_init(Box::default)
    }

    /// The method's blocks and slot kinds; `None` without bytecode, or for code that would not verify.
    pub fn flow(&self) -> Option<&Flow<'static>> {
        let compute = || Flow::compute(&self.bytecode()?, self.class().pool(), self.descriptor(), self.is_static).ok();
        self.history().flow.get_or_init(compute).as_ref()
    }

    /// Notes that a guess at `bci` failed, or that tier 0 or 1 met a case on which a guess would fail.
    pub fn record_trap(&self, bci: u16, reason: TrapReason) {
        let mut traps = self.history().traps.lock();
        match traps.iter_mut().find(|(at, why, _)| (*at, *why) == (bci, reason)) {
            Some((_, _, count)) => *count = count.saturating_add(1),
            None => traps.push((bci, reason, 1)),
        }
    }

    /// Every `(bci, reason, count)` recorded.
    pub fn traps(&self) -> Vec<(u16, TrapReason, u32)> {
        self.history.get().map_or(Vec::new(), |history| history.traps.lock().clone())
    }
}
