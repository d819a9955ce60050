//! Load elimination: a load takes the value that was last stored to, or loaded from, the same place. A store of the
//! value that is there already goes too.
//!
//! One walk in reverse postorder carries a short list of places with known contents. A merge keeps what all its
//! predecessors know, and a loop header what the loop does not write. Values that differ by path are left to
//! [`super::redundancy`].

use rung_events::MemoryOutcome;
use smallvec::SmallVec;

use super::memory::{Aliasing, Place, Writes, forward, writes};
use super::{LOADS, Unit};
use crate::context::Context;
use crate::fold;
use crate::ir::{Block, Cfg, Graph, Op, Table, Value};

/// Older places are forgotten, which keeps the pass linear.
const MAX_PLACES: usize = 48;

type Contents = Vec<(Place, Value)>;

struct Walk<'a> {
    cx: &'a Context<'a>,
    cfg: &'a Cfg,
    aliasing: Aliasing<'a>,
    /// For the log: the places that were lost last, each with the node that may have written it, and its block.
    lost: Vec<(Place, Value, Block)>,
    has_changed: bool,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let loops = Writes::of_loops(graph, cfg);
    let mut walk = Walk { cx, cfg, aliasing: Aliasing::new(graph, cx, cfg), lost: Vec::new(), has_changed: false };
    let mut at_exit: Table<Block, Contents> = Table::filled(graph.blocks.len(), Vec::new());
    for &block in &cfg.order {
        let mut contents = on_entry(graph, cfg, block, &mut at_exit);
        if let Some(id) = cfg.loop_headed_by(block) {
            contents.retain(|(place, _)| !loops[id].may_change_place(graph, &walk.aliasing, place));
        }
        for position in 0..graph[block].nodes.len() {
            walk.visit(graph, block, graph[block].nodes[position], &mut contents);
        }
        at_exit[block] = contents;
    }
    walk.has_changed
}

fn on_entry(graph: &Graph, cfg: &Cfg, block: Block, at_exit: &mut Table<Block, Contents>) -> Contents {
    let (back, forward): (SmallVec<[Block; 4]>, SmallVec<[Block; 4]>) =
        graph[block].predecessors.iter().copied().partition(|&from| cfg.is_retreating(from, block));
    let Some((&first, others)) = forward.split_first().filter(|_| back.iter().all(|&from| cfg.dominates(block, from)))
    else {
        return Vec::new();
    };
    let mut contents =
        if graph[first].successors.len() == 1 { std::mem::take(&mut at_exit[first]) } else { at_exit[first].clone() };
    contents.retain(|known| others.iter().all(|&from| at_exit[from].contains(known)));
    for (place, _) in contents.iter_mut().filter(|_| !others.is_empty()) {
        *place = place.without_casts();
    }
    contents
}

impl Walk<'_> {
    fn visit(&mut self, graph: &mut Graph, block: Block, node: Value, contents: &mut Contents) {
        let (op, origin) = (graph[node].op, graph[node].origin);
        let learned = Place::known_after(graph, node);
        let known = learned.and_then(|(place, _)| contents.iter().rev().find(|known| known.0 == place)).map(|it| it.1);
        match (op, known) {
            (Op::Load(_), Some(value)) => {
                self.cx.decisions.record(LOADS.name, origin, MemoryOutcome::LoadRemoved);
                forward(graph, self.cx, node, value);
            }
            (_, Some(value)) if learned.is_some_and(|it| graph.unrefined(it.1) == graph.unrefined(value)) => {
                self.cx.decisions.record(LOADS.name, origin, MemoryOutcome::StoreRemoved);
                graph.delete(node);
            }
            _ => return self.keep(graph, block, node, learned, contents),
        }
        self.has_changed = true;
    }

    fn keep(
        &mut self,
        graph: &mut Graph,
        block: Block,
        node: Value,
        learned: Option<(Place, Value)>,
        contents: &mut Contents,
    ) {
        if writes(graph[node].op) {
            let lost = contents.extract_if(.., |(place, _)| self.aliasing.may_change(graph, node, place));
            self.lost.extend(lost.filter(|_| self.cx.options.record_decisions).map(|it| (it.0, node, block)));
        }
        if let Some(learned) = learned {
            if contents.len() == MAX_PLACES {
                contents.drain(..MAX_PLACES / 4);
            }
            contents.push(learned);
        }
        if matches!(graph[node].op, Op::Load(_)) {
            let mut lost = self.lost.iter().rev().take(MAX_PLACES);
            let same =
                lost.find(|it| learned.is_some_and(|(place, _)| place == it.0) && self.cfg.dominates(it.2, block));
            if let Some(&(_, writer, _)) = same {
                let (at, obstacle) = (graph[node].origin, graph[writer].origin);
                self.cx.decisions.record_with_obstacle(LOADS.name, at, MemoryOutcome::LoadRepeated, obstacle);
            }
            if self.has_changed {
                // The base may just have become a constant, which leads on to the next load in a chain.
                graph.resolve_inputs(node);
                let mut load = graph[node].clone();
                if let Some(constant) = fold::fold(graph, self.cx, &mut load) {
                    graph.replace(node, constant);
                }
            }
        }
    }
}
