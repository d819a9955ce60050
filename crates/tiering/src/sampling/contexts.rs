//! What the samples tell one compile. A *path* is a call, and then the calls that it is inlined in.

use std::sync::Arc;

use rung_abi::code::Instruction;
use rung_optimizer::host::{Lead, TypeProfile};
use rung_optimizer::ir::MethodRef;

use super::mix::profile_of;
use super::{Mix, Sample, large_groups, window};

pub(crate) struct Contexts {
    /// Newest first.
    samples: Vec<Arc<Sample>>,
    /// Each place where the compiled method is on a stack, under the anchor if there is one: a sample and a depth.
    roots: Vec<(usize, usize)>,
    /// For a copy, the call that it serves.
    anchor: Option<Instruction>,
}

impl Contexts {
    pub(super) fn new(samples: Vec<Arc<Sample>>, root: MethodRef, anchor: Option<Instruction>) -> Self {
        let mut roots = Vec::new();
        for (index, sample) in samples.iter().enumerate() {
            let depths = (0..sample.stack.len()).filter(|&depth| sample.stack[depth].at.method == root);
            roots.extend(depths.filter(|&depth| has_anchor(sample, depth + 1, anchor)).map(|depth| (index, depth)));
        }
        Self { samples, roots, anchor }
    }

    /// The receivers of the call on this path, if they are not those that tiers 0 and 1 have `counted`.
    pub fn receivers(&self, path: &[Instruction], counted: impl FnOnce() -> Mix) -> Option<TypeProfile> {
        let here = self.through(path).filter(|&(_, depth)| depth == 0);
        let samples: Vec<&Sample> = here.map(|(sample, _)| sample).collect();
        let profile = profile_of(recent(&samples)?);
        Mix(profile.shares()).overrules(&counted()).then_some(profile)
    }

    /// The callees of the call on this path within which some call has receivers that other callers do not give it.
    pub fn leads(&self, path: &[Instruction], counted: impl Fn(Instruction) -> Mix) -> Vec<Lead> {
        let mut leads: Vec<Lead> = Vec::new();
        let below = self.through(path).filter(|&(_, depth)| depth > 0);
        let groups =
            large_groups(below.map(|(sample, depth)| (sample.calls().take(depth).collect::<Vec<_>>(), sample)));
        for (inner, samples) in groups {
            let (callee, mix) = (inner[inner.len() - 1].method, Mix::of(recent(&samples).unwrap_or(&samples)));
            let is_usual_under = |anchor| !mix.differs_from(&self.mix_at(&inner, anchor));
            if leads.iter().any(|lead| lead.callee == callee)
                || !mix.overrules(&counted(inner[0]))
                || is_usual_under(None)
            {
                continue;
            }
            // The nearest such call lets the most callers share a copy.
            let anchor = path.iter().copied().chain(self.anchor).find(|&call| is_usual_under(Some(call)));
            leads.push(Lead { callee, anchor, is_only_callee: self.is_only_callee(path, callee) });
        }
        leads
    }

    /// The samples that were taken at or within the call on this path, each with the call's depth in its stack.
    fn through(&self, path: &[Instruction]) -> impl Iterator<Item = (&Sample, usize)> {
        self.roots.iter().filter_map(|&(index, root_depth)| {
            let (sample, depth) = (&*self.samples[index], (root_depth + 1).checked_sub(path.len())?);
            has_calls(sample, depth, path).then_some((sample, depth))
        })
    }

    /// A call with samples of its own is hot, and they tell more of it.
    fn is_only_callee(&self, path: &[Instruction], callee: MethodRef) -> bool {
        const SAMPLES_FOR_ONE_STRAY: usize = 32;
        let is_stray = |&(sample, depth): &(&Sample, usize)| depth == 0 || sample.stack[depth - 1].at.method != callee;
        self.through(path).filter(is_stray).count() * SAMPLES_FOR_ONE_STRAY <= self.through(path).count()
    }

    /// The mix of the call on a path, whatever code it ran in.
    fn mix_at(&self, path: &[Instruction], anchor: Option<Instruction>) -> Mix {
        let all = self.samples.iter().map(|sample| &**sample);
        let chosen = all.filter(|sample| has_calls(sample, 0, path) && has_anchor(sample, path.len(), anchor));
        Mix::of(&chosen.collect::<Vec<_>>())
    }
}

fn has_calls(sample: &Sample, depth: usize, path: &[Instruction]) -> bool {
    sample.calls().skip(depth).take(path.len()).eq(path.iter().copied())
}

fn has_anchor(sample: &Sample, from_depth: usize, anchor: Option<Instruction>) -> bool {
    anchor.is_none_or(|anchor| sample.calls().skip(from_depth).any(|call| call == anchor))
}

/// The newest two windows, or else one. One of a single class stands alone, since the other may reach back past a change.
fn recent<'a, 's>(samples: &'a [&'s Sample]) -> Option<&'a [&'s Sample]> {
    let (newest, rest) = window(samples)?;
    if newest.iter().all(|sample| sample.class == newest[0].class) {
        return Some(newest);
    }
    Some(&samples[..samples.len() - window(rest).map_or(0, |(_, older)| older.len())])
}
