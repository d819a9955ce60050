//! Makes one unsigned comparison of a lower and an upper bound on an int: the two checks of `String.charAt`, or
//! `c >= '0' && c <= '9'`. Runs after refinements are dropped.

use rung_events::CodeOutcome;

use super::{RANGE_TESTS, Unit};
use crate::fold::Question;
use crate::ir::{Alias, BinaryOp, Block, Condition, Graph, Node, Op, Order, Test, Type, Value};

/// How many nodes may lie between two guards.
const WINDOW: usize = 6;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let (mut fused, mut has_cut) = (Vec::new(), false);
    for &block in &cfg.order {
        // Backwards, since a fused test may bring a node with it.
        for position in (0..graph[block].nodes.len()).rev() {
            fused.extend(fuse_guards(graph, block, position));
        }
        let branch = (0..2).find_map(|way| fuse_branches(graph, block, way));
        has_cut |= branch.is_some();
        fused.extend(branch);
    }
    fused.iter().for_each(|&test| cx.decisions.record(RANGE_TESTS.name, graph[test].origin, CodeOutcome::TestsFused));
    if has_cut {
        unit.edges_changed();
    }
    !fused.is_empty()
}

/// The first guard waits for the second. Whatever fails from then on goes back to before the first.
fn fuse_guards(graph: &mut Graph, block: Block, position: usize) -> Option<Value> {
    let first = graph[block].nodes[position];
    let (Op::Guard(_, trap), Some(state)) = (graph[first].op, graph[first].state) else { return None };
    let reexecutes = (graph[state].method, graph[state].bci) == (trap.method, trap.bci);
    let question = Question::of(graph, first).filter(|_| reexecutes && !graph.is_replaced(first))?;
    let following =
        graph[block].nodes[position + 1..].iter().take(WINDOW).take_while(|&&node| is_harmless(graph, node));
    let following: Vec<Value> = following.copied().collect();
    let (distance, range) = following.iter().enumerate().find_map(|(distance, &node)| {
        // A failure is put down to the second guard, which must not give it another reason.
        let is_guard =
            matches!(graph[node].op, Op::Guard(_, other) if other.reason == trap.reason) && !graph.is_replaced(node);
        Some((distance, Range::of(graph, question, Question::of(graph, node).filter(|_| is_guard)?)?))
    })?;
    for &node in &following[..=distance] {
        graph[node].state = graph[node].state.map(|_| state);
    }
    range.write_to(graph, block, following[distance], true);
    graph.delete(first);
    Some(first)
}

/// Whether the node has no effect, and is safe whatever an int's range.
fn is_harmless(graph: &Graph, node: Value) -> bool {
    match graph[node].op {
        Op::Load(access) => {
            access.order == Order::Plain && graph[node].inputs.len() == 1 && !matches!(access.alias, Alias::Any)
        }
        Op::Guard(..) => true,
        _ => false,
    }
}

/// The second branch is all there is on this way out of `block`, and both leave for the same place.
fn fuse_branches(graph: &mut Graph, block: Block, way: usize) -> Option<Value> {
    let is_branch = |node: &Value| matches!(graph[*node].op, Op::Branch(_));
    let first = graph[block].nodes.last().copied().filter(is_branch)?;
    let middle = graph[block].successors[way].target;
    let second =
        graph[middle].nodes.first().copied().filter(|node| is_branch(node) && graph[middle].phis.is_empty())?;
    let early_exit = graph[block].successors[1 - way].target;
    let exit = (0..2).find(|&exit| lead_alike(graph, early_exit, graph[middle].successors[exit].target))?;
    let passes = [(first, way == 0), (second, exit == 1)]
        .map(|(node, outcome)| Some(Question::of(graph, node)?.with_outcome(outcome)));
    Range::of(graph, passes[0]?, passes[1]?)?.write_to(graph, middle, second, exit == 1);
    let staying = graph[block].successors[way].probability * graph[middle].successors[1 - exit].probability;
    graph[middle].successors[1 - exit].probability = staying;
    graph[middle].successors[exit].probability = 1.0 - staying;
    graph.keep_only_successor(block, way);
    Some(second)
}

/// Whether both blocks only jump, to one place and with the same values.
fn lead_alike(graph: &Graph, a: Block, b: Block) -> bool {
    let target = |block: Block| {
        let is_empty = graph[block].phis.is_empty() && graph[graph[block].nodes[0]].op == Op::Jump;
        is_empty.then(|| graph[block].successors[0].target)
    };
    target(a).is_some_and(|to| target(b) == Some(to) && graph.phi_inputs(a, to).eq(graph.phi_inputs(b, to)))
}

/// `value - start` is below `end`, or at most that, as unsigned ints.
struct Range {
    value: Value,
    start: i64,
    condition: Condition,
    end: End,
}

enum End {
    Constant(i64),
    Variable(Value),
}

impl Range {
    /// The values that pass both tests.
    fn of(graph: &Graph, a: Question, b: Question) -> Option<Self> {
        Self::between(graph, a, b).or_else(|| Self::between(graph, b, a))
    }

    fn between(graph: &Graph, lower: Question, upper: Question) -> Option<Self> {
        let (value, bound) = (lower.left, graph.bits_of(lower.right)?);
        let start = match lower.test {
            _ if graph[value].ty != Type::Int || upper.left != value => return None,
            Test::Compare(Condition::Ge) => bound,
            Test::Compare(Condition::Gt) => bound + 1,
            _ => return None,
        };
        let condition = match upper.test {
            Test::Compare(Condition::Lt) => Condition::Below,
            Test::Compare(Condition::Le) => Condition::BelowEq,
            _ => return None,
        };
        let end = match graph.bits_of(upper.right) {
            Some(end) if end >= start => End::Constant(end - start),
            None if start == 0 && graph[upper.right].facts.min >= 0 => End::Variable(upper.right),
            _ => return None,
        };
        Some(Self { value, start, condition, end })
    }

    /// Makes a guard or branch answer `outcome` for just these values.
    fn write_to(self, graph: &mut Graph, block: Block, test: Value, outcome: bool) {
        let mut value = self.value;
        if self.start != 0 {
            let inputs = [value, graph.constant(Type::Int, -self.start)];
            value = graph.add(Node::new(Op::Binary(BinaryOp::Add), Type::Int, &inputs));
            let position = graph[block].nodes.iter().rposition(|&node| node == test).expect("the test is in its block");
            graph[block].nodes.insert(position, value);
        }
        let end = match self.end {
            End::Constant(end) => graph.constant(Type::Int, end),
            End::Variable(end) => end,
        };
        Question::compare(self.condition, value, end).with_outcome(outcome).write_to(&mut graph[test]);
    }
}
