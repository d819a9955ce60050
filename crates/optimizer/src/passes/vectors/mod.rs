//! Runs most of a counted loop's trips on AVX2's vectors, in a [`crate::ir::Kernel`] ahead of the loop. The loop itself stays, and
//! makes the trips that are left over, or all of them where two arrays turn out to overlap closely.
//!
//! - `shape` finds out whether the loop is a map, a fill or a reduction, and `reductions` what kind.
//! - `select` gives each operation its vector instructions, and `registers` gives those their registers.
//! - `prologue` puts the kernel into the graph, with the tests that guard it.

mod prologue;
mod reductions;
mod registers;
mod select;
mod shape;

use rung_events::{LoopOutcome, NotVectorized};

use self::select::{Selected, select};
use self::shape::Shape;
use super::loops::{self, Homes, Preheader};
use super::{Unit, VECTORS};
use crate::context::Context;
use crate::ir::{Access, Alias, Cfg, Graph, LoopId, Op, Value};

/// A loop that makes fewer trips than this, on average, gains less than setting up its vectors costs.
const MIN_TRIPS: f32 = 12.0;

/// Why a loop stays as it is, and the node at fault if there is one.
struct Obstacle(NotVectorized, Option<Value>);

type Fallible<T> = Result<T, Obstacle>;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for id in loops::innermost(cfg) {
        let origin = loops::origin(graph, cfg, id);
        match plan(graph, cx, cfg, &homes, id) {
            Ok((shape, kernels)) => {
                let outcome = kernels
                    .first()
                    .map_or(LoopOutcome::SumComputed, |it| LoopOutcome::Vectorized { lanes: it.kernel.lanes });
                graph.origin = origin;
                prologue::insert(graph, cx, &shape, kernels);
                cx.decisions.record(VECTORS.name, origin, outcome);
                has_changed = true;
            }
            Err(Obstacle(why, node)) if uses_arrays(graph, cfg, id) => {
                let obstacle = node.and_then(|node| graph[node].origin);
                cx.decisions.record_with_obstacle(VECTORS.name, origin, LoopOutcome::NotVectorized(why), obstacle);
            }
            Err(_) => {}
        }
    }
    if has_changed {
        unit.edges_changed();
    }
    has_changed
}

/// A kernel has one result, so a loop with several reductions gets one for each.
fn plan(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, homes: &Homes, id: LoopId) -> Fallible<(Shape, Vec<Selected>)> {
    let preheader = Preheader::of(graph, cfg, id).ok_or(Obstacle(NotVectorized::NotCounted, None))?;
    let shape = Shape::of(graph, cfg, homes, id, preheader)?;
    let kernels = match &shape.reductions[..] {
        [] if !shape.has_stores() => return Ok((shape, Vec::new())),
        [] => vec![select(graph, &shape, None)?],
        [_, second, ..] if shape.has_stores() => return Err(Obstacle(NotVectorized::TooComplex, Some(second.phi))),
        reductions => reductions.iter().map(|&it| select(graph, &shape, Some(it))).collect::<Fallible<_>>()?,
    };
    let lanes = kernels.iter().map(|it| it.kernel.lanes).max().unwrap_or(1);
    shape.check_dependences(graph, lanes)?;
    if !cx.options.has_avx2 {
        return Err(Obstacle(NotVectorized::NoAvx2, None));
    }
    // Without a profile to go by, stress runs vectorize all that they can.
    if preheader.trips(graph) < MIN_TRIPS && !cx.options.is_eager {
        return Err(Obstacle(NotVectorized::FewTrips, None));
    }
    Ok((shape, kernels))
}

fn uses_arrays(graph: &Graph, cfg: &Cfg, id: LoopId) -> bool {
    loops::nodes(graph, cfg, id).any(|node| match graph[node].op {
        Op::Load(access) | Op::Store { access, .. } => matches!(access, Access { alias: Alias::Element(_), .. }),
        _ => false,
    })
}
