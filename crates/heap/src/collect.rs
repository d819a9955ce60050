//! One stop of the world: which collections run, and how the heap is sized after them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rung_events::{Gc, GcCause, GcKind};

use crate::config::MIB;
use crate::heap::State;
use crate::prefault::Prefault;
use crate::references::Discovery;
use crate::roots::RootSet;
use crate::spaces::Spaces;
use crate::stress::Stress;
use crate::verify::Verifier;
use crate::{Heap, Roots, compact, mark, scavenge, stress};

/// An unused soft reference is kept this long for each megabyte of free heap.
const SOFT_MILLIS_PER_FREE_MIB: i64 = 1000;

/// About what it takes to stop and wake one more running thread, which the collector cannot time.
const PAUSE_PER_THREAD: Duration = Duration::from_micros(50);

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub cause: GcCause,
    /// What to allocate afterwards; may be 0.
    pub bytes: usize,
    /// Whether to allocate it in the old space.
    pub old: bool,
    /// A monotonic clock. The caller stores it in `SoftReference.clock` afterwards.
    pub now_ms: i64,
}

#[derive(Debug)]
pub struct Collection {
    /// Uninitialized memory, as from [`Heap::allocate`]. `None` if none was asked for, or if the heap is exhausted.
    pub allocated: Option<usize>,
    pub events: Vec<Gc>,
}

impl Heap {
    /// Collects, ever more thoroughly, until the request fits, and allocates it.
    ///
    /// # Safety
    /// No other thread uses the heap, and all buffers are retired. `roots` and the root table hold every reference
    /// from outside, each the address of an object; objects are well formed, and cards are marked.
    pub unsafe fn collect(&self, request: Request, roots: &mut dyn Roots) -> Collection {
        let state = &mut *self.state.lock();
        state.spaces.eden.top = self.eden.top.load(Relaxed);
        state.spaces.open_for_collection();
        let old_before = state.spaces.old.used_bytes();
        let mut pending = self.pending.load(Relaxed);
        let roots = RootSet { runtime: roots, table: self.roots(), pending: &mut pending };
        let mut pause = Pause { state, roots, request, events: Vec::new() };
        let fits = pause.make_room();
        let Pause { events, .. } = pause;
        self.pending.store(pending, Relaxed);
        self.collections.fetch_add(1, Relaxed);
        state.soft_clock = request.now_ms;

        let bytes = if fits { request.bytes } else { 0 };
        let other_threads = self.retired_buffers.swap(0, Relaxed).saturating_sub(1);
        if request.cause == GcCause::Allocation && state.stress.is_none() {
            let pause =
                events.iter().map(|event| event.pause).sum::<Duration>() + PAUSE_PER_THREAD * other_threads.min(16);
            state.sizing.note_pause(pause, state.spaces.used_bytes());
        }
        state.sizing.fit_eden(state.spaces.used_bytes() + bytes);
        let in_old = request.old || state.is_large(bytes);
        self.eden.open(state, if in_old { 0 } else { bytes });
        let allocated = match bytes {
            0 => None,
            _ if in_old => Some(state.spaces.allocate_old(bytes)),
            _ => self.eden.take(bytes, bytes).map(|(address, _)| address),
        };
        state.give_back_memory(request.cause);
        let goes_on = request.cause == GcCause::Allocation && state.stress.is_none() && state.verifier.is_none();
        state.prefault = goes_on.then(|| state.prefault(old_before)).flatten();
        Collection { allocated, events }
    }
}

/// Exists only within [`Heap::collect`], whose conditions its methods rely on.
struct Pause<'a> {
    state: &'a mut State,
    roots: RootSet<'a>,
    request: Request,
    events: Vec<Gc>,
}

impl Pause<'_> {
    fn make_room(&mut self) -> bool {
        let (kind, cause) = self.first_step();
        self.run(kind, cause);
        if !self.fits() && kind == GcKind::Young {
            self.run(GcKind::Full, cause);
        }
        // Soft references are cleared even for a request that could never fit, as Java promises.
        if !self.fits() && cause != GcCause::LastResort {
            self.run(GcKind::Full, GcCause::LastResort);
        }
        self.fits()
    }

    fn fits(&self) -> bool {
        self.request.bytes == 0 || self.state.sizing.can_hold(self.state.spaces.used_bytes() + self.request.bytes)
    }

    fn first_step(&mut self) -> (GcKind, GcCause) {
        let Request { cause, bytes, old, .. } = self.request;
        let old_bytes = self.state.spaces.old.used_bytes();
        let growth = if old || self.state.is_large(bytes) { bytes } else { 0 };
        if matches!(cause, GcCause::Requested | GcCause::Metadata | GcCause::LastResort)
            || old_bytes + growth > self.state.sizing.old_limit
        {
            return (GcKind::Full, cause);
        }
        match self.state.stress.as_mut().map(|stress| stress.wants_full(old_bytes)) {
            Some(true) => (GcKind::Full, GcCause::Stress),
            Some(false) => (GcKind::Young, GcCause::Stress),
            None => (GcKind::Young, cause),
        }
    }

    fn run(&mut self, kind: GcKind, cause: GcCause) {
        let old = self.state.spaces.old.used();
        self.verify("before", kind, old.start);
        let started = Instant::now();
        let (used_before, ranges_before) = (self.state.spaces.used_bytes(), self.state.spaces.used_ranges());
        match kind {
            GcKind::Young => self.collect_young(),
            GcKind::Full => self.collect_all(cause),
        }
        self.roots.table.forget_promoted();
        let State { spaces, sizing, .. } = &mut *self.state;
        let pause = started.elapsed();
        let used_after = spaces.used_bytes();
        let capacity = sizing.committed_bytes(spaces.old.used_bytes()).max(used_after) as u64;
        self.events.push(Gc {
            kind,
            cause,
            used_before: used_before as u64,
            used_after: used_after as u64,
            capacity,
            pause,
        });

        if self.state.stress.is_some() || self.state.verifier.is_some() {
            for range in ranges_before {
                // SAFETY: all that was in use above the old space's top has been moved away.
                unsafe { stress::poison(range.start.max(self.state.spaces.old.top)..range.end) };
            }
        }
        // The next check reads all of the old space again, so after a young collection the promoted objects suffice.
        self.verify("after", kind, if kind == GcKind::Young { old.end } else { old.start });
    }

    fn collect_young(&mut self) {
        let State { spaces, sizing, layout, teamwork, stress, .. } = &mut *self.state;
        // Helpers leave gaps between their buffers.
        let young_bytes = spaces.eden.used_bytes() + spaces.from.used_bytes();
        let has_slack = spaces.used_bytes() + young_bytes / 2 + MIB <= sizing.max_bytes;
        let helpers = if has_slack { stress.as_ref().map_or_else(|| teamwork.helpers(), Stress::helpers) } else { 0 };
        let (started, old_before) = (Instant::now(), spaces.old.top);
        // SAFETY: `collect`'s conditions; and sizing keeps all spaces together within the old space's reservation.
        let ages = unsafe { scavenge::scavenge(spaces, &mut self.roots, *layout, sizing.tenuring(), helpers) };
        teamwork.note(helpers, spaces.old.top - old_before + spaces.from.used_bytes(), started.elapsed());
        sizing.note_survivors(&ages);
    }

    fn collect_all(&mut self, cause: GcCause) {
        let keep_soft_since = if cause == GcCause::LastResort { i64::MAX } else { self.state.oldest_kept_soft_use() };
        let State { spaces, live, sizing, layout, verifier, .. } = &mut *self.state;
        verifier.iter_mut().for_each(Verifier::forget_old_objects);
        let old_before = spaces.old.used_bytes();
        spaces.cards.open_all();
        spaces.used_ranges().iter().for_each(|range| live.prepare(range));
        // SAFETY: `collect`'s conditions; and the VM starts only on processors with `popcnt`.
        unsafe {
            mark::mark(live, &mut self.roots, Discovery::new(*layout, keep_soft_since));
            compact::compact(spaces, live, &mut self.roots, *layout);
        }
        let with_request = spaces.used_bytes() + self.request.bytes;
        sizing.limit_old(if sizing.can_hold(with_request) { with_request } else { spaces.used_bytes() }, old_before);
    }

    fn verify(&mut self, moment: &str, kind: GcKind, first_old: usize) {
        if let Some(verifier) = &mut self.state.verifier
            && let Err(fault) = verifier.verify(&self.state.spaces, &mut self.roots, self.state.layout, first_old)
        {
            panic!("the heap is corrupt {moment} a {kind:?} collection: {fault}");
        }
    }
}

impl State {
    fn oldest_kept_soft_use(&self) -> i64 {
        let free_mib = (self.sizing.max_bytes - self.spaces.old.used_bytes()) / MIB;
        self.soft_clock - free_mib as i64 * SOFT_MILLIS_PER_FREE_MIB
    }

    /// Expects the next collection to copy as much to each space as the last one did.
    fn prefault(&mut self, old_before: usize) -> Option<Prefault> {
        let State { spaces: Spaces { old, eden, from, to, .. }, sizing, .. } = self;
        let promoted = old.used_bytes().saturating_sub(old_before).min(sizing.eden_bytes);
        Prefault::start([
            eden.claim_fresh(sizing.eden_bytes),
            to.claim_fresh(from.used_bytes().min(sizing.tenuring().survivor_bytes)),
            old.claim_fresh((old.used_bytes() + promoted).min(sizing.old_limit)),
        ])
    }

    /// Keeps the pages that the program will soon touch again; after `System.gc()`, only eden's.
    fn give_back_memory(&mut self, cause: GcCause) {
        let (spaces, sizing) = (&mut self.spaces, &self.sizing);
        let keeps = usize::from(cause != GcCause::Requested);
        spaces.old.trim(&spaces.memory, keeps * sizing.old_limit);
        spaces.eden.trim(&spaces.memory, sizing.eden_bytes);
        spaces.from.trim(&spaces.memory, keeps * sizing.tenuring().survivor_bytes);
        spaces.to.trim(&spaces.memory, keeps * sizing.tenuring().survivor_bytes);
    }
}
