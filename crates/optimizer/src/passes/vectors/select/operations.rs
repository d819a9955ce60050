//! Java's arithmetic, conversions and comparisons, lane by lane.

use rung_classfile::BasicType;
use rung_masm::registers::*;
use rung_masm::{Avx, FloatPredicate, Precision, Rounding, Size};

use super::{Fallible, GATHER_HALVES, Selector, unsupported};
use crate::backend::precision_of;
use crate::fold::Question;
use crate::ir::{BinaryOp, Condition, Facts, Op, Slot, Test, Type, UnaryOp, Value};
use crate::passes::vectors::shape::Choice;

impl Selector<'_> {
    pub(super) fn unary(&mut self, node: Value, op: UnaryOp, ty: Type) -> Fallible<Slot> {
        let input = self.graph[node].inputs[0];
        let (vector, size) = (self.vector(input)?, self.size(ty));
        let sign_bit = 1 << (size.bits() - 1);
        let rounded = |rounding| Avx::FloatRound(precision_of(ty), rounding);
        Ok(match op {
            UnaryOp::Reinterpret => vector,
            UnaryOp::Convert => self.convert(self.graph[input].ty, ty, vector).ok_or(unsupported(node))?,
            UnaryOp::Truncate(to) if Size::from(to) >= size => vector,
            UnaryOp::Truncate(to) => {
                self.require_whole_ints(node)?;
                let unused = 32 - Size::from(to).bits() as u8;
                let raised = self.compute(Avx::Shl(S32, unused), ty, &[vector]);
                let lower = if to == BasicType::Char { Avx::Shr } else { Avx::Sar };
                self.compute(lower(S32, unused), ty, &[raised])
            }
            UnaryOp::Negate if ty.is_float() => self.with_constant(Avx::Xor, ty, vector, sign_bit),
            UnaryOp::Negate => {
                let zero = self.constant(ty, 0);
                self.compute(Avx::Sub(size), ty, &[zero, vector])
            }
            UnaryOp::Abs if ty.is_float() => self.with_constant(Avx::And, ty, vector, !sign_bit),
            UnaryOp::Sqrt => self.compute(Avx::FloatSqrt(precision_of(ty)), ty, &[vector]),
            UnaryOp::Floor => self.compute(rounded(Rounding::Down), ty, &[vector]),
            UnaryOp::Ceil => self.compute(rounded(Rounding::Up), ty, &[vector]),
            UnaryOp::Rint => self.compute(rounded(Rounding::NearestEven), ty, &[vector]),
            _ => return Err(unsupported(node)),
        })
    }

    /// The value whose low `size` bytes are those of `value`.
    pub(super) fn without_truncation(&self, value: Value, size: Size) -> Value {
        let is_needless = matches!(self.graph[value].op, Op::Unary(UnaryOp::Truncate(to)) if Size::from(to) >= size);
        if is_needless && !self.shape.is_invariant(value) { self.graph[value].inputs[0] } else { value }
    }

    fn convert(&mut self, from: Type, to: Type, vector: Slot) -> Option<Slot> {
        let wider = if self.size(from) > self.size(to) { from } else { to };
        Some(match (from, to) {
            _ if self.int_size != S32 => return None,
            (Type::Int, Type::Long) | (Type::Long, Type::Int) => self.resized(from, to, vector),
            (Type::Int, _) => self.compute(Avx::IntToFloat(precision_of(to)), wider, &[vector]),
            (Type::Float, Type::Double) => self.compute(Avx::FloatToDouble, wider, &[vector]),
            (Type::Double, Type::Float) => self.compute(Avx::DoubleToFloat, wider, &[vector]),
            (_, Type::Int) => self.saturate_to_int(from, vector),
            _ => return None,
        })
    }

    /// Sign-extends or cuts each lane to the size of another type.
    fn resized(&mut self, from: Type, to: Type, vector: Slot) -> Slot {
        match (self.size(from), self.size(to)) {
            (S32, S64) => self.compute(Avx::Widen { from: S32, to: S64, signed: true }, to, &[vector]),
            (S64, S32) => {
                let low_halves = self.compute(Avx::ShuffleInts(0b10_00), from, &[vector]);
                self.compute(GATHER_HALVES, from, &[low_halves])
            }
            _ => vector,
        }
    }

    /// The processor gives the lowest int for NaN and for too large a value, where Java wants 0 and the highest.
    fn saturate_to_int(&mut self, from: Type, vector: Slot) -> Slot {
        let compare = |predicate| Avx::FloatCompare(precision_of(from), predicate);
        let is_number = self.compute(compare(FloatPredicate::Ordered), from, &[vector, vector]);
        let number = self.compute(Avx::And, from, &[vector, is_number]);
        if from == Type::Double {
            let highest = f64::from(i32::MAX).to_bits() as i64;
            let clamped = self.with_constant(Avx::FloatMin(Precision::Double), from, number, highest);
            return self.compute(Avx::FloatToInt(Precision::Double), from, &[clamped]);
        }
        let limit = self.constant(from, (-(i32::MIN as f32)).to_bits().into());
        let is_too_large = self.compute(compare(FloatPredicate::LessOrEqual), from, &[limit, number]);
        let truncated = self.compute(Avx::FloatToInt(Precision::Single), from, &[number]);
        self.compute(Avx::Xor, from, &[truncated, is_too_large])
    }

    pub(super) fn binary(&mut self, node: Value, op: BinaryOp, ty: Type) -> Fallible<Slot> {
        let (left, right) = (self.graph[node].inputs[0], self.graph[node].inputs[1]);
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr | BinaryOp::RotateLeft) {
            return self.shift(node, op, ty, left, right);
        }
        let operands = [self.vector(left)?, self.vector(right)?];
        let is_small = |value: Value| self.graph[value].facts.is_within(&Facts::of_type(Type::Int));
        if (op, ty) == (BinaryOp::Mul, Type::Long) && is_small(left) && is_small(right) {
            return Ok(self.compute(Avx::MulWide { signed: true }, ty, &operands));
        }
        self.arithmetic(op, ty, operands[0], operands[1]).ok_or(unsupported(node))
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, ty: Type, left: Slot, right: Slot) -> Option<Slot> {
        let op = match (op, self.size(ty)) {
            (BinaryOp::Add, _) if ty.is_float() => Avx::FloatAdd(precision_of(ty)),
            (BinaryOp::Sub, _) if ty.is_float() => Avx::FloatSub(precision_of(ty)),
            (BinaryOp::Mul, _) if ty.is_float() => Avx::FloatMul(precision_of(ty)),
            (BinaryOp::Div, _) if ty.is_float() => Avx::FloatDiv(precision_of(ty)),
            (BinaryOp::Add, size) => Avx::Add(size),
            (BinaryOp::Sub, size) => Avx::Sub(size),
            (BinaryOp::Mul, size @ (S16 | S32)) => Avx::Mul(size),
            (BinaryOp::Mul, S64) => return Some(self.multiply_longs(left, right)),
            (BinaryOp::And, _) => Avx::And,
            (BinaryOp::Or, _) => Avx::Or,
            (BinaryOp::Xor, _) => Avx::Xor,
            _ => return None,
        };
        Some(self.compute(op, ty, &[left, right]))
    }

    /// From the products of their halves.
    fn multiply_longs(&mut self, left: Slot, right: Slot) -> Slot {
        let (ty, multiply) = (Type::Long, Avx::MulWide { signed: false });
        let mixed = [(left, right), (right, left)].map(|(high, low)| {
            let high = self.compute(Avx::Shr(S64, 32), ty, &[high]);
            self.compute(multiply, ty, &[high, low])
        });
        let upper = self.compute(Avx::Add(S64), ty, &mixed);
        let upper = self.compute(Avx::Shl(S64, 32), ty, &[upper]);
        let lower = self.compute(multiply, ty, &[left, right]);
        self.compute(Avx::Add(S64), ty, &[upper, lower])
    }

    fn shift(&mut self, node: Value, op: BinaryOp, ty: Type, value: Value, count: Value) -> Fallible<Slot> {
        let (vector, size) = (self.vector(value)?, self.size(ty));
        let mask: u8 = if ty == Type::Int { 31 } else { 63 };
        let known = self.graph.bits_of(count).map(|count| count as u8 & mask);
        if let (BinaryOp::Shl, S16, Some(count)) = (op, size, known) {
            return Ok(self.compute(Avx::Shl(S16, count), ty, &[vector]));
        }
        self.require_whole_ints(node)?;
        let counts = match known {
            Some(_) => None,
            None => {
                let counts = self.vector(count)?;
                let counts = self.with_constant(Avx::And, Type::Int, counts, mask.into());
                Some(self.resized(Type::Int, ty, counts))
            }
        };
        let shifted = |this: &mut Self, vector, by_constant: fn(Size, u8) -> Avx, by_lane| match counts {
            Some(counts) => this.compute(by_lane, ty, &[vector, counts]),
            None => this.compute(by_constant(size, known.unwrap_or(0)), ty, &[vector]),
        };
        Ok(match (op, known) {
            (BinaryOp::Shl, _) => shifted(self, vector, Avx::Shl, Avx::ShlEach(size)),
            (BinaryOp::Ushr, _) => shifted(self, vector, Avx::Shr, Avx::ShrEach(size)),
            (BinaryOp::Shr, _) if ty == Type::Int => shifted(self, vector, Avx::Sar, Avx::SarEach),
            (BinaryOp::Shr, _) => {
                // AVX2 cannot shift a long's sign in, so negative ones are inverted for the shift.
                let zero = self.constant(ty, 0);
                let signs = self.compute(Avx::Greater(S64), ty, &[zero, vector]);
                let positive = self.compute(Avx::Xor, ty, &[vector, signs]);
                let positive = shifted(self, positive, Avx::Shr, Avx::ShrEach(size));
                self.compute(Avx::Xor, ty, &[positive, signs])
            }
            (_, Some(count)) => {
                let parts = [Avx::Shl(size, count), Avx::Shr(size, mask + 1 - count)];
                let parts = parts.map(|part| self.compute(part, ty, &[vector]));
                self.compute(Avx::Or, ty, &parts)
            }
            (_, None) => return Err(unsupported(node)),
        })
    }

    pub(super) fn choice(&mut self, node: Value, ty: Type, choice: Choice) -> Fallible<Slot> {
        self.require_whole_ints(node)?;
        let (if_true, if_false) = (self.vector(choice.if_true)?, self.vector(choice.if_false)?);
        if let Some(relation) = choice.extremum() {
            return Ok(self.extremum(relation, ty, if_true, if_false));
        }
        let (mask, outcome) = self.mask(node, choice.question)?;
        let mask = self.resized(self.graph[choice.question.left].ty, ty, mask);
        let sources = if outcome { [if_false, if_true, mask] } else { [if_true, if_false, mask] };
        Ok(self.compute(Avx::Blend, ty, &sources))
    }

    pub(super) fn extremum(&mut self, relation: Condition, ty: Type, left: Slot, right: Slot) -> Slot {
        let is_minimum = relation == Condition::Lt;
        if ty == Type::Int {
            return self.compute(if is_minimum { Avx::Min(S32) } else { Avx::Max(S32) }, ty, &[left, right]);
        }
        let is_greater = self.compute(Avx::Greater(S64), ty, &[left, right]);
        self.compute(Avx::Blend, ty, &if is_minimum { [left, right, is_greater] } else { [right, left, is_greater] })
    }

    /// Ones in the lanes in which the question has the answer that comes with them.
    fn mask(&mut self, node: Value, question: Question) -> Fallible<(Slot, bool)> {
        use Condition::*;
        let ty = self.graph[question.left].ty;
        let mut operands = [self.vector(question.left)?, self.vector(question.right)?];
        let (op, is_swapped, outcome) = match question.test {
            Test::Compare(condition) => {
                if condition.is_unsigned() {
                    operands =
                        operands.map(|operand| self.with_constant(Avx::Xor, ty, operand, Facts::of_type(ty).min));
                }
                let op = if matches!(condition, Eq | Ne) { Avx::Equal } else { Avx::Greater };
                let is_swapped = matches!(condition, Lt | Below | Ge | AboveEq);
                (op(self.size(ty)), is_swapped, matches!(condition, Eq | Lt | Below | Gt | Above))
            }
            Test::Float { condition, if_unordered } => {
                let condition = if if_unordered { condition.negated() } else { condition };
                let predicate = match condition {
                    Eq => FloatPredicate::Equal,
                    Ne => FloatPredicate::NotEqual,
                    Lt | Gt => FloatPredicate::Less,
                    _ => FloatPredicate::LessOrEqual,
                };
                (Avx::FloatCompare(precision_of(ty), predicate), matches!(condition, Gt | Ge), !if_unordered)
            }
            Test::Subtype { .. } => return Err(unsupported(node)),
        };
        if is_swapped {
            operands.reverse();
        }
        Ok((self.compute(op, ty, &operands), outcome))
    }

    fn with_constant(&mut self, op: Avx, ty: Type, vector: Slot, bits: i64) -> Slot {
        let constant = self.constant(ty, bits);
        self.compute(op, ty, &[vector, constant])
    }
}
