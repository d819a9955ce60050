//! Loop-invariant code motion, from inner loops outwards.
//!
//! A guard moves too, and then traps ahead of the loop, where it may fail although the loop would never have reached
//! it. That failure has a reason of its own, so the next compile leaves the guard in place. What depends on a guard
//! follows it through its refinement.

use std::mem::take;

use rung_events::{LoopOutcome, TrapReason};

use super::loops::{Homes, Preheader};
use super::memory::{Aliasing, Place, Writes};
use super::{INVARIANTS, Unit};
use crate::ir::{Alias, BinaryOp, Graph, Op, Order, Type, Value};

/// A guard moves only from a block that runs on this part of the trips.
const MIN_SHARE_OF_TRIPS: f32 = 0.1;
/// How much more often than the way into the loop a node must run.
const MIN_GAIN: f32 = 1.2;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let (mut homes, writes) = (Homes::find(graph, cfg), Writes::of_loops(graph, cfg));
    let aliasing = Aliasing::new(graph, cx, cfg);
    let mut has_changed = false;
    for id in cfg.loops.ids() {
        let Some(preheader) = Preheader::of(graph, cfg, id) else { continue };
        let (entries, trips) = (graph[preheader.block].frequency, graph[cfg.loops[id].header].frequency);
        let mut entry_state = None;
        for &block in &cfg.loops[id].blocks {
            let frequency = graph[block].frequency;
            if cfg.loop_of(block) != Some(id) || frequency < MIN_GAIN * entries {
                continue;
            }
            let mut staying = Vec::with_capacity(graph[block].nodes.len());
            for node in graph[block].nodes.clone() {
                let is_invariant = graph[node].inputs.iter().all(|&input| homes.is_outside(cfg, input, id));
                let place = Place::of(graph, node).filter(|_| is_invariant);
                let may_change = place.is_some_and(|place| writes[id].may_change_place(graph, &aliasing, &place));
                let moves = match graph[node].op {
                    _ if !is_invariant => false,
                    Op::Guard(test, trap) if frequency >= MIN_SHARE_OF_TRIPS * trips && trap.invalidates => {
                        let hoisted = cx.guess(trap.method, trap.bci, TrapReason::HoistedGuard);
                        let state = hoisted.and_then(|_| *entry_state.get_or_insert_with(|| preheader.state(graph)));
                        hoisted
                            .zip(state)
                            .inspect(|&(trap, _)| (graph[node].op, graph[node].state) = (Op::Guard(test, trap), state))
                            .is_some()
                    }
                    _ => !may_change && can_move(graph, node),
                };
                if let Some(outcome) = outcome(graph[node].op, moves, may_change).filter(|_| is_invariant) {
                    cx.decisions.record(INVARIANTS.name, graph[node].origin, outcome);
                }
                if moves {
                    graph.insert_before_terminator(preheader.block, node);
                    homes.set(node, preheader.block);
                    has_changed = true;
                } else {
                    staying.push(node);
                }
            }
            graph[block].nodes = take(&mut staying);
        }
    }
    has_changed
}

/// What there is to say of a node with invariant inputs.
fn outcome(op: Op, moves: bool, may_change: bool) -> Option<LoopOutcome> {
    match op {
        Op::Load(access) if matches!(access.alias, Alias::Immutable | Alias::Vm) => None,
        Op::Load(_) if moves => Some(LoopOutcome::LoadHoisted),
        Op::Load(_) => may_change.then_some(LoopOutcome::LoadKept),
        Op::Guard(..) => Some(if moves { LoopOutcome::GuardHoisted } else { LoopOutcome::GuardKept }),
        _ => None,
    }
}

/// Whether a node with invariant inputs is safe to run ahead of the loop.
fn can_move(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    match node.op {
        Op::Refine => node.inputs.len() == 2,
        Op::Load(access) => {
            let base = &graph[node.inputs[0]];
            access.order == Order::Plain && (base.facts.non_null || base.ty == Type::Int)
        }
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) => node.ty.is_float() || graph[node.inputs[1]].facts.min > 0,
        op => op.is_pure(),
    }
}
