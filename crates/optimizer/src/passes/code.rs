//! Appends arithmetic and guards to a block, folding as it goes.

use rung_abi::code::Trap;

use crate::context::Context;
use crate::fold::{self, Question};
use crate::ir::{BinaryOp, Block, Graph, Node, Op, StateId, Type, UnaryOp, Value};

pub(super) struct Code<'a> {
    pub graph: &'a mut Graph,
    pub cx: &'a Context<'a>,
    /// It has no terminator for now.
    pub block: Block,
}

impl<'a> Code<'a> {
    /// Lets `write` put nodes ahead of the block's terminator.
    pub fn at_end_of<T>(
        graph: &'a mut Graph,
        cx: &'a Context<'a>,
        block: Block,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let terminator = graph[block].nodes.pop();
        let mut code = Self { graph, cx, block };
        let written = write(&mut code);
        code.graph[block].nodes.extend(terminator);
        written
    }

    pub fn emit(&mut self, node: Node) -> Value {
        fold::emit(self.graph, self.cx, self.block, node)
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, value: Value) -> Value {
        self.emit(Node::new(Op::Unary(op), ty, &[value]))
    }

    pub fn convert(&mut self, ty: Type, value: Value) -> Value {
        self.unary(UnaryOp::Convert, ty, value)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Node::new(Op::Binary(op), self.graph[left].ty, &[left, right]))
    }

    pub fn with_constant(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr);
        let right = self.graph.constant(if is_shift { Type::Int } else { self.graph[left].ty }, constant);
        self.binary(op, left, right)
    }

    pub fn select(&mut self, question: Question, if_true: Value, if_false: Value) -> Value {
        let inputs = [question.left, question.right, if_true, if_false];
        self.emit(Node::new(Op::Select(question.test), self.graph[if_true].ty, &inputs))
    }

    /// Takes the trap unless the answer is yes. Gives the guard, if one is needed.
    pub fn guard(&mut self, mut question: Question, trap: Trap, state: StateId) -> Option<Value> {
        (question.settle(self.graph, self.cx) != Some(true)).then(|| {
            let guard = Node::new(Op::Guard(question.test, trap), Type::Void, &[question.left, question.right]);
            self.graph.append(self.block, guard.with_state(state))
        })
    }
}
