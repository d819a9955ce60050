//! Joins each block to the one before it, if that is the only way in and the only way out.

use std::mem::take;

use super::Unit;
use crate::ir::Op;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    let mut has_changed = false;
    for &block in &cfg.order {
        while graph[block].nodes.last().is_some_and(|&last| matches!(graph[last].op, Op::Jump)) {
            let next = graph[block].successors[0].target;
            if graph[next].predecessors.len() != 1 {
                break;
            }
            for phi in take(&mut graph[next].phis) {
                graph.replace(phi, graph[phi].inputs[0]);
            }
            let nodes = take(&mut graph[next].nodes);
            graph[block].nodes.pop();
            graph[block].nodes.extend(nodes);
            graph[next].predecessors.clear();
            graph.move_successors(next, block);
            has_changed = true;
        }
    }
    if has_changed {
        unit.edges_changed();
    }
    has_changed
}
