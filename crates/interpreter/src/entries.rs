//! The ways into the interpreter: calls, handlers, and frames that deoptimization built.

use std::array;
use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::class::Class;
use rung_abi::frame;
use rung_abi::method::Method;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Reg};
use rung_templates::{self as templates, Tier};

use crate::form::Cached;
use crate::generator::{Generator, METHOD, PC};

impl Generator<'_> {
    /// By `[is synchronized][min(argument slots, 7)]`.
    pub fn method_entries(&mut self) -> [[Label; 8]; 2] {
        [false, true].map(|is_synchronized| array::from_fn(|slots| self.method_entry(is_synchronized, slots)))
    }

    fn method_entry(&mut self, is_synchronized: bool, slots: usize) -> Label {
        self.operands = Default::default();
        self.masm.align(16);
        let entry = self.masm.here();
        self.masm.enter();
        self.masm.mov(S32, PC, RAX.field(offset_of!(Method, code)));
        self.masm.push(RAX);
        self.masm.push(PC);
        self.masm.copy(METHOD, RAX);
        if is_synchronized {
            self.lock_object(RAX);
        }
        self.masm.push(RAX);
        ARGUMENTS.iter().take(slots).for_each(|&argument| self.masm.push(argument));
        if slots > ARGUMENTS.len() {
            self.copy_stack_arguments();
        }
        self.load_method_registers();

        let (checked, lowest) = (self.masm.label(), ARGUMENTS[0]);
        let check = self.slow_path(RuntimeCall::StackCheck, &[], None, checked);
        self.masm.mov(S32, RCX, METHOD.field(offset_of!(Method, frame_bytes)));
        self.masm.copy(lowest, RBP);
        self.masm.sub(S64, lowest, RCX);
        self.masm.check_stack(lowest, check);
        self.masm.bind(checked);
        self.empty_operand_stack();

        if is_synchronized {
            templates::lock_method(self);
        }
        if self.profiling {
            let counted = self.masm.label();
            let report = self.slow_path(RuntimeCall::CallsCounted, &[], None, counted);
            self.masm.sub(S32, METHOD.field(offset_of!(Method, calls_left)), 1);
            self.masm.jcc(Cond::Sign, report);
            self.masm.bind(counted);
        }
        self.dispatch(Cached::Nothing);
        entry
    }

    /// The receiver, or the mirror of a static method's class.
    fn lock_object(&mut self, object: Reg) {
        let masm = &mut self.masm;
        masm.mov(S32, object, METHOD.field(offset_of!(Method, class)));
        masm.mov(S32, object, object.field(offset_of!(Class, mirror)));
        masm.mov(S64, object, object.at(0));
        masm.cmp(S8, METHOD.field(offset_of!(Method, is_static)), 0);
        masm.cmov(Cond::Equal, S64, object, ARGUMENTS[0]);
    }

    fn copy_stack_arguments(&mut self) {
        let masm = &mut self.masm;
        masm.movzx(S16, RCX, METHOD.field(offset_of!(Method, argument_slots)));
        masm.mov(S32, RDX, ARGUMENTS.len() as i32);
        let next = masm.here();
        masm.push(RBP.at(frame::STACK_ARGUMENTS - 8 * ARGUMENTS.len() as i32).indexed(RDX, 3));
        masm.inc(S32, RDX);
        masm.cmp(S32, RDX, RCX);
        masm.jcc(Cond::Below, next);
    }

    fn empty_operand_stack(&mut self) {
        self.masm.movzx(S16, RCX, METHOD.field(offset_of!(Method, max_locals)));
        self.masm.neg(S64, RCX);
        self.masm.lea(S64, RSP, RBP.at(frame::FIRST_SLOT + 8).indexed(RCX, 3));
    }

    /// `resume`, `resume_throwing`, `handler` and `null_fault`.
    pub fn resumptions(&mut self) -> [Label; 4] {
        let resume = self.masm.here();
        self.restore_registers();
        self.dispatch(Cached::Nothing);

        let resume_throwing = self.masm.here();
        self.masm.call(self.stubs.unwind);
        self.masm.ud2();

        let handler = self.masm.here();
        self.restore_registers();
        self.empty_operand_stack();
        templates::take_exception(&mut self.masm, RAX);
        self.dispatch(Cached::Word);

        [resume, resume_throwing, handler, self.runtime(RuntimeCall::ThrowNullPointer)]
    }
}
