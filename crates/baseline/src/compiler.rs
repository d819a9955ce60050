//! The pass over a method: its prologue, then each instruction in turn.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::atomic::Ordering;

use rung_abi::calls::RuntimeCall;
use rung_abi::code::{BaselineSite, BaselineTables, Origins};
use rung_abi::link::{Link, Resolved};
use rung_abi::method::Method;
use rung_abi::stubs::SharedStubs;
use rung_abi::{BasicType, Low, frame};
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Instruction, Operation};
use rung_classfile::flow::BlockId;
use rung_masm::registers::*;
use rung_masm::{Cond, Environment, Label, Masm, Mem};
use rung_templates::{self as templates, Tier};

use crate::condition::Test;
use crate::control::BlockEntry;
use crate::inline::{Inlining, RealCall};
use crate::loops::{Loop, last_blocks};
use crate::metadata::Prepared;
use crate::plan::Plan;
use crate::state::{Bank, Cache, Register, RegisterSet, Slot, State, Value, address_of};
use crate::{Input, Output};

/// A frame up to this size fits in the stack's reserve, so it may be made before the check, or without one in a leaf.
const SMALL_FRAME_BYTES: i32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum SiteKind {
    JavaCall,
    RuntimeCall,
    /// The label is at an instruction that may touch the null guard.
    Fault,
}

#[derive(Clone, Copy)]
pub enum CurrentLink {
    None,
    Resolved(Resolved),
    Unresolved(Low<Link>),
}

impl CurrentLink {
    pub fn of(link: Option<Low<Link>>) -> Self {
        link.map_or(Self::None, |link| link.resolved().map_or(Self::Unresolved(link), Self::Resolved))
    }
}

pub struct Compiler<'a> {
    pub input: &'a Input<'a>,
    pub stubs: &'a SharedStubs,
    pub prepared: Prepared,
    pub masm: Masm,
    frame_bytes: i32,
    /// The calls to inline, in the order of their bcis.
    plans: VecDeque<(u32, Plan)>,

    pub block: BlockId,
    pub bci: u32,
    pub link: CurrentLink,
    /// The current instruction's profile cell, if it is to be filled.
    pub cell: Option<Mem>,
    /// The local that the next instruction stores the current one's result in.
    pub next_store: Option<(Slot, Bank)>,
    pub inlining: Option<Inlining>,

    pub state: State,
    pub reserved: RegisterSet,
    pub last_used: [u32; Register::COUNT],
    pub clock: u32,
    /// Whether an operand ever had to make way for lack of registers.
    pub has_moved_operands: bool,
    /// The enclosing loops, innermost last.
    pub loops: Vec<Loop>,
    pub no_homes: Cache,

    pub blocks: Vec<BlockEntry>,
    pub real_calls: Vec<RealCall>,
    pub select_routine: Option<Label>,
    sites: Vec<(Label, u16, SiteKind)>,
    pub loop_entries: Vec<(u16, Label)>,
    pub handlers: Vec<(u16, Label)>,
    origins: Vec<(Label, bool, Option<u16>)>,
}

pub fn compile<'a>(environment: &'a Environment, input: &'a Input<'a>) -> Output {
    let mut compiler = Compiler::new(environment, input);
    let may_be_frameless = !input.is_synchronized && !input.code.has_handlers();
    if let Some(plan) = may_be_frameless.then(|| Plan::for_self(input)).flatten() {
        match compiler.frameless_entry(&plan) {
            Some(false) => return compiler.finish(),
            Some(true) => {}
            None => compiler = Compiler::new(environment, input),
        }
    }
    compiler.framed_method();
    compiler.finish()
}

impl<'a> Compiler<'a> {
    fn new(environment: &'a Environment, input: &'a Input<'a>) -> Self {
        let mut masm = Masm::new(environment.cpu);
        let origins = input.origins.then(|| (masm.here(), true, Some(0))).into_iter().collect();
        let unreached = |_| BlockEntry { label: masm.label(), cache: None, loop_header: None };
        Self {
            input,
            stubs: &environment.stubs,
            prepared: Prepared::of(input.method).expect("a method is prepared before it is compiled"),
            blocks: input.flow.blocks().ids().map(unreached).collect(),
            masm,
            frame_bytes: 0,
            plans: VecDeque::new(),
            block: BlockId::ENTRY,
            bci: 0,
            link: CurrentLink::None,
            cell: None,
            next_store: None,
            inlining: None,
            state: State { max_locals: input.method.max_locals.into(), ..State::default() },
            reserved: RegisterSet::default(),
            last_used: [0; Register::COUNT],
            clock: 0,
            has_moved_operands: false,
            loops: Vec::new(),
            no_homes: Cache::default(),
            real_calls: Vec::new(),
            select_routine: None,
            sites: Vec::new(),
            loop_entries: Vec::new(),
            handlers: Vec::new(),
            origins,
        }
    }

    /// A label, for the caller to bind, at which Rust may see the frame at the current instruction.
    pub fn site(&mut self, kind: SiteKind) -> Label {
        let label = self.masm.label();
        self.sites.push((label, self.bci as u16, kind));
        label
    }

    /// Where `rsp` points throughout the method.
    pub fn frame_bottom(&self) -> Mem {
        RBP.at(-self.frame_bytes)
    }

    fn reachable_blocks(&self) -> impl Iterator<Item = BlockId> + use<'a> {
        let blocks = self.input.flow.blocks();
        blocks.ids().filter(|&block| blocks[block].is_reachable)
    }

    fn framed_method(&mut self) {
        let is_leaf = self.plan_calls();
        let inlined_slots = self.plans.iter().map(|(_, plan)| plan.slots).max().unwrap_or(0);
        let code = &self.input.code;
        let slots = usize::from(code.max_locals) + usize::from(code.max_stack) + inlined_slots;
        self.frame_bytes = frame::frame_bytes(slots) as i32;
        self.prologue(is_leaf);

        let last_blocks = last_blocks(self.input.flow.blocks());
        for block in self.reachable_blocks() {
            self.begin_block(block, last_blocks[block.index()]);
            self.block_body(block);
        }
        self.mark_origin(true, None);
        self.emit_real_calls();
        self.emit_select_routine();
    }

    /// Tells whether the method has no calls at all.
    fn plan_calls(&mut self) -> bool {
        let mut is_leaf = true;
        for call in self.reachable_blocks().flat_map(|block| self.input.flow.instructions(block)) {
            let Operation::Invoke { .. } = call.operation else { continue };
            is_leaf = false;
            let plan = |link: Low<Link>| Plan::for_call(self.input, link.resolved()?, link.argument_slots.into());
            if let Some(plan) = self.prepared.link(&call).and_then(plan) {
                self.plans.push_back((call.bci, plan));
            }
        }
        is_leaf
    }

    fn prologue(&mut self, is_leaf: bool) {
        let method = self.input.method;
        self.state = State { max_locals: self.state.max_locals, ..State::default() };
        self.reserved = RegisterSet::default();
        let is_small = self.frame_bytes <= SMALL_FRAME_BYTES;
        let first_bytes =
            if is_small { self.frame_bytes } else { frame::frame_bytes(method.argument_slots.into()) as i32 };
        self.masm.enter();
        self.masm.sub(S64, RSP, first_bytes);
        self.store_arguments();

        if !(is_leaf && is_small) {
            let (checked, lowest) = (self.masm.label(), if is_small { RSP } else { R10 });
            let slow = self.slow_path(RuntimeCall::StackCheck, &[lowest.into()], None, checked);
            if !is_small {
                self.masm.lea(S64, lowest, self.frame_bottom());
            }
            self.masm.check_stack(lowest, slow);
            self.masm.bind(checked);
            if !is_small {
                self.masm.lea(S64, RSP, self.frame_bottom());
            }
        }
        if self.input.is_synchronized {
            templates::lock_method(self);
        }
        if self.input.profile {
            let counted = self.masm.label();
            let report = self.slow_path(RuntimeCall::CallsCounted, &[], None, counted);
            self.masm.sub(S32, self.method_field(offset_of!(Method, calls_left)), 1);
            self.masm.jcc(Cond::Sign, report);
            self.masm.bind(counted);
        }
        self.blocks[0].cache = Some(self.state.cache);
    }

    fn store_arguments(&mut self) {
        let method = self.input.method;
        let live = self.input.flow.live_in(BlockId::ENTRY);
        for slot in live.iter().take_while(|&slot| slot < method.argument_slots.into()) {
            if let Some(&register) = ARGUMENTS.get(slot) {
                self.masm.mov(S64, address_of(slot as Slot), register);
                self.state.cache.note_copy(Register::general(register), slot as Slot);
            } else {
                self.masm.mov(S64, R11, RBP.at(frame::STACK_ARGUMENTS + 8 * (slot - ARGUMENTS.len()) as i32));
                self.masm.mov(S64, address_of(slot as Slot), R11);
            }
        }
        self.state.cache.not_null.set(Register::general(ARGUMENTS[0]), !method.is_static);
        if self.input.is_synchronized {
            let lock = if method.is_static { R11 } else { ARGUMENTS[0] };
            if method.is_static {
                self.masm.mov(S64, lock, Mem::absolute(method.class.mirror.load(Ordering::Relaxed)));
            }
            self.masm.mov(S64, RBP.at(frame::LOCK), lock);
        }
    }

    fn block_body(&mut self, block: BlockId) {
        let mut instructions = self.input.flow.instructions(block).peekable();
        self.mark_origin(true, instructions.peek().map(|first| first.bci));
        while let Some(mut instruction) = instructions.next() {
            self.begin_instruction(&instruction);
            let next = instructions.peek().map(|next| next.operation);
            match Test::starting_at(instruction, self.input.code.bytes) {
                (Some(test), branch) if branch.bci == instruction.bci || next.is_some() => {
                    if branch.bci != instruction.bci {
                        instructions.next();
                        self.begin_instruction(&branch);
                    }
                    instruction = branch;
                    self.branch(test, branch.targets().next().expect("a branch has a target"));
                }
                _ => {
                    if let Some(Operation::Store { kind, index }) = next {
                        self.next_store = Some((index.into(), Bank::of(kind)));
                    }
                    self.instruction(&instruction);
                }
            }
            if instructions.peek().is_none() && instruction.falls_through() {
                self.spill_operands(0);
                self.forward_edge(instruction.next_bci());
            }
        }
    }

    fn mark_origin(&mut self, is_jump_target: bool, bci: Option<u32>) {
        if self.input.origins {
            self.origins.push((self.masm.here(), is_jump_target, bci.map(|bci| bci as u16)));
        }
    }

    fn begin_instruction(&mut self, instruction: &Instruction<'_>) {
        self.mark_origin(false, Some(instruction.bci));
        if self.input.comments {
            self.masm.comment(format!("{}: {}", instruction.bci, instruction.mnemonic()));
        }
        self.bci = instruction.bci;
        self.cell = self.input.profile.then(|| self.prepared.cell(self.bci)).flatten().map(Mem::absolute);
        (self.reserved, self.next_store) = Default::default();
    }

    fn instruction(&mut self, instruction: &Instruction<'_>) {
        use Operation::*;
        let link = self.prepared.link(instruction);
        self.link = CurrentLink::of(link);
        match instruction.operation {
            Load { kind, index } => self.push_value(kind, Value::InSlot(index.into())),
            Store { kind, index } => self.store(kind, index.into()),
            Increment { index, delta } => self.increment(index.into(), delta),
            Goto { target } | Jsr { target } => {
                if let Jsr { .. } = instruction.operation {
                    self.push_constant(ValueKind::Reference, instruction.next_bci().into());
                }
                self.spill_operands(0);
                self.jump(target);
            }
            Ret { index } => self.return_from_subroutine(index.into()),
            Switch(switch) => self.switch(switch),
            Return(_) => templates::return_from_method(self, self.input.result, self.input.is_synchronized),
            Invoke { kind, .. } => {
                let link = link.expect("a call has a link");
                match self.plans.front() {
                    Some(&(bci, _)) if bci == self.bci => {
                        let (_, plan) = self.plans.pop_front().expect("there is a first plan");
                        self.inline_call(&plan, kind, link);
                    }
                    _ => self.invoke(kind, &link),
                }
            }
            NewMultiArray { dimensions, .. } => self.new_multi_array(dimensions),
            operation => self.operate(operation, link.map_or(BasicType::Void, |link| link.value_type)),
        }
    }

    /// Emits an operation that works on the operand stack alone.
    pub fn operate(&mut self, operation: Operation<'_>, linked_type: BasicType) {
        if let Operation::Stack(shuffle) = operation {
            return self.shuffle(shuffle);
        }
        templates::emit(self, operation, linked_type);
        if let Operation::New { .. } | Operation::NewPrimitiveArray(_) | Operation::NewReferenceArray { .. } = operation
        {
            let object = self.peek(ValueKind::Reference);
            self.state.cache.not_null.set(Register::general(object), true);
        }
    }

    fn finish(self) -> Output {
        let mut code = self.masm.finish();
        let site = |&(label, bci, kind)| BaselineSite {
            return_offset: code.offset_of(label) + u32::from(kind == SiteKind::Fault),
            bci,
            in_java_call: kind == SiteKind::JavaCall,
        };
        let mut sites: Vec<_> = self.sites.iter().map(site).collect();
        sites.sort_unstable_by_key(|site| site.return_offset);
        let offsets = |labels: &[(u16, Label)]| labels.iter().map(|&(bci, at)| (bci, code.offset_of(at))).collect();
        let origins =
            Origins::new(self.origins.iter().map(|&(at, is_target, bci)| (code.offset_of(at), is_target, bci)));
        let tables = BaselineTables {
            sites,
            loop_entries: offsets(&self.loop_entries),
            handlers: offsets(&self.handlers),
            origins,
        };
        Output { comments: code.take_comments(), code, tables }
    }
}
