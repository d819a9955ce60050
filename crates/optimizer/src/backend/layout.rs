//! The order of the blocks in memory.
//!
//! Blocks are joined into chains along the most frequent edges first. An edge that would need a jump of its own
//! counts for more, which moves a loop's test to its bottom. The chains follow each other by how often
//! the code so far jumps to them, and those that seldom run go to the end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::allocate::Allocation;
use super::lir::{Function, Instruction, Kind};
use crate::ir::{Block, Table};

/// The weight of a `jmp`, against that of taking a conditional jump that is there anyway.
const JUMP_WEIGHT: f32 = 1.5;
/// A block is cold if it runs this seldom for each run of its loop or of the method.
const COLD: f32 = 0.002;
const MAX_REPEATED_INSTRUCTIONS: usize = 4;
/// The instructions that a loop may grow to.
const UNROLLED_SIZE: usize = 48;
const MIN_UNROLLED_TURNS: f32 = 24.0;

pub struct Layout {
    /// Without the blocks that do nothing but jump.
    pub order: Vec<Block>,
    /// Where a jump to each block really goes.
    pub destination: Table<Block, Block>,
    /// Whether a block is the top of a hot loop.
    pub is_loop_top: Table<Block, bool>,
    /// Whether a block had better be repeated than jumped to.
    pub is_small: Table<Block, bool>,
}

impl Layout {
    pub fn compute(function: &Function, allocation: &Allocation) -> Self {
        let destination = skip_empty_blocks(function, allocation);
        let blocks: Vec<Block> = function.cfg.order.iter().copied().filter(|&it| destination[it] == it).collect();
        let mut is_cold = Table::filled(function.blocks.len(), false);
        blocks[1..].iter().for_each(|&block| is_cold[block] = seldom_runs(function, block));

        let mut edges = Vec::new();
        for &from in &blocks {
            let terminator = function.blocks[from].last().map(|instruction| instruction.kind);
            let (count, weight) = match terminator {
                Some(Kind::Jump | Kind::Catch) => (1, JUMP_WEIGHT),
                Some(Kind::Switch(_)) => (usize::MAX, 0.25),
                _ => (2, 1.0),
            };
            for edge in function.graph[from].successors.iter().take(count) {
                let to = destination[edge.target];
                if is_cold[from] == is_cold[to] {
                    edges.push((function.frequency(from) * edge.probability * weight, from, to));
                }
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut chains = Chains::new(function);
        edges.into_iter().for_each(|(_, from, to)| chains.join(from, to));
        let order = chains.arrange(function, &destination, &is_cold);
        let is_loop_top = find_loop_tops(function, &order);
        let mut is_small = Table::filled(function.blocks.len(), false);
        order.iter().for_each(|&block| is_small[block] = is_worth_repeating(function, allocation, block));
        Self { order, destination, is_loop_top, is_small }
    }

    /// If a short, long-running loop without forks starts at this index of `order`: its blocks, and how many of its
    /// turns to lay out in a row. All but the last of those need no poll and no jump.
    pub fn unrolling(&self, function: &Function, index: usize) -> Option<(&[Block], usize)> {
        let (cfg, top) = (&function.cfg, self.order[index]);
        let id = cfg.loop_of(top).filter(|_| self.is_loop_top[top])?;
        let length = self.order[index..].iter().take_while(|&&block| cfg.loop_of(block) == Some(id)).count();
        let blocks = &self.order[index..index + length];
        let (mut size, mut leaving) = (0, 0.0);
        for (position, &block) in blocks.iter().enumerate() {
            for edge in &function.graph[block].successors {
                let to = self.destination[edge.target];
                if cfg.loop_of(to) != Some(id) {
                    leaving += edge.probability;
                } else if to != blocks[(position + 1) % length] {
                    return None;
                }
            }
            let is_long = |it: &Instruction| it.is_call() || it.temporaries > 0;
            size += function.blocks[block].iter().map(|it| if is_long(it) { UNROLLED_SIZE } else { 1 }).sum::<usize>();
        }
        (leaving < 1.0 / MIN_UNROLLED_TURNS).then_some((blocks, (UNROLLED_SIZE / size).clamp(1, 4)))
    }
}

/// A few simple instructions, and then a return or a branch, which would take a jump anyway.
fn is_worth_repeating(function: &Function, allocation: &Allocation, block: Block) -> bool {
    let (instructions, assignments) = (&function.blocks[block], &allocation.blocks[block]);
    let moves: usize = assignments.iter().map(|it| it.moves.len() + usize::from(it.result_slot.is_some())).sum();
    let is_simple = |it: &Instruction| !it.is_call() && it.temporaries == 0;
    instructions.len() + moves + allocation.entry_moves[block].len() <= MAX_REPEATED_INSTRUCTIONS
        && instructions.iter().all(is_simple)
        && instructions.last().is_some_and(|last| matches!(last.kind, Kind::Return | Kind::Branch(_)))
}

fn skip_empty_blocks(function: &Function, allocation: &Allocation) -> Table<Block, Block> {
    let mut destination = Table::default();
    function.blocks.ids().for_each(|block| _ = destination.push(block));
    let is_empty = |block: Block| {
        matches!(&function.blocks[block][..], [only] if matches!(only.kind, Kind::Jump))
            && allocation.blocks[block][0].moves.is_empty()
            && allocation.entry_moves[block].is_empty()
    };
    let follow = |destination: &Table<Block, Block>, mut block: Block| {
        while destination[block] != block {
            block = destination[block];
        }
        block
    };
    // In a cycle of empty blocks, the last to be seen leads to itself and stays.
    for &block in function.cfg.order[1..].iter().rev().filter(|&&block| is_empty(block)) {
        destination[block] = follow(&destination, function.graph[block].successors[0].target);
    }
    for &block in &function.cfg.order {
        destination[block] = follow(&destination, block);
    }
    destination
}

fn seldom_runs(function: &Function, block: Block) -> bool {
    let cfg = &function.cfg;
    let usual = cfg.loop_of(block).map_or(1.0, |id| function.frequency(cfg.loops[id].header).max(1.0));
    let terminator = function.blocks[block].last().map(|instruction| instruction.kind);
    matches!(terminator, Some(Kind::Trap(_) | Kind::Unreachable)) || function.frequency(block) < COLD * usual
}

/// The first block in memory of each innermost loop that turns several times for each entry into the method.
fn find_loop_tops(function: &Function, order: &[Block]) -> Table<Block, bool> {
    let cfg = &function.cfg;
    let mut is_top = Table::filled(function.blocks.len(), false);
    let mut is_settled = Table::filled(cfg.loops.len(), false);
    cfg.loops.values().filter_map(|inner| inner.parent).for_each(|outer| is_settled[outer] = true);
    for &block in order {
        if let Some(id) = cfg.loop_of(block)
            && !std::mem::replace(&mut is_settled[id], true)
        {
            is_top[block] = function.frequency(block) >= 4.0;
        }
    }
    is_top
}

struct Chains {
    next: Table<Block, Option<Block>>,
    has_previous: Table<Block, bool>,
    /// For the first and the last block of a chain of several, the other one.
    other_end: Table<Block, Option<Block>>,
}

impl Chains {
    fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        Self {
            next: Table::filled(count, None),
            has_previous: Table::filled(count, false),
            other_end: Table::filled(count, None),
        }
    }

    fn starting_at(&self, head: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(head), |&block| self.next[block])
    }

    fn arrange(
        &self,
        function: &Function,
        destination: &Table<Block, Block>,
        is_cold: &Table<Block, bool>,
    ) -> Vec<Block> {
        // Taken away once the chain is placed.
        let mut head_of = Table::filled(function.blocks.len(), None);
        for &head in function.cfg.order.iter().filter(|&&block| !self.has_previous[block]) {
            self.starting_at(head).for_each(|block| head_of[block] = Some(head));
        }
        let mut order = Vec::with_capacity(function.cfg.order.len());
        let mut waiting = BinaryHeap::from([(true, 0, Reverse(function.graph.entry()))]);
        while let Some((_, _, Reverse(target))) = waiting.pop() {
            let Some(head) = head_of[target] else { continue };
            for block in self.starting_at(head) {
                head_of[block] = None;
                order.push(block);
                for edge in &function.graph[block].successors {
                    // Positive floats are in the order of their bits.
                    let (to, frequency) = (destination[edge.target], function.frequency(block) * edge.probability);
                    waiting.push((!is_cold[to], frequency.abs().to_bits(), Reverse(to)));
                }
            }
        }
        order
    }

    /// Puts `to` after `from` if they are the ends of two chains.
    fn join(&mut self, from: Block, to: Block) {
        let (head, tail) = (self.other_end[from].unwrap_or(from), self.other_end[to].unwrap_or(to));
        if self.next[from].is_none() && !self.has_previous[to] && head != to {
            self.next[from] = Some(to);
            self.has_previous[to] = true;
            (self.other_end[head], self.other_end[tail]) = (Some(tail), Some(head));
        }
    }
}
