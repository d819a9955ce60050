//! Constants, identities and ranges of int and long arithmetic.

use rung_classfile::BasicType;
use smallvec::smallvec;

use crate::ir::{BinaryOp, Facts, Graph, Node, Op, Type, UnaryOp, Value};

fn width(ty: Type) -> u32 {
    if ty == Type::Int { 32 } else { 64 }
}

/// Records that the result lies in `min..=max`, unless that does not fit the type, in which case it may wrap.
fn bound(node: &mut Node, (min, max): (i128, i128)) {
    let whole = Facts::of_type(node.ty);
    if min >= whole.min.into() && max <= whole.max.into() {
        node.facts.min = node.facts.min.max(min as i64);
        node.facts.max = node.facts.max.min(max as i64);
    }
}

pub(super) fn unary(graph: &mut Graph, op: UnaryOp, node: &mut Node) -> Option<Value> {
    let input = node.inputs[0];
    let (from, facts) = (graph[input].ty, graph[input].facts);
    if !from.is_integer() {
        return None;
    }
    if let Some(bits) = graph.bits_of(input) {
        return Some(graph.constant(node.ty, evaluate_unary(op, from, bits)?));
    }
    match op {
        UnaryOp::Truncate(to) if facts.is_within(&Facts::of_basic(to)) => return Some(input),
        UnaryOp::Truncate(to) => node.facts = Facts::of_basic(to),
        UnaryOp::Negate | UnaryOp::Convert => {
            let undoes_input = graph[input].op == node.op && (op == UnaryOp::Negate || node.ty == Type::Int);
            if undoes_input && graph[graph.input(input, 0)].ty == node.ty {
                return Some(graph.input(input, 0));
            }
            let (min, max) = (i128::from(facts.min), i128::from(facts.max));
            bound(node, if op == UnaryOp::Negate { (-max, -min) } else { (min, max) });
        }
        UnaryOp::BitCount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => bound(node, (0, width(from).into())),
        _ => {}
    }
    None
}

fn evaluate_unary(op: UnaryOp, from: Type, bits: i64) -> Option<i64> {
    let unused = 64 - width(from);
    let unsigned = (bits as u64) << unused >> unused;
    Some(match op {
        UnaryOp::Negate => bits.wrapping_neg(),
        UnaryOp::Convert => bits,
        UnaryOp::Truncate(BasicType::Byte) => (bits as i8).into(),
        UnaryOp::Truncate(BasicType::Char) => (bits as u16).into(),
        UnaryOp::Truncate(BasicType::Short) => (bits as i16).into(),
        UnaryOp::BitCount => unsigned.count_ones().into(),
        UnaryOp::LeadingZeros => (unsigned.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => unsigned.trailing_zeros().min(width(from)).into(),
        UnaryOp::ReverseBytes => (unsigned.swap_bytes() >> unused) as i64,
        _ => return None,
    })
}

/// For an int, only the low half of the result counts.
fn evaluate(op: BinaryOp, ty: Type, a: i64, b: i64) -> Option<i64> {
    let count = b as u32 & (width(ty) - 1);
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem if b == 0 => return None,
        BinaryOp::Div => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::Shl => a << count,
        BinaryOp::Shr => a >> count,
        BinaryOp::Ushr if ty == Type::Int => (a as u32 >> count).into(),
        BinaryOp::Ushr => (a as u64 >> count) as i64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::RotateLeft if ty == Type::Int => (a as u32).rotate_left(count).into(),
        BinaryOp::RotateLeft => a.rotate_left(count),
        BinaryOp::MulHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
    })
}

pub(super) fn binary(graph: &mut Graph, op: BinaryOp, node: &mut Node) -> Option<Value> {
    if op.is_commutative() && graph.bits_of(node.inputs[0]).is_some() {
        node.inputs.swap(0, 1);
    }
    let (ty, left, right) = (node.ty, node.inputs[0], node.inputs[1]);
    let rewritten = match (graph.bits_of(left), graph.bits_of(right)) {
        (Some(a), Some(b)) => return Some(graph.constant(ty, evaluate(op, ty, a, b)?)),
        (None, Some(constant)) => with_constant(graph, op, ty, left, constant),
        _ => with_variables(graph, op, ty, left, right),
    };
    match rewritten {
        Some(Rewrite::Value(value)) => Some(value),
        Some(Rewrite::Node(op, left, right)) => {
            (node.op, node.inputs) = (Op::Binary(op), smallvec![left, right]);
            binary(graph, op, node)
        }
        None => {
            if let Some(range) = range(op, ty, &graph[left].facts, &graph[right].facts) {
                bound(node, range);
            }
            None
        }
    }
}

enum Rewrite {
    Value(Value),
    Node(BinaryOp, Value, Value),
}

fn operands_of(graph: &Graph, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
    (graph[value].op == Op::Binary(op)).then(|| (graph.input(value, 0), graph.input(value, 1)))
}

fn with_constant(graph: &mut Graph, op: BinaryOp, ty: Type, left: Value, constant: i64) -> Option<Rewrite> {
    use BinaryOp::*;
    let facts = graph[left].facts;
    let is_power_of_two = constant > 0 && constant.count_ones() == 1;
    let log = constant.trailing_zeros() as i32;
    Some(match (op, constant) {
        (Add | Sub | Or | Xor, 0) | (Mul | Div, 1) | (And, -1) => Rewrite::Value(left),
        (Shl | Shr | Ushr | RotateLeft, _) if constant as u32 & (width(ty) - 1) == 0 => Rewrite::Value(left),
        (Mul | And, 0) | (Rem, 1 | -1) => Rewrite::Value(graph.constant(ty, 0)),
        (Or, -1) => Rewrite::Value(graph.constant(ty, -1)),
        (Sub, _) => Rewrite::Node(Add, left, graph.constant(ty, constant.wrapping_neg())),
        (Mul, _) if is_power_of_two => Rewrite::Node(Shl, left, graph.int(log)),
        (Div, _) if is_power_of_two && facts.min >= 0 => Rewrite::Node(Shr, left, graph.int(log)),
        (Rem, _) if facts.min >= 0 && facts.max < constant => Rewrite::Value(left),
        (Rem, _) if is_power_of_two && facts.min >= 0 => Rewrite::Node(And, left, graph.constant(ty, constant - 1)),
        (And, _) if facts.min >= 0 && ones_up_to(facts.max) & !constant == 0 => Rewrite::Value(left),
        (Add | Mul | And | Or | Xor, _) => {
            let (inner, earlier) = operands_of(graph, left, op)?;
            let combined = evaluate(op, ty, graph.bits_of(earlier)?, constant)?;
            Rewrite::Node(op, inner, graph.constant(ty, combined))
        }
        _ => return None,
    })
}

fn with_variables(graph: &mut Graph, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Rewrite> {
    use BinaryOp::*;
    match op {
        Sub | Xor if left == right => Some(Rewrite::Value(graph.constant(ty, 0))),
        And | Or if left == right => Some(Rewrite::Value(left)),
        Sub => match operands_of(graph, left, Add)? {
            (kept, cancelled) | (cancelled, kept) if cancelled == right => Some(Rewrite::Value(kept)),
            _ => None,
        },
        Or => rotation(graph, ty, left, right).or_else(|| rotation(graph, ty, right, left)),
        _ => None,
    }
}

/// `x << n | x >>> -n`, however the second count is written.
fn rotation(graph: &Graph, ty: Type, up: Value, down: Value) -> Option<Rewrite> {
    let ((value, count), (same, other)) =
        (operands_of(graph, up, BinaryOp::Shl)?, operands_of(graph, down, BinaryOp::Ushr)?);
    let negates = |a: Value, b: Value| graph[a].op == Op::Unary(UnaryOp::Negate) && graph.input(a, 0) == b;
    let counts_cancel = match (graph.bits_of(count), graph.bits_of(other)) {
        (Some(a), Some(b)) => (a + b) % i64::from(width(ty)) == 0,
        _ => negates(count, other) || negates(other, count),
    };
    (value == same && counts_cancel).then_some(Rewrite::Node(BinaryOp::RotateLeft, value, count))
}

/// The least number of the form 2^n - 1 that is at least `max`.
fn ones_up_to(max: i64) -> i64 {
    u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0) as i64
}

fn range(op: BinaryOp, ty: Type, left: &Facts, right: &Facts) -> Option<(i128, i128)> {
    let [a, b, c, d] = [left.min, left.max, right.min, right.max].map(i128::from);
    let count = (c == d).then_some(c as u32 & (width(ty) - 1));
    Some(match op {
        BinaryOp::Add => (a + c, b + d),
        BinaryOp::Sub => (a - d, b - c),
        BinaryOp::Mul => [a * d, b * c, b * d].iter().fold((a * c, a * c), |(lo, hi), &x| (lo.min(x), hi.max(x))),
        BinaryOp::Div if c > 0 => ((a / c).min(a / d), (b / c).max(b / d)),
        BinaryOp::Rem => {
            let largest = (c.abs().max(d.abs()) - 1).max(0);
            (a.clamp(-largest, 0), b.clamp(0, largest))
        }
        BinaryOp::And if a >= 0 && c >= 0 => (0, b.min(d)),
        BinaryOp::And if a >= 0 => (0, b),
        BinaryOp::And if c >= 0 => (0, d),
        BinaryOp::Or | BinaryOp::Xor if a >= 0 && c >= 0 => (0, ones_up_to(left.max.max(right.max)).into()),
        BinaryOp::Shl => (a << count?, b << count?),
        BinaryOp::Ushr if a < 0 => (0, ((1i128 << width(ty)) - 1) >> count?),
        BinaryOp::Shr | BinaryOp::Ushr => count.map_or((a.min(0), b.max(0)), |count| (a >> count, b >> count)),
        _ => return None,
    })
}
