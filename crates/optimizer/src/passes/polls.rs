//! Drops the safepoint poll of an innermost loop that cannot run for long: its counter has a small range, or walks an
//! array on every trip. A collection then waits for at most one pass over that array.

use super::Unit;
use super::loops::{Counter, Homes, Preheader, slope};
use crate::ir::{Access, Alias, Block, Op, Value};

const MAX_UNPOLLED_TRIPS: i64 = 4096;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for id in cfg.loops.ids().filter(|_| !cfg.has_irreducible_loop) {
        let (header, blocks) = (cfg.loops[id].header, &cfg.loops[id].blocks);
        // A call may be to a stub that runs for long and never polls.
        let has_call = |block: Block| graph[block].nodes.iter().any(|&node| graph[node].op.is_call());
        let is_leaf = blocks.iter().all(|&block| cfg.loop_of(block) == Some(id) && !has_call(block));
        let Some(preheader) = Preheader::of(graph, cfg, id).filter(|_| is_leaf) else { continue };
        let is_invariant = |value: Value| homes.is_outside(cfg, value, id);
        let walks_array = |counter: &Counter, node: Value| match (graph[node].op, &graph[node].inputs[..]) {
            (Op::Load(access) | Op::Store { access, .. }, &[array, index, ..]) => {
                matches!(access, Access { alias: Alias::Element(_), .. })
                    && is_invariant(array)
                    && slope(graph, index, counter.phi, &is_invariant).is_some_and(|slope| slope != 0)
            }
            _ => false,
        };
        let is_bounded = |counter: &Counter| {
            let range = &graph[counter.phi].facts;
            let mut nodes = preheader.blocks_of_every_trip(graph, cfg).flat_map(|block| &graph[block].nodes);
            range.max - range.min <= MAX_UNPOLLED_TRIPS || nodes.any(|&node| walks_array(counter, node))
        };
        let poll = graph[header].nodes[0];
        if graph[poll].op == Op::Poll && Counter::all(graph, cfg, id, preheader).iter().any(is_bounded) {
            graph.delete(poll);
            has_changed = true;
        }
    }
    has_changed
}
