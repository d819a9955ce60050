//! Dispatch, polls, and calls of Rust functions that cannot reach a safepoint.

use std::mem::offset_of;

use rung_abi::class::{Class, ItableEntry};
use rung_abi::method::Method;
use rung_abi::stubs::SharedStubs;
use rung_abi::thread::Thread;

use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Operand, Reg};

impl Masm {
    /// Calls the method in `rax`.
    pub fn call_method(&mut self) {
        self.call(RAX.field(offset_of!(Method, entry)));
    }

    /// Goes on in the method in `rax`.
    pub fn jump_to_method(&mut self) {
        self.jmp(RAX.field(offset_of!(Method, entry)));
    }

    /// Loads `method` into `rax`, and into `r10` the start of its copy, which is at `entry`, or else its own entry.
    pub fn select_copy(&mut self, method: u32, entry: u32) {
        self.mov(S32, RAX, method as i32);
        self.mov(S32, R10, Mem::absolute(entry));
        self.test(S32, R10, R10);
        self.cmov(Cond::Equal, S64, R10, RAX.field(offset_of!(Method, entry)));
    }

    /// Loads into `rax` the vtable entry of `class`, which may be `rax`. `offset` is an immediate, or a register that
    /// is sign-extended to 64 bits.
    pub fn select_virtual(&mut self, class: Reg, offset: impl Into<Operand>) {
        let entry = match offset.into() {
            Operand::Imm(offset) => class.at(offset),
            Operand::Reg(offset) => class.at(0).indexed(offset, 0),
            other => panic!("a vtable offset cannot be {other:?}"),
        };
        self.mov(S32, RAX, entry);
    }

    /// Loads into `rax` the method for `selector` of the class in `r10`. Changes `r10`, `r11` and the vector
    /// registers, and may push below `rsp`. `selector` is an immediate, a register or memory, and does not involve
    /// `rax`.
    pub fn select_interface(&mut self, stubs: &SharedStubs, selector: impl Into<Operand>) {
        let mut selector = selector.into();
        if let Operand::Mem(_) = selector {
            self.mov(S32, R11, selector);
            selector = R11.into();
        }
        let (done, stub) = (self.label(), stubs.select_interface);
        let further = self.defer(move |masm| {
            masm.mov(S32, R11, selector);
            masm.call(stub);
            masm.jmp(done);
        });
        self.mov(S32, RAX, R10.field(offset_of!(Class, itable_mask)));
        self.and(S32, RAX, selector);
        self.add(S32, RAX, R10.field(offset_of!(Class, itable)));
        self.cmp(S32, RAX.field(offset_of!(ItableEntry, selector)), selector);
        self.jcc(Cond::NotEqual, further);
        self.mov(S32, RAX, RAX.field(offset_of!(ItableEntry, method)));
        self.bind(done);
    }

    /// Goes to `slow` if a frame that reaches down to `lowest` does not fit, or the thread is wanted at a safepoint.
    pub fn check_stack(&mut self, lowest: Reg, slow: Label) {
        self.cmp(S64, lowest, THREAD.field(offset_of!(Thread, stack_limit)));
        self.jcc(Cond::BelowEqual, slow);
    }

    /// Goes to `slow` if the thread is wanted at a safepoint.
    pub fn poll(&mut self, slow: Label) {
        self.check_stack(RSP, slow);
    }

    /// Makes the current frame the thread's exit frame, and aligns the stack below it as the C convention asks.
    pub(crate) fn align_for_call_out(&mut self) {
        self.and(S64, RSP, -16);
        self.mov(S64, THREAD.field(offset_of!(Thread, last_frame)), RBP);
    }

    /// Calls a C function, whose arguments are in place, on an aligned stack. Changes what the C convention lets it.
    pub fn call_leaf(&mut self, function: usize) {
        self.enter();
        self.align_for_call_out();
        self.mov_imm64(RAX, function as i64);
        self.call(RAX);
        self.leave();
    }
}
