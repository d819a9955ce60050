//! Compiled code: where it lives, and how it is put to use and taken out of use.

mod cache;
mod copies;
mod evict;
mod probes;

use std::sync::atomic::{AtomicBool, Ordering};

pub use cache::{CODE_CACHE_BYTES, CodeCache, CodeSpace};
pub use copies::MethodCopy;
pub use probes::request_samples;
pub(crate) use probes::{claim_sample, unarmed_byte};
use rung_abi::code::{BaselineSite, BaselineTables, OptimizedTables, Probe, Site};
use rung_abi::stubs::CodeAddress;
use rung_events::{Event, Invalidate, InvalidateReason, Topic, TrapReason};

use crate::metadata::low_address;
use crate::{Method, Root, Thread, stack, vm};

pub struct CompiledCode {
    pub method: &'static Method,
    pub start: CodeAddress,
    pub bytes: u32,
    pub kind: CodeKind,
    is_retired: AtomicBool,
    is_replaced: AtomicBool,
}

impl PartialEq for CompiledCode {
    fn eq(&self, other: &Self) -> bool {
        self.start == other.start
    }
}

impl Eq for CompiledCode {}

impl std::hash::Hash for CompiledCode {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.start.hash(state);
    }
}

pub enum CodeKind {
    Baseline(BaselineTables),
    Optimized(Optimized),
}

pub struct Optimized {
    pub tables: OptimizedTables,
    /// The loop header at which the code takes over a frame; `None` if it is entered by calls.
    pub osr_bci: Option<u16>,
    /// The copy of the method that this is the code of, if any.
    pub copy: Option<&'static MethodCopy>,
    pub probes: Vec<Probe>,
    /// False for a method's last compile, which a failed guess does not throw away.
    pub speculates: bool,
    /// The objects that the code mentions, and the anchors of the domains whose classes it mentions. None is null.
    /// They do not keep their objects alive unless the code is running: when one dies, so does the code.
    pub constants: Vec<Root>,
}

/// The code that is in use for one method.
#[derive(Default)]
pub(crate) struct InstalledCode {
    baseline: Option<&'static CompiledCode>,
    /// At most one for calls, and one for each loop and each copy.
    optimized: Vec<&'static CompiledCode>,
    copies: Vec<&'static MethodCopy>,
    /// Calls go to the interpreter for now, to see whether any still come.
    is_dormant: bool,
}

impl InstalledCode {
    fn optimized_for(&self, osr_bci: Option<u16>, copy: Option<&MethodCopy>) -> Option<&'static CompiledCode> {
        self.optimized.iter().copied().find(|code| code.osr_bci() == osr_bci && code.copy() == copy)
    }

    fn update_entry(&mut self, method: &Method) {
        self.is_dormant = false;
        let best = self.optimized_for(None, None).or(self.baseline);
        method.set_body(best.map_or_else(|| method.interpreter_entry(), |code| code.start));
    }
}

impl Method {
    pub fn baseline_code(&self) -> Option<&'static CompiledCode> {
        self.history().installed.lock().baseline
    }

    /// The address of a copy of these ints, for the method's code to read.
    pub fn keep_table(&self, words: &[i32]) -> u32 {
        low_address(self.class().domain.arena.copy(words))
    }

    pub fn has_osr_code(&self) -> bool {
        self.history().installed.lock().optimized.iter().any(|code| code.osr_bci().is_some())
    }

    /// The tier 2 code for calls, or for the loop at `osr_bci`.
    pub fn optimized_code(&self, osr_bci: Option<u16>) -> Option<&'static CompiledCode> {
        self.history().installed.lock().optimized_for(osr_bci, None)
    }

    /// The tier 2 code that starts at `start`, if it is still in use.
    pub fn optimized_code_at(&self, start: CodeAddress) -> Option<&'static CompiledCode> {
        self.history().installed.lock().optimized.iter().copied().find(|code| code.start == start)
    }
}

impl CompiledCode {
    pub fn optimized(&self) -> Option<&Optimized> {
        match &self.kind {
            CodeKind::Optimized(optimized) => Some(optimized),
            CodeKind::Baseline(_) => None,
        }
    }

    pub fn osr_bci(&self) -> Option<u16> {
        self.optimized()?.osr_bci
    }

    pub fn copy(&self) -> Option<&'static MethodCopy> {
        self.optimized()?.copy
    }

    /// Where tier 1 code takes over an interpreter frame at a loop header.
    pub fn loop_entry(&self, bci: u16) -> Option<CodeAddress> {
        let CodeKind::Baseline(tables) = &self.kind else { return None };
        self.address_by_bci(&tables.loop_entries, bci)
    }

    pub(crate) fn address_by_bci(&self, table: &[(u16, u32)], bci: u16) -> Option<CodeAddress> {
        table.binary_search_by_key(&bci, |row| row.0).ok().map(|at| self.start + table[at].1)
    }

    pub(crate) fn baseline_site(&self, return_address: usize) -> Option<BaselineSite> {
        let CodeKind::Baseline(BaselineTables { sites, .. }) = &self.kind else { return None };
        let offset = return_address as u32 - self.start;
        sites.binary_search_by_key(&offset, |site| site.return_offset).ok().map(|at| sites[at])
    }

    pub(crate) fn optimized_site(&self, return_address: usize) -> Option<&Site> {
        let (sites, offset) = (&self.optimized()?.tables.sites, return_address as u32 - self.start);
        sites.binary_search_by_key(&offset, |site| site.return_offset).ok().map(|at| &sites[at])
    }

    /// Puts the code to use. Tier 2 code goes through [`crate::hierarchy::Hierarchy::install`].
    pub fn install_baseline(&'static self) {
        assert!(self.optimized().is_none());
        self.install();
    }

    /// Gives the tier 2 code that this takes the place of.
    pub(crate) fn install(&'static self) -> Option<&'static Self> {
        self.method.prepare();
        self.constants().iter().for_each(Root::make_conditional);
        let mut installed = self.method.history().installed.lock();
        let replaced = self.optimized().and_then(|code| installed.optimized_for(code.osr_bci, code.copy));
        match self.kind {
            CodeKind::Baseline(_) => {
                installed.baseline.replace(self).inspect(|replaced| replaced.is_retired.store(true, Ordering::Release));
            }
            CodeKind::Optimized(_) => installed.optimized.insert(0, self),
        }
        self.copy().inspect(|copy| copy.set_code(Some(self)));
        installed.update_entry(self.method);
        replaced
    }

    pub(crate) fn constants(&self) -> &[Root] {
        self.optimized().map_or(&[], |optimized| &optimized.constants)
    }

    pub(crate) fn has_lost_a_constant(&self) -> bool {
        self.constants().iter().any(|constant| vm().heap.roots().get(constant.slot()) == 0)
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Acquire)
    }

    pub(crate) fn is_replaced(&self) -> bool {
        self.is_replaced.load(Ordering::Relaxed)
    }

    /// Stops new activations; those that are running go on. False if that was done before.
    pub(crate) fn uninstall(&self) -> bool {
        if self.is_retired.swap(true, Ordering::AcqRel) {
            return false;
        }
        let mut installed = self.method.history().installed.lock();
        installed.optimized.retain(|&code| code != self);
        installed.baseline.take_if(|code| *code == self);
        self.copy().inspect(|copy| copy.set_code(installed.optimized_for(None, Some(copy))));
        if !installed.is_dormant {
            installed.update_entry(self.method);
        }
        true
    }

    fn retire(&'static self, trap: Option<TrapReason>) -> bool {
        self.uninstall().then(|| vm().policy.retired(self, trap)).is_some()
    }

    pub(crate) fn retire_for_unloading(&'static self) {
        if self.uninstall() && !self.method.class().is_unloading() {
            vm().policy.evicted(self);
            self.report_invalidation(InvalidateReason::Unloaded, 0);
        }
    }

    /// Retires code whose guess failed. Its other frames are still right, and trap by themselves.
    pub(crate) fn retire_after_trap(&'static self, reason: TrapReason) {
        if self.retire(Some(reason)) {
            self.report_invalidation(InvalidateReason::Trap(reason), 0);
        }
    }

    pub(crate) fn report_invalidation(&self, reason: InvalidateReason, frames: u32) {
        if vm().events.wants(Topic::Compilation) {
            let (method, osr_bci) = (self.method.event_name(), self.osr_bci());
            vm().events.emit(Event::Invalidate(Invalidate { method, address: self.start, osr_bci, reason, frames }));
        }
    }
}

impl Thread {
    /// Takes code out of use for which there is better. Its frames deoptimize, or a long loop would stay in it.
    pub(crate) fn leave_replaced(&mut self, code: &'static CompiledCode) {
        if !code.uninstall() {
            return;
        }
        code.is_replaced.store(true, Ordering::Relaxed);
        let mut frames = 0;
        self.stop_the_world(|_, world| {
            stack::redirect_frames(world, |other| {
                frames += u32::from(other == code);
                other == code
            });
        });
        code.report_invalidation(InvalidateReason::Replaced, frames);
    }

    /// Retires code whose assumptions no longer hold, and has each of its frames deoptimize when it next runs.
    pub(crate) fn invalidate(&mut self, broken: Vec<(&'static CompiledCode, InvalidateReason)>) {
        if broken.is_empty() {
            return;
        }
        let was_in_use: Vec<bool> = broken.iter().map(|(code, _)| code.retire(None)).collect();
        let mut frames = vec![0; broken.len()];
        self.stop_the_world(|_, world| {
            stack::redirect_frames(world, |code| {
                let index = broken.iter().position(|&(other, _)| other == code);
                index.inspect(|&index| frames[index] += 1).is_some()
            });
        });
        for (((code, reason), was_in_use), frames) in broken.into_iter().zip(was_in_use).zip(frames) {
            if was_in_use || frames > 0 {
                code.report_invalidation(reason, frames);
            }
        }
    }
}
