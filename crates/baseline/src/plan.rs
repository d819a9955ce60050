//! Deciding whether a method can be inlined, and flattening it with its own callees into a list of steps.
//!
//! Inlined code has no frame, so it can neither throw nor stop at a safepoint. In any such case it *falls back*: the
//! real call is made, with the same arguments. That is sound as long as nothing that can fall back follows a store
//! that others can see.

use rung_abi::intrinsics::Intrinsic;
use rung_abi::link::{LinkState, Resolved};
use rung_abi::method::Method;
use rung_abi::{BasicType, Low};
use rung_classfile::bytecode::{BinaryOp, Instruction, InvokeKind, Operation, info};
use rung_classfile::{Code, ValueKind};

use crate::metadata::{Prepared, bound_method};
use crate::{Callee, Input, intrinsics};

/// Bytes of bytecode that one call may grow into.
const BUDGET: usize = 100;
/// Code that profiles is soon replaced, so it gets accessors and little more.
const BUDGET_WHILE_PROFILING: usize = 20;

pub enum Step<'a> {
    /// Begins a method, whose arguments are the top operands. With `is_virtual`, it may be overridden.
    Enter {
        method: Low<Method>,
        is_virtual: bool,
    },
    Operation {
        operation: Operation<'a>,
        link: Option<Resolved>,
        linked_type: BasicType,
    },
    /// Replaces its arguments with its result.
    Intrinsic(Intrinsic),
    Return(BasicType),
}

pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// The most slots that are in use at once, the arguments included.
    pub slots: usize,
}

/// What is known of a slot.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Unassigned,
    Nothing,
    NotNull,
    /// An object that this code allocated; once it is stored anywhere, there has been a visible store.
    Fresh,
}

struct Planner<'a, 'i> {
    input: &'i Input<'a>,
    plan: Plan<'a>,
    budget: usize,
    slots: Vec<Known>,
    has_stored: bool,
}

impl<'a> Plan<'a> {
    pub fn for_call(input: &Input<'a>, link: Resolved, argument_slots: usize) -> Option<Self> {
        let mut planner = Planner::new(input, argument_slots);
        planner.call(link)?;
        Some(planner.plan)
    }

    /// For the method that is being compiled, to run without a frame.
    pub fn for_self(input: &Input<'a>) -> Option<Self> {
        let mut planner = Planner::new(input, input.method.argument_slots.into());
        planner.method(input.method, false, input.flow.code(), input.result)?;
        Some(planner.plan)
    }
}

impl<'a, 'i> Planner<'a, 'i> {
    fn new(input: &'i Input<'a>, argument_slots: usize) -> Self {
        let budget = if input.profile { BUDGET_WHILE_PROFILING } else { BUDGET };
        let (plan, slots) = (Plan { steps: Vec::new(), slots: 0 }, vec![Known::Nothing; argument_slots]);
        Self { input, plan, budget, slots, has_stored: false }
    }

    fn may_fall_back(&self) -> Option<()> {
        (!self.has_stored).then_some(())
    }

    /// Notes a use of the object that is `depth` slots below the top.
    fn dereference(&self, depth: usize) -> Option<Known> {
        let object = self.slots[self.slots.len() - 1 - depth];
        if object == Known::Nothing {
            self.may_fall_back()?;
        }
        Some(object)
    }

    fn replace(&mut self, popped: usize, pushed: usize, known: Known) {
        let depth = self.slots.len() - popped;
        self.slots.truncate(depth);
        self.slots.resize(depth + pushed, known);
        self.plan.slots = self.plan.slots.max(self.slots.len());
    }

    fn call(&mut self, link: Resolved) -> Option<()> {
        let method = bound_method(link)?;
        match (self.input.callee)(method)? {
            Callee::Bytecode { code, result } => self.method(method, link.state == LinkState::Virtual, &code, result),
            Callee::Intrinsic(intrinsic) => {
                let result = intrinsics::result_of(intrinsic)?;
                self.replace(method.argument_slots.into(), result.slots(), Known::Nothing);
                self.plan.steps.push(Step::Intrinsic(intrinsic));
                Some(())
            }
        }
    }

    fn method(&mut self, method: Low<Method>, is_virtual: bool, code: &Code<'a>, result: BasicType) -> Option<()> {
        self.budget = self.budget.checked_sub(code.bytes.len())?;
        let prepared = Prepared::of(method)?;
        let (argument_slots, max_locals) = (usize::from(method.argument_slots), usize::from(method.max_locals));
        let locals = self.slots.len() - argument_slots;
        if is_virtual {
            self.may_fall_back()?;
        }
        if !method.is_static && self.dereference(argument_slots - 1)? == Known::Nothing {
            self.slots[locals] = Known::NotNull;
        }
        if max_locals > BUDGET + argument_slots {
            return None;
        }
        self.replace(0, max_locals - argument_slots, Known::Unassigned);
        self.plan.steps.push(Step::Enter { method, is_virtual });
        for instruction in code.instructions() {
            let instruction = instruction.ok()?;
            if let Operation::Return(_) = instruction.operation {
                self.replace(self.slots.len() - locals, result.slots(), Known::Nothing);
                self.plan.steps.push(Step::Return(result));
                return Some(());
            }
            self.instruction(&instruction, prepared, locals)?;
        }
        None
    }

    fn instruction(&mut self, instruction: &Instruction<'a>, method: Prepared, locals: usize) -> Option<()> {
        use Operation::*;
        let (link, linked_type) = match method.link(instruction) {
            Some(link) => (Some(link.resolved()?), link.value_type),
            None => (None, BasicType::Void),
        };
        let (popped, pushed) = info(instruction.opcode)?.stack_effect.unwrap_or_default();
        let (mut popped, mut pushed, mut known) = (usize::from(popped), usize::from(pushed), Known::Nothing);
        // These have profile cells, which inlined code would leave empty.
        let is_profiled =
            matches!(instruction.operation, CheckCast { .. } | InstanceOf { .. } | ArrayStore(BasicType::Reference))
                || link.is_some_and(|link| link.state == LinkState::Virtual);
        if is_profiled && self.input.profile {
            return None;
        }
        match instruction.operation {
            Invoke { kind, .. } if kind != InvokeKind::Dynamic => return self.call(link?),
            Load { kind, index } => (pushed, known) = (kind.slots(), self.slots[locals + usize::from(index)]),
            // Only the first store to a local, so that the arguments stay as they are.
            Store { kind, index } if self.slots[locals + usize::from(index)] == Known::Unassigned => {
                popped = kind.slots();
                self.slots[locals + usize::from(index)] = self.slots[self.slots.len() - popped];
            }
            Stack(shuffle) => {
                let taken = self.slots.split_off(self.slots.len() - popped);
                self.slots.extend(shuffle.shuffle().1.iter().map(|&from| taken[from]));
                (popped, pushed) = (0, 0);
            }
            Field { access, .. } => {
                let (value, holder) = (linked_type.slots(), usize::from(!access.is_static()));
                (popped, pushed) = if access.is_put() { (holder + value, 0) } else { (holder, value) };
                let is_private = !access.is_static() && self.dereference(popped - 1)? == Known::Fresh;
                self.has_stored |= access.is_put() && !is_private;
            }
            ArrayStore(_) => {
                self.may_fall_back()?;
                self.has_stored = true;
            }
            New { .. } | NewPrimitiveArray(_) | NewReferenceArray { .. } => {
                self.may_fall_back()?;
                known = Known::Fresh;
            }
            Binary { kind: ValueKind::Int | ValueKind::Long, op: BinaryOp::Div | BinaryOp::Rem }
            | ArrayLoad(_)
            | ArrayLength
            | CheckCast { .. } => self.may_fall_back()?,
            Nop
            | Const(_)
            | Ldc { .. }
            | Binary { .. }
            | Negate(_)
            | Convert { .. }
            | Compare { .. }
            | InstanceOf { .. } => {}
            _ => return None,
        }
        self.replace(popped, pushed, known);
        self.plan.steps.push(Step::Operation { operation: instruction.operation, link, linked_type });
        Some(())
    }
}
