//! Instruction selection.
//!
//! Each block is walked backwards, so that a node can *absorb* an input that has no other user, such as a load or a
//! shift, before that input's turn comes.

mod arithmetic;
mod calls;
mod checks;
mod memory;
mod peephole;
mod prepare;
mod usage;
mod vectors;

use std::mem::{replace, take};

use rung_masm::{Cpu, Reg};

use self::usage::Usage;
use super::lir::{Function, Input, Instruction, Kind, Need, Source, Use};
use super::registers::{Register, RegisterSet};
use crate::ir::{Block, Cfg, Graph, Node, Op, StateId, Table, Type, Value};

/// Up to this many nodes, a method that calls no other has a frame so small that it needs no stack check.
const MAX_UNCHECKED_NODES: usize = 256;

pub fn lower(mut graph: Graph, cpu: Cpu) -> Function {
    let cfg = Cfg::compute(&graph);
    prepare::prepare(&mut graph, &cfg);
    let usage = Usage::compute(&graph, &cfg);
    let nodes = || cfg.order.iter().flat_map(|&block| &graph[block].nodes);
    let calls = nodes().any(|&node| graph[node].op.is_call());
    let checks_stack = calls || nodes().count() > MAX_UNCHECKED_NODES;
    let needs_frame = checks_stack || graph.osr_bci.is_some() || !cfg.loops.is_empty();

    let mut blocks = Table::filled(graph.blocks.len(), Vec::new());
    let mut lowering = Lowering {
        absorbed: Table::filled(graph.nodes.len(), false),
        graph,
        cpu,
        usage,
        checks_stack,
        outgoing_slots: 0,
        node: None,
        draft: Instruction::new(Kind::Nothing),
        instructions: Vec::new(),
    };
    for &block in &cfg.order {
        blocks[block] = lowering.block(block);
        peephole::fold_null_checks(&lowering.graph, &mut blocks[block]);
        peephole::skip_needless_zeroing(&mut blocks[block]);
    }
    let Lowering { graph, outgoing_slots, .. } = lowering;
    let state_values = list_state_values(&graph, &blocks);
    Function { graph, cfg, blocks, state_values, outgoing_slots, needs_frame }
}

fn list_state_values(graph: &Graph, blocks: &Table<Block, Vec<Instruction>>) -> Table<StateId, Option<Box<[Value]>>> {
    let mut lists: Table<StateId, _> = Table::filled(graph.states.len(), None);
    let mut values = Vec::new();
    for instruction in blocks.values().flatten() {
        for state in instruction.state.into_iter().chain(instruction.null_check.map(|(state, _)| state)) {
            lists[state].get_or_insert_with(|| {
                values.clear();
                graph.visit_state_values(state, |value| values.push(value));
                values.sort_unstable();
                values.dedup();
                Box::from(&values[..])
            });
        }
    }
    lists
}

struct Lowering {
    graph: Graph,
    cpu: Cpu,
    usage: Usage,
    absorbed: Table<Value, bool>,
    checks_stack: bool,
    outgoing_slots: u32,
    /// The node being lowered.
    node: Option<Value>,
    /// The instruction whose operands are being gathered.
    draft: Instruction,
    instructions: Vec<Instruction>,
}

impl Lowering {
    fn block(&mut self, block: Block) -> Vec<Instruction> {
        for node in take(&mut self.graph[block].nodes).into_iter().rev() {
            if !self.absorbed[node] {
                let start = self.instructions.len();
                self.node = Some(node);
                self.lower(node);
                self.instructions[start..].reverse();
            }
        }
        self.instructions.reverse();
        if block == self.graph.entry() {
            // Nothing may take a register before every argument has been claimed from its own.
            let arrives = |it: &Instruction| matches!(it.kind, Kind::Nothing) && it.result.is_some();
            self.instructions.sort_by_key(|instruction| !arrives(instruction));
        }
        take(&mut self.instructions)
    }

    fn lower(&mut self, node: Value) {
        let Node { op, inputs, state, .. } = self.graph[node].clone();
        self.draft.state = state;
        match op {
            Op::Parameter(slot) => self.parameter(node, slot),
            Op::OsrSlot(offset) => self.define(node, Kind::LoadFrame(offset)),
            Op::Unary(op) => self.unary(node, op, inputs[0]),
            Op::Binary(op) => self.binary(node, op, inputs[0], inputs[1]),
            Op::FusedMultiplyAdd => self.fused_multiply_add(node, &inputs),
            Op::Compare { nan_is_greater } => self.three_way_compare(node, nan_is_greater, inputs[0], inputs[1]),
            Op::Select(test) => self.select(node, test, &inputs),
            Op::Load(access) => self.load(node, access, &inputs),
            Op::Store { access, marks_card } => self.store(access, marks_card, &inputs),
            Op::Atomic(op, access) => self.atomic(node, op, access, &inputs),
            Op::Fence { full: false } => {}
            Op::Fence { full: true } => self.push(Kind::Fence),
            Op::LoadRoot => self.load_root(node, inputs[0]),
            Op::CurrentThread => self.define(node, Kind::CurrentThread),
            Op::SpinWait => self.push(Kind::SpinWait),
            Op::KeepAlive => {
                self.add_use(inputs[0], Need::Alive);
                self.push(Kind::Nothing);
            }
            Op::Kernel(id) => self.kernel(node, id, &inputs),
            Op::New(class) => self.new_instance(node, class),
            Op::NewArray => self.new_array(node, inputs[0], inputs[1], inputs.get(2).copied()),
            Op::NewMultiArray(class) => self.new_multi_array(node, class, &inputs),
            Op::MonitorEnter => self.monitor(Kind::MonitorEnter, inputs[0]),
            Op::MonitorExit(trap) => self.monitor(Kind::MonitorExit(trap), inputs[0]),
            Op::Call { target, .. } => self.call(node, target, &inputs),
            Op::Runtime(call) => self.runtime_call(node, call, &inputs),
            Op::Throw => self.throw(inputs[0]),
            Op::Exception => self.define(node, Kind::Exception),
            Op::Guard(test, trap) => {
                let check = self.check(test, inputs[0], inputs[1]);
                self.push(Kind::Guard(check, trap));
            }
            Op::StackCheck if !self.checks_stack => self.draft.state = None,
            Op::StackCheck => self.push(Kind::StackCheck),
            Op::Poll => self.push(Kind::Poll),
            Op::Probe { .. } if self.immediate(inputs[0]).is_some() => self.draft.state = None,
            Op::Probe { .. } => {
                self.register(inputs[0]);
                self.push(Kind::Probe);
            }
            Op::Jump => self.push(Kind::Jump),
            Op::Branch(test) => {
                let check = self.check(test, inputs[0], inputs[1]);
                self.push(Kind::Branch(check));
            }
            Op::Switch(table) => {
                self.register(inputs[0]);
                self.draft.temporaries = 1;
                self.push(Kind::Switch(table));
            }
            Op::Catch => self.push(Kind::Catch),
            Op::Return => self.return_from_method(inputs.first().copied()),
            Op::Trap(trap) => self.push(Kind::Trap(trap)),
            Op::Unreachable => self.push(Kind::Unreachable),
            Op::Const(_)
            | Op::Object(_)
            | Op::Class(_)
            | Op::Virtual(_)
            | Op::VirtualSum(_)
            | Op::Phi
            | Op::Refine
            | Op::Anchor => {
                unreachable!("{op:?} is not among the nodes that the backend is given")
            }
        }
    }

    /// Finishes the draft.
    fn push(&mut self, kind: Kind) {
        let draft = replace(&mut self.draft, Instruction::new(Kind::Nothing));
        self.instructions.push(Instruction { kind, node: self.node, ..draft });
    }

    fn define(&mut self, result: Value, kind: Kind) {
        self.draft.result = Some(result);
        self.push(kind);
    }

    fn define_in(&mut self, result: Value, register: Register, kind: Kind) {
        self.draft.result_register = Some(register);
        self.define(result, kind);
    }

    /// A value that the graph has no node for.
    fn intermediate(&mut self, ty: Type) -> Value {
        self.graph.add(Node::new(Op::Anchor, ty, &[]))
    }

    fn add_use(&mut self, value: Value, need: Need) -> Input {
        self.draft.uses.push(Use { value, need, is_late: false });
        Input(self.draft.uses.len() as u8 - 1)
    }

    fn register(&mut self, value: Value) -> Input {
        self.add_use(value, Need::Register)
    }

    /// A register or memory, and never an immediate.
    fn operand(&mut self, value: Value) -> Input {
        self.add_use(value, if self.immediate(value).is_some() { Need::Register } else { Need::Operand })
    }

    fn register_or_immediate(&mut self, value: Value) -> Source {
        self.immediate(value).map_or_else(|| Source::Input(self.register(value)), Source::Imm)
    }

    fn operand_or_immediate(&mut self, value: Value) -> Source {
        self.immediate(value).map_or_else(|| Source::Input(self.operand(value)), Source::Imm)
    }

    fn fixed(&mut self, value: Value, register: Register) -> Input {
        self.draft.clobbers |= register;
        self.add_use(value, Need::Fixed(register))
    }

    fn clobber(&mut self, registers: &[Reg]) {
        self.draft.clobbers |= RegisterSet::of(registers);
    }

    /// Marks the uses that `add` makes as late.
    fn late<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.draft.uses.len();
        let added = add(self);
        self.draft.uses[first..].iter_mut().for_each(|used| used.is_late = true);
        added
    }

    /// The value as a sign-extended immediate, unless it belongs in a vector register.
    fn immediate(&self, value: Value) -> Option<i32> {
        match self.graph[value].op {
            Op::Const(bits) if !self.graph[value].ty.is_float() => bits.try_into().ok(),
            Op::Class(class) => Some(class.address() as i32),
            _ => None,
        }
    }

    /// Whether the node being lowered, or one that it has absorbed, may compute `input` itself.
    fn can_absorb(&self, input: Value) -> bool {
        self.node.is_some_and(|node| self.usage.can_move_to(&self.graph, input, node))
    }

    /// The inputs of `value`, if it has this op and can be absorbed.
    fn absorbable(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let node = &self.graph[value];
        (node.op == op && self.can_absorb(value)).then(|| (node.inputs[0], node.inputs[1]))
    }

    /// As `absorbable`, where the second input is an immediate.
    fn absorbable_with_immediate(&self, value: Value, op: Op) -> Option<(Value, i32)> {
        self.absorbable(value, op).and_then(|(left, right)| Some((left, self.immediate(right)?)))
    }

    fn absorb(&mut self, value: Value) {
        self.absorbed[value] = true;
    }
}
