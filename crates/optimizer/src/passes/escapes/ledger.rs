//! What a walk saves and spends, and what the next one should do differently.

use hashbrown::{HashMap, HashSet};
use rung_events::Escape;

use crate::ir::{Block, Origin, Value};

/// Objects move to where they escape if that leaves at most this share of their allocations.
const MAX_SHARE: f32 = 0.7;
/// The same for a box, which the runtime makes on the rare path, at many times the cost.
const MAX_SHARE_OF_BOXES: f32 = 0.04;
/// How many allocations one may become.
const MAX_COPIES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Cause {
    pub why: Escape,
    pub at: Option<Origin>,
}

impl From<Escape> for Cause {
    fn from(why: Escape) -> Self {
        Self { why, at: None }
    }
}

/// Only ever grows.
#[derive(Default)]
pub(super) struct Lessons {
    /// Allocations and phis that stay as they are.
    pub real: HashMap<Value, Cause>,
    /// Objects that have to exist when the loop with this header is entered.
    pub needed_by_loop: HashMap<(Block, Value), Cause>,
    /// Phis of loop headers whose object may exist when it comes round.
    pub maybe_present: HashSet<Value>,
}

impl Lessons {
    pub fn count(&self) -> usize {
        self.real.len() + self.needed_by_loop.len() + self.maybe_present.len()
    }

    pub fn is_real(&self, name: Value) -> bool {
        self.real.contains_key(&name)
    }

    pub fn keep_real(&mut self, name: Value, cause: Cause) {
        self.real.entry(name).or_insert(cause);
    }
}

/// An allocation that a walk adds.
pub(super) struct Expense {
    pub name: Value,
    pub frequency: f32,
    pub cause: Cause,
    /// The origin of the new node.
    pub made_as: Option<Origin>,
    pub is_box: bool,
}

impl Expense {
    /// What a later walk would spend.
    pub fn estimated(name: Value, frequency: f32, cause: Cause) -> Self {
        Self { name, frequency, cause, made_as: None, is_box: false }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Each name with the frequency of the allocation that is saved; 0 for a phi.
    pub savings: Vec<(Value, f32)>,
    pub expenses: Vec<Expense>,
    /// A phi, and an object that flows into it.
    pub flows: Vec<(Value, Value)>,
}

/// Objects that meet in phis stand or fall together.
#[derive(Default)]
pub(super) struct Family<'a> {
    pub names: Vec<Value>,
    saved: f32,
    /// The most frequent first.
    pub expenses: Vec<&'a Expense>,
}

impl Family<'_> {
    pub fn share(&self) -> f32 {
        self.expenses.iter().map(|expense| expense.frequency).sum::<f32>() / self.saved
    }

    fn pays(&self) -> bool {
        let limit = if self.expenses.iter().any(|expense| expense.is_box) { MAX_SHARE_OF_BOXES } else { MAX_SHARE };
        self.saved > 0.0 && self.share() <= limit && self.expenses.len() <= MAX_COPIES * self.names.len()
    }
}

impl Ledger {
    pub fn families(&self) -> Vec<Family<'_>> {
        let index: HashMap<Value, usize> = self.savings.iter().map(|saving| saving.0).zip(0..).collect();
        let mut parent: Vec<usize> = (0..self.savings.len()).collect();
        let root = |parent: &mut [usize], name: Value| {
            let mut at = index[&name];
            while parent[at] != at {
                parent[at] = parent[parent[at]];
                at = parent[at];
            }
            at
        };
        for &(phi, input) in &self.flows {
            let (from, to) = (root(&mut parent, phi), root(&mut parent, input));
            parent[from] = to;
        }
        let mut families: Vec<Family<'_>> = self.savings.iter().map(|_| Family::default()).collect();
        for &(name, frequency) in &self.savings {
            let family = &mut families[root(&mut parent, name)];
            family.names.push(name);
            family.saved += frequency;
        }
        self.expenses.iter().for_each(|expense| families[root(&mut parent, expense.name)].expenses.push(expense));
        families.retain(|family| !family.names.is_empty());
        families.iter_mut().for_each(|family| family.expenses.sort_by(|a, b| b.frequency.total_cmp(&a.frequency)));
        families
    }

    pub fn judge(&self, lessons: &mut Lessons) {
        for family in self.families().iter().filter(|family| !family.pays()) {
            let cause = family.expenses.first().map_or(Escape::Merged.into(), |expense| expense.cause);
            family.names.iter().for_each(|&name| lessons.keep_real(name, cause));
        }
    }
}
