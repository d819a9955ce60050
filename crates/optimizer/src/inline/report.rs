//! The inliner's records as a tree of events.

use hashbrown::HashMap;
use rung_events::{CallSite, Position, Receiver, Target};

use super::Inliner;
use crate::host::Host;
use crate::ir::CallId;

/// The calls of the compiled method. Those that were found dead before their turn came are left out.
pub(crate) fn report(inliner: &Inliner, host: &dyn Host) -> Vec<CallSite> {
    let mut tree = Tree { inliner, host, calls: HashMap::new(), arms: HashMap::new() };
    for id in inliner.records.ids().filter(|&id| inliner.records[id].verdict.is_some()) {
        match inliner.records[id].arm_of {
            Some(whole) => tree.arms.entry(whole).or_default().push(id),
            None => tree.calls.entry(inliner.records[id].site.inside).or_default().push(id),
        }
    }
    tree.calls_inside(None)
}

struct Tree<'a> {
    inliner: &'a Inliner,
    host: &'a dyn Host,
    calls: HashMap<Option<CallId>, Vec<CallId>>,
    arms: HashMap<CallId, Vec<CallId>>,
}

impl Tree<'_> {
    fn calls_inside(&self, body: Option<CallId>) -> Vec<CallSite> {
        let mut calls: Vec<CallSite> = self.calls.get(&body).into_iter().flatten().map(|&id| self.site(id)).collect();
        calls.sort_by_key(|call| call.at.bci);
        calls
    }

    fn site(&self, id: CallId) -> CallSite {
        let (record, host) = (&self.inliner.records[id], self.host);
        let (method, bci) = (record.site.method, record.site.bci);
        let profile = record.profile.clone().or_else(|| host.type_profile(method, bci)).unwrap_or_default();
        let receivers = profile
            .classes
            .iter()
            .map(|&(class, count)| Receiver { class: host.class_name(class), count: count.into() });
        let targets = self.arms.get(&id).map_or(std::slice::from_ref(&id), Vec::as_slice);
        CallSite {
            at: Position { method: host.method_name(method), bci, line: host.line(method, bci) },
            callee: host.method_name(record.named),
            binding: record.binding,
            receivers: receivers.collect(),
            other_receivers: profile.others.into(),
            is_sampled: profile.is_sampled,
            targets: targets.iter().filter_map(|&target| self.target(target)).collect(),
        }
    }

    fn target(&self, id: CallId) -> Option<Target> {
        let record = &self.inliner.records[id];
        Some(Target {
            method: self.host.method_name(record.callee.method()),
            share: record.share,
            bytecode_bytes: self.host.method(record.callee.method()).bytecode_bytes,
            verdict: record.verdict.clone()?,
            calls: self.calls_inside(Some(id)),
        })
    }
}
