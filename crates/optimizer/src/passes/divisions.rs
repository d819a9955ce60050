//! Divides by a constant with a multiplication and shifts, after Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication" (1994).

use std::mem::take;

use rung_events::CodeOutcome;

use super::code::Code;
use super::{DIVISIONS, Unit};
use crate::ir::{BinaryOp, Graph, Op, Type, UnaryOp, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let mut has_changed = false;
    for &block in &cfg.order {
        if !graph[block].nodes.iter().any(|&node| divisor(graph, node).is_some()) {
            continue;
        }
        for node in take(&mut graph[block].nodes) {
            let Some(divisor) = divisor(graph, node) else {
                graph[block].nodes.push(node);
                continue;
            };
            let (op, dividend) = (graph[node].op, graph.input(node, 0));
            graph.origin = graph[node].origin;
            cx.decisions.record(DIVISIONS.name, graph.origin, CodeOutcome::DivisionReplaced);
            let mut code = Code { graph, cx, block };
            let quotient = code.divide(dividend, divisor.abs());
            let result = if op == Op::Binary(BinaryOp::Rem) {
                let multiple = code.with_constant(BinaryOp::Mul, quotient, divisor.abs());
                code.binary(BinaryOp::Sub, dividend, multiple)
            } else if divisor < 0 {
                code.unary(UnaryOp::Negate, code.graph[quotient].ty, quotient)
            } else {
                quotient
            };
            graph.replace(node, result);
            has_changed = true;
        }
    }
    has_changed
}

fn divisor(graph: &Graph, node: Value) -> Option<i64> {
    let divides = matches!(graph[node].op, Op::Binary(BinaryOp::Div | BinaryOp::Rem)) && graph[node].ty.is_integer();
    let divisor = divides.then(|| graph.bits_of(graph.input(node, 1))).flatten()?;
    (divisor.unsigned_abs() >= 2 && divisor != crate::ir::Facts::of_type(graph[node].ty).min).then_some(divisor)
}

impl Code<'_> {
    /// The divisor is at least 2.
    fn divide(&mut self, dividend: Value, divisor: i64) -> Value {
        let ty = self.graph[dividend].ty;
        let top = if ty == Type::Int { 31 } else { 63 };
        let log = i64::from((divisor - 1).ilog2() + 1);
        let sign = self.with_constant(BinaryOp::Shr, dividend, top);
        if divisor.count_ones() == 1 {
            let bias = self.with_constant(BinaryOp::And, sign, divisor - 1);
            let biased = self.binary(BinaryOp::Add, dividend, bias);
            return self.with_constant(BinaryOp::Shr, biased, log);
        }
        let factor = ((1u128 << (top + log)) / divisor as u128 + 1) as i64;
        let floor = if ty == Type::Int {
            let wide = self.unary(UnaryOp::Convert, Type::Long, dividend);
            let product = self.with_constant(BinaryOp::Mul, wide, factor);
            let shifted = self.with_constant(BinaryOp::Shr, product, top + log);
            self.unary(UnaryOp::Convert, Type::Int, shifted)
        } else {
            // The factor has wrapped by 2^64, which adding the dividend makes up for.
            let high = self.with_constant(BinaryOp::MulHigh, dividend, factor);
            let high = self.binary(BinaryOp::Add, high, dividend);
            self.with_constant(BinaryOp::Shr, high, log - 1)
        };
        self.binary(BinaryOp::Sub, floor, sign)
    }
}
