//! Choosing the method to call, and leaving a method by a return or an exception.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::link::{Link, LinkState};
use rung_abi::thread::Thread;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Masm, Mem, Operand, Reg};

use crate::casts::profile_class;
use crate::conversions::narrow;
use crate::monitors::unlock_method;
use crate::{LinkOperand, NOTHING, Tier};

const PENDING_EXCEPTION: Mem = THREAD.field(offset_of!(Thread, pending_exception));

/// Loads into `rax` the method that a link in `state` leads to. The receiver, if any, is in the first argument
/// register, and is checked for null. Changes `r10`, `r11` and the vector registers.
pub fn select_method(tier: &mut impl Tier, link: LinkOperand, state: LinkState, has_receiver: bool) {
    let receiver = ARGUMENTS[0];
    let offset: Operand = match link {
        LinkOperand::Known(link) => link.offset.into(),
        LinkOperand::At(link) => link.field(offset_of!(Link, offset)).into(),
    };
    if has_receiver {
        tier.null_check();
    }
    if !matches!(state, LinkState::Virtual | LinkState::Interface) {
        if has_receiver {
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

/// Cuts the top operand down to `result`, as a return from a method of that type does.
pub fn narrow_result(tier: &mut impl Tier, result: BasicType) {
    use BasicType::*;
    if !matches!(result, Boolean | Byte | Char | Short) || matches!(tier.constant_on_top(), Some(0 | 1)) {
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
    tier.null_check();
    tier.masm().load_class(R10, exception);
    tier.masm().mov(S64, PENDING_EXCEPTION, exception);
    tier.unwind();
}

/// What a handler does first.
pub fn take_exception(masm: &mut Masm, destination: Reg) {
    masm.mov(S64, destination, PENDING_EXCEPTION);
    masm.mov(S64, PENDING_EXCEPTION, 0);
}
