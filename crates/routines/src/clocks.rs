//! The clocks of `System`, which the rest of the VM reads too.

use std::time::{SystemTime, UNIX_EPOCH};

/// In nanoseconds; `None` if there is no such clock.
pub fn read_clock(clock: libc::clockid_t) -> Option<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

pub fn nano_time() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC).expect("Linux has a monotonic clock")
}

pub fn current_time_millis() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}
