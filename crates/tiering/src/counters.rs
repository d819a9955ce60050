//! How often a method has run. Its counters count down from a grant, so the totals are the grants less what is left.
//! Racing threads lose counts, which only delays a compile.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64};

use rung_runtime::Method;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub calls: u64,
    pub loops: u64,
}

impl Counts {
    pub const fn new(calls: u64, loops: u64) -> Self {
        Self { calls, loops }
    }

    /// In tiers 0 and 1, since the method was first reported.
    pub fn of(method: &Method) -> Self {
        let state = &method.history().policy;
        let used = |granted: &AtomicU64, left: &AtomicI32| {
            granted.load(Relaxed).saturating_add_signed(-i64::from(left.load(Relaxed)))
        };
        Self {
            calls: used(&state.calls_granted, &method.calls_left),
            loops: used(&state.loops_granted, &method.loops_left),
        }
    }

    /// Since the last [`Self::reset`].
    pub fn recent(method: &Method) -> Self {
        let (total, state) = (Self::of(method), &method.history().policy);
        Self {
            calls: total.calls.saturating_sub(state.calls_at_reset.load(Relaxed)),
            loops: total.loops.saturating_sub(state.loops_at_reset.load(Relaxed)),
        }
    }

    pub fn reset(method: &Method) {
        let (total, state) = (Self::of(method), &method.history().policy);
        state.calls_at_reset.store(total.calls, Relaxed);
        state.loops_at_reset.store(total.loops, Relaxed);
    }

    /// The first grant. It costs no allocation, since most methods never use it up.
    pub fn start(self, method: &Method) {
        method.calls_left.store(self.calls as i32, Relaxed);
        method.loops_left.store(self.loops as i32, Relaxed);
    }

    /// Enters the first grant in the books.
    pub fn book(self, method: &Method) {
        let state = &method.history().policy;
        state.calls_granted.fetch_add(self.calls, Relaxed);
        state.loops_granted.fetch_add(self.loops, Relaxed);
    }

    /// Lets the method run this much before it is reported again.
    pub fn grant(self, method: &Method) {
        let state = &method.history().policy;
        let refill = |granted: &AtomicU64, left: &AtomicI32, amount: u64| {
            let unused = left.swap(amount as i32, Relaxed);
            granted.fetch_add(amount.wrapping_add_signed(-i64::from(unused)), Relaxed);
        };
        refill(&state.calls_granted, &method.calls_left, self.calls);
        refill(&state.loops_granted, &method.loops_left, self.loops);
    }

    pub fn total(self) -> u64 {
        self.calls + self.loops
    }
}
