//! Simplifies one node by looking at its inputs. The builder folds each node as it makes it, and a pass folds them
//! all again when inlining or another pass has taught it more.

mod arithmetic;
mod conditions;
mod facts;
mod floats;
mod loads;

pub(crate) use conditions::{Question, decide_by_range};
pub(crate) use facts::{Merged, merge};
pub(crate) use loads::{boxed_value, constant, field_access};

use crate::context::Context;
use crate::ir::{Block, Graph, Node, Op, Type, Value};

/// How far back in its block a new node looks for its equal. A pass finds the others.
const NUMBERING_WINDOW: usize = 12;

/// Appends the node to a block without a terminator, unless it folds or was just computed.
pub(crate) fn emit(graph: &mut Graph, cx: &Context<'_>, block: Block, mut node: Node) -> Value {
    if let Some(simpler) = fold(graph, cx, &mut node) {
        return simpler;
    }
    if node.op.is_pure() {
        let mut recent = graph[block].nodes.iter().rev().take(NUMBERING_WINDOW);
        let is_equal = |old: &Node| old.inputs == node.inputs && old.op == node.op && old.ty == node.ty;
        if let Some(&equal) = recent.find(|&&old| is_equal(&graph[old]) && !graph.is_replaced(old)) {
            return equal;
        }
    }
    graph.append(block, node)
}

/// Gives a value that can stand for `node`, or improves `node` in place. Makes no nodes but constants.
pub(crate) fn fold(graph: &mut Graph, cx: &Context<'_>, node: &mut Node) -> Option<Value> {
    let simpler = match node.op {
        Op::Refine => return refine(graph, cx, node),
        Op::Unary(op) if node.ty.is_float() || graph[node.inputs[0]].ty.is_float() => floats::unary(graph, op, node),
        Op::Unary(op) => arithmetic::unary(graph, op, node),
        Op::Binary(op) if node.ty.is_float() => floats::binary(graph, op, node),
        Op::Binary(op) => arithmetic::binary(graph, op, node),
        Op::Compare { nan_is_greater } => conditions::three_way(graph, nan_is_greater, node),
        Op::Select(test) => conditions::select(graph, cx, test, node),
        Op::Load(_) | Op::Store { .. } | Op::LoadRoot => loads::access(graph, cx, node),
        _ => return None,
    };
    let is_known = node.ty.is_integer() && node.facts.min == node.facts.max && node.op.is_pure();
    simpler.or_else(|| is_known.then(|| graph.constant(node.ty, node.facts.min)))
}

fn refine(graph: &Graph, cx: &Context<'_>, node: &mut Node) -> Option<Value> {
    let input = node.inputs[0];
    let is_needless = if node.ty == Type::Ref {
        graph.is_null(input) || cx.implies(&graph[input].facts, &node.facts)
    } else {
        // An index depends on its bounds check whatever its range.
        node.inputs.get(1).is_some_and(|&guard| graph[guard].op.floats())
    };
    node.facts = cx.meet(&graph[input].facts, &node.facts);
    is_needless.then_some(input)
}
