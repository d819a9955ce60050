//! Emitting a [`Plan`], in a caller or as a method's frameless fast path.
//!
//! An inlined method's locals are operands of its caller: the arguments, and more on top of them.

use std::mem::offset_of;

use rung_abi::link::Link;
use rung_abi::method::Method;
use rung_abi::{BasicType, Low};
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{InvokeKind, Operation};
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Mem};
use rung_templates::{Tier, narrow_result};

use crate::compiler::{Compiler, CurrentLink};
use crate::plan::{Plan, Step};
use crate::state::{Bank, Entry, Register, Slot, State, Value};

/// The plan that is being emitted.
pub struct Inlining {
    /// The depth of the caller's operand stack, with the arguments.
    depth: usize,
    /// Each place to fall back to, with the state in which it is reached.
    fallbacks: Vec<(Label, State)>,
}

/// The real call behind an inlined one. It is emitted after all the blocks.
pub struct RealCall {
    fallbacks: Vec<(Label, State)>,
    bci: u32,
    kind: InvokeKind,
    link: Low<Link>,
    /// The state at `resume`, and where the result goes that lies on top of it.
    after: State,
    result: Option<Register>,
    resume: Label,
}

impl Compiler<'_> {
    /// Where to jump, from the present state, to make the real call instead. `None` outside inlined code.
    pub fn fallback(&mut self) -> Option<Label> {
        let inlining = self.inlining.as_mut()?;
        let mut state = self.state.clone();
        state.truncate(inlining.depth);
        let is_alike = |known: &State| {
            known
                .operands()
                .map(|(_, entry)| known.nearest(entry.value))
                .eq(state.operands().map(|(_, entry)| state.nearest(entry.value)))
        };
        if !inlining.fallbacks.last().is_some_and(|(_, known)| is_alike(known)) {
            inlining.fallbacks.push((self.masm.label(), state));
        }
        inlining.fallbacks.last().map(|&(label, _)| label)
    }

    pub fn inline_call(&mut self, plan: &Plan<'_>, kind: InvokeKind, link: Low<Link>) {
        if let [Step::Intrinsic(intrinsic)] = plan.steps[..] {
            return self.intrinsic(intrinsic);
        }
        let depth = self.state.stack.len() - usize::from(link.argument_slots);
        if let Some(&Step::Enter { is_virtual, .. }) = plan.steps.first()
            && kind.has_receiver()
        {
            // A null receiver is the caller's fault, so it needs no fallback.
            let receiver = self.operand_in_register(depth, ValueKind::Reference);
            let is_profiled = is_virtual && self.is_profiling();
            if is_profiled || !self.state.cache.not_null.contains(Register::general(receiver)) {
                let class = self.temp();
                self.null_check(receiver);
                self.masm.load_class(class, receiver);
                if let Some(cell) = self.cell.filter(|_| is_profiled) {
                    self.masm.profile_class(self.stubs, cell, class);
                }
            }
        }
        let mut known_before = self.state.cache;
        let fallbacks = self.emit_plan(plan);
        if fallbacks.is_empty() {
            return;
        }
        let result = link.value_type.kind().map(|kind| self.own_register_for_top(kind));
        // The real call makes none of the inlined null checks.
        known_before.meet(&self.state.cache);
        self.state.cache.not_null = known_before.not_null;
        let mut after = self.state.clone();
        after.truncate(depth);
        let resume = self.masm.here();
        self.real_calls.push(RealCall { fallbacks, bci: self.bci, kind, link, after, result, resume });
    }

    /// Puts the top operand in a register that holds nothing else.
    fn own_register_for_top(&mut self, kind: ValueKind) -> Register {
        let value = self.pop(kind);
        let register = match Register::of(value).filter(|&register| self.is_spare(register)) {
            Some(register) => register,
            None if Bank::of(kind) == Bank::Float => {
                let register = self.acquire(Bank::Float);
                self.masm.fmov(rung_masm::Precision::Double, register, value);
                register
            }
            None => {
                let register = self.acquire(Bank::General);
                self.assign(kind, register.as_general(), value);
                register
            }
        };
        self.push_value(kind, Value::InRegister(register));
        register
    }

    pub fn emit_real_calls(&mut self) {
        for call in std::mem::take(&mut self.real_calls) {
            let saved = self.masm.label();
            for (label, state) in call.fallbacks {
                self.masm.bind(label);
                self.state = state;
                self.spill_operands(0);
                self.masm.jmp(saved);
            }
            self.masm.bind(saved);
            self.state.cache = Default::default();
            (self.bci, self.cell, self.link) = (call.bci, None, CurrentLink::of(Some(call.link)));
            self.invoke(call.kind, &call.link);
            if let Some(result) = call.result {
                let as_int = call.after.cache.ints.contains(result);
                Value::InRegister(Register::general(RAX)).read_into(&mut self.masm, result, as_int);
            }
            call.after.restore(&mut self.masm);
            self.masm.jmp(call.resume);
        }
    }

    /// Emits the whole method without a frame; it falls through, with the arguments intact, to fall back.
    /// Tells whether it can, or gives `None` if registers did not suffice and the code is no good.
    pub fn frameless_entry(&mut self, plan: &Plan<'_>) -> Option<bool> {
        let arguments = ARGUMENTS.get(..self.input.method.argument_slots.into())?;
        let entry = |&register| Entry { value: Value::InRegister(Register::general(register)), is_traced: false };
        self.state.stack = arguments.iter().map(entry).collect();
        self.state.cache.not_null.set(Register::general(ARGUMENTS[0]), !self.input.method.is_static);
        let framed = self.masm.label();
        if self.input.profile {
            self.masm.sub(S32, self.method_field(offset_of!(Method, calls_left)), 1);
            self.masm.jcc(Cond::Sign, framed);
        }
        let fallbacks = self.emit_plan(plan);
        if let Some(kind) = self.input.result.kind() {
            let value = self.pop(kind);
            self.assign(kind, RAX, value);
        }
        self.masm.ret();
        self.masm.bind(framed);
        fallbacks.iter().for_each(|&(label, _)| self.masm.bind(label));
        (!self.has_moved_operands).then_some(self.input.profile || !fallbacks.is_empty())
    }

    fn emit_plan(&mut self, plan: &Plan<'_>) -> Vec<(Label, State)> {
        self.inlining = Some(Inlining { depth: self.state.stack.len(), fallbacks: Vec::new() });
        (self.cell, self.next_store) = (None, None);
        // For each method that has begun, the position of its first local on the stack.
        let mut frames = Vec::new();
        for step in &plan.steps {
            self.reserved = Default::default();
            let locals = frames.last().copied().unwrap_or(0);
            match *step {
                Step::Enter { method, is_virtual } => {
                    frames.push(self.enter_inlined(method, is_virtual, frames.is_empty()));
                }
                Step::Return(result) => {
                    self.leave_inlined(result, locals);
                    frames.pop();
                }
                Step::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
                Step::Operation { operation: Operation::Load { kind, index }, .. } => {
                    self.push_value(kind, self.state.stack[locals + usize::from(index)].value);
                }
                Step::Operation { operation: Operation::Store { kind, index }, .. } => {
                    let value = self.pop_for_position(kind, locals + usize::from(index));
                    self.state.stack[locals + usize::from(index)].value = value;
                }
                Step::Operation { operation, link, linked_type } => {
                    self.link = link.map_or(CurrentLink::None, CurrentLink::Resolved);
                    self.operate(operation, linked_type);
                }
            }
        }
        self.inlining.take().map(|inlining| inlining.fallbacks).unwrap_or_default()
    }

    fn enter_inlined(&mut self, method: Low<Method>, is_virtual: bool, is_outermost: bool) -> usize {
        let locals = self.state.stack.len() - usize::from(method.argument_slots);
        if !method.is_static && !is_outermost {
            let receiver = self.operand_in_register(locals, ValueKind::Reference);
            self.null_check(receiver);
        }
        if is_virtual && let Some(fallback) = self.fallback() {
            self.masm.cmp(S8, Mem::absolute(method.address() + offset_of!(Method, overridden) as u32), 0);
            self.masm.jcc(Cond::NotEqual, fallback);
        }
        self.state.stack.resize(locals + usize::from(method.max_locals), Entry::NOTHING);
        locals
    }

    fn leave_inlined(&mut self, result: BasicType, locals: usize) {
        narrow_result(self, result);
        let value = result.kind().map(|kind| (kind, self.pop_for_position(kind, locals)));
        self.state.truncate(locals);
        if let Some((kind, value)) = value {
            self.push_value(kind, value);
        }
    }

    /// Pops an operand that is going to lie lower on the stack.
    fn pop_for_position(&mut self, kind: ValueKind, position: usize) -> Value {
        match self.pop_value(kind) {
            Value::InSlot(slot) if slot >= self.state.max_locals + position as Slot => {
                let register = self.fetch(slot, kind);
                self.state.cache.forget_slot(slot);
                Value::InRegister(register)
            }
            value => value,
        }
    }
}
