//! What the compilers tell the runtime about the code that they made.
//!
//! Offsets count from the start of the code, which is also its entry. When compiled code touches the null guard, the
//! signal handler makes it look like a call whose return address is the faulting instruction's address plus 1: a call
//! to `ThrowNullPointer` in tier 1, and to `deoptimize` in tier 2.

use std::ops::Range;

use rung_events::TrapReason;

use crate::class::Class;
use crate::method::Method;
use crate::{BasicType, Low, RootSlot};

/// The tables of tier 1 code.
#[derive(Clone, Debug, Default)]
pub struct BaselineTables {
    /// One for each return address; sorted by it.
    pub sites: Vec<BaselineSite>,
    /// `(bci, offset)`, sorted: where a tier 0 frame at a loop header may jump to. The code there sets `rsp`.
    pub loop_entries: Vec<(u16, u32)>,
    /// `(bci, offset)`, sorted: where `unwind` enters each handler.
    pub handlers: Vec<(u16, u32)>,
    /// Bcis.
    pub origins: Origins<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BaselineSite {
    pub return_offset: u32,
    pub bci: u16,
    /// Whether this is a Java call, as opposed to a runtime call.
    pub in_java_call: bool,
}

/// The tables of tier 2 code. Sites share scopes, and scopes index the flat lists.
#[derive(Clone, Debug, Default)]
pub struct OptimizedTables {
    /// One for each return address at which Rust can see the frame; sorted by it.
    pub sites: Vec<Site>,
    pub scopes: Vec<Scope>,
    pub values: Vec<Location>,
    /// Offsets from `rbp`.
    pub reference_slots: Vec<i32>,
    pub virtual_objects: Vec<VirtualObject>,
    /// The inlined frames, innermost first, in which the code made an exception without recording its trace yet.
    pub traces: Vec<Vec<(Low<Method>, u16)>>,
    /// Sorted by offset.
    pub probes: Vec<ProbePlace>,
    /// For code that builds its frame only on its slow paths, the bytes below `rbp`. A fault has to build it too.
    pub frame_on_demand: Option<u32>,
    pub origins: Origins<Origin>,
    /// The calls that origins lie inside.
    pub calls: Vec<Origin>,
}

/// What code was doing when it is interrupted at an offset. Empty unless time is being profiled.
///
/// A processor takes an interrupt once the instruction that it waited for is done. So an offset belongs to the
/// instruction that ends there, unless jumps lead to it.
#[derive(Clone, Debug)]
pub struct Origins<T>(Vec<(u32, Option<T>)>);

impl<T> Default for Origins<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Origins<T> {
    /// Each mark says at which offset the code for an origin starts, and whether jumps lead there; they come in order.
    pub fn new(marks: impl IntoIterator<Item = (u32, bool, Option<T>)>) -> Self {
        let mut rows: Vec<(u32, Option<T>)> = Vec::new();
        for (offset, is_jump_target, origin) in marks {
            let from = offset + u32::from(!is_jump_target);
            while rows.pop_if(|row| row.0 >= from).is_some() {}
            if rows.last().is_none_or(|row| row.1 != origin) {
                rows.push((from, origin));
            }
        }
        Self(rows)
    }

    pub fn at(&self, offset: u32) -> Option<T> {
        self.0[..self.0.partition_point(|row| row.0 <= offset)].last()?.1
    }
}

/// An instruction, in one copy of its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub method: Low<Method>,
    pub bci: u16,
    /// The inlined call whose body this is in; an index into [`OptimizedTables::calls`].
    pub inside: Option<u32>,
}

/// Says where tier 2 code made an exception. The frames of its callers do not change while it runs, so the trace can
/// be recorded later. A positive number counts from 1 in [`OptimizedTables::traces`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trace(pub i32);

impl Trace {
    /// The exception has no trace.
    pub const NONE: Self = Self(0);
    /// At the current instruction.
    pub const HERE: Self = Self(-1);
}

/// An instruction of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub method: Low<Method>,
    pub bci: u16,
}

/// Stands ahead of a call that dispatches. Its site's scopes have no values, and no collection happens there.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The call, then those that it is inlined in.
    pub path: Vec<Instruction>,
    /// The classes that the call was compiled for, with their shares.
    pub expected: Vec<(Low<Class>, f32)>,
}

/// The instruction that a probe faults at while it is armed. The slow path makes up for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProbePlace {
    pub offset: u32,
    pub slow_path: u32,
    /// What the code has at `offset` while the probe is not armed.
    pub first_byte: u8,
}

/// A point at which tier 2 code can be stopped, walked and deoptimized.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub return_offset: u32,
    /// The innermost frame; an index into `scopes`.
    pub scope: u32,
    /// The live references in the frame; a range of `reference_slots`. Each slot is listed once.
    pub reference_slots: Range<u32>,
    /// One bit, by number, for each register that holds a live reference. Only with a register-saving stub.
    pub reference_registers: u16,
    /// At a trap: which of those registers, and how many of the last slots, are still compressed. The runtime widens
    /// them in place before it does anything else.
    pub narrow_registers: u16,
    pub narrow_slots: u16,
    pub kind: SiteKind,
    /// Where `unwind` enters this code if the call throws. Without one the runtime searches the handlers of the
    /// scopes: if one catches, it deoptimizes the frame; if none does, it releases their locks and pops the frame.
    pub landing_offset: Option<u32>,
}

impl Site {
    pub fn narrow_references(&self, tables: &OptimizedTables) -> impl Iterator<Item = Location> {
        let end = self.reference_slots.end as usize;
        let slots = &tables.reference_slots[end - usize::from(self.narrow_slots)..end];
        let registers = (0..16).filter(|number| self.narrow_registers >> number & 1 != 0).map(Location::Register);
        slots.iter().copied().map(Location::Stack).chain(registers)
    }
}

/// How the innermost frame goes on after deoptimization. Outer frames are always in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// A Java call: the scope's operand stack lacks the arguments, and `rax` is the result.
    JavaCall,
    /// A runtime call after which the interpreter executes the scope's instruction from its start.
    Reexecute,
    /// The stack check at the entry of the compiled method. As `Reexecute`, but if the method is synchronized it has
    /// not locked yet, so the runtime takes the scope's lock before it resumes in the interpreter.
    Entry,
    /// A call of `deoptimize`, or an implicit null check. As `Reexecute`.
    Trap(Trap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap {
    pub reason: TrapReason,
    /// Whether the code is thrown away. If not, only this activation moves to the interpreter.
    pub invalidates: bool,
    /// The instruction whose history records the trap. It differs from the scope's when a guard was moved.
    pub method: Low<Method>,
    pub bci: u16,
}

/// One interpreter frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub method: Low<Method>,
    pub bci: u16,
    /// An index into `scopes`.
    pub caller: Option<u32>,
    /// A range of `values`: `max_locals` locals, then the operand stack.
    pub slots: Range<u32>,
    /// The object that a synchronized method holds, or `Dead`.
    pub lock: Location,
}

/// Where the 64 bits of a slot are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Dead,
    /// Sign-extended. Null is 0.
    Constant(i32),
    /// The low and the high half, kept apart so that a location stays small.
    WideConstant(u32, u32),
    Object(RootSlot),
    Register(u8),
    Xmm(u8),
    /// An offset from `rbp`.
    Stack(i32),
    /// The int in a register or a slot, plus a constant.
    RegisterPlus(u8, i32),
    StackPlus(i32, i32),
    /// An index into `virtual_objects`. Within one site, equal indices are one object.
    Virtual(u32),
}

/// An object that the code never allocated, and that deoptimization must.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualObject {
    pub class: Low<Class>,
    pub kind: VirtualKind,
    /// `(offset, type, value)`; fields that are not listed are zero.
    pub fields: Vec<(u32, BasicType, Location)>,
    /// How many times the code would have locked it by now.
    pub lock_count: u32,
}

/// Two offsets within the header stand for what is no field.
impl VirtualObject {
    /// The object itself if the path that was taken has allocated it after all, else null.
    pub const EXISTING: u32 = 0;
    /// The [`Trace`] that is still to be recorded.
    pub const TRACE: u32 = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VirtualKind {
    Instance,
    Array {
        length: u32,
    },
    /// The result of the class's `valueOf` for its one field, so that small values come from the cache.
    Box,
}
