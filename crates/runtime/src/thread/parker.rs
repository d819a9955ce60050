//! Sleeping, parking and waiting, and the interrupts that end them.

use std::sync::atomic::{AtomicU32, Ordering::*};
use std::time::{Duration, Instant};

use super::spin::SpinHistory;
use super::{Thread, ThreadState};
use crate::JResult;
use crate::known::{THREAD_INTERRUPTED, THREAD_STATUS};

/// Values of `Thread.threadStatus`, which are JVMTI's thread states.
pub mod status {
    pub const TERMINATED: i32 = 0x2;
    pub const RUNNABLE: i32 = 0x5;
    pub const SLEEPING: i32 = 0xe1;
    pub const WAITING: i32 = 0x191;
    pub const TIMED_WAITING: i32 = 0x1a1;
    pub const PARKED: i32 = 0x291;
    pub const TIMED_PARKED: i32 = 0x2a1;
    pub const BLOCKED: i32 = 0x401;
}

/// `LockSupport`'s permit.
const PERMIT: u32 = 1;
/// The thread should look again at whatever it waits for.
const POKED: u32 = 2;
const ASLEEP: u32 = 4;

/// Any thread may signal; only its own thread waits.
#[derive(Default)]
pub(crate) struct Parker {
    signals: AtomicU32,
    history: SpinHistory,
}

impl Parker {
    fn signal(&self, signals: u32) {
        let (Ok(before) | Err(before)) = self.signals.fetch_update(SeqCst, SeqCst, |all| Some(all & !ASLEEP | signals));
        if before & ASLEEP != 0 {
            self.futex(libc::FUTEX_WAKE, 1, None);
        }
    }

    fn take(&self, signal: u32) -> bool {
        self.signals.fetch_and(!(signal | ASLEEP), SeqCst) & signal != 0
    }

    /// Waits for a signal, and consumes it.
    fn wait(&self, deadline: Option<Instant>, signal: u32) {
        self.history.spin(deadline, || self.signals.load(Relaxed) & signal != 0);
        while !self.take(signal) {
            let timeout = deadline.map(|deadline| deadline - Instant::now());
            if timeout == Some(Duration::ZERO) {
                return;
            }
            let signals = self.signals.fetch_or(ASLEEP, SeqCst);
            if signals & signal == 0 {
                self.futex(libc::FUTEX_WAIT, signals | ASLEEP, timeout);
            }
        }
    }

    fn futex(&self, operation: i32, value: u32, timeout: Option<Duration>) {
        let timeout = timeout.map(|it| libc::timespec { tv_sec: it.as_secs() as _, tv_nsec: it.subsec_nanos().into() });
        let (word, operation) = (self.signals.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG);
        // SAFETY: the word and the timeout outlive the call, which writes neither.
        unsafe { libc::syscall(libc::SYS_futex, word, operation, value, timeout.as_ref()) };
    }
}

impl ThreadState {
    pub fn unpark(&self) {
        self.parker.signal(PERMIT);
    }

    /// Wakes the thread after its `interrupted` field was set.
    pub fn interrupt(&self) {
        self.parker.signal(PERMIT | POKED);
    }

    pub(crate) fn poke(&self) {
        self.parker.signal(POKED);
    }

    pub(crate) fn wait_for_poke(&self) {
        self.parker.wait(None, POKED);
    }
}

/// A timeout too long for the clock is none.
fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl Thread {
    pub fn is_interrupted(&self) -> bool {
        self.object().is_some_and(|thread| THREAD_INTERRUPTED.get(thread))
    }

    /// Clears a pending interrupt, and throws for it.
    pub(crate) fn check_interrupt(&mut self, message: Option<&str>) -> JResult<()> {
        let Some(thread) = self.object().filter(|&thread| THREAD_INTERRUPTED.get(thread)) else { return Ok(()) };
        THREAD_INTERRUPTED.set(thread, false);
        Err(self.throw_with("java/lang/InterruptedException", message, None))
    }

    /// Runs `body` with `Thread.getState` telling of it.
    pub(crate) fn with_status<R>(&mut self, status: i32, body: impl FnOnce(&mut Self) -> R) -> R {
        let Some(before) = self.object().map(|thread| THREAD_STATUS.get(thread)) else { return body(self) };
        let set = |t: &Self, status| t.object().into_iter().for_each(|thread| THREAD_STATUS.set(thread, status));
        let counts = &self.statistics;
        if status == status::BLOCKED { &counts.times_blocked } else { &counts.times_waited }.add(1);
        set(self, status);
        let result = body(self);
        set(self, before);
        result
    }

    /// Blocks until `is_done`, an interrupt or the timeout. Whoever makes `is_done` true pokes the thread.
    pub(crate) fn wait_interruptibly(&mut self, timeout: Option<Duration>, is_done: impl Fn(&Self) -> bool) {
        let (state, deadline) = (self.state(), deadline_after(timeout));
        while !is_done(self)
            && !self.is_interrupted()
            && self.requests.exception.get() == 0
            && deadline.is_none_or(|deadline| Instant::now() < deadline)
        {
            self.blocking(|| state.parker.wait(deadline, POKED));
        }
    }

    /// `Thread.sleep`
    pub fn sleep(&mut self, duration: Duration) -> JResult<()> {
        self.with_status(status::SLEEPING, |t| t.wait_interruptibly(Some(duration), |_| false));
        self.check_interrupt(Some("sleep interrupted"))
    }

    /// `Unsafe.park`
    pub fn park(&mut self, timeout: Option<Duration>) {
        if self.parker.take(PERMIT) || self.is_interrupted() {
            return;
        }
        let (state, deadline) = (self.state(), deadline_after(timeout));
        let status = if timeout.is_some() { status::TIMED_PARKED } else { status::PARKED };
        self.with_status(status, |t| t.blocking(|| state.parker.wait(deadline, PERMIT)));
    }
}
