//! Profiles by calling context, and recovery from a stale profile. Both come from samples of running tier 2 code.
//!
//! Tiers 0 and 1 count a call's receivers for all callers together, and only until tier 2 takes over. So tier 2 puts a
//! probe ahead of each call that still dispatches, and a thread asks for a short burst of samples on each tick. A
//! sample is a receiver's class and the stack. [`review`] finds the code that the samples contradict, and [`contexts`]
//! answers a compile's questions from them.

mod contexts;
mod mix;
mod review;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub(crate) use contexts::Contexts;
use hashbrown::{HashMap, HashSet};
pub(crate) use mix::Mix;
use parking_lot::Mutex;
use review::Finding;
use rung_abi::code::Instruction;
use rung_optimizer::ir::{ClassRef, MethodRef};
use rung_runtime::code::{CompiledCode, request_samples};
use rung_runtime::method::PolicyState;
use rung_runtime::stack::{ReceiverSample, SampledFrame};
use rung_runtime::{Method, vm};

use crate::Tiering;
use crate::policy::{Stage, state_of};
use crate::queue::Task;

/// While no samples come, the ticks slow down to this many times their length.
const MAX_SLOWDOWN: u32 = 32;
/// Their length also doubles after each so many that bring samples but no revision, but only this often.
const QUIET_TICKS: u64 = 64;
const MAX_QUIET_DOUBLINGS: u64 = 4;
const BURST_SAMPLES: u32 = 12;
/// What a caller that has no tier 2 code yet is taken to need.
const USUAL_CODE_BYTES: u32 = 3000;
const KEPT_SAMPLES: usize = 4096;
/// While the evidence against some code still grows, and is one part in so many of all samples, the ticks hurry.
const PROMISING_PART: usize = 20;
const HURRY: u32 = 4;
const TICKS_FOR_A_REVIEW: u64 = 4;
/// After its first revision, code is left alone for this many ticks. Each further one doubles that.
const TICKS_AFTER_REVISION: u64 = 8;

pub(crate) struct Sample {
    class: ClassRef,
    stack: Box<[SampledFrame]>,
    tick: u64,
    /// How many samples of its tick came before it.
    rank: u32,
}

impl Sample {
    fn calls(&self) -> impl Iterator<Item = Instruction> {
        self.stack.iter().map(|frame| frame.at)
    }

    fn burst(&self) -> (u64, u32) {
        (self.tick, self.rank / BURST_SAMPLES)
    }

    fn is_under(&self, method: MethodRef) -> bool {
        self.calls().any(|call| call.method == method)
    }
}

/// Splits off the newest samples that are enough to judge by, if there are so many. Those of one burst are much
/// alike, so they must come from several.
fn window<'a, 's>(samples: &'a [&'s Sample]) -> Option<(&'a [&'s Sample], &'a [&'s Sample])> {
    const MIN_BURSTS: usize = 8;
    const MIN_SAMPLES: usize = 32;
    let mut length = 0;
    let mut bursts = samples.chunk_by(|a, b| a.burst() == b.burst()).zip(1..);
    bursts.find_map(|(burst, count)| {
        length += burst.len();
        (count >= MIN_BURSTS && length >= MIN_SAMPLES).then(|| samples.split_at(length))
    })
}

/// The groups that fill a window, in the order of their newest samples.
fn large_groups<'s, K: Hash + Eq>(
    samples: impl IntoIterator<Item = (K, &'s Sample)>,
) -> impl Iterator<Item = (K, Vec<&'s Sample>)> {
    let mut groups: HashMap<K, (usize, Vec<&Sample>)> = HashMap::new();
    for (position, (key, sample)) in samples.into_iter().enumerate() {
        groups.entry(key).or_insert((position, Vec::new())).1.push(sample);
    }
    let mut groups: Vec<_> = groups.into_iter().filter(|(_, (_, group))| window(group).is_some()).collect();
    groups.sort_by_key(|(_, (position, _))| *position);
    groups.into_iter().map(|(key, (_, group))| (key, group))
}

#[derive(Default)]
pub(crate) struct Sampler {
    /// Newest first.
    samples: Mutex<VecDeque<Arc<Sample>>>,
    /// The ways from a call up to a caller that was compiled for it, each with how often that caller's code had been
    /// thrown away. Until that happens again, another compile would get no further.
    attempts: Mutex<HashSet<(Vec<Instruction>, u32)>>,
    tick: AtomicU64,
    has_thread: AtomicBool,
}

impl Sampler {
    pub fn add(&self, ReceiverSample { class, stack }: ReceiverSample) {
        stack.iter().for_each(|frame| state_of(Method::from_low(frame.at.method)).is_sampled.store(true, Relaxed));
        let mut samples = self.samples.lock();
        samples.truncate(KEPT_SAMPLES - 1);
        let tick = self.tick.load(Relaxed);
        let rank = samples.front().filter(|last| last.tick == tick).map_or(0, |last| last.rank + 1);
        samples.push_front(Arc::new(Sample { class, stack, tick, rank }));
    }

    /// For a compile of `method`, or of its copy for `anchor`.
    pub fn contexts(&self, method: MethodRef, anchor: Option<Instruction>) -> Contexts {
        let is_sampled = state_of(Method::from_low(method)).is_sampled.load(Relaxed);
        Contexts::new(if is_sampled { self.snapshot() } else { Vec::new() }, method, anchor)
    }

    pub fn forget_under(&self, method: MethodRef) {
        self.samples.lock().retain(|sample| !sample.is_under(method));
    }

    pub fn forget_unloading_classes(&self) {
        let is_dead = |class| rung_runtime::Class::from_low(class).is_unloading();
        let mut samples = self.samples.lock();
        samples.retain(|sample| !is_dead(sample.class) && !sample.calls().any(|call| is_dead(call.method.class)));
        self.attempts.lock().retain(|(calls, _)| !calls.iter().any(|call| is_dead(call.method.class)));
    }

    fn snapshot(&self) -> Vec<Arc<Sample>> {
        self.samples.lock().iter().cloned().collect()
    }

    fn has_sample_since(&self, tick: u64) -> bool {
        self.samples.lock().front().is_some_and(|sample| sample.tick >= tick)
    }
}

enum Review {
    Revised,
    /// With the most samples against any code that needs still more.
    Waiting {
        evidence: usize,
    },
}

impl Tiering {
    /// Called once there is a probe, so a program without one has no such thread. If the system has none to spare,
    /// code stays as it was first compiled.
    pub(crate) fn start_sampling(&'static self) {
        if !self.sampler.has_thread.swap(true, Relaxed) {
            _ = std::thread::Builder::new().name("receiver sampler".to_owned()).spawn(|| self.sample_for_ever());
        }
    }

    fn sample_for_ever(&'static self) {
        let (mut slowdown, mut reviewed, mut quiet, mut most_evidence) = (1, 0, 0, 0);
        let mut is_hurried = false;
        loop {
            let tick = self.sampler.tick.fetch_add(1, Relaxed) + 1;
            // Methods that have no tier 2 code yet gain more from a compile.
            let is_busy = self.queue.length_per_thread() > 0;
            if !is_busy {
                request_samples(self.thresholds.bursts * BURST_SAMPLES, self.thresholds.burst_time);
            }
            let hurry = if is_hurried { HURRY } else { 1 };
            std::thread::sleep(self.thresholds.tick * slowdown / hurry);
            let has_sampled = self.sampler.has_sample_since(tick);
            quiet += u64::from(has_sampled);
            let when_sampling = 1 << (quiet / QUIET_TICKS).min(MAX_QUIET_DOUBLINGS);
            slowdown = if has_sampled || is_busy { when_sampling } else { (2 * slowdown).min(MAX_SLOWDOWN) };
            is_hurried &= slowdown == 1;
            if has_sampled && tick >= reviewed + TICKS_FOR_A_REVIEW * u64::from(hurry) {
                reviewed = tick;
                let review = self.review(tick);
                is_hurried = matches!(review, Review::Waiting { evidence } if evidence > most_evidence);
                match review {
                    Review::Revised => (quiet, most_evidence) = (0, 0),
                    Review::Waiting { evidence } if is_hurried => (quiet, most_evidence) = (0, evidence),
                    Review::Waiting { .. } => {}
                }
            }
        }
    }

    fn review(&'static self, tick: u64) -> Review {
        let (mut has_revised, mut pending) = (false, 0);
        let _no_unloading = vm().hold_metadata();
        let samples = self.sampler.snapshot();
        let by_caller = self.options.optimizer.enables("specialize-for-callers");
        let findings = review::findings(samples.iter().map(|it| &**it), expected_at, by_caller);
        let mut evidence: HashMap<_, usize> = HashMap::new();
        let subject = |culprit: SampledFrame| (culprit.at.method, culprit.code);
        findings.iter().for_each(|it| *evidence.entry(subject(it.culprit)).or_default() += it.samples);
        for Finding { call, way_up, culprit, .. } in findings {
            // Large code takes long to compile, and one of its calls is seldom much of its time.
            let bytes = code_of(culprit).map_or(USUAL_CODE_BYTES, |code| code.bytes);
            let evidence = evidence[&subject(culprit)];
            let is_worth_it = evidence >= (bytes / self.thresholds.code_bytes_for_a_sample) as usize;
            if !is_worth_it && evidence * PROMISING_PART >= samples.len() {
                pending = pending.max(evidence);
            }
            let Some(task) = task_for(culprit).filter(|_| is_worth_it) else { continue };
            let attempt = way_up.map(|calls| (calls, task.state().recompiles.load(Relaxed)));
            let mut attempts = self.sampler.attempts.lock();
            if attempt.as_ref().is_none_or(|it| !attempts.contains(it)) && claim_for_revision(task.state(), tick) {
                attempts.extend(attempt);
                self.enqueue(task.revising_for(Method::from_low(call.method).position(call.bci)));
                has_revised = true;
            }
        }
        if has_revised { Review::Revised } else { Review::Waiting { evidence: pending } }
    }
}

/// Refuses while the code is being compiled, or was revised too lately.
fn claim_for_revision(state: &PolicyState, tick: u64) -> bool {
    let is_claimed = tick >= state.next_revision.load(Relaxed) && Stage::Profiling.claim(state);
    if is_claimed {
        let revisions = state.revisions.fetch_add(1, Relaxed);
        state.next_revision.store(tick + (TICKS_AFTER_REVISION << revisions.min(40)), Relaxed);
    }
    is_claimed
}

/// The code of a frame that is not inlined, if it is of tier 2 and still in use.
fn code_of(frame: SampledFrame) -> Option<&'static CompiledCode> {
    Method::from_low(frame.at.method).optimized_code_at(frame.code?.get())
}

fn expected_at(path: &[SampledFrame]) -> Option<Mix> {
    let mut probes = code_of(*path.last()?)?.optimized()?.probes.iter();
    let probe = probes.find(|probe| probe.path.iter().eq(path.iter().map(|frame| &frame.at)))?;
    Some(Mix(probe.expected.clone()))
}

/// Nothing, if the frame ran in code that has been replaced since.
fn task_for(frame: SampledFrame) -> Option<Task> {
    let method = Method::from_low(frame.at.method);
    if frame.code.is_none() || frame.is_inlined {
        return method.optimized_code(None).is_none().then(|| Task::new(method, None));
    }
    code_of(frame).map(Task::in_place_of)
}
