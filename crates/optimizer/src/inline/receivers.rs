//! Which classes a call with more than one receiver tests for, and what becomes of the others.

use rung_abi::code::Trap;
use rung_abi::profile::TABLE_ROWS;
use rung_events::{Refusal, Verdict};
use smallvec::SmallVec;

use crate::build::Builder;
use crate::host::Dispatch;
use crate::ir::{CallId, ClassRef, Facts, MethodRef, Op, Value};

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
/// How many merges in a row are looked through for the classes of a receiver.
const MAX_MERGE_DEPTH: usize = 3;

pub(super) struct Arm {
    pub target: MethodRef,
    /// With their shares of the site's calls.
    pub classes: SmallVec<[(ClassRef, f32); 2]>,
    pub share: f32,
}

/// What becomes of a receiver that no test catches.
#[derive(Clone, Copy)]
pub(super) enum Others {
    Call,
    Trap(Trap),
    /// There is none, so the last class needs no test.
    Impossible {
        is_sealed: bool,
    },
}

pub(super) struct Tests {
    pub arms: Vec<Arm>,
    pub dispatch: Dispatch,
    pub others: Others,
    pub has_probe: bool,
}

impl Builder<'_> {
    pub(super) fn choose_tests(
        &mut self,
        id: CallId,
        dispatch: Dispatch,
        arguments: &[Value],
        frequency: f32,
    ) -> Result<Tests, Refusal> {
        let has_many = frequency >= MIN_FREQUENCY_FOR_MANY && self.cx.options.enables("test-many-receivers");
        let limit = if has_many { TABLE_ROWS } else { 2 };
        if let Some(arms) = self.arms_of_merge(id, &dispatch, arguments[0], limit) {
            return Ok(Tests { arms, dispatch, others: Others::Impossible { is_sealed: false }, has_probe: false });
        }
        let receiver = self.graph[arguments[0]].facts;
        let mut profile = self.profile(id, &dispatch).clone();
        profile.classes.retain(|&mut (class, _)| self.can_be(&receiver, class));
        if profile.classes.is_empty() {
            return Err(Refusal::NoProfile);
        }
        let seen = profile.classes.len();
        let mut arms = self.arms(profile.shares().into_iter().take(limit), &dispatch);
        let is_few = seen <= 2 && profile.others == 0;
        let mut pays = |arm: &Arm| {
            let is_intrinsic = self.cx.host.method(arm.target).intrinsic.is_some();
            let is_inlined =
                matches!(self.judge(id, arm.target, arguments, frequency * arm.share), Verdict::Inlined(_));
            is_few || is_intrinsic || is_inlined || arm.share >= DOMINANT_SHARE || self.lead(id, arm.target).is_some()
        };
        let paying: Vec<bool> = arms.iter().map(&mut pays).collect();
        let is_complete = profile.others == 0 && class_count(&arms) == seen;
        // One arm that is a direct call costs no more than the real call that would stand in its place.
        let tests_all = is_complete && paying.iter().filter(|&&pays| !pays).count() <= 1 && paying.contains(&true);
        let others = if tests_all && self.covers_sealed_type(&arms, &dispatch, &receiver) {
            Others::Impossible { is_sealed: true }
        } else if let Some(trap) = self.guess_receivers(id, &dispatch).filter(|_| tests_all) {
            Others::Trap(trap)
        } else if keep_arms_worth_a_test(&mut arms, &paying) >= MIN_COVERED_SHARE {
            Others::Call
        } else {
            return Err(Refusal::Megamorphic { classes: seen as u32 });
        };
        Ok(Tests { arms, dispatch, others, has_probe: self.wants_probe(id, frequency) })
    }

    /// Largest first. A class on which the call would throw gets none.
    fn arms(&self, classes: impl Iterator<Item = (ClassRef, f32)>, dispatch: &Dispatch) -> Vec<Arm> {
        let mut arms: Vec<Arm> = Vec::new();
        for (class, share) in classes {
            let Some(target) = self.cx.host.select(class, dispatch) else { continue };
            let index = arms.iter().position(|arm| arm.target == target).unwrap_or_else(|| {
                arms.push(Arm { target, classes: SmallVec::new(), share: 0.0 });
                arms.len() - 1
            });
            arms[index].classes.push((class, share));
            arms[index].share += share;
        }
        arms.sort_by(|a, b| b.share.total_cmp(&a.share));
        arms
    }

    /// The arms for a receiver that is one of a few objects of known classes, if the profile has met them all. The
    /// paths that bring the objects know how the tests come out, and later skip them.
    fn arms_of_merge(&mut self, id: CallId, dispatch: &Dispatch, receiver: Value, limit: usize) -> Option<Vec<Arm>> {
        let mut classes = Vec::new();
        self.collect_classes(receiver, 0, &mut classes).filter(|()| self.cx.options.enables("list-receivers"))?;
        classes.iter().all(|&class| self.cx.host.is_subtype(class, dispatch.through)).then_some(())?;
        let mut profile = self.profile(id, dispatch).clone();
        profile.classes.retain(|row| classes.contains(&row.0));
        if profile.others > 0 {
            let uncounted = classes.iter().filter(|&&class| profile.classes.iter().all(|row| row.0 != class));
            profile.classes.extend(uncounted.map(|&class| (class, 1)).collect::<Vec<_>>());
            profile.others = 0;
        }
        let arms = self.arms(profile.shares().into_iter(), dispatch);
        ((1..=limit).contains(&classes.len()) && class_count(&arms) == classes.len()).then_some(arms)
    }

    fn collect_classes(&self, value: Value, depth: usize, classes: &mut Vec<ClassRef>) -> Option<()> {
        let (value, merge) = (self.graph.resolve(value), self.graph.unrefined(value));
        if let Some(class) = self.graph[value].facts.exact_class().or(self.graph[merge].facts.exact_class()) {
            classes.extend((!classes.contains(&class)).then_some(class));
        } else if self.graph[merge].op == Op::Phi && depth < MAX_MERGE_DEPTH {
            self.graph[merge].inputs.iter().try_for_each(|&input| self.collect_classes(input, depth + 1, classes))?;
        } else if !self.graph.is_null(merge) {
            return None;
        }
        Some(())
    }

    fn covers_sealed_type(&self, arms: &[Arm], dispatch: &Dispatch, receiver: &Facts) -> bool {
        let host = self.cx.host;
        let is_tested = |class| arms.iter().flat_map(|arm| &arm.classes).any(|tested| tested.0 == class);
        let is_covered =
            |classes: Vec<ClassRef>| classes.into_iter().all(|class| is_tested(class) || !self.can_be(receiver, class));
        // Only a check proves that a receiver implements an interface.
        let named = Some(dispatch.through).filter(|&class| !host.class(class).is_interface);
        let mut sealed = receiver.class.into_iter().chain(named).filter_map(|class| host.sealed_classes(class));
        self.cx.options.enables("list-receivers") && sealed.any(is_covered)
    }
}

fn class_count(arms: &[Arm]) -> usize {
    arms.iter().map(|arm| arm.classes.len()).sum()
}

/// For a call whose other receivers get a real call. Gives the part of the calls that the arms still catch.
fn keep_arms_worth_a_test(arms: &mut Vec<Arm>, paying: &[bool]) -> f32 {
    let (mut paying, mut rest) = (paying.iter(), 1.0);
    arms.retain_mut(|arm| {
        arm.classes.retain(|&mut (_, share)| share >= MIN_SHARE.max(MIN_SHARE_OF_REST * rest));
        arm.share = arm.classes.iter().map(|class| class.1).sum();
        let is_kept = paying.next() == Some(&true) && !arm.classes.is_empty();
        rest -= if is_kept { arm.share } else { 0.0 };
        is_kept
    });
    1.0 - rest
}
