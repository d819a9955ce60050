//! Lowering of the tests that branches, guards and selects make.

use rung_abi::class::SECONDARY;
use rung_classfile::BasicType;
use rung_masm::registers::*;
use rung_masm::{Cond, Size};

use super::Lowering;
use crate::backend::lir::{Check, Kind, Source, precision_of, size_of_type};
use crate::ir::{BinaryOp, Condition, Op, Test, Type, Value};

fn machine_condition(condition: Condition) -> Cond {
    match condition {
        Condition::Eq => Cond::Equal,
        Condition::Ne => Cond::NotEqual,
        Condition::Lt => Cond::Less,
        Condition::Ge => Cond::GreaterEqual,
        Condition::Gt => Cond::Greater,
        Condition::Le => Cond::LessEqual,
        Condition::Below => Cond::Below,
        Condition::AboveEq => Cond::AboveEqual,
        Condition::Above => Cond::Above,
        Condition::BelowEq => Cond::BelowEqual,
    }
}

impl Lowering {
    pub(super) fn check(&mut self, test: Test, left: Value, right: Value) -> Check {
        match test {
            Test::Compare(condition) => self.integer_check(machine_condition(condition), left, right),
            Test::Float { condition, if_unordered } => self.float_check(condition, if_unordered, left, right),
            Test::Subtype { expected } => self.subtype_check(expected, left, right),
        }
    }

    fn integer_check(&mut self, condition: Cond, left: Value, right: Value) -> Check {
        let size = size_of_type(self.graph[left].ty);
        let Some(constant) = self.immediate(right) else {
            let (condition, left, right) = if self.immediate(left).is_some() || self.is_absorbable_operand(left) {
                (condition.swapped(), right, left)
            } else {
                (condition, left, right)
            };
            return Check::Compare(condition, size, Source::Input(self.register(left)), self.source(right));
        };
        if constant == 0
            && let Some((bits, mask)) = self.absorbable(left, Op::Binary(BinaryOp::And))
        {
            self.absorb(left);
            let mask = self.register_or_immediate(mask);
            return Check::Bits(condition, size, self.operand_or_load(bits), mask);
        }
        let in_memory = self.absorbable_load(left).and_then(|access| {
            let is_equality = matches!(condition, Cond::Equal | Cond::NotEqual);
            let compares_alike = match access.ty {
                BasicType::Reference => is_equality && constant == 0,
                BasicType::Boolean | BasicType::Char => is_equality && (0..=127).contains(&constant),
                BasicType::Byte | BasicType::Short => i8::try_from(constant).is_ok(),
                _ => true,
            };
            // With a long constant beside a long displacement, two instructions are decoded faster than one.
            let is_too_long =
                i8::try_from(constant).is_err() && self.graph[self.graph[left].inputs[0]].ty == Type::Narrow;
            (compares_alike && !is_too_long).then(|| Size::from(access.ty))
        });
        match in_memory {
            Some(size) => Check::Compare(condition, size, self.absorb_load(left), Source::Imm(constant)),
            None => Check::Compare(condition, size, Source::Input(self.operand(left)), Source::Imm(constant)),
        }
    }

    /// A NaN reads as "below" and as "equal", so most tests need one condition, once the operands are in order.
    fn float_check(&mut self, condition: Condition, if_unordered: bool, left: Value, right: Value) -> Check {
        let precision = precision_of(self.graph[left].ty);
        let asks_for_less = matches!(condition, Condition::Lt | Condition::Le);
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        let (condition, left, right) = if is_equality || asks_for_less == if_unordered {
            (condition, left, right)
        } else {
            (condition.swapped(), right, left)
        };
        let (left, right) = (self.register(left), self.operand_or_load(right));
        let condition = match (condition, if_unordered) {
            (Condition::Eq, false) | (Condition::Ne, true) => {
                return Check::FloatEqual(!if_unordered, precision, left, right);
            }
            (Condition::Lt, _) => Cond::Below,
            (Condition::Le, _) => Cond::BelowEqual,
            (Condition::Gt, _) => Cond::Above,
            (Condition::Ge, _) => Cond::AboveEqual,
            _ => machine_condition(condition),
        };
        Check::Float(condition, precision, left, right)
    }

    fn subtype_check(&mut self, expected: bool, class: Value, target: Value) -> Check {
        let known = self.graph.class_of_constant(target);
        if let Some(target) = known.filter(|target| target.check_offset != SECONDARY) {
            let entry = Source::Mem(self.field_address(class, target.check_offset as i32));
            let condition = if expected { Cond::Equal } else { Cond::NotEqual };
            return Check::Compare(condition, S32, entry, Source::Imm(target.address() as i32));
        }
        self.draft.temporaries = 2;
        let class = self.register(class);
        match known {
            Some(target) => Check::SubtypeOf(expected, class, target),
            None => Check::Subtype(expected, class, self.register(target)),
        }
    }

    pub(super) fn select(&mut self, node: Value, test: Test, inputs: &[Value]) {
        let &[left, right, if_true, if_false] = inputs else { unreachable!("a select has four inputs") };
        let kind = match (self.immediate(if_true), self.immediate(if_false)) {
            (Some(1), Some(0)) => Kind::Flag(self.check(test, left, right)),
            (Some(0), Some(1)) => Kind::Flag(self.check(test.negated(), left, right)),
            // One of the two can be moved in, and so be an immediate.
            (Some(_), None) => self.conditional_move(test.negated(), left, right, if_false, if_true),
            _ => self.conditional_move(test, left, right, if_true, if_false),
        };
        self.define(node, kind);
    }

    fn conditional_move(&mut self, test: Test, left: Value, right: Value, if_true: Value, if_false: Value) -> Kind {
        let if_false = self.register_or_immediate(if_false);
        let if_true = match if_false {
            Source::Imm(_) => self.late(|this| this.operand(if_true)),
            _ => self.operand(if_true),
        };
        Kind::Select(self.check(test, left, right), Source::Input(if_true), if_false)
    }
}
