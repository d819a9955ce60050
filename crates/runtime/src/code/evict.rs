//! Making room in a full code cache.
//!
//! Tier 2 code counts nothing, so coldness is found by trial. When the cache is three quarters full, every compiled
//! method goes *dormant*: its calls go to the interpreter, whose first count wakes its code again. When the cache is
//! nearly full, the code of the methods that still sleep is evicted; if that is not enough, so is the oldest.

use std::sync::atomic::Ordering;

use rung_events::InvalidateReason;

use super::CompiledCode;
use crate::unload::Permit;
use crate::{Method, Thread, vm};

#[derive(Default)]
pub(super) struct Eviction {
    /// The methods have been made dormant since the last eviction.
    is_on_trial: bool,
    /// Some code has not fit since the last eviction.
    pub has_overflowed: bool,
    /// How much the last eviction had to leave, because threads were running it.
    used_after: usize,
}

impl super::CodeCache {
    /// Some code did not fit, and room will be made before the next compile.
    pub fn has_overflowed(&self) -> bool {
        self.eviction.lock().has_overflowed
    }
}

impl Thread {
    /// Called before compiling.
    pub fn make_room_for_code(&mut self) {
        let cache = &vm().code;
        let (used, mut eviction) = (cache.used_bytes(), cache.eviction.lock());
        let room = cache.capacity - eviction.used_after.max(cache.capacity / 2);
        if eviction.has_overflowed || cache.capacity - used < room / 8 {
            *eviction = Eviction { used_after: used, ..Eviction::default() };
            drop(eviction);
            self.evict_cold_code();
            cache.eviction.lock().used_after = cache.used_bytes();
        } else if cache.capacity - used < room / 2 && !std::mem::replace(&mut eviction.is_on_trial, true) {
            cache.all().into_iter().filter(|code| !code.is_retired()).for_each(|code| code.method.make_dormant());
        }
    }

    fn evict_cold_code(&mut self) {
        let cache = &vm().code;
        let permit = Permit::wait_for(self);
        self.stop_the_world(|_, world| {
            let running = world.running_code();
            let idle = || cache.all().into_iter().filter(|code| !running.contains(code));
            idle().filter(|code| code.method.is_dormant()).for_each(CompiledCode::evict);
            cache.free_unused(world, &permit);
            let mut excess = cache.used_bytes().saturating_sub(cache.capacity / 8 * 5);
            for code in idle() {
                if excess > 0 {
                    excess = excess.saturating_sub(code.bytes as usize);
                    code.evict();
                }
            }
            cache.free_unused(world, &permit);
        });
    }
}

impl CompiledCode {
    fn evict(&'static self) {
        if self.uninstall() {
            vm().policy.evicted(self);
            self.report_invalidation(InvalidateReason::Evicted, 0);
        }
    }
}

impl Method {
    fn make_dormant(&self) {
        let mut installed = self.history().installed.lock();
        installed.is_dormant = true;
        self.set_body(self.interpreter_entry());
        let unused = self.calls_left.swap(0, Ordering::Relaxed);
        self.history().policy.calls_granted.fetch_sub(unused as u64, Ordering::Relaxed);
    }

    fn is_dormant(&self) -> bool {
        self.history().installed.lock().is_dormant
    }

    /// Called whenever one of the method's counters runs out.
    pub(crate) fn wake(&self) {
        let mut installed = self.history().installed.lock();
        if installed.is_dormant {
            installed.update_entry(self);
        }
    }
}
