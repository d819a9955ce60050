//! Calls with more than one receiver: tests for the profile's classes, most frequent first, each leading to a direct
//! call. Classes that share a target share its body.

use rung_classfile::BasicType;
use rung_events::{Binding, Refusal, TrapReason, Verdict};
use smallvec::SmallVec;

use super::{Call, Record};
use crate::build::{Builder, Flowing, RARELY};
use crate::host::{Callee, Dispatch};
use crate::ir::{Block, CallId, ClassRef, Facts, MethodRef, Test, Value};

/// A site that runs less often than this for each entry tests for no more than two classes.
const MIN_FREQUENCY_FOR_MANY: f32 = 0.05;
/// The share of the calls that makes a target worth a test even if it is not inlined.
const DOMINANT_SHARE: f32 = 0.8;
/// Where other receivers get a real call, they pay for every test. So each test must catch this part of the calls
/// that reach it, and all together this part of all calls.
const MIN_SHARE_OF_REST: f32 = 0.1;
const MIN_COVERED_SHARE: f32 = 0.5;
/// Nor is a class worth its code with less than this part of all calls.
const MIN_SHARE: f32 = 0.01;

struct Arm {
    target: MethodRef,
    /// With their shares of the site's calls.
    classes: SmallVec<[(ClassRef, f32); 2]>,
    share: f32,
}

pub(super) struct Tests {
    arms: Vec<Arm>,
    dispatch: Dispatch,
    others_trap: bool,
}

impl Builder<'_> {
    pub(super) fn choose_tests(
        &mut self,
        id: CallId,
        dispatch: Dispatch,
        arguments: &[Value],
        frequency: f32,
    ) -> Result<Tests, Refusal> {
        let (site, receiver) = (self.inliner.records[id].site, self.graph[arguments[0]].facts);
        let mut profile = self.profile(id).clone();
        profile.classes.retain(|&mut (class, _)| self.can_be(&receiver, class));
        if profile.classes.is_empty() {
            return Err(Refusal::NoProfile);
        }
        let (seen, total) = (profile.classes.len(), profile.total().max(1) as f32);
        let limit = self.cx.options.max_receivers.min(if frequency < MIN_FREQUENCY_FOR_MANY { 2 } else { usize::MAX });
        let mut arms: Vec<Arm> = Vec::new();
        for &(class, count) in profile.classes.iter().take(limit) {
            let (Some(target), share) = (self.cx.host.select(class, &dispatch), count as f32 / total) else { continue };
            let index = arms.iter().position(|arm| arm.target == target).unwrap_or_else(|| {
                arms.push(Arm { target, classes: SmallVec::new(), share: 0.0 });
                arms.len() - 1
            });
            arms[index].classes.push((class, share));
            arms[index].share += share;
        }
        arms.sort_by(|a, b| b.share.total_cmp(&a.share));

        let is_few = seen <= 2 && profile.others == 0;
        let mut pays = |arm: &Arm| {
            let is_intrinsic = self.cx.host.method(arm.target).intrinsic.is_some();
            let is_inlined =
                matches!(self.judge(id, arm.target, arguments, frequency * arm.share), Verdict::Inlined(_));
            is_few || is_intrinsic || is_inlined || arm.share >= DOMINANT_SHARE
        };
        let paying: Vec<bool> = arms.iter().map(&mut pays).collect();
        let is_complete = profile.others == 0 && arms.iter().map(|arm| arm.classes.len()).sum::<usize>() == seen;
        // One arm that is a direct call costs no more than the real call that would stand in its place.
        let others_trap = is_complete
            && paying.iter().filter(|&&pays| !pays).count() <= 1
            && paying.contains(&true)
            && self.cx.guess_from_profile(site.method, site.bci, TrapReason::UnseenReceiver).is_some();
        if !others_trap {
            let (mut paying, mut rest) = (paying.into_iter(), 1.0);
            arms.retain_mut(|arm| {
                arm.classes.retain(|&mut (_, share)| share >= MIN_SHARE.max(MIN_SHARE_OF_REST * rest));
                arm.share = arm.classes.iter().map(|class| class.1).sum();
                let is_kept = paying.next() == Some(true) && !arm.classes.is_empty();
                rest -= if is_kept { arm.share } else { 0.0 };
                is_kept
            });
            if 1.0 - rest < MIN_COVERED_SHARE {
                return Err(Refusal::Megamorphic { classes: seen as u32 });
            }
        }
        Ok(Tests { arms, dispatch, others_trap })
    }

    pub(super) fn test_receivers(&mut self, call: &Call, tests: Tests) -> Flowing<Option<Value>> {
        let Tests { arms, dispatch, others_trap } = tests;
        self.inliner.records[call.id].binding = Binding::Guarded { others_trap };
        let mut order: Vec<(usize, ClassRef, f32)> = Vec::new();
        for (index, arm) in arms.iter().enumerate() {
            order.extend(arm.classes.iter().map(|&(class, share)| (index, class, share)));
        }
        order.sort_by(|a, b| b.2.total_cmp(&a.2));

        let mut entries = vec![SmallVec::<[Block; 2]>::new(); arms.len()];
        let (mut rest, mut unmatched) = (1.0f32, Some(self.block));
        for (position, &(arm, class, share)) in order.iter().enumerate() {
            if self.enter(unmatched).is_err() {
                break;
            }
            let is_last = others_trap && position + 1 == order.len();
            let question = self.class_test(Test::EQ, call.arguments[0], class);
            let matched;
            (matched, unmatched) = match is_last.then(|| self.guess_at(call, TrapReason::UnseenReceiver)).flatten() {
                Some((trap, state)) => (self.guard(question, trap, state).ok().map(|_| self.block), None),
                None => self.branch(question, share / rest.max(RARELY)),
            };
            entries[arm].extend(matched);
            rest -= share;
        }

        let mut exits = Vec::new();
        for (arm, entries) in arms.iter().zip(entries) {
            if let Ok(result) = self.meet(entries.into_iter()).and_then(|()| self.call_arm(call, arm)) {
                exits.push((self.block, result));
            }
        }
        if self.enter(unmatched).is_ok() {
            let result = self.real_call(call, dispatch.target);
            exits.push((self.block, result));
        }
        self.refuse(call.id, Refusal::Megamorphic { classes: order.len() as u32 });
        self.join(&exits)
    }

    fn call_arm(&mut self, call: &Call, arm: &Arm) -> Flowing<Option<Value>> {
        let facts = match arm.classes[..] {
            [(only, _)] => Facts::exactly(only),
            _ => self.cx.declared(BasicType::Reference, Some(self.cx.host.method(arm.target).class)),
        };
        let whole = self.inliner.records[call.id].clone();
        let record =
            Record { callee: Callee::Direct(arm.target), arm_of: Some(call.id), share: Some(arm.share), ..whole };
        let mut call = Call { id: self.inliner.records.push(record), ..call.clone() };
        call.arguments[0] = self.refine(call.arguments[0], None, facts);
        self.call(call)
    }
}
