//! Puts tests in a standard form, and answers those that the facts settle.

use super::floats::number;
use super::loads::class_behind_mirror;
use crate::context::Context;
use crate::ir::{Access, ClassRef, Condition, Facts, Graph, Node, Op, Test, Type, Value};

/// A test with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Question {
    pub test: Test,
    pub left: Value,
    pub right: Value,
}

impl Question {
    pub fn new(test: Test, left: Value, right: Value) -> Self {
        Self { test, left, right }
    }

    pub fn compare(condition: Condition, left: Value, right: Value) -> Self {
        Self::new(Test::Compare(condition), left, right)
    }

    /// What a branch, guard or select asks.
    pub fn of(graph: &Graph, node: Value) -> Option<Self> {
        let (Op::Branch(test) | Op::Guard(test, _) | Op::Select(test)) = graph[node].op else { return None };
        Some(Self::new(test, graph.input(node, 0), graph.input(node, 1)))
    }

    /// Makes a branch, guard or select ask this.
    pub fn write_to(self, node: &mut Node) {
        if let Op::Branch(test) | Op::Guard(test, _) | Op::Select(test) = &mut node.op {
            *test = self.test;
        }
        node.inputs[..2].copy_from_slice(&[self.left, self.right]);
    }

    pub fn with_outcome(self, outcome: bool) -> Self {
        Self { test: self.test.with_outcome(outcome), ..self }
    }

    /// Simplifies the question, and gives the answer if it is known.
    pub fn settle(&mut self, graph: &mut Graph, cx: &Context<'_>) -> Option<bool> {
        while let Some(simpler) = self.simplified(graph, cx) {
            *self = simpler;
        }
        self.answer(graph, cx)
    }

    fn simplified(self, graph: &mut Graph, cx: &Context<'_>) -> Option<Self> {
        let Self { left, right, .. } = self;
        let condition = match self.test {
            Test::Compare(condition) => condition,
            Test::Float { .. } => return None,
            Test::Subtype { expected } => {
                let is_leaf = cx.host.class(graph.class_of_constant(right)?).is_leaf;
                return is_leaf.then(|| Self::new(Test::EQ.with_outcome(expected), left, right));
            }
        };
        if graph[left].op.is_constant() && !graph[right].op.is_constant() {
            return Some(Self::compare(condition.swapped(), right, left));
        }
        match graph[left].op {
            Op::Compare { nan_is_greater } if graph.bits_of(right) == Some(0) && !condition.is_unsigned() => {
                let (a, b) = (graph.input(left, 0), graph.input(left, 1));
                let if_unordered = condition.holds(if nan_is_greater { 1 } else { -1 }, 0);
                let test = if graph[a].ty.is_float() { Test::Float { condition, if_unordered } } else { self.test };
                Some(Self::new(test, a, b))
            }
            Op::Select(_) => {
                let outcome =
                    |index| Some(condition.holds(graph.bits_of(graph.input(left, index))?, graph.bits_of(right)?));
                let (if_true, if_false) = (outcome(2)?, outcome(3)?);
                Self::of(graph, left).filter(|_| if_true != if_false).map(|inner| inner.with_outcome(if_true))
            }
            _ if graph[left].ty == Type::Ref && graph[graph.unrefined(left)].op == Op::LoadRoot => {
                let left = class_behind_mirror(graph, cx, left)?;
                Some(Self::compare(condition, left, class_behind_mirror(graph, cx, right)?))
            }
            _ => None,
        }
    }

    fn answer(self, graph: &Graph, cx: &Context<'_>) -> Option<bool> {
        let Self { left, right, .. } = self;
        let is_same = graph.unrefined(left) == graph.unrefined(right);
        match self.test {
            Test::Float { condition, if_unordered } => {
                let order = number(graph, left)?.partial_cmp(&number(graph, right)?);
                Some(order.map_or(if_unordered, |order| condition.holds(order as i64, 0)))
            }
            Test::Subtype { expected } if is_same => Some(expected),
            Test::Subtype { expected } => {
                Some(cx.is_instance(&instances_of(graph, left)?, graph.class_of_constant(right)?)? == expected)
            }
            Test::Compare(condition) if is_same => Some(condition.holds(0, 0)),
            Test::Compare(condition) if graph[left].ty == Type::Ref => {
                are_different_objects(graph, cx, left, right).then_some(condition == Condition::Ne)
            }
            Test::Compare(condition) => match graph.class_of_constant(right) {
                Some(class) => Some(is_class(cx, &instances_of(graph, left)?, class)? == (condition == Condition::Eq)),
                None => decide_by_range(condition, &graph[left].facts, &graph[right].facts).or_else(|| {
                    let ((a, to_left), (b, to_right)) = (graph.as_sum(left), graph.as_sum(right));
                    (a == b && !condition.is_unsigned()).then(|| condition.holds(to_left, to_right))
                }),
            },
        }
    }
}

/// What holds of the instances of a class value.
fn instances_of(graph: &Graph, class: Value) -> Option<Facts> {
    match graph[class].op {
        Op::Class(class) => Some(Facts::exactly(class)),
        Op::Load(Access::CLASS) => Some(graph[graph.input(class, 0)].facts),
        _ => None,
    }
}

/// Whether an object is of just this class, if its facts tell.
fn is_class(cx: &Context<'_>, facts: &Facts, class: ClassRef) -> Option<bool> {
    let known = facts.class?;
    if facts.exact {
        return Some(known == class);
    }
    (!cx.host.is_subtype(class, known) && !cx.involves_interface(known)).then_some(false)
}

/// The values are not the same node.
fn are_different_objects(graph: &Graph, cx: &Context<'_>, left: Value, right: Value) -> bool {
    let (a, b) = (&graph[left].facts, &graph[right].facts);
    let excludes = |a: &Facts, b: &Facts| a.exact_class().is_some_and(|class| is_class(cx, b, class) == Some(false));
    (a.non_null && graph.is_null(right))
        || (b.non_null && graph.is_null(left))
        || graph.are_distinct_objects(left, right)
        || ((a.non_null || b.non_null) && (excludes(a, b) || excludes(b, a)))
}

pub(crate) fn decide_by_range(condition: Condition, left: &Facts, right: &Facts) -> Option<bool> {
    let always = |condition| match condition {
        Condition::Eq => left.min == left.max && right.min == right.max && left.min == right.min,
        Condition::Ne => left.max < right.min || left.min > right.max,
        Condition::Lt => left.max < right.min,
        Condition::Le => left.max <= right.min,
        Condition::Gt => left.min > right.max,
        Condition::Ge => left.min >= right.max,
        Condition::Below => left.min >= 0 && left.max < right.min,
        Condition::BelowEq => left.min >= 0 && left.max <= right.min,
        Condition::Above => right.min >= 0 && left.min > right.max,
        Condition::AboveEq => right.min >= 0 && left.min >= right.max,
    };
    if always(condition) { Some(true) } else { always(condition.negated()).then_some(false) }
}

pub(super) fn three_way(graph: &mut Graph, nan_is_greater: bool, node: &mut Node) -> Option<Value> {
    node.facts = Facts::range(-1, 1);
    let (left, right) = (node.inputs[0], node.inputs[1]);
    let order = match graph[left].ty {
        Type::Long => Some(graph.bits_of(left)?.cmp(&graph.bits_of(right)?)),
        _ => number(graph, left)?.partial_cmp(&number(graph, right)?),
    };
    Some(graph.int(order.map_or(if nan_is_greater { 1 } else { -1 }, |order| order as i32)))
}

pub(super) fn select(graph: &mut Graph, cx: &Context<'_>, test: Test, node: &mut Node) -> Option<Value> {
    let mut question = Question::new(test, node.inputs[0], node.inputs[1]);
    let (if_true, if_false) = (node.inputs[2], node.inputs[3]);
    if let Some(answer) = question.settle(graph, cx).or((if_true == if_false).then_some(true)) {
        return Some(if answer { if_true } else { if_false });
    }
    question.write_to(node);
    node.facts = cx.meet(&node.facts, &cx.join(graph, [if_true, if_false]));
    let arms = (graph.bits_of(if_true), graph.bits_of(if_false));
    let restates_flag =
        matches!((question.test, arms), (Test::NE, (Some(1), Some(0))) | (Test::EQ, (Some(0), Some(1))))
            && graph.bits_of(question.right) == Some(0)
            && graph[question.left].ty == node.ty
            && graph[question.left].facts.is_within(&Facts::range(0, 1));
    restates_flag.then_some(question.left)
}
