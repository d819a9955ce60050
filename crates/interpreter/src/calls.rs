//! Calls. Each opcode's handler takes the link states that are usual for it; one routine takes all the rest.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::frame;
use rung_abi::link::{Link, LinkState};
use rung_classfile::bytecode::{InvokeKind, op};
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Mem, Reg};
use rung_templates::{LinkOperand, Tier, load_appendix, select_by_state, select_method};

use crate::form::{Cached, Form};
use crate::generator::{Generator, PC};

/// The last argument register, so it is free until the arguments are loaded.
const LINK: Reg = ARGUMENTS[5];
const STATE: Mem = LINK.field(offset_of!(Link, state));
const ARGUMENT_SLOTS: Mem = LINK.field(offset_of!(Link, argument_slots));
const OPCODE: Mem = LINK.field(offset_of!(Link, opcode));
/// Where `rsp` is without the arguments.
const BELOW_ARGUMENTS: Reg = ARGUMENTS[4];

impl Generator<'_> {
    pub fn invoke(&mut self, form: Form, kind: InvokeKind) {
        let usual_states: &[LinkState] = match kind {
            InvokeKind::Static | InvokeKind::Special => &[LinkState::Direct],
            InvokeKind::Virtual => &[LinkState::Virtual, LinkState::Direct],
            InvokeKind::Interface => &[LinkState::Interface],
            InvokeKind::Dynamic => return self.masm.jmp(self.routines.invoke),
        };
        self.locate_link(LINK);
        self.masm.movzx(S8, RCX, ARGUMENT_SLOTS);
        self.masm.cmp(S32, RCX, ARGUMENTS.len() as i32);
        self.masm.jcc(Cond::Above, self.routines.invoke);
        self.find_first_argument();
        for (position, &state) in usual_states.iter().enumerate() {
            let is_last = position + 1 == usual_states.len();
            let other = if is_last { self.routines.invoke } else { self.masm.label() };
            self.masm.cmp(S8, STATE, state as i32);
            self.masm.jcc(Cond::NotEqual, other);
            select_method(self, LinkOperand::At(LINK), state, kind.has_receiver());
            self.masm.copy(R11, BELOW_ARGUMENTS);
            self.load_argument_registers();
            self.masm.copy(RSP, R11);
            self.call_method();
            self.restore_registers();
            self.offset = form.length();
            self.dispatch(match form.value_type() {
                BasicType::Void => Cached::Nothing,
                BasicType::Long => Cached::Long,
                _ => Cached::Word,
            });
            if !is_last {
                self.masm.bind(other);
            }
        }
    }

    /// `rcx` is the number of argument slots.
    fn find_first_argument(&mut self) {
        self.masm.lea(S64, BELOW_ARGUMENTS, RSP.at(0).indexed(RCX, 3));
        self.masm.mov(S64, ARGUMENTS[0], BELOW_ARGUMENTS.at(-8));
    }

    /// Loads the slots after the first from below `r11`. Loading garbage costs less than counting.
    fn load_argument_registers(&mut self) {
        for (slot, &register) in ARGUMENTS.iter().enumerate().skip(1) {
            self.masm.mov(S64, register, R11.at(-8 - 8 * slot as i32));
        }
    }

    fn call_method(&mut self) {
        self.masm.mov(S64, RBP.at(frame::BYTECODE), PC);
        self.masm.call_method();
        self.call_returns.push(self.masm.here());
    }

    /// Emits `Routines::invoke`, and returns `resume_after_call`.
    pub fn general_invoke(&mut self) -> Label {
        self.operands = Default::default();
        self.masm.bind(self.routines.invoke);
        self.resolve(LinkOperand::At(LINK));
        self.masm.movzx(S8, RCX, ARGUMENT_SLOTS);
        self.find_first_argument();
        self.select_for_any_call();

        // Every call here passes one more slot, so that its size is known afterwards whether or not it had an appendix.
        let masm = &mut self.masm;
        let copied = masm.label();
        load_appendix(masm, LinkOperand::At(LINK), R10);
        masm.push(R10);

        // Stack arguments lie in the opposite order to operands.
        masm.copy(R10, RSP);
        let next = masm.here();
        masm.sub(S32, RCX, 1);
        masm.cmp(S32, RCX, ARGUMENTS.len() as i32 - 1);
        masm.jcc(Cond::Less, copied);
        masm.push(R10.at(0));
        masm.add(S64, R10, 8);
        masm.jmp(next);
        masm.bind(copied);
        masm.copy(R11, BELOW_ARGUMENTS);
        masm.mov(S64, ARGUMENTS[0], R11.at(-8));
        self.load_argument_registers();
        self.call_method();

        self.restore_registers();
        self.locate_link(LINK);
        let masm = &mut self.masm;
        masm.zero(RDX);
        masm.movzx(S8, RCX, ARGUMENT_SLOTS);
        masm.lea(S64, RSP, RSP.at(8).indexed(RCX, 3));
        masm.sub(S32, RCX, ARGUMENTS.len() as i32 - 1);
        masm.cmov(Cond::Greater, S32, RDX, RCX);
        masm.lea(S64, RSP, RSP.at(0).indexed(RDX, 3));
        self.after_any_call()
    }

    fn select_for_any_call(&mut self) {
        let (no_receiver, selected) = (self.masm.label(), self.masm.label());
        for opcode in [op::INVOKEDYNAMIC, op::INVOKESTATIC] {
            self.masm.cmp(S8, OPCODE, i32::from(opcode as i8));
            self.masm.jcc(Cond::Equal, no_receiver);
        }
        select_by_state(self, LINK);
        self.masm.jmp(selected);
        self.masm.bind(no_receiver);
        select_method(self, LinkOperand::At(LINK), LinkState::Direct, false);
        self.masm.bind(selected);
    }

    fn after_any_call(&mut self) -> Label {
        let entry = self.masm.here();
        self.call_returns.push(entry);
        self.restore_registers();
        self.locate_link(LINK);
        let masm = &mut self.masm;
        let (void, long) = (masm.label(), masm.label());
        masm.lea(S32, RCX, PC.at(Form::plain(op::INVOKEINTERFACE).length()));
        masm.add(S32, PC, Form::plain(op::INVOKEVIRTUAL).length());
        masm.cmp(S8, OPCODE, i32::from(op::INVOKEINTERFACE as i8));
        masm.cmov(Cond::AboveEqual, S32, PC, RCX);
        for (value_type, label) in [(BasicType::Void, void), (BasicType::Long, long), (BasicType::Double, long)] {
            masm.cmp(S8, LINK.field(offset_of!(Link, value_type)), value_type as i32);
            masm.jcc(Cond::Equal, label);
        }
        self.dispatch(Cached::Word);
        self.masm.bind(void);
        self.dispatch(Cached::Nothing);
        self.masm.bind(long);
        self.dispatch(Cached::Long);
        entry
    }
}
