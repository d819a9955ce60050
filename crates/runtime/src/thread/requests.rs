//! `Thread.stop`, `Thread.suspend` and faults in mapped files. A thread heeds them at its next poll, or when its
//! native method returns.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Stopped, Thread, ThreadState};
use crate::{JResult, Obj};

#[derive(Default)]
pub(crate) struct Requests {
    /// A root; 0 if there is none to throw.
    pub exception: Cell<usize>,
    is_suspended: AtomicBool,
    has_faulted: AtomicBool,
}

impl Requests {
    #[inline]
    pub fn any(&self) -> bool {
        self.exception.get() != 0 || self.is_suspended.load(Ordering::SeqCst) || self.has_faulted.load(Ordering::SeqCst)
    }
}

impl Stopped<'_> {
    /// Makes `thread` throw, and ends any sleep or wait that it is in.
    pub fn send_exception(&self, thread: &ThreadState, exception: Obj<'_>) {
        thread.requests.exception.set(exception.address());
        thread.interrupt();
    }

    pub fn suspend(&self, thread: &ThreadState) {
        thread.requests.is_suspended.store(true, Ordering::SeqCst);
    }
}

impl ThreadState {
    /// Called by the thread's own signal handler.
    pub(crate) fn note_memory_fault(&self) {
        self.requests.has_faulted.store(true, Ordering::SeqCst);
        self.abi.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }

    pub fn resume_suspended(&self) {
        self.requests.is_suspended.store(false, Ordering::SeqCst);
        self.poke();
    }

    pub fn is_suspended(&self) -> bool {
        self.requests.is_suspended.load(Ordering::SeqCst)
    }
}

impl Thread {
    #[inline]
    pub(crate) fn heed_requests(&mut self) -> JResult<()> {
        if self.requests.any() { self.heed() } else { Ok(()) }
    }

    pub(crate) fn wait_while_suspended(&mut self) {
        let state = self.state();
        while self.is_suspended() {
            self.blocking(|| state.wait_for_poke());
        }
    }

    #[cold]
    fn heed(&mut self) -> JResult<()> {
        self.wait_while_suspended();
        if self.requests.has_faulted.swap(false, Ordering::SeqCst) {
            let message =
                "a fault occurred in a recent unsafe memory access operation, as when a mapped file has shrunk";
            return Err(self.throw("java/lang/InternalError", message));
        }
        // SAFETY: the slot is a root.
        match self.handle_of(unsafe { self.object_at(self.requests.exception.take()) }) {
            Some(exception) => Err(self.throw_object(exception)),
            None => Ok(()),
        }
    }

    /// The slow path of a poll. A request keeps polls slow until it has been heeded.
    pub(crate) fn poll_and_heed(&mut self) -> JResult<()> {
        self.poll();
        let result = self.heed_requests();
        // A safepoint that begins meanwhile sets its flag first and the limit second, so one of the two is seen.
        self.abi.stack_limit.store(self.stack_limit, Ordering::SeqCst);
        if crate::vm().world.is_stopping() || self.requests.any() {
            self.abi.stack_limit.store(usize::MAX, Ordering::SeqCst);
        }
        result
    }
}
