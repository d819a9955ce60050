//! Resolved constant-pool operands.
//!
//! A method has one link for each distinct pair of opcode and constant-pool index, and one for each `invokedynamic`.

use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU32, Ordering};

use crate::BasicType;

/// What a link holds. Each variant says how it uses [`Link::target`] and [`Link::offset`].
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// Ask [`crate::calls::RuntimeCall::ResolveLink`].
    Unresolved,
    /// `getfield`, `putfield`: `offset` in the object.
    /// `getstatic`, `putstatic`: `offset` in the mirror whose root slot is `target`.
    Field,
    /// As `Field`; a store needs a fence.
    VolatileField,
    /// `new`, `checkcast`, `instanceof`, `multianewarray`: `target` is the class that the operand names.
    /// `anewarray`: `target` is the array class.
    Class,
    /// `ldc` of a primitive: `target` and `offset` are its low and high 32 bits.
    Primitive,
    /// `ldc` of a reference, which may be null: `target` is its root slot.
    Object,
    /// Call the method `target`.
    Direct,
    /// Call the method at `offset` from the receiver's class. `target` is the resolved method.
    Virtual,
    /// Look up the selector `offset` in the receiver's itable. `target` is the resolved method.
    /// An `invokevirtual` of an inherited interface method has this state too.
    Interface,
    /// `invokedynamic` and signature-polymorphic calls: call the method `target`, with the reference in the root
    /// slot `offset` as one more argument, which `argument_slots` does not count.
    WithAppendix,
}

/// A link changes state once, and `state` is stored last. One that needs its class initialized stays `Unresolved`
/// until initialization is complete, unless only threads that have waited for the class can reach it.
///
/// Every `invokevirtual`, `invokespecial` and `invokeinterface` checks its receiver for null, whatever the state.
#[repr(C, align(16))]
#[derive(Debug)]
pub struct Link {
    pub target: AtomicU32,
    pub offset: AtomicI32,
    pub state: AtomicU8,
    /// The field's, the constant's or the result's type. Valid in every state, as are the fields below.
    pub value_type: BasicType,
    /// How many operand slots a call takes, the receiver included.
    pub argument_slots: u8,
    /// The original opcode and operand.
    pub opcode: u8,
    pub pool_index: u16,
}

const _: () = assert!(size_of::<Link>() == 16);

/// The contents of a resolved link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolved {
    pub state: LinkState,
    pub target: u32,
    pub offset: i32,
}

impl Link {
    pub fn unresolved(opcode: u8, pool_index: u16, value_type: BasicType, argument_slots: u8) -> Self {
        let (target, offset, state) = Default::default();
        Self { target, offset, state, value_type, argument_slots, opcode, pool_index }
    }

    pub fn resolved(&self) -> Option<Resolved> {
        use LinkState::*;
        const STATES: [LinkState; 10] =
            [Unresolved, Field, VolatileField, Class, Primitive, Object, Direct, Virtual, Interface, WithAppendix];
        let state = STATES[usize::from(self.state.load(Ordering::Acquire))];
        (state != Unresolved).then(|| Resolved {
            state,
            target: self.target.load(Ordering::Relaxed),
            offset: self.offset.load(Ordering::Relaxed),
        })
    }

    /// Threads that race to publish one link must agree on its contents.
    pub fn publish(&self, resolved: Resolved) {
        self.target.store(resolved.target, Ordering::Relaxed);
        self.offset.store(resolved.offset, Ordering::Relaxed);
        self.state.store(resolved.state as u8, Ordering::Release);
    }
}
