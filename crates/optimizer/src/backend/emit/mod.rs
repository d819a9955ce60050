//! Machine code for allocated instructions.
//!
//! ```text
//! rbp + 16  stack arguments
//! rbp +  8  return address
//! rbp       caller's rbp
//! rbp -  8  left to the runtime (ORIGINAL_RETURN)
//! rbp - 16  slots, then the stack arguments of calls, down to rsp
//! ```
//! A method that calls nothing and needs no slot builds its frame only on its slow paths.

mod arithmetic;
mod control;
mod memory;
mod moves;
mod origins;
mod probes;
mod runtime;
mod sites;
mod switch;
mod vectors;

use rung_abi::stubs::SharedStubs;
use rung_masm::registers::*;
use rung_masm::{Environment, Label, Masm, Mem, Operand, Reg, Size, Xmm};

use self::runtime::SlowPath;
use self::sites::SiteTables;
use super::allocate::{Allocation, Assignment, Place};
use super::layout::Layout;
use super::lir::{Address, Function, Input, Instruction, Kind, Source, size_of_type};
use super::registers::Register;
use super::{Describe, Emitted};
use crate::ir::{Block, Table, Type};

const MAX_CHAINED_COPIES: u32 = 2;
const MIN_TURNS_FOR_A_LINE: f32 = 100.0;

pub fn emit(
    function: &Function,
    allocation: &Allocation,
    layout: &Layout,
    environment: &Environment,
    describe: Option<Describe<'_>>,
    records_origins: bool,
) -> Emitted {
    let mut masm = Masm::new(environment.cpu);
    let mut labels = Table::default();
    function.blocks.ids().for_each(|_| _ = labels.push(masm.label()));
    let mut emitter = Emitter {
        masm,
        function,
        allocation,
        layout,
        stubs: &environment.stubs,
        describe,
        labels,
        has_frame: function.needs_frame || allocation.has_slots,
        block: function.graph.entry(),
        next_block: None,
        copies_left: 0,
        slow_paths: Vec::new(),
        sites: SiteTables::new(function, allocation),
        origins: records_origins.then(Vec::new),
    };
    emitter.mark_block(function.graph.entry());
    emitter.prologue();
    (0..layout.order.len()).for_each(|index| emitter.emit_block(index));
    emitter.mark_unknown_origin();
    emitter.masm.emit_deferred();
    emitter.emit_slow_paths();
    let mut code = emitter.masm.finish();
    let mut tables = emitter.sites.finish(&code);
    tables.frame_on_demand = (!emitter.has_frame).then_some(allocation.frame_bytes);
    tables.origins = origins::table(emitter.origins.unwrap_or_default(), &code);
    Emitted { tables, comments: code.take_comments(), code }
}

struct Emitter<'a> {
    masm: Masm,
    function: &'a Function,
    allocation: &'a Allocation,
    layout: &'a Layout,
    stubs: &'a SharedStubs,
    describe: Option<Describe<'a>>,
    labels: Table<Block, Label>,
    has_frame: bool,
    block: Block,
    next_block: Option<Block>,
    /// How many more blocks may be repeated in place of jumps, before the next block.
    copies_left: u32,
    slow_paths: Vec<SlowPath<'a>>,
    sites: SiteTables<'a>,
    origins: Option<Vec<origins::Mark>>,
}

/// An instruction with its registers.
#[derive(Clone, Copy)]
struct Allocated<'a> {
    instruction: &'a Instruction,
    assignment: &'a Assignment,
}

impl Allocated<'_> {
    fn place(self, input: Input) -> Place {
        self.assignment.uses[usize::from(input.0)]
    }

    fn register(self, input: Input) -> Register {
        match self.place(input) {
            Place::Register(register) => register,
            place => unreachable!("{place:?} was given for a use that needs a register"),
        }
    }

    fn reg(self, input: Input) -> Reg {
        self.register(input).reg()
    }

    fn xmm(self, input: Input) -> Xmm {
        self.register(input).xmm()
    }

    fn result(self) -> Register {
        self.assignment.result.expect("the instruction has a result")
    }

    fn temporaries<const COUNT: usize>(self) -> [Reg; COUNT] {
        std::array::from_fn(|index| self.assignment.temporaries[index].reg())
    }

    fn mem(self, Address { base, index, shift, displacement }: Address) -> Mem {
        Mem { base: base.map(|it| self.reg(it)), index: index.map(|it| self.reg(it)), shift, label: None, displacement }
    }
}

const FIRST: Input = Input(0);
const SECOND: Input = Input(1);

impl<'a> Emitter<'a> {
    fn prologue(&mut self) {
        if self.function.graph.osr_bci.is_some() {
            // The frame that is taken over may be deeper than this one, and nothing may live below `rsp`.
            let entry = &self.function.blocks[self.block];
            let read =
                entry.iter().filter_map(|it| if let Kind::LoadFrame(offset) = it.kind { Some(offset) } else { None });
            self.masm.lea(S64, RSP, RBP.at(read.fold(-self.frame_bytes(), i32::min)));
        } else if self.has_frame {
            self.build_frame();
        }
    }

    fn frame_bytes(&self) -> i32 {
        self.allocation.frame_bytes as i32
    }

    fn build_frame(&mut self) {
        self.masm.enter();
        self.masm.sub(S64, RSP, self.frame_bytes());
    }

    /// Quicker than `leave`, after which `rsp` would wait for the load of `rbp` in the callee before.
    fn remove_frame(&mut self) {
        if self.function.graph.osr_bci.is_some() {
            return self.masm.leave();
        }
        self.masm.add(S64, RSP, self.frame_bytes());
        self.masm.pop(RBP);
    }

    fn emit_block(&mut self, index: usize) {
        let block = self.layout.order[index];
        self.copies_left = MAX_CHAINED_COPIES;
        if self.layout.is_loop_top[block] {
            // A long loop is worth a whole line of padding, to lie in as few lines as it can.
            if self.function.frequency(block) >= MIN_TURNS_FOR_A_LINE {
                self.masm.align(64);
            }
            self.masm.align_within(32, 15);
            self.masm.align_within(16, 10);
        }
        self.masm.bind(self.labels[block]);
        self.mark_block(block);
        if self.describe.is_some() {
            let role = if self.function.cfg.loop_headed_by(block).is_some() { ", loop header" } else { "" };
            self.masm.comment(format!("{block}: runs {:.3} times per entry{role}", self.function.frequency(block)));
        }
        if let Some((blocks, turns)) = self.layout.unrolling(self.function, index) {
            for position in 0..(turns - 1) * blocks.len() {
                self.next_block = Some(blocks[(position + 1) % blocks.len()]);
                self.block_contents(blocks[position % blocks.len()], false);
            }
        }
        self.next_block = self.layout.order.get(index + 1).copied();
        self.block_contents(block, true);
    }

    fn block_contents(&mut self, block: Block, polls: bool) {
        self.block = block;
        self.allocation.entry_moves[block].iter().for_each(|&step| self.emit_move(step));
        let pairs = self.function.blocks[block].iter().zip(&self.allocation.blocks[block]);
        let mut rest = pairs.map(|(instruction, assignment)| Allocated { instruction, assignment }).peekable();
        while let Some(mut at) = rest.next() {
            let Allocated { instruction, assignment } = at;
            self.mark_origin(false, std::slice::from_ref(instruction));
            assignment.moves.iter().for_each(|&step| self.emit_move(step));
            if let Some((state, trap)) = instruction.null_check {
                self.comment_on(state, || "null check".to_owned());
                self.sites.add_fault(self.masm.here(), at, state, trap);
            }
            if let Some(covered) = rest.next_if(|&next| matches!(instruction.kind, Kind::Probe) && at.can_cover(next)) {
                self.probe(at, Some(covered));
                at = covered;
            } else if polls || !matches!(instruction.kind, Kind::Poll) {
                self.instruction(at);
            }
            if let Some(offset) = at.assignment.result_slot {
                self.copy(self.result_type(at), RBP.at(offset).into(), at.result().into());
            }
        }
    }

    fn instruction(&mut self, at: Allocated<'a>) {
        use Kind::*;
        match at.instruction.kind {
            Nothing => {}
            Kernel(id) => self.kernel(at, &self.function.graph.kernels[id]),
            LoadFrame(_) | Load(..) | LoadRoot(_) | CurrentThread | Store(..) | Update(..) | MarkCard(_)
            | Atomic(..) | Fence | SpinWait | StoreArgument(..) => self.access(at),
            Move(_)
            | Lea(_)
            | Alu(..)
            | Multiply(..)
            | Shift(..)
            | Divide { .. }
            | MultiplyHigh
            | Float(..)
            | FloatRemainder
            | FusedMultiplyAdd(_)
            | Unary(_)
            | Compare { .. } => self.arithmetic(at),
            New { .. }
            | NewArray(..)
            | MonitorEnter
            | MonitorExit(_)
            | Call(_)
            | Runtime(_)
            | NewMultiArray(..)
            | Throw
            | Exception
            | StackCheck
            | Poll
            | Probe
            | Trap(_) => self.runtime_operation(at),
            Select(..) | Flag(_) | Guard(..) | Jump | Branch(_) | Switch(_) | Catch | Return | Unreachable => {
                self.control(at);
            }
        }
    }

    fn comment_on(&mut self, state: crate::ir::StateId, what: impl FnOnce() -> String) {
        if let Some(describe) = self.describe {
            let frame = &self.function.graph[state];
            self.masm.comment(format!("{} at {}", what(), describe(frame.method, frame.bci)));
        }
    }

    fn result_type(&self, at: Allocated<'_>) -> Type {
        self.function.type_of(at.instruction.result.expect("the instruction has a result"))
    }

    fn result_size(&self, at: Allocated<'_>) -> Size {
        size_of_type(self.result_type(at))
    }

    fn input_type(&self, at: Allocated<'_>, input: Input) -> Type {
        self.function.type_of(at.instruction.value_of(input))
    }

    fn input(&mut self, at: Allocated<'_>, input: Input) -> Operand {
        self.operand_at(at.place(input))
    }

    fn source(&mut self, at: Allocated<'_>, source: Source) -> Operand {
        match source {
            Source::Input(input) => self.input(at, input),
            Source::Imm(value) => value.into(),
            Source::Mem(address) => at.mem(address).into(),
        }
    }
}
