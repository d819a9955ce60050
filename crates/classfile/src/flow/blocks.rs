//! Basic blocks. A block also ends where a handler's range starts or ends, so all of it has the same handlers.

use std::ops::Index;

use super::FlowError;
use crate::bytecode::{Instruction, Instructions, Operation, decode};
use crate::{Budget, Code};

/// Bounds the edges of hostile code, which can pair every block with every handler or every `ret` with every `jsr`.
const MAX_EDGE_WORK: usize = 1 << 26;

/// Blocks are numbered in the order of their bcis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u16);

impl BlockId {
    pub const ENTRY: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
    /// The bci of the last instruction.
    pub last: u32,
    /// How many loops enclose the block. A loop runs from a header to the last backward branch to it.
    pub loop_depth: u16,
    /// Whether a reachable branch at or after `start` goes here.
    pub is_loop_header: bool,
    pub is_handler: bool,
    pub is_reachable: bool,
    /// Whether any of its instructions can raise an exception.
    pub can_throw: bool,
    /// Where its successors start in the edge list, where its handlers start, and where they end.
    edges: [u32; 3],
}

impl Block {
    /// `code` must be the code that the block was found in.
    pub fn instructions<'a>(&self, code: &Code<'a>) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        Instructions::between(code.bytes, self.start, self.end).map_while(Result::ok)
    }
}

/// The control-flow graph of a method.
#[derive(Clone, Debug)]
pub struct Blocks {
    blocks: Vec<Block>,
    edges: Vec<BlockId>,
    reverse_post_order: Vec<BlockId>,
    has_subroutines: bool,
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    #[inline]
    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

/// A `jsr`, as a `ret` sees it.
struct SubroutineCall {
    returns_to: u32,
    /// The local that the subroutine's first instruction puts the return address in. Nothing can move it from there.
    address_local: Option<u16>,
}

const STARTS_INSTRUCTION: u8 = 1;
const STARTS_BLOCK: u8 = 2;
const CAN_THROW: u8 = 4;

impl Blocks {
    pub(crate) fn compute(code: &Code<'_>, budget: &Budget) -> Result<Self, FlowError> {
        let (marks, calls) = mark_boundaries(code)?;
        let (blocks, has_subroutines) = (split(&marks)?, !calls.is_empty());
        let mut graph = Self { blocks, edges: Vec::new(), reverse_post_order: Vec::new(), has_subroutines };
        graph.connect(code, &calls, budget)?;
        graph.order();
        let last = &graph.blocks[graph.len() - 1];
        if last.is_reachable && decode(code.bytes, last.last)?.falls_through() {
            return Err(FlowError::FallsOffEnd);
        }
        graph.find_loops();
        Ok(graph)
    }

    #[expect(clippy::len_without_is_empty, reason = "there is always an entry block")]
    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    /// All blocks, unreachable ones too, in the order of their bcis.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u16).map(BlockId)
    }

    /// The block that contains `bci`.
    pub fn block_at(&self, bci: u32) -> Option<BlockId> {
        let index = self.blocks.partition_point(|block| block.end <= bci);
        (index < self.blocks.len()).then_some(BlockId(index as u16))
    }

    /// Where control goes without an exception, each block once; the fall-through block comes first.
    /// A `jsr` leads to its subroutine, and a `ret` to every place that it might return to.
    pub fn successors(&self, id: BlockId) -> &[BlockId] {
        let [start, end, _] = self[id].edges;
        &self.edges[start as usize..end as usize]
    }

    /// The handlers that cover the block, each once, in the order of the exception table.
    pub fn exception_successors(&self, id: BlockId) -> &[BlockId] {
        let [_, start, end] = self[id].edges;
        &self.edges[start as usize..end as usize]
    }

    /// The reachable blocks, over both kinds of edge.
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.reverse_post_order
    }

    /// For each block, how many reachable blocks have it as a normal successor.
    pub fn predecessor_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.len()];
        for successor in self.reverse_post_order.iter().flat_map(|&id| self.successors(id)) {
            counts[successor.index()] += 1;
        }
        counts
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| block.is_loop_header)
    }

    /// Whether the code has a `jsr`.
    pub fn has_subroutines(&self) -> bool {
        self.has_subroutines
    }

    fn connect(&mut self, code: &Code<'_>, calls: &[SubroutineCall], budget: &Budget) -> Result<(), FlowError> {
        let work = self.len() * (code.handlers().len() + calls.len());
        if work > MAX_EDGE_WORK {
            return Err(FlowError::TooComplex);
        }
        budget.spend(work)?;
        // The edge list that each block was last put in, by the position where that list starts.
        let mut listed_in = vec![u32::MAX; self.len()];
        for index in 0..self.len() {
            let Block { start, end, last, .. } = self.blocks[index];
            let last = decode(code.bytes, last)?;
            let first_successor = self.edges.len() as u32;
            let fall_through = last.falls_through().then_some(end);
            self.add_edges(fall_through.into_iter().chain(last.targets()), &mut listed_in);
            if let Operation::Ret { index } = last.operation {
                let callers = calls.iter().filter(|call| call.address_local.is_none_or(|local| local == index));
                self.add_edges(callers.map(|call| call.returns_to), &mut listed_in);
            }
            let first_handler = self.edges.len() as u32;
            self.add_edges(code.handlers().filter(|row| row.covers(start)).map(|row| row.handler), &mut listed_in);
            self.blocks[index].edges = [first_successor, first_handler, self.edges.len() as u32];
        }
        for row in code.handlers() {
            let handler = self.block_at(row.handler).ok_or(FlowError::BadTarget(row.handler))?;
            self.blocks[handler.index()].is_handler = true;
        }
        Ok(())
    }

    /// Appends one list of edges, without repeats or the end of the code.
    fn add_edges(&mut self, targets: impl Iterator<Item = u32>, listed_in: &mut [u32]) {
        let list = self.edges.len() as u32;
        for target in targets {
            if let Some(id) = self.block_at(target)
                && std::mem::replace(&mut listed_in[id.index()], list) != list
            {
                self.edges.push(id);
            }
        }
    }

    /// Visits edges last to first, which keeps the order close to that of the bytecode and puts handlers late.
    fn order(&mut self) {
        let mut post_order = Vec::with_capacity(self.len());
        let mut path = vec![(BlockId::ENTRY, self.blocks[0].edges[2])];
        self.blocks[0].is_reachable = true;
        while let Some((id, edge)) = path.pop() {
            if edge == self[id].edges[0] {
                post_order.push(id);
                continue;
            }
            path.push((id, edge - 1));
            let next = self.edges[edge as usize - 1];
            if !std::mem::replace(&mut self.blocks[next.index()].is_reachable, true) {
                path.push((next, self[next].edges[2]));
            }
        }
        post_order.reverse();
        self.reverse_post_order = post_order;
    }

    fn find_loops(&mut self) {
        let mut last_branch_to = vec![None; self.len()];
        for id in self.ids().filter(|&id| self[id].is_reachable) {
            for header in self.successors(id).iter().filter(|&&target| target <= id) {
                last_branch_to[header.index()] = Some(id);
            }
        }
        let mut loops_ending_at = vec![0; self.len()];
        let mut depth = 0;
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if let Some(last) = last_branch_to[index] {
                block.is_loop_header = true;
                loops_ending_at[last.index()] += 1;
                depth += 1;
            }
            block.loop_depth = depth;
            depth -= loops_ending_at[index];
        }
    }
}

/// Gives a mark for each bci and for the end of the code.
fn mark_boundaries(code: &Code<'_>) -> Result<(Vec<u8>, Vec<SubroutineCall>), FlowError> {
    let length = code.bytes.len();
    if !(1..=usize::from(u16::MAX)).contains(&length) {
        return Err(FlowError::CodeLength(length));
    }
    let mut marks = vec![0; length + 1];
    let mut calls = Vec::new();
    marks[0] = STARTS_BLOCK;
    for instruction in code.instructions() {
        let instruction = instruction?;
        marks[instruction.bci as usize] |= STARTS_INSTRUCTION | if instruction.can_throw() { CAN_THROW } else { 0 };
        if !instruction.falls_through() || matches!(instruction.operation, Operation::If { .. }) {
            marks[instruction.next_bci() as usize] |= STARTS_BLOCK;
            instruction.targets().for_each(|target| marks[target as usize] |= STARTS_BLOCK);
        }
        if let Operation::Jsr { target } = instruction.operation {
            let address_local = match decode(code.bytes, target)?.operation {
                Operation::Store { index, .. } => Some(index),
                _ => None,
            };
            calls.push(SubroutineCall { returns_to: instruction.next_bci(), address_local });
        }
    }
    for row in code.handlers() {
        if row.start >= row.end || row.end as usize > length {
            return Err(FlowError::BadHandlerRange { start: row.start, end: row.end });
        }
        for bci in [row.start, row.end, row.handler] {
            *marks.get_mut(bci as usize).ok_or(FlowError::BadTarget(bci))? |= STARTS_BLOCK;
        }
    }
    marks.pop();
    Ok((marks, calls))
}

fn split(marks: &[u8]) -> Result<Vec<Block>, FlowError> {
    let mut blocks = Vec::with_capacity(marks.iter().filter(|&&mark| mark & STARTS_BLOCK != 0).count());
    let mut current = Block::default();
    for (bci, &mark) in (0..).zip(marks).filter(|&(_, &mark)| mark != 0) {
        if mark & STARTS_INSTRUCTION == 0 {
            return Err(FlowError::BadTarget(bci));
        }
        if mark & STARTS_BLOCK != 0 && bci > 0 {
            blocks.push(Block { end: bci, ..current });
            current = Block { start: bci, ..Block::default() };
        }
        current.last = bci;
        current.can_throw |= mark & CAN_THROW != 0;
    }
    blocks.push(Block { end: marks.len() as u32, ..current });
    Ok(blocks)
}
