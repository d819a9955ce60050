//! Copy propagation. In SSA the only copies are phis whose inputs, but for the phi itself, are one value.

use smallvec::{SmallVec, smallvec};

use super::Unit;
use crate::context::Context;
use crate::fold::{self, Merged};
use crate::ir::{Block, Cfg, Graph, Op, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let mut has_changed = false;
    // Removing a phi of an inner loop can make a copy of one in the loop around it.
    while cfg.order.iter().fold(false, |any, &block| simplify_phis(graph, cx, cfg, block) | any) {
        has_changed = true;
    }
    has_changed
}

/// Removes the block's phis that are copies, and says whether there were any. The others learn their inputs' facts.
pub(super) fn simplify_phis(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, block: Block) -> bool {
    let mut phis = std::mem::take(&mut graph[block].phis);
    let before = phis.len();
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
    let has_changed = phis.len() != before;
    graph[block].phis = phis;
    has_changed
}
