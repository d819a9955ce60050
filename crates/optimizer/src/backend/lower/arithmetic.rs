//! Lowering of arithmetic.

use rung_classfile::BasicType;
use rung_masm::registers::*;
use rung_masm::{AluOp, FloatOp, ShiftOp};

use super::Lowering;
use crate::backend::lir::{Address, Kind, Source, size_of_type};
use crate::backend::registers::{Register, RegisterSet};
use crate::ir::{BinaryOp, Op, Type, UnaryOp, Value};

pub(super) fn alu_op(op: BinaryOp) -> Option<AluOp> {
    Some(match op {
        BinaryOp::Add => AluOp::Add,
        BinaryOp::Sub => AluOp::Sub,
        BinaryOp::And => AluOp::And,
        BinaryOp::Or => AluOp::Or,
        BinaryOp::Xor => AluOp::Xor,
        _ => return None,
    })
}

impl Lowering {
    pub(super) fn unary(&mut self, node: Value, op: UnaryOp, input: Value) {
        let extended_from = match (op, self.graph[node].ty) {
            (UnaryOp::Convert, Type::Long) => Some(BasicType::Int),
            (UnaryOp::Truncate(ty), _) => Some(ty),
            _ => None,
        };
        if extended_from.is_some_and(|ty| self.reload_as(node, input, ty)) {
            return;
        }
        let from = &self.graph[input];
        let keeps_bits = match (op, from.ty, self.graph[node].ty) {
            (UnaryOp::Convert, Type::Long, Type::Int) | (UnaryOp::Reinterpret, ..) => true,
            (UnaryOp::Convert, Type::Int, Type::Long) => from.facts.min >= 0,
            _ => false,
        };
        if keeps_bits {
            let size = size_of_type(from.ty).min(size_of_type(self.graph[node].ty));
            self.operand(input);
            self.define(node, Kind::Move(size));
        } else {
            self.register(input);
            self.define(node, Kind::Unary(op));
        }
    }

    pub(super) fn binary(&mut self, node: Value, op: BinaryOp, mut left: Value, mut right: Value) {
        let suits_right = self.graph[right].op.is_constant() || self.is_absorbable_operand(right);
        if op.is_commutative() && !suits_right && self.is_absorbable_operand(left) {
            (left, right) = (right, left);
        }
        if self.graph[node].ty.is_float() {
            return self.float_binary(node, op, left, right);
        }
        let masked_to = match (op, self.graph[node].ty, self.immediate(right)) {
            (BinaryOp::And, Type::Int, Some(0xff)) => Some(BasicType::Boolean),
            (BinaryOp::And, Type::Int, Some(0xffff)) => Some(BasicType::Char),
            _ => None,
        };
        if let Some(ty) = masked_to {
            if !self.reload_as(node, left, ty) {
                self.register(left);
                self.define(node, Kind::Unary(UnaryOp::Truncate(ty)));
            }
            return;
        }
        if op == BinaryOp::Add
            && let Some(address) = self.sum_as_address(left, right)
        {
            return self.define(node, Kind::Lea(address));
        }
        let kind = match op {
            BinaryOp::Div | BinaryOp::Rem => return self.divide(node, op, left, right),
            BinaryOp::MulHigh => {
                self.fixed(left, Register::general(RAX));
                self.operand(right);
                self.clobber(&[RDX]);
                return self.define_in(node, Register::general(RDX), Kind::MultiplyHigh);
            }
            BinaryOp::Shl => self.shift(ShiftOp::Shl, left, right),
            BinaryOp::Shr => self.shift(ShiftOp::Sar, left, right),
            BinaryOp::Ushr => self.shift(ShiftOp::Shr, left, right),
            BinaryOp::RotateLeft => self.shift(ShiftOp::Rol, left, right),
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::And if self.graph.bits_of(right) == Some(u32::MAX.into()) => {
                self.operand(left);
                Kind::Move(S32)
            }
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let (left, right) = self.two_address_operands(op, left, right);
                Kind::Alu(alu_op(op).expect("these five are ALU operations"), left, right)
            }
        };
        self.define(node, kind);
    }

    /// The result is set to the left operand and then combined with the right. If the operation commutes, a right
    /// operand that is in the result's register can change places with the left.
    fn two_address_operands(&mut self, op: BinaryOp, left: Value, right: Value) -> (Source, Source) {
        let left = self.operand_or_immediate(left);
        let may_share = op.is_commutative() && !self.is_absorbable_operand(right);
        (left, if may_share { self.source(right) } else { self.late(|this| this.source(right)) })
    }

    fn multiply(&mut self, left: Value, right: Value) -> Kind {
        match self.immediate(right) {
            Some(factor @ (3 | 5 | 9)) => {
                let input = Some(self.register(left));
                Kind::Lea(Address { base: input, index: input, shift: factor.ilog2() as u8, displacement: 0 })
            }
            // A cycle less than multiplying, on the path that a hash's every step waits for.
            Some(factor @ 7..) if factor.wrapping_add(1).count_ones() == 1 && !self.is_absorbable_operand(left) => {
                let (shifted, value) = (self.intermediate(self.graph[left].ty), Source::Input(self.operand(left)));
                self.define(shifted, Kind::Shift(ShiftOp::Shl, value, Source::Imm(factor.count_ones() as i32)));
                Kind::Alu(
                    AluOp::Sub,
                    Source::Input(self.operand(shifted)),
                    Source::Input(self.late(|this| this.operand(left))),
                )
            }
            Some(factor) => Kind::Multiply(self.operand_or_load(left), Source::Imm(factor)),
            None => {
                let (left, right) = self.two_address_operands(BinaryOp::Mul, left, right);
                Kind::Multiply(left, right)
            }
        }
    }

    /// Folds `a + (b << k)`, and either that or `a + b` plus a constant, into one `lea`.
    fn sum_as_address(&mut self, left: Value, right: Value) -> Option<Address> {
        let Some(displacement) = self.immediate(right) else { return self.scaled_sum(left, right) };
        if let Some((index, shift)) = self.absorb_scaling(left) {
            return Some(Address { base: None, index: Some(self.register(index)), shift, displacement });
        }
        let (first, second) = self.absorbable(left, Op::Binary(BinaryOp::Add))?;
        if self.is_absorbable_operand(first) || self.is_absorbable_operand(second) {
            return None;
        }
        self.absorb(left);
        let sum = self.scaled_sum(first, second).unwrap_or_else(|| Address {
            base: Some(self.register(first)),
            index: Some(self.register(second)),
            ..Address::default()
        });
        Some(Address { displacement, ..sum })
    }

    fn scaled_sum(&mut self, left: Value, right: Value) -> Option<Address> {
        let (base, (index, shift)) =
            [(left, right), (right, left)].into_iter().find_map(|(a, b)| Some((a, self.absorb_scaling(b)?)))?;
        Some(Address { base: Some(self.register(base)), index: Some(self.register(index)), shift, displacement: 0 })
    }

    /// If `value` is a shift that an address can do, absorbs it and returns its inputs.
    pub(super) fn absorb_scaling(&mut self, value: Value) -> Option<(Value, u8)> {
        let (index, shift) = self.absorbable_with_immediate(value, Op::Binary(BinaryOp::Shl))?;
        (1..=3).contains(&shift).then(|| {
            self.absorb(value);
            (index, shift as u8)
        })
    }

    fn shift(&mut self, op: ShiftOp, value: Value, mut count: Value) -> Kind {
        // The processor masks the count as Java does.
        let mask = size_of_type(self.graph[value].ty).bits() as i32 - 1;
        if let Some((unmasked, bits)) = self.absorbable_with_immediate(count, Op::Binary(BinaryOp::And))
            && bits & mask == mask
        {
            self.absorb(count);
            count = unmasked;
        }
        let value = Source::Input(self.operand(value));
        if self.immediate(count).is_some() || (self.cpu.bmi && op != ShiftOp::Rol) {
            Kind::Shift(op, value, self.register_or_immediate(count))
        } else {
            Kind::Shift(op, value, Source::Input(self.fixed(count, Register::general(RCX))))
        }
    }

    fn divide(&mut self, node: Value, op: BinaryOp, dividend: Value, divisor: Value) {
        let range = self.graph[divisor].facts;
        let may_overflow = (range.min..=range.max).contains(&-1) && self.graph[dividend].facts.min < 0;
        self.fixed(dividend, Register::general(RAX));
        self.register(divisor);
        self.clobber(&[RDX]);
        let result = if op == BinaryOp::Div { RAX } else { RDX };
        self.define_in(node, Register::general(result), Kind::Divide { may_overflow });
    }

    fn float_binary(&mut self, node: Value, op: BinaryOp, left: Value, right: Value) {
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Div => FloatOp::Div,
            BinaryOp::Rem => {
                self.fixed(left, Register::vector(XMM0));
                self.fixed(right, Register::vector(XMM1));
                self.draft.clobbers = RegisterSet::ALL;
                return self.define_in(node, Register::vector(XMM0), Kind::FloatRemainder);
            }
            _ => unreachable!("{op:?} takes integers"),
        };
        self.register(left);
        let right = if self.cpu.avx2 { self.source(right) } else { self.late(|this| this.source(right)) };
        self.define(node, Kind::Float(op, right));
    }

    pub(super) fn fused_multiply_add(&mut self, node: Value, inputs: &[Value]) {
        self.register(inputs[2]);
        let right = self.late(|this| {
            this.register(inputs[0]);
            this.operand_or_load(inputs[1])
        });
        self.define(node, Kind::FusedMultiplyAdd(right));
    }

    pub(super) fn three_way_compare(&mut self, node: Value, nan_is_greater: bool, left: Value, right: Value) {
        self.register(left);
        self.register(right);
        self.draft.temporaries = u8::from(!self.graph[left].ty.is_float());
        self.define(node, Kind::Compare { nan_is_greater });
    }
}
