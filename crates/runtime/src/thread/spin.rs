//! Busy waiting, for waits that are likely to be shorter than a sleep and its wake-up.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// About what it takes to wake a thread whose core has gone idle.
const WAKE_UP: Duration = Duration::from_micros(40);
/// A thread whose spins keep failing spins before one wait in 2 to this power.
const MOST_FAILURES: u32 = 9;
const LONGEST_BACKOFF_BITS: u32 = 8;

/// False if `limit` has passed first.
pub(crate) fn spin_until(limit: Duration, condition: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() >= limit {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}

/// Tries for some microseconds, at growing intervals, so that a lock's owner mostly keeps its cache line.
pub(crate) fn retry_with_backoff(mut attempt: impl FnMut() -> bool) -> bool {
    let pause = |bits: u32| (0..1 << bits).for_each(|_| std::hint::spin_loop());
    attempt()
        || rung_heap::cores() > 1
            && (4..=LONGEST_BACKOFF_BITS).any(|bits| {
                pause(bits);
                attempt()
            })
}

/// Lets one thread spin before it sleeps for as long as that pays, and ever more rarely when it does not.
#[derive(Default)]
pub(super) struct SpinHistory {
    failures: Cell<u32>,
    skipped: Cell<u32>,
}

impl SpinHistory {
    pub fn spin(&self, deadline: Option<Instant>, condition: impl Fn() -> bool) {
        if self.skipped.replace(self.skipped.get() + 1) + 1 < 1 << self.failures.get() {
            return;
        }
        let limit = deadline.map_or(WAKE_UP, |deadline| WAKE_UP.min(deadline - Instant::now()));
        let has_paid = rung_heap::cores() > 1 && spin_until(limit, condition);
        self.failures.update(|failures| if has_paid { failures / 2 } else { MOST_FAILURES.min(failures + 1) });
        self.skipped.set(0);
    }
}
