//! The part of a thread that generated code reads, through `r15`.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;

/// Entries that the lock stack holds; further locks are inflated.
pub const LOCK_STACK_CAPACITY: usize = 16;
/// Added to a lock stack entry that locks again an object that a lower entry holds.
pub const RECURSIVE_LOCK: usize = 1;

/// Only the thread itself touches the `Cell` fields, or a thread that has stopped it at a safepoint.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Thread {
    /// Method entries and back edges take their slow path when the stack pointer is at or below this, unsigned.
    /// It is `usize::MAX` while the thread is wanted at a safepoint.
    pub stack_limit: AtomicUsize,
    /// The allocation buffer: an object fits if `tlab_top + size <= tlab_end`. Its contents are garbage.
    pub tlab_top: Cell<usize>,
    pub tlab_end: Cell<usize>,
    /// The exception in flight, or 0.
    pub pending_exception: Cell<usize>,
    /// The frame pointer of the newest exit frame while Rust runs on behalf of Java code. Stale while Java code runs.
    pub last_frame: Cell<usize>,
    /// The `java.lang.Thread`.
    pub thread_object: Cell<usize>,
    /// Operands and result of a register-saving runtime call.
    pub arguments: [Cell<u64>; 3],
    pub result: Cell<u64>,
    /// The index in `locks` of the top entry.
    pub lock_count: Cell<usize>,
    /// Objects that this thread holds without a monitor, from index 1; `locks[0]` is always 0.
    ///
    /// To lock when the stack is not full: if the top entry is the object, with or without [`RECURSIVE_LOCK`], push
    /// it with that bit; else swap its lock bits from `UNLOCKED` to `FAST_LOCKED` atomically and push it.
    /// To unlock: if the top entry is the object with that bit, pop; if it is the object, swap `FAST_LOCKED` to
    /// `UNLOCKED` atomically and pop. The runtime takes every other case.
    pub locks: [Cell<usize>; LOCK_STACK_CAPACITY + 1],
    pub resume: Resume,
    /// The heap's own: the size of this thread's last allocation buffer.
    pub tlab_bytes: Cell<usize>,
    /// The heap's own: all bytes that this thread has taken, the unused rest of its buffer included.
    pub taken_bytes: Cell<usize>,
    pub monitors: MonitorCache,
}

/// The inflated locks that a thread has used since the last collection, by [`Self::index_of`] their objects.
///
/// To lock one, swap its word from 0 to the thread's address atomically; to unlock it, swap it back. If a swap fails,
/// or the object is not listed, the runtime takes over.
#[repr(C)]
#[derive(Debug, Default)]
pub struct MonitorCache {
    pub objects: [Cell<usize>; Self::ENTRIES],
    /// The address of each monitor's word.
    pub words: [Cell<usize>; Self::ENTRIES],
}

impl MonitorCache {
    const ENTRIES: usize = 16;
    /// An object's address under this mask is the offset of its entry in both arrays.
    pub const OFFSET_MASK: usize = (Self::ENTRIES - 1) * size_of::<usize>();

    pub fn index_of(object: usize) -> usize {
        (object & Self::OFFSET_MASK) / size_of::<usize>()
    }
}

/// Where the thread goes after [`crate::calls::RuntimeCall::Deoptimize`].
///
/// The stub sets `rsp` to `stack_pointer`, copies `words` words from `image` to there, lowest address first, sets
/// `rbp` to `frame_pointer` and `rax` to `result`, and jumps to `target`.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Resume {
    pub image: Cell<usize>,
    pub words: Cell<usize>,
    pub stack_pointer: Cell<usize>,
    pub frame_pointer: Cell<usize>,
    pub result: Cell<u64>,
    pub target: Cell<usize>,
}
