//! Partial escape analysis: an object is allocated only on the paths where it has to exist.
//!
//! A [`walk`] in reverse postorder keeps each new object's fields as SSA values. Where the object escapes, the walk
//! allocates it and stores the fields; frame states get a description from which deoptimization can do the same.
//!
//! The walk is an optimist: it takes an object to survive each loop, and to be worth following at all. It only lists
//! its edits. If it was wrong it notes [`Lessons`] and starts again, a bounded number of times; the edits of the first
//! walk that learns nothing are committed. An object that would be allocated about as often anyway stays where it is.
//!
//! Two objects that meet in a field are allocated on the way in. Once their holder is gone they meet in a plain phi,
//! and the next run of the pass takes them apart.

mod commit;
mod heap;
mod ledger;
mod liveness;
mod loops;
mod materialize;
mod merge;
mod report;
mod shapes;
mod walk;

use ledger::Lessons;
use liveness::Liveness;
pub(crate) use report::Fates;
pub(super) use report::report;
use rung_events::Escape;
use shapes::Shapes;
use walk::Walk;

use super::Unit;
use super::memory::Writes;
use crate::ir::{LoopId, Table};

const NAME: &str = super::ESCAPES.name;
const MAX_WALKS: usize = 8;

/// What all walks of one run share.
struct Survey {
    shapes: Shapes,
    liveness: Liveness,
    writes: Table<LoopId, Writes>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut lessons = Lessons::default();
    let (candidates, tracked) = shapes::candidates(graph, cx, cfg, &mut lessons);
    let mut has_changed = false;
    if !candidates.is_empty() {
        let survey = Survey {
            shapes: Shapes::find(graph, cx, cfg, &candidates, &tracked),
            liveness: Liveness::find(graph, cfg, &tracked),
            writes: Writes::of_loops(graph, cfg),
        };
        survey.shapes.refuse_the_large(&candidates, &mut lessons);
        for _ in 0..MAX_WALKS {
            if candidates.iter().all(|candidate| lessons.is_real(candidate.node)) {
                break;
            }
            let learned = lessons.count();
            let (edits, ledger) = Walk::new(graph, cx, cfg, &survey, &mut lessons).run();
            ledger.judge(&mut lessons);
            if lessons.count() == learned {
                cx.fates.note_run(graph, cx, &lessons, &ledger);
                commit::commit(graph, cx, cfg, edits);
                has_changed = true;
                break;
            }
        }
    }
    if !has_changed {
        candidates.iter().for_each(|candidate| lessons.keep_real(candidate.node, Escape::TooComplex.into()));
        cx.fates.note_run(graph, cx, &lessons, &Default::default());
    }
    has_changed
}

/// Drops the frame states that the builder gave to stores and returns for this pass alone.
pub(super) fn drop_spare_states(unit: &mut Unit<'_>) {
    unit.graph.nodes.values_mut().filter(|node| !node.op.needs_state()).for_each(|node| node.state = None);
}
