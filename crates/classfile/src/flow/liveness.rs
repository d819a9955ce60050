//! Which locals may still be read.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{BlockId, Blocks, FlowError};
use crate::bytecode::{Instruction, Operation};
use crate::{Budget, Code};

/// The most that blocks times locals may come to: the kinds take a byte for each.
const MAX_CELLS: usize = 1 << 28;

/// How many sets a visit to a block goes through, besides those of its successors.
const SETS_PER_BLOCK: usize = 6;

/// A set of local slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalSet(SmallVec<[u64; 2]>);

impl LocalSet {
    fn empty(words: usize) -> Self {
        Self(smallvec![0; words])
    }

    #[inline]
    pub fn contains(&self, local: usize) -> bool {
        self.0.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0)
    }

    /// The members, ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * 64).filter(|&local| self.contains(local))
    }

    #[inline]
    fn insert(&mut self, local: usize) {
        self.0[local / 64] |= 1 << (local % 64);
    }

    fn add_words(&mut self, words: &[u64]) {
        self.0.iter_mut().zip(words).for_each(|(own, other)| *own |= other);
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        self.add_words(&other.0);
    }

    /// Turns what is live after `instruction` into what is live before it.
    pub(super) fn step_back(&mut self, instruction: &Instruction<'_>) {
        match access(instruction) {
            Some((Access::Read, locals)) => locals.for_each(|local| self.insert(local)),
            Some((Access::Write, locals)) => locals.for_each(|local| self.0[local / 64] &= !(1 << (local % 64))),
            None => {}
        }
    }
}

enum Access {
    Read,
    Write,
}

#[inline]
fn access(instruction: &Instruction<'_>) -> Option<(Access, Range<usize>)> {
    let (access, index, slots) = match instruction.operation {
        Operation::Load { kind, index } => (Access::Read, index, kind.slots()),
        Operation::Store { kind, index } => (Access::Write, index, kind.slots()),
        Operation::Increment { index, .. } | Operation::Ret { index } => (Access::Read, index, 1),
        _ => return None,
    };
    Some((access, usize::from(index)..usize::from(index) + slots))
}

/// What a run of instructions does to liveness.
struct Summary {
    read_first: LocalSet,
    written: LocalSet,
}

impl Summary {
    fn of<'a>(instructions: impl Iterator<Item = Instruction<'a>>, max_locals: u16) -> Result<Self, FlowError> {
        let empty = LocalSet::empty(usize::from(max_locals).div_ceil(64));
        let (mut read_first, mut written) = (empty.clone(), empty);
        for instruction in instructions {
            let Some((access, locals)) = access(&instruction) else { continue };
            if locals.end > usize::from(max_locals) {
                return Err(FlowError::BadLocal { bci: instruction.bci, index: locals.start as u16 });
            }
            match access {
                Access::Read => locals.filter(|&at| !written.contains(at)).for_each(|at| read_first.insert(at)),
                Access::Write => locals.for_each(|at| written.insert(at)),
            }
        }
        Ok(Self { read_first, written })
    }

    fn live_before(&self, (mut live, in_handlers): (LocalSet, LocalSet)) -> LocalSet {
        live.0.iter_mut().zip(&self.written.0).for_each(|(live, written)| *live &= !written);
        live.add_all(&self.read_first);
        live.add_all(&in_handlers);
        live
    }
}

/// The locals that are live at the start of each block.
#[derive(Clone, Debug)]
pub(super) struct Liveness {
    words_per_block: usize,
    words: Vec<u64>,
}

impl Liveness {
    pub(super) fn compute(code: &Code<'_>, blocks: &Blocks, budget: &Budget) -> Result<Self, FlowError> {
        if blocks.len() * usize::from(code.max_locals) > MAX_CELLS {
            return Err(FlowError::TooComplex);
        }
        budget.spend(blocks.len() * usize::from(code.max_locals))?;
        let words_per_block = usize::from(code.max_locals).div_ceil(64);
        let mut liveness = Self { words_per_block, words: vec![0; words_per_block * blocks.len()] };
        let summaries = (blocks.reverse_post_order().iter().rev())
            .map(|&id| Ok((id, Summary::of(blocks[id].instructions(code), code.max_locals)?)))
            .collect::<Result<Vec<_>, FlowError>>()?;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, summary) in &summaries {
                let edges = blocks.successors(*id).len() + blocks.exception_successors(*id).len();
                budget.spend((edges + SETS_PER_BLOCK) * (words_per_block + 1))?;
                let live = summary.live_before(liveness.live_out(blocks, *id));
                let row = liveness.row(*id);
                changed |= liveness.words[row.clone()] != *live.0;
                liveness.words[row].copy_from_slice(&live.0);
            }
        }
        Ok(liveness)
    }

    fn row(&self, block: BlockId) -> Range<usize> {
        block.index() * self.words_per_block..(block.index() + 1) * self.words_per_block
    }

    pub(super) fn live_in(&self, block: BlockId) -> LocalSet {
        LocalSet(SmallVec::from_slice(&self.words[self.row(block)]))
    }

    /// What the successors of `block` need, and what its handlers need.
    pub(super) fn live_out(&self, blocks: &Blocks, block: BlockId) -> (LocalSet, LocalSet) {
        let needed_by = |targets: &[BlockId]| {
            let mut live = LocalSet::empty(self.words_per_block);
            targets.iter().for_each(|&target| live.add_words(&self.words[self.row(target)]));
            live
        };
        (needed_by(blocks.successors(block)), needed_by(blocks.exception_successors(block)))
    }

    /// `None` if no instruction of `block` starts at `bci`.
    pub(super) fn live_at(&self, code: &Code<'_>, blocks: &Blocks, block: BlockId, bci: u32) -> Option<LocalSet> {
        if bci == blocks[block].start {
            return Some(self.live_in(block));
        }
        let mut rest = blocks[block].instructions(code).skip_while(|instruction| instruction.bci != bci).peekable();
        rest.peek()?;
        Some(Summary::of(rest, code.max_locals).ok()?.live_before(self.live_out(blocks, block)))
    }
}
