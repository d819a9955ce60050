//! Puts the interpreter together, and holds what all of its parts use.

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::frame;
use rung_abi::method::Method;
use rung_abi::stubs::{InterpreterStubs, SharedStubs};
use rung_masm::registers::*;
use rung_masm::{Environment, Label, Masm, Mem, Reg};

use crate::form::Cached;
use crate::operands::Operands;
use crate::outline::Outline;
use crate::patterns::PATTERNS;

/// The address of the current instruction, less [`Generator::offset`].
pub const PC: Reg = RBX;
/// `Method::handler_base`
pub const HANDLERS: Reg = R12;
pub const METHOD: Reg = R13;
pub const LINKS: Reg = R14;

/// Code that many handlers go to. All operands are on the machine stack there, and `PC` is exact.
#[derive(Clone, Copy)]
pub struct Routines {
    /// Dispatches, after a backward branch whose poll failed.
    pub poll: Label,
    /// Dispatches, after a backward branch that used up `Method::loops_left`.
    pub loops_counted: Label,
    /// Makes any call that its handler has no fast path for.
    pub invoke: Label,
    /// Called: leaves the address of the current instruction's profile cell in `R11`, and changes only `R10` besides.
    pub find_cell: Label,
    pub unreachable: Label,
}

pub struct Generator<'a> {
    pub masm: Masm,
    pub stubs: &'a SharedStubs,
    pub profiling: bool,
    pub routines: Routines,
    /// By `Cached as usize`.
    pub tables: [Label; 4],
    pub call_returns: Vec<Label>,
    runtime_calls: [Option<Label>; RuntimeCall::ALL.len()],
    /// How far the instruction that is being emitted lies beyond `PC`.
    pub offset: i32,
    /// Whether that instruction's link index has one byte.
    pub has_short_link: bool,
    pub operands: Operands,
}

impl<'a> Generator<'a> {
    pub fn new(environment: &'a Environment, profiling: bool) -> Self {
        let mut masm = Masm::new(environment.cpu);
        let [poll, loops_counted, invoke, find_cell, unreachable] = [(); 5].map(|()| masm.label());
        Self {
            stubs: &environment.stubs,
            profiling,
            routines: Routines { poll, loops_counted, invoke, find_cell, unreachable },
            tables: Cached::ALL.map(|_| masm.label()),
            masm,
            call_returns: Vec::new(),
            runtime_calls: [None; RuntimeCall::ALL.len()],
            offset: 0,
            has_short_link: false,
            operands: Operands::default(),
        }
    }

    pub fn run(mut self, address: u32) -> (Vec<u8>, (InterpreterStubs, Outline)) {
        let handlers: Vec<_> = PATTERNS.all.iter().map(|pattern| self.handler(pattern)).collect();
        self.offset = 0;
        let method_entries = self.masm.here();
        let entries = self.method_entries();
        let routines = self.masm.here();
        self.back_edge_routines();
        let resume_after_call = self.general_invoke();
        let [resume, resume_throwing, handler, null_fault] = self.resumptions();
        self.find_cell_routine();
        self.runtime_call_routines();
        self.masm.bind(self.routines.unreachable);
        self.masm.ud2();

        self.masm.align(8);
        for (cached, table) in self.tables.into_iter().enumerate() {
            self.masm.bind(table);
            handlers.iter().for_each(|entries| self.masm.data_label64(entries[cached]));
        }

        let code = self.masm.finish();
        let at = |label| address + code.offset_of(label);
        let stubs = InterpreterStubs {
            code: address..address + code.len() as u32,
            entries: entries.map(|labels| labels.map(at)),
            call_returns: self.call_returns.into_iter().map(at).collect(),
            resume: at(resume),
            resume_after_call: at(resume_after_call),
            resume_throwing: at(resume_throwing),
            handler: at(handler),
            null_fault: at(null_fault),
        };
        let handlers = handlers.iter().filter_map(|entries| entries.map(at).into_iter().min()).collect();
        let outline = Outline { handlers, method_entries: at(method_entries), routines: at(routines) };
        (code.placed_at(address), (stubs, outline))
    }

    /// A byte of the instruction that is being emitted.
    pub fn operand(&self, position: i32) -> Mem {
        PC.at(self.offset + position)
    }

    /// Makes `PC` exact. Leaves the flags alone.
    pub fn catch_up(&mut self) {
        if self.offset != 0 {
            self.masm.lea(S32, PC, PC.at(self.offset));
            self.offset = 0;
        }
    }

    /// Goes to the handler of the instruction at [`Self::offset`].
    pub fn dispatch(&mut self, cached: Cached) {
        self.masm.movzx(S16, RCX, HANDLERS.at(2 * self.offset).indexed(PC, 1));
        self.catch_up();
        self.masm.jmp(Mem::label(self.tables[cached as usize]).indexed(RCX, 3));
    }

    /// Loads the interpreter's registers from the frame.
    pub fn restore_registers(&mut self) {
        self.masm.mov(S64, METHOD, RBP.at(frame::METHOD));
        self.masm.mov(S32, PC, RBP.at(frame::BYTECODE));
        self.load_method_registers();
    }

    pub fn load_method_registers(&mut self) {
        self.masm.mov(S64, HANDLERS, METHOD.field(offset_of!(Method, handler_base)));
        self.masm.mov(S32, LINKS, METHOD.field(offset_of!(Method, links)));
    }

    /// A subroutine that makes `call` for the instruction at `PC`, and keeps the interpreter's registers.
    pub fn runtime(&mut self, call: RuntimeCall) -> Label {
        *self.runtime_calls[call as usize].get_or_insert_with(|| self.masm.label())
    }

    pub fn call_runtime(&mut self, call: RuntimeCall) {
        let routine = self.runtime(call);
        self.masm.call(routine);
    }

    fn runtime_call_routines(&mut self) {
        for (routine, stub) in self.runtime_calls.into_iter().zip(self.stubs.runtime) {
            let Some(routine) = routine else { continue };
            self.masm.bind(routine);
            self.masm.mov(S64, RBP.at(frame::BYTECODE), PC);
            self.masm.call(stub);
            self.restore_registers();
            self.masm.ret();
        }
    }
}
