//! The `JVM_*` functions that the JDK's libraries call. Those that load libraries are in `jni`.

mod unreached;

use std::ffi::c_char;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

#[cfg(test)]
pub(crate) use self::unreached::REFUSED;
use crate::natives::system;

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    system::nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    system::processors()
}

/// Paths need no change on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_: Option<Box<RawMutex>>) {}

/// The caller is C code, and so in a safe region.
#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}
