//! The interpreter as a [`Tier`]: operands that a handler holds in registers, above those on the machine stack.

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::frame;
use rung_abi::link::{Link, LinkState};
use rung_abi::method::Method;
use rung_abi::profile::{Cell, INDEX_SPAN, IndexEntry};
use rung_abi::stubs::SharedStubs;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Masm, Mem, Operand, Precision, Reg, Xmm};
use rung_templates::{LinkOperand, Tier, pass_operands};
use smallvec::SmallVec;

use crate::form::Cached;
use crate::generator::{Generator, LINKS, METHOD, PC};

const REGISTERS: [Reg; 7] = [RAX, RCX, RDX, RSI, RDI, R8, R9];

#[derive(Clone, Copy)]
struct Held {
    kind: ValueKind,
    /// A general or a vector register.
    place: Operand,
}

impl Held {
    fn precision(self) -> Precision {
        if self.kind.slots() == 2 { Precision::Double } else { Precision::Single }
    }

    /// Changes `R11`, but not the flags.
    fn spill(self, masm: &mut Masm) {
        let register = match self.place {
            Operand::Reg(register) => register,
            place => {
                masm.fmov(self.precision(), R11, place);
                R11
            }
        };
        (0..self.kind.slots()).for_each(|_| masm.push(register));
    }

    fn fill(self, masm: &mut Masm) {
        let register = if let Operand::Reg(register) = self.place { register } else { R11 };
        (0..self.kind.slots()).for_each(|_| masm.pop(register));
        if register == R11 {
            masm.fmov(self.precision(), self.place, R11);
        }
    }
}

#[derive(Default)]
pub struct Operands {
    held: SmallVec<[Held; 4]>,
    /// The registers that the current instruction was given.
    reserved: SmallVec<[Operand; 8]>,
}

impl Operands {
    fn is_held(&self, place: Operand) -> bool {
        self.held.iter().any(|held| held.place == place)
    }

    fn reserve_one_of<T: Copy + Into<Operand>>(&mut self, mut candidates: impl Iterator<Item = T>) -> T {
        let is_free = |&place: &T| !self.reserved.contains(&place.into()) && !self.is_held(place.into());
        let place = candidates.find(is_free).expect("no run of instructions needs every register");
        self.reserved.push(place.into());
        place
    }

    pub fn end_instruction(&mut self) {
        self.reserved.clear();
    }
}

impl Generator<'_> {
    /// Emits a handler's entry for each state of the cache; they all end up in the state that it wants.
    pub fn enter_handler(&mut self, wanted: Cached) -> [Label; 4] {
        let mut entries = [self.routines.unreachable; 4];
        let masm = &mut self.masm;
        let mut enter = |masm: &mut Masm, cached: Cached| entries[cached as usize] = masm.here();
        self.operands = Operands::default();
        if wanted == Cached::Nothing {
            enter(masm, Cached::Double);
            masm.fmov(Precision::Double, RAX, XMM0);
            for cached in [Cached::Long, Cached::Word] {
                enter(masm, cached);
                masm.push(RAX);
            }
            enter(masm, Cached::Nothing);
            return entries;
        }
        enter(masm, Cached::Nothing);
        let mut top =
            Held { kind: if wanted == Cached::Word { ValueKind::Int } else { ValueKind::Long }, place: RAX.into() };
        top.fill(masm);
        if wanted == Cached::Double {
            enter(masm, Cached::Long);
            masm.fmov(Precision::Double, XMM0, RAX);
            top = Held { kind: ValueKind::Double, place: XMM0.into() };
        }
        enter(masm, wanted);
        self.operands.held.push(top);
        entries
    }

    /// Moves all operands to the machine stack. Leaves the flags alone.
    pub fn spill_operands(&mut self) {
        self.operands.held.drain(..).for_each(|held| held.spill(&mut self.masm));
    }

    /// Moves all operands but the top one to the machine stack, and that one to where handlers expect it.
    pub fn cache_top(&mut self) -> Cached {
        let Some(top) = self.operands.held.pop() else { return Cached::Nothing };
        self.spill_operands();
        match top.place {
            Operand::Xmm(_) if top.kind == ValueKind::Double => {
                self.masm.fmov(Precision::Double, XMM0, top.place);
                return Cached::Double;
            }
            Operand::Reg(register) => self.masm.copy(RAX, register),
            _ => self.masm.fmov(Precision::Single, RAX, top.place),
        }
        if top.kind.slots() == 2 { Cached::Long } else { Cached::Word }
    }

    /// Puts the address of the current instruction's link, resolved or not, in `link`.
    pub fn locate_link(&mut self, link: Reg) {
        self.masm.movzx(if self.has_short_link { S8 } else { S16 }, link, self.operand(1));
        self.masm.shl(S32, link, size_of::<Link>().ilog2() as i32);
        self.masm.add(S32, link, LINKS);
    }

    pub fn find_cell_routine(&mut self) {
        let masm = &mut self.masm;
        masm.bind(self.routines.find_cell);
        masm.push(RCX);
        masm.mov(S32, RCX, PC);
        masm.sub(S32, RCX, METHOD.field(offset_of!(Method, code)));
        masm.mov(S32, R11, RCX);
        masm.shr(S32, R11, INDEX_SPAN.ilog2() as i32);
        masm.mov(S32, R10, METHOD.field(offset_of!(Method, profile)));
        masm.lea(S32, R10, R10.at(0).indexed(R11, size_of::<IndexEntry>().ilog2() as u8));
        masm.mov(S32, R11, -1);
        masm.shl(S32, R11, RCX);
        masm.not(S32, R11);
        masm.and(S32, R11, R10.field(offset_of!(IndexEntry, owners)));
        masm.popcnt(S32, R11, R11);
        masm.shl(S32, R11, size_of::<Cell>().ilog2() as i32);
        masm.add(S32, R11, R10.field(offset_of!(IndexEntry, first_cell)));
        masm.pop(RCX);
        masm.ret();
    }
}

impl Tier for Generator<'_> {
    fn masm(&mut self) -> &mut Masm {
        &mut self.masm
    }

    fn masm_and_stubs(&mut self) -> (&mut Masm, &SharedStubs) {
        (&mut self.masm, self.stubs)
    }

    fn pop(&mut self, kind: ValueKind) -> Operand {
        if let Some(top) = self.operands.held.pop() {
            self.operands.reserved.push(top.place);
            return top.place;
        }
        if kind == ValueKind::Double {
            let register = self.float_temp();
            self.masm.fmov(Precision::Double, register, RSP.at(8));
            self.masm.lea(S64, RSP, RSP.at(16));
            return register.into();
        }
        let top = Held { kind, place: self.temp().into() };
        top.fill(&mut self.masm);
        top.place
    }

    fn pop_index(&mut self) -> Operand {
        let index = self.pop(ValueKind::Int);
        self.masm.mov(S32, index, index);
        index
    }

    fn peek(&mut self, kind: ValueKind) -> Reg {
        let top = self.pop_register(kind);
        self.push(kind, top);
        top
    }

    fn constant_on_top(&self, _: ValueKind) -> Option<i32> {
        None
    }

    fn push(&mut self, kind: ValueKind, value: impl Into<Operand>) {
        let place = match value.into() {
            register @ (Operand::Reg(_) | Operand::Xmm(_)) => register,
            other => self.in_register(kind, other).into(),
        };
        self.operands.held.push(Held { kind, place });
    }

    fn push_constant(&mut self, kind: ValueKind, bits: i64) {
        let register = self.temp();
        self.masm.mov_imm64(register, bits);
        self.push(kind, register);
    }

    fn temp(&mut self) -> Reg {
        self.operands.reserve_one_of(REGISTERS.into_iter())
    }

    fn float_temp(&mut self) -> Xmm {
        self.operands.reserve_one_of((0..8).map(Xmm::new))
    }

    fn claim(&mut self, registers: &[Reg]) {
        self.operands.reserved.extend(registers.iter().map(|&register| Operand::from(register)));
        for position in 0..self.operands.held.len() {
            if let Operand::Reg(old) = self.operands.held[position].place
                && registers.contains(&old)
            {
                let new = self.temp();
                self.masm.copy(new, old);
                self.operands.held[position].place = new.into();
            }
        }
    }

    fn destination(&mut self, reuse: Operand, keep: Operand) -> Reg {
        let is_spare = |register: Reg| !self.operands.is_held(register.into()) && keep != register.into();
        match reuse {
            Operand::Reg(register) if is_spare(register) => register,
            _ => self.temp(),
        }
    }

    fn float_destination(&mut self, reuse: Operand, keep: Operand) -> Xmm {
        match reuse {
            Operand::Xmm(register) if reuse != keep && !self.operands.is_held(reuse) => register,
            _ => self.float_temp(),
        }
    }

    fn reuse_cost(&self, operand: Operand) -> u8 {
        u8::from(!matches!(operand, Operand::Reg(RAX) | Operand::Xmm(XMM0)))
    }

    fn null_check(&mut self, _: Reg) {
        debug_assert_eq!(self.offset, 0, "a fault is blamed on the instruction at PC");
    }

    fn throw(&mut self, call: RuntimeCall, operands: &[Operand]) -> Label {
        // The routine never returns, so it can be jumped to.
        let routine = self.runtime(call);
        if operands.is_empty() {
            return routine;
        }
        let operands = SmallVec::<[Operand; 3]>::from(operands);
        self.masm.defer(move |masm| {
            pass_operands(masm, &operands);
            masm.jmp(routine);
        })
    }

    fn slow_path(&mut self, call: RuntimeCall, operands: &[Operand], result: Option<Reg>, resume: Label) -> Label {
        debug_assert_eq!(self.offset, 0, "the runtime looks at the instruction at PC");
        let (routine, held) = (self.runtime(call), self.operands.held.clone());
        let operands = SmallVec::<[Operand; 3]>::from(operands);
        self.masm.defer(move |masm| {
            held.iter().for_each(|held| held.spill(masm));
            pass_operands(masm, &operands);
            masm.call(routine);
            if let Some(result) = result {
                masm.copy(result, RAX);
            }
            held.iter().rev().for_each(|held| held.fill(masm));
            masm.jmp(resume);
        })
    }

    fn unwind(&mut self) {
        self.masm.mov(S64, RBP.at(frame::BYTECODE), PC);
        self.masm.call(self.stubs.unwind);
        self.masm.ud2();
    }

    fn unresolved_link(&mut self) -> LinkOperand {
        LinkOperand::At(self.temp())
    }

    fn resolve(&mut self, link: LinkOperand) {
        let LinkOperand::At(link) = link else { return };
        let resolved = self.masm.label();
        let resolve = self.slow_path(RuntimeCall::ResolveLink, &[], Some(link), resolved);
        self.locate_link(link);
        self.masm.cmp(S8, link.field(offset_of!(Link, state)), LinkState::Unresolved as i32);
        self.masm.jcc(Cond::Equal, resolve);
        self.masm.bind(resolved);
    }

    fn is_profiling(&self) -> bool {
        self.profiling
    }

    fn profile(&mut self, record: impl FnOnce(&mut Self, Mem)) {
        if !self.profiling {
            return;
        }
        self.catch_up();
        let cold = self.masm.label();
        self.masm.cmp(S32, METHOD.field(offset_of!(Method, profile)), 0);
        self.masm.jcc(Cond::Equal, cold);
        self.masm.call(self.routines.find_cell);
        record(self, R11.at(0));
        self.masm.bind(cold);
    }
}
