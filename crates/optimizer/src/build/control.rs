//! Conditional branches and switches. A way that the profile never saw taken becomes a trap.

use rung_classfile::bytecode::{IfOperands, Switch};
use rung_events::TrapReason;

use super::{Ended, Parser, RARELY};
use crate::fold::Question;
use crate::ir::{Condition, Facts, Node, Op, SwitchTable, Test, Type, Value};

/// How often a branch must have run before a way that it never took is left out.
const MIN_RUNS_TO_PRUNE: u64 = 24;

impl Parser<'_, '_> {
    pub(super) fn conditional(&mut self, operands: IfOperands, condition: Condition, target: u32, next: u32) -> Ended {
        let right = match operands {
            IfOperands::IntAndZero => self.b.graph.int(0),
            IfOperands::ReferenceAndNull => self.b.graph.null(),
            IfOperands::Ints | IfOperands::References => self.pop(),
        };
        let mut question = Question::compare(condition, self.pop(), right);
        let way = |is_taken: bool| if is_taken { target } else { next };
        if let Some(is_taken) = self.b.settle(&mut question) {
            return self.goto(way(is_taken));
        }
        let counts = self.b.cx.host.branch_counts(self.plan.method, self.bci);
        let (taken, not_taken) = counts.map_or((0, 0), |counts| (u64::from(counts[0]), u64::from(counts[1])));
        if taken.min(not_taken) == 0
            && taken + not_taken >= MIN_RUNS_TO_PRUNE
            && let Some(trap) = self.guess_from_profile(TrapReason::UnseenBranch)
        {
            // The interpreter takes over at the other way's target, where the operands need not be kept.
            let (seen, state) = (question.with_outcome(taken > 0), self.state_entering(way(taken == 0)));
            let Ok(guard) = self.b.guard(seen, trap, state) else { return Ended };
            self.learn_from(seen, Some(guard));
            return self.goto(way(taken > 0));
        }
        let (yes, no) = self.b.branch(question, (taken as f32 + 0.5) / ((taken + not_taken) as f32 + 1.0));
        let slots = self.slots.clone();
        for (block, is_taken) in [(no, false), (yes, true)] {
            if self.b.enter(block).is_ok() {
                self.slots.clone_from(&slots);
                self.learn_from(question.with_outcome(is_taken), None);
                self.goto(way(is_taken));
            }
        }
        Ended
    }

    fn learn_from(&mut self, holds: Question, guard: Option<Value>) {
        if holds.test == Test::NE && self.b.graph.is_null(holds.right) && self.slots.contains(&Some(holds.left)) {
            self.learn(holds.left, guard, Facts::NON_NULL);
        }
    }

    pub(super) fn switch(&mut self, switch: Switch<'static>) -> Ended {
        let key = self.pop();
        if let Some(key) = self.b.graph.bits_of(key) {
            let case = switch.cases().find(|case| i64::from(case.0) == key);
            return self.goto(case.map_or(switch.default, |case| case.1));
        }
        let counts = self.b.cx.host.branch_counts(self.plan.method, self.bci).unwrap_or_default();
        let count = |index: usize| counts.get(index).copied().map_or(0, u64::from);
        let mut ways = vec![(switch.default, count(0))];
        let mut way_to: hashbrown::HashMap<u32, usize> = [(switch.default, 0)].into();
        let mut cases = Vec::new();
        for (index, (key, target)) in switch.cases().enumerate() {
            let way = *way_to.entry(target).or_insert(ways.len());
            if way == ways.len() {
                ways.push((target, 0));
            }
            ways[way].1 += count(index + 1);
            cases.extend((way != 0).then_some((key, way as u32)));
        }
        if cases.is_empty() {
            return self.goto(switch.default);
        }
        let total: u64 = ways.iter().map(|way| way.1).sum();
        let trap = self.guess_from_profile(TrapReason::UnseenBranch).filter(|_| total >= MIN_RUNS_TO_PRUNE);
        let share =
            |runs: u64| if total == 0 { 1.0 / ways.len() as f32 } else { (runs as f32 / total as f32).max(RARELY) };
        let probabilities: Vec<f32> = ways.iter().map(|way| share(way.1)).collect();
        let table = self.b.graph.switches.push(SwitchTable { cases });
        let blocks = self.b.fork(Node::new(Op::Switch(table), Type::Void, &[key]), &probabilities);
        for (block, &(target, runs)) in blocks.into_iter().zip(&ways) {
            self.b.block = block;
            match trap.filter(|_| runs == 0) {
                Some(trap) => {
                    let state = self.state_entering(target);
                    self.b.trap(trap, state)
                }
                None => self.goto(target),
            };
        }
        Ended
    }
}
