//! The heap's spaces, and the table that finds objects from cards.

use std::ops::Range;

use rung_abi::memory_map::{CARD_SHIFT, HEAP};

use crate::HeapError;
use crate::cards::{CARD_BYTES, CardTable};
use crate::mapping::{HUGE_PAGE_BYTES, Mapping};
use crate::object::{Object, compress};
use crate::quarantine::Quarantine;

/// A region that fills from its start.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    pub start: usize,
    pub top: usize,
    /// No page from here on holds memory.
    touched: usize,
}

impl Space {
    pub fn at(start: usize) -> Self {
        Self { start, top: start, touched: start }
    }

    pub fn used(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn used_bytes(&self) -> usize {
        self.top - self.start
    }

    /// Frees all from `top` on.
    pub fn shrink_to(&mut self, top: usize) {
        self.touched = self.touched.max(self.top);
        self.top = top;
    }

    /// The huge pages within the first `bytes` that hold no memory yet. From now on they count as if they did.
    pub fn claim_fresh(&mut self, bytes: usize) -> Range<usize> {
        let fresh =
            self.touched.max(self.top).next_multiple_of(HUGE_PAGE_BYTES)..(self.start + bytes) & !(HUGE_PAGE_BYTES - 1);
        self.touched = self.touched.max(fresh.end);
        fresh
    }

    /// Gives back the memory past the first `bytes`, or past the contents if they are larger.
    pub fn trim(&mut self, memory: &Mapping, bytes: usize) {
        let keep = self.top.max(self.start + bytes).next_multiple_of(HUGE_PAGE_BYTES);
        if self.touched > keep {
            memory.release(keep..self.touched.next_multiple_of(HUGE_PAGE_BYTES));
            self.touched = keep;
        }
    }
}

#[derive(Debug)]
pub(crate) struct Spaces {
    pub memory: Mapping,
    pub cards: CardTable,
    pub starts: ObjectStarts,
    pub old: Space,
    /// Its `top` is current only during a collection; in between, threads bump the heap's own copy.
    pub eden: Space,
    /// The survivor space in use.
    pub from: Space,
    /// The empty one. Eden lies between the two, so what a young collection empties is one address range.
    pub to: Space,
    pub young: Range<usize>,
    pub quarantine: Option<Quarantine>,
}

impl Spaces {
    pub fn new(
        old_bytes: usize,
        eden_bytes: usize,
        survivor_bytes: usize,
        quarantines: bool,
    ) -> Result<Self, HeapError> {
        let eden_bytes = if quarantines { Quarantine::reservation_for(eden_bytes) } else { eden_bytes };
        let mut end = HEAP.start;
        let extents = [old_bytes, survivor_bytes, eden_bytes, survivor_bytes].map(|bytes| {
            let start = end;
            // The slack lets a copy run past the end of the last object.
            end = (start + bytes + CARD_BYTES).next_multiple_of(HUGE_PAGE_BYTES);
            start..end
        });
        assert!(end <= HEAP.end);
        let memory = Mapping::at(HEAP.start..end)?;
        let [old, from, eden, to] = extents.map(|extent| {
            // A short program should not pay for a huge page in every space.
            memory.avoid_huge_pages(extent.start..extent.start + HUGE_PAGE_BYTES);
            memory.prefer_huge_pages(extent.start + HUGE_PAGE_BYTES..extent.end);
            Space::at(extent.start)
        });
        let starts = ObjectStarts(Mapping::anywhere(((from.start - old.start) >> CARD_SHIFT) * size_of::<u32>())?);
        let quarantine = quarantines.then(|| Quarantine::new(eden.start..eden.start + eden_bytes));
        Ok(Self {
            memory,
            cards: CardTable::new(end)?,
            starts,
            young: from.start..end,
            old,
            eden,
            from,
            to,
            quarantine,
        })
    }

    pub fn used_bytes(&self) -> usize {
        self.old.used_bytes() + self.eden.used_bytes() + self.from.used_bytes()
    }

    /// The ranges that hold objects, by address.
    pub fn used_ranges(&self) -> [Range<usize>; 3] {
        let mut ranges = [self.old.used(), self.eden.used(), self.from.used()];
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    /// The caller has checked the heap's size, so the old space has room.
    pub fn allocate_old(&mut self, bytes: usize) -> usize {
        let address = self.old.top;
        self.old.top += bytes;
        assert!(self.old.top < self.young.start);
        self.open(address..self.old.top);
        self.starts.record(address, bytes);
        // Compiled code initializes a new object without barriers.
        // SAFETY: the range lies in this heap.
        unsafe { crate::mark_cards(address, bytes) };
        address
    }
}

/// For each card of the old space, the object that covers its first byte.
#[derive(Debug)]
pub(crate) struct ObjectStarts(Mapping);

impl ObjectStarts {
    #[inline(always)]
    fn entry(&self, address: usize) -> *mut u32 {
        (self.0.start() as *mut u32).wrapping_add((address - HEAP.start) >> CARD_SHIFT)
    }

    /// Notes an object of the old space.
    #[inline(always)]
    pub fn record(&self, address: usize, bytes: usize) {
        let mut boundary = address.next_multiple_of(CARD_BYTES);
        while boundary < address + bytes {
            // SAFETY: the table has an entry for each card of the old space.
            unsafe { *self.entry(boundary) = compress(address) };
            boundary += CARD_BYTES;
        }
    }

    /// `boundary` is the start of a card below the old space's top.
    pub fn object_covering(&self, boundary: usize) -> Object {
        // SAFETY: the old space has no gaps, and each of its objects was recorded.
        unsafe { Object::from_reference(*self.entry(boundary)) }
    }
}
