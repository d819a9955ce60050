//! Global value numbering: a pure node is replaced by an equal one that dominates it.

use hashbrown::HashMap;

use super::Unit;
use crate::ir::{Block, Op, Type, Value};

/// An op, its type and its unrefined inputs.
type Key = (Op, Type, [Option<Value>; 4]);

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    let mut known: HashMap<Key, (Value, Block)> = HashMap::with_capacity(64);
    let mut has_changed = false;
    for block in cfg.dominator_preorder() {
        for position in 0..graph[block].nodes.len() {
            let value = graph[block].nodes[position];
            let node = &graph[value];
            if !node.op.is_pure() {
                continue;
            }
            let mut inputs: [_; 4] = std::array::from_fn(|index| node.inputs.get(index).map(|&v| graph.unrefined(v)));
            if matches!(node.op, Op::Binary(op) if op.is_commutative() && !node.ty.is_float()) {
                inputs[..2].sort();
            }
            // In this order, a node that does not dominate the current block dominates no later one.
            let entry = known.entry((node.op, node.ty, inputs)).or_insert((value, block));
            if entry.0 != value && cfg.dominates(entry.1, block) {
                graph.replace(value, entry.0);
                has_changed = true;
            } else {
                *entry = (value, block);
            }
        }
    }
    has_changed
}
