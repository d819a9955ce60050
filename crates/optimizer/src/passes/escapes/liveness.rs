//! Where the values that may name a followed object are live. A use in a frame state counts.

use smallvec::SmallVec;

use crate::ir::{Block, Cfg, Graph, Op, StateId, Table, Value};

pub(super) struct Liveness {
    /// Without the block's own phis.
    on_entry: Table<Block, SmallVec<[Value; 4]>>,
    /// The values that a block uses, each with the position of its last use. A successor's phi uses at the end.
    uses: Table<Block, Vec<(Value, usize)>>,
}

impl Liveness {
    pub fn find(graph: &Graph, cfg: &Cfg, tracked: &Table<Value, bool>) -> Self {
        let mut uses = Table::filled(graph.blocks.len(), Vec::new());
        let mut home = Table::filled(graph.nodes.len(), None);
        let mut value_seen_in = Table::filled(graph.nodes.len(), None);
        let mut state_seen_in: Table<StateId, Option<Block>> = Table::filled(graph.states.len(), None);
        let mut work = Vec::new();
        for &block in &cfg.order {
            for next in graph.successors(block).filter(|&next| !graph[next].phis.is_empty()) {
                let index = graph.predecessor_index(block, next);
                work.extend(graph[next].phis.iter().map(|&phi| graph[phi].inputs[index]));
            }
            graph[block].phis.iter().for_each(|&phi| home[phi] = Some(block));
            for (position, &node) in graph[block].nodes.iter().enumerate().rev() {
                home[node] = Some(block);
                work.extend_from_slice(&graph[node].inputs);
                let mut next = graph[node].state;
                while let Some(state) = next.filter(|&state| state_seen_in[state].replace(block) != Some(block)) {
                    work.extend(graph[state].values());
                    next = graph[state].caller;
                }
                while let Some(value) = work.pop() {
                    let is_described = matches!(graph[value].op, Op::Virtual(_));
                    if (tracked[value] || is_described) && value_seen_in[value].replace(block) != Some(block) {
                        match is_described {
                            true => work.extend_from_slice(&graph[value].inputs),
                            false => uses[block].push((value, position)),
                        }
                    }
                }
            }
        }
        let by_block = cfg.order.iter().flat_map(|&block| uses[block].iter().map(move |used| (used.0, block)));
        let mut by_value: Vec<(Value, Block)> = by_block.collect();
        by_value.sort_unstable();
        let mut on_entry: Table<Block, SmallVec<[Value; 4]>> = Table::filled(graph.blocks.len(), SmallVec::new());
        let mut blocks = Vec::new();
        for (value, user) in by_value {
            blocks.push(user);
            while let Some(block) = blocks.pop() {
                if home[value] != Some(block) && on_entry[block].last() != Some(&value) {
                    on_entry[block].push(value);
                    blocks.extend_from_slice(&graph[block].predecessors);
                }
            }
        }
        Self { on_entry, uses }
    }

    pub fn on_entry(&self, block: Block) -> impl Iterator<Item = Value> {
        self.on_entry[block].iter().copied()
    }

    /// The values that are needed at or after the node at `position`.
    pub fn from(&self, graph: &Graph, block: Block, position: usize) -> impl Iterator<Item = Value> {
        let here = self.uses[block].iter().take_while(move |used| used.1 >= position).map(|used| used.0);
        here.chain(graph.successors(block).flat_map(|next| self.on_entry(next)))
    }
}
