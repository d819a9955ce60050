//! The second half of a full collection: slides live objects, in order, to the bottom of the old space.

use std::ops::Range;

use crate::cards::CARD_BYTES;
use crate::live_map::LiveMap;
use crate::object::{Object, Slot, compress, expand};
use crate::references::{ReferenceLayout, is_reference};
use crate::roots::{Extent, RootSet, Strength};
use crate::spaces::{ObjectStarts, Spaces};

/// Leaves the young spaces empty, all cards clean, and `live` clear.
///
/// # Safety
/// The world is stopped, `live` is freshly marked from these roots, and the processor has `popcnt`.
#[target_feature(enable = "popcnt")]
pub(crate) unsafe fn compact(spaces: &mut Spaces, live: &mut LiveMap, roots: &mut RootSet, layout: ReferenceLayout) {
    let ranges = spaces.used_ranges();
    let top = live.plan(&ranges);
    let first_moved = live.find(compress(spaces.old.start)..compress(spaces.old.top), false);
    let compactor = Compactor { live, starts: &spaces.starts, first_moved, referent: layout.referent };

    roots.update(Extent::All, Strength::Strong, |object| expand(compactor.destination(compress(object))));
    compactor.update_unmoved(spaces.old.start..expand(first_moved));
    for range in &ranges {
        compactor.slide(compress(range.start).max(first_moved)..compress(range.end));
    }
    roots.update(Extent::All, Strength::Weak, |object| match compress(object) {
        reference if compactor.live.is_live(reference) => expand(compactor.destination(reference)),
        _ => 0,
    });

    ranges.iter().for_each(|range| live.clear(range));
    spaces.cards.clean(spaces.old.used());
    spaces.old.shrink_to(top);
    spaces.eden.shrink_to(spaces.eden.start);
    spaces.from.shrink_to(spaces.from.start);
}

struct Compactor<'a> {
    live: &'a LiveMap,
    starts: &'a ObjectStarts,
    /// The first gap. Long-lived objects gather below it, and stay where they are.
    first_moved: u32,
    referent: u32,
}

impl Compactor<'_> {
    #[inline(always)]
    fn destination(&self, reference: u32) -> u32 {
        if reference < self.first_moved { reference } else { self.live.destination(reference) }
    }

    #[inline(always)]
    fn update_slot(&self, slot: Slot) {
        if slot.get() >= self.first_moved {
            slot.set(self.live.destination(slot.get()));
        }
    }

    /// Updates the references in the live object at `address`, and returns its size.
    #[inline(always)]
    fn update_object(&self, address: usize) -> usize {
        // SAFETY: callers step from object to object through live words.
        let object = unsafe { Object::at(address) };
        let class = object.class();
        object.for_each_run(class, |slots| slots.for_each(|slot| self.update_slot(slot)));
        if is_reference(class.shape) {
            self.update_slot(object.field(self.referent));
        }
        object.bytes_as(class)
    }

    /// Reads only the cards, which are also the live map's blocks, whose objects refer to something that moves.
    #[inline(always)]
    fn update_unmoved(&self, range: Range<usize>) {
        for card in range.clone().step_by(CARD_BYTES) {
            if self.live.highest_target(compress(card)) >= self.first_moved {
                let covering = self.starts.object_covering(card);
                let mut address = covering.address() + if covering.address() < card { covering.bytes() } else { 0 };
                while address < range.end.min(card + CARD_BYTES) {
                    address += self.update_object(address);
                }
            }
        }
    }

    /// Moves each stretch of adjacent live objects in one piece.
    #[inline(always)]
    fn slide(&self, mut words: Range<u32>) {
        loop {
            let first = self.live.find(words.clone(), true);
            if first == words.end {
                return;
            }
            words.start = self.live.find(first..words.end, false);
            let (stretch, destination) = (expand(first)..expand(words.start), expand(self.live.destination(first)));
            let mut address = stretch.start;
            while address < stretch.end {
                let bytes = self.update_object(address);
                self.starts.record(destination + (address - stretch.start), bytes);
                address += bytes;
            }
            // SAFETY: the destination is no higher than the source, and what lived there has moved already.
            unsafe { std::ptr::copy(stretch.start as *const u8, destination as *mut u8, stretch.len()) };
        }
    }
}
