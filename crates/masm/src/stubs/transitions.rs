//! The ways between Java code and Rust.

use std::mem::offset_of;

use rung_abi::calls::{RuntimeCall, RuntimeCalls};
use rung_abi::frame::{FIRST_SLOT, METHOD, OLDER_EXIT_FRAME, STACK_ARGUMENTS, SavedRegisters};
use rung_abi::method::Method;
use rung_abi::thread::Thread;

use super::{begin_stub, call_rust, call_rust_keeping_arguments};
use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Precision, Reg, Xmm};

const RESULT: Mem = THREAD.field(offset_of!(Thread, result));

pub(super) struct Transitions {
    pub saver: RegisterSaver,
    pub call_java: Label,
    pub call_java_return: Label,
    pub first_call: Label,
    pub native_entry: Label,
    pub native_return: Label,
    pub uncallable_entry: Label,
    pub runtime: [Option<Label>; RuntimeCall::ALL.len()],
    pub runtime_saving: [Option<Label>; RuntimeCall::ALL.len()],
    pub unwind: Label,
    pub deoptimize: Label,
    pub deoptimize_on_return: Label,
}

/// Two subroutines that move all registers to and from the [`SavedRegisters`] below `rbp`.
#[derive(Clone, Copy)]
pub(super) struct RegisterSaver {
    save: Label,
    restore: Label,
}

impl RegisterSaver {
    const AREA: Mem = RBP.at(-(size_of::<SavedRegisters>() as i32));

    fn emit(masm: &mut Masm) -> Self {
        let slot = |field: usize, number: u8| Self::AREA.plus(field as i32 + 8 * i32::from(number));
        let general = (0..16).map(Reg::new).filter(|register| ![RSP, RBP, THREAD].contains(register));
        let general = general.map(|register| (register, slot(offset_of!(SavedRegisters, general), register.number())));
        let vectors = (0..16).map(|number| (Xmm::new(number), slot(offset_of!(SavedRegisters, xmm), number)));

        let save = begin_stub(masm);
        general.clone().for_each(|(register, slot)| masm.mov(S64, slot, register));
        vectors.clone().for_each(|(register, slot)| masm.fmov(Precision::Double, slot, register));
        masm.ret();
        let restore = begin_stub(masm);
        general.for_each(|(register, slot)| masm.mov(S64, register, slot));
        vectors.for_each(|(register, slot)| masm.fmov(Precision::Double, register, slot));
        masm.ret();
        Self { save, restore }
    }

    pub fn enter(self, masm: &mut Masm) {
        masm.enter();
        masm.lea(S64, RSP, Self::AREA);
        masm.call(self.save);
    }

    pub fn leave(self, masm: &mut Masm) {
        masm.call(self.restore);
        masm.leave();
    }
}

/// Whether code reaches this call through `SharedStubs::runtime`.
fn has_plain_stub(call: RuntimeCall) -> bool {
    use RuntimeCall::*;
    !matches!(call, ThrowUncallable | CallNative | FindHandler | Deoptimize | Prepare | SelectMethod | GrowTypeCell)
}

impl Transitions {
    pub fn emit(masm: &mut Masm, calls: &RuntimeCalls) -> Self {
        let saver = RegisterSaver::emit(masm);
        let unwind = unwind(masm, calls, saver);
        let plain = |masm: &mut Masm, call| {
            let stub = begin_stub(masm);
            masm.enter();
            call_rust(masm, calls, call);
            masm.leave();
            return_or_unwind(masm, call, unwind);
            stub
        };
        let saving = |masm: &mut Masm, call| {
            let stub = begin_stub(masm);
            saver.enter(masm);
            for (index, &register) in ARGUMENTS[..3].iter().enumerate() {
                masm.mov(S64, register, THREAD.field(offset_of!(Thread, arguments) + 8 * index));
            }
            call_rust(masm, calls, call);
            masm.mov(S64, RESULT, RAX);
            saver.leave(masm);
            return_or_unwind(masm, call, unwind);
            stub
        };
        let wanted = |index: usize| Some(RuntimeCall::ALL[index]).filter(|&call| has_plain_stub(call));
        let runtime = std::array::from_fn(|index| wanted(index).map(|call| plain(masm, call)));
        let runtime_saving = std::array::from_fn(|index| wanted(index).map(|call| saving(masm, call)));

        let call_native = plain(masm, RuntimeCall::CallNative);
        let (native_entry, native_return) = native_entry(masm, call_native);

        let throw_uncallable = plain(masm, RuntimeCall::ThrowUncallable);
        let uncallable_entry = begin_stub(masm);
        masm.copy(ARGUMENTS[1], ARGUMENTS[0]);
        masm.copy(ARGUMENTS[0], RAX);
        masm.jmp(throw_uncallable);

        let deoptimize_on_return = begin_stub(masm);
        let own_address = masm.jump_table(vec![deoptimize_on_return]);
        masm.push(own_address);
        let deoptimize = deoptimize(masm, calls, saver);

        let (call_java, call_java_return) = call_java(masm);
        let first_call = first_call(masm, calls);
        Self {
            saver,
            call_java,
            call_java_return,
            first_call,
            native_entry,
            native_return,
            uncallable_entry,
            runtime,
            runtime_saving,
            unwind,
            deoptimize,
            deoptimize_on_return,
        }
    }
}

fn return_or_unwind(masm: &mut Masm, call: RuntimeCall, unwind: Label) {
    if call != RuntimeCall::MonitorExit {
        masm.cmp(S64, THREAD.field(offset_of!(Thread, pending_exception)), 0);
        masm.jcc(Cond::NotEqual, unwind);
    }
    masm.ret();
}

fn unwind(masm: &mut Masm, calls: &RuntimeCalls, saver: RegisterSaver) -> Label {
    let pop_frame = begin_stub(masm);
    masm.leave();
    let stub = masm.here();
    saver.enter(masm);
    call_rust(masm, calls, RuntimeCall::FindHandler);
    masm.mov(S64, RESULT, RAX);
    saver.leave(masm);
    masm.cmp(S64, RESULT, 0);
    masm.jcc(Cond::Equal, pop_frame);
    masm.jmp(RESULT);
    stub
}

fn deoptimize(masm: &mut Masm, calls: &RuntimeCalls, saver: RegisterSaver) -> Label {
    let stub = masm.here();
    saver.enter(masm);
    call_rust(masm, calls, RuntimeCall::Deoptimize);
    masm.mov(S64, RSP, THREAD.field(offset_of!(Thread, resume.stack_pointer)));
    masm.copy(RDI, RSP);
    masm.mov(S64, RSI, THREAD.field(offset_of!(Thread, resume.image)));
    masm.mov(S64, RCX, THREAD.field(offset_of!(Thread, resume.words)));
    masm.rep_movs(S64);
    masm.mov(S64, RBP, THREAD.field(offset_of!(Thread, resume.frame_pointer)));
    masm.mov(S64, RAX, THREAD.field(offset_of!(Thread, resume.result)));
    masm.jmp(THREAD.field(offset_of!(Thread, resume.target)));
    stub
}

/// The stub, and the return address of its call.
fn call_java(masm: &mut Masm) -> (Label, Label) {
    const CALLEE_SAVED: [Reg; 5] = [RBX, R12, R13, R14, R15];
    let (thread, method, slots, count) = (RDI, RSI, RDX, RCX);
    let stub = begin_stub(masm);
    masm.enter();
    CALLEE_SAVED.iter().for_each(|&register| masm.push(register));
    masm.copy(THREAD, thread);
    const { assert!(OLDER_EXIT_FRAME == -8 * (CALLEE_SAVED.len() as i32 + 1)) };
    masm.push(THREAD.field(offset_of!(Thread, last_frame)));
    masm.copy(RAX, method);

    // Push every slot, above them enough padding, and pop those that travel in registers.
    masm.sub(S64, RSP, 8 * ARGUMENTS.len() as i32);
    let test = masm.label();
    masm.jmp(test);
    let next = masm.here();
    masm.push(slots.at(0).indexed(count, 3));
    masm.bind(test);
    masm.dec(S64, count);
    masm.jcc(Cond::NoSign, next);
    ARGUMENTS.iter().for_each(|&register| masm.pop(register));

    masm.call_method();
    let return_address = masm.here();
    masm.lea(S64, RSP, RBP.at(-8 * CALLEE_SAVED.len() as i32));
    CALLEE_SAVED.iter().rev().for_each(|&register| masm.pop(register));
    masm.pop(RBP);
    masm.ret();
    (stub, return_address)
}

fn first_call(masm: &mut Masm, calls: &RuntimeCalls) -> Label {
    let stub = begin_stub(masm);
    masm.copy(RBX, RAX);
    call_rust_keeping_arguments(masm, calls, RuntimeCall::Prepare, |masm| masm.copy(RSI, RBX));
    masm.copy(RAX, RBX);
    masm.jmp(RAX.field(offset_of!(Method, body)));
    stub
}

/// The stub, and the return address of its call.
fn native_entry(masm: &mut Masm, call_native: Label) -> (Label, Label) {
    let stub = begin_stub(masm);
    masm.enter();
    masm.lea(S64, RSP, RBP.at(FIRST_SLOT + 8));
    masm.mov(S64, RBP.at(METHOD), RAX);
    ARGUMENTS.iter().for_each(|&register| masm.push(register));

    let (count, slot, in_registers) = (R10, R11, ARGUMENTS.len() as i32);
    let copied = masm.label();
    masm.movzx(S16, count, RAX.field(offset_of!(Method, argument_slots)));
    masm.mov(S32, slot, in_registers);
    let next = masm.here();
    masm.cmp(S32, slot, count);
    masm.jcc(Cond::AboveEqual, copied);
    masm.push(RBP.at(STACK_ARGUMENTS - 8 * in_registers).indexed(slot, 3));
    masm.inc(S32, slot);
    masm.jmp(next);
    masm.bind(copied);

    masm.copy(ARGUMENTS[0], RBP);
    masm.call(call_native);
    let return_address = masm.here();
    masm.leave();
    masm.ret();
    (stub, return_address)
}
