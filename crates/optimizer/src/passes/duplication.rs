//! Gives a path its own copy of a merge, if it knows how the branch at the merge's end will go. Folding then removes
//! the branch from the copy.
//!
//! A path may know by what it brings, as in `(flag ? A : B).work()`, or by the tests that it has passed, as when two
//! calls in a row dispatch on one receiver. That also makes `if (list.isEmpty())` cost one test. Copies cost code, so
//! they are for short merges that run.

use rung_events::CodeOutcome;
use smallvec::SmallVec;

use super::{DUPLICATION, Unit, checks};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{Access, Block, Cfg, Graph, Op, Value};

const MAX_INSTRUCTIONS: usize = 12;
/// For each entry into the compiled code.
const MIN_FREQUENCY: f32 = 0.02;
/// How many blocks of a path are searched for its tests.
const MAX_PATH_LENGTH: usize = 12;
/// One run may copy this many nodes, and one more for each four that there are.
const LEAST_BUDGET: usize = 64;

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut budget = LEAST_BUDGET + cfg.order.iter().map(|&block| graph[block].nodes.len()).sum::<usize>() / 4;
    let mut plans = Vec::new();
    for &merge in &cfg.order {
        let paths = knowing_paths(graph, cx, cfg, merge);
        if paths.is_empty() {
            continue;
        }
        let origin = graph[graph.terminator(merge)].origin;
        let size =
            graph[merge].nodes.iter().filter(|&&node| !matches!(graph[node].op, Op::Refine | Op::Anchor)).count();
        let limit = MAX_INSTRUCTIONS.min(budget / paths.len());
        let outcome = if size <= limit {
            budget -= size * paths.len();
            keep_callers_odds(graph, cx, merge);
            plans.push((merge, paths));
            CodeOutcome::MergeDuplicated
        } else {
            CodeOutcome::MergeTooLarge { instructions: size as u32, limit: limit as u32 }
        };
        cx.decisions.record(DUPLICATION.name, origin, outcome);
    }
    let regions = plans.into_iter().map(|(merge, paths)| {
        let mut region = vec![merge];
        graph.close_region(&mut region);
        let copies = paths.into_iter().map(|from| {
            let copy = graph.copy_region(&region);
            graph.redirect(from, merge, copy.block(merge));
            copy
        });
        copies.collect()
    });
    let regions: Vec<_> = regions.collect();
    unit.reconnect(&regions)
}

/// The predecessors that are worth a copy. If all are, the last keeps the original.
fn knowing_paths(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, merge: Block) -> SmallVec<[Block; 4]> {
    let data = &graph[merge];
    // A call has its one record in the inliner, and an object that is made twice is harder to take apart.
    let is_copyable = |&node: &Value| !graph[node].op.moves_objects();
    let is_candidate = data.predecessors.len() > 1
        && matches!(graph[graph.terminator(merge)].op, Op::Branch(_))
        && data.predecessors.iter().all(|&from| !cfg.is_retreating(from, merge))
        && data.nodes.iter().all(is_copyable);
    let Some(question) = Question::of(graph, graph.terminator(merge)).filter(|_| is_candidate) else {
        return SmallVec::new();
    };
    let mut paths: SmallVec<[Block; 4]> = data.predecessors.iter().copied().collect();
    paths.retain(|&mut from| {
        let path = Path { from, merge };
        (cx.options.is_eager || graph[from].frequency >= MIN_FREQUENCY) && path.knows(graph, cx, cfg, question)
    });
    paths.truncate(graph[merge].predecessors.len() - 1);
    paths
}

/// In `if (isEmpty())` only the callee's test will be left, whose profile is that of all its callers. It takes over the
/// odds of this caller's test.
fn keep_callers_odds(graph: &mut Graph, cx: &Context<'_>, merge: Block) -> Option<()> {
    let &[first, second] = &graph[merge].predecessors[..] else { return None };
    let &[head] = &graph[first].predecessors[..] else { return None };
    let [inner, outer] = [head, merge].map(|block| graph.terminator(block));
    let is_diamond = graph[second].predecessors[..] == [head] && matches!(graph[inner].op, Op::Branch(_));
    // A call is numbered after those that it is inlined in.
    (is_diamond && graph[inner].origin?.inside > graph[outer].origin?.inside).then_some(())?;
    let question = Question::of(graph, outer)?;
    let ways = [0, 1].map(|way| graph[head].successors[way].target);
    let [answer, other] = ways.map(|from| Path { from, merge }.ask(graph, question).settle(graph, cx));
    let answer = answer.filter(|&answer| other == Some(!answer))?;
    let odds = graph[merge].successors[usize::from(!answer)].probability;
    (graph[head].successors[0].probability, graph[head].successors[1].probability) = (odds, 1.0 - odds);
    Some(())
}

#[derive(Clone, Copy)]
struct Path {
    from: Block,
    merge: Block,
}

impl Path {
    fn knows(self, graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, question: Question) -> bool {
        let mut asked = self.ask(graph, question);
        asked.settle(graph, cx).is_some()
            || self.reads_fresh_object(graph, asked.left)
            || self.tests_passed(graph, cfg).any(|passed| checks::answers(graph, cx, passed, asked))
    }

    fn ask(self, graph: &mut Graph, question: Question) -> Question {
        Question::new(question.test, self.along(graph, question.left), self.along(graph, question.right))
    }

    /// What a value of the merge is on this path, as far as that is plain.
    fn along(self, graph: &mut Graph, value: Value) -> Value {
        let source = graph.unrefined(value);
        if graph[self.merge].phis.contains(&source) {
            return graph.input(source, graph.predecessor_index(self.from, self.merge));
        }
        let object = (graph[source].op == Op::Load(Access::CLASS)).then(|| self.along(graph, graph.input(source, 0)));
        object.and_then(|object| graph[object].facts.exact_class()).map_or(value, |class| graph.class(class))
    }

    /// The copy will see what was stored, and the object need not meet another. That is `Optional.isPresent`.
    fn reads_fresh_object(self, graph: &mut Graph, value: Value) -> bool {
        let load = graph.unrefined(value);
        matches!(graph[load].op, Op::Load(_)) && graph[self.merge].nodes.contains(&load) && {
            let base = graph.input(load, 0);
            let on_path = self.along(graph, base);
            on_path != base && graph.is_fresh(on_path)
        }
    }

    /// Since the paths parted.
    fn tests_passed<'g>(self, graph: &'g Graph, cfg: &'g Cfg) -> impl Iterator<Item = Question> + 'g {
        let blocks = std::iter::successors(Some(self.from), |&block| cfg.dominator(block));
        let own = blocks.take_while(move |&block| Some(block) != cfg.dominator(self.merge)).take(MAX_PATH_LENGTH);
        own.flat_map(move |block| {
            let guards = graph[block].nodes.iter().filter(|&&node| matches!(graph[node].op, Op::Guard(..)));
            guards.filter_map(|&guard| Question::of(graph, guard)).chain(checks::test_that_leads_to(graph, cfg, block))
        })
    }
}
