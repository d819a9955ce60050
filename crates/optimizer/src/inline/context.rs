//! A call's receivers under this very caller, and the probes that let the runtime find them.

use rung_abi::code::{Instruction, Probe, Trap};
use rung_events::{Refusal, TrapReason};

use super::{Call, Site};
use crate::build::Builder;
use crate::host::{Callee, Dispatch, Lead, TypeProfile};
use crate::ir::{CallId, CallTarget, MethodRef, Node, Op, Type};

/// A call that runs less often than this for each entry gets no probe.
const MIN_PROBED_FREQUENCY: f32 = 0.01;
/// Receivers come in runs if the class changes less than once in this many calls.
const MIN_RUN_LENGTH: u64 = 8;

impl Builder<'_> {
    pub fn record_call(&mut self, site: Site, callee: Callee) -> CallId {
        let id = self.inliner.record(site, callee);
        if self.cx.options.enables("specialize-for-callers") {
            self.inliner.records[id].leads = self.cx.host.leads(&self.path(id));
        }
        id
    }

    fn path(&self, id: CallId) -> Vec<Instruction> {
        self.inliner.sites_around(id).map(|&Site { method, bci, .. }| Instruction { method, bci }).collect()
    }

    pub(super) fn lead(&self, id: CallId, callee: MethodRef) -> Option<Lead> {
        self.inliner.records[id].leads.iter().copied().find(|lead| lead.callee == callee)
    }

    /// One snapshot of the call's profile serves all decisions, and the report.
    pub(super) fn profile(&mut self, id: CallId, dispatch: &Dispatch) -> &TypeProfile {
        let profile = self.inliner.records[id].profile.take().unwrap_or_else(|| {
            let Site { method, bci, .. } = self.inliner.records[id].site;
            let counted = self.cx.host.type_profile(method, bci).unwrap_or_default();
            match self.cx.host.sampled_receivers(&self.path(id)) {
                Some(sampled) => with_tail(sampled, &counted),
                None => self.narrowed_to_lead(id, dispatch, counted),
            }
        });
        self.inliner.records[id].profile.insert(profile)
    }

    /// A call that runs once ahead of a long loop has no samples of its own, but those of the loop name its callee.
    fn narrowed_to_lead(&self, id: CallId, dispatch: &Dispatch, counted: TypeProfile) -> TypeProfile {
        let (host, record) = (self.cx.host, &self.inliner.records[id]);
        let Some(lead) = record.leads.iter().find(|lead| lead.is_only_callee) else { return counted };
        let runs_callee = |row: &(_, u32)| host.select(row.0, dispatch) == Some(lead.callee);
        let mut classes = counted.classes.clone();
        classes.retain(|row| runs_callee(row));
        let holder = host.method(lead.callee).class;
        if classes.is_empty() && host.class(holder).can_allocate && host.is_subtype(holder, dispatch.through) {
            classes.extend(Some((holder, 1)).filter(runs_callee));
        }
        if classes.is_empty() || classes == counted.classes {
            return counted;
        }
        TypeProfile { classes, is_sampled: true, ..TypeProfile::default() }
    }

    /// The trap for guessing that the call has only the receivers of its profile, if that guess may be made.
    pub(super) fn guess_receivers(&mut self, id: CallId, dispatch: &Dispatch) -> Option<Trap> {
        let (cx, Site { method, bci, .. }) = (self.cx, self.inliner.records[id].site);
        let (profile, reason) = (self.profile(id, dispatch), TrapReason::UnseenReceiver);
        let is_sound = match profile.is_sampled && profile.only_class().is_some() {
            true => cx.options.trusts_samples,
            // A guess that failed has taught the profile a class, so that it is another guess now.
            false => {
                let failures = cx.host.times_trapped(method, bci, reason) as usize;
                profile.others == 0 && failures < profile.classes.len() && cx.host.has_mature_profile(method)
            }
        };
        (cx.options.speculate && is_sound).then_some(Trap { reason, invalidates: true, method, bci })
    }

    pub(super) fn wants_probe(&self, id: CallId, frequency: f32) -> bool {
        // The instruction behind a method handle's call does not show the runtime a receiver.
        let is_plain_call = self.inliner.records[id].member.is_none();
        is_plain_call && frequency >= MIN_PROBED_FREQUENCY && self.cx.options.enables("sample-receivers")
    }

    pub(super) fn probe(&mut self, call: &Call, dispatch: &Dispatch) {
        let profile = self.profile(call.id, dispatch);
        let is_rare = |count: u64| count * MIN_RUN_LENGTH < profile.total();
        let alternates = |changes| profile.classes.len() == 2 && is_rare(profile.total().saturating_sub(changes));
        let is_regular = profile.changes.map(u64::from).is_some_and(|changes| is_rare(changes) || alternates(changes));
        let probe = Probe { expected: profile.shares(), path: self.path(call.id) };
        self.inliner.probes.push(probe);
        let (class, state) = (self.class_of(call.arguments[0]), self.state_before(call));
        self.append(Node::new(Op::Probe { is_regular }, Type::Void, &[class]).with_state(state));
    }

    /// The call stays. Where inlining would have given the callee this caller's receivers, a copy of it does that.
    pub(super) fn refuse_or_copy(&mut self, id: CallId, method: MethodRef, refusal: Refusal) {
        use Refusal::{BudgetSpent, ForbiddenByFlag, OverThreshold, TooCostly, TooDeep};
        let is_fit = matches!(
            refusal,
            OverThreshold { .. } | TooCostly { .. } | BudgetSpent { .. } | TooDeep { .. } | ForbiddenByFlag
        ) && self.cx.host.method(method).intrinsic.is_none()
            && self.cx.options.enables("copy-methods");
        let anchor = self.lead(id, method).filter(|_| is_fit).and_then(|lead| lead.anchor);
        let Some(entry) = anchor.and_then(|anchor| self.cx.host.copy_entry(method, anchor)) else {
            return self.refuse(id, refusal);
        };
        let (node, _) = self.inliner.records[id].place.expect("a refused call is in the graph");
        if let Op::Call { target, .. } = &mut self.graph[node].op {
            *target = CallTarget::Copy { method, entry };
        }
        self.refuse(id, Refusal::Copied(Box::new(refusal)));
    }
}

/// Samples of several classes may well have missed one, so those that were only counted follow as rare ones.
fn with_tail(mut sampled: TypeProfile, counted: &TypeProfile) -> TypeProfile {
    if sampled.only_class().is_none() {
        let missed = counted.classes.iter().filter(|row| sampled.classes.iter().all(|other| other.0 != row.0));
        let missed: Vec<_> = missed.map(|row| (row.0, 1)).collect();
        sampled.classes.extend(missed);
        sampled.others += counted.others.min(1);
    }
    sampled
}
