//! The list of threads, and stopping them all at a safepoint.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::spin::spin_until;
use super::{Thread, ThreadState};
use crate::{Obj, vm};

const SHORT_PAUSE: Duration = Duration::from_micros(200);

#[derive(Default)]
pub struct World {
    /// Held for the whole of a safepoint, so it is taken only in safe regions.
    threads: Mutex<Vec<Arc<ThreadState>>>,
    is_stopping: AtomicBool,
    gate: Mutex<()>,
    restarted: Condvar,
    attached: AtomicU32,
    spinners: AtomicUsize,
    last_pause_was_long: AtomicBool,
}

impl World {
    /// Returns a non-zero seed that is the same in every run, so that identity hashes repeat.
    pub(super) fn add(&self, state: &Arc<ThreadState>) -> u32 {
        self.threads.lock().push(state.clone());
        self.attached.fetch_add(1, Ordering::Relaxed).wrapping_add(1).wrapping_mul(0x9e37_79b9) | 1
    }

    pub(super) fn remove(&self, state: &ThreadState) {
        self.threads.lock().retain(|other| !std::ptr::eq(&**other, state));
    }

    #[inline]
    pub(super) fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }

    /// Many pauses take less time than waking from sleep does. One core is left to the thread that does the work.
    pub(crate) fn spin_through_pause(&self, is_over: impl Fn() -> bool) {
        if self.spinners.fetch_add(1, Ordering::Relaxed) + 1 < rung_heap::cores()
            && !self.last_pause_was_long.load(Ordering::Relaxed)
        {
            spin_until(SHORT_PAUSE, is_over);
        }
        self.spinners.fetch_sub(1, Ordering::Relaxed);
    }

    #[cold]
    pub(super) fn wait_for_restart(&self) {
        self.spin_through_pause(|| !self.is_stopping());
        self.restarted.wait_while(&mut self.gate.lock(), |()| self.is_stopping());
    }
}

/// Proof that every thread but the current one is at a safepoint.
pub struct Stopped<'w>(&'w [Arc<ThreadState>]);

impl<'w> Stopped<'w> {
    /// All threads, the current one included.
    pub fn threads(&self) -> impl Iterator<Item = &'w Arc<ThreadState>> + use<'w> {
        self.0.iter()
    }

    pub fn allocated_by(&self, thread: &ThreadState) -> usize {
        crate::Heap::allocated_by(&thread.abi)
    }

    /// The `java.lang.Thread` of a stopped thread.
    pub fn object_of<'t>(&self, _: &'t Thread, thread: &ThreadState) -> Option<Obj<'t>> {
        // SAFETY: the slot is a root, and its owner is stopped.
        unsafe { Obj::from_address(thread.abi.thread_object.get()) }
    }
}

impl Thread {
    /// Runs `operation` while all other threads are at a safepoint. It must not run Java code, allocate or block.
    pub fn stop_the_world<R>(&mut self, operation: impl FnOnce(&mut Self, &Stopped<'_>) -> R) -> R {
        let world = &vm().world;
        let threads = self.blocking(|| world.threads.lock());
        let started = Instant::now();
        world.is_stopping.store(true, Ordering::SeqCst);
        for thread in threads.iter() {
            thread.abi.stack_limit.store(usize::MAX, Ordering::SeqCst);
        }
        for thread in threads.iter().filter(|&thread| !std::ptr::eq(&**thread, &**self)) {
            wait_until(|| thread.is_safe.load(Ordering::SeqCst));
        }
        let result = operation(self, &Stopped(&threads));
        for thread in threads.iter() {
            if !thread.requests.any() {
                thread.abi.stack_limit.store(thread.stack_limit, Ordering::Relaxed);
            }
        }
        world.last_pause_was_long.store(started.elapsed() > SHORT_PAUSE, Ordering::Relaxed);
        let _gate = world.gate.lock();
        world.is_stopping.store(false, Ordering::SeqCst);
        world.restarted.notify_all();
        result
    }
}

/// Threads arrive within microseconds unless they are off their cores, so spin briefly and then give way.
fn wait_until(condition: impl Fn() -> bool) {
    let mut attempts = 0u32;
    while !condition() {
        attempts = attempts.saturating_add(1);
        match attempts {
            0..200 => std::hint::spin_loop(),
            200..220 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(20)),
        }
    }
}
