//! Operations that are quicker spelled out in the graph than called, when their operands allow it.

use rung_abi::intrinsics::{Arithmetic, Intrinsic, MathFunction, UnsafeAccess};
use rung_abi::object::ARRAY_DATA_OFFSET;
use rung_abi::routines::Routine;
use rung_classfile::BasicType;
use rung_events::{LibraryOutcome, TrapReason};

use super::{Builder, Flowing, Parser};
use crate::fold::Question;
use crate::inline::Call;
use crate::ir::{Access, BinaryOp, ClassRef, Condition, Facts, Node, Op, StateId, Type, UnaryOp, Value};

pub(crate) const EXPAND_LIBRARY_CALLS: &str = "expand-library-calls";
/// Beyond this many elements or rows, the call costs less than the code that would replace it.
const LONGEST: u32 = 8;

impl Builder<'_> {
    /// As [`Self::intrinsic`].
    pub(super) fn expand(&mut self, intrinsic: Intrinsic, call: &Call) -> Option<Flowing<Option<Value>>> {
        if !self.cx.options.enables(EXPAND_LIBRARY_CALLS) {
            return None;
        }
        let result = match intrinsic {
            Intrinsic::Arithmetic(Arithmetic::MultiplyExact) => return self.multiply_exact(call),
            Intrinsic::Arithmetic(Arithmetic::FloorMod) => self.floor_mod(call.arguments[0], call.arguments[1])?,
            Intrinsic::Arithmetic(Arithmetic::Min) if let Some(length) = self.length_within_range(call) => {
                return Some(length.map(Some));
            }
            Intrinsic::Arithmetic(function) => self.arithmetic(function, &call.arguments),
            Intrinsic::Math(MathFunction::Pow) => self.square(call.arguments[0], call.arguments[1])?,
            Intrinsic::Routine(Routine::FusedDoubles | Routine::FusedFloats) if self.cx.options.has_avx2 => {
                self.note(LibraryOutcome::FusedInline);
                self.emit(Node::new(Op::FusedMultiplyAdd, call.result, &call.arguments))
            }
            Intrinsic::Clone => self.short_clone(call)?,
            Intrinsic::CharInBytes(access) => return self.char_in_bytes(access, call),
            _ => return None,
        };
        Some(Ok(Some(result)))
    }

    fn note(&self, outcome: LibraryOutcome) {
        self.cx.decisions.record(EXPAND_LIBRARY_CALLS, self.graph.origin, outcome);
    }

    /// The branches of these methods have one profile for all callers, which says nothing about this one.
    fn arithmetic(&mut self, function: Arithmetic, arguments: &[Value]) -> Value {
        let (x, ty) = (arguments[0], self.graph[arguments[0]].ty);
        let (question, if_true, if_false) = match function {
            Arithmetic::MultiplyHigh => return self.binary(BinaryOp::MulHigh, x, arguments[1]),
            Arithmetic::MultiplyExact | Arithmetic::FloorMod => unreachable!("{function:?} has a function of its own"),
            Arithmetic::FloatAbs => {
                let bits = self.unary(UnaryOp::Reinterpret, Type::Int, x);
                let magnitude = self.binary_with_int(BinaryOp::And, bits, i32::MAX);
                return self.unary(UnaryOp::Reinterpret, ty, magnitude);
            }
            Arithmetic::Min => (Question::compare(Condition::Lt, x, arguments[1]), x, arguments[1]),
            Arithmetic::Max => (Question::compare(Condition::Gt, x, arguments[1]), x, arguments[1]),
            Arithmetic::Abs => {
                let is_negative = Question::compare(Condition::Lt, x, self.graph.constant(ty, 0));
                (is_negative, self.unary(UnaryOp::Negate, ty, x), x)
            }
        };
        let (first, second) = (self.graph[if_true].facts, self.graph[if_false].facts);
        let facts = match function {
            Arithmetic::Min => Facts::range(first.min.min(second.min), first.max.min(second.max)),
            Arithmetic::Max => Facts::range(first.min.max(second.min), first.max.max(second.max)),
            _ => Facts::of_type(ty),
        };
        self.note(LibraryOutcome::ChosenWithoutBranch);
        let node = Node::new(Op::Select(question.test), ty, &[question.left, question.right, if_true, if_false]);
        self.emit(node.with_facts(facts))
    }

    /// `Arrays.copyOfRange` takes the least of what is left and what is asked for, which is seldom more. With that
    /// guess the copy is known to fill the new array.
    fn length_within_range(&mut self, call: &Call) -> Option<Flowing<Value>> {
        let caller = self.cx.host.method_name(self.graph.origin?.method);
        (caller.class == "java.util.Arrays" && caller.name == "copyOfRange").then_some(())?;
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        let (left, asked) = (call.arguments[0], call.arguments[1]);
        self.note(LibraryOutcome::RangeGuessedWithin);
        Some(self.guard(Question::compare(Condition::Le, asked, left), trap, state).map(|_| asked))
    }

    /// The product fits if its upper half is only the sign of the lower.
    fn multiply_exact(&mut self, call: &Call) -> Option<Flowing<Option<Value>>> {
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        let [low, high] =
            [BinaryOp::Mul, BinaryOp::MulHigh].map(|op| self.binary(op, call.arguments[0], call.arguments[1]));
        let sign = self.binary_with_int(BinaryOp::Shr, low, 63);
        self.note(LibraryOutcome::OverflowTested);
        Some(self.guard(Question::compare(Condition::Eq, high, sign), trap, state).map(|_| Some(low)))
    }

    fn floor_mod(&mut self, dividend: Value, divisor: Value) -> Option<Value> {
        let constant = self.graph.bits_of(divisor).filter(|&constant| constant > 0)?;
        self.note(LibraryOutcome::ChosenWithoutBranch);
        if constant.count_ones() == 1 {
            let mask = self.graph.constant(self.graph[divisor].ty, constant - 1);
            return Some(self.binary(BinaryOp::And, dividend, mask));
        }
        let remainder = self.binary(BinaryOp::Rem, dividend, divisor);
        let sign =
            self.binary_with_int(BinaryOp::Shr, remainder, if self.graph[divisor].ty == Type::Int { 31 } else { 63 });
        let correction = self.binary(BinaryOp::And, sign, divisor);
        let result = self.binary(BinaryOp::Add, remainder, correction);
        let guard = self.proven();
        Some(self.refine(result, Some(guard), Facts::range(0, constant - 1)))
    }

    /// The function that all tiers call multiplies too.
    fn square(&mut self, base: Value, exponent: Value) -> Option<Value> {
        (self.graph.bits_of(exponent)? == 2f64.to_bits() as i64).then(|| {
            self.note(LibraryOutcome::PowerAsProduct);
            self.binary(BinaryOp::Mul, base, base)
        })
    }

    /// `StringUTF16` keeps a `char` in two elements of a `byte[]`.
    fn char_in_bytes(&mut self, access: UnsafeAccess, call: &Call) -> Option<Flowing<Option<Value>>> {
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        let mut expand = || {
            let bytes = self.not_null(call.arguments[0], trap, state)?;
            let length = self.length_of(bytes);
            let chars = self.binary_with_int(BinaryOp::Shr, length, 1);
            let guard = self.guard(Question::compare(Condition::Below, call.arguments[1], chars), trap, state)?;
            let index = self.refine(call.arguments[1], Some(guard), Facts::range(0, (i32::MAX / 2).into()));
            let index = self.unary(UnaryOp::Convert, Type::Long, index);
            let offset = self.binary_with_int(BinaryOp::Shl, index, 1);
            let header = self.graph.constant(Type::Long, ARRAY_DATA_OFFSET.into());
            let address = [bytes, self.binary(BinaryOp::Add, offset, header)];
            let stored = call.arguments.get(2).map(|&value| self.narrowed(value, BasicType::Char));
            Ok(self.unsafe_access(access, BasicType::Char, &[&address, stored.as_slice()].concat()))
        };
        Some(expand())
    }

    /// As for an enum's `values()`. The copy is then an array like any other, which may never be allocated.
    fn short_clone(&mut self, call: &Call) -> Option<Value> {
        let original = call.arguments[0];
        let (ty, _) = self.cx.host.class(self.graph[original].facts.class?).element?;
        let length = self.length_of(original);
        let Some((class, count)) = self.graph[original].facts.exact_class().zip(self.short_count(length)) else {
            self.note(LibraryOutcome::CloneCalled { longest: LONGEST });
            return None;
        };
        self.note(LibraryOutcome::CloneUnrolled { length: count });
        let state = self.state_before(call);
        let copy = self.allocate_array(class, length, state);
        // The bytecodes reach a `boolean[]` as bytes.
        let ty = if ty == BasicType::Boolean { BasicType::Byte } else { ty };
        for index in 0..count {
            let index = self.graph.int(index as i32);
            let element = self.load(Access::element(ty), &[original, index], Facts::of_basic(ty));
            self.store(Access::element(ty), &[copy, index, element]);
        }
        Some(copy)
    }

    fn short_count(&self, length: Value) -> Option<u32> {
        u32::try_from(self.graph.bits_of(length)?).ok().filter(|&count| count <= LONGEST)
    }

    fn allocate_array(&mut self, class: ClassRef, length: Value, state: StateId) -> Value {
        let node = Node::new(Op::NewArray, Type::Ref, &[self.graph.class(class), length]);
        self.append(node.with_state(state).with_facts(Facts::exactly(class)))
    }
}

impl Parser<'_, '_> {
    /// `new T[rows][columns]` with a few rows, and columns that cannot be negative.
    pub(super) fn small_table(&mut self, class: ClassRef, lengths: &[Value]) -> Option<Value> {
        if !self.b.cx.options.enables(EXPAND_LIBRARY_CALLS) {
            return None;
        }
        let has_columns =
            matches!(*lengths, [_, columns] if self.b.graph[columns].facts.is_within(&Facts::NON_NEGATIVE_INT));
        let Some(rows) = self.b.short_count(lengths[0]).filter(|_| has_columns) else {
            self.b.note(LibraryOutcome::RowsAllocatedByRuntime { most: LONGEST });
            return None;
        };
        let ((_, row_class), state) = (self.b.cx.host.class(class).element?, self.state());
        self.b.note(LibraryOutcome::RowsAllocatedInline { rows });
        let rows: Vec<Value> = (0..rows).map(|_| self.b.allocate_array(row_class, lengths[1], state)).collect();
        let table = self.b.allocate_array(class, lengths[0], state);
        for (index, row) in (0..).zip(rows) {
            let index = self.b.graph.int(index);
            self.b.store(Access::element(BasicType::Reference), &[table, index, row]);
        }
        Some(table)
    }
}
