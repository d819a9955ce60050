//! Float and double arithmetic on constants. Rust's operators and casts round and saturate as Java's do.

use smallvec::smallvec;

use crate::ir::{BinaryOp, Graph, Node, Op, Type, UnaryOp, Value};

/// A float or double constant. Every float is a double too.
pub(super) fn number(graph: &Graph, value: Value) -> Option<f64> {
    let bits = graph.bits_of(value)?;
    Some(if graph[value].ty == Type::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) })
}

/// Which NaN an operation gives is left to the processor, so that all tiers agree.
fn rounded(graph: &mut Graph, ty: Type, number: f64) -> Option<Value> {
    let bits = if ty == Type::Float { (number as f32).to_bits().into() } else { number.to_bits() };
    (!number.is_nan()).then(|| graph.constant(ty, bits as i64))
}

pub(super) fn unary(graph: &mut Graph, op: UnaryOp, node: &Node) -> Option<Value> {
    let (input, ty) = (node.inputs[0], node.ty);
    if op == UnaryOp::Reinterpret && graph[input].op == node.op {
        return Some(graph.input(input, 0));
    }
    let bits = graph.bits_of(input)?;
    if op == UnaryOp::Reinterpret {
        return Some(graph.constant(ty, bits));
    }
    if graph[input].ty.is_integer() {
        return rounded(graph, ty, if ty == Type::Float { (bits as f32).into() } else { bits as f64 });
    }
    let x = number(graph, input)?;
    match (op, ty) {
        (UnaryOp::Convert, Type::Int) => Some(graph.int(x as i32)),
        (UnaryOp::Convert, Type::Long) => Some(graph.constant(ty, x as i64)),
        (UnaryOp::Convert, _) => rounded(graph, ty, x),
        (UnaryOp::Negate, _) => rounded(graph, ty, -x),
        (UnaryOp::Sqrt, _) => rounded(graph, ty, x.sqrt()),
        (UnaryOp::Abs, _) => rounded(graph, ty, x.abs()),
        (UnaryOp::Floor, _) => rounded(graph, ty, x.floor()),
        (UnaryOp::Ceil, _) => rounded(graph, ty, x.ceil()),
        (UnaryOp::Rint, _) => rounded(graph, ty, x.round_ties_even()),
        _ => None,
    }
}

pub(super) fn binary(graph: &mut Graph, op: BinaryOp, node: &mut Node) -> Option<Value> {
    let y = number(graph, node.inputs[1])?;
    let Some(x) = number(graph, node.inputs[0]) else {
        // The reciprocal of a power of two is exact.
        let is_power_of_two = y.to_bits() << 12 == 0 && (1e-30..1e30).contains(&y.abs());
        if op == BinaryOp::Div && is_power_of_two {
            node.inputs = smallvec![node.inputs[0], rounded(graph, node.ty, 1.0 / y)?];
            node.op = Op::Binary(BinaryOp::Mul);
        }
        return None;
    };
    // A double has over twice a float's precision, so rounding these results twice is as good as once.
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        _ => return None,
    };
    rounded(graph, node.ty, result)
}
