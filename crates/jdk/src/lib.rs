//! Boots the OpenJDK class library and serves its native interfaces.
//!
//! A native method is either built in (`natives`, `reflect`, `invoke`) or found in one of the JDK's own libraries
//! (`jni`). Those libraries call back through JNI and the `JVM_*` functions (`exports`).

mod boot;
mod exports;
mod invoke;
mod jni {
    pub fn bind(
        t: &mut rung_runtime::Thread,
        method: &rung_runtime::Method,
    ) -> rung_runtime::JResult<Box<dyn rung_runtime::NativeCode>> {
        Err(t.throw("java/lang/UnsatisfiedLinkError", format!("{method}: JNI is not built yet")))
    }
}
mod launch;
mod natives;
mod options;
mod reflect;
mod release;
mod signals;
mod thread_dump;
mod threads;

pub use launch::launch;
pub use options::{Assertions, LaunchOptions, Main, Program};
