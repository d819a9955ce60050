//! Jump threading: a path that already knows which way the branch after a merge will go jumps straight there.
//!
//! This is what makes `if (list.isEmpty())` and `if (x instanceof T)` cost one test. The merge must hold nothing but
//! phis and its test. Its phis are split between the two ways, so each use must lie on just one of them.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Unit;
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{Block, Cfg, Edge, Graph, Id, Op, Rewriter, Table, Value};

/// A merge to thread, and the answer that each of its predecessors knows.
struct Merge {
    block: Block,
    answers: SmallVec<[Option<bool>; 4]>,
    is_possible: bool,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let mut has_changed = false;
    // Threading one merge can make the next one fit.
    for _ in 0..3 {
        let mut merges = find_merges(unit);
        if merges.is_empty() {
            break;
        }
        if merges.iter().fold(false, |any, merge| open_with_branch(unit.graph, merge.block) | any) {
            unit.edges_changed();
            has_changed = true;
        }
        let Unit { graph, cfg, .. } = unit;
        let mut splitter = Splitter { owner: Table::filled(graph.nodes.len(), None), halves: HashMap::new() };
        for (index, merge) in merges.iter().enumerate() {
            graph[merge.block].phis.iter().for_each(|&phi| splitter.owner[phi] = Some(index));
        }
        splitter.check_uses(graph, cfg, &mut merges);
        if !merges.iter().any(|merge| merge.is_possible) {
            break;
        }
        splitter.split_uses(graph, cfg, &merges);
        merges.iter().filter(|merge| merge.is_possible).for_each(|merge| redirect(graph, merge));
        unit.edges_changed();
        super::copies::run(unit);
        super::blocks::run(unit);
        unit.graph.apply_replacements();
        super::dead_code::run(unit);
        has_changed = true;
    }
    has_changed
}

fn find_merges(unit: &mut Unit<'_>) -> Vec<Merge> {
    let Unit { graph, cx, cfg } = unit;
    let mut merges = Vec::new();
    for &block in &cfg.order {
        let data = &graph[block];
        if !data.phis.is_empty() && data.predecessors.iter().all(|&from| !cfg.is_retreating(from, block)) {
            let answers = answers(graph, cx, block).filter(|answers| answers.iter().any(Option::is_some));
            merges.extend(answers.map(|answers| Merge { block, answers, is_possible: true }));
        }
    }
    merges
}

fn answers(graph: &mut Graph, cx: &Context<'_>, block: Block) -> Option<SmallVec<[Option<bool>; 4]>> {
    let test = graph[block].nodes[0];
    let question = Question::of(graph, test).filter(|_| !graph[test].op.is_pure())?;
    let count = graph[block].predecessors.len();
    let answer = |index: usize| {
        let along = |value: Value| if graph[block].phis.contains(&value) { graph[value].inputs[index] } else { value };
        let mut asked = Question::new(question.test, along(question.left), along(question.right));
        asked.settle(graph, cx)
    };
    Some((0..count).map(answer).collect())
}

/// Makes a guard that opens the block into a branch to a trap, and says whether there was one.
fn open_with_branch(graph: &mut Graph, block: Block) -> bool {
    let is_guard = matches!(graph[graph[block].nodes[0]].op, Op::Guard(..));
    is_guard.then(|| graph.guard_to_branch(block, 0)).is_some()
}

struct Splitter {
    /// For a phi of one of the merges, which.
    owner: Table<Value, Option<usize>>,
    /// The phi that stands for a merge's phi in one of its successors.
    halves: HashMap<(Value, Block), Value>,
}

/// The successor of `merge` that every path to `block` takes.
fn side(graph: &Graph, cfg: &Cfg, merge: Block, block: Block) -> Option<Block> {
    graph.successors(merge).find(|&way| cfg.dominates(way, block))
}

impl Splitter {
    fn merge_of(&self, value: Value) -> Option<usize> {
        self.owner.get(value).copied().flatten()
    }

    fn check_uses(&self, graph: &Graph, cfg: &Cfg, merges: &mut [Merge]) {
        let mut check = |value: Value, block: Block| {
            if let Some(merge) = self.merge_of(value).map(|index| &mut merges[index]) {
                merge.is_possible &= block == merge.block || side(graph, cfg, merge.block, block).is_some();
            }
        };
        for &block in &cfg.order {
            for &phi in &graph[block].phis {
                graph[phi].inputs.iter().zip(&graph[block].predecessors).for_each(|(&input, &from)| check(input, from));
            }
            for &node in &graph[block].nodes {
                graph[node].inputs.iter().for_each(|&input| check(input, block));
                graph[node].state.inspect(|&state| graph.visit_state_values(state, |value| check(value, block)));
            }
        }
    }

    fn split_uses(&mut self, graph: &mut Graph, cfg: &Cfg, merges: &[Merge]) {
        for &block in &cfg.order {
            for phi in graph[block].phis.clone() {
                if phi.index() < self.owner.len() {
                    for index in 0..graph[phi].inputs.len() {
                        let (input, from) = (graph[phi].inputs[index], graph[block].predecessors[index]);
                        graph[phi].inputs[index] = self.half(graph, cfg, merges, input, from);
                    }
                }
            }
            let mut rewriter = Rewriter::default();
            for position in 0..graph[block].nodes.len() {
                let node = graph[block].nodes[position];
                let mut is_touched = graph[node].inputs.iter().any(|&input| self.merge_of(input).is_some());
                let mut look = |value| is_touched |= self.merge_of(value).is_some();
                graph[node].state.into_iter().for_each(|state| graph.visit_state_values(state, &mut look));
                if is_touched {
                    rewriter
                        .node(graph, node, &mut |graph: &mut Graph, value| self.half(graph, cfg, merges, value, block));
                }
            }
        }
    }

    /// What `block` is to use for `value`.
    fn half(&mut self, graph: &mut Graph, cfg: &Cfg, merges: &[Merge], value: Value, block: Block) -> Value {
        let merge = self.merge_of(value).map(|index| &merges[index]).filter(|merge| merge.is_possible);
        let Some(way) = merge.and_then(|merge| side(graph, cfg, merge.block, block)) else { return value };
        *self.halves.entry((value, way)).or_insert_with(|| {
            let half = graph.add_phi(way, graph[value].ty, &[value]);
            graph[half].facts = graph[value].facts;
            half
        })
    }
}

/// Sends the predecessors that know the answer past the merge. Each successor's phis have the merge's as first input.
fn redirect(graph: &mut Graph, merge: &Merge) {
    let ways: SmallVec<[Block; 2]> = graph.successors(merge.block).collect();
    let predecessors = graph[merge.block].predecessors.clone();
    for (&from, answer) in predecessors.iter().zip(&merge.answers) {
        let Some(answer) = answer else { continue };
        let (way, index) = (ways[usize::from(!answer)], graph.predecessor_index(from, merge.block));
        for half in graph[way].phis.clone() {
            let whole = graph[half].inputs[0];
            let input = if graph[merge.block].phis.contains(&whole) { graph[whole].inputs[index] } else { whole };
            graph[half].inputs.push(input);
        }
        graph.remove_predecessor(from, merge.block);
        graph[from].successors[0] = Edge { target: way, probability: 1.0 };
        graph[way].predecessors.push(from);
    }
    for index in 0..ways.len() {
        graph.split_edge(merge.block, index);
    }
}
