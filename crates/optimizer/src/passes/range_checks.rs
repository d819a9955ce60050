//! Replaces a bounds check in a counted loop with guards ahead of it, on the index's first and last values.
//! The same goes for a check that the program makes itself, as `String.charAt` does, and that has never failed.
//!
//! The index must be linear in the counter. The guards compute it in longs, so if both ends are in bounds, then
//! nothing between them has wrapped. As with any moved guard, one failure keeps the check in the loop from then on.

use rung_abi::code::Trap;
use rung_events::{LoopOutcome, TrapReason};

use super::loops::{Counter, Homes, Preheader, slope};
use super::{RANGE_CHECKS, Unit};
use crate::context::Context;
use crate::fold::{self, Question};
use crate::ir::{BinaryOp, Block, Condition, Graph, Node, Op, StateId, Test, Type, UnaryOp, Value};

/// Guards cost more than they save in a loop whose checks run fewer times than this.
const MIN_RUNS: f32 = 6.0;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let mut homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for id in cfg.loops.ids() {
        let Some(preheader) = Preheader::of(graph, cfg, id) else { continue };
        let is_invariant = |value: Value| homes.is_outside(cfg, value, id);
        let mut counters = Counter::all(graph, cfg, id, preheader);
        counters.retain(|counter| is_invariant(counter.limit));
        let mut entry_state = None;
        for &block in cfg.loops[id].blocks.iter().filter(|&&block| cfg.loop_of(block) == Some(id)) {
            if counters.is_empty() || graph[block].frequency < MIN_RUNS * graph[preheader.block].frequency {
                continue;
            }
            for position in 0..graph[block].nodes.len() {
                let check = graph[block].nodes[position];
                let Op::Guard(Test::Compare(condition), trap) = graph[check].op else { continue };
                let (index, bound) = (graph[check].inputs[0], graph[check].inputs[1]);
                let is_range_check = match condition {
                    Condition::Below => graph[bound].facts.min >= 0,
                    Condition::Lt | Condition::Le | Condition::Gt | Condition::Ge => true,
                    _ => false,
                };
                if !is_range_check || !trap.invalidates || graph[index].ty != Type::Int || !is_invariant(bound) {
                    continue;
                }
                let has_passed = |&&Counter { passed: (at, from), .. }: &&Counter| {
                    cfg.dominates(at, block) && (at != block || from <= position)
                };
                let linear = |counter: &Counter| Some((*counter, slope(graph, index, counter.phi, &is_invariant)?));
                if let Some((counter, slope)) = counters.iter().filter(has_passed).find_map(linear)
                    && let Some(trap) = cx.guess(trap.method, trap.bci, TrapReason::HoistedGuard)
                    && let Some(state) = *entry_state.get_or_insert_with(|| preheader.state(graph))
                {
                    let jump = graph[preheader.block].nodes.pop();
                    let mut ahead =
                        Ahead { graph, cx, block: preheader.block, trap, state, is_invariant: &is_invariant };
                    ahead.guard_ends(counter, slope, Question::compare(condition, index, bound));
                    graph[preheader.block].nodes.extend(jump);
                    cx.decisions.record(RANGE_CHECKS.name, graph[check].origin, LoopOutcome::RangeCheckHoisted);
                    graph[check] = Node::new(Op::Anchor, Type::Void, &[]);
                    has_changed = true;
                }
            }
        }
        graph[preheader.block].nodes.iter().for_each(|&node| homes.set(node, preheader.block));
    }
    has_changed
}

/// Appends to a preheader.
struct Ahead<'a> {
    graph: &'a mut Graph,
    cx: &'a Context<'a>,
    block: Block,
    trap: Trap,
    state: StateId,
    is_invariant: &'a dyn Fn(Value) -> bool,
}

impl Ahead<'_> {
    fn guard_ends(&mut self, counter: Counter, slope: i64, check: Question) {
        let index = check.left;
        let (first, limit, to_last) =
            (self.long(counter.first), self.long(counter.limit), self.constant(counter.to_last));
        let last = self.binary(BinaryOp::Add, limit, to_last);
        if counter.furthest(self.graph).is_none() {
            let (condition, end) = if counter.step > 0 { (Condition::Le, i32::MAX) } else { (Condition::Ge, i32::MIN) };
            let safe = self.constant(i64::from(end) - counter.step);
            self.guard(Question::compare(condition, last, safe));
        }
        let (least, most) = if (counter.step > 0) == (slope > 0) { (first, last) } else { (last, first) };
        let (least, most) = (self.evaluate(index, counter.phi, least), self.evaluate(index, counter.phi, most));
        let bound = self.long(check.right);
        let (min, max) = (self.constant(i32::MIN.into()), self.constant(i32::MAX.into()));
        let (below, above) = match check.test {
            Test::Compare(Condition::Below) => ((Condition::Ge, self.constant(0)), (Condition::Lt, bound)),
            Test::Compare(upper @ (Condition::Lt | Condition::Le)) => ((Condition::Ge, min), (upper, bound)),
            Test::Compare(lower) => ((lower, bound), (Condition::Le, max)),
            _ => unreachable!("a range check compares ints"),
        };
        self.guard(Question::compare(below.0, least, below.1));
        self.guard(Question::compare(above.0, most, above.1));
    }

    /// `value` as a long, on the trip on which the counter is `at`.
    fn evaluate(&mut self, value: Value, counter: Value, at: Value) -> Value {
        let value = self.graph.unrefined(value);
        match self.graph[value].op {
            _ if value == counter => at,
            Op::Binary(op) if !(self.is_invariant)(value) => {
                let (left, right) =
                    (self.evaluate(self.graph.input(value, 0), counter, at), self.graph.input(value, 1));
                let right = if op == BinaryOp::Shl { right } else { self.evaluate(right, counter, at) };
                self.binary(op, left, right)
            }
            _ => self.long(value),
        }
    }

    fn constant(&mut self, value: i64) -> Value {
        self.graph.constant(Type::Long, value)
    }

    fn long(&mut self, int: Value) -> Value {
        fold::emit(self.graph, self.cx, self.block, Node::new(Op::Unary(UnaryOp::Convert), Type::Long, &[int]))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        fold::emit(self.graph, self.cx, self.block, Node::new(Op::Binary(op), Type::Long, &[left, right]))
    }

    fn guard(&mut self, mut question: Question) {
        if question.settle(self.graph, self.cx) != Some(true) {
            let guard = Node::new(Op::Guard(question.test, self.trap), Type::Void, &[question.left, question.right]);
            self.graph.append(self.block, guard.with_state(self.state));
        }
    }
}
