//! Drops the card marks that the collector does not need: for null, for an object's reference to itself, and in an
//! object that has met no safepoint since it was allocated.

use rung_events::MemoryOutcome;

use super::{CARDS, Unit};
use crate::ir::{Block, Op, Table, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut newest_at_exit: Table<Block, Option<Value>> = Table::filled(graph.blocks.len(), None);
    let mut has_changed = false;
    for &block in &cfg.order {
        let arriving = graph[block].predecessors.iter().map(|&from| newest_at_exit[from]);
        let mut newest = arriving.reduce(|a, b| a.filter(|_| a == b)).flatten();
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            match (graph[node].op, &graph[node].inputs[..]) {
                (Op::Store { access, marks_card: true }, &[base, .., value])
                    if newest == Some(base) || value == base || graph.is_null(value) =>
                {
                    graph[node].op = Op::Store { access, marks_card: false };
                    cx.decisions.record(CARDS.name, graph[node].origin, MemoryOutcome::CardMarkRemoved);
                    has_changed = true;
                }
                (Op::New(_) | Op::NewArray, _) => newest = Some(node),
                (op, _) if op.is_safepoint() => newest = None,
                _ => {}
            }
        }
        newest_at_exit[block] = newest;
    }
    has_changed
}
