//! What the loop passes share: the way into a loop, what is invariant in it, and its counters.

use rung_events::LoopObstacle;

use super::code::Code;
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{
    BinaryOp, Block, Cfg, Condition, Graph, LoopId, Op, Origin, Rewriter, StateId, Table, Test, Type, Value,
};

/// A loop that runs less often than this, for each entry into the method, is not worth more code.
const MIN_FREQUENCY_TO_COPY: f32 = 0.5;

/// The loops that hold no other cycle.
pub(super) fn innermost(cfg: &Cfg) -> impl Iterator<Item = LoopId> {
    let is_leaf = |&id: &LoopId| cfg.loops[id].blocks.iter().all(|&block| cfg.loop_of(block) == Some(id));
    cfg.loops.ids().filter(|_| !cfg.has_irreducible_loop).filter(is_leaf)
}

pub(super) fn innermost_with_preheaders(graph: &Graph, cfg: &Cfg) -> Vec<(LoopId, Preheader)> {
    innermost(cfg).filter_map(|id| Some((id, Preheader::of(graph, cfg, id)?))).collect()
}

/// With the phis, each after its inputs but for those that come round the loop.
pub(super) fn nodes(graph: &Graph, cfg: &Cfg, id: LoopId) -> impl Iterator<Item = Value> {
    cfg.loops[id].blocks.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied()
}

/// Where the loop starts in its method.
pub(super) fn origin(graph: &Graph, cfg: &Cfg, id: LoopId) -> Option<Origin> {
    nodes(graph, cfg, id).find_map(|node| graph[node].origin)
}

/// Tells the later passes how many trips the counter's loop now makes.
pub(super) fn expect_trips(graph: &mut Graph, counter: Counter, trips: f32) {
    if let Op::Branch(_) = graph[counter.test].op {
        let (stay, leave) = counter.ways();
        let leaving = 1.0 / (1.0 + trips);
        graph[counter.block].successors[stay].probability = 1.0 - leaving;
        graph[counter.block].successors[leave].probability = leaving;
    }
}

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
    pub header: Block,
}

impl Preheader {
    pub fn of(graph: &Graph, cfg: &Cfg, id: LoopId) -> Option<Self> {
        let header = cfg.loops[id].header;
        let mut entries = graph[header].predecessors.iter().enumerate().filter(|&(_, &from)| !cfg.is_in_loop(from, id));
        let (input, &block) = entries.next()?;
        entries.next().is_none().then_some(Self { block, input, header })
    }

    /// The blocks that lead back to the header.
    pub fn latches(self, graph: &Graph) -> impl Iterator<Item = Block> {
        graph[self.header].predecessors.iter().copied().filter(move |&from| from != self.block)
    }

    /// What each latch gives a phi of the header.
    pub fn returning(self, graph: &Graph, phi: Value) -> impl Iterator<Item = Value> {
        graph[phi].inputs.iter().enumerate().filter(move |&(index, _)| index != self.input).map(|(_, &next)| next)
    }

    /// The blocks that every path round the loop goes through.
    pub fn blocks_of_every_trip(self, graph: &Graph, cfg: &Cfg) -> impl Iterator<Item = Block> {
        let last = self.latches(graph).reduce(|a, b| cfg.common_dominator(a, b));
        std::iter::successors(last, move |&block| cfg.dominator(block).filter(|_| block != self.header))
    }

    /// On average, by the profile.
    pub fn trips(self, graph: &Graph) -> f32 {
        graph[self.header].frequency / graph[self.block].frequency
    }

    pub fn worth_copying(
        self,
        graph: &Graph,
        cx: &Context<'_>,
        cfg: &Cfg,
        id: LoopId,
        max_nodes: usize,
        min_trips: f32,
    ) -> Result<(), LoopObstacle> {
        let is_hot = self.trips(graph) >= min_trips && graph[self.header].frequency >= MIN_FREQUENCY_TO_COPY;
        match size(graph, cfg, id) > max_nodes {
            true => Err(LoopObstacle::TooLarge),
            false => (is_hot || cx.options.is_eager).then_some(()).ok_or(LoopObstacle::FewTrips),
        }
    }

    pub fn poll(self, graph: &Graph) -> Option<Value> {
        graph[self.header].nodes.first().copied().filter(|&first| graph[first].op == Op::Poll)
    }

    /// The state in which the interpreter would start the loop: that of its poll, on the first trip.
    pub fn state(self, graph: &mut Graph) -> Option<StateId> {
        let state = graph[self.poll(graph)?].state?;
        let mut on_first_trip = |graph: &mut Graph, value: Value| {
            let varies = graph[value].op == Op::Phi && graph[self.header].phis.contains(&value);
            if varies { graph[value].inputs[self.input] } else { value }
        };
        Some(Rewriter::default().state(graph, state, &mut on_first_trip))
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
    /// The branch or guard that compares them, and its block.
    pub test: Value,
    pub block: Block,
    /// The answer with which the loop goes on.
    pub stays_if: bool,
    /// The test has passed throughout this block's subtree, or from its node at this position on.
    pub passed: (Block, usize),
}

impl Counter {
    pub fn all(graph: &Graph, cfg: &Cfg, id: LoopId, preheader: Preheader) -> Vec<Self> {
        Self::tested_by(graph, cfg, id, preheader, |condition, step| match (condition, step > 0) {
            (Condition::Lt, true) => Some(-1),
            (Condition::Gt, false) => Some(1),
            (Condition::Le, true) | (Condition::Ge, false) => Some(0),
            _ => None,
        })
    }

    /// Those that run for as long as they differ from their limit. They count only if they start before it.
    pub fn until_equal(graph: &Graph, cfg: &Cfg, id: LoopId, preheader: Preheader) -> Vec<Self> {
        Self::tested_by(graph, cfg, id, preheader, |condition, step| {
            (condition == Condition::Ne && step.abs() == 1).then_some(-step)
        })
    }

    /// Of several, the one that is tested first.
    pub fn with_fixed_limit(graph: &Graph, cfg: &Cfg, homes: &Homes, id: LoopId, preheader: Preheader) -> Option<Self> {
        let counters = Self::all(graph, cfg, id, preheader).into_iter();
        let fixed = counters.filter(|counter| homes.is_outside(cfg, counter.limit, id));
        fixed.min_by_key(|counter| (cfg.position(counter.passed.0), counter.passed.1))
    }

    /// `to_last` accepts a condition and a step.
    fn tested_by(
        graph: &Graph,
        cfg: &Cfg,
        id: LoopId,
        preheader: Preheader,
        to_last: fn(Condition, i64) -> Option<i64>,
    ) -> Vec<Self> {
        let counter = |test: Value, block: Block, stays_if: bool, passed: (Block, usize)| {
            let holds = Question::of(graph, test)?.with_outcome(stays_if);
            let Test::Compare(condition) = holds.test else { return None };
            let counts = |counter: Value, condition: Condition, limit: Value| {
                let phi = graph.unrefined(counter);
                let step = Self::step(graph, preheader, phi)?;
                let (first, to_last) = (graph[phi].inputs[preheader.input], to_last(condition, step)?);
                Some(Self { phi, first, step, limit, to_last, test, block, stays_if, passed })
            };
            counts(holds.left, condition, holds.right).or_else(|| counts(holds.right, condition.swapped(), holds.left))
        };
        let mut counters = Vec::new();
        for block in preheader.blocks_of_every_trip(graph, cfg).filter(|&block| cfg.loop_of(block) == Some(id)) {
            if let [from] = graph[block].predecessors[..] {
                let stays_if = graph[from].successors[0].target == block;
                counters.extend(counter(graph.terminator(from), from, stays_if, (block, 0)));
            }
            let guards = graph[block].nodes.iter().zip(1..).filter(|it| matches!(graph[*it.0].op, Op::Guard(..)));
            counters.extend(guards.filter_map(|(&guard, next)| counter(guard, block, true, (block, next))));
        }
        counters
    }

    /// What every trip adds to an int phi of the header, if that is a constant.
    pub fn step(graph: &Graph, preheader: Preheader, phi: Value) -> Option<i64> {
        if graph[phi].ty != Type::Int || !graph[preheader.header].phis.contains(&phi) {
            return None;
        }
        let mut sums = preheader.returning(graph, phi).map(|next| graph.as_wrapping_sum(next));
        let (base, step) = sums.next()?;
        (base == phi && step != 0 && sums.all(|sum| sum == (base, step))).then_some(step)
    }

    /// Whether a trip does nothing before the test that it could not do twice.
    pub fn opens_loop(&self, graph: &Graph, preheader: Preheader) -> bool {
        let mut before =
            graph[self.block].nodes.iter().take_while(|&&node| node != self.test).map(|&node| graph[node].op);
        self.block == preheader.header && before.all(|op| op.is_removable() || matches!(op, Op::Guard(..) | Op::Poll))
    }

    /// Makes the test a branch if it is a guard, as in a loop that has never ended. That adds a block to the loop.
    pub fn with_branch(self, graph: &mut Graph) -> (Self, Option<Block>) {
        if let Op::Branch(_) = graph[self.test].op {
            return (self, None);
        }
        let rest = graph.guard_to_branch(self.block, self.passed.1 - 1);
        (Self { test: graph.terminator(self.block), passed: (rest, 0), ..self }, Some(rest))
    }

    /// The numbers of the branch's successors: the one in the loop, and the way out.
    pub fn ways(&self) -> (usize, usize) {
        (usize::from(!self.stays_if), usize::from(self.stays_if))
    }

    pub fn set_limit(self, graph: &mut Graph, limit: Value) -> Self {
        let side = usize::from(graph.input(self.test, 1) == self.limit);
        graph[self.test].inputs[side] = limit;
        Self { limit, ..self }
    }

    /// How many of the ints from `first` on pass the test, as a long. It is negative if `first` is well past the limit.
    pub fn distance(&self, code: &mut Code<'_>) -> Value {
        let [first, limit] = [self.first, self.limit].map(|end| code.convert(Type::Long, end));
        let (low, high) = if self.step > 0 { (first, limit) } else { (limit, first) };
        let difference = code.binary(BinaryOp::Sub, high, low);
        code.with_constant(BinaryOp::Add, difference, 1 - self.to_last.abs())
    }

    /// The furthest value that a trip can leave the counter with, if that is sure not to wrap.
    pub fn furthest(&self, graph: &Graph) -> Option<i64> {
        let limit = &graph[self.limit].facts;
        let furthest = if self.step > 0 { limit.max } else { limit.min } + self.to_last + self.step;
        i32::try_from(furthest).is_ok().then_some(furthest)
    }
}

/// How many of a loop's nodes take code.
pub(super) fn size(graph: &Graph, cfg: &Cfg, id: LoopId) -> usize {
    let is_free = |op| matches!(op, Op::Refine | Op::Anchor | Op::Jump | Op::Phi | Op::Probe { .. });
    nodes(graph, cfg, id).filter(|&node| !is_free(graph[node].op)).count()
}
