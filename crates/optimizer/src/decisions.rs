//! What the passes did and declined to do, gathered for the log.

use std::cell::RefCell;

use hashbrown::HashMap;
use rung_events::{Decision, Outcome, Position};

use crate::host::Host;
use crate::inline::Inliner;
use crate::ir::Origin;

struct Entry {
    pass: &'static str,
    at: Origin,
    outcome: Outcome,
    obstacle: Option<Origin>,
}

/// Keeps nothing unless a log wants it.
pub(crate) struct Decisions(Option<RefCell<Vec<Entry>>>);

impl Decisions {
    pub fn new(is_wanted: bool) -> Self {
        Self(is_wanted.then(RefCell::default))
    }

    /// A node that no instruction stands behind has no place to be reported at.
    pub fn record(&self, pass: &'static str, at: Option<Origin>, outcome: impl Into<Outcome>) {
        self.record_with_obstacle(pass, at, outcome, None);
    }

    pub fn record_with_obstacle(
        &self,
        pass: &'static str,
        at: Option<Origin>,
        outcome: impl Into<Outcome>,
        obstacle: Option<Origin>,
    ) {
        if let (Some(entries), Some(at)) = (&self.0, at) {
            entries.borrow_mut().push(Entry { pass, at, outcome: outcome.into(), obstacle });
        }
    }

    /// In source order. A pass may run several times, so a refusal counts only if it is the pass's last word there.
    pub fn report(&self, inliner: &Inliner, host: &dyn Host) -> Vec<Decision> {
        let entries = self.0.as_ref().map(RefCell::take).unwrap_or_default();
        let last: HashMap<_, _> =
            entries.iter().zip(0..).map(|(entry, index)| ((entry.pass, entry.at), index)).collect();
        let position = |method, bci| Position { method: host.method_name(method), bci, line: host.line(method, bci) };
        let stands =
            |(entry, index): &(Entry, usize)| entry.outcome.is_applied() || last[&(entry.pass, entry.at)] == *index;
        let decisions =
            entries.into_iter().zip(0..).filter(stands).map(|(Entry { pass, at, outcome, obstacle }, _)| {
                let sites = at.inside.into_iter().flat_map(|call| inliner.sites_around(call));
                Decision {
                    pass,
                    at: position(at.method, at.bci),
                    callers: sites.map(|site| position(site.method, site.bci)).collect(),
                    outcome,
                    obstacle: obstacle.map(|origin| position(origin.method, origin.bci)),
                }
            });
        let mut decisions: Vec<Decision> = decisions.collect();
        decisions.sort_by_cached_key(|decision| {
            decision.callers.iter().rev().chain([&decision.at]).map(|position| position.bci).collect::<Vec<_>>()
        });
        decisions.dedup_by(|a, b| (a.pass, &a.outcome, &a.at, &a.callers) == (b.pass, &b.outcome, &b.at, &b.callers));
        decisions
    }
}
