//! The heap as running threads see it: allocation and figures.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rung_abi::thread::Thread;

use crate::live_map::LiveMap;
use crate::prefault::Prefault;
use crate::sizing::Sizing;
use crate::spaces::Spaces;
use crate::stress::Stress;
use crate::teamwork::Teamwork;
use crate::verify::Verifier;
use crate::{HeapConfig, HeapError, ReferenceLayout, RootTable};

/// A thread's buffers double from the smallest to the largest, so an idle thread wastes little.
const SMALLEST_BUFFER: usize = 2 << 10;
const LARGEST_BUFFER: usize = 512 << 10;
const BUFFERS_PER_EDEN: usize = 32;
/// An object that takes more than this share of eden goes straight to the old space.
const LARGE_OBJECTS_PER_EDEN: usize = 4;

/// The one heap of a process. Sizes given to it are multiples of 8.
#[derive(Debug)]
pub struct Heap {
    pub(crate) eden: Eden,
    pub(crate) state: Mutex<State>,
    pub(crate) collections: AtomicU64,
    /// The head of the list of references that await the reference handler, or 0.
    pub(crate) pending: AtomicUsize,
    /// Since the last collection; it tells how many threads are at work.
    pub(crate) retired_buffers: AtomicU32,
    roots: RootTable,
    max_bytes: usize,
}

/// What allocation reads without a lock. All but `top` change only while the world is stopped.
#[derive(Debug, Default)]
pub(crate) struct Eden {
    pub top: AtomicUsize,
    end: AtomicUsize,
    largest_object: AtomicUsize,
    largest_buffer: AtomicUsize,
}

impl Eden {
    /// Takes `most` bytes, or all that is left if that is at least `least`.
    pub fn take(&self, least: usize, most: usize) -> Option<(usize, usize)> {
        let end = self.end.load(Relaxed);
        let start = self.top.fetch_update(Relaxed, Relaxed, |top| (least <= end - top).then(|| end.min(top + most)));
        start.ok().map(|start| (start, most.min(end - start)))
    }

    /// Starts the empty eden, with room for at least `wanted` bytes if they are not large.
    pub fn open(&self, state: &mut State, wanted: usize) {
        let capacity = state.sizing.eden_bytes;
        let usable = state.stress.as_mut().map_or(capacity, |stress| capacity.min(wanted + stress.next_interval()));
        state.spaces.close_free_memory(self.top.load(Relaxed).max(state.spaces.eden.start), usable);
        let start = state.spaces.eden.start;
        self.top.store(start, Relaxed);
        self.end.store(start + usable, Relaxed);
        self.largest_object.store(capacity / LARGE_OBJECTS_PER_EDEN, Relaxed);
        self.largest_buffer.store((usable / BUFFERS_PER_EDEN).min(LARGEST_BUFFER) & !7, Relaxed);
    }
}

#[derive(Debug)]
pub(crate) struct State {
    pub spaces: Spaces,
    pub live: LiveMap,
    pub sizing: Sizing,
    pub teamwork: Teamwork,
    pub stress: Option<Stress>,
    pub verifier: Option<Verifier>,
    pub prefault: Option<Prefault>,
    pub layout: ReferenceLayout,
    /// The time of the last collection, which is what `SoftReference.clock` holds.
    pub soft_clock: i64,
}

impl State {
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > self.sizing.eden_bytes / LARGE_OBJECTS_PER_EDEN
    }
}

/// The spaces, as the management beans show them.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub eden: SpaceUsage,
    pub survivor: SpaceUsage,
    pub old: SpaceUsage,
}

#[derive(Clone, Copy, Debug)]
pub struct SpaceUsage {
    pub used: usize,
    pub committed: usize,
}

impl Heap {
    /// Maps the heap, the card table and the root table at their fixed addresses.
    pub fn new(config: HeapConfig) -> Result<Self, HeapError> {
        let (initial_bytes, max_bytes) = config.sizes()?;
        let sizing = Sizing::new(initial_bytes, max_bytes);
        let spaces = Spaces::new(max_bytes, sizing.largest_eden(), sizing.largest_survivor(), config.verify)?;
        let roots = RootTable::new(spaces.young.start)?;
        let mut state = State {
            live: LiveMap::new(spaces.young.end)?,
            spaces,
            sizing,
            teamwork: Teamwork::default(),
            stress: config.stress.then(Stress::default),
            verifier: config.verify.then(Verifier::default),
            prefault: None,
            layout: ReferenceLayout::default(),
            soft_clock: 0,
        };
        let eden = Eden::default();
        eden.open(&mut state, 0);
        let (collections, pending, retired_buffers) = Default::default();
        Ok(Self { eden, state: Mutex::new(state), collections, pending, retired_buffers, roots, max_bytes })
    }

    /// Lets the heap make quiet parts of the card table read-only, so that young collections can pass them by.
    ///
    /// # Safety
    /// From now on `SIGSEGV` has a handler that first tries [`crate::open_guarded_cards`].
    pub unsafe fn guard_quiet_cards(&self) {
        self.state.lock().spaces.cards.start_guarding();
    }

    /// Call it before the first reference object is made.
    pub fn set_reference_layout(&self, layout: ReferenceLayout) {
        self.state.lock().layout = layout;
    }

    /// Uninitialized memory, which must hold an object by the next safepoint. Until then, stores into it need no
    /// card marks. Never collects: `None` asks the caller to.
    #[inline]
    pub fn allocate(&self, thread: &Thread, bytes: usize) -> Option<usize> {
        let top = thread.tlab_top.get();
        if bytes <= thread.tlab_end.get() - top {
            thread.tlab_top.set(top + bytes);
            return Some(top);
        }
        self.allocate_outside_buffer(thread, bytes)
    }

    fn allocate_outside_buffer(&self, thread: &Thread, bytes: usize) -> Option<usize> {
        let buffer_bytes =
            (thread.tlab_bytes.get() * 2).max(SMALLEST_BUFFER).min(self.eden.largest_buffer.load(Relaxed));
        let rest = thread.tlab_end.get() - thread.tlab_top.get();
        let (address, taken) = if bytes > self.eden.largest_object.load(Relaxed) {
            (self.allocate_old(bytes)?, bytes)
        } else if rest > buffer_bytes / 16 {
            // The buffer is too good to drop.
            self.eden.take(bytes, bytes)?
        } else {
            let (start, taken) = self.eden.take(bytes, bytes + buffer_bytes)?;
            thread.taken_bytes.set(Self::allocated_by(thread));
            thread.tlab_top.set(start + bytes);
            thread.tlab_end.set(start + taken);
            thread.tlab_bytes.set(buffer_bytes);
            (start, taken)
        };
        thread.taken_bytes.set(thread.taken_bytes.get() + taken);
        Some(address)
    }

    /// As [`Self::allocate`], for objects that are known to live long.
    pub fn allocate_old(&self, bytes: usize) -> Option<usize> {
        let State { spaces, sizing, .. } = &mut *self.state.lock();
        sizing.admits_old(spaces.old.used_bytes() + bytes, spaces.from.used_bytes()).then(|| spaces.allocate_old(bytes))
    }

    /// As [`Self::allocate`], for a thread that may not collect: it lets the old space grow up to the heap's maximum.
    pub fn allocate_past_limit(&self, bytes: usize) -> Option<usize> {
        let State { spaces, sizing, .. } = &mut *self.state.lock();
        sizing.has_room(spaces.old.used_bytes() + bytes, spaces.from.used_bytes()).then(|| spaces.allocate_old(bytes))
    }

    /// Call it for every thread before [`Self::collect`], and when a thread ends.
    pub fn retire_buffer(&self, thread: &Thread) {
        self.retired_buffers.fetch_add(u32::from(thread.tlab_end.get() != 0), Relaxed);
        thread.taken_bytes.set(Self::allocated_by(thread));
        thread.tlab_top.set(0);
        thread.tlab_end.set(0);
        thread.tlab_bytes.set(thread.tlab_bytes.get() / 16 * 8);
    }

    /// All bytes that [`Self::allocate`] and generated code have given to a thread.
    pub fn allocated_by(thread: &Thread) -> usize {
        thread.taken_bytes.get() - (thread.tlab_end.get() - thread.tlab_top.get())
    }

    /// The number of calls of [`Self::collect`] so far.
    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    pub fn has_pending_references(&self) -> bool {
        self.pending.load(Relaxed) != 0
    }

    /// The references that await the reference handler, chained through `discovered`; 0 if there are none.
    pub fn take_pending_references(&self) -> usize {
        self.pending.swap(0, Relaxed)
    }

    pub fn usage(&self) -> Usage {
        let State { spaces, sizing, .. } = &*self.state.lock();
        let eden = SpaceUsage { used: self.eden.top.load(Relaxed) - spaces.eden.start, committed: sizing.eden_bytes };
        let (survived, old_used) = (spaces.from.used_bytes(), spaces.old.used_bytes());
        let rest = sizing.committed_bytes(old_used).saturating_sub(eden.committed + survived);
        Usage {
            eden,
            survivor: SpaceUsage { used: survived, committed: survived },
            old: SpaceUsage { used: old_used, committed: rest.max(old_used) },
        }
    }

    /// The used part of the old space, which has no gaps.
    pub fn old_objects(&self) -> std::ops::Range<usize> {
        self.state.lock().spaces.old.used()
    }

    /// Allocation buffers count as used.
    pub fn used_bytes(&self) -> usize {
        let Usage { eden, survivor, old } = self.usage();
        eden.used + survivor.used + old.used
    }

    /// The size that the heap may reach before it next decides to grow.
    pub fn committed_bytes(&self) -> usize {
        let Usage { eden, survivor, old } = self.usage();
        eden.committed + survivor.committed + old.committed
    }

    pub fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    #[inline]
    pub fn roots(&self) -> &RootTable {
        &self.roots
    }
}
