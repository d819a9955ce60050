//! Makes a loop's first trip ahead of the loop, where the later ones can then do less: they repeat no check that could
//! not be guessed away, and know a variable that is different only the first time, such as `isFirst`.

use rung_events::LoopOutcome;

use super::loops::{self, Homes, Preheader};
use super::{PEELING, Unit};
use crate::fold::Question;
use crate::ir::{Cfg, Graph, LoopId, Op, RegionCopy, Value};

const MAX_NODES: usize = 80;
const MIN_TRIPS: f32 = 3.0;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut copies = Vec::new();
    for (id, preheader) in loops::innermost_with_preheaders(graph, cfg) {
        if !has_test_to_lose(graph, cfg, &homes, id, preheader) {
            continue;
        }
        let origin = loops::origin(graph, cfg, id);
        let outcome = match preheader.worth_copying(graph, cx, cfg, id, MAX_NODES, MIN_TRIPS) {
            Err(obstacle) => LoopOutcome::NotPeeled(obstacle),
            Ok(()) => {
                copies.push(vec![peel(graph, cfg, id, preheader)]);
                LoopOutcome::Peeled
            }
        };
        cx.decisions.record(PEELING.name, origin, outcome);
    }
    unit.reconnect(&copies)
}

/// Whether every trip makes a test whose answer the first trip settles for the others.
fn has_test_to_lose(graph: &Graph, cfg: &Cfg, homes: &Homes, id: LoopId, preheader: Preheader) -> bool {
    let is_invariant = |value: Value| homes.is_outside(cfg, value, id);
    let settles = |value: Value| {
        graph[preheader.header].phis.contains(&value) && {
            let mut returning = preheader.returning(graph, value);
            returning.next().is_some_and(|first| is_invariant(first) && returning.all(|other| other == first))
        }
    };
    let mut nodes = preheader.blocks_of_every_trip(graph, cfg).flat_map(|block| &graph[block].nodes);
    nodes.any(|&node| {
        Question::of(graph, node).is_some_and(|Question { left, right, .. }| {
            let is_guard = matches!(graph[node].op, Op::Guard(..));
            is_invariant(right) && (settles(left) || (is_guard && is_invariant(left)))
        })
    })
}

fn peel(graph: &mut Graph, cfg: &Cfg, id: LoopId, preheader: Preheader) -> RegionCopy {
    let header = preheader.header;
    let latches: Vec<_> = preheader.latches(graph).collect();
    let mut region = cfg.loops[id].blocks.clone();
    graph.close_region(&mut region);
    let first = graph.copy_region(&region);
    graph.redirect(preheader.block, header, first.block(header));
    let ends: Vec<_> = latches.iter().map(|&latch| first.block(latch)).collect();
    ends.iter().for_each(|&end| graph.redirect(end, first.block(header), header));
    graph.funnel(&ends, header);
    if let Some(poll) = preheader.poll(graph) {
        graph[first.block(header)].nodes.retain(|&node| node != first.value(poll));
    }
    first
}
