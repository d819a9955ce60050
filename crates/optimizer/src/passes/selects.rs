//! Turns a small diamond into selects where its branch would often be mispredicted, and removes one that does
//! nothing. Runs after refinements are dropped, so it moves no loads.

use rung_abi::class::SECONDARY;
use rung_events::CodeOutcome;
use smallvec::SmallVec;

use super::{SELECTS, Unit};
use crate::ir::{BinaryOp, Block, Graph, Node, Op, Test, Type, UnaryOp, Value};

/// A branch that goes each way at least this often is taken to be hard to predict.
pub(super) const MIN_PROBABILITY: f32 = 0.15;
const MAX_NODES_IN_ARM: usize = 2;
const MAX_SELECTS: usize = 2;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    for &block in cfg.order.iter().rev() {
        let origin = graph[graph.terminator(block)].origin;
        // A processor learns classes that take turns, and the branch is then the quicker.
        let is_cyclic =
            || origin.and_then(|at| cx.host.type_profile(at.method, at.bci)).is_some_and(|it| it.is_cyclic());
        if flatten(graph, block, is_cyclic).is_some() {
            cx.decisions.record(SELECTS.name, origin, CodeOutcome::BranchRemoved);
            has_changed = true;
        }
    }
    if has_changed {
        unit.edges_changed();
    }
    has_changed
}

fn flatten(graph: &mut Graph, block: Block, is_cyclic: impl Fn() -> bool) -> Option<()> {
    let branch = graph.terminator(block);
    let Op::Branch(test) = graph[branch].op else { return None };
    let (yes, no) = (graph[block].successors[0], graph[block].successors[1]);
    let merge = cheap_arm(graph, yes.target).filter(|&merge| cheap_arm(graph, no.target) == Some(merge))?;
    let (if_yes, if_no) = (graph.predecessor_index(yes.target, merge), graph.predecessor_index(no.target, merge));
    let arms = |phi: Value| [graph[phi].inputs[if_yes], graph[phi].inputs[if_no]];
    let differing = graph[merge].phis.iter().map(|&phi| (phi, arms(phi))).filter(|(_, [a, b])| a != b);
    let differing: SmallVec<[_; 4]> = differing.collect();
    let is_flag = |values: &[Value; 2]| values.iter().all(|&value| matches!(graph.bits_of(value), Some(0 | 1)));
    let pays =
        differing.iter().all(|(_, values)| is_flag(values)) || yes.probability.min(no.probability) >= MIN_PROBABILITY;
    let is_possible = differing.iter().all(|&(phi, _)| is_selectable(graph[phi].ty))
        && (differing.is_empty() || is_one_comparison(graph, test, graph[branch].inputs[1]));
    if !pays || !is_possible || differing.len() > MAX_SELECTS || (!differing.is_empty() && is_cyclic()) {
        return None;
    }
    for arm in [yes.target, no.target] {
        let count = graph[arm].nodes.len() - 1;
        let nodes: SmallVec<[Value; 2]> = graph[arm].nodes.drain(..count).collect();
        nodes.into_iter().for_each(|node| graph.insert_before_terminator(block, node));
    }
    for (phi, [a, b]) in differing {
        let inputs = [graph[branch].inputs[0], graph[branch].inputs[1], a, b];
        let select = graph.add(Node::new(Op::Select(test), graph[phi].ty, &inputs));
        graph.insert_before_terminator(block, select);
        graph[phi].inputs[if_yes] = select;
    }
    graph.keep_only_successor(block, 0);
    Some(())
}

/// A test for an interface, or for a class far down the hierarchy, takes branches of its own.
fn is_one_comparison(graph: &Graph, test: Test, right: Value) -> bool {
    let is_in_display = || graph.class_of_constant(right).is_some_and(|class| class.check_offset != SECONDARY);
    !matches!(test, Test::Subtype { .. }) || is_in_display()
}

/// Where a block leads, if it is safe and cheap to run whether or not it is wanted.
fn cheap_arm(graph: &Graph, arm: Block) -> Option<Block> {
    let (&last, body) = graph[arm].nodes.split_last()?;
    let is_plain = graph[last].op == Op::Jump && graph[arm].phis.is_empty();
    (is_plain && body.len() <= MAX_NODES_IN_ARM && body.iter().all(|&node| is_cheap(graph, node)))
        .then(|| graph[arm].successors[0].target)
}

pub(super) fn is_cheap(graph: &Graph, node: Value) -> bool {
    match graph[node].op {
        Op::Binary(op) => !matches!(op, BinaryOp::Div | BinaryOp::Rem) && graph[node].ty.is_integer(),
        Op::Unary(UnaryOp::Negate | UnaryOp::Convert | UnaryOp::Truncate(_)) => {
            graph[graph[node].inputs[0]].ty.is_integer()
        }
        _ => false,
    }
}

pub(super) fn is_selectable(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Long | Type::Ref)
}
