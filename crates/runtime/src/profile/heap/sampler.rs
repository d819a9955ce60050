//! Sampling allocations.
//!
//! A thread's buffer is made to end at the next byte that is to be sampled. The allocation that crosses it takes the
//! slow path, so generated code is the same as without a profile. Distances are drawn from an exponential
//! distribution: each byte has the same chance, whatever rhythm the program has.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_events::AllocationSite;
use rung_heap::HiddenRest;

use super::census::Census;
use crate::profile::stacks::{MOST_FRAMES, StackId};
use crate::profile::type_name;
use crate::{Handle, Heap, JResult, Obj, Root, Strength, Thread, vm};

/// The mean distance is this part of all that has been allocated, so that a short program has samples enough.
const SAMPLES_PER_TOTAL: u64 = 512;
const SHORTEST_MEAN: u64 = 4 << 10;
const LONGEST_MEAN: u64 = 512 << 10;

/// How far a thread is from its next sample.
#[derive(Clone, Copy)]
struct Countdown {
    left: usize,
    /// What the distance was drawn with.
    mean: f64,
    /// What the thread had allocated when `left` was right.
    allocated: usize,
    hidden: HiddenRest,
}

thread_local!(static COUNTDOWN: Cell<Option<Countdown>> = const { Cell::new(None) });

#[derive(Default)]
pub(in crate::profile) struct AllocationSampler {
    total_bytes: AtomicU64,
    /// Apart from the threads' own numbers, which give identity hashes.
    draws: AtomicU64,
    /// Never held across a safepoint.
    samples: Mutex<Samples>,
}

#[derive(Default)]
struct Samples {
    site_numbers: HashMap<(String, StackId), usize>,
    sites: Vec<Site>,
    /// No collection that could free these has run yet.
    untested: Vec<Sampled>,
    survivors: Vec<Sampled>,
}

#[derive(Clone, Copy, Default)]
struct Site {
    samples: u64,
    objects: f64,
    bytes: u64,
    survived_bytes: u64,
    live_bytes: u64,
}

struct Sampled {
    object: Root,
    site: usize,
    /// All that the sample stands for.
    bytes: u64,
    was_born_old: bool,
}

impl AllocationSampler {
    pub fn watch(
        &self,
        t: &mut Thread,
        bytes: usize,
        allocate: impl FnOnce(&mut Thread) -> JResult<Handle>,
    ) -> JResult<Handle> {
        let heap = &vm().heap;
        // An allocation that fails, or that `allocate` makes for an exception, starts afresh.
        let (left, mean) = COUNTDOWN.take().map_or_else(
            || self.draw(),
            |Countdown { left, mean, allocated, hidden }| {
                heap.restore_buffer(&t.abi, hidden);
                (left.saturating_sub(Heap::allocated_by(&t.abi).saturating_sub(allocated)), mean)
            },
        );
        let object = allocate(t)?;
        let (left, mean) = left.checked_sub(bytes).map(|left| (left, mean)).unwrap_or_else(|| {
            self.record(t, object.get(t), mean);
            self.draw()
        });
        let (allocated, hidden) = (Heap::allocated_by(&t.abi), heap.shorten_buffer(&t.abi, left));
        COUNTDOWN.set(Some(Countdown { left, mean, allocated, hidden }));
        Ok(object)
    }

    fn mean(&self) -> u64 {
        (self.total_bytes.load(Relaxed) / SAMPLES_PER_TOTAL).clamp(SHORTEST_MEAN, LONGEST_MEAN)
    }

    /// A distance, and the mean that it was drawn with.
    fn draw(&self) -> (usize, f64) {
        // SplitMix64
        let mut bits = (self.draws.fetch_add(1, Relaxed) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        let (uniform, mean) = (((bits >> 32) + 1) as f64 / (1u64 << 32) as f64, self.mean() as f64);
        ((-uniform.ln() * mean) as usize & !7, mean)
    }

    fn record(&self, t: &Thread, object: Obj<'_>, mean: f64) {
        let mut frames: Vec<_> = t.activations().take(MOST_FRAMES + 1).collect();
        let is_truncated = frames.drain(frames.len().min(MOST_FRAMES)..).next().is_some();
        let stack = vm().profiler.stacks.lock().add(&frames, is_truncated);
        // One in so many objects of this size is sampled.
        let objects = -1.0 / (-(object.bytes() as f64) / mean).exp_m1();
        let bytes = (objects * object.bytes() as f64).round() as u64;
        self.total_bytes.fetch_add(bytes, Relaxed);

        let Samples { site_numbers, sites, untested, .. } = &mut *self.samples.lock();
        let site = *site_numbers.entry((type_name(object.class()), stack)).or_insert_with(|| {
            sites.push(Site::default());
            sites.len() - 1
        });
        let sums = &mut sites[site];
        (sums.samples, sums.objects, sums.bytes) = (sums.samples + 1, sums.objects + objects, sums.bytes + bytes);
        let was_born_old = vm().heap.old_objects().contains(&object.address());
        untested.push(Sampled { object: Root::new(Some(object), Strength::Weak), site, bytes, was_born_old });
    }

    pub(super) fn collected(&self, t: &Thread, was_full: bool) {
        let Samples { sites, untested, survivors, .. } = &mut *self.samples.lock();
        let is_alive = |sample: &Sampled| sample.object.get(t).is_some();
        for sample in untested.extract_if(.., |sample| was_full || !sample.was_born_old).filter(is_alive) {
            sites[sample.site].survived_bytes += sample.bytes;
            // Looking for the dead only when the list would have to grow keeps pauses from growing with it.
            if survivors.len() == survivors.capacity() {
                survivors.retain(is_alive);
                survivors.reserve(survivors.len());
            }
            survivors.push(sample);
        }
    }

    pub(super) fn find_live(&self, t: &Thread, census: &Census<'_>) {
        let Samples { sites, untested, survivors, .. } = &mut *self.samples.lock();
        sites.iter_mut().for_each(|site| site.live_bytes = 0);
        let is_live = |sample: &&Sampled| sample.object.get(t).is_some_and(|object| census.has_reached(object));
        for sample in untested.iter().chain(&*survivors).filter(is_live) {
            sites[sample.site].live_bytes += sample.bytes;
        }
    }

    /// The last mean distance, and the sites.
    pub(super) fn finish(&self) -> (u64, Vec<AllocationSite>) {
        let (samples, stacks) = (self.samples.lock(), vm().profiler.stacks.lock());
        let mut numbered: Vec<_> = samples.site_numbers.iter().collect();
        numbered.sort_unstable_by_key(|&(_, &number)| (Reverse(samples.sites[number].bytes), number));
        let sites = numbered.into_iter().map(|((class, stack), &number)| {
            let Site { samples, objects, bytes, survived_bytes, live_bytes } = samples.sites[number];
            let (class, stack, objects) = (class.clone(), stacks.stack(*stack), objects.round() as u64);
            AllocationSite { class, stack, samples, objects, bytes, survived_bytes, live_bytes }
        });
        (self.mean(), sites.collect())
    }
}
