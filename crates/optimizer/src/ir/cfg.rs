//! Block order, dominators and natural loops. Good until the graph's edges change.

use super::{Block, Graph, LoopId, Table};

const UNREACHED: u32 = u32::MAX;

/// A cycle whose header dominates it. The blocks of an irreducible cycle count as part of the loop around them.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Inner loops come before the loops around them.
    pub loops: Table<LoopId, Loop>,
    pub has_irreducible_loop: bool,
    position: Table<Block, u32>,
    dominator: Table<Block, Option<Block>>,
    /// Each block's number in a preorder walk of the dominator tree, and the size of its subtree.
    subtree: Table<Block, (u32, u32)>,
    innermost: Table<Block, Option<LoopId>>,
}

impl Cfg {
    pub fn compute(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let order = Self::reverse_postorder(graph);
        let mut position = Table::filled(count, UNREACHED);
        order.iter().zip(0..).for_each(|(&block, index)| position[block] = index);
        let mut cfg = Self {
            order,
            loops: Table::default(),
            has_irreducible_loop: false,
            position,
            dominator: Table::filled(count, None),
            subtree: Table::filled(count, (UNREACHED, 1)),
            innermost: Table::filled(count, None),
        };
        cfg.find_dominators(graph);
        cfg.number_dominator_tree();
        cfg.find_loops(graph);
        cfg
    }

    pub fn reverse_postorder(graph: &Graph) -> Vec<Block> {
        let mut seen = Table::filled(graph.blocks.len(), false);
        let mut order = Vec::with_capacity(graph.blocks.len());
        let mut stack = vec![(graph.entry(), graph[graph.entry()].successors.len())];
        while let Some((block, remaining)) = stack.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *remaining -= 1;
            let next = graph[*block].successors[*remaining].target;
            if !std::mem::replace(&mut seen[next], true) {
                stack.push((next, graph[next].successors.len()));
            }
        }
        order.reverse();
        order
    }

    fn find_dominators(&mut self, graph: &Graph) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 1..self.order.len() {
                let block = self.order[index];
                let known = |&&from: &&Block| from == graph.entry() || self.dominator[from].is_some();
                let found =
                    graph[block].predecessors.iter().filter(known).copied().reduce(|a, b| self.common_dominator(a, b));
                changed |= std::mem::replace(&mut self.dominator[block], found) != found;
            }
        }
    }

    fn number_dominator_tree(&mut self) {
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.dominator[block] {
                self.subtree[parent].1 += self.subtree[block].1;
            }
        }
        let mut next_child = Table::filled(self.position.len(), 0);
        for &block in &self.order {
            let number = self.dominator[block].map_or(0, |parent| {
                let number = next_child[parent];
                next_child[parent] += self.subtree[block].1;
                number
            });
            self.subtree[block].0 = number;
            next_child[block] = number + 1;
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        let mut work = Vec::new();
        for index in (0..self.order.len()).rev() {
            let header = self.order[index];
            for &from in &graph[header].predecessors {
                if self.is_reachable(from) && self.is_retreating(from, header) {
                    if self.dominates(header, from) {
                        work.push(from);
                    } else {
                        self.has_irreducible_loop = true;
                    }
                }
            }
            if !work.is_empty() {
                self.collect_loop(graph, header, &mut work);
            }
        }
        for id in self.loops.ids().rev() {
            self.loops[id].depth = self.loops[id].parent.map_or(1, |parent| self.loops[parent].depth + 1);
        }
        for &block in &self.order {
            let mut around = self.innermost[block];
            while let Some(id) = around {
                self.loops[id].blocks.push(block);
                around = self.loops[id].parent;
            }
        }
    }

    /// Walks back from the sources of the back edges, which are in `work`, stepping over inner loops.
    fn collect_loop(&mut self, graph: &Graph, header: Block, work: &mut Vec<Block>) {
        let id = self.loops.push(Loop { header, parent: None, depth: 0, blocks: Vec::new() });
        self.innermost[header] = Some(id);
        while let Some(mut block) = work.pop() {
            match self.loops_around(block).last() {
                None => self.innermost[block] = Some(id),
                Some(outermost) if outermost == id => continue,
                Some(outermost) => {
                    self.loops[outermost].parent = Some(id);
                    block = self.loops[outermost].header;
                }
            }
            work.extend(graph[block].predecessors.iter().filter(|&&from| self.is_reachable(from)));
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position.get(block).is_some_and(|&position| position != UNREACHED)
    }

    /// The block's index in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    /// Whether the edge goes against `order`. Every cycle has such an edge.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.position[from] >= self.position[to]
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominator[block]
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, size) = self.subtree[above];
        self.subtree[below].0.wrapping_sub(first) < size
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.position[a] > self.position[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].expect("only the entry has no dominator, and it comes first");
        }
        a
    }

    /// The blocks in a preorder of the dominator tree, in which each still follows its forward predecessors.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        self.order.iter().for_each(|&block| preorder[self.subtree[block].0 as usize] = block);
        preorder
    }

    /// The innermost loop that holds the block. A block that is newer than the analysis is in none.
    pub fn loop_of(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block).copied().flatten()
    }

    /// Innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.loop_of(block), |&id| self.loops[id].parent)
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    pub fn is_in_loop(&self, block: Block, id: LoopId) -> bool {
        self.loops_around(block).any(|around| around == id)
    }
}
