//! Leaves uncleared the part of a new primitive array that a copy fills at once.
//!
//! The allocation moves down to the copy. The guards that it passes take its frame state, so if one fails the interpreter
//! makes an array of its own. If the copy throws instead, no handler may have the array.

use rung_abi::intrinsics::Intrinsic;
use rung_classfile::BasicType;
use rung_events::MemoryOutcome;

use super::{Unit, ZEROING};
use crate::context::Context;
use crate::ir::{CallTarget, Graph, Op, StateId, Value};

/// How many nodes may lie between the two.
const WINDOW: usize = 24;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    for &block in &cfg.order {
        for end in 0..graph[block].nodes.len() {
            let copy = graph[block].nodes[end];
            let Some((array, count)) = fills_new_array(graph, cx, copy) else { continue };
            let nodes = &graph[block].nodes;
            let start = (end.saturating_sub(WINDOW)..end).rfind(|&position| nodes[position] == array);
            let between = start.map(|start| nodes[start + 1..end].to_vec());
            let observer = between.iter().flatten().copied().find(|&node| may_look(graph, node, array));
            let observer = observer.or(handler_has(graph, cx, copy, array).then_some(copy));
            let (Some(start), Some(between), None) = (start, between, observer) else {
                let obstacle = observer.and_then(|node| graph[node].origin);
                cx.decisions.record_with_obstacle(
                    ZEROING.name,
                    graph[array].origin,
                    MemoryOutcome::ZeroingObserved,
                    obstacle,
                );
                continue;
            };
            let state = graph[array].state;
            between.into_iter().for_each(|node| graph[node].state = graph[node].state.and(state));
            graph[block].nodes[start..end].rotate_left(1);
            graph[array].inputs.push(count);
            cx.decisions.record(ZEROING.name, graph[array].origin, MemoryOutcome::ZeroingRemoved);
            has_changed = true;
        }
    }
    has_changed
}

/// The array, and how many of its first elements the node writes.
fn fills_new_array(graph: &Graph, cx: &Context<'_>, node: Value) -> Option<(Value, Value)> {
    let Op::Call { target: CallTarget::Direct(method), .. } = graph[node].op else { return None };
    let &[source, _, array, start, count] = &graph[node].inputs[..] else { return None };
    let (Op::NewArray, &[class, _]) = (graph[array].op, &graph[array].inputs[..]) else { return None };
    let (element, _) = cx.host.class(graph.class_of_constant(class)?).element?;
    let copies = cx.host.method(method).intrinsic == Some(Intrinsic::ArrayCopy) && source != array;
    (copies && element != BasicType::Reference && graph.bits_of(start) == Some(0)).then_some((array, count))
}

/// Whether the node uses the array, or could not be done again from before the allocation.
fn may_look(graph: &Graph, node: Value, array: Value) -> bool {
    let op = graph[node].op;
    graph[node].inputs.contains(&array) || !((op.is_removable() && !op.needs_state()) || matches!(op, Op::Guard(..)))
}

fn handler_has(graph: &Graph, cx: &Context<'_>, copy: Value, array: Value) -> bool {
    let mut states = std::iter::successors(graph[copy].state, |&state| graph[state].caller);
    let catches = |&state: &StateId| {
        let frame = &graph[state];
        cx.host.flow(frame.method).is_none_or(|flow| flow.code().handlers().any(|row| row.covers(frame.bci.into())))
    };
    let mut has_array = false;
    states.find(catches).inspect(|&state| graph.visit_state_values(state, |value| has_array |= value == array));
    has_array
}
