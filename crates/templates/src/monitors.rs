//! `monitorenter`, `monitorexit`, and the lock of a synchronized method.

use rung_abi::calls::RuntimeCall;
use rung_abi::frame;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Reg};

use crate::Tier;

pub fn enter(tier: &mut impl Tier) {
    let object = peek_object(tier);
    lock(tier, object);
    tier.pop(ValueKind::Reference);
}

pub fn exit(tier: &mut impl Tier) {
    let object = peek_object(tier);
    unlock(tier, object);
    tier.pop(ValueKind::Reference);
}

pub fn lock_method(tier: &mut impl Tier) {
    let object = method_lock(tier);
    lock(tier, object);
}

pub fn unlock_method(tier: &mut impl Tier) {
    let object = method_lock(tier);
    unlock(tier, object);
}

fn peek_object(tier: &mut impl Tier) -> Reg {
    tier.claim(&[RAX]);
    let object = tier.peek(ValueKind::Reference);
    tier.null_check(object);
    tier.masm().load_class(RAX, object);
    object
}

fn method_lock(tier: &mut impl Tier) -> Reg {
    tier.claim(&[RAX]);
    tier.in_register(ValueKind::Reference, RBP.at(frame::LOCK).into())
}

fn lock(tier: &mut impl Tier, object: Reg) {
    let done = tier.masm().label();
    let slow = tier.slow_path(RuntimeCall::MonitorEnter, &[object.into()], None, done);
    tier.masm().lock_object(object, [R10, R11], slow);
    tier.masm().bind(done);
}

fn unlock(tier: &mut impl Tier, object: Reg) {
    let (done, not_owner) = (tier.masm().label(), tier.throw(RuntimeCall::ThrowIllegalMonitorState, &[]));
    let answered = tier.masm().defer(move |masm| {
        masm.test(S32, RAX, RAX);
        masm.jcc(Cond::NotEqual, done);
        masm.jmp(not_owner);
    });
    let slow = tier.slow_path(RuntimeCall::MonitorExit, &[object.into()], Some(RAX), answered);
    tier.masm().unlock_object(object, [R10, R11], slow);
    tier.masm().bind(done);
}
