//! What profilers need of the heap.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rung_abi::thread::Thread;

use crate::roots::Extent;
use crate::{Heap, RootTable, Strength};

/// The end of a thread's buffer, which [`Heap::shorten_buffer`] has put out of its reach.
#[derive(Clone, Copy, Debug)]
pub struct HiddenRest {
    start: usize,
    bytes: usize,
    collections: u64,
}

impl Heap {
    /// Lets the thread's buffer hold no more than `room`, so that the allocation which would pass that comes to Rust.
    pub fn shorten_buffer(&self, thread: &Thread, room: usize) -> HiddenRest {
        let bytes = (thread.tlab_end.get() - thread.tlab_top.get()).saturating_sub(room);
        thread.tlab_end.set(thread.tlab_end.get() - bytes);
        thread.taken_bytes.set(thread.taken_bytes.get() - bytes);
        HiddenRest { start: thread.tlab_end.get(), bytes, collections: self.collections() }
    }

    /// Gives the rest back, unless the thread has another buffer by now.
    pub fn restore_buffer(&self, thread: &Thread, rest: HiddenRest) {
        if (thread.tlab_end.get(), self.collections()) == (rest.start, rest.collections) {
            thread.tlab_end.set(rest.start + rest.bytes);
            thread.taken_bytes.set(thread.taken_bytes.get() + rest.bytes);
        }
    }
}

impl RootTable {
    /// `visit` must not use the table, but to read a slot.
    pub fn visit_strong(&self, mut visit: impl FnMut(usize)) {
        self.update(Extent::All, Strength::Strong, |object| {
            visit(object);
            object
        });
    }
}

static HELPER_NANOS: AtomicU64 = AtomicU64::new(0);

/// The processor time that the helpers of young collections have taken.
pub fn helper_time() -> Duration {
    Duration::from_nanos(HELPER_NANOS.load(Relaxed))
}

/// A helper's last act.
pub(crate) fn count_helper_time() {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes its result.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    HELPER_NANOS.fetch_add(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64, Relaxed);
}
