//! Class files, descriptors, bytecode, data flow and the JDK's module image.
//!
//! Everything here borrows from the class's bytes and knows nothing of the heap or of other classes. Names are
//! modified UTF-8. No input makes this crate panic, not even under [`Checks::Trusted`].

mod access;
mod annotations;
pub mod attributes;
mod budget;
pub mod bytecode;
mod class;
mod code;
pub mod descriptor;
mod error;
pub mod flow;
mod format;
pub mod jimage;
pub mod mutf8;
pub mod names;
pub mod null_message;
mod pool;
mod reader;
pub mod stack_map;

pub use access::AccessFlags;
pub use attributes::Attributes;
pub use budget::{Budget, Overspent};
pub use class::{Checks, ClassFile, Member, Version};
pub use code::{Code, Handler, LocalVariable};
pub use descriptor::{BasicType, ValueKind};
pub use error::{FormatError, FormatErrorKind};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberRef, ReferenceKind, tag};
pub use reader::Reader;
