//! Conditional branches and switches. A way that the profile never saw taken becomes a trap.

use std::iter::once;

use hashbrown::HashMap;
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
        let left = self.pop();
        let popped =
            &[left, right][..if matches!(operands, IfOperands::Ints | IfOperands::References) { 2 } else { 1 }];
        let mut question = Question::compare(condition, left, right);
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
            // The interpreter takes over at the other way's target, where the operands need not be kept. A bound on a
            // variable is tested again instead, which costs nothing and lets the guard join the other bound's.
            let is_bound = !matches!(condition, Condition::Eq | Condition::Ne)
                && self.b.graph[right].op.is_constant()
                && self.slots.contains(&Some(left));
            let state = match is_bound {
                true => self
                    .state_with(self.bci, self.slots.iter().copied().chain(popped.iter().copied().map(Some)).collect()),
                false => self.state_entering(way(taken == 0)),
            };
            let seen = question.with_outcome(taken > 0);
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
        let key = self.peek(0);
        if let Some(key) = self.b.graph.bits_of(key) {
            self.drop_operands(1);
            let case = switch.cases().find(|case| i64::from(case.0) == key);
            return self.goto(case.map_or(switch.default, |case| case.1));
        }
        let counts = self.b.cx.host.branch_counts(self.plan.method, self.bci).unwrap_or_default();
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        let mut runs_to: HashMap<u32, u64> = HashMap::new();
        for (index, target) in once(switch.default).chain(switch.cases().map(|case| case.1)).enumerate() {
            *runs_to.entry(target).or_default() += counts.get(index).copied().map_or(0, u64::from);
        }
        // All targets that were never reached share one way, `None`, to the trap.
        let trap = self.guess_from_profile(TrapReason::UnseenBranch).filter(|_| total >= MIN_RUNS_TO_PRUNE);
        let trap = trap.map(|trap| (trap, self.state()));
        let way_to = |target: u32| Some(target).filter(|target| trap.is_none() || runs_to[target] > 0);
        let mut ways = vec![way_to(switch.default)];
        let mut numbers: HashMap<Option<u32>, usize> = [(ways[0], 0)].into();
        let mut cases = Vec::new();
        for (key, target) in switch.cases() {
            let number = *numbers.entry(way_to(target)).or_insert_with(|| {
                ways.push(way_to(target));
                ways.len() - 1
            });
            cases.extend((number != 0).then_some((key, number as u32)));
        }
        self.drop_operands(1);
        let share = |way: &Option<u32>| match total {
            0 => 1.0 / ways.len() as f32,
            _ => way.map_or(RARELY * RARELY, |target| (runs_to[&target] as f32 / total as f32).max(RARELY)),
        };
        let probabilities: Vec<f32> = ways.iter().map(share).collect();
        let op =
            if cases.is_empty() { Op::Jump } else { Op::Switch(self.b.graph.switches.push(SwitchTable { cases })) };
        let inputs = (op != Op::Jump).then_some(key);
        let blocks = self.b.fork(Node::new(op, Type::Void, inputs.as_slice()), &probabilities);
        for (block, way) in blocks.into_iter().zip(ways) {
            self.b.block = block;
            match (way, trap) {
                (None, Some((trap, state))) => self.b.trap(trap, state),
                _ => self.goto(way.unwrap_or(switch.default)),
            };
        }
        Ended
    }
}
