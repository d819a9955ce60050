//! Works out each block's frequency from the probabilities of the edges.
//!
//! Inner loops first, it lets one execution flow from a loop's header and sees how much comes back; that gives the
//! loop's trips. Then it lets one flow from the entry.

use super::Unit;
use crate::ir::{Block, Cfg, Graph, Table};

const MAX_TRIPS: f32 = 1e4;
const FREQUENCIES: (f32, f32) = (1e-12, 1e15);

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cfg, .. } = unit;
    let mut trips = Table::filled(graph.blocks.len(), 1.0);
    for inner in cfg.loops.values() {
        let returning = flow_through(graph, cfg, &inner.blocks, &trips);
        trips[inner.header] = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
    }
    flow_through(graph, cfg, &cfg.order, &trips);
    false
}

/// Gives the part of the flow that comes back to the first block.
fn flow_through(graph: &mut Graph, cfg: &Cfg, blocks: &[Block], trips: &Table<Block, f32>) -> f32 {
    blocks.iter().for_each(|&block| graph[block].frequency = 0.0);
    graph[blocks[0]].frequency = 1.0;
    let mut returning = 0.0;
    for &block in blocks {
        let frequency = (graph[block].frequency * trips[block]).clamp(FREQUENCIES.0, FREQUENCIES.1);
        graph[block].frequency = frequency;
        for index in 0..graph[block].successors.len() {
            let edge = graph[block].successors[index];
            if edge.target == blocks[0] {
                returning += frequency * edge.probability;
            } else if !cfg.is_retreating(block, edge.target) {
                graph[edge.target].frequency += frequency * edge.probability;
            }
        }
    }
    returning
}
