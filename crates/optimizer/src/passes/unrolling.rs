//! Runs a small counted loop several trips at a time, with one test of the counter for all of them. The loop itself
//! stays, for the trips that are left over.

use rung_events::LoopOutcome;

use super::code::Code;
use super::loops::{self, Counter, Homes, Preheader};
use super::{UNROLLING, Unit};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{BinaryOp, Block, Condition, Facts, Graph, Op, RegionCopy, Type, Value};

/// The nodes that one trip may have.
const MAX_NODES: usize = 36;
const MAX_NODES_FOR_MAX_FACTOR: usize = 21;
const MAX_FACTOR: usize = 4;
/// With fewer trips, most would be left over, and the second loop's exit is one more branch to mispredict.
const MIN_TRIPS: f32 = 24.0;
const MAX_STEP: i64 = 1 << 20;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut copies = Vec::new();
    for (id, preheader) in loops::innermost_with_preheaders(graph, cfg) {
        let Some(counter) = Counter::with_fixed_limit(graph, cfg, &homes, id, preheader) else { continue };
        let is_slow = |node: Value| graph[node].op.moves_objects();
        let follows_kernel = graph[preheader.block]
            .predecessors
            .iter()
            .any(|&from| graph[from].nodes.iter().any(|&node| matches!(graph[node].op, Op::Kernel(_))));
        let is_plain = counter.opens_loop(graph, preheader) && counter.step.abs() <= MAX_STEP;
        if !is_plain || follows_kernel || loops::nodes(graph, cfg, id).any(is_slow) {
            continue;
        }
        let origin = loops::origin(graph, cfg, id);
        let outcome = match preheader.worth_copying(graph, cx, cfg, id, MAX_NODES, MIN_TRIPS) {
            Err(obstacle) => LoopOutcome::NotUnrolled(obstacle),
            Ok(()) => {
                let factor = if loops::size(graph, cfg, id) <= MAX_NODES_FOR_MAX_FACTOR { MAX_FACTOR } else { 2 };
                copies.push(unroll(graph, cx, cfg.loops[id].blocks.clone(), preheader, counter, factor));
                LoopOutcome::Unrolled { trips: factor as u32 }
            }
        };
        cx.decisions.record(UNROLLING.name, origin, outcome);
    }
    unit.reconnect(&copies)
}

fn unroll(
    graph: &mut Graph,
    cx: &Context<'_>,
    mut region: Vec<Block>,
    preheader: Preheader,
    counter: Counter,
    factor: usize,
) -> Vec<RegionCopy> {
    let header = preheader.header;
    let trips = preheader.trips(graph);
    let (counter, new_block) = counter.with_branch(graph);
    region.extend(new_block);
    graph.close_region(&mut region);
    let latches: Vec<Block> = preheader.latches(graph).collect();
    let copies: Vec<RegionCopy> = (0..factor).map(|_| graph.copy_region(&region)).collect();
    let (stay, leave) = counter.ways();
    graph.redirect(preheader.block, header, copies[0].block(header));
    for (index, copy) in copies.iter().enumerate() {
        let next = copies[(index + 1) % factor].block(header);
        latches.iter().for_each(|&latch| graph.redirect(copy.block(latch), copy.block(header), next));
        if index > 0 {
            graph.keep_only_successor(copy.block(header), stay);
        }
    }

    let (first, main) = (&copies[0], copies[0].block(header));
    let reached: Vec<Value> = graph[header].phis.iter().map(|&phi| first.value(phi)).collect();
    let (old_exit, exit) = (graph[main].successors[leave].target, graph.new_block(0.0));
    graph.redirect(main, old_exit, exit);
    graph.jump_with(exit, header, &reached);
    let limit = Code::at_end_of(graph, cx, preheader.block, |code| limit_for_all(code, counter, factor));
    let question = Question::compare(
        if counter.step > 0 { Condition::Lt } else { Condition::Gt },
        first.value(counter.phi),
        limit,
    );
    question.with_outcome(stay == 0).write_to(&mut graph[first.value(counter.test)]);
    let main_counter = Counter { test: first.value(counter.test), block: main, ..counter };
    loops::expect_trips(graph, main_counter, trips / factor as f32);
    loops::expect_trips(graph, counter, factor as f32 / 2.0);
    copies
}

/// The first value of the counter from which `factor` trips would go past the limit. It stops at the end of the ints.
fn limit_for_all(code: &mut Code<'_>, counter: Counter, factor: usize) -> Value {
    let change = counter.to_last + counter.step.signum() - (factor as i64 - 1) * counter.step;
    let whole = Facts::of_type(Type::Int);
    let (condition, end) = if counter.step > 0 { (Condition::Ge, whole.min) } else { (Condition::Le, whole.max) };
    let moved = code.with_constant(BinaryOp::Add, counter.limit, change);
    let [edge, end] = [end - change, end].map(|bits| code.graph.constant(Type::Int, bits));
    code.select(Question::compare(condition, counter.limit, edge), moved, end)
}
