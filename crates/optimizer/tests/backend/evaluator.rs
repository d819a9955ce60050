//! Runs a graph node by node.

use rung_abi::BasicType;
use rung_optimizer::ir::Type::{Double, Float, Int, Long};
use rung_optimizer::ir::*;

use crate::world::*;

pub fn run(graph: &Graph, arguments: &[(Type, u64)], metadata: Metadata) -> Outcome {
    let outcome = Outcome { heap: metadata.first_objects(), ..Outcome::default() };
    let mut evaluator = Evaluator { graph, metadata, values: Table::filled(graph.nodes.len(), 0), outcome };
    let mut arguments = arguments.iter();
    let (mut block, mut last_argument) = (graph.entry(), 0);
    'blocks: loop {
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let inputs: Vec<i64> = node.inputs.iter().map(|&input| evaluator.get(input)).collect();
            let successor = match node.op {
                Op::Jump => 0,
                Op::Branch(test) => usize::from(!evaluator.holds(test, node, &inputs)),
                Op::Switch(table) => graph.switches[table].successor_for(inputs[0] as i32),
                Op::Catch => usize::from(last_argument % 4 == 0),
                Op::Return => return Outcome { result: Some(inputs[0] as u64), ..evaluator.outcome },
                Op::Guard(test, _) if evaluator.holds(test, node, &inputs) => continue,
                Op::Guard(..) | Op::Trap(_) => {
                    evaluator.observe(node);
                    return evaluator.outcome;
                }
                op => {
                    let bits = match op {
                        Op::Parameter(_) => arguments.next().unwrap().1 as i64,
                        _ => evaluator.compute(node, &inputs),
                    };
                    evaluator.values[value] = if matches!(node.ty, Int | Float) { bits as i32 as i64 } else { bits };
                    last_argument = inputs.first().copied().unwrap_or(0);
                    continue;
                }
            };
            let next = graph[block].successors[successor].target;
            let index = graph.predecessor_index(block, next);
            let phis: Vec<_> =
                graph[next].phis.iter().map(|&phi| (phi, evaluator.get(graph[phi].inputs[index]))).collect();
            phis.into_iter().for_each(|(phi, bits)| evaluator.values[phi] = bits);
            block = next;
            continue 'blocks;
        }
    }
}

struct Evaluator<'a> {
    graph: &'a Graph,
    metadata: Metadata,
    /// Sign-extended.
    values: Table<Value, i64>,
    outcome: Outcome,
}

fn real(ty: Type, bits: i64) -> f64 {
    if ty == Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// Rounding a double result to a float is exact for the basic operations.
fn real_bits(ty: Type, value: f64) -> i64 {
    if ty == Float { (value as f32).to_bits().into() } else { value.to_bits() as i64 }
}

impl Evaluator<'_> {
    fn get(&self, value: Value) -> i64 {
        match self.graph[value].op {
            Op::Const(bits) => bits,
            Op::Object(_) => 1,
            Op::Class(class) => class.address().into(),
            _ => self.values[value],
        }
    }

    fn see(&mut self, values: impl Iterator<Item = Value>) {
        let seen = values.map(|value| canonical(self.graph[value].ty, self.get(value) as u64)).collect();
        self.outcome.seen.push(seen);
    }

    fn observe(&mut self, node: &Node) {
        self.see(self.graph.frames(node.state.unwrap()).flat_map(FrameState::values));
    }

    fn holds(&self, test: Test, node: &Node, inputs: &[i64]) -> bool {
        match test {
            Test::Compare(condition) => condition.holds(inputs[0], inputs[1]),
            Test::Float { condition, if_unordered } => {
                let ty = self.graph[node.inputs[0]].ty;
                let order = real(ty, inputs[0]).partial_cmp(&real(ty, inputs[1]));
                order.map_or(if_unordered, |order| condition.holds(order as i64, 0))
            }
            Test::Subtype { expected } => {
                (inputs[0] == inputs[1] || inputs[0] == self.metadata.classes[1].address().into()) == expected
            }
        }
    }

    fn compute(&mut self, node: &Node, inputs: &[i64]) -> i64 {
        let from = node.inputs.first().map_or(Type::Void, |&input| self.graph[input].ty);
        match node.op {
            Op::Unary(op) => unary(op, from, node.ty, inputs[0]),
            Op::Binary(op) => binary(op, node.ty, inputs[0], inputs[1]),
            Op::Compare { .. } if from == Long => inputs[0].cmp(&inputs[1]) as i64,
            Op::Compare { nan_is_greater } => {
                let order = real(from, inputs[0]).partial_cmp(&real(from, inputs[1]));
                order.map_or(if nan_is_greater { 1 } else { -1 }, |order| order as i64)
            }
            Op::Select(test) => inputs[if self.holds(test, node, inputs) { 2 } else { 3 }],
            Op::Load(access) | Op::Store { access, .. } | Op::Atomic(_, access) => self.access(node.op, access, inputs),
            Op::New(class) => {
                self.outcome.heap.push(new_object(class.address()));
                self.outcome.heap.len() as i64
            }
            Op::Call { .. } => {
                self.see(node.inputs.iter().copied());
                self.observe(node);
                inputs[0] + 1
            }
            Op::Poll => {
                self.observe(node);
                self.outcome.polled.extend(self.outcome.seen.pop());
                0
            }
            Op::Exception => 1,
            Op::StackCheck => 0,
            op => unreachable!("the generator makes no {op:?}"),
        }
    }

    fn access(&mut self, op: Op, access: Access, inputs: &[i64]) -> i64 {
        let offset = access.offset as usize + if access.shift > 0 { (inputs[1] as usize) << access.shift } else { 0 };
        let (object, size) = (&mut self.outcome.heap[inputs[0] as usize - 1], field_size(access.ty));
        let old = match (access.ty, read(object, offset, size)) {
            (BasicType::Byte, bits) => (bits as i8).into(),
            (BasicType::Short, bits) => (bits as i16).into(),
            (BasicType::Int, bits) => (bits as i32).into(),
            (_, bits) => bits as i64,
        };
        let (last, is_expected) = (inputs[inputs.len() - 1], inputs[inputs.len().saturating_sub(2)] == old);
        let (new, result) = match op {
            Op::Load(_) => (old, old),
            Op::Atomic(AtomicOp::CompareAndSet, _) => (if is_expected { last } else { old }, is_expected.into()),
            Op::Atomic(AtomicOp::CompareAndExchange, _) => (if is_expected { last } else { old }, old),
            Op::Atomic(AtomicOp::GetAndAdd, _) => (old.wrapping_add(last), old),
            _ => (last, old),
        };
        write(object, offset, size, canonical(Type::of(access.ty), new as u64));
        result
    }
}

fn unary(op: UnaryOp, from: Type, to: Type, bits: i64) -> i64 {
    let (number, unsigned) = (real(from, bits), canonical(from, bits as u64));
    let missing_bits = if from == Int { 32 } else { 0 };
    match op {
        UnaryOp::Negate if to.is_float() => real_bits(to, -number),
        UnaryOp::Negate => bits.wrapping_neg(),
        UnaryOp::Convert => match (from.is_float(), to) {
            (true, Int) => (number as i32).into(),
            (true, Long) => number as i64,
            (true, _) => real_bits(to, number),
            (false, Float) => (bits as f32).to_bits().into(),
            (false, Double) => real_bits(to, bits as f64),
            (false, _) => bits,
        },
        UnaryOp::Truncate(BasicType::Byte) => (bits as i8).into(),
        UnaryOp::Truncate(BasicType::Short) => (bits as i16).into(),
        UnaryOp::Truncate(_) => (bits as u16).into(),
        UnaryOp::Reinterpret => bits,
        UnaryOp::BitCount => unsigned.count_ones().into(),
        UnaryOp::LeadingZeros => (unsigned.leading_zeros() - missing_bits).into(),
        UnaryOp::TrailingZeros => unsigned.trailing_zeros().min(64 - missing_bits).into(),
        UnaryOp::ReverseBytes => bits.swap_bytes(),
        UnaryOp::Sqrt => real_bits(to, number.sqrt()),
        UnaryOp::Abs => real_bits(to, number.abs()),
        UnaryOp::Floor => real_bits(to, number.floor()),
        UnaryOp::Ceil => real_bits(to, number.ceil()),
        UnaryOp::Rint => real_bits(to, number.round_ties_even()),
        UnaryOp::Encode | UnaryOp::Decode => unreachable!("the generator makes no {op:?}"),
    }
}

fn binary(op: BinaryOp, ty: Type, left: i64, right: i64) -> i64 {
    use BinaryOp::*;
    let (a, b, count) = (real(ty, left), real(ty, right), right as u32 % if ty == Int { 32 } else { 64 });
    match op {
        Add if ty.is_float() => real_bits(ty, a + b),
        Sub if ty.is_float() => real_bits(ty, a - b),
        Mul if ty.is_float() => real_bits(ty, a * b),
        Div if ty.is_float() => real_bits(ty, a / b),
        Rem if ty.is_float() => real_bits(ty, a % b),
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        Div => left.wrapping_div(right),
        Rem => left.wrapping_rem(right),
        Shl => left << count,
        Shr => left >> count,
        Ushr => (canonical(ty, left as u64) >> count) as i64,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        RotateLeft if ty == Int => (left as i32).rotate_left(count).into(),
        RotateLeft => left.rotate_left(count),
        MulHigh => ((i128::from(left) * i128::from(right)) >> 64) as i64,
    }
}
