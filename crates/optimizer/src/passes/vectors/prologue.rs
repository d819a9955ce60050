//! Puts a loop's kernels ahead of it, and starts the loop where they leave off.

use hashbrown::HashMap;

use super::reductions::Combination;
use super::select::Selected;
use super::shape::{ElementAccess, Shape};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{BinaryOp, Block, Condition, Graph, Node, Op, Test, Type, Value};
use crate::passes::code::Code;
use crate::passes::loops;

/// How often a loop has trips enough for its kernel.
const RUNS_KERNEL: f32 = 0.9;

pub(super) fn insert(graph: &mut Graph, cx: &Context<'_>, shape: &Shape, kernels: Vec<Selected>) {
    let preheader = shape.preheader;
    let lanes = kernels.iter().map(|it| it.kernel.lanes).max().unwrap_or(1);
    let jump = graph[preheader.block].nodes.len() - 1;
    let merge = graph.split_block(preheader.block, jump);
    let mut prologue = Prologue { code: Code { graph, cx, block: preheader.block }, shape, firsts: HashMap::new() };
    let count = prologue.trips_for_kernel(lanes);
    let [with_kernel, without] = prologue.fork_unless_zero(count);

    prologue.code.block = with_kernel;
    let mut reached: Vec<(Value, Value)> =
        kernels.into_iter().filter_map(|it| prologue.run_kernel(it, count)).collect();
    let steps: Vec<_> =
        shape.inductions.iter().map(|&(phi, step)| (phi, prologue.code.graph.constant(Type::Int, step))).collect();
    for &(phi, step) in steps.iter().chain(&shape.multiples) {
        let trips =
            if prologue.code.graph[phi].ty == Type::Int { prologue.code.convert(Type::Int, count) } else { count };
        let (first, growth) = (prologue.first(phi), prologue.code.binary(BinaryOp::Mul, trips, step));
        reached.push((phi, prologue.code.binary(BinaryOp::Add, first, growth)));
    }
    graph.jump(with_kernel, merge);
    graph.jump(without, merge);
    for (phi, value) in reached {
        let start = graph.add_phi(merge, graph[phi].ty, &[value, graph[phi].inputs[preheader.input]]);
        graph[phi].inputs[preheader.input] = start;
    }
    loops::expect_trips(graph, shape.counter, lanes as f32 / 2.0);
}

struct Prologue<'a> {
    code: Code<'a>,
    shape: &'a Shape,
    firsts: HashMap<Value, Value>,
}

impl Prologue<'_> {
    /// As a long: a multiple of `lanes`, and 0 or less if the kernel cannot run.
    fn trips_for_kernel(&mut self, lanes: u32) -> Value {
        let trips = self.shape.counter.distance(&mut self.code);
        let mut count = self.code.with_constant(BinaryOp::And, trips, -i64::from(lanes));
        let conflicts: Vec<_> = self.shape.conflicts(self.code.graph).collect();
        let none = self.code.graph.constant(Type::Long, 0);
        for (earlier, later) in conflicts {
            let meets = self.meeting(earlier, later, count, lanes);
            let if_same_array = self.code.select(meets, none, count);
            count = self.code.select(Question::new(Test::EQ, earlier.array, later.array), if_same_array, count);
        }
        count
    }

    /// Whether the kernel would change the order in which the two reach one element, were they of one array.
    fn meeting(&mut self, earlier: ElementAccess, later: ElementAccess, count: Value, lanes: u32) -> Question {
        let (behind, ahead) = if earlier.moves { (earlier, later) } else { (later, earlier) };
        let distance = match behind.distance_to(self.code.graph, &ahead) {
            Some(distance) => self.code.graph.int(distance),
            None => {
                let (from, to) = (self.first(behind.index), self.first(ahead.index));
                self.code.binary(BinaryOp::Sub, to, from)
            }
        };
        if !ahead.moves {
            return Question::compare(Condition::Below, self.code.convert(Type::Long, distance), count);
        }
        let beyond_next = self.code.with_constant(BinaryOp::Add, distance, -1);
        Question::compare(Condition::Below, beyond_next, self.code.graph.int(lanes as i32 - 1))
    }

    fn fork_unless_zero(&mut self, count: Value) -> [Block; 2] {
        let Code { graph, block, .. } = &mut self.code;
        let ways =
            [RUNS_KERNEL, 1.0 - RUNS_KERNEL].map(|share| (graph.new_block(graph[*block].frequency * share), share));
        let inputs = [count, graph.constant(Type::Long, 0)];
        graph.terminate(*block, Node::new(Op::Branch(Test::Compare(Condition::Gt)), Type::Void, &inputs), &ways);
        ways.map(|way| way.0)
    }

    /// Gives its reduction's phi, with the value that it has after the kernel.
    fn run_kernel(
        &mut self,
        Selected { kernel, reduction, streams, scalars }: Selected,
        count: Value,
    ) -> Option<(Value, Value)> {
        let mut inputs = vec![count];
        for stream in streams {
            let index = self.first(stream.index);
            inputs.extend([stream.array, self.code.convert(Type::Long, index)]);
        }
        inputs.extend(scalars.into_iter().map(|scalar| self.first(scalar)));
        let ty = reduction.map_or(Type::Void, |reduction| self.code.graph[reduction.phi].ty);
        let op = Op::Kernel(self.code.graph.kernels.push(kernel));
        let result = self.code.graph.append(self.code.block, Node::new(op, ty, &inputs));
        let reduction = reduction?;
        let first = self.first(reduction.phi);
        let combined = match reduction.combination {
            Combination::Hash { .. } => result,
            Combination::Arithmetic(op) => self.code.binary(op, first, result),
            Combination::Extremum(relation) => {
                self.code.select(Question::compare(relation, first, result), first, result)
            }
        };
        Some((reduction.phi, combined))
    }

    /// The value on the first trip. It is an invariant, a phi of the header, an index, or a load that does not move.
    fn first(&mut self, value: Value) -> Value {
        let node = self.code.graph[value].clone();
        match (node.op, self.firsts.get(&value)) {
            _ if self.shape.is_invariant(value) => value,
            (Op::Phi, _) => node.inputs[self.shape.preheader.input],
            (_, Some(&known)) => known,
            (op, None) => {
                let inputs: Vec<Value> = node.inputs.iter().map(|&input| self.first(input)).collect();
                let first = self.code.emit(Node::new(op, node.ty, &inputs));
                self.firsts.insert(value, first);
                first
            }
        }
    }
}
