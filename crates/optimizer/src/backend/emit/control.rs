//! Code for tests, and for what depends on them.

use rung_abi::code::Trap;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Operand};

use super::runtime::Purpose;
use super::{Allocated, Emitter};
use crate::backend::lir::{Check, Kind, Source};
use crate::ir::Block;

/// A jump that runs less often, for each entry into the method, is not worth more code.
const MIN_COPY_FREQUENCY: f32 = 0.1;

impl<'a> Emitter<'a> {
    pub(super) fn control(&mut self, at: Allocated<'a>) {
        match at.instruction.kind {
            Kind::Select(check, if_true, if_false) => self.select(at, check, if_true, if_false),
            Kind::Flag(check) => {
                let (condition, result) = (self.set_flags(at, check), at.result().reg());
                // Unlike widening the byte afterwards, this does not wait for the comparison.
                self.masm.mov(S32, result, 0);
                self.masm.setcc(condition, result);
            }
            Kind::Guard(check, trap) => self.guard(at, check, trap),
            Kind::Jump | Kind::Catch => self.go_to(0),
            Kind::Branch(check) => self.branch(at, check),
            Kind::Switch(table) => self.switch(at, table),
            Kind::Return => {
                if self.has_frame {
                    self.remove_frame();
                }
                self.masm.ret();
            }
            Kind::Unreachable => self.masm.ud2(),
            kind => unreachable!("{kind:?} is not about control"),
        }
    }

    pub(super) fn guard(&mut self, at: Allocated<'a>, check: Check, trap: Trap) {
        let failed = self.slow_path(at, Purpose::Trap(trap));
        self.jump_if(at, check, false, failed);
    }

    pub(super) fn branch(&mut self, at: Allocated<'a>, check: Check) {
        let successors = &self.function.graph[self.block].successors;
        // The successor that does not follow, or else the likelier one, gets the conditional jump.
        let taken = match self.next_block {
            Some(next) if next == self.successor(0) => 1,
            Some(next) if next == self.successor(1) => 0,
            _ => usize::from(successors[1].probability > successors[0].probability),
        };
        self.jump_if(at, check, taken == 0, self.labels[self.successor(taken)]);
        self.go_to(1 - taken);
    }

    pub(super) fn successor(&self, index: usize) -> Block {
        self.layout.destination[self.function.graph[self.block].successors[index].target]
    }

    /// Goes on to a successor: by falling through, by repeating it here if it is small, or by a jump.
    fn go_to(&mut self, successor: usize) {
        let (from, to, cfg) = (self.block, self.successor(successor), &self.function.cfg);
        let frequency = self.function.frequency(from) * self.function.graph[from].successors[successor].probability;
        if self.next_block == Some(to) {
            return;
        }
        let only_returns =
            !self.has_frame && matches!(&self.function.blocks[to][..], [it] if matches!(it.kind, Kind::Return));
        if self.layout.is_small[to] && (only_returns || frequency >= MIN_COPY_FREQUENCY) && self.copies_left > 0 {
            self.copies_left -= 1;
            // A loop's poll is for its turns. The way in needs it only if a loop further out relies on it.
            let polls = |id| self.function.blocks[cfg.loops[id].header].iter().any(|it| matches!(it.kind, Kind::Poll));
            let is_covered = !cfg.has_irreducible_loop && cfg.loops_around(from).all(polls);
            let enters_loop = cfg.loop_headed_by(to).is_some_and(|id| !cfg.is_in_loop(from, id));
            self.block_contents(to, !(enters_loop && is_covered));
        } else {
            self.masm.jmp(self.labels[to]);
        }
    }

    /// Jumps if whether the check holds is `outcome`, and otherwise falls through.
    fn jump_if(&mut self, at: Allocated<'_>, check: Check, outcome: bool, target: Label) {
        match check {
            Check::FloatEqual(expected, ..) | Check::SubtypeOf(expected, ..) | Check::Subtype(expected, ..) => {
                if expected == outcome {
                    let no = self.masm.label();
                    self.require(at, check, no);
                    self.masm.jmp(target);
                    self.masm.bind(no);
                } else {
                    self.require(at, check, target);
                }
            }
            _ => {
                let condition = self.set_flags(at, check);
                self.masm.jcc(if outcome { condition } else { condition.negated() }, target);
            }
        }
    }

    /// For the checks that take several jumps: goes to `no` unless the operands are equal, or are a subtype.
    fn require(&mut self, at: Allocated<'_>, check: Check, no: Label) {
        match check {
            Check::FloatEqual(_, precision, left, right) => {
                let right = self.source(at, right);
                self.masm.ucomis(precision, at.xmm(left), right);
                self.masm.jcc(Cond::NotEqual, no);
                self.masm.jcc(Cond::Parity, no);
            }
            Check::SubtypeOf(_, class, target) => {
                self.masm.check_subtype_of(at.reg(class), &target, at.temporaries(), no)
            }
            Check::Subtype(_, class, target) => {
                self.masm.check_subtype(at.reg(class), at.reg(target), at.temporaries(), no)
            }
            _ => unreachable!("{check:?} takes one jump"),
        }
    }

    /// Returns the condition under which the check holds.
    pub(super) fn set_flags(&mut self, at: Allocated<'_>, check: Check) -> Cond {
        match check {
            Check::Flags(condition) => condition,
            Check::Compare(condition, size, left, right) => {
                match (self.source(at, left), self.source(at, right)) {
                    (Operand::Reg(left), Operand::Imm(0)) => self.masm.test(size, left, left),
                    (left, right) => self.masm.cmp(size, left, right),
                }
                condition
            }
            Check::Bits(condition, size, bits, mask) => {
                let (bits, mask) = (self.source(at, bits), self.source(at, mask));
                let fits_byte = matches!(mask, Operand::Imm(0..=0x7f));
                self.masm.test(if fits_byte { S8 } else { size }, bits, mask);
                condition
            }
            Check::Float(condition, precision, left, right) => {
                let right = self.source(at, right);
                self.masm.ucomis(precision, at.xmm(left), right);
                condition
            }
            Check::FloatEqual(expected, ..) | Check::SubtypeOf(expected, ..) | Check::Subtype(expected, ..) => {
                let (no, done) = (self.masm.label(), self.masm.label());
                self.require(at, check, no);
                self.masm.cmp(S32, RSP, RSP);
                self.masm.jmp(done);
                self.masm.bind(no);
                self.masm.test(S64, RSP, RSP);
                self.masm.bind(done);
                if expected { Cond::Equal } else { Cond::NotEqual }
            }
        }
    }

    fn select(&mut self, at: Allocated<'_>, check: Check, if_true: Source, if_false: Source) {
        let (condition, result, size) = (self.set_flags(at, check), at.result().reg(), self.result_size(at));
        let (if_true, if_false) = (self.source(at, if_true), self.source(at, if_false));
        if if_true == result.into() {
            self.masm.cmov(condition.negated(), size, result, if_false);
        } else {
            self.copy(self.result_type(at), result.into(), if_false);
            self.masm.cmov(condition, size, result, if_true);
        }
    }
}
