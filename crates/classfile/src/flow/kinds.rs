//! The fixed point of slot kinds at the start of each block.
//!
//! States that meet at a block are merged, unless some slot holds a different return address in each. An actual frame
//! therefore matches exactly one of a block's states, and a subroutine hands each caller its own locals back.

use smallvec::SmallVec;

use super::liveness::Liveness;
use super::{BlockId, Blocks, FlowError, SlotKind, Slots};
use crate::bytecode::Operation;
use crate::{Budget, Code, ConstantPool};

/// Nested subroutines multiply states; this bounds the comparisons between them.
const MAX_STATE_COMPARISONS: usize = 1 << 24;
/// What making and keeping a state costs beside its slots.
const STEPS_PER_STATE: usize = 16;
/// The most slots that all states together may have.
const MAX_CELLS: usize = 1 << 28;

/// The entry states of all blocks, packed.
#[derive(Clone, Debug)]
pub(super) struct EntryStates {
    max_locals: u16,
    /// For each block and the end, its first state in `starts`.
    first_state: Vec<u32>,
    /// For each state and the end, its first entries in `kinds` and `returns`.
    starts: Vec<(u32, u32)>,
    kinds: Vec<SlotKind>,
    returns: Vec<(usize, u32)>,
}

impl EntryStates {
    pub(super) fn compute(
        code: &Code<'_>,
        pool: &ConstantPool<'_>,
        blocks: &Blocks,
        liveness: &Liveness,
        on_entry: Slots,
        budget: &Budget,
    ) -> Result<Self, FlowError> {
        let (states, is_stale) = (vec![SmallVec::new(); blocks.len()], vec![false; blocks.len()]);
        let mut solver = Solver { code, pool, blocks, liveness, budget, states, is_stale, comparisons: 0, cells: 0 };
        solver.flow_into(BlockId::ENTRY, on_entry)?;
        while solver.is_stale.contains(&true) {
            budget.spend(blocks.len())?;
            for &block in blocks.reverse_post_order() {
                if std::mem::take(&mut solver.is_stale[block.index()]) {
                    for slots in solver.states[block.index()].clone() {
                        solver.run(block, slots)?;
                    }
                }
            }
        }
        Ok(Self::pack(code.max_locals, &solver.states, solver.cells))
    }

    fn pack(max_locals: u16, states: &[SmallVec<[Slots; 1]>], cells: usize) -> Self {
        let (mut first_state, mut starts) =
            (Vec::with_capacity(states.len() + 1), Vec::with_capacity(states.len() + 1));
        let (mut kinds, mut returns) = (Vec::with_capacity(cells), Vec::new());
        first_state.push(0);
        starts.push((0, 0));
        for of_block in states {
            for slots in of_block {
                kinds.extend_from_slice(&slots.kinds);
                returns.extend_from_slice(&slots.returns);
                starts.push((kinds.len() as u32, returns.len() as u32));
            }
            first_state.push(starts.len() as u32 - 1);
        }
        Self { max_locals, first_state, starts, kinds, returns }
    }

    fn bounds(&self, block: BlockId) -> impl Iterator<Item = &[(u32, u32)]> {
        self.starts[self.first_state[block.index()] as usize..=self.first_state[block.index() + 1] as usize].windows(2)
    }

    /// No state if the block is unreachable, and several only inside a subroutine.
    pub(super) fn of(&self, block: BlockId) -> impl Iterator<Item = Slots> {
        self.bounds(block).map(|bounds| Slots {
            kinds: SmallVec::from_slice(&self.kinds[bounds[0].0 as usize..bounds[1].0 as usize]),
            max_locals: self.max_locals,
            returns: self.returns[bounds[0].1 as usize..bounds[1].1 as usize].to_vec(),
        })
    }

    pub(super) fn depth(&self, block: BlockId) -> Option<usize> {
        self.bounds(block).next().map(|bounds| (bounds[1].0 - bounds[0].0) as usize - usize::from(self.max_locals))
    }
}

struct Solver<'s> {
    code: &'s Code<'s>,
    pool: &'s ConstantPool<'s>,
    blocks: &'s Blocks,
    liveness: &'s Liveness,
    budget: &'s Budget,
    states: Vec<SmallVec<[Slots; 1]>>,
    is_stale: Vec<bool>,
    comparisons: usize,
    cells: usize,
}

impl Solver<'_> {
    fn run(&mut self, block: BlockId, mut slots: Slots) -> Result<(), FlowError> {
        let blocks = self.blocks;
        let mut locals_changed = true;
        for instruction in blocks[block].instructions(self.code) {
            if locals_changed {
                for &handler in blocks.exception_successors(block) {
                    self.flow_into(handler, slots.after_throw())?;
                }
            }
            locals_changed = matches!(instruction.operation, Operation::Store { .. });
            self.budget.spend_on(&instruction, self.pool)?;
            self.budget.spend(slots.returns.len())?;
            slots.step(&instruction, self.pool)?;
            if slots.stack().len() > self.code.max_stack.into() {
                return Err(FlowError::StackOverflow(instruction.bci));
            }
            if let Operation::Ret { index } = instruction.operation {
                let target = slots.return_address_in(index.into());
                let target = target.ok_or(FlowError::BadLocal { bci: instruction.bci, index })?;
                self.budget.spend(blocks.successors(block).len())?;
                let successor = blocks.successors(block).iter().find(|&&id| blocks[id].start == target);
                return self.flow_into(*successor.ok_or(FlowError::BadTarget(target))?, slots);
            }
        }
        blocks.successors(block).iter().try_for_each(|&successor| self.flow_into(successor, slots.clone()))
    }

    fn flow_into(&mut self, block: BlockId, mut slots: Slots) -> Result<(), FlowError> {
        let (states, bci) = (&mut self.states[block.index()], self.blocks[block].start);
        if slots.stack().len() > self.code.max_stack.into() {
            return Err(FlowError::StackOverflow(bci));
        }
        if states.first().is_some_and(|known| known.all().len() != slots.all().len()) {
            return Err(FlowError::DepthMismatch(bci));
        }
        let comparing: usize = states.iter().map(|known| 1 + known.returns.len() * slots.returns.len()).sum();
        self.budget.spend(STEPS_PER_STATE + slots.all().len() + comparing)?;
        slots.retain_live(&self.liveness.live_in(block));
        self.comparisons += states.len().saturating_sub(1);
        if self.comparisons > MAX_STATE_COMPARISONS || self.cells > MAX_CELLS {
            return Err(FlowError::TooComplex);
        }
        // A merge can lose the return address that told the result from another state, so go on until none is left.
        let mut changed = false;
        let mut is_new = true;
        while let Some(position) = states.iter().position(|known| !known.is_told_apart_from(&slots)) {
            let mut known = states.swap_remove(position);
            changed |= known.meet(&slots) || !is_new;
            (slots, is_new) = (known, false);
        }
        if is_new {
            self.cells += slots.all().len();
        }
        states.push(slots);
        self.is_stale[block.index()] |= changed || is_new;
        Ok(())
    }
}
