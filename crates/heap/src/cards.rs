//! The card table, which remembers where the old space may refer to young objects.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use rung_abi::memory_map::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE};

use crate::HeapError;
use crate::card_guard::CardGuard;
use crate::mapping::{Mapping, PAGE_BYTES};

pub(crate) const CARD_BYTES: usize = 1 << CARD_SHIFT;
/// What one page of cards covers.
const REGION_BYTES: usize = PAGE_BYTES << CARD_SHIFT;
/// Reading the cards of a smaller old space takes about a microsecond.
const SMALLEST_GUARDED_BYTES: usize = 16 * REGION_BYTES;

#[inline(always)]
fn card_of(address: usize) -> usize {
    CARD_TABLE.start + (address >> CARD_SHIFT)
}

fn start_of(card: usize) -> usize {
    (card - CARD_TABLE.start) << CARD_SHIFT
}

/// The write barrier: call it after storing a reference, before the next safepoint.
///
/// # Safety
/// `slot` lies in a live heap.
#[inline(always)]
pub unsafe fn mark_card(slot: usize) {
    // SAFETY: a live heap has a card for each of its addresses.
    unsafe { AtomicU8::from_ptr(card_of(slot) as *mut u8) }.store(CARD_DIRTY, Ordering::Relaxed);
}

/// [`mark_card`] for a range of slots.
///
/// # Safety
/// The range lies in a live heap.
#[inline]
pub unsafe fn mark_cards(start: usize, bytes: usize) {
    if bytes != 0 {
        let first = card_of(start);
        // SAFETY: as in `mark_card`. Racing threads all store the same value.
        unsafe { (first as *mut u8).write_bytes(CARD_DIRTY, card_of(start + bytes - 1) + 1 - first) };
    }
}

/// The collector's side of the table. Addresses given to it lie in the heap, and the world is stopped.
#[derive(Debug)]
pub(crate) struct CardTable {
    guard: Option<CardGuard>,
    memory: Mapping,
}

impl CardTable {
    pub fn new(heap_end: usize) -> Result<Self, HeapError> {
        Mapping::at(CARD_TABLE.start..card_of(heap_end) + CLEAN_STRIDE).map(|memory| Self { guard: None, memory })
    }

    pub fn start_guarding(&mut self) {
        self.guard.get_or_insert_default();
    }

    pub fn open_all(&mut self) {
        self.guard.iter_mut().for_each(CardGuard::open_all);
    }

    /// The parts of `old`, which starts the old space, that may have dirty cards. Each young collection asks once.
    pub fn dirty_regions(&mut self, old: Range<usize>) -> Vec<Range<usize>> {
        let Some(mut guard) = self.guard.take_if(|_| old.len() >= SMALLEST_GUARDED_BYTES) else { return vec![old] };
        let mut dirty = Vec::new();
        guard.review(old.start / REGION_BYTES..old.end / REGION_BYTES, |page| {
            let region = page * REGION_BYTES..(page + 1) * REGION_BYTES;
            let first = self.next_dirty(region.clone());
            first.map(|first| dirty.push(first.start..region.end)).is_none()
        });
        self.guard = Some(guard);
        dirty.push(old.end & !(REGION_BYTES - 1)..old.end);
        dirty
    }

    pub fn is_dirty(&self, address: usize) -> bool {
        self.read::<u8>(card_of(address)) != 0
    }

    /// Cleans the cards that overlap `range`.
    pub fn clean(&self, range: Range<usize>) {
        let cards = card_of(range.start)..card_of(range.end + CARD_BYTES - 1);
        // SAFETY: the table covers the heap.
        unsafe { (cards.start as *mut u8).write_bytes(0, cards.len()) };
    }

    /// The first stretch of dirty cards in `range`, which starts at a card's boundary, cut off at the range's end.
    pub fn next_dirty(&self, range: Range<usize>) -> Option<Range<usize>> {
        let (mut card, end) = (card_of(range.start), card_of(range.end + CARD_BYTES - 1));
        while card < end && self.read::<[u64; CLEAN_STRIDE / 8]>(card).iter().fold(0, |all, word| all | word) == 0 {
            card += CLEAN_STRIDE;
        }
        while card < end && self.read::<u64>(card) == 0 {
            card += 8;
        }
        if card < end {
            card += self.read::<u64>(card).trailing_zeros() as usize / 8;
        }
        let first = card;
        while card < end && self.read::<u8>(card) != 0 {
            card += 1;
        }
        (first < end).then(|| start_of(first)..start_of(card).min(range.end))
    }

    #[inline(always)]
    fn read<T: Copy>(&self, card: usize) -> T {
        debug_assert!(card >= self.memory.start());
        // SAFETY: the table covers the heap and one stride more.
        unsafe { (card as *const T).read_unaligned() }
    }
}

/// Clean cards are skipped this many at a time.
const CLEAN_STRIDE: usize = 64;
