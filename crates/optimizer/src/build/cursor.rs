//! Appending nodes and control flow at the builder's place in the graph.

use rung_abi::code::Trap;
use rung_classfile::BasicType;
use smallvec::SmallVec;

use super::Builder;
use crate::fold::{self, Merged, Question};
use crate::host::Constant;
use crate::ir::{Access, BinaryOp, Block, ClassRef, Facts, Node, Op, StateId, Test, Type, UnaryOp, Value};

/// No path goes on from here: the builder's block has been given a terminator.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ended;

pub(crate) type Flowing<T = ()> = Result<T, Ended>;

/// The probability of a path that must be there, but has not been seen to run.
pub(crate) const RARELY: f32 = 1e-4;

impl Builder<'_> {
    pub fn append(&mut self, node: Node) -> Value {
        self.graph.append(self.block, node)
    }

    pub fn emit(&mut self, node: Node) -> Value {
        fold::emit(&mut self.graph, self.cx, self.block, node)
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, value: Value) -> Value {
        self.emit(Node::new(Op::Unary(op), ty, &[value]))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Node::new(Op::Binary(op), self.graph[left].ty, &[left, right]))
    }

    pub fn binary_with_int(&mut self, op: BinaryOp, left: Value, right: i32) -> Value {
        let right = self.graph.int(right);
        self.binary(op, left, right)
    }

    pub fn select(&mut self, question: Question, if_true: i32, if_false: i32) -> Value {
        let inputs = [question.left, question.right, self.graph.int(if_true), self.graph.int(if_false)];
        self.emit(Node::new(Op::Select(question.test), Type::Int, &inputs))
    }

    /// What is left of `value` when it is stored or returned as `ty`.
    pub fn narrowed(&mut self, value: Value, ty: BasicType) -> Value {
        match ty {
            BasicType::Boolean => self.binary_with_int(BinaryOp::And, value, 1),
            BasicType::Byte | BasicType::Char | BasicType::Short => self.unary(UnaryOp::Truncate(ty), Type::Int, value),
            _ => value,
        }
    }

    pub fn load(&mut self, access: Access, address: &[Value], facts: Facts) -> Value {
        self.emit(Node::new(Op::Load(access), Type::of(access.ty), address).with_facts(facts))
    }

    /// The value is the last input.
    pub fn store(&mut self, access: Access, inputs: &[Value]) {
        self.store_with_state(access, inputs, None);
    }

    pub fn store_with_state(&mut self, access: Access, inputs: &[Value], state: Option<StateId>) {
        let marks_card = access.ty == BasicType::Reference;
        self.emit(Node { state, ..Node::new(Op::Store { access, marks_card }, Type::Void, inputs) });
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.load(Access::CLASS, &[object], Facts::range(1, i32::MAX.into()))
    }

    pub fn length_of(&mut self, array: Value) -> Value {
        self.load(Access::ARRAY_LENGTH, &[array], Facts::NON_NEGATIVE_INT)
    }

    pub fn mirror(&mut self, class: ClassRef) -> Value {
        fold::constant(&mut self.graph, Type::Ref, Constant::Object(self.cx.host.mirror(class)))
    }

    pub fn is_not_zero(&mut self, value: Value) -> Question {
        Question::new(Test::NE, value, self.graph.constant(self.graph[value].ty, 0))
    }

    /// Asks about the class of an object that is not null.
    pub fn class_test(&mut self, test: Test, object: Value, class: ClassRef) -> Question {
        Question::new(test, self.class_of(object), self.graph.class(class))
    }

    /// `value`, with facts that `guard` has proved or, without one, the way to this block.
    pub fn refine(&mut self, value: Value, guard: Option<Value>, facts: Facts) -> Value {
        let mut node = Node::new(Op::Refine, self.graph[value].ty, &[value]).with_facts(facts);
        node.inputs.extend(guard);
        self.emit(node)
    }

    /// Stands for a guard that needs no code.
    pub fn proven(&mut self) -> Value {
        self.graph.constant(Type::Void, 0)
    }

    pub fn settle(&mut self, question: &mut Question) -> Option<bool> {
        question.settle(&mut self.graph, self.cx)
    }

    /// Takes the trap unless the answer is yes.
    pub fn guard(&mut self, mut question: Question, trap: Trap, state: StateId) -> Flowing<Value> {
        match self.settle(&mut question) {
            Some(true) => Ok(self.proven()),
            Some(false) => Err(self.trap(trap, state)),
            None => {
                let node = Node::new(Op::Guard(question.test, trap), Type::Void, &[question.left, question.right]);
                Ok(self.append(node.with_state(state)))
            }
        }
    }

    pub fn trap(&mut self, trap: Trap, state: StateId) -> Ended {
        self.end(Node::new(Op::Trap(trap), Type::Void, &[]).with_state(state))
    }

    pub fn end(&mut self, terminator: Node) -> Ended {
        self.graph.terminate(self.block, terminator, &[]);
        Ended
    }

    pub fn unreachable(&mut self) -> Ended {
        self.end(Node::new(Op::Unreachable, Type::Void, &[]))
    }

    /// Ends the block with edges to new blocks, one for each probability.
    pub fn fork(&mut self, terminator: Node, probabilities: &[f32]) -> SmallVec<[Block; 2]> {
        let frequency = self.graph[self.block].frequency;
        let edges: SmallVec<[_; 2]> = probabilities.iter().map(|&p| (self.graph.new_block(frequency * p), p)).collect();
        self.graph.terminate(self.block, terminator, &edges);
        edges.iter().map(|edge| edge.0).collect()
    }

    /// The blocks in which the answer is yes and no, if it can be.
    pub fn branch(&mut self, mut question: Question, probability: f32) -> (Option<Block>, Option<Block>) {
        if let Some(answer) = self.settle(&mut question) {
            return (answer.then_some(self.block), (!answer).then_some(self.block));
        }
        let probability = probability.clamp(RARELY, 1.0 - RARELY);
        let node = Node::new(Op::Branch(question.test), Type::Void, &[question.left, question.right]);
        let blocks = self.fork(node, &[probability, 1.0 - probability]);
        (Some(blocks[0]), Some(blocks[1]))
    }

    /// Goes on in `block`, if there is one.
    pub fn enter(&mut self, block: Option<Block>) -> Flowing {
        self.block = block.ok_or(Ended)?;
        Ok(())
    }

    /// Goes on where the blocks meet.
    pub fn meet(&mut self, blocks: impl Iterator<Item = Block>) -> Flowing {
        let blocks: SmallVec<[Block; 4]> = blocks.collect();
        if blocks.len() < 2 {
            return self.enter(blocks.first().copied());
        }
        self.block = self.graph.new_block(blocks.iter().map(|&block| self.graph[block].frequency).sum());
        blocks.iter().for_each(|&from| self.graph.jump(from, self.block));
        Ok(())
    }

    /// One value for those that come from the blocks that have just met.
    pub fn merged(&mut self, values: &[Value]) -> Value {
        match fold::merge(&self.graph, self.cx, values) {
            Merged::Same(value) => value,
            Merged::Refined(value, facts) => self.refine(value, None, facts),
            Merged::Distinct => {
                let phi = self.graph.add_phi(self.block, self.graph[values[0]].ty, values);
                self.graph[phi].facts = self.cx.join(&self.graph, values.iter().copied());
                phi
            }
        }
    }

    /// Goes on where the blocks meet, with the result that each brings.
    pub fn join(&mut self, arms: &[(Block, Option<Value>)]) -> Flowing<Option<Value>> {
        self.meet(arms.iter().map(|arm| arm.0))?;
        let values: Option<SmallVec<[Value; 4]>> = arms.iter().map(|arm| arm.1).collect();
        Ok(values.map(|values| self.merged(&values)))
    }

    /// A *catcher* is a block whose one phi is an exception. Paths are added to it with [`Self::throw_to`].
    pub fn new_catcher(&mut self) -> Block {
        let catcher = self.graph.new_block(0.0);
        let exception = self.graph.add_phi(catcher, Type::Ref, &[]);
        self.graph[exception].facts = Facts::NON_NULL;
        catcher
    }

    pub fn throw_to(&mut self, catcher: Block, exception: Value) -> Ended {
        self.graph.jump(self.block, catcher);
        self.graph[catcher].frequency += self.graph[self.block].frequency;
        let phi = self.graph[catcher].phis[0];
        self.graph[phi].inputs.push(exception);
        Ended
    }

    /// Appends a node that may throw, with an edge to the catcher if there is one.
    pub fn append_throwing(&mut self, node: Node, catcher: Option<Block>) -> Value {
        let value = self.append(node);
        if let Some(catcher) = catcher {
            let blocks = self.fork(Node::new(Op::Catch, Type::Void, &[]), &[1.0 - RARELY, RARELY]);
            self.block = blocks[1];
            let exception = self.append(Node::new(Op::Exception, Type::Ref, &[]).with_facts(Facts::NON_NULL));
            self.throw_to(catcher, exception);
            self.block = blocks[0];
        }
        value
    }
}
