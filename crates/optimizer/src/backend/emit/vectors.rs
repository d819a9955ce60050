//! Code for a loop's vector kernel.

use rung_masm::registers::*;
use rung_masm::{Avx, Cond, Label, Operand, Reg, Xmm};
use smallvec::SmallVec;

use super::{Allocated, Emitter, FIRST};
use crate::backend::lir::{Input, precision_of};
use crate::ir::{Action, Element, Kernel, Step};

/// The steps that repeated turns may come to.
const UNROLLED_STEPS: usize = 24;
const MAX_UNROLLED_TURNS: usize = 4;

impl Emitter<'_> {
    /// The uses are the number of trips, which is positive, and the address at which each stream starts.
    pub(super) fn kernel(&mut self, at: Allocated<'_>, kernel: &Kernel) {
        let (count, [done, last_start]) = (at.reg(FIRST), at.temporaries());
        let (single, finish) = (self.masm.label(), self.masm.label());
        self.steps(at, kernel, &kernel.setup, done, 0);
        self.masm.zero(done);
        let turns = (UNROLLED_STEPS / kernel.turn.len().max(1)).clamp(1, MAX_UNROLLED_TURNS) as i32;
        if turns > 1 {
            self.masm.mov(S64, last_start, count);
            self.masm.sub(S64, last_start, turns * kernel.lanes as i32);
            self.masm.jcc(Cond::Less, single);
            let top = self.masm.label();
            self.masm.align_within(32, 15);
            self.turns(at, kernel, top, done, turns);
            self.masm.cmp(S64, done, last_start);
            self.masm.jcc(Cond::LessEqual, top);
            self.masm.cmp(S64, done, count);
            self.masm.jcc(Cond::GreaterEqual, finish);
        }
        self.turns(at, kernel, single, done, 1);
        self.masm.cmp(S64, done, count);
        self.masm.jcc(Cond::Less, single);
        self.masm.bind(finish);
        self.steps(at, kernel, &kernel.finish, done, 0);
        self.masm.leave_avx();
        if let Some(result) = kernel.result {
            self.masm.fmov(precision_of(self.result_type(at)), at.result().reg(), Xmm::new(result));
        }
    }

    fn turns(&mut self, at: Allocated<'_>, kernel: &Kernel, top: Label, done: Reg, turns: i32) {
        self.masm.bind(top);
        (0..turns).for_each(|turn| self.steps(at, kernel, &kernel.turn, done, turn * kernel.lanes as i32));
        self.masm.add(S64, done, turns * kernel.lanes as i32);
    }

    /// The streams have got to `done + ahead`.
    fn steps(&mut self, at: Allocated<'_>, kernel: &Kernel, steps: &[Step], done: Reg, ahead: i32) {
        let address = |Element { stream, distance }| {
            let shift = kernel.streams[stream].shift();
            at.reg(Input(1 + stream as u8)).at((distance + ahead) << shift).indexed(done, shift)
        };
        for step in steps {
            let result = || Xmm::new(step.result.expect("all but a store have a result"));
            let memory = step.element.map(address);
            match step.action {
                Action::Compute(op, width) => {
                    let registers = step.sources.iter().map(|&it| Operand::from(Xmm::new(it)));
                    let sources: SmallVec<[Operand; 3]> = registers.chain(memory.map(Operand::from)).collect();
                    self.masm.avx(op, width, result(), &sources);
                }
                Action::Store(bytes) => {
                    self.masm.avx_store(bytes, memory.expect("a store has an element"), Xmm::new(step.sources[0]));
                }
                Action::NumberLanes(width) => {
                    let numbers = self.masm.constant(u64::from_le_bytes([0, 1, 2, 3, 4, 5, 6, 7]));
                    self.masm.avx(Avx::Widen { from: S8, to: S32, signed: false }, width, result(), &[numbers.into()]);
                }
            }
        }
    }
}
