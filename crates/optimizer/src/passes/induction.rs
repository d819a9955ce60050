//! Gives loop counters their ranges. `i` in `for (int i = 0; i < n; i++)` is never negative, which is half of every
//! bounds check on it.

use super::Unit;
use super::loops::{Counter, Preheader};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let mut has_changed = false;
    for id in cfg.loops.ids().rev() {
        let Some(preheader) = Preheader::of(graph, cfg, id) else { continue };
        for counter in Counter::all(graph, cfg, id, preheader) {
            let Some(furthest) = counter.furthest(graph) else { continue };
            let mut facts = graph[counter.first].facts;
            if counter.step > 0 {
                facts.max = facts.max.max(furthest);
            } else {
                facts.min = facts.min.min(furthest);
            }
            graph[counter.phi].facts = cx.meet(&graph[counter.phi].facts, &facts);
            has_changed = true;
        }
    }
    has_changed
}
