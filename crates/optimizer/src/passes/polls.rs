//! Takes the safepoint poll out of a counted innermost loop, without letting a collection wait for long.
//!
//! A loop that is sure to be short just loses it. One that has been short gets a guard on its number of trips. Any
//! other is *strip-mined*: it runs in stretches, and a new loop around it polls between them.

use rung_events::{LoopOutcome, PollKept, TrapReason};

use super::code::Code;
use super::loops::{self, Counter, Homes, Preheader};
use super::{POLLS, Unit};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{BinaryOp, Cfg, Condition, Edge, Graph, LoopId, Node, Rewriter, Type, Value};

/// The nodes that may run between two polls, which take some tens of microseconds.
const STRIP_NODES: usize = 1 << 17;
/// A guard allows so many strips, since a wrong guess costs a compile.
const GUARDED_STRIPS: i64 = 16;
/// A loop is taken to be short if it makes fewer trips than this on average.
const SHORT_TRIPS: f32 = 200.0;
/// Below this, polling costs less than working out the number of trips.
const MIN_TRIPS_TO_COUNT: f32 = 6.0;
/// How often a strip is followed by another.
const ANOTHER_STRIP: f32 = 0.1;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for (id, preheader) in loops::innermost_with_preheaders(graph, cfg) {
        let Some(poll) = preheader.poll(graph) else { continue };
        graph.origin = graph[poll].origin;
        let outcome = take_out(graph, cx, cfg, &homes, id, preheader).unwrap_or_else(LoopOutcome::PollKept);
        if outcome.is_applied() {
            graph.delete(poll);
            has_changed = true;
        }
        cx.decisions.record(POLLS.name, graph.origin, outcome);
    }
    if has_changed {
        unit.edges_changed();
    }
    has_changed
}

/// Makes it safe to delete the poll.
fn take_out(
    graph: &mut Graph,
    cx: &Context<'_>,
    cfg: &Cfg,
    homes: &Homes,
    id: LoopId,
    preheader: Preheader,
) -> Result<LoopOutcome, PollKept> {
    // A call may be to a stub that runs for long and never polls.
    if loops::nodes(graph, cfg, id).any(|node| graph[node].op.is_call()) {
        return Err(PollKept::Call);
    }
    let strip_trips = (STRIP_NODES / loops::nodes(graph, cfg, id).count().next_power_of_two()).max(1) as i64;
    let is_short = |counter: &Counter| {
        let range = &graph[counter.phi].facts;
        range.max - range.min <= strip_trips * counter.step.abs() && counter.furthest(graph).is_some()
    };
    if Counter::all(graph, cfg, id, preheader).iter().any(is_short) {
        return Ok(LoopOutcome::PollDropped);
    }
    let counter = Counter::with_fixed_limit(graph, cfg, homes, id, preheader);
    let counter = counter.ok_or(PollKept::NotCounted)?;
    counter.furthest(graph).ok_or(PollKept::MayWrap)?;
    let trips = preheader.trips(graph);
    if trips < SHORT_TRIPS
        && let Some(start) = graph.origin
        && let Some(trap) = cx.guess(start.method, start.bci, TrapReason::LongLoop)
    {
        if trips < MIN_TRIPS_TO_COUNT && !graph[counter.first].op.is_constant() && !cx.options.is_eager {
            return Err(PollKept::FewTrips);
        }
        let state = preheader.state(graph).expect("the loop has its poll");
        Code::at_end_of(graph, cx, preheader.block, |code| {
            let is_near = is_within(code, counter, GUARDED_STRIPS * strip_trips * counter.step.abs());
            code.guard(is_near, trap, state)
        });
        return Ok(LoopOutcome::PollGuessedAway);
    }
    if !counter.opens_loop(graph, preheader) {
        return Err(PollKept::LateTest);
    }
    // Stress runs cross the ends of strips too.
    let strip_trips = if cx.options.is_eager { strip_trips.min(40) } else { strip_trips };
    strip_mine(graph, cx, preheader, counter, strip_trips * counter.step);
    Ok(LoopOutcome::StripMined { trips: strip_trips as u32 })
}

/// Whether the counter starts at most so far from its limit.
fn is_within(code: &mut Code<'_>, counter: Counter, distance: i64) -> Question {
    let furthest = code.graph.bits_of(counter.first).map(|first| first + distance * counter.step.signum());
    match furthest.and_then(|furthest| i32::try_from(furthest).ok()) {
        Some(furthest) => {
            let condition = if counter.step > 0 { Condition::Le } else { Condition::Ge };
            Question::compare(condition, counter.limit, code.graph.int(furthest))
        }
        None => Question::compare(Condition::Le, counter.distance(code), code.graph.constant(Type::Long, distance)),
    }
}

/// The loop's test compares with the end of the strip. Where it fails, the true test decides whether another follows.
fn strip_mine(graph: &mut Graph, cx: &Context<'_>, preheader: Preheader, counter: Counter, length: i64) {
    let header = preheader.header;
    let (phis, poll) = (graph[header].phis.clone(), graph[header].nodes[0]);
    let (counter, _) = counter.with_branch(graph);

    let outer = graph.split_edge(preheader.block, 0);
    let mut outer_phis = Vec::new();
    for &phi in &phis {
        let Node { ty, facts, .. } = graph[phi];
        let twin = graph.add_phi(outer, ty, &[graph[phi].inputs[preheader.input]]);
        (graph[twin].facts, graph[phi].inputs[preheader.input]) = (facts, twin);
        outer_phis.push(twin);
    }
    let to_outer = |value: Value| phis.iter().position(|&phi| phi == value).map_or(value, |index| outer_phis[index]);
    let outer_poll = graph.add(graph[poll].clone());
    Rewriter::default().node(graph, outer_poll, &mut |_: &mut Graph, value| to_outer(value));
    graph.insert_before_terminator(outer, outer_poll);
    let end = Code::at_end_of(graph, cx, outer, |code| {
        let start = to_outer(counter.phi);
        let is_last = is_within(code, Counter { first: start, ..counter }, length.abs());
        let full = code.with_constant(BinaryOp::Add, start, length);
        code.select(is_last, counter.limit, full)
    });

    let (stay, leave) = counter.ways();
    let (check, again) = (graph.split_edge(header, leave), graph.new_block(0.0));
    let true_test = graph.terminator(check);
    graph[true_test] = graph[counter.test].clone();
    graph[check].successors[0].probability = 1.0 - ANOTHER_STRIP;
    graph[check].successors.insert(stay, Edge { target: again, probability: ANOTHER_STRIP });
    graph[again].predecessors.push(check);
    graph.jump_with(again, outer, &phis);
    counter.set_limit(graph, end);
}
