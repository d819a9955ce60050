//! Removes the nodes that no effect, branch or frame state depends on.

use std::mem::replace;

use super::Unit;
use crate::ir::Table;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    let mut is_live = Table::filled(graph.nodes.len(), false);
    let mut is_state_live = Table::filled(graph.states.len(), false);
    let placed = cfg.order.iter().flat_map(|&block| &graph[block].nodes);
    let mut work: Vec<_> = placed.copied().filter(|&node| !graph[node].op.is_removable()).collect();
    work.iter().for_each(|&node| is_live[node] = true);
    while let Some(node) = work.pop() {
        let mut mark = |value| {
            if !replace(&mut is_live[value], true) {
                work.push(value);
            }
        };
        graph[node].inputs.iter().copied().for_each(&mut mark);
        let mut next = graph[node].state;
        while let Some(state) = next.filter(|&state| !replace(&mut is_state_live[state], true)) {
            graph[state].values().for_each(&mut mark);
            next = graph[state].caller;
        }
    }
    let mut has_changed = false;
    for &block in &cfg.order {
        let data = &mut graph[block];
        let before = data.phis.len() + data.nodes.len();
        data.phis.retain(|&phi| is_live[phi]);
        data.nodes.retain(|&node| is_live[node]);
        has_changed |= data.phis.len() + data.nodes.len() != before;
    }
    // Later replacements need not visit what is dead.
    graph.states.ids().filter(|&state| !is_state_live[state]).for_each(|state| graph[state].slots = Vec::new());
    has_changed
}
