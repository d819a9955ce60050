//! Choosing the method to call, and leaving a method by a return or an exception.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::link::{Link, LinkState};
use rung_abi::thread::Thread;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Masm, Mem, Operand, Reg};

use crate::casts::profile_class;
use crate::conversions::narrow;
use crate::monitors::unlock_method;
use crate::{LinkOperand, NOTHING, Tier};

const PENDING_EXCEPTION: Mem = THREAD.field(offset_of!(Thread, pending_exception));

/// Loads into `rax` the method that a link in `state` leads to. The receiver, if any, is in the first argument
/// register. Changes `r10`, `r11` and the vector registers.
pub fn select_method(tier: &mut impl Tier, link: LinkOperand, state: LinkState, may_be_null: bool) {
    let receiver = ARGUMENTS[0];
    let offset: Operand = match link {
        LinkOperand::Known(link) => link.offset.into(),
        LinkOperand::At(link) => link.field(offset_of!(Link, offset)).into(),
    };
    if may_be_null {
        tier.null_check(receiver);
    }
    if !matches!(state, LinkState::Virtual | LinkState::Interface) {
        if may_be_null {
            tier.masm().load_class(RAX, receiver);
        }
        return tier.masm().mov(S32, RAX, link.target());
    }
    profile_class(tier, RAX, receiver);
    let (masm, stubs) = tier.masm_and_stubs();
    match (state, offset) {
        (LinkState::Interface, _) => {
            masm.mov(S32, R10, RAX);
            masm.select_interface(stubs, offset);
        }
        (_, Operand::Imm(_)) => masm.select_virtual(RAX, offset),
        _ => {
            masm.movsx(S64, S32, R11, offset);
            masm.select_virtual(RAX, R11);
        }
    }
}

/// [`select_method`] for a call with a receiver, whatever the state of its link.
pub fn select_by_state(tier: &mut impl Tier, link: Reg) {
    let selected = tier.masm().label();
    for state in [LinkState::Virtual, LinkState::Interface] {
        let other = tier.masm().label();
        tier.masm().cmp(S8, link.field(offset_of!(Link, state)), state as i32);
        tier.masm().jcc(Cond::NotEqual, other);
        select_method(tier, LinkOperand::At(link), state, true);
        tier.masm().jmp(selected);
        tier.masm().bind(other);
    }
    select_method(tier, LinkOperand::At(link), LinkState::Direct, true);
    tier.masm().bind(selected);
}

/// Loads a call's extra argument. If the link turns out to have none, `destination` is left as it is.
pub fn load_appendix(masm: &mut Masm, link: LinkOperand, destination: Reg) {
    match link {
        LinkOperand::Known(link) => masm.mov(S64, destination, Mem::absolute(link.offset as u32)),
        LinkOperand::At(link) => {
            let done = masm.label();
            masm.cmp(S8, link.field(offset_of!(Link, state)), LinkState::WithAppendix as i32);
            masm.jcc(Cond::NotEqual, done);
            masm.mov(S32, destination, link.field(offset_of!(Link, offset)));
            masm.mov(S64, destination, destination.at(0));
            masm.bind(done);
        }
    }
}

/// Cuts the top operand down to `result`, as a return from a method of that type does.
pub fn narrow_result(tier: &mut impl Tier, result: BasicType) {
    use BasicType::*;
    if !matches!(result, Boolean | Byte | Char | Short) || matches!(tier.constant_on_top(ValueKind::Int), Some(0 | 1)) {
        return;
    }
    let value = tier.pop(ValueKind::Int);
    let value = tier.in_register_or_memory(ValueKind::Int, value);
    let narrowed = tier.destination(value, NOTHING);
    narrow(tier.masm(), result, narrowed, value);
    tier.push(ValueKind::Int, narrowed);
}

pub fn return_from_method(tier: &mut impl Tier, result: BasicType, is_synchronized: bool) {
    if is_synchronized {
        unlock_method(tier);
    }
    narrow_result(tier, result);
    if let Some(kind) = result.kind() {
        let value = tier.pop(kind);
        tier.assign(kind, RAX, value);
    }
    tier.masm().leave();
    tier.masm().ret();
}

pub fn throw(tier: &mut impl Tier) {
    let exception = tier.pop_register(ValueKind::Reference);
    tier.null_check(exception);
    tier.masm().load_class(R10, exception);
    tier.masm().mov(S64, PENDING_EXCEPTION, exception);
    tier.unwind();
}

/// What a handler does first.
pub fn take_exception(masm: &mut Masm, destination: Reg) {
    masm.mov(S64, destination, PENDING_EXCEPTION);
    masm.mov(S64, PENDING_EXCEPTION, 0);
}
