//! Removes the guards and branches that those above them in the dominator tree have answered: null, type and bounds
//! checks, and the program's own tests.
//!
//! The walk keeps, for each value, a list of what is known to hold of it, newest first. In a preorder of the
//! dominator tree, an entry that does not dominate the current block dominates no later one, and is dropped.

use rung_events::CodeOutcome;
use smallvec::SmallVec;

use super::{CHECKS, Unit, constants};
use crate::context::Context;
use crate::fold::{Question, decide_by_range};
use crate::ir::{Access, Block, Cfg, Condition, Facts, Graph, Node, Op, Table, Test, Type, Value};

/// How many of a value's entries one question looks at.
const MAX_ENTRIES: usize = 12;

/// `test(value, other)` holds throughout the subtree of `block`, or from `guard` on.
#[derive(Clone, Copy)]
struct Known {
    test: Test,
    other: Value,
    block: Block,
    guard: Option<Value>,
    older: Option<usize>,
}

struct Knowledge {
    entries: Vec<Known>,
    newest: Table<Value, Option<usize>>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, has_hoisted } = unit;
    let mut knowledge = Knowledge { entries: Vec::new(), newest: Table::filled(graph.nodes.len(), None) };
    let mut anchors: Table<Block, Option<Value>> = Table::filled(graph.blocks.len(), None);
    let (mut has_changed, mut has_cut) = (false, false);
    for block in cfg.dominator_preorder() {
        if let Some(holds) = test_that_leads_to(graph, cfg, block) {
            knowledge.learn(graph, holds, block, None);
        }
        let mut position = 0;
        while let Some(&node) = graph[block].nodes.get(position) {
            position += 1;
            let (Op::Guard(..) | Op::Branch(_), Some(question)) = (graph[node].op, Question::of(graph, node)) else {
                continue;
            };
            let is_guard = graph[node].state.is_some();
            let mut answer = knowledge.answer(graph, cx, cfg, question, block);
            // A proof from within a loop would keep the access at a fixed index there, which could leave with its guard.
            let is_length = graph[graph.unrefined(question.left)].op == Op::Load(Access::ARRAY_LENGTH);
            let is_fixed = is_length && graph[question.right].op.is_constant();
            let may_leave = !*has_hoisted && cfg.loop_of(block).is_some() && is_fixed;
            answer.take_if(|answer| is_guard && may_leave && matches!(answer, (true, None)));
            if answer.is_some() && graph.class_of_constant(question.right).is_some() {
                cx.decisions.record(CHECKS.name, graph[node].origin, CodeOutcome::TypeTestRemoved);
            }
            match answer {
                None if is_guard => knowledge.learn(graph, question, block, Some(node)),
                None => {}
                Some((true, source)) if is_guard => {
                    has_changed = true;
                    let Some(source) = source else {
                        graph[node] = Node::new(Op::Anchor, Type::Void, &[]);
                        continue;
                    };
                    let new_anchor = || graph.add(Node::new(Op::Anchor, Type::Void, &[]));
                    let proof = source.guard.unwrap_or_else(|| *anchors[source.block].get_or_insert_with(new_anchor));
                    graph.replace(node, proof);
                }
                Some((answer, _)) => has_cut |= constants::cut(graph, block, position - 1, answer),
            }
        }
    }
    for &block in &cfg.order {
        graph[block].nodes.splice(..0, anchors[block]);
    }
    if has_cut {
        unit.edges_changed();
    }
    has_changed || has_cut
}

/// What holds on the only edge into the block, if a branch takes that.
pub(super) fn test_that_leads_to(graph: &Graph, cfg: &Cfg, block: Block) -> Option<Question> {
    let [from] = graph[block].predecessors[..] else { return None };
    // A merge that has lost edges in this very pass still has its old place in the tree.
    let is_branch = cfg.dominator(block) == Some(from) && matches!(graph[graph.terminator(from)].op, Op::Branch(_));
    let question = Question::of(graph, graph.terminator(from)).filter(|_| is_branch)?;
    Some(question.with_outcome(graph[from].successors[0].target == block))
}

/// Whether what `holds` is enough to answer the question.
pub(super) fn answers(graph: &Graph, cx: &Context<'_>, holds: Question, question: Question) -> bool {
    let known = Question { right: graph.unrefined(holds.right), ..holds };
    graph.unrefined(holds.left) == graph.unrefined(question.left)
        && follows(graph, cx, known, question.test, graph.unrefined(question.right)).is_some()
}

impl Knowledge {
    fn learn(&mut self, graph: &Graph, holds: Question, block: Block, guard: Option<Value>) {
        let (left, right) = (graph.unrefined(holds.left), graph.unrefined(holds.right));
        let mut add = |value: Value, test, other| {
            if !graph[value].op.is_constant() {
                let older = self.newest[value].replace(self.entries.len());
                self.entries.push(Known { test, other, block, guard, older });
            }
        };
        add(left, holds.test, right);
        if let Test::Compare(condition) = holds.test {
            add(right, Test::Compare(condition.swapped()), left);
        }
    }

    fn about(&mut self, cfg: &Cfg, value: Value, block: Block) -> SmallVec<[Known; 4]> {
        while let Some(index) = self.newest[value].filter(|&index| !cfg.dominates(self.entries[index].block, block)) {
            self.newest[value] = self.entries[index].older;
        }
        let entries = std::iter::successors(self.newest[value], |&index| self.entries[index].older).take(MAX_ENTRIES);
        entries.map(|index| self.entries[index]).filter(|known| cfg.dominates(known.block, block)).collect()
    }

    /// The answer, with the one entry that gives it if one is enough.
    fn answer(
        &mut self,
        graph: &Graph,
        cx: &Context<'_>,
        cfg: &Cfg,
        question: Question,
        block: Block,
    ) -> Option<(bool, Option<Known>)> {
        let (left, right) = (graph.unrefined(question.left), graph.unrefined(question.right));
        let of_left = self.about(cfg, left, block);
        for &known in &of_left {
            if let Some(answer) = follows(graph, cx, Question::new(known.test, left, known.other), question.test, right)
            {
                return Some((answer, Some(known)));
            }
        }
        let (Test::Compare(condition), true) = (question.test, graph[left].ty.is_integer()) else { return None };
        let of_right = self.about(cfg, right, block);
        let (left_range, right_range) =
            (range(graph, question.left, &of_left), range(graph, question.right, &of_right));
        if let Some(answer) = decide_by_range(condition, &left_range, &right_range) {
            return Some((answer, None));
        }
        let (base, offset) = (condition == Condition::Below && left_range.min >= 0).then(|| graph.as_sum(left))?;
        let is_below = |known: &Known| excess_over(graph, known, right).is_some_and(|excess| excess + offset < 0);
        let bound = self.about(cfg, base, block).into_iter().find(is_below);
        // If that one entry is the whole proof, the access may leave the loops that lie below it.
        let proof = bound.filter(|_| graph[left].facts.min >= 0);
        (bound.is_some() || (base == right && offset < 0)).then_some((true, proof))
    }
}

/// The most by which the entry's value can exceed `limit`.
fn excess_over(graph: &Graph, known: &Known, limit: Value) -> Option<i64> {
    let (base, offset) = graph.as_sum(known.other);
    let gap = match known.test {
        Test::Compare(Condition::Lt) => 1,
        Test::Compare(Condition::Le | Condition::Eq) => 0,
        Test::Compare(Condition::Below) if graph[known.other].facts.min >= 0 => 1,
        _ => return None,
    };
    (base == limit && graph[limit].ty == Type::Int).then(|| offset - gap)
}

/// What a test that holds says of `test(its left, other)`.
fn follows(graph: &Graph, cx: &Context<'_>, known: Question, test: Test, other: Value) -> Option<bool> {
    if known.right == other {
        if known.test == test || known.test == test.negated() {
            return Some(known.test == test);
        }
        if let (Test::Compare(known), Test::Compare(asked)) = (known.test, test) {
            let implies = |asked| implies(known, asked);
            return if implies(asked) { Some(true) } else { implies(asked.negated()).then_some(false) };
        }
    }
    let (had, asked) = (graph.class_of_constant(known.right)?, graph.class_of_constant(other)?);
    let is_subtype = |class, of| cx.host.is_subtype(class, of);
    match (known.test, test) {
        (Test::EQ, Test::EQ | Test::NE) => Some(test == Test::NE),
        (Test::EQ, Test::Subtype { expected }) => Some(is_subtype(had, asked) == expected),
        (Test::Subtype { expected: was }, Test::EQ | Test::NE) if is_subtype(asked, had) != was => {
            Some(test == Test::NE)
        }
        (Test::Subtype { expected: true }, Test::Subtype { expected }) if is_subtype(had, asked) => Some(expected),
        (Test::Subtype { expected: false }, Test::Subtype { expected }) if is_subtype(asked, had) => Some(!expected),
        _ => None,
    }
}

fn implies(known: Condition, asked: Condition) -> bool {
    use Condition::*;
    matches!(
        (known, asked),
        (Eq, Le | Ge | BelowEq | AboveEq)
            | (Lt, Le | Ne)
            | (Gt, Ge | Ne)
            | (Below, BelowEq | Ne)
            | (Above, AboveEq | Ne)
    )
}

/// The value's range, narrowed by what is known of it.
fn range(graph: &Graph, value: Value, entries: &[Known]) -> Facts {
    let Facts { mut min, mut max, .. } = graph[value].facts;
    for known in entries.iter().rev() {
        let (Test::Compare(condition), other) = (known.test, &graph[known.other].facts) else { continue };
        let (above, below) = (other.min.saturating_add(1), other.max.saturating_sub(1));
        match condition {
            Condition::Eq => (min, max) = (min.max(other.min), max.min(other.max)),
            Condition::Ne if other.min == other.max && other.min == min => min = above,
            Condition::Lt => max = max.min(below),
            Condition::Le => max = max.min(other.max),
            Condition::Gt => min = min.max(above),
            Condition::Ge => min = min.max(other.min),
            Condition::Below if other.min >= 0 => (min, max) = (min.max(0), max.min(below)),
            Condition::Above if min >= 0 => min = min.max(above.max(1)),
            _ => {}
        }
    }
    Facts::range(min, max)
}
