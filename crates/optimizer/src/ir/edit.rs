//! Changes to a graph that keep its edges and phis consistent.

use std::mem::take;

use super::{Block, BlockData, Cfg, Edge, Graph, Node, Op, Table, Type, Value};

impl Graph {
    /// Makes every use of `old` a use of `new`, once replacements are applied. That also takes `old` out of its block.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.replacements[old] = Some(new);
            self.has_replacements = true;
        }
    }

    /// Takes a node that nothing uses out of its block, once replacements are applied.
    pub fn delete(&mut self, node: Value) {
        let nothing = self.constant(Type::Void, 0);
        self.replace(node, nothing);
    }

    #[inline]
    pub fn is_replaced(&self, value: Value) -> bool {
        self.replacements[value].is_some()
    }

    /// The value that now stands for `value`.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        follow(&self.replacements, value)
    }

    /// Input number `index` of a node, resolved.
    #[inline]
    pub fn input(&self, node: Value, index: usize) -> Value {
        self.resolve(self[node].inputs[index])
    }

    #[inline]
    pub fn resolve_inputs(&mut self, node: Value) {
        for input in &mut self.nodes[node].inputs {
            *input = follow(&self.replacements, *input);
        }
    }

    pub fn apply_replacements(&mut self) {
        if !take(&mut self.has_replacements) {
            return;
        }
        let replacements = &self.replacements;
        let inputs = self.nodes.values_mut().flat_map(|node| node.inputs.iter_mut());
        for value in inputs {
            *value = follow(replacements, *value);
        }
        for state in self.states.values_mut() {
            state.values_mut().for_each(|value| *value = follow(replacements, *value));
        }
        for block in self.blocks.values_mut() {
            block.phis.retain(|&phi| replacements[phi].is_none());
            block.nodes.retain(|&node| replacements[node].is_none());
        }
    }

    /// Makes `to` forget the edge from `from`. The caller updates `from`.
    pub fn remove_predecessor(&mut self, from: Block, to: Block) {
        let index = self.predecessor_index(from, to);
        self[to].predecessors.remove(index);
        for &phi in &self.blocks[to].phis {
            self.nodes[phi].inputs.remove(index);
        }
    }

    /// Turns the block's terminator into a jump to its successor number `kept`.
    pub fn keep_only_successor(&mut self, block: Block, kept: usize) {
        let edges = take(&mut self[block].successors);
        for (index, edge) in edges.iter().enumerate() {
            if index != kept {
                self.remove_predecessor(block, edge.target);
            }
        }
        self[block].successors.push(Edge { target: edges[kept].target, probability: 1.0 });
        let terminator = self.terminator(block);
        self[terminator] = Node::new(Op::Jump, Type::Void, &[]);
    }

    /// Drops the block's outgoing edges. The caller gives it a terminator that needs none.
    pub fn remove_successors(&mut self, block: Block) {
        for edge in take(&mut self[block].successors) {
            self.remove_predecessor(block, edge.target);
        }
    }

    /// Makes the outgoing edges of `from` leave `to` instead, which has none.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        let edges = take(&mut self[from].successors);
        for edge in &edges {
            let index = self.predecessor_index(from, edge.target);
            self[edge.target].predecessors[index] = to;
        }
        self[to].successors = edges;
    }

    /// Moves the nodes from `position` on into a new block, and leaves `block` without a terminator.
    pub fn split_block(&mut self, block: Block, position: usize) -> Block {
        let tail = self.new_block(self[block].frequency);
        self[tail].nodes = self[block].nodes.split_off(position);
        self.move_successors(block, tail);
        tail
    }

    /// Puts an empty block on the edge to successor number `index`.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let Edge { target, probability } = self[from].successors[index];
        let middle = self.new_block(self[from].frequency * probability);
        self.append(middle, Node::new(Op::Jump, Type::Void, &[]));
        self[middle].predecessors.push(from);
        self[middle].successors.push(Edge { target, probability: 1.0 });
        self[from].successors[index].target = middle;
        let position = self.predecessor_index(from, target);
        self[target].predecessors[position] = middle;
        middle
    }

    /// Turns the edge from `from` to `old` to `new`, whose phis match those of `old` and get the same inputs.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) {
        let inputs: Vec<Value> = self.phi_inputs(from, old).collect();
        self.remove_predecessor(from, old);
        let edge = self[from].successors.iter_mut().find(|edge| edge.target == old);
        edge.expect("edges are recorded at both ends").target = new;
        self.add_predecessor(from, new, &inputs);
    }

    /// What each phi of `to` gets from `from`.
    pub fn phi_inputs(&self, from: Block, to: Block) -> impl Iterator<Item = Value> {
        let index = self.predecessor_index(from, to);
        self[to].phis.iter().map(move |&phi| self[phi].inputs[index])
    }

    pub(super) fn add_predecessor(&mut self, from: Block, to: Block, inputs: &[Value]) {
        self[to].predecessors.push(from);
        for (&phi, &input) in self.blocks[to].phis.iter().zip(inputs) {
            self.nodes[phi].inputs.push(input);
        }
    }

    /// Ends `from` with a jump that brings these inputs to the phis of `to`.
    pub fn jump_with(&mut self, from: Block, to: Block, inputs: &[Value]) {
        self.append(from, Node::new(Op::Jump, Type::Void, &[]));
        self[from].successors.push(Edge { target: to, probability: 1.0 });
        self.add_predecessor(from, to, inputs);
    }

    /// Lets some of a block's predecessors meet before they reach it.
    pub fn funnel(&mut self, predecessors: &[Block], to: Block) {
        if predecessors.len() > 1 {
            let merge = self.new_block(predecessors.iter().map(|&from| self[from].frequency).sum());
            let phis: Vec<Value> =
                self[to].phis.clone().iter().map(|&phi| self.add_phi(merge, self[phi].ty, &[])).collect();
            predecessors.iter().for_each(|&from| self.redirect(from, to, merge));
            self.jump_with(merge, to, &phis);
        }
    }

    /// Makes the guard at this position a branch to a trap, and gives the block in which it has passed.
    pub fn guard_to_branch(&mut self, block: Block, position: usize) -> Block {
        const NEVER: f32 = 1e-8;
        let guard = self[block].nodes[position];
        let node = std::mem::replace(&mut self[guard], Node::new(Op::Anchor, Type::Void, &[]));
        let Op::Guard(test, trap) = node.op else { unreachable!("{guard} is a guard") };
        let (passed, failed) = (self.split_block(block, position), self.new_block(0.0));
        self.terminate(failed, Node { op: Op::Trap(trap), inputs: Default::default(), ..node }, &[]);
        let branch = Node { op: Op::Branch(test), state: None, ..node };
        self.terminate(block, branch, &[(passed, 1.0 - NEVER), (failed, NEVER)]);
        passed
    }

    pub fn insert_before_terminator(&mut self, block: Block, node: Value) {
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - 1, node);
    }

    /// Empties the blocks that the entry does not reach, and returns the others in reverse postorder.
    pub fn remove_unreachable_blocks(&mut self) -> Vec<Block> {
        let order = Cfg::reverse_postorder(self);
        let mut reached = Table::filled(self.blocks.len(), false);
        order.iter().for_each(|&block| reached[block] = true);
        for block in self.blocks.ids() {
            if reached[block] || self[block].nodes.is_empty() {
                continue;
            }
            for edge in take(&mut self[block].successors) {
                if reached[edge.target] {
                    self.remove_predecessor(block, edge.target);
                }
            }
            self[block] = BlockData::default();
        }
        order
    }
}

#[inline]
fn follow(replacements: &Table<Value, Option<Value>>, mut value: Value) -> Value {
    while let Some(next) = replacements[value] {
        value = next;
    }
    value
}
