//! Partial redundancy elimination: a load or dear computation whose value some paths bring runs only on the others.
//!
//! For each such node a search goes back through the blocks, a bounded number of nodes far, and translates the operands
//! through phis. It ends on a path where the value is known, or where the node must be put on the edge. Round a loop
//! this keeps a field in a register, to be read again only after a rare call.
//!
//! A value that is kept costs a register all the way. So it is not carried over a call, through code that runs much more
//! often than the node, or round a loop that has many values already; and what is as cheap as an add is never kept.

use hashbrown::HashMap;
use rung_events::MemoryOutcome;
use smallvec::SmallVec;

use super::memory::{Aliasing, Place, forward, writes};
use super::{REDUNDANCY, Unit};
use crate::context::Context;
use crate::ir::{Alias, BinaryOp, Block, Cfg, Facts, Graph, Node, Op, Type, UnaryOp, Value};

/// How many nodes one search may pass.
const MAX_STEPS: usize = 160;
/// The copies may run this often, for each run of the node.
const MAX_SHARE: f32 = 0.6;
/// A load is worth a register in code that runs this many times as often.
const MAX_BURDEN: f32 = 4.0;
/// A loop with this many phis has no register to spare.
const MAX_LOOP_PHIS: usize = 7;

/// What the node costs, counted in loads.
fn worth(op: Op, ty: Type) -> Option<f32> {
    match op {
        Op::Load(access) => (access.is_tracked() && access.alias != Alias::Vm).then_some(1.0),
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Unary(UnaryOp::Sqrt) => Some(6.0),
        Op::Binary(BinaryOp::Mul | BinaryOp::MulHigh) => Some(1.0),
        Op::Binary(_) | Op::Unary(UnaryOp::Convert) if ty.is_float() => Some(1.0),
        _ => None,
    }
}

/// The node's operands, as they are at the point that a search has reached.
#[derive(Clone)]
struct Operands {
    values: SmallVec<[Value; 2]>,
    /// Whether they still have the refinements that make the node safe to run.
    are_checked: bool,
}

/// Where the value comes from. Phis name their inputs by index.
enum Source {
    Known(Value),
    /// A copy of the node at the end of this block.
    Copy(Block, Operands),
    Phi {
        block: Block,
        inputs: Vec<usize>,
        is_in_cycle: bool,
    },
}

struct Search<'a> {
    graph: &'a Graph,
    cx: &'a Context<'a>,
    aliasing: &'a Aliasing<'a>,
    node: Value,
    worth: f32,
    steps: usize,
    sources: Vec<Source>,
    /// The merges that were reached, with the unrefined operands there.
    merges: HashMap<Block, (SmallVec<[Value; 2]>, Option<usize>)>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let aliasing = Aliasing::new(graph, cx, cfg);
    let mut has_changed = false;
    let past_first_merge = cfg.order.iter().skip_while(|&&block| graph[block].predecessors.len() < 2);
    for block in past_first_merge.copied().collect::<Vec<_>>() {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            let Some(worth) = worth(graph[node].op, graph[node].ty) else { continue };
            graph.resolve_inputs(node);
            let operands = Operands { values: graph[node].inputs.iter().copied().collect(), are_checked: true };
            let (sources, merges) = Default::default();
            let mut search = Search { graph, cx, aliasing: &aliasing, node, worth, steps: 0, sources, merges };
            let Some(root) = search.above(block, position, operands) else { continue };
            let is_free = cx.options.renames_memory && is_updated_in_place(graph, &graph[block].nodes[position..]);
            let Some(outcome) = search.judge(cfg, root, graph[block].frequency, is_free) else { continue };
            let sources = search.sources;
            cx.decisions.record(REDUNDANCY.name, graph[node].origin, outcome);
            if outcome.is_applied() {
                let value = build(graph, node, &sources, root, &mut vec![None; sources.len()]);
                forward(graph, cx, node, value);
                has_changed = true;
            }
        }
    }
    has_changed
}

/// Whether the first node loads an integer only to store it again with something added, which is one instruction.
fn is_updated_in_place(graph: &Graph, nodes: &[Value]) -> bool {
    const WINDOW: usize = 16;
    let (load, Op::Load(loaded)) = (&graph[nodes[0]], graph[nodes[0]].op) else { return false };
    let sole_user = |value: Value| {
        let mut users = nodes.iter().take(WINDOW).filter(|&&node| graph[node].inputs.contains(&value));
        users.next().copied().filter(|_| users.next().is_none())
    };
    let sum = sole_user(nodes[0]).filter(|&sum| graph[sum].op == Op::Binary(BinaryOp::Add) && load.ty.is_integer());
    sum.and_then(sole_user).map(|store| &graph[store]).is_some_and(|store| {
        let is_same = |(&read, &written)| graph.unrefined(read) == graph.unrefined(graph.resolve(written));
        matches!(store.op, Op::Store { access, .. } if access == loaded)
            && load.inputs.iter().zip(&store.inputs).all(is_same)
    })
}

impl Search<'_> {
    fn add(&mut self, source: Source) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }

    fn unrefined(&self, values: &[Value]) -> SmallVec<[Value; 2]> {
        values.iter().map(|&value| self.graph.unrefined(value)).collect()
    }

    /// Where the value comes from just before the block's node number `end`.
    fn above(&mut self, block: Block, end: usize, mut operands: Operands) -> Option<usize> {
        let (graph, wanted) = (self.graph, &self.graph[self.node]);
        for &node in graph[block].nodes[..end].iter().rev() {
            self.steps += 1;
            let op = graph[node].op;
            if self.steps > MAX_STEPS || (op.is_call() && self.worth < MAX_BURDEN) {
                return None;
            }
            if let Op::Load(access) = wanted.op {
                if op == wanted.op || writes(op) {
                    let place = Place::new(graph, access, &operands.values).without_casts();
                    if let Some((_, value)) = Place::known_after(graph, node).filter(|known| known.0 == place) {
                        return Some(self.add(Source::Known(value)));
                    } else if writes(op) && self.aliasing.may_change(graph, node, &place) {
                        return None;
                    }
                }
            } else if (op, graph[node].ty) == (wanted.op, wanted.ty)
                && self.unrefined(&graph[node].inputs) == self.unrefined(&operands.values)
            {
                return Some(self.add(Source::Known(graph.resolve(node))));
            }
            for operand in operands.values.iter_mut().filter(|operand| **operand == node) {
                *operand = (op == Op::Refine).then(|| graph.input(node, 0))?;
                operands.are_checked = false;
            }
        }
        match graph[block].predecessors[..] {
            [] => None,
            [from] => self.above(from, graph[from].nodes.len(), self.translated(&operands, block, 0)),
            _ => self.at_merge(block, &operands),
        }
    }

    fn translated(&self, operands: &Operands, block: Block, edge: usize) -> Operands {
        let mut operands = operands.clone();
        for operand in operands.values.iter_mut().filter(|operand| self.graph[block].phis.contains(operand)) {
            (*operand, operands.are_checked) = (self.graph.input(*operand, edge), false);
        }
        operands
    }

    fn at_merge(&mut self, block: Block, operands: &Operands) -> Option<usize> {
        let key = self.unrefined(&operands.values);
        if let Some((known, source)) = self.merges.get(&block) {
            let source = source.filter(|_| *known == key)?;
            if let Source::Phi { inputs, is_in_cycle, .. } = &mut self.sources[source] {
                *is_in_cycle |= inputs.is_empty();
            }
            return Some(source);
        }
        let phi = self.add(Source::Phi { block, inputs: Vec::new(), is_in_cycle: false });
        self.merges.insert(block, (key.clone(), Some(phi)));
        let (graph, mut found, mut copied) = (self.graph, Vec::new(), 0.0);
        for (edge, &from) in graph[block].predecessors.iter().enumerate() {
            let operands = self.translated(operands, block, edge);
            found.push(self.above(from, graph[from].nodes.len(), operands.clone()).unwrap_or_else(|| {
                copied += if self.is_safe(&operands) { graph[from].frequency } else { f32::INFINITY };
                self.add(Source::Copy(from, operands))
            }));
        }
        let Source::Phi { inputs, is_in_cycle, .. } = &mut self.sources[phi] else { unreachable!("it was just added") };
        *inputs = found;
        // A phi that is mostly copies is better replaced by one copy further down, unless others rest on it.
        let source = (*is_in_cycle || copied <= MAX_SHARE * graph[block].frequency).then_some(phi);
        self.merges.insert(block, (key, source));
        source
    }

    /// Whether the node can run on a path that would not have reached it.
    fn is_safe(&self, Operands { values, are_checked }: &Operands) -> bool {
        let (node, first) = (&self.graph[self.node], &self.graph[values[0]].facts);
        match node.op {
            Op::Load(access) => {
                let has_field = |holder| self.cx.is_instance(first, holder) == Some(true);
                first.non_null
                    && (*are_checked || matches!(access.alias, Alias::Field { holder, .. } if has_field(holder)))
            }
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) => node.ty.is_float() || self.graph[values[1]].facts.min > 0,
            _ => true,
        }
    }

    /// Nothing if the node is not redundant enough to speak of.
    fn judge(&self, cfg: &Cfg, root: usize, frequency: f32, is_free: bool) -> Option<MemoryOutcome> {
        let (mut copied, mut is_burden, mut is_ever_known) = (0.0, is_free, false);
        let (mut work, mut seen) = (vec![root], vec![false; self.sources.len()]);
        while let Some(index) = work.pop() {
            match &self.sources[index] {
                _ if std::mem::replace(&mut seen[index], true) => {}
                Source::Known(_) => is_ever_known = true,
                Source::Copy(block, operands) => {
                    copied += self.is_safe(operands).then_some(self.graph[*block].frequency)?;
                }
                Source::Phi { block, inputs, .. } => {
                    let is_crowded =
                        cfg.loop_headed_by(*block).is_some() && self.graph[*block].phis.len() >= MAX_LOOP_PHIS;
                    is_burden |= is_crowded || self.graph[*block].frequency > MAX_BURDEN * self.worth * frequency;
                    work.extend(inputs);
                }
            }
        }
        let is_eager = self.cx.options.is_eager;
        let outcome =
            if is_burden && !is_eager { MemoryOutcome::CheaperToRepeat } else { MemoryOutcome::RedundancyRemoved };
        (is_ever_known && (is_eager || copied <= MAX_SHARE * frequency)).then_some(outcome)
    }
}

fn build(graph: &mut Graph, node: Value, sources: &[Source], index: usize, built: &mut [Option<Value>]) -> Value {
    if let Some(value) = built[index] {
        return value;
    }
    let Node { op, ty, origin, facts, .. } = graph[node];
    // What is known of a field holds everywhere; the rest may hold only at the node.
    let is_declared = matches!(op, Op::Load(access) if !matches!(access.alias, Alias::Element(_)));
    let facts = if is_declared { facts } else { Facts::of_type(ty) };
    let value = match &sources[index] {
        Source::Known(value) => *value,
        Source::Copy(block, operands) => {
            let copy = graph.add(Node { origin, ..Node::new(op, ty, &operands.values).with_facts(facts) });
            graph.insert_before_terminator(*block, copy);
            copy
        }
        Source::Phi { block, inputs, .. } => {
            let phi = graph.add_phi(*block, ty, &[]);
            built[index] = Some(phi);
            graph[phi].inputs = inputs.iter().map(|&input| build(graph, node, sources, input, built)).collect();
            graph[phi].facts = facts;
            phi
        }
    };
    *built[index].insert(value)
}
