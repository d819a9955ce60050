//! Binding calls to their targets, and inlining them.
//!
//! While a method is parsed, each call is bound if that needs no choice, and inlined on the spot if it is forced or
//! smaller than the call. The others stay nodes and wait in a queue, best first, for as long as the budget lasts.
//! A call whose receiver may yet become known waits longer, until the graph has been simplified, and only then falls
//! back on testing the receivers of its profile.

mod binding;
mod context;
mod cost;
mod polymorphic;
mod queue;
mod receivers;
mod report;
mod size;

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use rung_abi::code::{Probe, Trap};
use rung_abi::intrinsics::Intrinsic;
use rung_classfile::descriptor;
use rung_events::{Binding, InlineReason, Refusal, TrapReason, Verdict};
use smallvec::SmallVec;

pub(crate) use report::report;

use crate::build::{Builder, Caller, Flowing, Parser};
use crate::host::{Callee, Lead, TypeProfile};
use crate::ir::{Block, CallId, CallTarget, Effects, Facts, MethodRef, Node, Op, Origin, StateId, Table, Type, Value};

/// What the inliner does that can be switched off like a pass.
pub(crate) const SWITCHES: [&str; 5] =
    ["test-many-receivers", "list-receivers", "sample-receivers", "specialize-for-callers", "copy-methods"];

/// An invoke instruction, in one copy of its method.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub method: MethodRef,
    pub bci: u16,
    /// The inlined call whose body this is in.
    pub inside: Option<CallId>,
    /// How many values the instruction pops.
    pub operands: usize,
}

/// A call that is about to be put at the builder's place.
#[derive(Clone)]
pub(crate) struct Call {
    pub id: CallId,
    pub arguments: SmallVec<[Value; 4]>,
    pub result: Type,
    /// The caller's frame during the call.
    pub state: StateId,
    pub catcher: Option<Block>,
}

/// What is known and decided about a call.
#[derive(Clone)]
struct Record {
    site: Site,
    /// The method that the bytecode names.
    named: MethodRef,
    callee: Callee,
    binding: Binding,
    /// The `MemberName` that the instruction pops, but that the bound call does not pass.
    member: Option<Value>,
    profile: Option<TypeProfile>,
    leads: Vec<Lead>,
    /// The call that this is one receiver's way through.
    arm_of: Option<CallId>,
    share: Option<f32>,
    /// That of its block when it was parsed, for reports.
    frequency: f32,
    verdict: Option<Verdict>,
    /// The call node and its block, while it waits.
    place: Option<(Value, Block)>,
    /// [`Inliner::progress`] when the call was last put off.
    put_off_at: Option<u32>,
}

impl Record {
    /// Whether samples of this very path name the call's one receiver, or show that it leads to such a call.
    fn is_guided_by_samples(&self) -> bool {
        let has_one_receiver = self.profile.as_ref().is_some_and(|it| it.is_sampled && it.only_class().is_some());
        let is_callee =
            |lead: &Lead| self.callee == Callee::Direct(lead.callee) || matches!(self.callee, Callee::Dispatched(_));
        has_one_receiver || self.leads.iter().any(is_callee)
    }

    /// Whether this is a call whose tests leave no receiver to a real call.
    fn is_replaced_by_arms(&self) -> bool {
        matches!(self.callee, Callee::Dispatched(_))
            && matches!(self.binding, Binding::Guarded { others_trap: true } | Binding::Exhaustive { .. })
    }
}

#[derive(Default)]
pub(crate) struct Inliner {
    records: Table<CallId, Record>,
    queue: BinaryHeap<queue::Entry>,
    estimates: HashMap<MethodRef, size::Estimate>,
    pub probes: Vec<Probe>,
    /// Estimated bytes of machine code that inlining has added.
    spent: u32,
    /// How many calls have been inlined.
    progress: u32,
    /// Boxing stays a call, which passes can see through, until they have removed what they can.
    inlines_boxing: bool,
}

impl Inliner {
    fn record(&mut self, site: Site, callee: Callee) -> CallId {
        self.records.push(Record {
            site,
            named: callee.method(),
            callee,
            binding: if matches!(callee, Callee::Direct(_)) { Binding::Direct } else { Binding::Dynamic },
            member: None,
            profile: None,
            leads: Vec::new(),
            arm_of: None,
            share: None,
            frequency: 0.0,
            verdict: None,
            place: None,
            put_off_at: None,
        })
    }

    /// Where each call is, by its id.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        let sites = self.records.values().map(|record| record.site);
        sites.map(|Site { method, bci, inside, .. }| Origin { method, bci, inside })
    }

    /// The call, then those that it is inlined in.
    fn calls_around(&self, id: CallId) -> impl Iterator<Item = CallId> {
        std::iter::successors(Some(id), |&call| self.records[call].site.inside)
    }

    pub fn sites_around(&self, id: CallId) -> impl Iterator<Item = &Site> {
        self.calls_around(id).map(|call| &self.records[call].site)
    }
}

impl Builder<'_> {
    /// Makes the call in the best way that can be decided now, and queues it if there may be a better one.
    pub fn call(&mut self, mut call: Call) -> Flowing<Option<Value>> {
        self.inliner.records[call.id].frequency = self.graph[self.block].frequency;
        while let Some(bound) = self.find_binding(call.id, &call.arguments) {
            self.bind(&mut call, bound)?;
        }
        let method = match self.inliner.records[call.id].callee {
            Callee::Direct(method) => method,
            Callee::Dispatched(dispatch) => return Ok(self.queued_call(&call, dispatch.target)),
        };
        let info = self.cx.host.method(method);
        if let Some(result) = info.intrinsic.and_then(|intrinsic| self.intrinsic(intrinsic, method, &call)) {
            self.inliner.records[call.id].verdict = Some(Verdict::Inlined(InlineReason::Intrinsic));
            return result;
        }
        if info.boxes && !self.inliner.inlines_boxing {
            return Ok(self.real_call(&Call { catcher: None, ..call }, CallTarget::Direct(method)));
        }
        if binding::is_handle_primitive(info.intrinsic) {
            return Ok(self.queued_call(&call, CallTarget::Direct(method)));
        }
        match self.judge_callee(call.id, method) {
            Some(Verdict::Inlined(reason)) => self.inline(&call, method, reason),
            Some(Verdict::NotInlined(refusal)) => {
                let result = self.real_call(&call, CallTarget::Direct(method));
                self.refuse_or_copy(call.id, method, refusal);
                Ok(result)
            }
            None => Ok(self.queued_call(&call, CallTarget::Direct(method))),
        }
    }

    fn inline(&mut self, call: &Call, method: MethodRef, reason: InlineReason) -> Flowing<Option<Value>> {
        let plan = self.plan(method).expect("the method was judged fit to inline");
        self.inliner.records[call.id].verdict = Some(Verdict::Inlined(reason));
        self.inliner.progress += 1;
        self.inliner.spent += self.growth(method);
        let caller = Caller { call: call.id, state: call.state, catcher: call.catcher };
        let origin = self.graph.origin;
        let returns = Parser::new(self, &plan, Some(caller)).run_from_entry(&call.arguments);
        self.graph.origin = origin;
        self.join(&returns)
    }

    fn queued_call(&mut self, call: &Call, target: CallTarget) -> Option<Value> {
        let result = self.real_call(call, target);
        self.enqueue(call.id);
        result
    }

    pub fn real_call(&mut self, call: &Call, target: CallTarget) -> Option<Value> {
        let info = self.cx.host.method(self.inliner.records[call.id].callee.method());
        let returned = descriptor::return_descriptor(info.descriptor);
        let (effects, facts) = match info.intrinsic.filter(|_| matches!(target, CallTarget::Direct(_))) {
            Some(Intrinsic::Math(_) | Intrinsic::IdentityHash) => (Effects::None, Facts::of_type(call.result)),
            Some(Intrinsic::Strings(function)) => {
                let effects = if function.writes() { Effects::WritesElements } else { Effects::None };
                (effects, if returned == b"Z" { Facts::range(0, 1) } else { Facts::of_type(call.result) })
            }
            Some(Intrinsic::Routine(routine)) if !routine.is_clock() => {
                let effects = if routine.writes() { Effects::WritesElements } else { Effects::None };
                (effects, if returned == b"V" { Facts::NONE } else { self.cx.described(info.class, returned) })
            }
            Some(Intrinsic::ArrayCopy) => (Effects::WritesElements, Facts::NONE),
            Some(Intrinsic::Clone) => (Effects::None, Facts { non_null: true, ..self.graph[call.arguments[0]].facts }),
            _ if info.boxes => (Effects::None, Facts::exactly(info.class)),
            _ if call.result == Type::Void => (Effects::All, Facts::NONE),
            _ => (Effects::All, self.cx.described(info.class, returned)),
        };
        let node = Node::new(Op::Call { target, id: call.id, effects }, call.result, &call.arguments);
        let block = self.block;
        let value = self.append_throwing(node.with_state(call.state).with_facts(facts), call.catcher);
        self.inliner.records[call.id].place = Some((value, block));
        (call.result != Type::Void).then_some(value)
    }

    /// The state in which the interpreter would make the call.
    pub fn state_before(&mut self, call: &Call) -> StateId {
        let record = &self.inliner.records[call.id];
        let mut state = self.graph[call.state].clone();
        for &operand in call.arguments.iter().chain(&record.member).take(record.site.operands) {
            state.slots.push(Some(operand));
            state.slots.extend((self.graph[operand].ty.slots() == 2).then_some(None));
        }
        self.graph.states.push(state)
    }

    /// What a guard ahead of the call needs, if the guess may be made.
    pub fn guess_at(&mut self, call: &Call, reason: TrapReason) -> Option<(Trap, StateId)> {
        let Site { method, bci, .. } = self.inliner.records[call.id].site;
        Some((self.cx.guess(method, bci, reason)?, self.state_before(call)))
    }

    fn refuse(&mut self, id: CallId, refusal: Refusal) {
        self.inliner.records[id].verdict = Some(Verdict::NotInlined(refusal));
    }
}
