//! Watching the heap: who allocates, what stays, and what holds it.
//!
//! When a program ends, most of what it held is gone. So a *census* of the reachable objects is also taken whenever
//! the heap has doubled, and the reports are of the one that found most.

mod census;
mod history;
mod layouts;
mod paths;
mod sampler;

use std::time::Instant;

use parking_lot::Mutex;
use rung_events::{AllocationProfile, ClassPattern, Gc, GcCause, GcKind, Layouts, LiveHeap};

use self::census::Census;
use self::history::History;
use self::layouts::LayoutFinder;
use self::sampler::AllocationSampler;
use crate::thread::Stopped;
use crate::unload::all_classes;
use crate::{Thread, vm};

pub(super) struct HeapWatcher {
    pub sampler: Option<AllocationSampler>,
    started: Instant,
    /// Locked only while the world is stopped.
    findings: Mutex<Findings>,
}

struct Findings {
    history: History,
    /// How much has to be in use after an ordinary collection, and after a telling one, for the next census.
    census_thresholds: [u64; 2],
    fullest: LiveHeap,
    layouts: LayoutFinder,
}

impl HeapWatcher {
    pub fn new(samples_allocations: bool, layouts: Vec<ClassPattern>) -> Self {
        let (history, census_thresholds, fullest) = Default::default();
        let findings = Findings { history, census_thresholds, fullest, layouts: LayoutFinder::new(layouts) };
        let sampler = samples_allocations.then(AllocationSampler::default);
        Self { sampler, started: Instant::now(), findings: findings.into() }
    }

    pub fn collected(&self, t: &Thread, world: &Stopped<'_>, collections: &[Gc]) {
        let Some(last) = collections.last() else { return };
        let findings = &mut *self.findings.lock();
        collections.iter().for_each(|collection| findings.history.add(collection, self.started.elapsed()));
        self.sampler.iter().for_each(|sampler| sampler.collected(t, last.kind == GcKind::Full));
        // The program has chosen this moment, or may be about to run out of memory.
        let is_telling = matches!(last.cause, GcCause::Requested | GcCause::LastResort);
        let threshold = &mut findings.census_thresholds[usize::from(is_telling)];
        if last.used_after > *threshold {
            *threshold = last.used_after + if is_telling { last.used_after / 8 } else { last.used_after };
            self.take_census(t, world, findings, false);
        }
    }

    fn take_census(&self, t: &Thread, world: &Stopped<'_>, findings: &mut Findings, is_at_exit: bool) {
        let classes = all_classes(&vm().unloader.owners.lock());
        let census = Census::take(t, world, findings.layouts.chosen_among(&classes));
        findings.layouts.measure(&census);
        let bytes = census.paths.bytes();
        if let Some(sampler) = &self.sampler
            && bytes > findings.fullest.bytes
        {
            sampler.find_live(t, &census);
            let (classes, holders) = (census.paths.classes(), census.paths.holders());
            findings.fullest = LiveHeap { time: self.started.elapsed(), is_at_exit, bytes, classes, holders };
        }
    }

    pub fn finish(&self, t: &mut Thread) -> (Option<AllocationProfile>, Option<Layouts>) {
        t.stop_the_world(|t, world| {
            let findings = &mut *self.findings.lock();
            self.take_census(t, world, findings, true);
            let allocations = self.sampler.as_ref().map(|sampler| {
                let (interval_bytes, sites) = sampler.finish();
                let (history, live) = (findings.history.spans().to_vec(), findings.fullest.clone());
                AllocationProfile { interval_bytes, sites, history, live }
            });
            (allocations, findings.layouts.finish())
        })
    }
}
