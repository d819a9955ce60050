//! Branches, switches, subroutines and returns.

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::method::Method;
use rung_abi::profile::Cell;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Operation, op};
use rung_masm::registers::*;
use rung_masm::{Cond, Mem};
use rung_templates::{self as templates, Tier};

use crate::form::{Cached, Detail, Form};
use crate::generator::{Generator, METHOD, PC};

impl Generator<'_> {
    /// Ends a handler with an instruction that never goes on to the next one by itself.
    pub fn transfer(&mut self, form: Form, operation: Operation<'_>) {
        match operation {
            Operation::Goto { .. } => self.jump(form),
            Operation::Jsr { .. } => {
                self.masm.lea(S32, RAX, self.operand(form.length()));
                self.masm.sub(S32, RAX, METHOD.field(offset_of!(Method, code)));
                self.masm.push(RAX);
                self.advance_by_offset(form);
                self.poll_and_dispatch();
            }
            Operation::Ret { .. } => {
                let local = self.local(form, RAX);
                self.masm.mov(S32, PC, local);
                self.masm.add(S32, PC, METHOD.field(offset_of!(Method, code)));
                self.poll_and_dispatch();
            }
            Operation::Switch(_) => self.switch(form),
            Operation::Return(_) => {
                let is_synchronized = matches!(form.detail, Detail::Unlocking(_));
                templates::return_from_method(self, form.value_type(), is_synchronized);
            }
            Operation::Invoke { kind, .. } => self.invoke(form, kind),
            other => templates::emit(self, other, form.value_type()),
        }
    }

    /// Ends a handler with a conditional branch whose comparison is made.
    pub fn branch(&mut self, form: Form, if_taken: Cond) {
        let (taken, offset) = (self.masm.label(), self.offset);
        self.spill_operands();
        self.masm.jcc(if_taken, taken);
        self.profile(|this, cell| this.masm.inc(S32, cell.plus(offset_of!(Cell, second) as i32)));
        self.offset += form.length();
        self.dispatch(Cached::Nothing);

        self.masm.bind(taken);
        self.offset = offset;
        self.profile(|this, cell| this.masm.inc(S32, cell));
        self.jump(form);
    }

    fn jump(&mut self, form: Form) {
        self.advance_by_offset(form);
        if form.detail == Detail::Backward { self.back_edge() } else { self.dispatch(Cached::Nothing) }
    }

    fn advance_by_offset(&mut self, form: Form) {
        let size = if matches!(form.opcode, op::GOTO_W | op::JSR_W) { S32 } else { S16 };
        self.masm.movsx(S32, size, RCX, self.operand(1));
        self.catch_up();
        self.masm.add(S32, PC, RCX);
    }

    fn back_edge(&mut self) {
        if self.profiling {
            self.masm.sub(S32, METHOD.field(offset_of!(Method, loops_left)), 1);
            self.masm.jcc(Cond::Sign, self.routines.loops_counted);
        }
        self.poll_and_dispatch();
    }

    fn poll_and_dispatch(&mut self) {
        self.masm.poll(self.routines.poll);
        self.dispatch(Cached::Nothing);
    }

    pub fn back_edge_routines(&mut self) {
        let stays = self.masm.label();
        self.masm.bind(self.routines.loops_counted);
        self.call_runtime(RuntimeCall::LoopsCounted);
        self.masm.test(S32, RAX, RAX);
        self.masm.jcc(Cond::Equal, stays);
        self.masm.jmp(RAX);
        self.masm.bind(stays);
        self.poll_and_dispatch();

        self.masm.bind(self.routines.poll);
        self.call_runtime(RuntimeCall::Poll);
        self.dispatch(Cached::Nothing);
    }

    fn switch(&mut self, form: Form) {
        let key = self.pop_register(ValueKind::Int);
        // `case` ends as the position of the chosen case plus 1, or as 0 for the default.
        let (table, case, distance) = (RSI, RCX, RDX);
        self.masm.movzx(S8, table, self.operand(0));
        self.masm.add(S32, table, PC);
        let (default, chosen) = (self.masm.label(), self.masm.label());
        let masm = &mut self.masm;
        if form.opcode == op::TABLESWITCH {
            let (low, high) = (table.at(4), table.at(8));
            masm.cmp(S32, key, high);
            masm.jcc(Cond::Greater, default);
            masm.sub(S32, key, low);
            masm.jcc(Cond::Less, default);
            masm.mov(S32, distance, table.at(12).indexed(key, 2));
            masm.lea(S32, case, key.at(1));
        } else {
            // Narrows `case..case + left` down to the last pair whose key is not above ours.
            let (left, half, middle) = (RDI, R8, R9);
            let pair = |position| table.at(8).indexed(position, 3);
            let found = masm.label();
            masm.zero(case);
            masm.mov(S32, left, table.at(4));
            masm.test(S32, left, left);
            masm.jcc(Cond::Equal, default);
            let narrow = masm.here();
            masm.mov(S32, half, left);
            masm.shr(S32, half, 1);
            masm.jcc(Cond::Equal, found);
            masm.sub(S32, left, half);
            masm.lea(S32, middle, case.at(0).indexed(half, 0));
            masm.cmp(S32, key, pair(middle));
            masm.cmov(Cond::GreaterEqual, S32, case, middle);
            masm.jmp(narrow);
            masm.bind(found);
            masm.cmp(S32, key, pair(case));
            masm.jcc(Cond::NotEqual, default);
            masm.mov(S32, distance, pair(case).plus(4));
            masm.inc(S32, case);
        }
        masm.bind(chosen);
        self.profile(|this, cell: Mem| this.masm.inc(S32, cell.indexed(case, size_of::<Cell>().ilog2() as u8)));
        let backward = self.masm.label();
        self.masm.add(S32, PC, distance);
        self.masm.test(S32, distance, distance);
        self.masm.jcc(Cond::LessEqual, backward);
        self.dispatch(Cached::Nothing);
        self.masm.bind(backward);
        self.back_edge();

        self.masm.bind(default);
        self.masm.zero(case);
        self.masm.mov(S32, distance, table.at(0));
        self.masm.jmp(chosen);
    }
}
