//! Frame states: how to rebuild the interpreter's frames. A node's state is an operand like its inputs.

use rung_abi::code::{VirtualKind, VirtualObject};
use rung_classfile::BasicType;
use smallvec::SmallVec;

use super::{ClassRef, Graph, MethodRef, Op, StateId, Value};

/// One interpreter frame. Nodes share states, and states share callers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    pub method: MethodRef,
    pub bci: u16,
    /// The frame that this one is inlined into, in its call.
    pub caller: Option<StateId>,
    /// `max_locals` locals, then the operand stack. Dead slots, and the second of a long or double, are `None`.
    pub slots: Vec<Option<Value>>,
    /// The object that a synchronized method holds.
    pub lock: Option<Value>,
}

impl FrameState {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.slots.iter().flatten().copied().chain(self.lock)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.slots.iter_mut().flatten().chain(&mut self.lock)
    }
}

/// The layout of an [`Op::Virtual`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualShape {
    pub class: ClassRef,
    pub kind: VirtualKind,
    /// The offset and type of each input.
    pub fields: Vec<(u32, BasicType)>,
    pub lock_count: u32,
}

impl Graph {
    /// For a virtual object that some paths have allocated: the real object on those, and null on the others.
    pub fn existing_object(&self, object: Value) -> Option<Value> {
        let Op::Virtual(shape) = self[object].op else { return None };
        let position = self.virtuals[shape].fields.iter().position(|field| field.0 == VirtualObject::EXISTING)?;
        Some(self[object].inputs[position])
    }

    /// The frames of a state, innermost first.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self.states[state]), |frame| frame.caller.map(|caller| &self.states[caller]))
    }

    /// Calls `visit` for each value that deoptimization reads at `state`, in callers and virtual objects too, repeats
    /// included. Floating nodes are left out.
    pub fn visit_state_values(&self, state: StateId, mut visit: impl FnMut(Value)) {
        let mut virtuals = SmallVec::<[Value; 8]>::new();
        let mut meet = |value: Value, virtuals: &mut SmallVec<[Value; 8]>| match self[value].op {
            Op::Virtual(_) if !virtuals.contains(&value) => virtuals.push(value),
            Op::VirtualSum(_) => visit(self[value].inputs[0]),
            op if op.floats() => {}
            _ => visit(value),
        };
        self.frames(state).flat_map(FrameState::values).for_each(|value| meet(value, &mut virtuals));
        let mut next = 0;
        while let Some(&object) = virtuals.get(next) {
            self[object].inputs.iter().for_each(|&field| meet(field, &mut virtuals));
            next += 1;
        }
    }
}
