//! Gives loop counters their ranges. `i` in `for (int i = 0; i < n; i++)` is never negative, which is half of every
//! bounds check on it.
//!
//! With `i += 2` or `i <= n` that holds only if `n` is not close to the highest int, which a guard then sees to.
//! Another makes `i != n` the same as `i < n`, as in a list's iterator.

use rung_events::{LoopOutcome, TrapReason};

use super::code::Code;
use super::loops::{self, Counter, Homes, Preheader};
use super::{INDUCTION, Unit};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{Condition, Facts, Graph, Node, Op, Origin, Type};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for id in cfg.loops.ids().rev() {
        let Some(preheader) = Preheader::of(graph, cfg, id) else { continue };
        let start = loops::origin(graph, cfg, id);
        for counter in Counter::until_equal(graph, cfg, id, preheader) {
            if let Some(start) = start.filter(|_| homes.is_outside(cfg, counter.limit, id)) {
                has_changed |= guard_against_starting_beyond(graph, cx, preheader, counter, start).is_some();
            }
        }
        for mut counter in Counter::all(graph, cfg, id, preheader) {
            if counter.furthest(graph).is_none()
                && homes.is_outside(cfg, counter.limit, id)
                && let Some(start) = start
                && let Some(bounded) = guard_against_wrapping(graph, cx, preheader, counter, start)
            {
                graph[preheader.block].nodes.iter().for_each(|&node| homes.set(node, preheader.block));
                counter = bounded;
            }
            let Some(furthest) = counter.furthest(graph) else { continue };
            let mut facts = graph[counter.first].facts;
            if counter.step > 0 {
                facts.max = facts.max.max(furthest);
            } else {
                facts.min = facts.min.min(furthest);
            }
            let facts = cx.meet(&graph[counter.phi].facts, &facts);
            has_changed |= std::mem::replace(&mut graph[counter.phi].facts, facts) != facts;
        }
    }
    has_changed
}

fn guard_against_starting_beyond(
    graph: &mut Graph,
    cx: &Context<'_>,
    preheader: Preheader,
    counter: Counter,
    start: Origin,
) -> Option<()> {
    let trap = cx.guess(start.method, start.bci, TrapReason::CounterWrap)?;
    let (reaches, is_before) =
        if counter.step > 0 { (Condition::Le, Condition::Lt) } else { (Condition::Ge, Condition::Gt) };
    let mut starts_in_time = Question::compare(reaches, counter.first, counter.limit);
    // Any later test may just look out for one value, as `i != skipped` does.
    if counter.block != preheader.header
        || matches!(graph[counter.test].op, Op::Guard(..))
        || starts_in_time.settle(graph, cx) == Some(false)
    {
        return None;
    }
    let state = preheader.state(graph)?;
    Code::at_end_of(graph, cx, preheader.block, |code| code.guard(starts_in_time, trap, state));
    let stays = Question::compare(is_before, counter.phi, counter.limit);
    stays.with_outcome(counter.stays_if).write_to(&mut graph[counter.test]);
    cx.decisions.record(INDUCTION.name, Some(start), LoopOutcome::CounterBounded);
    Some(())
}

fn guard_against_wrapping(
    graph: &mut Graph,
    cx: &Context<'_>,
    preheader: Preheader,
    counter: Counter,
    start: Origin,
) -> Option<Counter> {
    let trap = cx.guess(start.method, start.bci, TrapReason::CounterWrap)?;
    let whole = Facts::of_type(Type::Int);
    let overshoot = counter.step + counter.to_last;
    let (condition, edge, safe) = match counter.step > 0 {
        true => (Condition::Le, whole.max - overshoot, Facts { max: whole.max - overshoot, ..whole }),
        false => (Condition::Ge, whole.min - overshoot, Facts { min: whole.min - overshoot, ..whole }),
    };
    let known = graph[counter.limit].facts;
    if known.min > safe.max || known.max < safe.min {
        return None;
    }
    let state = preheader.state(graph)?;
    let limit = Code::at_end_of(graph, cx, preheader.block, |code| {
        let is_safe = Question::compare(condition, counter.limit, code.graph.constant(Type::Int, edge));
        let guard = code.guard(is_safe, trap, state)?;
        Some(code.emit(Node::new(Op::Refine, Type::Int, &[counter.limit, guard]).with_facts(safe)))
    })?;
    cx.decisions.record(INDUCTION.name, Some(start), LoopOutcome::CounterBounded);
    Some(counter.set_limit(graph, limit))
}
