//! Constant folding: folds every node again in reverse postorder, and cuts the edges that can never be taken.

use std::mem::replace;

use super::{Unit, phis};
use crate::context::Context;
use crate::fold::{self, Question};
use crate::ir::{Block, Graph, Node, Op, Table, Type, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut is_reached = Table::filled(graph.blocks.len(), false);
    is_reached[graph.entry()] = true;
    let mut has_cut = false;
    for &block in &cfg.order {
        if !is_reached[block] {
            // In an irreducible loop, an edge that comes later may still lead here.
            if !cfg.has_irreducible_loop {
                graph.remove_successors(block);
            }
            continue;
        }
        phis::simplify(graph, cx, cfg, block);
        let mut position = 0;
        while let Some(&node) = graph[block].nodes.get(position) {
            graph.resolve_inputs(node);
            has_cut |= fold_node(graph, cx, block, position, node);
            position += 1;
        }
        graph.successors(block).for_each(|next| is_reached[next] = true);
    }
    if has_cut {
        unit.edges_changed();
    }
    true
}

/// Says whether it cut an edge.
fn fold_node(graph: &mut Graph, cx: &Context<'_>, block: Block, position: usize, node: Value) -> bool {
    match graph[node].op {
        Op::Guard(..) | Op::Branch(_) => {
            let Some(mut question) = Question::of(graph, node) else { return false };
            let answer = question.settle(graph, cx);
            question.write_to(&mut graph[node]);
            match answer {
                Some(true) if graph[node].op.needs_state() => graph.delete(node),
                Some(answer) => return cut(graph, block, position, answer),
                None => {}
            }
        }
        Op::Switch(table) => {
            let Some(key) = graph.bits_of(graph[node].inputs[0]) else { return false };
            graph.keep_only_successor(block, graph.switches[table].successor_for(key as i32));
            return true;
        }
        Op::Call { .. } | Op::Jump | Op::Catch => {}
        _ => {
            let mut taken = replace(&mut graph[node], Node::new(Op::Anchor, Type::Void, &[]));
            let simpler = fold::fold(graph, cx, &mut taken);
            graph[node] = taken;
            if let Some(simpler) = simpler {
                graph.replace(node, simpler);
            }
        }
    }
    false
}

/// Acts on the known answer of a branch, or on a guard that always fails.
pub(super) fn cut(graph: &mut Graph, block: Block, position: usize, answer: bool) -> bool {
    let node = graph[block].nodes[position];
    if let Op::Guard(_, trap) = graph[node].op {
        graph[node].op = Op::Trap(trap);
        graph[node].inputs.clear();
        graph[block].nodes.truncate(position + 1);
        graph.remove_successors(block);
    } else {
        graph.keep_only_successor(block, usize::from(!answer));
    }
    true
}
