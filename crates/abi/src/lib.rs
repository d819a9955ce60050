//! The data layouts that generated code and Rust agree on.
//!
//! Everything here is plain data. Emitters take field offsets with `offset_of!`, so each layout is written once.

pub mod calls;
pub mod class;
pub mod code;
pub mod frame;
pub mod intrinsics;
pub mod link;
mod low;
pub mod memory_map;
pub mod method;
pub mod object;
pub mod profile;
pub mod routines;
pub mod stubs;
pub mod thread;

pub use low::{Low, RootSlot};
pub use rung_classfile::descriptor::BasicType;
