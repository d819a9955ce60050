//! Replaces a bounds check in a counted loop with guards ahead of it, on the index's first and last values.
//! The same goes for a check that the program makes itself, as `String.charAt` does, and that has never failed.
//!
//! The index must be linear in the counter. The guards compute it in longs, so if both ends are in bounds, then
//! nothing between them has wrapped. As with any moved guard, one failure keeps the check in the loop from then on.

use hashbrown::HashSet;
use rung_abi::code::Trap;
use rung_events::{LoopOutcome, RangeCheckKept, TrapReason};

use super::code::Code;
use super::loops::{self, Counter, Homes, Preheader};
use super::{RANGE_CHECKS, Unit};
use crate::fold::Question;
use crate::ir::{BinaryOp, Block, Condition, Graph, Node, Op, StateId, Test, Type, Value};

/// Guards cost more than they save in a loop whose checks run fewer times than this.
const MIN_RUNS: f32 = 6.0;
/// Limits on a linear expression, which keep its value within a long.
const MAX_DEPTH: usize = 3;
const MAX_FACTOR: i64 = 1 << 9;
const MAX_FOLLOWER_STEP: i64 = 4;

type IsInvariant<'a> = &'a dyn Fn(Value) -> bool;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for id in cfg.loops.ids() {
        let Some(preheader) = Preheader::of(graph, cfg, id) else { continue };
        let is_invariant = |value: Value| homes.is_outside(cfg, value, id);
        let mut counters = Counter::all(graph, cfg, id, preheader);
        counters.retain(|counter| is_invariant(counter.limit));
        let mut entry_state = None;
        let every_trip: Vec<Block> = preheader.blocks_of_every_trip(graph, cfg).collect();
        let has_failed = loops::nodes(graph, cfg, id)
            .filter_map(|node| range_check(graph, node))
            .any(|(_, trap)| cx.host.has_trapped(trap.method, trap.bci, TrapReason::HoistedGuard));
        // The blocks that a test of the counter may keep from running at the ends of its range.
        let mut is_partial: HashSet<Block> = HashSet::new();
        for &block in cfg.loops[id].blocks.iter().filter(|&&block| cfg.loop_of(block) == Some(id)) {
            let above = cfg.dominator(block).filter(|_| block != preheader.header);
            if above.is_some_and(|above| {
                is_partial.contains(&above) || narrows(graph, preheader, above, block, &counters, &is_invariant)
            }) {
                is_partial.insert(block);
            }
            let is_conditional = is_partial.contains(&block) || (has_failed && !every_trip.contains(&block));
            let is_hot = graph[block].frequency >= MIN_RUNS * graph[preheader.block].frequency || cx.options.is_eager;
            for position in 0..graph[block].nodes.len() {
                let node = graph[block].nodes[position];
                let Some((check, trap)) = range_check(graph, node) else { continue };
                let has_passed = |&&Counter { passed: (at, from), .. }: &&Counter| {
                    cfg.dominates(at, block) && (at != block || from <= position)
                };
                let passed: Vec<Counter> = counters.iter().filter(has_passed).copied().collect();
                let hoisted = Index::of(graph, preheader, check, &passed, &is_invariant).and_then(|index| {
                    let trap = cx
                        .guess(trap.method, trap.bci, TrapReason::HoistedGuard)
                        .ok_or(RangeCheckKept::FailedBefore)?;
                    (!is_conditional).then_some(()).ok_or(RangeCheckKept::Conditional)?;
                    is_hot.then_some(()).ok_or(RangeCheckKept::FewTrips)?;
                    let state = *entry_state.get_or_insert_with(|| preheader.state(graph));
                    Ok((index, trap, state.ok_or(RangeCheckKept::NotCounted)?))
                });
                graph.origin = graph[node].origin;
                match hoisted {
                    Ok((index, trap, state)) => {
                        Code::at_end_of(graph, cx, preheader.block, |code| {
                            Ahead { code, preheader, trap, state, is_invariant: &is_invariant }
                                .guard_ends(index, check);
                        });
                        graph[node] = Node::new(Op::Anchor, Type::Void, &[]);
                        cx.decisions.record(RANGE_CHECKS.name, graph.origin, LoopOutcome::RangeCheckHoisted);
                        has_changed = true;
                    }
                    Err(why) if trap.reason == TrapReason::IndexOutOfBounds => {
                        cx.decisions.record(RANGE_CHECKS.name, graph.origin, LoopOutcome::RangeCheckKept(why));
                    }
                    Err(_) => {}
                }
            }
        }
        graph[preheader.block].nodes.iter().for_each(|&node| homes.set(node, preheader.block));
    }
    has_changed
}

/// Whether only some values of a counter lead from `above` to `block`, as in `if (i > 0)`.
fn narrows(
    graph: &Graph,
    preheader: Preheader,
    above: Block,
    block: Block,
    counters: &[Counter],
    is_invariant: IsInvariant<'_>,
) -> bool {
    let branch = graph.terminator(above);
    let follows = |counter: &Counter, value| {
        slope(graph, preheader, value, counter, is_invariant, MAX_DEPTH).is_some_and(|slope| slope != 0)
    };
    graph[block].predecessors[..] == [above]
        && counters.iter().all(|counter| counter.test != branch)
        && counters.iter().any(|counter| graph[branch].inputs.iter().any(|&input| follows(counter, input)))
}

fn range_check(graph: &Graph, node: Value) -> Option<(Question, Trap)> {
    let Op::Guard(Test::Compare(condition), trap) = graph[node].op else { return None };
    let check = Question::of(graph, node)?;
    let is_ordering = match condition {
        Condition::Below => graph[check.right].facts.min >= 0,
        Condition::Lt | Condition::Le | Condition::Gt | Condition::Ge => true,
        _ => false,
    };
    (is_ordering && trap.invalidates && graph[check.left].ty == Type::Int).then_some((check, trap))
}

/// How a checked value follows from a counter.
#[derive(Clone, Copy)]
struct Index {
    counter: Counter,
    rises_with_counter: bool,
    /// An invariant that the counter is multiplied by, as in `row * width + column`. It is guessed not to be negative.
    factor: Option<Value>,
}

impl Index {
    fn of(
        graph: &Graph,
        preheader: Preheader,
        check: Question,
        counters: &[Counter],
        is_invariant: IsInvariant<'_>,
    ) -> Result<Self, RangeCheckKept> {
        if counters.is_empty() {
            return Err(RangeCheckKept::NotCounted);
        }
        if !is_invariant(check.right) {
            return Err(RangeCheckKept::Array);
        }
        let linear = |&counter: &Counter| match slope(graph, preheader, check.left, &counter, is_invariant, MAX_DEPTH) {
            Some(slope) => Some(Self { counter, rises_with_counter: slope > 0, factor: None }),
            None => {
                let factor = factor(graph, check.left, counter.phi, is_invariant, MAX_DEPTH)?;
                Some(Self { counter, rises_with_counter: true, factor: Some(factor) })
            }
        };
        counters.iter().find_map(linear).ok_or(RangeCheckKept::Index)
    }
}

/// How much `value` grows for each 1 that the counter does, if that is a constant.
fn slope(
    graph: &Graph,
    preheader: Preheader,
    value: Value,
    counter: &Counter,
    is_invariant: IsInvariant<'_>,
    depth: usize,
) -> Option<i64> {
    let value = graph.unrefined(value);
    if value == counter.phi || is_invariant(value) {
        return Some((value == counter.phi).into());
    }
    // Another variable that keeps in step, as in `to[j++] = from[i++]`.
    if let Some(step) = Counter::step(graph, preheader, value) {
        return (counter.step.abs() == 1 && step.abs() <= MAX_FOLLOWER_STEP).then_some(step * counter.step);
    }
    let (Op::Binary(op), 1..) = (graph[value].op, depth) else { return None };
    let of = |index| slope(graph, preheader, graph.input(value, index), counter, is_invariant, depth - 1);
    let constant = || graph.bits_of(graph.input(value, 1));
    match op {
        BinaryOp::Add => Some(of(0)? + of(1)?),
        BinaryOp::Sub => Some(of(0)? - of(1)?),
        BinaryOp::Mul => Some(of(0)? * constant().filter(|factor| factor.abs() <= MAX_FACTOR)?),
        BinaryOp::Shl => Some(of(0)? << constant().filter(|count| (0..=MAX_FACTOR.ilog2().into()).contains(count))?),
        _ => None,
    }
}

/// The `n` of `counter * n`, if `value` is that plus invariants.
fn factor(graph: &Graph, value: Value, counter: Value, is_invariant: IsInvariant<'_>, depth: usize) -> Option<Value> {
    let value = graph.unrefined(value);
    let (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Mul)), 1..) = (graph[value].op, depth) else { return None };
    let (varying, fixed) = match [0, 1].map(|index| graph.unrefined(graph.input(value, index))) {
        [left, right] if is_invariant(right) => (left, right),
        [left, right] if is_invariant(left) => (right, left),
        _ => return None,
    };
    match op {
        BinaryOp::Mul => (varying == counter).then_some(fixed),
        _ => factor(graph, varying, counter, is_invariant, depth - 1),
    }
}

/// Appends to a preheader.
struct Ahead<'a, 'b> {
    code: &'a mut Code<'b>,
    preheader: Preheader,
    trap: Trap,
    state: StateId,
    is_invariant: IsInvariant<'a>,
}

impl Ahead<'_, '_> {
    fn guard_ends(&mut self, Index { counter, rises_with_counter, factor }: Index, check: Question) {
        let first = self.code.convert(Type::Long, counter.first);
        let last = self.last(counter, first);
        if counter.furthest(self.code.graph).is_none() {
            let (condition, end) = if counter.step > 0 { (Condition::Le, i32::MAX) } else { (Condition::Ge, i32::MIN) };
            let safe = self.constant(i64::from(end) - counter.step);
            self.guard(condition, last, safe);
        }
        if let Some(factor) = factor {
            let zero = self.code.graph.int(0);
            self.guard(Condition::Ge, factor, zero);
        }
        let ends = if (counter.step > 0) == rises_with_counter { [first, last] } else { [last, first] };
        let [least, most] = ends.map(|end| self.evaluate(check.left, &counter, end));
        let bound = self.code.convert(Type::Long, check.right);
        let (min, max) = (self.constant(i32::MIN.into()), self.constant(i32::MAX.into()));
        let (below, above) = match check.test {
            Test::Compare(Condition::Below) => ((Condition::Ge, self.constant(0)), (Condition::Lt, bound)),
            Test::Compare(upper @ (Condition::Lt | Condition::Le)) => ((Condition::Ge, min), (upper, bound)),
            Test::Compare(lower) => ((lower, bound), (Condition::Le, max)),
            _ => unreachable!("a range check compares ints"),
        };
        self.guard(below.0, least, below.1);
        self.guard(above.0, most, above.1);
    }

    /// The counter on the last trip, as a long. Without trips it lies before `first`.
    fn last(&mut self, counter: Counter, first: Value) -> Value {
        let stride = counter.step.abs();
        if stride == 1 {
            let limit = self.code.convert(Type::Long, counter.limit);
            return self.code.with_constant(BinaryOp::Add, limit, counter.to_last);
        }
        let distance = counter.distance(self.code);
        let rounded_up = self.code.with_constant(BinaryOp::Add, distance, stride - 1);
        let trips = match stride.count_ones() {
            1 => self.code.with_constant(BinaryOp::Shr, rounded_up, stride.ilog2().into()),
            _ => self.code.with_constant(BinaryOp::Div, rounded_up, stride),
        };
        let steps = self.code.with_constant(BinaryOp::Add, trips, -1);
        let growth = self.code.with_constant(BinaryOp::Mul, steps, counter.step);
        self.code.binary(BinaryOp::Add, first, growth)
    }

    /// `value` as a long, on the trip on which the counter is `at`.
    fn evaluate(&mut self, value: Value, counter: &Counter, at: Value) -> Value {
        let value = self.code.graph.unrefined(value);
        match self.code.graph[value].op {
            _ if value == counter.phi => at,
            Op::Phi if !(self.is_invariant)(value) => {
                let step =
                    Counter::step(self.code.graph, self.preheader, value).expect("the index was found to be linear");
                let starts = [counter.first, self.code.graph[value].inputs[self.preheader.input]];
                let [first, start] = starts.map(|start| self.code.convert(Type::Long, start));
                let counted = self.code.binary(BinaryOp::Sub, at, first);
                let growth = self.code.with_constant(BinaryOp::Mul, counted, step * counter.step);
                self.code.binary(BinaryOp::Add, start, growth)
            }
            Op::Binary(op) if !(self.is_invariant)(value) => {
                let [left, right] = [0, 1].map(|index| self.code.graph.input(value, index));
                let left = self.evaluate(left, counter, at);
                let right = if op == BinaryOp::Shl { right } else { self.evaluate(right, counter, at) };
                self.code.binary(op, left, right)
            }
            _ => self.code.convert(Type::Long, value),
        }
    }

    fn constant(&mut self, value: i64) -> Value {
        self.code.graph.constant(Type::Long, value)
    }

    fn guard(&mut self, condition: Condition, left: Value, right: Value) {
        self.code.guard(Question::compare(condition, left, right), self.trap, self.state);
    }
}
