//! Dead store removal: a store goes if every path overwrites it before anything can look.
//!
//! A node with a frame state can look, since the interpreter or a handler may take over there. One walk against reverse
//! postorder carries a short list of the places that are about to be overwritten; no back edge adds to it.

use rung_events::MemoryOutcome;

use super::memory::{Aliasing, Place};
use super::{STORES, Unit};
use crate::ir::{Alias, Block, Effects, Op, Table, Value};

const MAX_PLACES: usize = 16;

#[derive(Clone, Copy)]
struct Overwritten {
    place: Place,
    /// A node on the way there that has a frame state. The place is still listed so that the log can name it.
    observer: Option<Value>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let aliasing = Aliasing::new(graph, cx, cfg);
    let mut on_entry: Table<Block, Vec<Overwritten>> = Table::filled(graph.blocks.len(), Vec::new());
    let mut has_changed = false;
    for &block in cfg.order.iter().rev() {
        let mut pending =
            graph.successors(block).map(|next| on_entry[next].clone()).reduce(on_both).unwrap_or_default();
        for position in (0..graph[block].nodes.len()).rev() {
            let node = graph[block].nodes[position];
            match (graph[node].op, Place::of(graph, node)) {
                (op, _) if op.effects() != Effects::None || op.is_call() => pending.clear(),
                (Op::Load(_), Some(read)) => {
                    pending.retain(|it| read.alias != Alias::Any && !aliasing.may_overlap(graph, &it.place, &read));
                }
                (_, Some(place)) if place.alias != Alias::Vm => {
                    let (at, later) = (graph[node].origin, pending.extract_if(.., |it| it.place == place).next());
                    match later.map(|later| later.observer) {
                        Some(None) => {
                            cx.decisions.record(STORES.name, at, MemoryOutcome::StoreRemoved);
                            graph.delete(node);
                            has_changed = true;
                        }
                        Some(Some(observer)) => {
                            let outcome = MemoryOutcome::StoreObserved;
                            cx.decisions.record_with_obstacle(STORES.name, at, outcome, graph[observer].origin);
                        }
                        None if pending.len() == MAX_PLACES => _ = pending.remove(0),
                        None => {}
                    }
                    pending.push(Overwritten { place: place.without_casts(), observer: None });
                }
                _ if graph[node].state.is_some() => pending.iter_mut().for_each(|it| it.observer = Some(node)),
                _ => {}
            }
        }
        on_entry[block] = pending;
    }
    has_changed
}

fn on_both(one: Vec<Overwritten>, other: Vec<Overwritten>) -> Vec<Overwritten> {
    let joined = |it: Overwritten| {
        let same = other.iter().find(|other| other.place == it.place)?;
        Some(Overwritten { observer: it.observer.or(same.observer), ..it })
    };
    one.into_iter().filter_map(joined).collect()
}
