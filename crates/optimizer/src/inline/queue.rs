//! The calls that wait for a decision, and how one that is already in the graph is replaced.

use std::cmp::Reverse;

use rung_events::{Refusal, Verdict};
use smallvec::SmallVec;

use super::Call;
use super::binding::is_handle_primitive;
use crate::build::{Builder, Flowing};
use crate::host::Callee;
use crate::ir::{Alias, Block, CallId, Cfg, Facts, Op, Type, Value};

/// What a call that is not bound yet is taken to add.
const UNKNOWN_GROWTH: u32 = 60;
/// Samples come from where the time goes, however seldom the calls on the way there are made.
const SAMPLED_PRIORITY: f32 = 1000.0;

/// Ordered by priority, which is a float's bits, and then by age: results are known before the calls that use them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u32, Reverse<CallId>);

impl Builder<'_> {
    pub(super) fn enqueue(&mut self, id: CallId) {
        let record = &self.inliner.records[id];
        let frequency = record.place.map_or(0.0, |(_, block)| self.graph[block].frequency);
        let frequency = if record.is_guided_by_samples() { frequency * SAMPLED_PRIORITY } else { frequency };
        let growth = match record.callee {
            Callee::Direct(method) => self.growth(method),
            Callee::Dispatched(_) => UNKNOWN_GROWTH,
        };
        self.inliner.queue.push(Entry((frequency / (growth + UNKNOWN_GROWTH) as f32).to_bits(), Reverse(id)));
    }

    /// Queues the undecided calls again after passes have moved them, and says whether there are any.
    pub fn requeue(&mut self, with_boxing: bool) -> bool {
        self.inliner.inlines_boxing = with_boxing;
        for block in Cfg::reverse_postorder(&self.graph) {
            for id in self.note_calls_in(block) {
                let record = &self.inliner.records[id];
                if record.verdict.is_none() && (with_boxing || !self.cx.host.method(record.callee.method()).boxes) {
                    self.enqueue(id);
                }
            }
        }
        !self.inliner.queue.is_empty()
    }

    fn note_calls_in(&mut self, block: Block) -> SmallVec<[CallId; 4]> {
        let calls = self.graph[block].nodes.iter().filter_map(|&node| {
            let Op::Call { id, .. } = self.graph[node].op else { return None };
            self.inliner.records[id].place = Some((node, block));
            Some(id)
        });
        calls.collect()
    }

    /// Decides the queued calls, and says whether it put some off until the graph has been simplified.
    pub fn drain_queue(&mut self, may_put_off: bool) -> bool {
        let mut has_put_off = false;
        while let Some(Entry(_, Reverse(id))) = self.inliner.queue.pop() {
            has_put_off |= !self.decide(id, may_put_off);
        }
        self.graph.apply_replacements();
        has_put_off
    }

    fn decide(&mut self, id: CallId, may_put_off: bool) -> bool {
        let (node, block) = self.inliner.records[id].place.expect("a queued call is in the graph");
        self.graph.resolve_inputs(node);
        let (arguments, frequency) = (self.graph[node].inputs.clone(), self.graph[block].frequency);
        arguments.iter().for_each(|&argument| _ = self.refreshed_facts(argument));
        if self.find_binding(id, &arguments).is_some() {
            self.replace_call(id, Self::call);
            return true;
        }
        let (callee, progress) = (self.inliner.records[id].callee, self.inliner.progress);
        let info = self.cx.host.method(callee.method());
        let awaited = match callee {
            Callee::Dispatched(_) => arguments.first(),
            Callee::Direct(_) if !is_handle_primitive(info.intrinsic) => None,
            Callee::Direct(_) => {
                if info.flags.is_static() {
                    arguments.last()
                } else {
                    arguments.first()
                }
            }
        };
        if may_put_off
            && awaited.is_some_and(|&value| self.may_become_known(value, 0))
            && self.inliner.records[id].put_off_at.replace(progress) != Some(progress)
        {
            return false;
        }
        match callee {
            Callee::Dispatched(dispatch) => match self.choose_tests(id, dispatch, &arguments, frequency) {
                Ok(tests) => self.replace_call(id, |builder, call| builder.test_receivers(&call, tests)),
                Err(refusal) if self.wants_probe(id, frequency) => self.replace_call(id, |builder, call| {
                    builder.probe(&call, &dispatch);
                    builder.refuse(id, refusal);
                    Ok(builder.real_call(&call, dispatch.target))
                }),
                Err(refusal) => self.refuse(id, refusal),
            },
            Callee::Direct(_) if awaited.is_some() => self.refuse(id, Refusal::UnknownHandle),
            Callee::Direct(method) => match self.judge(id, method, &arguments, frequency) {
                Verdict::Inlined(reason) => {
                    self.replace_call(id, |builder, call| builder.inline(&call, method, reason))
                }
                Verdict::NotInlined(refusal) => self.refuse_or_copy(id, method, refusal),
            },
        }
        true
    }

    /// Lets the refinements of a call's result learn what has taken the call's place.
    fn refreshed_facts(&mut self, value: Value) -> Facts {
        if self.graph[value].op == Op::Refine {
            let inner = self.refreshed_facts(self.graph.input(value, 0));
            self.graph[value].facts = self.cx.meet(&inner, &self.graph[value].facts);
        }
        self.graph[value].facts
    }

    /// Whether inlining and simplifying might show what object this is.
    fn may_become_known(&self, value: Value, depth: usize) -> bool {
        let value = self.graph.unrefined(value);
        match self.graph[value].op {
            Op::Phi => {
                depth < 2 && self.graph[value].inputs.iter().any(|&input| self.may_become_known(input, depth + 1))
            }
            Op::Load(access) if depth < 6 && !matches!(access.alias, Alias::Static { .. }) => {
                self.may_become_known(self.graph[value].inputs[0], depth + 1)
            }
            Op::Call { id, .. } => self.inliner.records[id].verdict.is_none(),
            Op::New(_) | Op::NewArray | Op::Object(_) => true,
            _ => false,
        }
    }

    /// Cuts the call's node out, and lets `make` build what stands in its place.
    fn replace_call(&mut self, id: CallId, make: impl FnOnce(&mut Self, Call) -> Flowing<Option<Value>>) {
        let (node, block) = self.inliner.records[id].place.take().expect("a queued call is in the graph");
        let position =
            self.graph[block].nodes.iter().position(|&other| other == node).expect("places are kept current");
        let (continuation, catcher) = if self.graph[self.graph[block].nodes[position + 1]].op == Op::Catch {
            let (normal, landing) = (self.graph[block].successors[0].target, self.graph[block].successors[1].target);
            self.graph.remove_successors(block);
            (normal, Some(self.catcher_from(landing)))
        } else {
            (self.graph.split_block(block, position + 1), None)
        };
        self.graph[block].nodes.truncate(position);
        self.note_calls_in(continuation);
        self.block = block;
        self.graph.origin = self.graph[node].origin;

        let old = &self.graph[node];
        let call = Call {
            id,
            arguments: old.inputs.clone(),
            result: old.ty,
            state: old.state.expect("calls have states"),
            catcher,
        };
        let ty = call.result;
        let outcome = make(self, call);
        if outcome.is_ok() {
            self.graph.jump(self.block, continuation);
        }
        let result = outcome.ok().flatten().unwrap_or_else(|| self.graph.constant(ty, 0));
        self.graph.replace(node, result);
    }

    /// Turns a landing block that has lost its call into a catcher.
    fn catcher_from(&mut self, landing: Block) -> Block {
        let exception = self.graph[landing].nodes.remove(0);
        let phi = self.graph.add_phi(landing, Type::Ref, &[]);
        self.graph[phi].facts = Facts::NON_NULL;
        self.graph.replace(exception, phi);
        landing
    }
}
