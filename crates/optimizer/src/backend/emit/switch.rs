//! Code for switches: a search that is balanced by frequency, with jump tables for dense runs of keys.

use rung_masm::registers::*;
use rung_masm::{Cond, Label, Reg};

use super::{Allocated, Emitter, FIRST};
use crate::ir::SwitchId;

/// Fewer cases than this are quicker to test one by one.
const MIN_TABLE_CASES: usize = 9;
/// A table has at most this many entries for each case.
const MAX_TABLE_SPARSENESS: i64 = 8;
/// A case that takes this part of what is left is tested before the search goes on.
const DOMINANT: f32 = 0.6;
/// Keeps the search balanced among cases that never ran.
const LEAST_WEIGHT: f32 = 1e-3;

#[derive(Clone, Copy)]
struct Case {
    key: i32,
    target: Label,
    weight: f32,
}

#[derive(Clone, Copy)]
struct Search {
    key: Reg,
    temporary: Reg,
    default: Label,
}

impl Emitter<'_> {
    pub(super) fn switch(&mut self, at: Allocated<'_>, table: SwitchId) {
        let graph = &self.function.graph;
        let (table, edges) = (&graph.switches[table].cases, &graph[self.block].successors);
        let mut keys_of = vec![0.0; edges.len()];
        table.iter().for_each(|&(_, successor)| keys_of[successor as usize] += 1.0);
        let cases = table.iter().map(|&(key, successor)| (key, successor as usize)).filter(|case| case.1 != 0);
        let cases = cases.map(|(key, successor)| Case {
            key,
            target: self.labels[self.successor(successor)],
            weight: edges[successor].probability / keys_of[successor] + LEAST_WEIGHT / table.len() as f32,
        });
        let mut cases: Vec<Case> = cases.collect();
        let search =
            Search { key: at.reg(FIRST), temporary: at.temporaries::<1>()[0], default: self.labels[self.successor(0)] };
        let Some(last) = self.case_to_fall_into(&cases) else { return self.search(search, cases) };
        let last = cases.remove(last);
        self.test_one_by_one(search, &mut cases);
        self.masm.cmp(S32, search.key, last.key);
        self.masm.jcc(Cond::NotEqual, search.default);
    }

    /// That of the next block, if it may as well be tested last.
    fn case_to_fall_into(&self, cases: &[Case]) -> Option<usize> {
        let index = cases.iter().position(|case| Some(case.target) == self.next_block.map(|next| self.labels[next]))?;
        let are_alike = cases.iter().all(|other| 2.0 * other.weight >= cases[index].weight);
        (cases.len() < MIN_TABLE_CASES && are_alike).then_some(index)
    }

    /// Takes out the cases that it tests: any dominant ones, and all of a few.
    fn test_one_by_one(&mut self, search: Search, cases: &mut Vec<Case>) {
        while let Some(index) = (0..cases.len()).max_by(|&a, &b| cases[a].weight.total_cmp(&cases[b].weight))
            && (cases.len() < MIN_TABLE_CASES || cases[index].weight > DOMINANT * total(cases))
        {
            let case = cases.remove(index);
            self.masm.cmp(S32, search.key, case.key);
            self.masm.jcc(Cond::Equal, case.target);
        }
    }

    fn search(&mut self, search: Search, mut cases: Vec<Case>) {
        self.test_one_by_one(search, &mut cases);
        let (Some(first), Some(last)) = (cases.first(), cases.last()) else { return self.masm.jmp(search.default) };
        let span = i64::from(last.key) - i64::from(first.key) + 1;
        if span <= MAX_TABLE_SPARSENESS * cases.len() as i64 {
            return self.jump_through_table(search, &cases, span as usize);
        }
        let (half, mut sum) = (total(&cases) / 2.0, 0.0);
        let below_half = cases.iter().take_while(|case| {
            sum += case.weight;
            sum <= half
        });
        let upper = cases.split_off(below_half.count().clamp(1, cases.len() - 1));
        let upper_half = self.masm.label();
        self.masm.cmp(S32, search.key, upper[0].key);
        self.masm.jcc(Cond::GreaterEqual, upper_half);
        self.search(search, cases);
        self.masm.bind(upper_half);
        self.search(search, upper);
    }

    fn jump_through_table(&mut self, search: Search, cases: &[Case], span: usize) {
        let lowest = cases[0].key;
        let mut targets = vec![search.default; span];
        cases.iter().for_each(|case| targets[case.key.abs_diff(lowest) as usize] = case.target);
        let table = self.masm.jump_table(targets);
        self.masm.lea(S32, search.temporary, search.key.at(lowest.wrapping_neg()));
        self.masm.cmp(S32, search.temporary, span as i32);
        self.masm.jcc(Cond::AboveEqual, search.default);
        self.masm.jmp(table.indexed(search.temporary, 3));
    }
}

fn total(cases: &[Case]) -> f32 {
    cases.iter().map(|case| case.weight).sum()
}
