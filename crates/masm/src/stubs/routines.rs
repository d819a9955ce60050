//! The entries of the methods that run as a routine; see [`rung_abi::routines`].

use std::mem::offset_of;

use rung_abi::intrinsics::Intrinsic;
use rung_abi::method::Method;
use rung_abi::routines::{Routine, RoutineFunction};
use rung_abi::stubs::CodeAddress;

use super::begin_stub;
use crate::registers::*;
use crate::{Cond, Cpu, Label, Masm};

/// Generates more of `SharedStubs::intrinsics`, for `address`.
pub fn generate_routine_entries(
    address: CodeAddress,
    cpu: Cpu,
    function: fn(Routine) -> RoutineFunction,
) -> (Vec<u8>, Vec<(Intrinsic, CodeAddress)>) {
    // The C convention keeps this register.
    let (mut masm, method) = (Masm::new(cpu), RBX);
    let declined = masm.label();
    let mut entry = |&routine: &Routine| {
        let stub = begin_stub(&mut masm);
        masm.enter();
        ARGUMENTS.iter().rev().for_each(|&register| masm.push(register));
        masm.copy(method, RAX);
        masm.copy(RDI, THREAD);
        masm.copy(RSI, RSP);
        masm.align_for_call_out();
        masm.mov_imm64(RAX, function(routine) as usize as i64);
        masm.call(RAX);
        masm.test(S8, RDX, RDX);
        masm.jcc(Cond::NotEqual, declined);
        masm.leave();
        masm.ret();
        (Intrinsic::Routine(routine), stub)
    };
    let entries: Vec<(Intrinsic, Label)> = Routine::ALL.iter().map(&mut entry).collect();

    masm.bind(declined);
    masm.lea(S64, RSP, RBP.at(-8 * ARGUMENTS.len() as i32));
    ARGUMENTS.iter().for_each(|&register| masm.pop(register));
    masm.leave();
    masm.copy(RAX, method);
    masm.jmp(RAX.field(offset_of!(Method, body)));

    let code = masm.finish();
    let entries = entries.into_iter().map(|(intrinsic, label)| (intrinsic, address + code.offset_of(label)));
    (code.placed_at(address), entries.collect())
}
