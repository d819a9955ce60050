//! Drops refinements and anchors, once no pass will move an access any more.

use super::Unit;
use crate::ir::Op;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    for &block in &cfg.order {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            match graph[node].op {
                Op::Refine => graph.replace(node, graph[node].inputs[0]),
                Op::Anchor => graph.delete(node),
                _ => {}
            }
        }
    }
    true
}
