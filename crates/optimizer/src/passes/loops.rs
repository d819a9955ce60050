//! What the loop passes share: the way into a loop, what is invariant in it, and its counters.

use crate::fold::Question;
use crate::ir::{BinaryOp, Block, Cfg, Condition, Graph, LoopId, Op, StateId, Table, Test, Type, Value};

/// Limits on a linear expression, which keep its value within a long.
const MAX_DEPTH: usize = 3;
const MAX_FACTOR: i64 = 1 << 9;

/// The block of each node that is in one.
pub(super) struct Homes(Table<Value, Option<Block>>);

impl Homes {
    pub fn find(graph: &Graph, cfg: &Cfg) -> Self {
        let mut homes = Table::filled(graph.nodes.len(), None);
        for &block in &cfg.order {
            graph[block].phis.iter().chain(&graph[block].nodes).for_each(|&node| homes[node] = Some(block));
        }
        Self(homes)
    }

    pub fn set(&mut self, node: Value, block: Block) {
        self.0.grow(crate::ir::Id::index(node) + 1, None);
        self.0[node] = Some(block);
    }

    pub fn is_outside(&self, cfg: &Cfg, value: Value, id: LoopId) -> bool {
        self.0.get(value).copied().flatten().is_none_or(|home| !cfg.is_in_loop(home, id))
    }
}

/// The one block from which a loop is entered, and which input of the header's phis comes from it.
#[derive(Clone, Copy)]
pub(super) struct Preheader {
    pub block: Block,
    pub input: usize,
    header: Block,
}

impl Preheader {
    pub fn of(graph: &Graph, cfg: &Cfg, id: LoopId) -> Option<Self> {
        let header = cfg.loops[id].header;
        let mut entries = graph[header].predecessors.iter().enumerate().filter(|&(_, &from)| !cfg.is_in_loop(from, id));
        let (input, &block) = entries.next()?;
        entries.next().is_none().then_some(Self { block, input, header })
    }

    /// The blocks that every path round the loop goes through.
    pub fn blocks_of_every_trip(self, graph: &Graph, cfg: &Cfg) -> impl Iterator<Item = Block> {
        let latches = graph[self.header].predecessors.iter().copied().filter(|&from| from != self.block);
        let last = latches.reduce(|a, b| cfg.common_dominator(a, b));
        std::iter::successors(last, move |&block| cfg.dominator(block).filter(|_| block != self.header))
    }

    /// The state in which the interpreter would start the loop: that of its poll, on the first trip.
    pub fn state(self, graph: &mut Graph) -> Option<StateId> {
        let poll = *graph[self.header].nodes.first().filter(|&&first| graph[first].op == Op::Poll)?;
        Some(self.on_first_trip(graph, graph[poll].state?))
    }

    fn on_first_trip(self, graph: &mut Graph, state: StateId) -> StateId {
        let mut copies = Vec::new();
        let mut frames: Vec<_> = graph.frames(state).cloned().collect();
        let mut caller = None;
        while let Some(mut frame) = frames.pop() {
            frame.values_mut().for_each(|value| *value = self.first_value(graph, *value, &mut copies));
            frame.caller = caller;
            caller = Some(graph.states.push(frame));
        }
        caller.unwrap_or(state)
    }

    fn first_value(self, graph: &mut Graph, value: Value, copies: &mut Vec<(Value, Value)>) -> Value {
        match graph[value].op {
            Op::Phi if graph[self.header].phis.contains(&value) => graph[value].inputs[self.input],
            Op::Virtual(_) => copies.iter().find(|copy| copy.0 == value).map(|copy| copy.1).unwrap_or_else(|| {
                let copy = graph.add(graph[value].clone());
                copies.push((value, copy));
                for index in 0..graph[copy].inputs.len() {
                    graph[copy].inputs[index] = self.first_value(graph, graph[copy].inputs[index], copies);
                }
                copy
            }),
            _ => value,
        }
    }
}

/// An int that every trip moves by `step`, and that no trip goes round without having compared with `limit`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: Value,
    pub first: Value,
    pub step: i64,
    pub limit: Value,
    /// Added to `limit`, this gives the furthest value that passes the test.
    pub to_last: i64,
    /// The test has passed throughout this block's subtree, or from its node at this position on.
    pub passed: (Block, usize),
}

impl Counter {
    pub fn all(graph: &Graph, cfg: &Cfg, id: LoopId, preheader: Preheader) -> Vec<Self> {
        let mut counters = Vec::new();
        for block in preheader.blocks_of_every_trip(graph, cfg).filter(|&block| cfg.loop_of(block) == Some(id)) {
            let mut consider = |holds: Option<Question>, position| {
                counters.extend(
                    holds.into_iter().flat_map(|holds| Self::tested_by(graph, preheader, holds, (block, position))),
                );
            };
            if let [from] = graph[block].predecessors[..] {
                let branch = Question::of(graph, graph.terminator(from));
                consider(branch.map(|question| question.with_outcome(graph[from].successors[0].target == block)), 0);
            }
            for (position, &node) in graph[block].nodes.iter().enumerate() {
                consider(Question::of(graph, node).filter(|_| graph[node].state.is_some()), position + 1);
            }
        }
        counters
    }

    fn tested_by(graph: &Graph, preheader: Preheader, holds: Question, passed: (Block, usize)) -> Option<Self> {
        let Test::Compare(condition) = holds.test else { return None };
        let counts = |counter: Value, condition: Condition, limit: Value| {
            let phi = graph.unrefined(counter);
            let step = Self::step(graph, preheader, phi)?;
            let to_last = match (condition, step > 0) {
                (Condition::Lt, true) => -1,
                (Condition::Gt, false) => 1,
                (Condition::Le, true) | (Condition::Ge, false) => 0,
                _ => return None,
            };
            Some(Self { phi, first: graph[phi].inputs[preheader.input], step, limit, to_last, passed })
        };
        counts(holds.left, condition, holds.right).or_else(|| counts(holds.right, condition.swapped(), holds.left))
    }

    fn step(graph: &Graph, preheader: Preheader, phi: Value) -> Option<i64> {
        if graph[phi].ty != Type::Int || !graph[preheader.header].phis.contains(&phi) {
            return None;
        }
        let returning = graph[phi].inputs.iter().enumerate().filter(|&(index, _)| index != preheader.input);
        let mut sums = returning.map(|(_, &next)| graph.as_wrapping_sum(next));
        let (base, step) = sums.next()?;
        (base == phi && step != 0 && sums.all(|sum| sum == (base, step))).then_some(step)
    }

    /// The furthest value that a trip can leave the counter with, if that is sure not to wrap.
    pub fn furthest(&self, graph: &Graph) -> Option<i64> {
        let limit = &graph[self.limit].facts;
        let furthest = if self.step > 0 { limit.max } else { limit.min } + self.to_last + self.step;
        i32::try_from(furthest).is_ok().then_some(furthest)
    }
}

/// How much `value` grows for each 1 that the counter does, if it is linear in it.
pub(super) fn slope(graph: &Graph, value: Value, counter: Value, is_invariant: &dyn Fn(Value) -> bool) -> Option<i64> {
    slope_within(graph, value, counter, is_invariant, MAX_DEPTH)
}

fn slope_within(
    graph: &Graph,
    value: Value,
    counter: Value,
    is_invariant: &dyn Fn(Value) -> bool,
    depth: usize,
) -> Option<i64> {
    let value = graph.unrefined(value);
    if value == counter || is_invariant(value) {
        return Some((value == counter).into());
    }
    let (Op::Binary(op), 1..) = (graph[value].op, depth) else { return None };
    let of = |index| slope_within(graph, graph.input(value, index), counter, is_invariant, depth - 1);
    let constant = || graph.bits_of(graph.input(value, 1));
    match op {
        BinaryOp::Add => Some(of(0)? + of(1)?),
        BinaryOp::Sub => Some(of(0)? - of(1)?),
        BinaryOp::Mul => Some(of(0)? * constant().filter(|factor| factor.abs() <= MAX_FACTOR)?),
        BinaryOp::Shl => Some(of(0)? << constant().filter(|count| (0..=MAX_FACTOR.ilog2().into()).contains(count))?),
        _ => None,
    }
}
