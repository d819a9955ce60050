//! Lowering of parameters, calls and returns, by the convention in [`rung_abi::frame`].

use rung_abi::calls::RuntimeCall;
use rung_abi::frame::STACK_ARGUMENTS;
use rung_masm::Reg;
use rung_masm::registers::*;

use super::Lowering;
use crate::backend::lir::{Kind, size_of_type};
use crate::backend::registers::{Register, RegisterSet};
use crate::ir::{Access, CallTarget, ClassRef, Type, Value};

impl Lowering {
    pub(super) fn parameter(&mut self, node: Value, slot: u16) {
        match ARGUMENTS.get(usize::from(slot)) {
            Some(&register) => self.receive(node, register, Kind::Nothing),
            None => {
                let index = i32::from(slot) - ARGUMENTS.len() as i32;
                self.define(node, Kind::LoadFrame(STACK_ARGUMENTS + 8 * index));
            }
        }
    }

    /// Finishes an instruction whose result arrives as a slot does: a float as bits, an int with garbage above.
    fn receive(&mut self, node: Value, register: Reg, kind: Kind) {
        let ty = self.graph[node].ty;
        if ty == Type::Void || !self.usage.is_used(node) {
            self.push(kind);
        } else if ty.is_float() || self.usage.is_in_address(node) {
            let slot = self.intermediate(if ty == Type::Double { Type::Long } else { Type::Int });
            self.define_in(slot, Register::general(register), kind);
            self.operand(slot);
            self.define(node, Kind::Move(size_of_type(ty)));
        } else {
            self.define_in(node, Register::general(register), kind);
        }
    }

    pub(super) fn call(&mut self, node: Value, target: CallTarget, arguments: &[Value]) {
        let state = self.draft.state.take();
        let class = matches!(target, CallTarget::Virtual { .. } | CallTarget::Interface { .. }).then(|| {
            let class = self.intermediate(Type::Int);
            self.load(class, Access::CLASS, &arguments[..1]);
            class
        });
        let mut in_registers = Vec::with_capacity(ARGUMENTS.len());
        let mut slot = 0;
        for &argument in arguments {
            match ARGUMENTS.get(slot) {
                Some(&register) => in_registers.push((argument, register)),
                None => self.store_argument(slot - ARGUMENTS.len(), argument),
            }
            slot += self.graph[argument].ty.slots();
        }
        // The callee may copy the unused second half of a last long.
        self.outgoing_slots = self.outgoing_slots.max(slot.saturating_sub(ARGUMENTS.len()) as u32);
        self.draft.state = state;
        self.finish_call(node, in_registers.into_iter().chain(class.map(|class| (class, R10))), Kind::Call(target));
    }

    fn store_argument(&mut self, index: usize, value: Value) {
        self.outgoing_slots = self.outgoing_slots.max(index as u32 + 1);
        let source = self.stored_source(value);
        self.push(Kind::StoreArgument(index as u32, source));
    }

    fn finish_call(&mut self, node: Value, arguments: impl IntoIterator<Item = (Value, Reg)>, kind: Kind) {
        for (argument, register) in arguments {
            self.fixed(argument, Register::general(register));
        }
        self.draft.clobbers = RegisterSet::ALL;
        self.receive(node, RAX, kind);
    }

    pub(super) fn runtime_call(&mut self, node: Value, call: RuntimeCall, operands: &[Value]) {
        self.finish_call(node, operands.iter().copied().zip(ARGUMENTS), Kind::Runtime(call));
    }

    pub(super) fn new_multi_array(&mut self, node: Value, class: ClassRef, lengths: &[Value]) {
        let state = self.draft.state.take();
        lengths.iter().rev().enumerate().for_each(|(index, &length)| self.store_argument(index, length));
        self.draft.state = state;
        self.finish_call(node, [], Kind::NewMultiArray(class, lengths.len() as u32));
    }

    pub(super) fn throw(&mut self, exception: Value) {
        self.fixed(exception, Register::general(RAX));
        self.draft.clobbers = RegisterSet::ALL;
        self.push(Kind::Throw);
    }

    pub(super) fn return_from_method(&mut self, result: Option<Value>) {
        if let Some(result) = result {
            self.fixed(result, Register::general(RAX));
        }
        self.push(Kind::Return);
    }
}
