//! The walk through one method's blocks: frames, merges, loops, and the way in and out.

use std::mem::{offset_of, take};

use rung_abi::code::Trap;
use rung_abi::memory_map::{GLOBALS, Globals};
use rung_classfile::bytecode::{Instruction, Operation};
use rung_classfile::flow::BlockId;
use rung_classfile::{BasicType, descriptor};
use rung_events::TrapReason;
use smallvec::SmallVec;

use super::plan::{LoopPlan, Plan, Stop};
use super::{Builder, Ended, Flowing};
use crate::ir::{Access, Alias, BinaryOp, Block, CallId, Facts, FrameState, Node, Op, Origin, StateId, Type, Value};

/// The locals, then the operand stack. Dead slots, and the second of a long or double, are `None`.
pub(super) type Slots = Vec<Option<Value>>;

/// The call that an inlined method stands in.
#[derive(Clone, Copy)]
pub(crate) struct Caller {
    pub call: CallId,
    pub state: StateId,
    /// Where exceptions that leave the method go. Without one, the runtime unwinds.
    pub catcher: Option<Block>,
}

/// The edges that lead to a stop.
enum Arrivals {
    Waiting(Vec<(Block, Slots)>),
    /// The stop has been parsed as a loop header, with a phi for each of these slots.
    Loop(Block, Vec<usize>),
}

pub(crate) struct Parser<'p, 'a> {
    pub(super) b: &'p mut Builder<'a>,
    pub(super) plan: &'p Plan,
    pub(super) caller: Option<Caller>,
    pub(super) slots: Slots,
    pub(super) lock: Option<Value>,
    pub(super) bci: u16,
    stop: Stop,
    /// The state before the current instruction, once it is made.
    state: Option<StateId>,
    arrivals: Vec<Arrivals>,
    returns: Vec<(Block, Option<Value>)>,
}

impl<'p, 'a> Parser<'p, 'a> {
    pub fn new(b: &'p mut Builder<'a>, plan: &'p Plan, caller: Option<Caller>) -> Self {
        let arrivals = plan.order.iter().map(|_| Arrivals::Waiting(Vec::new())).collect();
        let (slots, returns) = Default::default();
        Self { b, plan, caller, slots, lock: None, bci: 0, stop: plan.order[0], state: None, arrivals, returns }
    }

    /// Gives the blocks in which an inlined method returns, with its result.
    pub fn run_from_entry(mut self, arguments: &[Value]) -> Vec<(Block, Option<Value>)> {
        let (code, info) = (self.plan.flow.code(), self.plan.info);
        self.move_to(0);
        self.slots.reserve(usize::from(code.max_locals) + usize::from(code.max_stack));
        arguments.iter().for_each(|&argument| self.push(argument));
        self.slots.resize(code.max_locals.into(), None);
        self.slots = self.slots_entering(BlockId::ENTRY);
        if info.flags.is_synchronized() {
            self.lock = Some(if info.flags.is_static() { self.b.mirror(info.class) } else { arguments[0] });
        }
        if self.caller.is_none() {
            self.append_with_state(Node::new(Op::StackCheck, Type::Void, &[]));
        }
        if let Some(lock) = self.lock {
            self.append_with_state(Node::new(Op::MonitorEnter, Type::Void, &[lock]));
        }
        self.run()
    }

    pub(super) fn run_from_loop(mut self, slots: Slots, lock: Option<Value>) {
        (self.slots, self.lock) = (slots, lock);
        self.run();
    }

    fn run(mut self) -> Vec<(Block, Option<Value>)> {
        self.arrivals[0] = Arrivals::Waiting(vec![(self.b.block, take(&mut self.slots))]);
        for position in 0..self.plan.order.len() {
            let Err(Ended) = self.visit(position);
        }
        self.returns
    }

    fn visit(&mut self, position: usize) -> Flowing<std::convert::Infallible> {
        self.stop = self.plan.order[position];
        let block = &self.plan.flow.blocks()[self.stop.block];
        self.merge_arrivals(position).or_else(|Ended| self.await_side_entry(position))?;
        self.move_to(block.start);
        if let Some(plan) = &self.plan.loops[position] {
            self.begin_loop(position, plan);
        }
        if self.stop.is_approach {
            let slots = take(&mut self.slots);
            return Err(self.arrive(Stop { is_approach: false, ..self.stop }, slots));
        }
        for (instruction, is_last_use) in self.instructions() {
            self.move_to(instruction.bci);
            if self.b.cx.options.stress_deopt {
                self.maybe_stress()?;
            }
            self.instruction(&instruction)?;
            if let (true, Some(local)) = (is_last_use, local_of(&instruction)) {
                self.slots[local] = None;
            }
        }
        Err(self.goto(block.end))
    }

    /// The block's instructions, each with whether the local that it names is dead after it.
    fn instructions(&self) -> SmallVec<[(Instruction<'static>, bool); 12]> {
        let (flow, block) = (self.plan.flow, self.stop.block);
        let mut instructions: SmallVec<[_; 12]> = flow.instructions(block).map(|at| (at, false)).collect();
        let live_into = |targets: &[BlockId]| {
            let mut live = SmallVec::<[bool; 32]>::from_elem(false, flow.code().max_locals.into());
            targets.iter().for_each(|&to| flow.live_in(to).iter().for_each(|local| live[local] = true));
            live
        };
        let mut live = live_into(flow.blocks().successors(block));
        let in_handlers = live_into(flow.blocks().exception_successors(block));
        for (instruction, is_last_use) in instructions.iter_mut().rev() {
            if let Some(local) = local_of(instruction) {
                *is_last_use = !live[local] && !in_handlers[local];
                live[local] = !matches!(instruction.operation, Operation::Store { .. });
            }
        }
        instructions
    }

    fn merge_arrivals(&mut self, position: usize) -> Flowing {
        let Arrivals::Waiting(waiting) = &mut self.arrivals[position] else { unreachable!("a stop is parsed once") };
        let mut waiting = take(waiting);
        self.b.meet(waiting.iter().map(|arrival| arrival.0))?;
        if let [(_, only)] = &mut waiting[..] {
            self.slots = take(only);
            return Ok(());
        }
        let mut merge = |slot: usize| {
            let values: SmallVec<[Value; 4]> = waiting.iter().map(|arrival| arrival.1[slot]).collect::<Option<_>>()?;
            let ty = self.b.graph[values[0]].ty;
            values.iter().all(|&value| self.b.graph[value].ty == ty).then(|| self.b.merged(&values))
        };
        self.slots = (0..waiting[0].1.len()).map(&mut merge).collect();
        Ok(())
    }

    /// Nothing has reached the stop so far. If it heads a loop with another entry, a back edge still may, so the loop
    /// is parsed as entered from a block that is itself unreachable.
    fn await_side_entry(&mut self, position: usize) -> Flowing {
        self.plan.loops[position].as_ref().filter(|plan| plan.assigned.is_none()).ok_or(Ended)?;
        let flow = self.plan.flow;
        let kinds = flow.slots_at(flow.blocks()[self.stop.block].start).ok_or(Ended)?;
        let graph = &mut self.b.graph;
        self.slots = kinds.all().iter().map(|kind| Some(graph.constant(kind.value_kind()?.into(), 0))).collect();
        self.b.block = graph.new_block(graph[self.b.block].frequency);
        Ok(())
    }

    fn begin_loop(&mut self, position: usize, plan: &LoopPlan) {
        let graph = &mut self.b.graph;
        let header = graph.new_block(graph[self.b.block].frequency * plan.trips);
        graph.jump(self.b.block, header);
        self.b.block = header;
        let mut varying = Vec::new();
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let may_change = plan.assigned.as_ref().and_then(|assigned| assigned.get(index)).is_none_or(|&set| set);
            if let (true, Some(value)) = (may_change, slot) {
                *value = graph.add_phi(header, graph[*value].ty, &[*value]);
                varying.push(index);
            }
        }
        self.arrivals[position] = Arrivals::Loop(header, varying);
        self.append_with_state(Node::new(Op::Poll, Type::Void, &[]));
    }

    /// Goes to the block that starts at `bci`.
    pub(super) fn goto(&mut self, bci: u32) -> Ended {
        let target = self.block_at(bci);
        self.arrive(self.plan.destination(self.stop, target), self.slots_entering(target))
    }

    fn block_at(&self, bci: u32) -> BlockId {
        self.plan.flow.blocks().block_at(bci).expect("the flow analysis has checked all targets")
    }

    fn slots_entering(&self, block: BlockId) -> Slots {
        let (live, locals) = (self.plan.flow.live_in(block), self.max_locals());
        let slots = self.slots.iter().enumerate();
        slots.map(|(index, slot)| slot.filter(|_| index >= locals || live.contains(index))).collect()
    }

    fn arrive(&mut self, stop: Stop, slots: Slots) -> Ended {
        match &mut self.arrivals[self.plan.position(stop)] {
            Arrivals::Waiting(waiting) => waiting.push((self.b.block, slots)),
            Arrivals::Loop(header, varying) => {
                let graph = &mut self.b.graph;
                graph.jump(self.b.block, *header);
                for (index, &slot) in varying.iter().enumerate() {
                    let phi = graph[*header].phis[index];
                    let value = slots[slot].filter(|&value| graph[value].ty == graph[phi].ty);
                    let value = value.unwrap_or_else(|| graph.constant(graph[phi].ty, 0));
                    graph[phi].inputs.push(value);
                }
            }
        }
        Ended
    }

    pub(super) fn return_from_method(&mut self, has_result: bool) -> Ended {
        if let Some(lock) = self.lock {
            self.unlock(lock);
        }
        let state = (has_result && self.caller.is_none() && self.lock.is_none()).then(|| self.spare_state()).flatten();
        let result = has_result.then(|| self.pop());
        let result = result.map(|value| self.b.narrowed(value, descriptor::return_type(self.plan.info.descriptor)));
        if self.caller.is_none() {
            return self.b.end(Node { state, ..Node::new(Op::Return, Type::Void, result.as_slice()) });
        }
        self.returns.push((self.b.block, result));
        Ended
    }

    pub(super) fn unlock(&mut self, object: Value) {
        let trap = Trap { invalidates: false, ..self.unavoidable_trap(TrapReason::Unusual) };
        self.append_with_state(Node::new(Op::MonitorExit(Some(trap)), Type::Void, &[object]));
    }

    /// At about one instruction in 16, a guard that fails on about one execution in 1,000.
    fn maybe_stress(&mut self) -> Flowing {
        const ODD_MULTIPLIER: u32 = 0x9e37_79b1;
        let place = u32::from(self.bci) + 31 * self.plan.info.bytecode_bytes + self.b.graph.nodes.len() as u32;
        if place.wrapping_mul(ODD_MULTIPLIER) >> 28 != 0 {
            return Ok(());
        }
        let access =
            Access { alias: Alias::Vm, ..Access::immutable(BasicType::Int, offset_of!(Globals, stress_seed) as i32) };
        let globals = self.b.graph.constant(Type::Long, GLOBALS.start as i64);
        let seed = self.b.load(access, &[globals], Facts::of_type(Type::Int));
        let seed = self.b.binary_with_int(BinaryOp::Mul, seed, 1_664_525);
        let seed = self.b.binary_with_int(BinaryOp::Add, seed, 1_013_904_223);
        self.b.store(access, &[globals, seed]);
        let draw = self.b.binary_with_int(BinaryOp::Ushr, seed, 22);
        let (survives, state) = (self.b.is_not_zero(draw), self.state());
        let trap = Trap { invalidates: false, ..self.unavoidable_trap(TrapReason::Stress) };
        self.b.guard(survives, trap, state).map(drop)
    }

    pub(super) fn move_to(&mut self, bci: u32) {
        (self.bci, self.state) = (bci as u16, None);
        let inside = self.caller.map(|caller| caller.call);
        self.b.graph.origin = Some(Origin { method: self.plan.method, bci: self.bci, inside });
    }

    pub(super) fn max_locals(&self) -> usize {
        self.plan.flow.code().max_locals.into()
    }

    /// The state in which the interpreter would execute the current instruction. Ask before popping its operands.
    pub(super) fn state(&mut self) -> StateId {
        let state = self.state.unwrap_or_else(|| self.state_with(self.bci, self.slots.clone()));
        *self.state.insert(state)
    }

    /// The current state, if the top operand may turn out to be a new object that escapes here.
    pub(super) fn spare_state(&mut self) -> Option<StateId> {
        let operand = &self.b.graph[self.b.graph.unrefined(self.peek(0))];
        let is_older = operand.op.is_constant() || matches!(operand.op, Op::Parameter(_) | Op::OsrSlot(_));
        (operand.ty == Type::Ref && !is_older).then(|| self.state())
    }

    /// The state in which the interpreter would start the block at `bci`.
    pub(super) fn state_entering(&mut self, bci: u32) -> StateId {
        self.state_with(bci as u16, self.slots_entering(self.block_at(bci)))
    }

    pub(super) fn state_with(&mut self, bci: u16, slots: Slots) -> StateId {
        let caller = self.caller.map(|caller| caller.state);
        self.b.graph.states.push(FrameState { method: self.plan.method, bci, caller, slots, lock: self.lock })
    }

    pub(super) fn append_with_state(&mut self, node: Node) -> Value {
        let state = self.state();
        self.b.append(node.with_state(state))
    }

    pub(super) fn push(&mut self, value: Value) {
        self.slots.push(Some(value));
        if self.b.graph[value].ty.slots() == 2 {
            self.slots.push(None);
        }
    }

    pub(super) fn pop(&mut self) -> Value {
        let top = self.slots.pop().flatten();
        top.or_else(|| self.slots.pop().flatten()).expect("verified code pops only what it pushed")
    }

    /// The operand that has `depth` operands above it.
    pub(super) fn peek(&self, depth: usize) -> Value {
        *self.slots.iter().rev().flatten().nth(depth).expect("verified code pops only what it pushed")
    }

    pub(super) fn drop_operands(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.pop());
    }

    /// Refines a reference, wherever the frame holds it.
    pub(super) fn learn(&mut self, value: Value, guard: Option<Value>, facts: Facts) -> Value {
        let refined = self.b.refine(value, guard, facts);
        self.slots.iter_mut().flatten().filter(|slot| **slot == value).for_each(|slot| *slot = refined);
        refined
    }
}

fn local_of(instruction: &Instruction<'_>) -> Option<usize> {
    use Operation::{Increment, Load, Store};
    let (Load { index, .. } | Store { index, .. } | Increment { index, .. }) = instruction.operation else {
        return None;
    };
    Some(index.into())
}
