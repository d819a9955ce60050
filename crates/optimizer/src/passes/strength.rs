//! Strength reduction: `k * n + j`, where a loop counts `k`, becomes a variable that each trip adds `n` to.
//!
//! The variable takes a register for the whole loop, so only small loops get one.

use rung_events::{LoopObstacle, LoopOutcome};

use super::code::Code;
use super::loops::{self, Counter, Homes, Preheader};
use super::{STRENGTH, Unit};
use crate::context::Context;
use crate::ir::{BinaryOp, Graph, Node, Op, Type, Value};

const MAX_NODES: usize = 32;
const MIN_TRIPS: f32 = 6.0;
const MAX_VARIABLES: usize = 2;

/// `counter * factor`, and the one node that uses it if that adds an invariant.
struct Product {
    node: Value,
    counter: Value,
    step: i64,
    factor: Value,
    addend: Option<Value>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let homes = Homes::find(graph, cfg);
    let mut has_changed = false;
    for (id, preheader) in loops::innermost_with_preheaders(graph, cfg) {
        let nodes: Vec<Value> = loops::nodes(graph, cfg, id).collect();
        let is_invariant = |value: Value| homes.is_outside(cfg, value, id);
        let every_trip = preheader.blocks_of_every_trip(graph, cfg).flat_map(|block| &graph[block].nodes);
        let products = every_trip.filter_map(|&node| Product::of(graph, preheader, node, &is_invariant));
        for mut product in products.take(MAX_VARIABLES).collect::<Vec<_>>() {
            let origin = graph[product.node].origin;
            let has_calls = nodes.iter().any(|&node| graph[node].op.is_call());
            let outcome = if nodes.len() > MAX_NODES || has_calls {
                LoopOutcome::MultiplicationKept(LoopObstacle::TooLarge)
            } else if preheader.trips(graph) < MIN_TRIPS && !cx.options.is_eager {
                LoopOutcome::MultiplicationKept(LoopObstacle::FewTrips)
            } else {
                product.absorb_addition(graph, &nodes, &is_invariant);
                product.reduce(graph, cx, preheader);
                has_changed = true;
                LoopOutcome::MultiplicationReduced
            };
            cx.decisions.record(STRENGTH.name, origin, outcome);
        }
    }
    has_changed
}

impl Product {
    fn of(graph: &Graph, preheader: Preheader, node: Value, is_invariant: &dyn Fn(Value) -> bool) -> Option<Self> {
        let (Op::Binary(BinaryOp::Mul), Type::Int, &[left, right]) =
            (graph[node].op, graph[node].ty, &graph[node].inputs[..])
        else {
            return None;
        };
        let (counter, factor) = if is_invariant(left) { (right, left) } else { (left, right) };
        // An address computation multiplies by these at no more cost than an addition.
        let is_costly = is_invariant(factor) && !matches!(graph.bits_of(factor), Some(3 | 5 | 9));
        let step = Counter::step(graph, preheader, counter).filter(|_| is_costly)?;
        Some(Self { node, counter, step, factor, addend: None })
    }

    fn absorb_addition(&mut self, graph: &Graph, nodes: &[Value], is_invariant: &dyn Fn(Value) -> bool) {
        let mut users = nodes.iter().copied().filter(|&user| graph[user].inputs.contains(&self.node));
        if let (Some(sum), None) = (users.next(), users.next())
            && graph[sum].op == Op::Binary(BinaryOp::Add)
            && let Some(&addend) = graph[sum].inputs.iter().find(|&&input| is_invariant(input))
        {
            (self.node, self.addend) = (sum, Some(addend));
        }
    }

    fn reduce(&self, graph: &mut Graph, cx: &Context<'_>, preheader: Preheader) {
        let (first, increment) = Code::at_end_of(graph, cx, preheader.block, |code| {
            let product = code.binary(BinaryOp::Mul, code.graph[self.counter].inputs[preheader.input], self.factor);
            let first = self.addend.map_or(product, |addend| code.binary(BinaryOp::Add, product, addend));
            (first, code.with_constant(BinaryOp::Mul, self.factor, self.step))
        });
        let predecessors = graph[preheader.header].predecessors.clone();
        let variable = graph.add_phi(preheader.header, Type::Int, &vec![first; predecessors.len()]);
        for (index, &latch) in predecessors.iter().enumerate().filter(|&(index, _)| index != preheader.input) {
            let next = graph.add(Node::new(Op::Binary(BinaryOp::Add), Type::Int, &[variable, increment]));
            graph.insert_before_terminator(latch, next);
            graph[variable].inputs[index] = next;
        }
        graph.replace(self.node, variable);
    }
}
