//! Divides by a constant with a multiplication and shifts, after Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication" (1994).

use std::mem::take;

use rung_events::CodeOutcome;

use super::code::Code;
use super::{DIVISIONS, Unit};
use crate::fold::Question;
use crate::ir::{BinaryOp, Condition, Graph, Op, Test, Type, UnaryOp, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    // Before the remainders are replaced. One that has no other use is dead then.
    for &block in &cfg.order {
        for node in take(&mut graph[block].nodes) {
            if let Some((dividend, divisor, expected)) = asks_if_divisible(graph, node) {
                graph.origin = graph[node].origin;
                cx.decisions.record(DIVISIONS.name, graph.origin, CodeOutcome::DivisibilityTested);
                let question = Code { graph, cx, block }.is_divisible(dividend, divisor);
                question.with_outcome(expected).write_to(&mut graph[node]);
                has_changed = true;
            }
            graph[block].nodes.push(node);
        }
    }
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

/// For a test of an int's remainder against 0: the dividend, the divisor without its sign, and the answer that passes.
fn asks_if_divisible(graph: &Graph, node: Value) -> Option<(Value, u32, bool)> {
    let Question { test: test @ (Test::EQ | Test::NE), left, right } = Question::of(graph, node)? else { return None };
    let remainder = graph.unrefined(left);
    let is_asked = graph[remainder].op == Op::Binary(BinaryOp::Rem) && graph.bits_of(right) == Some(0);
    let divisor = divisor(graph, remainder).filter(|_| is_asked && graph[remainder].ty == Type::Int)?.unsigned_abs();
    (!divisor.is_power_of_two()).then(|| (graph.input(remainder, 0), divisor as u32, test == Test::EQ))
}

impl Code<'_> {
    /// The inverse of the divisor's odd part maps its multiples to the ints around 0, and all else far from it. The
    /// rotation sends a quotient far away too unless the even part divides it.
    fn is_divisible(&mut self, dividend: Value, divisor: u32) -> Question {
        let zeros = divisor.trailing_zeros();
        let odd = divisor >> zeros;
        // Each of Newton's steps doubles the three bits that are right at the start.
        let inverse = (0..4).fold(odd, |guess, _| guess.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(guess))));
        let most = i32::MAX.cast_unsigned() / divisor;
        let quotient = self.with_constant(BinaryOp::Mul, dividend, inverse.into());
        let mut moved = self.with_constant(BinaryOp::Add, quotient, (most << zeros).into());
        if zeros > 0 {
            moved = self.with_constant(BinaryOp::RotateLeft, moved, (32 - zeros).into());
        }
        Question::compare(Condition::BelowEq, moved, self.graph.constant(Type::Int, (2 * most).into()))
    }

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
