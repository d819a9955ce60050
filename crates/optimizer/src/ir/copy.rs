//! Copies of a region: blocks that are entered only at the first of them, such as a loop or a merge.
//!
//! A pass makes its copies, of regions that share no block, and leads edges into them. It then gives them all to
//! [`super::reconnect`], which mends the uses outside.

use hashbrown::HashMap;

use super::{Block, Graph, Op, Rewriter, Value};

pub struct RegionCopy {
    /// Each block with its copy, the entry first.
    pub blocks: Vec<(Block, Block)>,
    block_copies: HashMap<Block, Block>,
    pub(super) values: HashMap<Value, Value>,
}

impl Graph {
    /// Takes the ways out into the region, so that a copy can share their targets without a critical edge.
    pub fn close_region(&mut self, region: &mut Vec<Block>) {
        let members: hashbrown::HashSet<Block> = region.iter().copied().collect();
        for position in 0..region.len() {
            let block = region[position];
            let forks = self[block].successors.len() > 1;
            for index in (0..self[block].successors.len()).filter(|_| forks) {
                let target = self[block].successors[index].target;
                if members.contains(&target) {
                    continue;
                }
                let first = self[self[target].nodes[0]].op;
                if first == Op::Exception {
                    let rest = self.split_block(target, 1);
                    self.jump(target, rest);
                }
                let is_whole = matches!(first, Op::Exception | Op::Trap(_));
                region.push(if is_whole { target } else { self.split_edge(block, index) });
            }
        }
    }

    /// Copies a closed region of a graph without pending replacements. Edges within the region are copied, and those
    /// that leave it are repeated. No edge leads to the copy yet.
    pub fn copy_region(&mut self, region: &[Block]) -> RegionCopy {
        let blocks: Vec<_> = region.iter().map(|&block| (block, self.new_block(self[block].frequency))).collect();
        let mut copy = RegionCopy { block_copies: blocks.iter().copied().collect(), blocks, values: HashMap::new() };
        for &(block, twin) in &copy.blocks {
            for (nodes, are_phis) in [(self[block].phis.clone(), true), (self[block].nodes.clone(), false)] {
                let twins: Vec<Value> = nodes.iter().map(|&node| self.add(self[node].clone())).collect();
                copy.values.extend(nodes.into_iter().zip(twins.iter().copied()));
                *(if are_phis { &mut self[twin].phis } else { &mut self[twin].nodes }) = twins;
            }
        }
        let mut rewriter = Rewriter::default();
        for &(block, twin) in &copy.blocks {
            for node in self[twin].nodes.clone() {
                rewriter.node(self, node, &mut |_: &mut Graph, value| copy.value(value));
            }
            self[twin].phis.clone().into_iter().for_each(|phi| self[phi].inputs.clear());
            self[twin].successors = self[block].successors.clone();
        }
        for &(block, twin) in &copy.blocks {
            for index in 0..self[block].successors.len() {
                let target = self[block].successors[index].target;
                let inputs: Vec<_> = self.phi_inputs(block, target).map(|input| copy.value(input)).collect();
                self[twin].successors[index].target = copy.block(target);
                self.add_predecessor(twin, copy.block(target), &inputs);
            }
        }
        copy
    }
}

impl RegionCopy {
    /// The copy of a block of the region; any other stands for itself.
    pub fn block(&self, block: Block) -> Block {
        self.block_copies.get(&block).copied().unwrap_or(block)
    }

    /// The copy of a node of the region; any other stands for itself.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}
