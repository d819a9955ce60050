//! `checkcast` and `instanceof`. Neither resolves its class for null.

use rung_abi::calls::RuntimeCall;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Operand, Reg};

use crate::{LinkOperand, Tier};

pub fn check_cast(tier: &mut impl Tier) {
    let object = tier.peek(ValueKind::Reference);
    let (link, class) = (tier.unresolved_link(), tier.temp());
    let target = if let LinkOperand::At(register) = link { register.into() } else { link.target() };
    let mismatch = tier.throw(RuntimeCall::ThrowClassCast, &[object.into(), target]);
    let done = skip_if_null(tier, object);
    tier.resolve(link);
    check_instance(tier, object, class, link, mismatch);
    tier.masm().bind(done);
}

pub fn instance_of(tier: &mut impl Tier) {
    let object = tier.peek(ValueKind::Reference);
    let (link, class, result) = (tier.unresolved_link(), tier.temp(), tier.temp());
    tier.masm().zero(result);
    let done = skip_if_null(tier, object);
    if let LinkOperand::At(_) = link {
        tier.resolve(link);
        tier.masm().zero(result);
    }
    check_instance(tier, object, class, link, done);
    tier.masm().inc(S32, result);
    tier.masm().bind(done);
    tier.pop(ValueKind::Reference);
    tier.push(ValueKind::Int, result);
}

/// Leaves the linked class in the link's register, if it has one.
fn check_instance(tier: &mut impl Tier, object: Reg, class: Reg, link: LinkOperand, no: Label) {
    profile_class(tier, class, object);
    let masm = tier.masm();
    match (link.class(), link.register()) {
        (Some(target), _) => masm.check_subtype_of(class, target, [R10, R11], no),
        (None, Operand::Reg(target)) => {
            masm.mov(S32, target, link.target());
            masm.check_subtype(class, target, [R10, R11], no);
        }
        _ => unreachable!("a cast links to a class"),
    }
}

/// Notes a null in the profile, and goes on at the label, which the caller binds.
pub fn skip_if_null(tier: &mut impl Tier, object: Reg) -> Label {
    let skip = tier.masm().label();
    tier.masm().test(S64, object, object);
    if tier.is_profiling() {
        let not_null = tier.masm().label();
        tier.masm().jcc(Cond::NotEqual, not_null);
        tier.profile(|tier, cell| tier.masm().profile_null(cell));
        tier.masm().jmp(skip);
        tier.masm().bind(not_null);
    } else {
        tier.masm().jcc(Cond::Equal, skip);
    }
    skip
}

/// Loads the class of `object`, and counts it. The first instruction faults on null.
pub fn profile_class(tier: &mut impl Tier, class: Reg, object: Reg) {
    tier.masm().load_class(class, object);
    tier.profile(|tier, cell| {
        let (masm, stubs) = tier.masm_and_stubs();
        masm.profile_class(stubs, cell, class);
    });
}
