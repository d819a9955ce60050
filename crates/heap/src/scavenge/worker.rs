//! One thread's part in a young collection.
//!
//! It copies depth first, which puts an object next to its first child, as programs mostly read them.
//! With `SHARED`, workers race to forward an object, and the winner copies it into a buffer of its own.

use std::ops::Range;

use rung_abi::class::Shape;
use rung_abi::object::{AGE_MASK, AGE_SHIFT};

use super::{AgeTable, Job};
use crate::cards::mark_card;
use crate::object::{COPY_OVERRUN, Header, Object, Slot, compress, expand, prefetch};
use crate::references::{Discovery, Tracer, is_reference};

/// The size of a sharing worker's buffers, and of the largest object that goes into one.
const BUFFER_BYTES: usize = 32 << 10;
const LARGEST_BUFFERED: usize = BUFFER_BYTES / 16;
/// Slots from cards that are gathered before they are followed, so that their prefetches overlap.
const CARD_BATCH: usize = 32;
/// A worker looks for idle ones once in this many slots.
const SLOTS_BETWEEN_OFFERS: u32 = 128;

pub(super) struct Worker<'a, const SHARED: bool> {
    job: &'a Job<'a>,
    bounds: Bounds,
    survivor: Range<usize>,
    old: Range<usize>,
    /// Objects with this age in their status, or a higher one, are promoted.
    tenured_status: u32,
    /// Slots, outside the emptied spaces, that refer to an object that must move.
    work: Vec<Slot>,
    ages: AgeTable,
    discovery: Discovery,
}

#[derive(Clone, Copy)]
struct Bounds {
    /// The references from `first` to `first + span` name objects that must move.
    first: u32,
    span: u32,
    young_start: usize,
}

impl Bounds {
    #[inline(always)]
    fn must_move(self, reference: u32) -> bool {
        reference.wrapping_sub(self.first) < self.span
    }

    #[inline(always)]
    fn store(self, slot: Slot, reference: u32) {
        slot.set(reference);
        if slot.address() < self.young_start && expand(reference) >= self.young_start {
            // SAFETY: slots lie in the heap.
            unsafe { mark_card(slot.address()) };
        }
    }
}

#[inline(always)]
fn bump(buffer: &mut Range<usize>, bytes: usize) -> Option<usize> {
    let start = buffer.start;
    (start + bytes + COPY_OVERRUN <= buffer.end).then(|| {
        buffer.start += bytes;
        start
    })
}

impl<'a, const SHARED: bool> Worker<'a, SHARED> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let (first, span) = (compress(job.emptied.start), compress(job.emptied.len()));
        Self {
            job,
            bounds: Bounds { first, span, young_start: job.young_start },
            survivor: 0..0,
            old: 0..0,
            tenured_status: job.tenuring.age << AGE_SHIFT,
            work: Vec::with_capacity(128),
            ages: AgeTable::default(),
            discovery: Discovery::new(job.layout, i64::MIN),
        }
    }

    /// Scans cards, and then takes over others' work, until nobody has any.
    pub fn finish_job(&mut self) {
        while let Some(stripe) = self.job.claim_stripe() {
            self.scan_stripe(stripe);
        }
        self.drain::<SHARED>();
        while SHARED && let Some(batch) = self.job.pool.take() {
            self.work.extend(batch);
            self.drain::<SHARED>();
        }
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.discovery.absorb(&mut other.discovery);
        self.ages.iter_mut().zip(other.retire()).for_each(|(sum, bytes)| *sum += bytes);
    }

    pub fn retire(self) -> AgeTable {
        self.job.survivor.give_back(&self.survivor);
        self.abandon(self.old.clone());
        self.ages
    }

    /// The old space may have no gaps.
    fn abandon(&self, unused: Range<usize>) {
        if !unused.is_empty() && unused.start < self.bounds.young_start && !self.job.old.give_back(&unused) {
            self.job.starts.record(unused.start, unused.len());
            // SAFETY: this worker took the memory, and has put nothing in it.
            unsafe { Object::fill(unused) };
        }
    }

    pub fn scan_stripe(&mut self, mut stripe: Range<usize>) {
        while !stripe.is_empty()
            && let Some(dirty) = self.job.cards.next_dirty(stripe.clone())
        {
            self.job.cards.clean(dirty.clone());
            stripe.start = dirty.end;
            self.scan_cards(dirty);
        }
        self.drain_in_order();
    }

    fn scan_cards(&mut self, window: Range<usize>) {
        let bounds = self.bounds;
        let mut address = self.job.starts.object_covering(window.start).address();
        while address < window.end {
            // SAFETY: objects and fillers of the old space lie end to end.
            let object = unsafe { Object::at(address) };
            if let Some(bytes) = object.filler_bytes() {
                address += bytes;
                continue;
            }
            let class = object.class();
            address += object.bytes_as(class);
            object.for_each_run(class, |slots| {
                for slot in slots.within(&window) {
                    if bounds.must_move(slot.get()) {
                        prefetch(expand(slot.get()));
                        self.work.push(slot);
                        if self.work.len() >= CARD_BATCH {
                            self.drain_in_order();
                        }
                    }
                }
            });
            if is_reference(class.shape) && window.contains(&object.field(self.job.layout.referent).address()) {
                self.scan_referent(object, class.shape);
            }
        }
    }

    fn drain_in_order(&mut self) {
        self.work.reverse();
        self.drain::<SHARED>();
    }

    #[inline(never)]
    fn scan_referent(&mut self, reference: Object, shape: Shape) {
        let referent = reference.field(self.job.layout.referent);
        if self.bounds.must_move(referent.get()) && !self.discovery.discover(reference, shape) {
            self.work.push(referent);
        }
    }

    pub fn trace_root(&mut self, address: usize) -> usize {
        if !self.bounds.must_move(compress(address)) {
            return address;
        }
        let moved = self.evacuate(self.bounds, compress(address));
        self.drain::<SHARED>();
        expand(moved)
    }

    #[inline(never)]
    fn drain<const OFFERS: bool>(&mut self) {
        let (bounds, mut done) = (self.bounds, 0u32);
        while let Some(slot) = self.work.pop() {
            bounds.store(slot, self.evacuate(bounds, slot.get()));
            done = done.wrapping_add(1);
            if OFFERS && done.is_multiple_of(SLOTS_BETWEEN_OFFERS) && self.job.pool.is_hungry() {
                self.offer_work();
            }
        }
    }

    /// Gives away every other slot. In a tree the oldest ones stand for most of the work, so both get some of them.
    #[cold]
    fn offer_work(&mut self) {
        if self.work.len() >= 4 {
            let mut is_given = false;
            let batch = self.work.extract_if(.., |_| {
                is_given = !is_given;
                is_given
            });
            self.job.pool.give(batch.collect());
        }
    }

    /// Copies an object that must move, unless that is done, and queues the copy's slots.
    #[inline(always)]
    fn evacuate(&mut self, bounds: Bounds, reference: u32) -> u32 {
        // SAFETY: the reference comes from a root or from a reference slot.
        let object = unsafe { Object::from_reference(reference) };
        let header = object.header();
        if let Some(moved) = header.forwarding() {
            return moved;
        }
        let class = header.class();
        let bytes = object.bytes_as(class);
        let age = header.status() & AGE_MASK;
        let buffer = if age < self.tenured_status { &mut self.survivor } else { &mut self.old };
        let address = bump(buffer, bytes).unwrap_or_else(|| self.allocate_slowly(bytes, age));
        if !SHARED {
            object.set_header(Header::forwarded_to(address));
        } else if let Err(moved) = object.try_forward(header, address) {
            self.undo(address..address + bytes);
            return moved;
        }
        // SAFETY: the memory is this worker's, with room for the overrun; every space ends in slack.
        let copy = unsafe { object.copy_to(address, bytes) };
        if address < bounds.young_start {
            copy.set_header(header);
            self.job.starts.record(address, bytes);
        } else {
            copy.set_header(header.older());
            self.ages[(age >> AGE_SHIFT) as usize] += bytes;
        }

        copy.for_each_run(class, |slots| {
            for slot in slots.rev() {
                if bounds.must_move(slot.get()) {
                    prefetch(expand(slot.get()));
                    self.work.push(slot);
                }
            }
        });
        if is_reference(class.shape) {
            self.scan_referent(copy, class.shape);
        }
        copy.reference()
    }

    #[cold]
    fn allocate_slowly(&mut self, bytes: usize, age: u32) -> usize {
        const OLD_HAS_ROOM: &str = "the old space can take all young objects";
        let Job { survivor, old, .. } = self.job;
        let is_young = age < self.tenured_status;
        if SHARED && bytes > LARGEST_BUFFERED {
            let place = is_young.then(|| survivor.take(bytes, bytes)).flatten().or_else(|| old.take(bytes, bytes));
            return place.expect(OLD_HAS_ROOM).start;
        }
        let (least, most) = (bytes + COPY_OVERRUN, if SHARED { BUFFER_BYTES } else { usize::MAX });
        if is_young {
            if let Some(buffer) = survivor.take(least, most) {
                self.survivor = buffer.start + bytes..buffer.end;
                return buffer.start;
            }
            if bytes <= LARGEST_BUFFERED {
                self.tenured_status = 0;
            }
        }
        bump(&mut self.old, bytes).unwrap_or_else(|| {
            self.abandon(self.old.clone());
            let buffer = old.take(least, most).expect(OLD_HAS_ROOM);
            self.old = buffer.start + bytes..buffer.end;
            buffer.start
        })
    }

    /// Takes back the place for an object that another worker got first.
    #[cold]
    fn undo(&mut self, place: Range<usize>) {
        let buffer = if place.start < self.bounds.young_start { &mut self.old } else { &mut self.survivor };
        if buffer.start == place.end {
            buffer.start = place.start;
        } else {
            self.abandon(place);
        }
    }
}

impl<const SHARED: bool> Tracer for Worker<'_, SHARED> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn survivor(&self, reference: u32) -> Option<u32> {
        if !self.bounds.must_move(reference) {
            return Some(reference);
        }
        // SAFETY: the reference comes from a root or from a reference slot.
        unsafe { Object::from_reference(reference) }.header().forwarding()
    }

    fn store(&mut self, slot: Slot, reference: u32) {
        self.bounds.store(slot, reference);
    }

    fn keep_alive(&mut self, slot: Slot) {
        if self.bounds.must_move(slot.get()) {
            self.work.push(slot);
            self.drain::<false>();
        }
    }
}
