//! A reduction is an integer that each trip combines with something else, always by the same operation, and uses for
//! nothing more. The order does not matter then, so each lane can keep a result of its own.

use hashbrown::HashSet;
use rung_events::NotVectorized;

use super::shape::{Choice, Shape};
use super::{Fallible, Obstacle};
use crate::ir::{BinaryOp, Condition, Facts, Graph, Op, Test, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub phi: Value,
    /// What a trip leaves the phi with.
    pub next: Value,
    pub combination: Combination,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combination {
    Arithmetic(BinaryOp),
    /// The left operand if it stands in this relation to the right one: `Lt` for a minimum, `Gt` for a maximum.
    Extremum(Condition),
    /// `hash * factor + term`, on ints. Each lane hashes every so many trips, and the last one starts with the phi.
    Hash {
        factor: i32,
        term: Value,
    },
}

impl Reduction {
    pub fn invariant_addend(&self, graph: &Graph, shape: &Shape) -> Option<Value> {
        match (graph[self.next].op, &graph[self.next].inputs[..]) {
            (Op::Binary(BinaryOp::Add), &[sum, addend] | &[addend, sum])
                if sum == self.phi && shape.is_invariant(addend) =>
            {
                Some(addend)
            }
            _ => None,
        }
    }
}

impl Combination {
    /// The operand that changes nothing.
    pub fn identity(self, ty: Type) -> i64 {
        match self {
            Self::Arithmetic(BinaryOp::Mul) => 1,
            Self::Arithmetic(BinaryOp::And) => -1,
            Self::Arithmetic(_) | Self::Hash { .. } => 0,
            Self::Extremum(Condition::Lt) => Facts::of_type(ty).max,
            Self::Extremum(_) => Facts::of_type(ty).min,
        }
    }
}

impl Choice {
    /// The relation, if this chooses the smaller or the larger of the integers that it compares.
    pub fn extremum(&self) -> Option<Condition> {
        let Test::Compare(condition) = self.question.test else { return None };
        let operands = (self.question.left, self.question.right);
        let chosen = match (self.if_true, self.if_false) {
            arms if arms == operands => condition,
            (right, left) if (left, right) == operands => condition.swapped(),
            _ => return None,
        };
        match chosen {
            Condition::Lt | Condition::Le => Some(Condition::Lt),
            Condition::Gt | Condition::Ge => Some(Condition::Gt),
            _ => None,
        }
    }
}

pub(super) fn classify(graph: &Graph, shape: &Shape, phi: Value) -> Fallible<Reduction> {
    let returning = |phi: Value| graph[phi].inputs[1 - shape.preheader.input];
    let next = returning(phi);
    let refusal = |node| Obstacle(NotVectorized::Dependence, Some(node));
    let phis = &graph[shape.preheader.header].phis;
    if let Some(combination) = hash(graph, shape, phi, next) {
        return Ok(Reduction { phi, next, combination });
    }
    let mut carriers: HashSet<Value> = HashSet::from([phi]);
    let mut combination = None;
    for &node in shape.nodes.iter().filter(|node| !phis.contains(node)) {
        let carries = |value: Value| carriers.contains(&value);
        let choice = shape.choices.get(&node);
        let asks = choice.is_some_and(|it| carries(it.question.left) || carries(it.question.right));
        let has_carrying_arm = choice.is_some_and(|it| carries(it.if_true) || carries(it.if_false));
        if !asks && !has_carrying_arm && !graph[node].inputs.iter().any(|&input| carries(input)) {
            continue;
        }
        let found = match (graph[node].op, choice, &graph[node].inputs[..]) {
            // What a branch decides shows at its phis.
            (Op::Branch(_), ..) => continue,
            (_, Some(it), _) if !asks && carries(it.if_true) && carries(it.if_false) => None,
            (_, Some(it), _) if carries(it.if_true) != carries(it.if_false) => {
                Some(Combination::Extremum(it.extremum().ok_or(refusal(node))?))
            }
            (Op::Binary(BinaryOp::Sub), _, &[_, right]) if !carries(right) => {
                Some(Combination::Arithmetic(BinaryOp::Add))
            }
            (Op::Binary(op), _, &[left, right])
                if op.is_commutative() && op != BinaryOp::MulHigh && carries(left) != carries(right) =>
            {
                Some(Combination::Arithmetic(op))
            }
            _ => return Err(refusal(node)),
        };
        if found.is_some_and(|found| *combination.get_or_insert(found) != found) {
            return Err(refusal(node));
        }
        carriers.insert(node);
    }
    let feeds_only_itself = phis.iter().all(|&other| carriers.contains(&returning(other)) == (other == phi));
    match combination.filter(|_| feeds_only_itself) {
        Some(_) if graph[phi].ty.is_float() => Err(Obstacle(NotVectorized::FloatReduction, Some(next))),
        Some(combination) if graph[phi].ty.is_integer() => Ok(Reduction { phi, next, combination }),
        _ => Err(refusal(next)),
    }
}

fn hash(graph: &Graph, shape: &Shape, phi: Value, next: Value) -> Option<Combination> {
    let users = |value: Value| {
        shape
            .nodes
            .iter()
            .flat_map(move |&node| graph[node].inputs.iter().filter(move |&&it| it == value).map(move |_| node))
    };
    let only_user = |value: Value| users(value).next().filter(|_| users(value).count() == 1);
    let product =
        only_user(phi).filter(|&it| graph[it].op == Op::Binary(BinaryOp::Mul) && graph[it].ty == Type::Int)?;
    let sum = only_user(product).filter(|&it| it == next && graph[it].op == Op::Binary(BinaryOp::Add))?;
    let term = *graph[sum].inputs.iter().find(|&&input| input != product)?;
    let factor = graph.bits_of(graph[product].inputs[1])? as i32;
    (only_user(sum) == Some(phi)).then_some(Combination::Hash { factor, term })
}
