//! Deciding whether a method can be inlined, and flattening it with its own callees into a list of steps.
//!
//! Inlined code has no frame, so it can neither throw nor stop at a safepoint. In any such case it *falls back*: the
//! real call is made, with the same arguments. That is sound as long as nothing that can fall back follows a store
//! that others can see. A path that throws, or that has never run, falls back too.
//!
//! Paths never join before the end: what follows a branch is repeated on both sides, so the steps form a tree.

use rung_abi::intrinsics::Intrinsic;
use rung_abi::link::{LinkState, Resolved};
use rung_abi::method::Method;
use rung_abi::{BasicType, Low};
use rung_classfile::bytecode::{
    BinaryOp, IfOperands, Instruction, Instructions, Literal, Operation, StackOp, decode, info,
};
use rung_classfile::{Code, ValueKind};
use smallvec::SmallVec;

use crate::condition::{Subject, Test};
use crate::metadata::{Prepared, bound_method};
use crate::{Callee, Input, intrinsics};

/// Instructions that the planner looks at for one call, and so the most that the call grows into.
const BUDGET: usize = 80;
/// Code that profiles is soon replaced, so it gets accessors and little more.
const BUDGET_WHILE_PROFILING: usize = 12;

pub enum Step {
    /// Begins a method, whose arguments are the top operands. With `is_virtual`, it may be overridden.
    Enter {
        method: Low<Method>,
        is_virtual: bool,
    },
    /// Pushes a copy of the operand at a position, which counts from the first argument of the outermost method.
    Load(ValueKind, usize),
    Store(ValueKind, usize),
    Operation {
        operation: Operation<'static>,
        link: Option<Resolved>,
        linked_type: BasicType,
    },
    /// Replaces its arguments with its result.
    Intrinsic(Intrinsic),
    /// `Object`'s constructor: takes the top operand, and falls back if that has a finalizer.
    Construct,
    /// Falls back if the test holds.
    Guard(Test),
    /// The path for when the test fails comes next, up to its `End`, and then the path for when it holds.
    Branch(Test),
    /// Replaces the operands from a position up with the result.
    Return(BasicType, usize),
    End,
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub argument_slots: usize,
    /// The most slots that are in use at once, the arguments included.
    pub slots: usize,
}

/// What is known of a slot.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Unassigned,
    Nothing,
    Int(i32),
    NotNull,
    /// An object that this code allocated; once it is stored anywhere, there has been a visible store.
    Fresh,
}

/// Why a path has no steps.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    /// It is better left to the real call.
    Cold,
    /// The whole call is.
    Refused,
}

#[derive(Clone, Copy)]
struct Frame {
    code: &'static [u8],
    method: Prepared,
    result: BasicType,
    /// The position of its first local.
    locals: usize,
    next_bci: u32,
}

/// One way through the code so far.
#[derive(Clone)]
struct Path {
    frames: SmallVec<[Frame; 4]>,
    slots: SmallVec<[Known; 16]>,
    has_stored: bool,
}

impl Path {
    fn new(argument_slots: usize) -> Self {
        Self { frames: SmallVec::new(), slots: SmallVec::from_elem(Known::Nothing, argument_slots), has_stored: false }
    }

    fn may_fall_back(&self) -> Result<(), Stop> {
        if self.has_stored { Err(Stop::Refused) } else { Ok(()) }
    }

    /// Notes a use of the object that is the lowest of the top `slots`.
    fn dereference(&self, slots: usize) -> Result<Known, Stop> {
        let object = self.slots[self.slots.len() - slots];
        if object == Known::Nothing {
            self.may_fall_back()?;
        }
        Ok(object)
    }

    fn replace(&mut self, popped: usize, pushed: usize, known: Known) {
        let depth = self.slots.len() - popped;
        self.slots.truncate(depth);
        self.slots.resize(depth + pushed, known);
    }

    fn go_to(&mut self, bci: u32) {
        self.frames.last_mut().expect("a path is in a method").next_bci = bci;
    }
}

struct Planner<'a> {
    input: &'a Input<'a>,
    plan: Plan,
    budget: usize,
}

impl Plan {
    pub fn for_call(input: &Input<'_>, link: Resolved, argument_slots: usize) -> Option<Self> {
        let (mut planner, mut path) = (Planner::new(input, argument_slots), Path::new(argument_slots));
        planner.call(&mut path, link).and_then(|()| planner.follow(path)).ok()?;
        Some(planner.plan)
    }

    /// For the method that is being compiled, to run without a frame.
    pub fn for_self(input: &Input<'_>) -> Option<Self> {
        let argument_slots = input.method.argument_slots.into();
        let (mut planner, mut path) = (Planner::new(input, argument_slots), Path::new(argument_slots));
        planner.enter(&mut path, input.method, false, &input.code, input.result).ok()?;
        planner.follow(path).ok()?;
        Some(planner.plan)
    }

    pub fn has_branches(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Branch(_)))
    }
}

impl<'a> Planner<'a> {
    fn new(input: &'a Input<'a>, argument_slots: usize) -> Self {
        let budget = if input.profile { BUDGET_WHILE_PROFILING } else { BUDGET };
        Self { input, plan: Plan { steps: Vec::new(), argument_slots, slots: 0 }, budget }
    }

    fn call(&mut self, path: &mut Path, link: Resolved) -> Result<(), Stop> {
        let method = bound_method(link).ok_or(Stop::Refused)?;
        match (self.input.callee)(method).ok_or(Stop::Refused)? {
            Callee::Bytecode { code, result } => {
                self.enter(path, method, link.state == LinkState::Virtual, &code, result)
            }
            Callee::Intrinsic(Intrinsic::ObjectInit) => {
                // Inlined code allocates no object with a finalizer.
                let step = if path.slots.pop() == Some(Known::Fresh) {
                    Step::Operation {
                        operation: Operation::Stack(StackOp::Pop),
                        link: None,
                        linked_type: BasicType::Void,
                    }
                } else {
                    path.may_fall_back().map(|()| Step::Construct)?
                };
                self.plan.steps.push(step);
                Ok(())
            }
            Callee::Intrinsic(intrinsic) => {
                let result = intrinsics::result_of(intrinsic).ok_or(Stop::Refused)?;
                path.replace(method.argument_slots.into(), result.slots(), Known::Nothing);
                self.plan.steps.push(Step::Intrinsic(intrinsic));
                Ok(())
            }
        }
    }

    fn enter(
        &mut self,
        path: &mut Path,
        method: Low<Method>,
        is_virtual: bool,
        code: &Code<'static>,
        result: BasicType,
    ) -> Result<(), Stop> {
        let (argument_slots, max_locals) = (usize::from(method.argument_slots), usize::from(method.max_locals));
        let locals = path.slots.len() - argument_slots;
        if max_locals.max(code.bytes.len() / 3) > self.budget {
            return Err(Stop::Refused);
        }
        if is_virtual {
            path.may_fall_back()?;
        }
        if !method.is_static && path.dereference(argument_slots)? == Known::Nothing {
            path.slots[locals] = Known::NotNull;
        }
        path.replace(0, max_locals - argument_slots, Known::Unassigned);
        let prepared = Prepared::of(method).ok_or(Stop::Cold)?;
        path.frames.push(Frame { code: code.bytes, method: prepared, result, locals, next_bci: 0 });
        self.plan.steps.push(Step::Enter { method, is_virtual });
        Ok(())
    }

    /// Adds the steps from here to the end of the outermost method.
    fn follow(&mut self, mut path: Path) -> Result<(), Stop> {
        loop {
            self.plan.slots = self.plan.slots.max(path.slots.len());
            let Some(&frame) = path.frames.last() else {
                self.plan.steps.push(Step::End);
                return Ok(());
            };
            self.budget = self.budget.checked_sub(1).ok_or(Stop::Refused)?;
            let instruction = decode(frame.code, frame.next_bci).map_err(|_| Stop::Refused)?;
            let (test, instruction) = Test::starting_at(instruction, frame.code);
            path.go_to(instruction.next_bci());
            let target = instruction.targets().next();
            // Loops must poll, and a branch has a profile cell that inlined code would leave empty.
            if target.is_some_and(|target| target <= instruction.bci || self.input.profile) {
                return Err(Stop::Refused);
            }
            match (test.zip(target), instruction.operation) {
                (Some((test, target)), _) => match (test.subject, path.slots.last()) {
                    (Subject::Operands(IfOperands::IntAndZero), Some(&Known::Int(value))) => {
                        path.slots.pop();
                        let operation = Operation::Stack(StackOp::Pop);
                        self.plan.steps.push(Step::Operation { operation, link: None, linked_type: BasicType::Void });
                        if test.condition.holds(value, 0) {
                            path.go_to(target);
                        }
                    }
                    _ => return self.branch(path, test, target),
                },
                (_, Operation::Goto { target }) => path.go_to(target),
                (_, Operation::Return(_)) => self.leave(&mut path, frame),
                _ => self.operation(&mut path, &instruction, frame)?,
            }
        }
    }

    fn leave(&mut self, path: &mut Path, frame: Frame) {
        // Narrowing leaves 0 and 1 as they are.
        let known = match path.slots.last() {
            Some(&known @ (Known::Int(0 | 1) | Known::NotNull | Known::Fresh)) => known,
            _ => Known::Nothing,
        };
        path.replace(path.slots.len() - frame.locals, frame.result.slots(), known);
        path.frames.pop();
        self.plan.steps.push(Step::Return(frame.result, frame.locals));
    }

    fn branch(&mut self, mut path: Path, test: Test, target: u32) -> Result<(), Stop> {
        path.replace(test.slots(), 0, Known::Nothing);
        let (position, may_fall_back) = (self.plan.steps.len(), path.may_fall_back());
        let mut taken = path.clone();
        taken.go_to(target);
        self.plan.steps.push(Step::Branch(test));
        let step = match (self.follow_unless_cold(path)?, self.follow_unless_cold(taken)?) {
            (true, true) => return Ok(()),
            (true, false) => Step::Guard(test),
            (false, true) => Step::Guard(test.negated()),
            (false, false) => return Err(Stop::Cold),
        };
        self.plan.steps[position] = step;
        may_fall_back
    }

    /// Tells whether the path got steps.
    fn follow_unless_cold(&mut self, path: Path) -> Result<bool, Stop> {
        let frame = path.frames.last().expect("a path is in a method");
        let mut ahead = Instructions::between(frame.code, frame.next_bci, frame.code.len() as u32).flatten();
        let last = ahead.find(|at| !at.falls_through() || at.targets().next().is_some());
        if last.is_some_and(|last| last.operation == Operation::Throw) {
            return Ok(false);
        }
        let position = self.plan.steps.len();
        match self.follow(path) {
            Err(Stop::Cold) => self.plan.steps.truncate(position),
            outcome => return outcome.map(|()| true),
        }
        Ok(false)
    }

    fn operation(&mut self, path: &mut Path, instruction: &Instruction<'static>, frame: Frame) -> Result<(), Stop> {
        use Operation::*;
        let operation = instruction.operation;
        let (link, linked_type) = match frame.method.link(instruction) {
            Some(link) => (Some(link.resolved().ok_or(Stop::Cold)?), link.value_type),
            None => (None, BasicType::Void),
        };
        // These have profile cells too.
        let is_profiled = matches!(operation, CheckCast { .. } | InstanceOf { .. } | ArrayStore(BasicType::Reference))
            || link.is_some_and(|link| link.state == LinkState::Virtual);
        if is_profiled && self.input.profile {
            return Err(Stop::Refused);
        }
        let (popped, pushed) = info(instruction.opcode).and_then(|info| info.stack_effect).unwrap_or_default();
        let (mut popped, mut pushed, mut known) = (usize::from(popped), usize::from(pushed), Known::Nothing);
        let mut step = Step::Operation { operation, link, linked_type };
        match (operation, link) {
            (Invoke { .. }, Some(link)) => return self.call(path, link),
            (Const(Literal::Int(value)), _) => known = Known::Int(value),
            (Load { kind, index }, _) => {
                let position = frame.locals + usize::from(index);
                (pushed, known, step) = (kind.slots(), path.slots[position], Step::Load(kind, position));
            }
            // Only the first store to a local, so that the arguments stay as they are.
            (Store { kind, index }, _) if path.slots[frame.locals + usize::from(index)] == Known::Unassigned => {
                let position = frame.locals + usize::from(index);
                (popped, step) = (kind.slots(), Step::Store(kind, position));
                path.slots[position] = path.slots[path.slots.len() - popped];
            }
            (Stack(shuffle), _) => {
                let taken: SmallVec<[Known; 4]> = path.slots.drain(path.slots.len() - popped..).collect();
                path.slots.extend(shuffle.shuffle().1.iter().map(|&from| taken[from]));
                (popped, pushed) = (0, 0);
            }
            (Field { access, .. }, _) => {
                let (value, holder) = (linked_type.slots(), usize::from(!access.is_static()));
                (popped, pushed) = if access.is_put() { (holder + value, 0) } else { (holder, value) };
                let is_private = !access.is_static() && path.dereference(popped)? == Known::Fresh;
                path.has_stored |= access.is_put() && !is_private;
            }
            (ArrayStore(_), _) => {
                path.may_fall_back()?;
                path.has_stored = true;
            }
            (New { .. } | NewPrimitiveArray(_) | NewReferenceArray { .. }, _) => {
                path.may_fall_back()?;
                known = Known::Fresh;
            }
            (Binary { kind: ValueKind::Int | ValueKind::Long, op: BinaryOp::Div | BinaryOp::Rem }, _)
            | (ArrayLoad(_) | ArrayLength | CheckCast { .. }, _) => path.may_fall_back()?,
            (Nop | Const(_) | Ldc { .. } | Binary { .. } | Negate(_), _)
            | (Convert { .. } | Compare { .. } | InstanceOf { .. }, _) => {}
            _ => return Err(Stop::Refused),
        }
        path.replace(popped, pushed, known);
        self.plan.steps.push(step);
        Ok(())
    }
}
