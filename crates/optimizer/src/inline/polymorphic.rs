//! Calls with more than one receiver: tests for the profile's classes, most frequent first, each leading to a direct
//! call. Classes that share a target share its body.

use rung_classfile::BasicType;
use rung_events::{Binding, Refusal};
use smallvec::SmallVec;

use super::receivers::{Arm, Others, Tests};
use super::{Call, Record};
use crate::build::{Builder, Flowing, RARELY};
use crate::host::Callee;
use crate::ir::{Block, ClassRef, Facts, Test, Value};

impl Builder<'_> {
    pub(super) fn test_receivers(&mut self, call: &Call, tests: Tests) -> Flowing<Option<Value>> {
        let Tests { arms, dispatch, others, has_probe } = tests;
        self.inliner.records[call.id].binding = match others {
            Others::Impossible { is_sealed } => Binding::Exhaustive { is_sealed },
            _ => Binding::Guarded { others_trap: matches!(others, Others::Trap(_)) },
        };
        if has_probe {
            self.probe(call, &dispatch);
        }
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
            let matched;
            (matched, unmatched) = match (others, position + 1 == order.len()) {
                (Others::Impossible { .. }, true) => (Some(self.block), None),
                (Others::Trap(trap), true) => {
                    (self.guard_receiver(call, Test::EQ, class, trap).ok().map(|_| self.block), None)
                }
                _ => {
                    let question = self.class_test(Test::EQ, call.arguments[0], class);
                    self.branch(question, share / rest.max(RARELY))
                }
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
