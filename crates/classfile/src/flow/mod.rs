//! Control flow, liveness and slot kinds of one method, worked out from its bytes alone.
//!
//! The collector relies on one property: a slot that is reported as a reference was reported as one at every point
//! since it was stored. So a frame may leave anything in a dead slot, and no stale pointer ever comes back to life.
//! Liveness follows the bytecode only: whoever needs a value for another purpose (the receiver of a synchronized
//! method, say) keeps a copy.
//!
//! Only each block's entry state is kept; queries replay the block.
//!
//! Inside a `jsr` subroutine, a local's kind can depend on the caller. Such a block has one state for each chain of
//! callers, told apart by the return addresses that they hold; see [`Flow::slots_in_frame`].

mod blocks;
mod kinds;
mod liveness;
mod slots;

pub use blocks::{Block, BlockId, Blocks};
pub use liveness::LocalSet;
pub use slots::{SlotKind, Slots};

use crate::bytecode::{DecodeError, Instruction};
use crate::{Budget, Code, ConstantPool, Overspent};
use kinds::EntryStates;
use liveness::Liveness;

/// Why a method cannot be analysed. None of this holds for verified code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlowError {
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("code length {0} is not between 1 and 65535")]
    CodeLength(usize),
    #[error("control goes to bci {0}, where no instruction starts")]
    BadTarget(u32),
    #[error("exception handler with the range {start}..{end}, which is empty or outside the code")]
    BadHandlerRange { start: u32, end: u32 },
    #[error("control falls off the end of the code")]
    FallsOffEnd,
    #[error("operand stack underflow at bci {0}")]
    StackUnderflow(u32),
    #[error("operand stack overflow at bci {0}")]
    StackOverflow(u32),
    #[error("paths with different stack depths meet at bci {0}")]
    DepthMismatch(u32),
    #[error("the arguments do not fit in the locals")]
    TooFewLocals,
    #[error("local {index} is out of range or of the wrong kind at bci {bci}")]
    BadLocal { bci: u32, index: u16 },
    #[error("wrong kind of constant pool entry at bci {0}")]
    BadConstant(u32),
    #[error("the method has too many blocks, locals, handlers or subroutine calls to analyse")]
    TooComplex,
    #[error(transparent)]
    Overspent(#[from] Overspent),
}

/// The blocks of a method, with the liveness and kinds of its slots. Queries about a bci that is unreachable, or
/// where no instruction starts, give `None`.
#[derive(Clone, Debug)]
pub struct Flow<'a> {
    code: Code<'a>,
    pool: &'a ConstantPool<'a>,
    blocks: Blocks,
    liveness: Liveness,
    entries: EntryStates,
}

impl<'a> Flow<'a> {
    /// For trusted or verified code.
    pub fn compute(
        code: &Code<'a>,
        pool: &'a ConstantPool<'a>,
        descriptor: &[u8],
        is_static: bool,
    ) -> Result<Self, FlowError> {
        Self::compute_within(code, pool, descriptor, is_static, &Budget::unlimited())
    }

    pub fn compute_within(
        code: &Code<'a>,
        pool: &'a ConstantPool<'a>,
        descriptor: &[u8],
        is_static: bool,
        budget: &Budget,
    ) -> Result<Self, FlowError> {
        let blocks = Blocks::compute(code, budget)?;
        let liveness = Liveness::compute(code, &blocks, budget)?;
        let on_entry = Slots::on_entry(code.max_locals, descriptor, is_static)?;
        let entries = EntryStates::compute(code, pool, &blocks, &liveness, on_entry, budget)?;
        Ok(Self { code: *code, pool, blocks, liveness, entries })
    }

    pub fn code(&self) -> &Code<'a> {
        &self.code
    }

    pub fn pool(&self) -> &'a ConstantPool<'a> {
        self.pool
    }

    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    pub fn has_subroutines(&self) -> bool {
        self.blocks.has_subroutines()
    }

    pub fn instructions(&self, block: BlockId) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.blocks[block].instructions(&self.code)
    }

    /// The slots on the operand stack when `block` starts.
    pub fn entry_depth(&self, block: BlockId) -> Option<usize> {
        self.entries.depth(block)
    }

    /// The slots on the operand stack before the instruction at `bci`.
    pub fn stack_depth_at(&self, bci: u32) -> Option<usize> {
        self.depths_in(self.blocks.block_at(bci)?).find(|&(at, _)| at == bci).map(|(_, depth)| depth)
    }

    /// [`Self::stack_depth_at`] for every bci at once.
    pub fn stack_depths(&self) -> Vec<Option<u16>> {
        let mut depths = vec![None; self.code.bytes.len()];
        for (bci, depth) in self.blocks.ids().flat_map(|block| self.depths_in(block)) {
            depths[bci as usize] = Some(depth as u16);
        }
        depths
    }

    fn depths_in(&self, block: BlockId) -> impl Iterator<Item = (u32, usize)> {
        self.instructions(block).scan(self.entry_depth(block), |depth, instruction| {
            let before = (*depth)?;
            *depth = instruction.stack_effect(self.pool).map(|(pops, pushes)| before - pops + pushes);
            Some((instruction.bci, before))
        })
    }

    /// The locals that may be read, from the start of `block`, before they are written.
    pub fn live_in(&self, block: BlockId) -> LocalSet {
        self.liveness.live_in(block)
    }

    /// The locals that may be read, from `bci` on, before they are written. What a handler reads is live throughout
    /// its range. Both slots of a long or double count.
    pub fn live_locals_at(&self, bci: u32) -> Option<LocalSet> {
        let block = self.blocks.block_at(bci).filter(|&block| self.blocks[block].is_reachable)?;
        self.liveness.live_at(&self.code, &self.blocks, block, bci)
    }

    /// The kinds of all slots before the instruction at `bci`, with dead locals as `Dead`.
    ///
    /// In a subroutine this is what all callers agree on, which is not enough for a collector.
    pub fn slots_at(&self, bci: u32) -> Option<Slots> {
        self.common_slots(bci, |_| true)
    }

    /// [`Self::slots_at`] for one actual frame; exact in subroutines too.
    ///
    /// `return_address_in` is called only in methods with subroutines. It gets an index into [`Slots::all`] and gives
    /// the return address there, as the bci after its `jsr`. If the slot holds something else, any answer will do.
    pub fn slots_in_frame(&self, bci: u32, mut return_address_in: impl FnMut(usize) -> u32) -> Option<Slots> {
        self.common_slots(bci, |slots| slots.return_addresses().all(|(slot, to)| return_address_in(slot) == to))
    }

    fn common_slots(&self, bci: u32, mut is_candidate: impl FnMut(&Slots) -> bool) -> Option<Slots> {
        let block = self.blocks.block_at(bci)?;
        let live = self.live_locals_at(bci)?;
        let mut common: Option<Slots> = None;
        for mut slots in self.entries.of(block) {
            for instruction in self.instructions(block).take_while(|instruction| instruction.bci < bci) {
                slots.step(&instruction, self.pool).ok()?;
            }
            slots.retain_live(&live);
            if is_candidate(&slots) {
                match &mut common {
                    Some(common) => _ = common.meet(&slots),
                    None => common = Some(slots),
                }
            }
        }
        common
    }

    /// Each instruction of `block` with its [`Self::slots_at`], in linear time. Empty if the block is unreachable.
    pub fn slots_through(&self, block: BlockId) -> Vec<(Instruction<'a>, Slots)> {
        if self.has_subroutines() {
            return self.instructions(block).filter_map(|at| Some((at, self.slots_at(at.bci)?))).collect();
        }
        let Some(mut slots) = self.entries.of(block).next() else { return Vec::new() };
        let mut states = Vec::new();
        for instruction in self.instructions(block) {
            states.push((instruction, slots.clone()));
            if slots.step(&instruction, self.pool).is_err() {
                return Vec::new();
            }
        }
        let (mut live, in_handlers) = self.liveness.live_out(&self.blocks, block);
        for (instruction, slots) in states.iter_mut().rev() {
            live.step_back(instruction);
            live.add_all(&in_handlers);
            slots.retain_live(&live);
        }
        states
    }
}
