//! Comparisons, as values and as the conditions of branches.

use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Condition, IfOperands};
use rung_masm::registers::*;
use rung_masm::{Cond, Operand};

use crate::{Tier, precision_of, size_of_kind};

/// `lcmp`, `fcmpl` and their kin, where no branch follows.
pub fn compare(tier: &mut impl Tier, kind: ValueKind, nan_is_greater: bool) {
    let (right, left) = (tier.pop(kind), tier.pop(kind));
    let result = tier.temp();
    if let Some(precision) = precision_of(kind) {
        let (left, right) = (tier.in_float(kind, left), tier.in_float(kind, right));
        tier.masm().compare_floats(precision, result, left, right, nan_is_greater);
    } else {
        let left = tier.in_register(kind, left);
        tier.masm().cmp(S64, left, right);
        tier.masm().ordering_from_flags(result, R11);
    }
    tier.push(ValueKind::Int, result);
}

/// Takes the operands of a conditional branch, and returns the test of the flags under which it is taken.
pub fn branch_condition(tier: &mut impl Tier, operands: IfOperands, condition: Condition) -> Cond {
    let kind = match operands {
        IfOperands::Ints => return compare_integers(tier, ValueKind::Int, condition),
        IfOperands::References => return compare_integers(tier, ValueKind::Reference, condition),
        IfOperands::IntAndZero => ValueKind::Int,
        IfOperands::ReferenceAndNull => ValueKind::Reference,
    };
    let value = tier.pop(kind);
    compare_operands(tier, kind, value, 0.into(), condition)
}

/// [`branch_condition`] for a comparison and the branch on its result together.
pub fn fused_condition(tier: &mut impl Tier, kind: ValueKind, nan_is_greater: bool, condition: Condition) -> Cond {
    if precision_of(kind).is_none() {
        return compare_integers(tier, kind, condition);
    }
    compare_floats(tier, kind, nan_is_greater);
    match if nan_is_greater { condition.swapped() } else { condition } {
        Condition::Gt => Cond::Above,
        Condition::Ge => Cond::AboveEqual,
        Condition::Lt => Cond::Below,
        Condition::Le => Cond::BelowEqual,
        Condition::Eq | Condition::Ne => {
            let (is_ordered, is_equal) = (tier.temp(), tier.temp());
            let masm = tier.masm();
            masm.setcc(Cond::NoParity, is_ordered);
            masm.setcc(Cond::Equal, is_equal);
            masm.test(S8, is_ordered, is_equal);
            if condition == Condition::Eq { Cond::NotEqual } else { Cond::Equal }
        }
    }
}

/// The processor reports NaN as "below", so the operands change places where Java wants it to be greater.
fn compare_floats(tier: &mut impl Tier, kind: ValueKind, nan_is_greater: bool) {
    let precision = precision_of(kind).expect("a floating-point kind");
    let (right, left) = (tier.pop(kind), tier.pop(kind));
    let (first, second) = if nan_is_greater { (right, left) } else { (left, right) };
    let (first, second) = (tier.in_float(kind, first), tier.in_float_or_memory(kind, second));
    tier.masm().ucomis(precision, first, second);
}

fn compare_integers(tier: &mut impl Tier, kind: ValueKind, condition: Condition) -> Cond {
    let (right, left) = (tier.pop(kind), tier.pop(kind));
    match left {
        Operand::Imm(_) => compare_operands(tier, kind, right, left, condition.swapped()),
        _ => compare_operands(tier, kind, left, right, condition),
    }
}

fn compare_operands(
    tier: &mut impl Tier,
    kind: ValueKind,
    left: Operand,
    right: Operand,
    condition: Condition,
) -> Cond {
    let size = size_of_kind(kind);
    match (left, right) {
        (Operand::Mem(_), Operand::Reg(_)) => tier.masm().cmp(size, left, right),
        _ => {
            let left = tier.in_register(kind, left);
            if right == 0.into() { tier.masm().test(size, left, left) } else { tier.masm().cmp(size, left, right) }
        }
    }
    match condition {
        Condition::Eq => Cond::Equal,
        Condition::Ne => Cond::NotEqual,
        Condition::Lt => Cond::Less,
        Condition::Ge => Cond::GreaterEqual,
        Condition::Gt => Cond::Greater,
        Condition::Le => Cond::LessEqual,
    }
}
