//! Boots the OpenJDK class library and serves its native interfaces.
//!
//! A native method is either built in (`natives`, `reflect`, `invoke`) or found in one of the JDK's own libraries
//! (`jni`). Those libraries call back through JNI and the `JVM_*` functions (`exports`).

mod boot;
mod boot_path;
mod exports;
mod invoke;
mod jni;
mod launch;
mod main_class;
mod management;
mod natives;
mod options;
mod reflect;
mod release;
mod reports;
mod signals;
mod threads;

pub use launch::launch;
pub use options::{Assertions, LaunchOptions, Main, Program, Report};
