//! Making arrays, and reading and writing their elements.

use rung_abi::calls::RuntimeCall;
use rung_classfile::BasicType;
use rung_events::TrapReason;

use super::{Flowing, Parser};
use crate::fold::Question;
use crate::ir::{Access, BinaryOp, ClassRef, Condition, Facts, Node, Op, Test, Type, Value};

impl Parser<'_, '_> {
    pub(super) fn new_array(&mut self, class: ClassRef) -> Flowing<Value> {
        let (length, class_value) = (self.peek(0), self.b.graph.class(class));
        let fits = Question::compare(Condition::Ge, length, self.b.graph.int(0));
        let guard = self.require(fits, TrapReason::NegativeArraySize, RuntimeCall::NewArray, &[class_value, length])?;
        let length = self.b.refine(length, guard, Facts::NON_NEGATIVE_INT);
        let node = Node::new(Op::NewArray, Type::Ref, &[class_value, length]);
        let array = self.append_with_state(node.with_facts(Facts::exactly(class)));
        self.drop_operands(1);
        Ok(array)
    }

    pub(super) fn new_multi_array(&mut self, dimensions: usize) -> Flowing<Value> {
        let class = self.linked_class()?;
        let lengths: Vec<Value> = (0..dimensions).rev().map(|depth| self.peek(depth)).collect();
        let node = Node::new(Op::NewMultiArray(class), Type::Ref, &lengths).with_facts(Facts::exactly(class));
        let array = self.small_table(class, &lengths).unwrap_or_else(|| self.append_with_state(node));
        self.drop_operands(dimensions);
        Ok(array)
    }

    pub(super) fn array_length(&mut self) -> Flowing<Value> {
        let array = self.null_checked(self.peek(0))?;
        self.drop_operands(1);
        Ok(self.b.length_of(array))
    }

    /// Checks the array and the index, which have `depth` operands above them.
    fn checked_element(&mut self, depth: usize) -> Flowing<(Value, Value)> {
        let (array, index) = (self.null_checked(self.peek(depth + 1))?, self.peek(depth));
        let length = self.b.length_of(array);
        let is_inside = Question::compare(Condition::Below, index, length);
        let thrower = RuntimeCall::ThrowIndexOutOfBounds;
        let guard = self.require(is_inside, TrapReason::IndexOutOfBounds, thrower, &[index, length])?;
        Ok((array, self.b.refine(index, guard, Facts::range(0, i64::from(i32::MAX) - 1))))
    }

    pub(super) fn array_load(&mut self, ty: BasicType) -> Flowing<Value> {
        let (array, index) = self.checked_element(0)?;
        self.drop_operands(2);
        Ok(self.b.load(Access::element(ty), &[array, index], Facts::of_basic(ty)))
    }

    pub(super) fn array_store(&mut self, ty: BasicType) -> Flowing {
        let (array, index) = self.checked_element(1)?;
        let mut value = self.peek(0);
        match ty {
            BasicType::Reference => self.check_store(array, value)?,
            BasicType::Byte if !self.b.graph[value].facts.is_within(&Facts::of_basic(BasicType::Boolean)) => {
                let booleans = self.b.cx.host.primitive_array_class(BasicType::Boolean);
                let holds_booleans = self.b.class_test(Test::EQ, array, booleans);
                let mask = self.b.select(holds_booleans, 1, -1);
                value = self.b.binary(BinaryOp::And, value, mask);
            }
            _ => {}
        }
        let state = self.spare_state();
        self.drop_operands(3);
        self.b.store_with_state(Access::element(ty), &[array, index, value], state);
        Ok(())
    }

    fn check_store(&mut self, mut array: Value, value: Value) -> Flowing {
        if self.b.graph.is_null(value) || self.comes_from(value, array) {
            return Ok(());
        }
        // Nearly every array is of just the class that it is declared as.
        let facts = self.b.graph[array].facts;
        if let (Some(class), false) = (facts.class, facts.exact)
            && let Some(trap) = self.guess_from_profile(TrapReason::UnseenClass)
        {
            let (is_as_declared, state) = (self.b.class_test(Test::EQ, array, class), self.state());
            let guard = self.b.guard(is_as_declared, trap, state)?;
            array = self.learn(array, Some(guard), Facts::exactly(class));
        }
        let array_class = self.b.class_of(array);
        let element = self.b.load(Access::ELEMENT_CLASS, &[array_class], Facts::NON_NEGATIVE_INT);
        let known = self.b.graph.class_of_constant(element);
        if known.is_some_and(|class| self.b.cx.is_instance(&self.b.graph[value].facts, class) == Some(true)) {
            return Ok(());
        }
        self.unless_null(value, |parser, object| {
            let fits = Question::new(Test::SUBTYPE, parser.b.class_of(object), element);
            parser.require(fits, TrapReason::ArrayStore, RuntimeCall::ThrowArrayStore, &[object]).map(drop)
        })
    }

    /// Whether `value` was read from this very array.
    fn comes_from(&self, value: Value, array: Value) -> bool {
        let graph = &self.b.graph;
        let load = graph.unrefined(value);
        graph[load].op == Op::Load(Access::element(BasicType::Reference))
            && graph.unrefined(graph[load].inputs[0]) == graph.unrefined(array)
    }
}
