//! Blocks and the edges between them.
//!
//! On an edge all operands are in their slots. A block starts with the copies in registers that all forward edges agree
//! on; a loop's header starts with the loop's homes filled, and a backward edge reloads those that were lost.

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::method::Method;
use rung_abi::profile::Cell;
use rung_abi::thread::Thread;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::Switch;
use rung_classfile::flow::BlockId;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Mem, Reg};
use rung_templates::{Tier, take_exception};

use crate::compiler::{Compiler, SiteKind};
use crate::condition::Test;
use crate::loops::Loop;
use crate::state::{Cache, Entry, Slot, Value, address_of};

/// A search for a switch's key ends in a row of up to this many comparisons.
const MAX_COMPARED_CASES: usize = 4;
/// With fewer cases, a few conditional branches are easier to predict than one indirect jump.
const MIN_TABLE_CASES: usize = 9;

pub struct BlockEntry {
    /// Where forward edges go.
    pub label: Label,
    /// What holds on all the forward edges so far.
    pub cache: Option<Cache>,
    pub loop_header: Option<Box<LoopHeader>>,
}

#[derive(Clone, Copy)]
pub struct LoopHeader {
    top: Label,
    homes: Cache,
    /// Slow paths of the backward edges.
    poll: Label,
    counted: Option<Label>,
}

impl Compiler<'_> {
    pub fn begin_block(&mut self, id: BlockId, last_of_loop: Option<BlockId>) {
        let flow = self.input.flow;
        let (block, entry) = (&flow.blocks()[id], &self.blocks[id.index()]);
        (self.block, self.bci) = (id, block.start);
        self.masm.bind(entry.label);
        self.state.cache = entry.cache.filter(|_| !block.is_handler).unwrap_or_default();
        let first = self.state.max_locals;
        let slots = first..first + flow.entry_depth(id).unwrap_or(0) as Slot;
        self.state.stack = slots.map(|slot| Entry { value: Value::InSlot(slot), is_traced: true }).collect();
        self.loops.retain(|enclosing| enclosing.last >= id);

        if block.is_handler {
            let (bottom, label) = (self.frame_bottom(), entry.label);
            let handler = self.masm.defer(move |masm| {
                masm.lea(S64, RSP, bottom);
                take_exception(masm, RAX);
                masm.mov(S64, address_of(first), RAX);
                masm.jmp(label);
            });
            self.handlers.push((self.bci as u16, handler));
        }
        if let Some(last) = last_of_loop {
            self.begin_loop(last);
        }
    }

    fn begin_loop(&mut self, last: BlockId) {
        let homes = self.choose_homes(self.block, last);
        homes.establish(&mut self.masm, &self.state.cache);
        self.state.cache = homes;
        self.loops.push(Loop { last, homes });
        self.masm.align(16);
        let (top, bottom) = (self.masm.here(), self.frame_bottom());
        let reenter = self.masm.defer(move |masm| {
            masm.lea(S64, RSP, bottom);
            homes.establish(masm, &Cache::default());
            masm.jmp(top);
        });
        self.loop_entries.push((self.bci as u16, reenter));

        let counts = self.input.profile;
        let mut slow_path = |call: RuntimeCall| {
            let (stub, site) = (self.stubs.runtime[call as usize], self.site(SiteKind::RuntimeCall));
            self.masm.defer(move |masm| {
                masm.call(stub);
                masm.bind(site);
                if call == RuntimeCall::LoopsCounted {
                    masm.test(S32, RAX, RAX);
                    masm.jcc(Cond::Equal, reenter);
                    masm.jmp(RAX);
                } else {
                    masm.jmp(reenter);
                }
            })
        };
        let poll = slow_path(RuntimeCall::Poll);
        let counted = counts.then(|| slow_path(RuntimeCall::LoopsCounted));
        self.blocks[self.block.index()].loop_header = Some(Box::new(LoopHeader { top, homes, poll, counted }));
    }

    /// Moves all operands but the top `kept` slots to their own slots.
    pub fn spill_operands(&mut self, kept: usize) {
        (0..self.state.stack.len() - kept).for_each(|position| self.state.spill(&mut self.masm, position));
    }

    /// Records an edge to a later block, and gives its label.
    pub fn forward_edge(&mut self, target: u32) -> Option<Label> {
        let block = self.block_at(target);
        if block <= self.block {
            return None;
        }
        let entry = &mut self.blocks[block.index()];
        entry.cache.get_or_insert(self.state.cache).meet(&self.state.cache);
        Some(entry.label)
    }

    fn block_at(&self, bci: u32) -> BlockId {
        self.input.flow.blocks().block_at(bci).expect("a branch goes to a block")
    }

    /// Leaves the state as it is, for other edges of the same instruction.
    pub fn jump(&mut self, target: u32) {
        if let Some(label) = self.forward_edge(target) {
            return self.masm.jmp(label);
        }
        let header = self.blocks[self.block_at(target).index()].loop_header.as_deref();
        let header = *header.expect("a backward edge goes to a loop header");
        header.homes.establish(&mut self.masm, &self.state.cache);
        if let Some(counted) = header.counted {
            self.masm.sub(S32, self.method_field(offset_of!(Method, loops_left)), 1);
            self.masm.jcc(Cond::Sign, counted);
        }
        self.masm.cmp(S64, RSP, THREAD.field(offset_of!(Thread, stack_limit)));
        self.masm.jcc(Cond::Above, header.top);
        self.masm.jmp(header.poll);
    }

    /// Falls through if the branch is not taken.
    pub fn branch(&mut self, test: Test, target: u32) {
        self.spill_operands(test.slots());
        let if_taken = test.emit(self);
        if let Some(label) = self.forward_edge(target).filter(|_| !self.is_profiling()) {
            return self.masm.jcc(if_taken, label);
        }
        let not_taken = self.masm.label();
        self.masm.jcc(if_taken.negated(), not_taken);
        self.count(0);
        self.jump(target);
        self.masm.bind(not_taken);
        self.count(offset_of!(Cell, second));
    }

    /// Adds 1 to the counter `offset` bytes into the instruction's profile.
    fn count(&mut self, offset: usize) {
        self.profile(|this, cell| this.masm.inc(S32, cell.plus(offset as i32)));
    }

    pub fn switch(&mut self, switch: Switch<'_>) {
        self.spill_operands(1);
        let key = self.pop_register(ValueKind::Int);
        // Edges that need code of their own: their label, cell and target.
        let mut detours = Vec::new();
        let targets = std::iter::once(switch.default).chain(switch.cases().map(|(_, target)| target));
        let edge = |(cell, target)| {
            self.forward_edge(target).filter(|_| !self.is_profiling()).unwrap_or_else(|| {
                let label = self.masm.label();
                detours.push((label, cell, target));
                label
            })
        };
        let mut labels: Vec<Label> = targets.enumerate().map(edge).collect();
        let default = labels.remove(0);

        match switch.low {
            Some(low) if switch.len() >= MIN_TABLE_CASES => {
                self.masm.lea(S32, R10, key.at(low.wrapping_neg()));
                self.masm.cmp(S32, R10, switch.len() as i32);
                self.masm.jcc(Cond::AboveEqual, default);
                let table = self.masm.jump_table(labels);
                self.masm.jmp(table.indexed(R10, 3));
            }
            _ => self.search(key, &switch.cases().map(|(key, _)| key).zip(labels).collect::<Vec<_>>(), default),
        }
        for (label, cell, target) in detours {
            self.masm.bind(label);
            self.count(cell * size_of::<Cell>());
            self.jump(target);
        }
    }

    fn search(&mut self, key: Reg, cases: &[(i32, Label)], default: Label) {
        if cases.len() <= MAX_COMPARED_CASES {
            for &(value, label) in cases {
                self.masm.cmp(S32, key, value);
                self.masm.jcc(Cond::Equal, label);
            }
            return self.masm.jmp(default);
        }
        let ((low, high), is_high) = (cases.split_at(cases.len() / 2), self.masm.label());
        self.masm.cmp(S32, key, high[0].0);
        self.masm.jcc(Cond::GreaterEqual, is_high);
        self.search(key, low, default);
        self.masm.bind(is_high);
        self.search(key, high, default);
    }

    /// `ret`: the local holds the bci of one of the block's successors.
    pub fn return_from_subroutine(&mut self, local: Slot) {
        self.spill_operands(0);
        let blocks = self.input.flow.blocks();
        for target in blocks.successors(self.block).iter().map(|&block| blocks[block].start) {
            let other = self.masm.label();
            self.masm.cmp(S32, address_of(local), target as i32);
            self.masm.jcc(Cond::NotEqual, other);
            self.jump(target);
            self.masm.bind(other);
        }
        self.masm.ud2();
    }

    pub fn method_field(&self, offset: usize) -> Mem {
        Mem::absolute(self.input.method.address() + offset as u32)
    }
}
