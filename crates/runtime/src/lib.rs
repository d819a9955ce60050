//! Classes, linking, threads, monitors, stack walks, exceptions and deoptimization.
//!
//! Objects move. An [`Obj`] borrows the [`Thread`], and all that may collect takes `&mut Thread`, so the compiler
//! rejects a raw reference that is kept across a collection; a [`Handle`] is the way to keep one.
//!
//! No Rust lock is held across a safepoint, unless its waiters wait in [`Thread::blocking`].

mod allocate;
mod call;
pub mod class;
pub mod code;
mod domain;
mod entry;
mod exception;
mod exit;
mod failure;
mod fault;
mod free_list;
mod gc;
mod handle;
pub mod hierarchy;
mod hooks;
pub mod known;
pub mod link;
pub mod loader;
mod metadata;
pub mod method;
pub mod module;
mod monitor;
mod object;
mod pin;
pub mod profile;
pub mod stack;
pub mod statistics;
mod string;
pub mod thread;
mod unload;
mod value;
mod vm;

pub use class::{Class, Field};
pub use domain::Domain;
pub use exception::{JResult, Thrown};
pub use failure::Failure;
pub use gc::{GcRecord, GcTotals};
pub use handle::{Handle, HandleMark, Root};
pub use hooks::{Arguments, BootPath, NativeBinder, NativeCode, TierPolicy};
pub use known::{KnownClass, KnownField, KnownMethod, Reference};
pub use loader::Loader;
pub use method::Method;
pub use monitor::Locks;
pub use object::{Obj, Primitive};
pub use rung_abi::BasicType;
pub use rung_heap::{Heap, HeapConfig, SpaceUsage, Strength, Usage};
pub use thread::{Thread, ThreadState};
pub use value::Value;
pub use vm::{Hooks, StartError, Vm, VmOptions, vm};
