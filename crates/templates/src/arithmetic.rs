//! Arithmetic, shifts and bitwise operations.

use rung_abi::calls::RuntimeCall;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::BinaryOp;
use rung_masm::registers::*;
use rung_masm::{AluOp, Cond, FloatOp, Operand, Precision, ShiftOp, Size};

use crate::{NOTHING, Tier, precision_of, size_of_kind};

pub fn binary(tier: &mut impl Tier, kind: ValueKind, op: BinaryOp) {
    use BinaryOp::*;
    match (precision_of(kind), op) {
        (Some(precision), Add) => float(tier, kind, precision, FloatOp::Add),
        (Some(precision), Sub) => float(tier, kind, precision, FloatOp::Sub),
        (Some(precision), Mul) => float(tier, kind, precision, FloatOp::Mul),
        (Some(precision), Div) => float(tier, kind, precision, FloatOp::Div),
        (Some(precision), _) => float_remainder(tier, kind, precision),
        (None, Add) => alu(tier, kind, AluOp::Add),
        (None, Sub) => alu(tier, kind, AluOp::Sub),
        (None, And) => alu(tier, kind, AluOp::And),
        (None, Or) => alu(tier, kind, AluOp::Or),
        (None, Xor) => alu(tier, kind, AluOp::Xor),
        (None, Mul) => multiply(tier, kind),
        (None, Div | Rem) => divide(tier, kind, op == Rem),
        (None, Shl) => shift(tier, kind, ShiftOp::Shl),
        (None, Shr) => shift(tier, kind, ShiftOp::Sar),
        (None, Ushr) => shift(tier, kind, ShiftOp::Shr),
    }
}

pub fn negate(tier: &mut impl Tier, kind: ValueKind) {
    let Some(precision) = precision_of(kind) else {
        let value = tier.pop(kind);
        let result = tier.writable(kind, value, NOTHING);
        tier.masm().neg(size_of_kind(kind), result);
        return tier.push(kind, result);
    };
    let value = tier.pop_float(kind);
    let result = tier.float_destination(value.into(), NOTHING);
    let sign = tier.masm().vector_constant(1 << (precision.size().bits() - 1));
    tier.masm().float_op3(FloatOp::Xor, precision, result, value, sign.into());
    tier.push(kind, result);
}

/// The two operands, exchanged if that is allowed and saves a copy.
fn pop_both(tier: &mut impl Tier, kind: ValueKind, commutes: bool) -> (Operand, Operand) {
    let right = tier.pop(kind);
    let left = tier.pop(kind);
    if commutes && tier.reuse_cost(right) < tier.reuse_cost(left) { (right, left) } else { (left, right) }
}

fn alu(tier: &mut impl Tier, kind: ValueKind, op: AluOp) {
    let size = size_of_kind(kind);
    let (left, right) = pop_both(tier, kind, op != AluOp::Sub);
    let result = tier.destination(left, right);
    let sum = match (op, left, right) {
        _ if left == result.into() => None,
        (AluOp::Add, Operand::Reg(left), Operand::Reg(right)) => Some(left.at(0).indexed(right, 0)),
        (AluOp::Add, Operand::Reg(left), Operand::Imm(right)) => Some(left.at(right)),
        (AluOp::Sub, Operand::Reg(left), Operand::Imm(right)) => right.checked_neg().map(|right| left.at(right)),
        _ => None,
    };
    match sum {
        Some(sum) => tier.masm().lea(size, result, sum),
        None => {
            tier.assign(kind, result, left);
            tier.masm().alu(op, size, result.into(), right);
        }
    }
    tier.push(kind, result);
}

fn multiply(tier: &mut impl Tier, kind: ValueKind) {
    let size = size_of_kind(kind);
    let result = match pop_both(tier, kind, true) {
        (left @ (Operand::Reg(_) | Operand::Mem(_)), Operand::Imm(factor)) => {
            let result = tier.destination(left, NOTHING);
            if factor > 0 && factor.count_ones() == 1 {
                tier.assign(kind, result, left);
                tier.masm().shl(size, result, factor.trailing_zeros() as i32);
            } else {
                tier.masm().imul_imm(size, result, left, factor);
            }
            result
        }
        (left, right) => {
            let right = tier.in_register_or_memory(kind, right);
            let result = tier.writable(kind, left, right);
            tier.masm().imul(size, result, right);
            result
        }
    };
    tier.push(kind, result);
}

fn divide(tier: &mut impl Tier, kind: ValueKind, wants_remainder: bool) {
    let size = size_of_kind(kind);
    let constant = tier.constant_on_top(kind);
    if let Some(divisor @ 2..) = constant
        && (kind == ValueKind::Int || divisor.count_ones() == 1)
    {
        return divide_by_constant(tier, kind, divisor, wants_remainder);
    }
    tier.claim(&[RAX, RDX]);
    let divisor = tier.pop_register(kind);
    let dividend = tier.pop(kind);
    tier.assign(kind, RAX, dividend);
    if matches!(constant, None | Some(0)) {
        let by_zero = tier.throw(RuntimeCall::ThrowDivideByZero, &[]);
        tier.masm().test(size, divisor, divisor);
        tier.masm().jcc(Cond::Equal, by_zero);
    }
    tier.masm().divide(size, divisor);
    tier.push(kind, if wants_remainder { RDX } else { RAX });
}

/// For a power of two, or any `int` above 1.
fn divide_by_constant(tier: &mut impl Tier, kind: ValueKind, divisor: i32, wants_remainder: bool) {
    let size = size_of_kind(kind);
    tier.pop(kind);
    let dividend = tier.pop_register(kind);
    let (quotient, spare) = (tier.temp(), tier.temp());
    let masm = tier.masm();
    if divisor.count_ones() == 1 {
        // A shift rounds down, so a negative dividend is biased first.
        masm.lea(size, quotient, dividend.at(divisor - 1));
        masm.test(size, dividend, dividend);
        masm.cmov(Cond::NoSign, size, quotient, dividend);
        masm.sar(size, quotient, divisor.trailing_zeros() as i32);
    } else {
        let (factor, shift) = reciprocal(divisor);
        masm.movsx(S64, S32, spare, dividend);
        masm.mov_imm64(quotient, factor);
        masm.imul(S64, quotient, spare);
        masm.sar(S64, quotient, shift);
        masm.sar(S32, spare, 31);
        masm.sub(S32, quotient, spare);
    }
    if wants_remainder {
        masm.imul_imm(size, quotient, quotient, -divisor);
        masm.add(size, quotient, dividend);
    }
    tier.push(kind, quotient);
}

/// Granlund and Montgomery's factor and shift: `n * factor >> shift`, plus 1 if `n` is negative, is `n / divisor`.
/// The factor has at most 32 bits, so the product fits in 64.
fn reciprocal(divisor: i32) -> (i64, i32) {
    let shift = 32 + divisor.ilog2();
    ((1i64 << shift) / i64::from(divisor) + 1, shift as i32)
}

fn shift(tier: &mut impl Tier, kind: ValueKind, op: ShiftOp) {
    let size = size_of_kind(kind);
    let needs_rcx = !tier.masm().cpu().bmi && tier.constant_on_top(ValueKind::Int).is_none();
    if needs_rcx {
        tier.claim(&[RCX]);
    }
    let mut count = tier.pop(ValueKind::Int);
    let value = tier.pop(kind);
    if needs_rcx {
        tier.assign(ValueKind::Int, RCX, count);
        count = RCX.into();
    }
    let result = if needs_rcx || matches!(count, Operand::Imm(_)) {
        let result = tier.writable(kind, value, count);
        tier.masm().shift(op, size, result.into(), count);
        result
    } else {
        let count = tier.in_register(ValueKind::Int, count);
        let value = tier.in_register_or_memory(kind, value);
        let result = tier.destination(value, NOTHING);
        tier.masm().shiftx(op, size, result, value, count);
        result
    };
    tier.push(kind, result);
}

fn float(tier: &mut impl Tier, kind: ValueKind, precision: Precision, op: FloatOp) {
    let (left, right) = pop_both(tier, kind, matches!(op, FloatOp::Add | FloatOp::Mul));
    let right = tier.in_float_or_memory(kind, right);
    let left = tier.in_float(kind, left);
    let result = tier.float_destination(left.into(), right);
    tier.masm().float_op3(op, precision, result, left, right);
    tier.push(kind, result);
}

fn float_remainder(tier: &mut impl Tier, kind: ValueKind, precision: Precision) {
    const FLD: u8 = 0x04;
    const FSTP: u8 = 0x1c;
    /// In the x87 status word: `fprem` has more to do.
    const INCOMPLETE: i32 = 1 << 10;
    tier.claim(&[RAX]);
    let divisor = tier.pop_float(kind);
    let dividend = tier.pop_float(kind);
    let result = tier.float_temp();
    let masm = tier.masm();
    // Only the x87 unit has an exact remainder. It moves values through the word at `rsp`.
    let at_rsp = |operation| [if precision.size() == Size::S32 { 0xd9 } else { 0xdd }, operation, 0x24];
    masm.push(RAX);
    for value in [divisor, dividend] {
        masm.fmov(precision, RSP.at(0), value);
        masm.data(&at_rsp(FLD));
    }
    let again = masm.here();
    masm.data(&[0xd9, 0xf8, 0xdf, 0xe0]); // fprem; fnstsw ax
    masm.test(S32, RAX, INCOMPLETE);
    masm.jcc(Cond::NotEqual, again);
    masm.data(&at_rsp(FSTP));
    masm.data(&[0xdd, 0xd8]); // fstp st0
    masm.fmov(precision, result, RSP.at(0));
    masm.pop(RAX);
    tier.push(kind, result);
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_exactly_at_the_edges() {
        for divisor in (3..2000).chain([1_000_000_007, (1 << 30) + 1, i32::MAX]).filter(|d| d.count_ones() > 1) {
            let (factor, shift) = reciprocal(divisor);
            let top = i32::MAX / divisor * divisor;
            for n in [0, 1, -1, divisor, -divisor, divisor - 1, 1 - divisor, top, top - 1, -top, i32::MAX, i32::MIN] {
                let quotient = ((i64::from(n) * factor) >> shift) as i32 - (n >> 31);
                assert_eq!(quotient, n / divisor, "{n} / {divisor}");
            }
        }
    }
}
