//! The part of a method that generated code reads.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize};

use crate::class::Class;
use crate::link::Link;
use crate::{BasicType, Low};

/// A method with bytecode starts with [`crate::stubs::SharedStubs::first_call`] as its entry, which *prepares* it:
/// `code`, `handler_base` and `links` are set from then on.
#[repr(C)]
#[derive(Debug)]
pub struct Method {
    /// Where calls go. Installing code is one store here.
    pub entry: AtomicUsize,
    /// What `entry` would be if the method had no intrinsic stub; a stub jumps here with the cases that it leaves.
    pub body: AtomicUsize,
    /// See [`Preparation::handler_base`].
    pub handler_base: AtomicUsize,
    pub class: Low<Class>,
    /// Address of the interpreter's private copy of the bytecode, with every instruction at its original offset.
    ///
    /// In the copy, each constant-pool operand is replaced by a native-endian index into `links` of the same width.
    /// The interpreter may rewrite anything else; compilers take only those indices from it.
    pub code: AtomicU32,
    /// Address of the method's array of [`crate::link::Link`].
    pub links: AtomicU32,
    /// Address of the [`crate::profile`] block, or 0 while the method is cold.
    pub profile: AtomicU32,
    /// Tiers 0 and 1 subtract 1 on each entry, and report a negative result to the tier policy.
    pub calls_left: AtomicI32,
    /// The same, on each backward branch taken.
    pub loops_left: AtomicI32,
    /// The size of a tier 0 or tier 1 frame below `rbp`, with a full operand stack.
    pub frame_bytes: u32,
    /// The receiver included; `long` and `double` count twice.
    pub argument_slots: u16,
    /// For a native method, `argument_slots`.
    pub max_locals: u16,
    pub max_stack: u16,
    pub is_static: bool,
    /// Set before any class in which a virtual call of this method selects another one can be used.
    pub overridden: AtomicBool,
}

/// What the interpreter is given, once, when a method is prepared. `copy` and `handlers` are at their final addresses.
#[derive(Debug)]
pub struct Preparation<'a> {
    pub original: &'a [u8],
    /// [`Method::code`], with the link indices in it.
    pub copy: &'a mut [u8],
    /// As long as `copy`. The interpreter puts the number of each instruction's handler here.
    pub handlers: &'a mut [u16],
    pub links: &'a [Link],
    pub is_synchronized: bool,
    pub result: BasicType,
}

impl Preparation<'_> {
    /// The handler number of the instruction at address `a` of the copy is at `handler_base + 2 * a`.
    pub fn handler_base(&self) -> usize {
        self.handlers.as_ptr().expose_provenance().wrapping_sub(2 * self.copy.as_ptr().expose_provenance())
    }
}
