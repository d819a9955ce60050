//! The baseline compiler as a [`Tier`].

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::link::{Link, LinkState};
use rung_abi::stubs::SharedStubs;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Masm, Mem, Operand, Reg, Xmm};
use rung_templates::{LinkOperand, Tier, pass_operands};
use smallvec::SmallVec;

use crate::compiler::{Compiler, CurrentLink, SiteKind};
use crate::state::{Bank, Entry, Register, Value, address_of};

impl Compiler<'_> {
    pub fn push_value(&mut self, kind: ValueKind, value: Value) {
        self.state.stack.push(Entry { value, is_traced: kind == ValueKind::Reference });
        if kind.slots() == 2 {
            self.state.stack.push(Entry::NOTHING);
        }
    }

    /// Pops an operand without loading it. A register that it is in is reserved.
    pub fn pop_value(&mut self, kind: ValueKind) -> Value {
        let depth = self.state.stack.len() - kind.slots();
        let mut value = self.state.stack[depth].value;
        if value == Value::InSlot(self.state.max_locals + depth as u32) {
            value = self.state.nearest(value);
        }
        if let Value::InRegister(register) = value {
            self.reserve(register);
        }
        self.state.truncate(depth);
        value
    }

    /// Reserves a general register with the one-slot operand at `position`, which stays on the stack.
    pub fn operand_in_register(&mut self, position: usize, kind: ValueKind) -> Reg {
        let register = match self.state.stack[position].value {
            Value::InRegister(register) => self.reserve(register),
            Value::InSlot(slot) => self.fetch(slot, kind),
            constant => {
                let register = self.acquire(Bank::General);
                constant.read_into(&mut self.masm, register, false);
                self.state.stack[position].value = Value::InRegister(register);
                register
            }
        };
        register.as_general()
    }
}

impl Tier for Compiler<'_> {
    fn masm(&mut self) -> &mut Masm {
        &mut self.masm
    }

    fn masm_and_stubs(&mut self) -> (&mut Masm, &SharedStubs) {
        (&mut self.masm, self.stubs)
    }

    fn pop(&mut self, kind: ValueKind) -> Operand {
        match self.pop_value(kind) {
            Value::InRegister(register) => register.into(),
            Value::InSlot(slot) if slot == self.state.next_slot() => address_of(slot).into(),
            Value::InSlot(slot) => self.fetch(slot, kind).into(),
            Value::Constant(bits) => match i32::try_from(bits) {
                Ok(immediate) if Bank::of(kind) == Bank::General => immediate.into(),
                _ => self.masm.constant(bits as u64).into(),
            },
            Value::Nothing => unreachable!("verified code does not pop half a value"),
        }
    }

    fn pop_index(&mut self) -> Operand {
        let index = self.pop(ValueKind::Int);
        if let Some(register) = Register::of(index).filter(|&register| !self.state.cache.ints.contains(register)) {
            self.masm.mov(S32, index, index);
            self.state.cache.ints.set(register, true);
        }
        index
    }

    fn peek(&mut self, kind: ValueKind) -> Reg {
        self.operand_in_register(self.state.stack.len() - 1, kind)
    }

    fn constant_on_top(&self, kind: ValueKind) -> Option<i32> {
        let Value::Constant(bits) = self.state.stack[self.state.stack.len() - kind.slots()].value else { return None };
        bits.try_into().ok()
    }

    fn push(&mut self, kind: ValueKind, value: impl Into<Operand>) {
        let register = Register::of(value.into()).expect("templates leave results in registers");
        self.state.cache.ints.set(register, kind == ValueKind::Int);
        self.state.cache.not_null.set(register, false);
        self.push_value(kind, Value::InRegister(register));
    }

    fn push_constant(&mut self, kind: ValueKind, bits: i64) {
        self.push_value(kind, Value::Constant(if kind == ValueKind::Int { (bits as i32).into() } else { bits }));
    }

    fn temp(&mut self) -> Reg {
        self.acquire(Bank::General).as_general()
    }

    fn float_temp(&mut self) -> Xmm {
        self.acquire(Bank::Float).as_float()
    }

    fn claim(&mut self, registers: &[Reg]) {
        let registers = registers.iter().map(|&register| Register::general(register));
        registers.clone().for_each(|register| self.reserved.set(register, true));
        registers.for_each(|register| _ = self.vacate(register));
    }

    fn destination(&mut self, reuse: Operand, keep: Operand) -> Reg {
        self.result_register(Bank::General, reuse, keep).as_general()
    }

    fn float_destination(&mut self, reuse: Operand, keep: Operand) -> Xmm {
        self.result_register(Bank::Float, reuse, keep).as_float()
    }

    fn reuse_cost(&self, operand: Operand) -> u8 {
        match Register::of(operand) {
            Some(register) if self.register_of_next_store() == Some(register) => 0,
            Some(register) if self.is_spare(register) => 1,
            Some(_) => 2,
            None => 3 + u8::from(matches!(operand, Operand::Imm(_))),
        }
    }

    fn null_check(&mut self, object: Reg) {
        if self.state.cache.not_null.contains(Register::general(object)) {
            return;
        }
        if let Some(fallback) = self.fallback() {
            self.masm.test(S64, object, object);
            self.masm.jcc(Cond::Equal, fallback);
        } else {
            let access = self.site(SiteKind::Fault);
            self.masm.bind(access);
        }
        self.state.cache.not_null.set(Register::general(object), true);
    }

    fn throw(&mut self, call: RuntimeCall, operands: &[Operand]) -> Label {
        if let Some(fallback) = self.fallback() {
            return fallback;
        }
        let (stub, site) = (self.stubs.runtime[call as usize], self.site(SiteKind::RuntimeCall));
        let operands = SmallVec::<[Operand; 3]>::from(operands);
        self.masm.defer(move |masm| {
            pass_operands(masm, &operands);
            masm.call(stub);
            masm.bind(site);
            masm.ud2();
        })
    }

    fn slow_path(&mut self, call: RuntimeCall, operands: &[Operand], result: Option<Reg>, resume: Label) -> Label {
        if let Some(fallback) = self.fallback() {
            return fallback;
        }
        let (stub, site) = (self.stubs.runtime[call as usize], self.site(SiteKind::RuntimeCall));
        let (state, operands) = (self.state.clone(), SmallVec::<[Operand; 3]>::from(operands));
        self.masm.defer(move |masm| {
            state.save(masm);
            pass_operands(masm, &operands);
            masm.call(stub);
            masm.bind(site);
            if let Some(result) = result {
                masm.copy(result, RAX);
            }
            state.restore(masm);
            masm.jmp(resume);
        })
    }

    fn unwind(&mut self) {
        self.masm.call(self.stubs.unwind);
        let site = self.site(SiteKind::RuntimeCall);
        self.masm.bind(site);
        self.masm.ud2();
    }

    fn unresolved_link(&mut self) -> LinkOperand {
        match self.link {
            CurrentLink::Resolved(link) => LinkOperand::Known(link),
            _ => LinkOperand::At(self.temp()),
        }
    }

    fn resolve(&mut self, link: LinkOperand) {
        let (LinkOperand::At(register), CurrentLink::Unresolved(link)) = (link, self.link) else { return };
        let resolved = self.masm.label();
        let resolve = self.slow_path(RuntimeCall::ResolveLink, &[], Some(register), resolved);
        self.masm.mov(S32, register, link.address() as i32);
        self.masm.cmp(S8, register.field(offset_of!(Link, state)), LinkState::Unresolved as i32);
        self.masm.jcc(Cond::Equal, resolve);
        self.masm.bind(resolved);
    }

    fn is_profiling(&self) -> bool {
        self.cell.is_some()
    }

    fn profile(&mut self, record: impl FnOnce(&mut Self, Mem)) {
        if let Some(cell) = self.cell {
            record(self, cell);
        }
    }
}
