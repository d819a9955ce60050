//! An inflated lock: one word that says who owns it, and two queues.
//!
//! Whoever finds the word 0 may take it, so a running thread overtakes those that sleep. A release wakes one sleeper,
//! the *successor*, and no other until that one has had its try. A notified thread only changes queues, so it is not
//! woken while the notifier still holds the lock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::*};

use parking_lot::Mutex;

use crate::ThreadState;
use crate::thread::spin::retry_with_backoff;

/// Either flag makes the release in generated code fail, which swaps exactly its own thread for 0.
const HAS_SLEEPERS: usize = 1;
const REENTERED: usize = 2;
const FLAGS: usize = HAS_SLEEPERS | REENTERED;
/// The owner of a fast lock that another thread has inflated.
const ANONYMOUS: usize = 4;

#[repr(C)]
#[derive(Default)]
pub(super) struct Monitor {
    /// 0, or an owner and flags. It comes first, for [`rung_abi::thread::MonitorCache`].
    word: AtomicUsize,
    /// How often the owner has entered after the first time; only the owner touches it.
    reentries: AtomicUsize,
    queues: Mutex<Queues>,
}

/// While `entering` is not empty, there is a successor, or the word has [`HAS_SLEEPERS`].
#[derive(Default)]
struct Queues {
    entering: VecDeque<Arc<ThreadState>>,
    waiting: VecDeque<Arc<ThreadState>>,
    has_successor: bool,
}

/// Where a thread is in the queues of the monitor that it awaits. It changes only under their lock.
#[derive(Default)]
pub(crate) struct Place(AtomicU8);

const OUTSIDE: u8 = 0;
const WAITING: u8 = 1;
const ENTERING: u8 = 2;
const SUCCESSOR: u8 = 3;

impl Place {
    fn get(&self) -> u8 {
        self.0.load(Acquire)
    }

    fn set(&self, place: u8) {
        self.0.store(place, Release);
    }

    pub(super) fn is_successor(&self) -> bool {
        self.get() == SUCCESSOR
    }
}

impl Monitor {
    /// 0, [`ANONYMOUS`] or a thread's id.
    pub fn owner(&self) -> usize {
        self.word.load(Relaxed) & !FLAGS
    }

    /// For a monitor that no other thread knows yet.
    pub fn set_anonymous_owner(&self) {
        self.word.store(ANONYMOUS, Relaxed);
    }

    /// Takes over from the anonymous owner, who is the caller.
    pub fn claim(&self, me: usize, reentries: usize) {
        self.word.fetch_xor(ANONYMOUS ^ me, Relaxed);
        self.set_reentries(reentries);
    }

    /// Returns the number before.
    pub fn set_reentries(&self, reentries: usize) -> usize {
        let before = self.reentries.load(Relaxed);
        self.reentries.store(reentries, Relaxed);
        if (before == 0) != (reentries == 0) {
            self.word.fetch_xor(REENTERED, Relaxed);
        }
        before
    }

    fn try_acquire(&self, me: usize) -> bool {
        self.word.load(Relaxed) == 0 && self.word.compare_exchange(0, me, SeqCst, Relaxed).is_ok()
    }

    /// Enters if that needs no sleep.
    pub fn try_enter(&self, me: usize) -> bool {
        if self.owner() == me {
            self.set_reentries(self.reentries.load(Relaxed) + 1);
            return true;
        }
        retry_with_backoff(|| self.try_acquire(me))
    }

    /// Sleeps, in a safe region, until the monitor is `thread`'s.
    pub fn await_ownership(&self, thread: &Arc<ThreadState>) {
        let (me, place) = (thread.id(), &thread.monitor_place);
        loop {
            while place.get() == ENTERING {
                thread.wait_for_poke();
            }
            let is_successor = place.is_successor();
            let take_or_flag = |word| Some(if word == 0 { me } else { word | HAS_SLEEPERS });
            let has_won = is_successor && retry_with_backoff(|| self.try_acquire(me));
            let mut queues = self.queues.lock();
            queues.has_successor &= !is_successor;
            if has_won || self.word.fetch_update(SeqCst, Relaxed, take_or_flag) == Ok(0) {
                if !queues.entering.is_empty() {
                    self.word.fetch_or(HAS_SLEEPERS, Relaxed);
                }
                return place.set(OUTSIDE);
            }
            let position = if is_successor { 0 } else { queues.entering.len() };
            queues.entering.insert(position, thread.clone());
            place.set(ENTERING);
        }
    }

    /// By the owner.
    pub fn exit(&self, me: usize) {
        match self.reentries.load(Relaxed) {
            0 if self.word.compare_exchange(me, 0, SeqCst, Relaxed).is_ok() => {}
            0 => self.release_to_sleepers(),
            reentries => _ = self.set_reentries(reentries - 1),
        }
    }

    fn release_to_sleepers(&self) {
        let mut queues = self.queues.lock();
        self.word.store(0, SeqCst);
        if !queues.has_successor
            && let Some(successor) = queues.entering.pop_front()
        {
            queues.has_successor = true;
            successor.monitor_place.set(SUCCESSOR);
            drop(queues);
            successor.poke();
        }
    }

    /// By the owner, who exits next.
    pub fn add_waiter(&self, thread: Arc<ThreadState>) {
        thread.monitor_place.set(WAITING);
        self.queues.lock().waiting.push_back(thread);
    }

    /// False if the thread has been notified.
    pub fn remove_waiter(&self, thread: &ThreadState) -> bool {
        let mut queues = self.queues.lock();
        let is_waiting = thread.monitor_place.get() == WAITING;
        if is_waiting {
            queues.waiting.retain(|other| other.id() != thread.id());
            thread.monitor_place.set(OUTSIDE);
        }
        is_waiting
    }

    /// By the owner. Lines up the `most` oldest waiters to enter, and tells of each.
    pub fn notify(&self, most: usize, on_notified: impl Fn(&ThreadState)) {
        let Queues { entering, waiting, .. } = &mut *self.queues.lock();
        if !waiting.is_empty() {
            self.word.fetch_or(HAS_SLEEPERS, Relaxed);
        }
        for thread in waiting.drain(..most.min(waiting.len())) {
            on_notified(&thread);
            thread.monitor_place.set(ENTERING);
            entering.push_back(thread);
        }
    }
}
