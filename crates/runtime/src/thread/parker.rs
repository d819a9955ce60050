//! Sleeping, parking and waiting, and the interrupts that end them.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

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

#[derive(Default)]
pub(crate) struct Parker {
    signals: Mutex<Signals>,
    changed: Condvar,
}

#[derive(Default)]
struct Signals {
    /// `LockSupport`'s permit.
    permit: bool,
    /// The thread should look again at whatever it waits for.
    poked: bool,
}

impl Parker {
    fn signal(&self, set: impl FnOnce(&mut Signals)) {
        set(&mut self.signals.lock());
        self.changed.notify_one();
    }

    /// Waits for a signal, and consumes it.
    fn wait(&self, deadline: Option<Instant>, signal: fn(&mut Signals) -> &mut bool) {
        let mut signals = self.signals.lock();
        while !std::mem::take(signal(&mut signals)) {
            match deadline {
                None => self.changed.wait(&mut signals),
                Some(deadline) if self.changed.wait_until(&mut signals, deadline).timed_out() => return,
                Some(_) => {}
            }
        }
    }
}

impl ThreadState {
    pub fn unpark(&self) {
        self.parker.signal(|signals| signals.permit = true);
    }

    /// Wakes the thread after its `interrupted` field was set.
    pub fn interrupt(&self) {
        self.parker.signal(|signals| *signals = Signals { permit: true, poked: true });
    }

    pub(crate) fn poke(&self) {
        self.parker.signal(|signals| signals.poked = true);
    }

    pub(super) fn wait_for_poke(&self) {
        self.parker.wait(None, |signals| &mut signals.poked);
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
    pub(crate) fn wait_interruptibly(&mut self, status: i32, timeout: Option<Duration>, is_done: impl Fn() -> bool) {
        let (state, deadline) = (self.state(), deadline_after(timeout));
        self.with_status(status, |t| {
            while !is_done()
                && !t.is_interrupted()
                && t.requests.exception.get() == 0
                && deadline.is_none_or(|deadline| Instant::now() < deadline)
            {
                t.blocking(|| state.parker.wait(deadline, |signals| &mut signals.poked));
            }
        });
    }

    /// `Thread.sleep`
    pub fn sleep(&mut self, duration: Duration) -> JResult<()> {
        self.wait_interruptibly(status::SLEEPING, Some(duration), || false);
        self.check_interrupt(Some("sleep interrupted"))
    }

    /// `Unsafe.park`
    pub fn park(&mut self, timeout: Option<Duration>) {
        if std::mem::take(&mut self.parker.signals.lock().permit) || self.is_interrupted() {
            return;
        }
        let (state, deadline) = (self.state(), deadline_after(timeout));
        let status = if timeout.is_some() { status::TIMED_PARKED } else { status::PARKED };
        self.with_status(status, |t| t.blocking(|| state.parker.wait(deadline, |signals| &mut signals.permit)));
    }
}
