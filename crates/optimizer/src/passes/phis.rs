//! Copy propagation, which is part of folding. In SSA the only copies are phis whose inputs, but for the phi itself, are one value.

use smallvec::{SmallVec, smallvec};

use crate::context::Context;
use crate::fold::{self, Merged};
use crate::ir::{Block, Cfg, Graph, Op, Value};

/// Removes the block's phis that are copies. The others learn their inputs' facts.
pub(super) fn simplify(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, block: Block) {
    let mut phis = std::mem::take(&mut graph[block].phis);
    phis.retain(|&phi| {
        graph.resolve_inputs(phi);
        let others = graph[phi].inputs.iter().copied().filter(|&input| graph.unrefined(input) != phi);
        let others: SmallVec<[Value; 4]> = others.collect();
        if others.is_empty() {
            return true;
        }
        match fold::merge(graph, cx, &others) {
            Merged::Same(value) => graph.replace(phi, value),
            Merged::Refined(value, facts) => {
                let node = &mut graph[phi];
                (node.op, node.inputs, node.facts) = (Op::Refine, smallvec![value], facts);
                // A loop's poll stays first, and its entry has proved the facts too.
                let entries = graph[block].predecessors.iter().copied().filter(|&from| !cfg.is_retreating(from, block));
                match entries.collect::<SmallVec<[Block; 2]>>()[..] {
                    [entry] if cfg.loop_headed_by(block).is_some() => graph.insert_before_terminator(entry, phi),
                    _ => graph[block].nodes.insert(0, phi),
                }
            }
            Merged::Distinct => {
                graph[phi].facts = cx.meet(&graph[phi].facts, &cx.join(graph, others));
                return true;
            }
        }
        false
    });
    graph[block].phis = phis;
}
