//! What the VM counts for the management beans.

use std::sync::atomic::{AtomicU64, Ordering};

/// A number that only grows.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Statistics {
    pub classes_loaded: Counter,
    pub classes_unloaded: Counter,
    pub compile_nanos: Counter,
    /// The bytes allocated by threads that have detached.
    pub bytes_of_ended_threads: Counter,
}

#[derive(Default)]
pub struct ThreadStatistics {
    /// The kernel's id for the thread.
    pub os_id: i32,
    pub times_blocked: Counter,
    pub times_waited: Counter,
}
