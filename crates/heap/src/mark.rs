//! The first half of a full collection: finds what lives.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering;

use rung_abi::RootSlot;

use crate::live_map::LiveMap;
use crate::object::{Object, Slot, compress, expand, prefetch};
use crate::references::{self, Discovery, Tracer, is_reference};
use crate::roots::{Extent, Marking, RootSet, RootTable, Roots, Strength};

/// Fills `live`, and settles references.
///
/// # Safety
/// The world is stopped, and the heap and the roots are well formed.
pub(crate) unsafe fn mark(live: &mut LiveMap, roots: &mut RootSet, discovery: Discovery) {
    let mut marker = Marker { live, work: Vec::with_capacity(1024), discovery, table: roots.table, last_class: 0 };
    roots.update(Extent::All, Strength::Strong, |object| {
        marker.reach(compress(object));
        object
    });
    marker.settle(roots.runtime, true);
    references::process(&mut marker, roots.pending, |marker| marker.settle(roots.runtime, false));
}

struct Marker<'a> {
    live: &'a mut LiveMap,
    /// Objects whose first word is marked, and that are not scanned yet.
    work: Vec<u32>,
    discovery: Discovery,
    table: &'a RootTable,
    /// The class whose mirror was reached last; neighbours in the heap tend to share it.
    last_class: u32,
}

impl Marking for Marker<'_> {
    fn is_reached(&self, slot: RootSlot) -> bool {
        let object = self.table.get(slot);
        object != 0 && self.live.is_live(compress(object))
    }

    fn keep(&mut self, slot: RootSlot) {
        self.reach(compress(self.table.get(slot)));
    }
}

impl Marker<'_> {
    /// Traces until the conditional roots add nothing more.
    fn settle(&mut self, runtime: &mut dyn Roots, mut is_first: bool) {
        loop {
            self.drain();
            runtime.conditional(self, std::mem::take(&mut is_first));
            if self.work.is_empty() {
                return;
            }
        }
    }

    #[inline(always)]
    fn reach(&mut self, reference: u32) {
        if reference != 0 && self.live.claim(reference) {
            self.work.push(reference);
        }
    }

    /// References wait in a short ring while their objects are prefetched.
    fn drain(&mut self) {
        const PREFETCHED: usize = 16;
        let (mut ring, mut head, mut tail) = ([0; PREFETCHED], 0, 0);
        loop {
            while tail - head < PREFETCHED
                && let Some(reference) = self.work.pop()
            {
                prefetch(expand(reference));
                ring[tail % PREFETCHED] = reference;
                tail += 1;
            }
            if head == tail {
                return;
            }
            // SAFETY: the reference comes from a root or from a reference slot.
            self.scan(unsafe { Object::from_reference(ring[head % PREFETCHED]) });
            head += 1;
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let class = object.class();
        self.live.cover(object.reference(), compress(object.bytes_as(class)));
        // An instance keeps its class loaded.
        if std::mem::replace(&mut self.last_class, object.class_address()) != object.class_address()
            && let Some(mirror) = NonZeroU32::new(class.mirror.load(Ordering::Relaxed))
        {
            self.keep(RootSlot(mirror));
        }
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
