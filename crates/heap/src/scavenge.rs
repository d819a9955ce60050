//! The young collection: copies what is reachable from the roots and the dirty cards, depth first.
//!
//! Depth-first order puts an object next to its first child, which is how programs mostly read them.

use std::ops::Range;

use rung_abi::class::Shape;
use rung_abi::object::{AGE_MASK, AGE_SHIFT};

use crate::cards::{CARD_BYTES, mark_card};
use crate::object::{Object, Slot, compress, expand, prefetch};
use crate::references::{self, Discovery, ReferenceLayout, Tracer, is_reference};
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

/// Empties eden and the survivor space in use, and swaps the survivor spaces.
///
/// # Safety
/// The world is stopped, the heap and the roots are well formed, and the old space can take all young objects.
pub(crate) unsafe fn scavenge(
    spaces: &mut Spaces,
    roots: &mut RootSet,
    layout: ReferenceLayout,
    tenuring: Tenuring,
) -> AgeTable {
    let emptied = spaces.eden.start.min(spaces.from.start)..spaces.eden.top.max(spaces.from.top);
    let mut scavenger = Scavenger {
        evacuation: Evacuation {
            first: compress(emptied.start),
            span: compress(emptied.len()),
            young_start: spaces.young.start,
            survivor_top: spaces.to.start,
            survivor_end: spaces.to.start + tenuring.survivor_bytes,
            old_top: spaces.old.top,
            tenured_status: tenuring.age << AGE_SHIFT,
        },
        starts: &spaces.starts,
        work: Vec::with_capacity(1024),
        ages: AgeTable::default(),
        discovery: Discovery::new(layout, i64::MIN),
    };

    // Promoted objects may share the last card, so it is cleaned before any of them can dirty it.
    let mut unscanned = spaces.old.start..spaces.old.top & !(CARD_BYTES - 1);
    let shared = unscanned.end..spaces.old.top;
    if !shared.is_empty() && spaces.cards.is_dirty(shared.start) {
        spaces.cards.clean(shared.clone());
        scavenger.scan_cards(shared);
    }
    while let Some(dirty) = spaces.cards.next_dirty(unscanned.clone()) {
        spaces.cards.clean(dirty.clone());
        unscanned.start = dirty.end;
        scavenger.scan_cards(dirty);
    }
    roots.update(Extent::Young, Strength::Strong, |object| scavenger.trace_root(object));
    references::process(&mut scavenger, roots.pending);
    roots.update(Extent::Young, Strength::Weak, |object| scavenger.survivor(compress(object)).map_or(0, expand));

    let Scavenger { evacuation, ages, .. } = scavenger;
    spaces.old.top = evacuation.old_top;
    spaces.to.top = evacuation.survivor_top;
    spaces.eden.shrink_to(spaces.eden.start);
    spaces.from.shrink_to(spaces.from.start);
    std::mem::swap(&mut spaces.from, &mut spaces.to);
    ages
}

/// Where objects come from and go to. The inner loop works on a copy, which can live in registers.
#[derive(Clone, Copy)]
struct Evacuation {
    /// The references from `first` to `first + span` name objects that must move.
    first: u32,
    span: u32,
    young_start: usize,
    survivor_top: usize,
    survivor_end: usize,
    old_top: usize,
    tenured_status: u32,
}

impl Evacuation {
    #[inline(always)]
    fn must_move(&self, reference: u32) -> bool {
        reference.wrapping_sub(self.first) < self.span
    }

    #[inline(always)]
    fn store(&self, slot: Slot, reference: u32) {
        slot.set(reference);
        if slot.address() < self.young_start && expand(reference) >= self.young_start {
            // SAFETY: slots lie in the heap.
            unsafe { mark_card(slot.address()) };
        }
    }
}

struct Scavenger<'a> {
    evacuation: Evacuation,
    starts: &'a ObjectStarts,
    /// Slots, outside the emptied spaces, that refer to an object that must move.
    work: Vec<Slot>,
    ages: AgeTable,
    discovery: Discovery,
}

impl Scavenger<'_> {
    fn scan_cards(&mut self, window: Range<usize>) {
        /// Slots gathered before they are followed, so that their prefetches overlap.
        const BATCH: usize = 32;
        let evacuation = self.evacuation;
        let mut address = self.starts.object_covering(window.start).address();
        while address < window.end {
            // SAFETY: objects of the old space lie end to end.
            let object = unsafe { Object::at(address) };
            let class = object.class();
            address += object.bytes_as(class);
            object.for_each_run(class, |slots| {
                for slot in slots.within(&window) {
                    if evacuation.must_move(slot.get()) {
                        prefetch(expand(slot.get()));
                        self.work.push(slot);
                        if self.work.len() >= BATCH {
                            self.drain_in_order();
                        }
                    }
                }
            });
            if is_reference(class.shape) && window.contains(&object.field(self.discovery.layout.referent).address()) {
                self.scan_referent(object, class.shape);
            }
        }
        self.drain_in_order();
    }

    fn drain_in_order(&mut self) {
        self.work.reverse();
        self.drain();
    }

    #[inline(never)]
    fn scan_referent(&mut self, reference: Object, shape: Shape) {
        let referent = reference.field(self.discovery.layout.referent);
        if self.evacuation.must_move(referent.get()) && !self.discovery.discover(reference, shape) {
            self.work.push(referent);
        }
    }

    fn trace_root(&mut self, address: usize) -> usize {
        let mut evacuation = self.evacuation;
        if !evacuation.must_move(compress(address)) {
            return address;
        }
        let moved = self.evacuate(&mut evacuation, compress(address));
        self.evacuation = evacuation;
        self.drain();
        expand(moved)
    }

    #[inline(never)]
    fn drain(&mut self) {
        let mut evacuation = self.evacuation;
        while let Some(slot) = self.work.pop() {
            let moved = self.evacuate(&mut evacuation, slot.get());
            evacuation.store(slot, moved);
        }
        self.evacuation = evacuation;
    }

    /// Copies an object that must move, unless that is done, and queues the copy's slots.
    #[inline(always)]
    fn evacuate(&mut self, evacuation: &mut Evacuation, reference: u32) -> u32 {
        // SAFETY: the reference comes from a root or from a reference slot.
        let object = unsafe { Object::from_reference(reference) };
        if let Some(moved) = object.forwarding() {
            return moved;
        }
        let class = object.class();
        let bytes = object.bytes_as(class);
        let mut status = object.status().get();
        let address;
        if status & AGE_MASK < evacuation.tenured_status && evacuation.survivor_top + bytes <= evacuation.survivor_end {
            address = evacuation.survivor_top;
            evacuation.survivor_top += bytes;
            self.ages[((status & AGE_MASK) >> AGE_SHIFT) as usize] += bytes;
            status += 1 << AGE_SHIFT;
        } else {
            address = evacuation.old_top;
            evacuation.old_top += bytes;
            self.starts.record(address, bytes);
        }
        // SAFETY: all from `address` on is free, and every space ends in slack.
        let copy = unsafe { object.copy_to(address, bytes) };
        copy.status().set(status);
        object.forward_to(copy);

        copy.for_each_run(class, |slots| {
            for slot in slots.rev() {
                if evacuation.must_move(slot.get()) {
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
}

impl Tracer for Scavenger<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn survivor(&self, reference: u32) -> Option<u32> {
        if !self.evacuation.must_move(reference) {
            return Some(reference);
        }
        // SAFETY: the reference comes from a root or from a reference slot.
        unsafe { Object::from_reference(reference) }.forwarding()
    }

    fn store(&mut self, slot: Slot, reference: u32) {
        self.evacuation.store(slot, reference);
    }

    fn keep_alive(&mut self, slot: Slot) {
        if self.evacuation.must_move(slot.get()) {
            self.work.push(slot);
            self.drain();
        }
    }
}
