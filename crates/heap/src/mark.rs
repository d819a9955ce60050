//! The first half of a full collection: finds what lives.

use std::collections::VecDeque;

use crate::live_map::LiveMap;
use crate::object::{Object, Slot, compress, expand, prefetch};
use crate::references::{self, Discovery, Tracer, is_reference};
use crate::roots::{Extent, RootSet, Strength};

/// Fills `live`, and settles references.
///
/// # Safety
/// The world is stopped, and the heap and the roots are well formed.
pub(crate) unsafe fn mark(live: &mut LiveMap, roots: &mut RootSet, discovery: Discovery) {
    let mut marker = Marker { live, work: Vec::with_capacity(1024), discovery };
    roots.update(Extent::All, Strength::Strong, |object| {
        marker.reach(compress(object));
        object
    });
    marker.drain();
    references::process(&mut marker, roots.pending);
}

struct Marker<'a> {
    live: &'a mut LiveMap,
    /// Objects whose first word is marked, and that are not scanned yet.
    work: Vec<u32>,
    discovery: Discovery,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, reference: u32) {
        if reference != 0 && self.live.claim(reference) {
            self.work.push(reference);
        }
    }

    /// Objects wait in a short queue while they are prefetched.
    fn drain(&mut self) {
        const PREFETCHED: usize = 8;
        let mut queue = VecDeque::with_capacity(PREFETCHED);
        loop {
            while queue.len() < PREFETCHED
                && let Some(reference) = self.work.pop()
            {
                prefetch(expand(reference));
                queue.push_back(reference);
            }
            let Some(reference) = queue.pop_front() else { return };
            // SAFETY: the reference comes from a root or from a reference slot.
            self.scan(unsafe { Object::from_reference(reference) });
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let class = object.class();
        self.live.cover(object.reference(), compress(object.bytes_as(class)));
        let mut highest = 0;
        object.for_each_run(class, |slots| {
            for slot in slots.rev() {
                highest = highest.max(slot.get());
                self.reach(slot.get());
            }
        });
        if is_reference(class.shape) {
            // Reference processing may yet store anything in it.
            highest = u32::MAX;
            let referent = object.field(self.discovery.layout.referent).get();
            if referent != 0 && !self.discovery.discover(object, class.shape) {
                self.reach(referent);
            }
        }
        self.live.note_target(object.reference(), highest);
    }
}

impl Tracer for Marker<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn survivor(&self, reference: u32) -> Option<u32> {
        self.live.is_live(reference).then_some(reference)
    }

    fn store(&mut self, slot: Slot, reference: u32) {
        slot.set(reference);
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.reach(slot.get());
        self.drain();
    }
}
