//! The young collection: copies what is reachable from the roots and the dirty cards.
//!
//! The collecting thread traces the roots. When much is expected to survive, helpers start beside it: all share out
//! the dirty cards, and then each other's work. References are settled by the collecting thread alone.

mod destination;
mod pool;
mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use destination::Destination;
use pool::WorkPool;
use worker::Worker;

use crate::cards::{CARD_BYTES, CardTable};
use crate::object::{Slot, compress, expand};
use crate::references::{self, ReferenceLayout, Tracer};
use crate::roots::{Extent, RootSet, Strength};
use crate::spaces::{ObjectStarts, Spaces};

/// The bytes copied to the survivor space, by the age that they had before.
pub(crate) type AgeTable = [usize; 16];

/// What stays young.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tenuring {
    pub survivor_bytes: usize,
    /// Objects that have survived this many collections, fewer than 16, are promoted.
    pub age: u32,
}

/// The cards of this much of the old space are one worker's task.
const STRIPE_BYTES: usize = 256 << 10;

/// What the workers of one collection share.
struct Job<'a> {
    cards: &'a CardTable,
    starts: &'a ObjectStarts,
    layout: ReferenceLayout,
    tenuring: Tenuring,
    emptied: Range<usize>,
    young_start: usize,
    survivor: Destination,
    old: Destination,
    stripes: Vec<Range<usize>>,
    next_stripe: AtomicUsize,
    pool: WorkPool<Slot>,
}

/// Empties eden and the survivor space in use, and swaps the survivor spaces.
///
/// # Safety
/// The world is stopped, and the heap and the roots are well formed. The old space can take all young objects and,
/// if there are helpers, half as much again and a megabyte.
pub(crate) unsafe fn scavenge(
    spaces: &mut Spaces,
    roots: &mut RootSet,
    layout: ReferenceLayout,
    tenuring: Tenuring,
    helpers: usize,
) -> AgeTable {
    let last_card = spaces.old.top & !(CARD_BYTES - 1)..spaces.old.top;
    let regions = spaces.cards.dirty_regions(spaces.old.start..last_card.start);
    let stripes = regions.into_iter().flat_map(|region| {
        region.clone().step_by(STRIPE_BYTES).map(move |start| start..region.end.min(start + STRIPE_BYTES))
    });
    let job = Job {
        cards: &spaces.cards,
        starts: &spaces.starts,
        layout,
        tenuring,
        emptied: spaces.eden.start.min(spaces.from.start)..spaces.eden.top.max(spaces.from.top),
        young_start: spaces.young.start,
        survivor: Destination::new(spaces.to.start..spaces.to.start + tenuring.survivor_bytes),
        old: Destination::new(spaces.old.top..spaces.young.start),
        stripes: stripes.collect(),
        next_stripe: 0.into(),
        pool: WorkPool::default(),
    };
    let ages = match helpers {
        0 => job.run::<false>(roots, last_card, 0),
        _ => job.run::<true>(roots, last_card, helpers),
    };
    (spaces.old.top, spaces.to.top) = (job.old.top(), job.survivor.top());
    spaces.eden.shrink_to(spaces.eden.start);
    spaces.from.shrink_to(spaces.from.start);
    std::mem::swap(&mut spaces.from, &mut spaces.to);
    ages
}

impl Job<'_> {
    fn run<const SHARED: bool>(&self, roots: &mut RootSet, last_card: Range<usize>, helpers: usize) -> AgeTable {
        let mut leader = Worker::<SHARED>::new(self);
        // Promoted objects may share the last card, so it is cleaned before any of them can dirty it.
        leader.scan_stripe(last_card);
        let mut trace = |leader: &mut Worker<SHARED>| {
            roots.update(Extent::Young, Strength::Strong, |object| leader.trace_root(object));
            leader.finish_job();
        };
        if SHARED {
            std::thread::scope(|scope| {
                let help = || {
                    let mut helper = Worker::<SHARED>::new(self);
                    if self.pool.join() {
                        helper.finish_job();
                    }
                    crate::profiling::count_helper_time();
                    helper
                };
                // The job gets done without a helper that cannot be started.
                let start = |_| std::thread::Builder::new().name("collector".to_owned()).spawn_scoped(scope, help).ok();
                let helpers: Vec<_> = (0..helpers).filter_map(start).collect();
                trace(&mut leader);
                for helper in helpers {
                    leader.absorb(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                }
            });
        } else {
            trace(&mut leader);
        }
        references::process(&mut leader, roots.pending, |_| ());
        roots.update(Extent::Young, Strength::Weak, |object| leader.survivor(compress(object)).map_or(0, expand));
        leader.retire()
    }

    fn claim_stripe(&self) -> Option<Range<usize>> {
        self.stripes.get(self.next_stripe.fetch_add(1, Relaxed)).cloned()
    }
}
