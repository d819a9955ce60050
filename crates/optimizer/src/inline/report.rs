//! The inliner's records as a tree of events.

use hashbrown::{HashMap, HashSet};
use rung_events::{CallSite, Position, Receiver, Target};

use super::Inliner;
use crate::host::{Callee, Host};
use crate::ir::{CallId, CallTarget, Cfg, Graph, Op};

/// The calls of the compiled method. Those that were found dead before their turn came are left out.
pub(crate) fn report(inliner: &Inliner, graph: &Graph, host: &dyn Host) -> Vec<CallSite> {
    let (calls, arms, direct, dispatched) = Default::default();
    let mut tree = Tree { inliner, host, calls, arms, direct, dispatched };
    for &node in Cfg::reverse_postorder(graph).into_iter().flat_map(|block| &graph[block].nodes) {
        if let Op::Call { id, target, .. } = graph[node].op {
            let is_dispatched = matches!(target, CallTarget::Virtual { .. } | CallTarget::Interface { .. });
            if is_dispatched { &mut tree.dispatched } else { &mut tree.direct }.insert(id);
        }
    }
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
    /// The calls that are left in the finished graph.
    direct: HashSet<CallId>,
    dispatched: HashSet<CallId>,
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
        let receivers = profile.classes.iter().map(|&(class, count)| {
            let selected = match &record.callee {
                Callee::Dispatched(dispatch) => host.select(class, dispatch),
                Callee::Direct(_) => None,
            };
            let holder = selected.map(|method| host.method(method).class).filter(|&holder| holder != class);
            Receiver {
                class: host.class_name(class),
                count: count.into(),
                holder: holder.map(|it| host.class_name(it)),
            }
        });
        let targets = self.arms.get(&id).map_or(std::slice::from_ref(&id), Vec::as_slice);
        CallSite {
            at: Position { method: host.method_name(method), bci, line: host.line(method, bci) },
            callee: host.method_name(record.named),
            binding: record.binding,
            frequency: record.frequency,
            dispatches: self.dispatched.contains(&id),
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
            is_called: self.direct.contains(&id),
            calls: self.calls_inside(Some(id)),
        })
    }
}
