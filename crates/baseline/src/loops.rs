//! Choosing the locals that a loop keeps in registers.

use std::cmp::Reverse;

use rung_classfile::ValueKind;
use rung_classfile::bytecode::Operation;
use rung_classfile::flow::{BlockId, Blocks};

use crate::compiler::Compiler;
use crate::registers::possible_homes;
use crate::state::{Bank, Cache, Slot};

/// A loop that encloses the block that is being compiled.
pub struct Loop {
    pub last: BlockId,
    /// The register that each of its busiest locals is loaded into and stored from.
    pub homes: Cache,
}

/// For each block, the last block that branches back to it, if any does.
pub fn last_blocks(blocks: &Blocks) -> Vec<Option<BlockId>> {
    let mut last = vec![None; blocks.len()];
    for block in blocks.ids().filter(|&block| blocks[block].is_reachable) {
        for header in blocks.successors(block).iter().filter(|&&header| header <= block) {
            last[header.index()] = Some(block);
        }
    }
    last
}

impl Compiler<'_> {
    pub fn homes(&self) -> &Cache {
        self.loops.last().map_or(&self.no_homes, |innermost| &innermost.homes)
    }

    /// Gives homes to the most used of the locals that are live at the loop's header.
    pub fn choose_homes(&self, header: BlockId, last: BlockId) -> Cache {
        let mut homes = Cache::default();
        let flow = self.input.flow;
        let Some(slots) = flow.slots_at(flow.blocks()[header].start) else { return homes };
        let uses = self.count_uses(header, last);
        let live = (0..).zip(slots.locals()).filter_map(|(slot, kind)| Some((slot, kind.value_kind()?)));
        let mut used: Vec<(Slot, ValueKind)> = live.filter(|&(slot, _)| uses[slot as usize] > 0).collect();
        used.sort_by_key(|&(slot, _)| Reverse(uses[slot as usize]));

        for bank in [Bank::General, Bank::Float] {
            let registers = possible_homes(bank);
            let chosen = used.iter().filter(|&&(_, kind)| Bank::of(kind) == bank).take(registers.len());
            // First those that can stay where they are, or where an enclosing loop wants them.
            for &(slot, _) in chosen.clone() {
                let known = self.home_of(slot, bank).or(self.state.cache.copy_of(slot));
                if let Some(home) = known.filter(|&home| registers.contains(&home) && homes.slot_in(home).is_none()) {
                    homes.note_copy(home, slot);
                }
            }
            for &(slot, kind) in chosen {
                let free = registers.iter().rev().copied().filter(|&home| homes.slot_in(home).is_none());
                let free = free.min_by_key(|&home| self.homes().slot_in(home).is_some());
                let home = homes.copy_of(slot).or(free).expect("there are no more locals than homes");
                homes.note_copy(home, slot);
                homes.ints.set(home, kind == ValueKind::Int);
            }
        }
        homes
    }

    fn count_uses(&self, header: BlockId, last: BlockId) -> Vec<u32> {
        let flow = self.input.flow;
        let mut uses = vec![0; self.state.max_locals as usize];
        let blocks = (header.0..=last.0).map(BlockId).filter(|&block| flow.blocks()[block].is_reachable);
        for instruction in blocks.flat_map(|block| flow.instructions(block)) {
            // A local that changes in the loop gains most: its value need not come round through memory.
            match instruction.operation {
                Operation::Load { index, .. } => uses[usize::from(index)] += 1,
                Operation::Store { index, .. } | Operation::Increment { index, .. } => uses[usize::from(index)] += 4,
                _ => {}
            }
        }
        uses
    }
}
