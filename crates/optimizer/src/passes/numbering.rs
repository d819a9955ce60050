//! Global value numbering: a pure node is replaced by an equal one that dominates it.
//!
//! One instruction is not worth a register, or a spill, throughout a loop. So a cheap value is made again after one.

use hashbrown::HashMap;
use rung_events::MemoryOutcome;

use super::{NUMBERING, Unit};
use crate::ir::{BinaryOp, Block, Op, Table, Type, Value};

/// An op, its type and its unrefined inputs.
type Key = (Op, Type, [Option<Value>; 4]);

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut known: HashMap<Key, (Value, Block)> = HashMap::with_capacity(64);
    let mut has_changed = false;
    // How many loops lie wholly on the way to each block.
    let mut loops_passed = Table::filled(graph.blocks.len(), 0);
    for block in cfg.dominator_preorder() {
        if let Some(above) = cfg.dominator(block) {
            let leaves = cfg.loop_of(above).is_some_and(|id| !cfg.is_in_loop(block, id));
            loops_passed[block] = loops_passed[above] + u32::from(leaves);
        }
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
            let is_available = entry.0 != value && cfg.dominates(entry.1, block);
            // What was made in the loop that has just been left need not have lived through it.
            let made_inside = cfg.loop_of(entry.1).is_some_and(|id| !cfg.is_in_loop(block, id));
            if is_available
                && is_cheap(node.op, node.ty)
                && loops_passed[block] > loops_passed[entry.1] + u32::from(made_inside)
            {
                cx.decisions.record(NUMBERING.name, node.origin, MemoryOutcome::CheaperToRepeat);
                *entry = (value, block);
            } else if is_available {
                graph.replace(value, entry.0);
                has_changed = true;
            } else {
                *entry = (value, block);
            }
        }
    }
    has_changed
}

fn is_cheap(op: Op, ty: Type) -> bool {
    use BinaryOp::*;
    ty.is_integer() && matches!(op, Op::Binary(Add | Sub | Shl | Shr | Ushr | And | Or | Xor))
}
