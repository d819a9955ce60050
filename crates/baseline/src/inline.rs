//! Emitting a [`Plan`], in a caller or as a method's frameless fast path.
//!
//! An inlined method's locals are operands of its caller: the arguments, and more on top of them.

use std::mem::offset_of;

use rung_abi::class::Class;
use rung_abi::link::Link;
use rung_abi::method::Method;
use rung_abi::{BasicType, Low};
use rung_classfile::ValueKind;
use rung_classfile::bytecode::InvokeKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Mem};
use rung_templates::{Tier, narrow_result};

use crate::compiler::{Compiler, CurrentLink};
use crate::plan::{Plan, Step};
use crate::state::{Bank, Cache, Entry, Register, Slot, State, Value};

/// The plan that is being emitted.
pub struct Inlining {
    /// The depth of the caller's operand stack, with the arguments.
    depth: usize,
    /// Each place to fall back to, with the state in which it is reached.
    fallbacks: Vec<(Label, State)>,
    /// The other sides of the branches so far.
    other_paths: Vec<(Label, State)>,
}

/// Where the paths of a plan meet.
struct Join {
    label: Label,
    cache: Cache,
    result: Option<Register>,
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

    pub fn inline_call(&mut self, plan: &Plan, kind: InvokeKind, link: Low<Link>) {
        if let [Step::Intrinsic(intrinsic), Step::End] = plan.steps[..] {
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
        if plan.has_branches() {
            // So that all paths agree on where the caller's other operands are.
            self.spill_registers(depth);
        }
        let mut known_before = self.state.cache;
        let (kind_of_result, mut join) = (link.value_type.kind(), None);
        let fallbacks = self.emit_plan(plan, |this| this.join_path(kind_of_result, plan.has_branches(), &mut join));
        if let Some(join) = &join {
            self.masm.bind(join.label);
            self.state.cache = join.cache;
            if let Some(result) = join.result {
                self.state.cache.ints.set(result, kind_of_result == Some(ValueKind::Int));
            }
        }
        if fallbacks.is_empty() {
            return;
        }
        let result = kind_of_result.map(|kind| self.own_register_for_top(kind));
        // The real call makes none of the inlined null checks.
        known_before.meet(&self.state.cache);
        self.state.cache.not_null = known_before.not_null;
        let mut after = self.state.clone();
        after.truncate(depth);
        let resume = self.masm.here();
        self.real_calls.push(RealCall { fallbacks, bci: self.bci, kind, link, after, result, resume });
    }

    /// Ends one path of a plan. If there are several, they all leave the result in the register that the first chose.
    fn join_path(&mut self, kind: Option<ValueKind>, has_branches: bool, join: &mut Option<Join>) {
        if !has_branches {
            return;
        }
        let mut result = join.as_ref().and_then(|join| join.result);
        if let Some(kind) = kind {
            let value = self.pop_value(kind);
            let value = self.state.nearest(value);
            let spare =
                if let Value::InRegister(held) = value { Some(held).filter(|&held| self.is_spare(held)) } else { None };
            let register = result.or(spare).unwrap_or_else(|| self.acquire(Bank::of(kind)));
            let is_clean = value == Value::InRegister(register) && self.state.cache.ints.contains(register);
            value.read_into(&mut self.masm, register, kind == ValueKind::Int && !is_clean);
            self.overwrite(register);
            self.push_value(kind, Value::InRegister(register));
            result = Some(register);
        }
        let join = join.get_or_insert_with(|| Join { label: self.masm.label(), cache: self.state.cache, result });
        join.cache.meet(&self.state.cache);
        if self.inlining.as_ref().is_some_and(|inlining| !inlining.other_paths.is_empty()) {
            self.masm.jmp(join.label);
        }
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
            for (position, (label, state)) in call.fallbacks.into_iter().enumerate() {
                if position > 0 {
                    self.masm.jmp(saved);
                }
                self.masm.bind(label);
                self.state = state;
                self.spill_operands(0);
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
    pub fn frameless_entry(&mut self, plan: &Plan) -> Option<bool> {
        let arguments = ARGUMENTS.get(..self.input.method.argument_slots.into())?;
        let entry = |&register| Entry { value: Value::InRegister(Register::general(register)), is_traced: false };
        self.state.stack = arguments.iter().map(entry).collect();
        self.state.cache.not_null.set(Register::general(ARGUMENTS[0]), !self.input.method.is_static);
        let framed = self.masm.label();
        if self.input.profile {
            self.masm.sub(S32, self.method_field(offset_of!(Method, calls_left)), 1);
            self.masm.jcc(Cond::Sign, framed);
        }
        let fallbacks = self.emit_plan(plan, |this| {
            if let Some(kind) = this.input.result.kind() {
                let value = this.pop(kind);
                this.assign(kind, RAX, value);
            }
            this.masm.ret();
        });
        self.masm.bind(framed);
        fallbacks.iter().for_each(|&(label, _)| self.masm.bind(label));
        (!self.has_moved_operands).then_some(self.input.profile || !fallbacks.is_empty())
    }

    /// `end_path` is called with the result on top, in place of the arguments.
    fn emit_plan(&mut self, plan: &Plan, mut end_path: impl FnMut(&mut Self)) -> Vec<(Label, State)> {
        let depth = self.state.stack.len();
        self.inlining = Some(Inlining { depth, fallbacks: Vec::new(), other_paths: Vec::new() });
        (self.cell, self.next_store) = (None, None);
        let base = depth - plan.argument_slots;
        for (position, step) in plan.steps.iter().enumerate() {
            self.reserved = Default::default();
            match *step {
                Step::Enter { method, is_virtual } => self.enter_inlined(method, is_virtual, position == 0),
                Step::Return(result, locals) => self.leave_inlined(result, base + locals),
                Step::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
                Step::Construct => self.construct(),
                Step::Load(kind, local) => self.push_value(kind, self.state.stack[base + local].value),
                Step::Store(kind, local) => {
                    self.state.stack[base + local].value = self.pop_for_position(kind, base + local)
                }
                Step::Operation { operation, link, linked_type } => {
                    self.link = link.map_or(CurrentLink::None, CurrentLink::Resolved);
                    self.operate(operation, linked_type);
                }
                Step::Guard(test) => {
                    let holds = test.emit(self);
                    let fallback = self.fallback().expect("this is inlined code");
                    self.masm.jcc(holds, fallback);
                }
                Step::Branch(test) => {
                    let (holds, other) = (test.emit(self), self.masm.label());
                    self.masm.jcc(holds, other);
                    self.inlining.as_mut().expect("this is inlined code").other_paths.push((other, self.state.clone()));
                }
                Step::End => {
                    end_path(self);
                    if let Some((label, state)) = self.inlining.as_mut().and_then(|inlining| inlining.other_paths.pop())
                    {
                        self.masm.bind(label);
                        self.state = state;
                    }
                }
            }
        }
        self.inlining.take().map(|inlining| inlining.fallbacks).unwrap_or_default()
    }

    fn construct(&mut self) {
        let object = self.operand_in_register(self.state.stack.len() - 1, ValueKind::Reference);
        let class = self.temp();
        let fallback = self.fallback().expect("this is inlined code");
        self.masm.load_class(class, object);
        self.masm.cmp(S8, class.field(offset_of!(Class, has_finalizer)), 0);
        self.masm.jcc(Cond::NotEqual, fallback);
        self.pop_value(ValueKind::Reference);
    }

    fn enter_inlined(&mut self, method: Low<Method>, is_virtual: bool, is_outermost: bool) {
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
    }

    fn leave_inlined(&mut self, result: BasicType, locals: usize) {
        narrow_result(self, result);
        let value = result.kind().map(|kind| (kind, self.pop_for_position(kind, locals)));
        self.state.truncate(locals);
        if let Some((kind, value)) = value {
            self.push_value(kind, value);
        }
    }

    /// Moves those of the lowest `depth` operands that are in registers to their slots.
    fn spill_registers(&mut self, depth: usize) {
        for position in 0..depth {
            if let Value::InRegister(_) = self.state.stack[position].value {
                self.state.spill(&mut self.masm, position);
            }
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
