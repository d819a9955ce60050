//! Restores SSA form after regions were copied: a use outside a region gets the value of whichever copy ran last.
//!
//! Phis go at the iterated dominance frontier of the copies, and only where a use asks for one.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Block, Cfg, Graph, Node, Op, RegionCopy, Rewriter, Table, Type, Value};

/// `regions` has the copies of each region, whose edges are final. Removes the blocks that can no longer be reached.
pub fn reconnect(graph: &mut Graph, regions: &[Vec<RegionCopy>]) -> Cfg {
    graph.remove_unreachable_blocks();
    let cfg = Cfg::compute(graph);
    let mut owners = Table::filled(graph.nodes.len(), None);
    for (index, copies) in regions.iter().enumerate() {
        copies[0].values.keys().for_each(|&value| owners[value] = Some(index));
    }
    let sources = find_sources(graph, &cfg, regions);
    let mut repair = Repair { cfg: &cfg, regions, owners, sources, merged: HashMap::new(), open_phis: Vec::new() };
    let phis: Vec<_> = cfg.order.iter().flat_map(|&at| graph[at].phis.iter().map(move |&phi| (phi, at))).collect();
    for &block in &cfg.order {
        let mut rewriter = Rewriter::default();
        for node in graph[block].nodes.clone() {
            rewriter.node(graph, node, &mut |graph: &mut Graph, value| repair.reaching(graph, value, block));
        }
    }
    repair.open_phis.extend(phis);
    while let Some((phi, block)) = repair.open_phis.pop() {
        for index in 0..graph[phi].inputs.len() {
            graph[phi].inputs[index] =
                repair.reaching(graph, graph[phi].inputs[index], graph[block].predecessors[index]);
        }
    }
    cfg
}

/// Where a block gets the values of a region from.
#[derive(Clone, Copy)]
enum Source {
    Original,
    Copy(usize),
    Merge(Block),
}

fn find_sources(graph: &Graph, cfg: &Cfg, regions: &[Vec<RegionCopy>]) -> HashMap<(usize, Block), Source> {
    let frontiers = dominance_frontiers(graph, cfg);
    let mut sources = HashMap::new();
    for (region, copies) in regions.iter().enumerate() {
        let mut work = Vec::new();
        let originals = copies[0].blocks.iter().map(|pair| (pair.0, Source::Original));
        let twins =
            copies.iter().zip(0..).flat_map(|(copy, at)| copy.blocks.iter().map(move |it| (it.1, Source::Copy(at))));
        for (block, source) in originals.chain(twins) {
            sources.insert((region, block), source);
            work.push(block);
        }
        while let Some(block) = work.pop() {
            for &merge in &frontiers[block] {
                sources.entry((region, merge)).or_insert_with(|| {
                    work.push(merge);
                    Source::Merge(merge)
                });
            }
        }
    }
    sources
}

fn dominance_frontiers(graph: &Graph, cfg: &Cfg) -> Table<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: Table<Block, SmallVec<[Block; 2]>> = Table::filled(graph.blocks.len(), SmallVec::new());
    for &merge in cfg.order.iter().filter(|&&block| graph[block].predecessors.len() > 1) {
        for &from in &graph[merge].predecessors {
            let mut runner = Some(from);
            while let Some(block) =
                runner.filter(|&it| runner != cfg.dominator(merge) && frontiers[it].last() != Some(&merge))
            {
                frontiers[block].push(merge);
                runner = cfg.dominator(block);
            }
        }
    }
    frontiers
}

struct Repair<'a> {
    cfg: &'a Cfg,
    regions: &'a [Vec<RegionCopy>],
    /// The region of each original node.
    owners: Table<Value, Option<usize>>,
    sources: HashMap<(usize, Block), Source>,
    merged: HashMap<(Value, Block), Value>,
    /// Phis whose inputs are still the originals.
    open_phis: Vec<(Value, Block)>,
}

impl Repair<'_> {
    /// What stands for `value` in `block`.
    fn reaching(&mut self, graph: &mut Graph, value: Value, block: Block) -> Value {
        let Some(region) = self.owners.get(value).copied().flatten() else { return value };
        match self.source(region, block) {
            Source::Original => value,
            Source::Copy(index) => self.regions[region][index].value(value),
            Source::Merge(merge) => *self.merged.entry((value, merge)).or_insert_with(|| {
                let Node { ty, facts, origin, .. } = graph[value];
                if ty == Type::Void {
                    // Each way here has passed a copy of the guard.
                    let anchor = graph.add(Node::new(Op::Anchor, ty, &[]));
                    let position = usize::from(graph[graph[merge].nodes[0]].op == Op::Poll);
                    graph[merge].nodes.insert(position, anchor);
                    return anchor;
                }
                let phi = graph.add_phi(merge, ty, &vec![value; graph[merge].predecessors.len()]);
                (graph[phi].facts, graph[phi].origin) = (facts, origin);
                self.open_phis.push((phi, merge));
                phi
            }),
        }
    }

    fn source(&mut self, region: usize, block: Block) -> Source {
        let mut passed = SmallVec::<[Block; 8]>::new();
        let mut above = std::iter::successors(Some(block), |&block| self.cfg.dominator(block));
        let found = above.find_map(|block| {
            passed.push(block);
            self.sources.get(&(region, block)).copied()
        });
        let source = found.expect("a definition dominates its uses");
        self.sources.extend(passed.into_iter().map(|block| ((region, block), source)));
        source
    }
}
