//! Under `--verify heap`, free memory is unreadable, so a stale reference faults where it is first used.
//!
//! That would catch little if eden were filled again from the same address, so eden moves round a ring.

use std::ops::Range;

use crate::cards::CARD_BYTES;
use crate::config::MIB;
use crate::mapping::PAGE_BYTES;
use crate::spaces::{Space, Spaces};
use crate::stress::poison;

/// A ring of three edens always has room for one that does not overlap the last.
const EDENS_PER_RING: usize = 3;
const SMALLEST_RING: usize = 16 * MIB;
/// What the address map can spare beside the largest heap.
const MOST_EXTRA_BYTES: usize = 400 * MIB;

#[derive(Debug)]
pub(crate) struct Quarantine {
    ring: Range<usize>,
}

impl Quarantine {
    pub fn reservation_for(largest_eden: usize) -> usize {
        (largest_eden * EDENS_PER_RING + 2 * PAGE_BYTES).min(largest_eden + MOST_EXTRA_BYTES)
    }

    pub fn new(ring: Range<usize>) -> Self {
        Self { ring }
    }
}

/// The pages of a range, and of the slack that copies and vector loads may run into.
fn pages(range: Range<usize>) -> Range<usize> {
    range.start & !(PAGE_BYTES - 1)..(range.end + CARD_BYTES).next_multiple_of(PAGE_BYTES)
}

impl Spaces {
    /// Makes free memory usable.
    pub fn open(&self, range: Range<usize>) {
        if self.quarantine.is_some() {
            self.memory.protect(pages(range), true);
        }
    }

    /// Opens all that a collection may copy to.
    pub fn open_for_collection(&self) {
        self.open(self.old.start..self.young.end - CARD_BYTES);
    }

    /// Puts the empty eden, of `bytes`, after the last one, which ended at `last_top`, and closes all other free memory.
    pub fn close_free_memory(&mut self, last_top: usize, bytes: usize) {
        let Some(Quarantine { ring }) = &self.quarantine else { return };
        let end = ring.end.min(ring.start + SMALLEST_RING.max(bytes * EDENS_PER_RING + 2 * PAGE_BYTES));
        let next = pages(last_top..last_top).end;
        let start = if next + bytes <= end { next } else { ring.start };
        self.eden = Space::at(start);
        let mut open = [self.old.used(), self.from.used(), start..start + bytes].map(pages);
        open.sort_by_key(|range| range.start);
        let next_starts = [open[1].start, open[2].start, self.young.end];
        open.iter().zip(next_starts).for_each(|(range, next)| self.memory.protect(range.end..next, false));
        // SAFETY: eden is empty.
        unsafe { poison(start..start + bytes) };
    }
}
