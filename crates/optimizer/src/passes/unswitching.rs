//! Moves a branch that goes the same way on every trip ahead of its loop, which gets a version for each way. The test
//! of an invariant receiver's class is such a branch.

use rung_events::LoopOutcome;

use super::loops::{self, Homes, Preheader};
use super::{UNSWITCHING, Unit};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{Access, Block, Edge, Facts, Graph, Node, Op, RegionCopy, Test, Type, Value};

const MAX_NODES: usize = 120;
const MIN_TRIPS: f32 = 4.0;
/// The part of the trips on which the branch must run.
const MIN_SHARE: f32 = 0.3;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut copies = Vec::new();
    for (id, preheader) in loops::innermost_with_preheaders(graph, cfg) {
        let is_invariant = |&block: &Block| {
            let branch = &graph[graph.terminator(block)];
            matches!(branch.op, Op::Branch(_))
                && branch.inputs.iter().all(|&input| homes.is_outside(cfg, input, id))
                && graph[block].frequency >= MIN_SHARE * graph[preheader.header].frequency
        };
        let Some(fork) = cfg.loops[id].blocks.iter().copied().find(is_invariant) else { continue };
        let origin = graph[graph.terminator(fork)].origin;
        let outcome = match preheader.worth_copying(graph, cx, cfg, id, MAX_NODES, MIN_TRIPS) {
            Err(obstacle) => LoopOutcome::NotUnswitched(obstacle),
            Ok(()) => {
                let mut region = cfg.loops[id].blocks.clone();
                graph.close_region(&mut region);
                let is_invariant = |value| homes.is_outside(cfg, value, id);
                copies.push(vec![unswitch(graph, cx, &region, preheader, fork, &is_invariant)]);
                LoopOutcome::Unswitched
            }
        };
        cx.decisions.record(UNSWITCHING.name, origin, outcome);
    }
    unit.reconnect(&copies)
}

/// The original loop is the one in which the answer is yes.
fn unswitch(
    graph: &mut Graph,
    cx: &Context<'_>,
    region: &[Block],
    preheader: Preheader,
    fork: Block,
    is_invariant: &dyn Fn(Value) -> bool,
) -> RegionCopy {
    let (branch, header) = (graph.terminator(fork), preheader.header);
    let question = Question::of(graph, branch).expect("the block ends in a branch");
    let copy = graph.copy_region(region);
    let entry_values: Vec<Value> = graph.phi_inputs(preheader.block, header).collect();
    let (yes, no) = (graph.split_edge(preheader.block, 0), graph.new_block(0.0));
    graph.jump_with(no, copy.block(header), &entry_values);
    let (jump, probability) = (graph.terminator(preheader.block), graph[fork].successors[0].probability);
    graph[jump] = graph[branch].clone();
    graph[preheader.block].successors[0].probability = probability;
    graph[preheader.block].successors.push(Edge { target: no, probability: 1.0 - probability });
    graph[no].predecessors.push(preheader.block);
    graph.keep_only_successor(fork, 0);
    graph.keep_only_successor(copy.block(fork), 1);

    // The refinements that were pinned below the branch can now rest on one ahead of the loop, and so can their loads.
    for (outcome, ahead) in [(true, yes), (false, no)] {
        let Some((object, facts)) = proven_by(graph, cx, question.with_outcome(outcome)) else { continue };
        let nodes: Vec<Value> = region.iter().flat_map(|&block| graph[block].nodes.iter().copied()).collect();
        for node in nodes {
            let version = if outcome { node } else { copy.value(node) };
            if let (Op::Refine, &[input, ..]) = (graph[version].op, &graph[version].inputs[..])
                && is_invariant(graph[node].inputs[0])
                && graph.unrefined(input) == object
            {
                let facts = cx.meet(&graph[input].facts, &facts);
                let refined = graph.add(Node::new(Op::Refine, Type::Ref, &[input]).with_facts(facts));
                graph.insert_before_terminator(ahead, refined);
                graph[version].inputs[0] = refined;
            }
        }
    }
    copy
}

/// What a test that holds says of an object.
fn proven_by(graph: &Graph, cx: &Context<'_>, Question { test, left, right }: Question) -> Option<(Value, Facts)> {
    if test == Test::NE && graph.is_null(right) {
        return Some((graph.unrefined(left), Facts::NON_NULL));
    }
    let class = graph.class_of_constant(right).filter(|_| graph[left].op == Op::Load(Access::CLASS))?;
    let facts = match test {
        Test::EQ => Facts::exactly(class),
        Test::SUBTYPE => Facts { non_null: true, ..cx.instance_of(class) },
        _ => return None,
    };
    Some((graph.unrefined(graph[left].inputs[0]), facts))
}
