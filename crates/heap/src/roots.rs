//! References from outside the heap.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rung_abi::RootSlot;
use rung_abi::memory_map::ROOT_TABLE;

use crate::HeapError;
use crate::mapping::Mapping;

/// The roots that the runtime keeps itself: stacks, handles and side tables.
pub trait Roots {
    /// Visits each slot once; slots may hold 0. A collection may call this several times.
    fn strong(&mut self, visit: &mut dyn FnMut(&mut usize));
    /// The heap stores in each slot the object's new address, at which it can be read, or 0 if it died.
    fn weak(&mut self, update: &mut dyn FnMut(&mut usize));
    /// Says which conditional slots a full collection keeps. Called with `is_first` once the strong roots are traced,
    /// and again for as long as marking finds more objects.
    fn conditional(&mut self, _marking: &mut dyn Marking, _is_first: bool) {}
}

/// A full collection's marking, as far as it has come.
pub trait Marking {
    fn is_reached(&self, slot: RootSlot) -> bool;
    fn keep(&mut self, slot: RootSlot);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Strong,
    /// Cleared when a phantom reference would be.
    Weak,
    /// Strong in young collections. In full ones it is weak, unless [`Roots::conditional`] keeps it.
    Conditional,
}

/// Slots at fixed low addresses that the collector keeps current.
#[derive(Debug)]
pub struct RootTable {
    memory: Mapping,
    young_start: usize,
    index: Mutex<Index>,
}

#[derive(Debug, Default)]
struct Index {
    entries: Vec<Entry>,
    free: Vec<u32>,
    /// The slots that may hold a young object; a young collection visits no others.
    young: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    strength: Strength,
    listed_as_young: bool,
}

/// Which slots a collection visits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Young,
    All,
}

const SLOT_BYTES: usize = size_of::<usize>();
const CAPACITY: usize = (ROOT_TABLE.end - ROOT_TABLE.start) / SLOT_BYTES;

fn number_of(slot: RootSlot) -> u32 {
    (slot.address() - ROOT_TABLE.start as u32) / SLOT_BYTES as u32
}

impl RootTable {
    pub(crate) fn new(young_start: usize) -> Result<Self, HeapError> {
        Ok(Self { memory: Mapping::at(ROOT_TABLE)?, young_start, index: Mutex::default() })
    }

    /// `None` if the table is full.
    ///
    /// # Safety
    /// `object` is 0 or the current address of an object, and no collection is under way.
    pub unsafe fn add(&self, object: usize, strength: Strength) -> Option<RootSlot> {
        let mut index = self.index.lock();
        let number = match index.free.pop() {
            Some(number) => number,
            None if index.entries.len() == CAPACITY => return None,
            None => {
                index.entries.push(Entry { strength, listed_as_young: false });
                index.entries.len() as u32 - 1
            }
        };
        index.entries[number as usize].strength = strength;
        self.store(&mut index, number, object);
        NonZeroU32::new((self.memory.start() + number as usize * SLOT_BYTES) as u32).map(RootSlot)
    }

    #[inline]
    pub fn get(&self, slot: RootSlot) -> usize {
        self.cell(number_of(slot)).load(Ordering::Acquire)
    }

    /// # Safety
    /// As for [`Self::add`].
    pub unsafe fn set(&self, slot: RootSlot, object: usize) {
        self.store(&mut self.index.lock(), number_of(slot), object);
    }

    pub fn remove(&self, slot: RootSlot) {
        let mut index = self.index.lock();
        self.store(&mut index, number_of(slot), 0);
        index.free.push(number_of(slot));
    }

    pub fn strength(&self, slot: RootSlot) -> Strength {
        self.index.lock().entries[number_of(slot) as usize].strength
    }

    pub fn set_strength(&self, slot: RootSlot, strength: Strength) {
        self.index.lock().entries[number_of(slot) as usize].strength = strength;
    }

    #[inline]
    fn cell(&self, number: u32) -> &AtomicUsize {
        assert!((number as usize) < CAPACITY, "not a root slot");
        // SAFETY: the slot is aligned and lies in the mapping, which lives as long as `self`.
        unsafe { AtomicUsize::from_ptr((ROOT_TABLE.start as *mut usize).add(number as usize)) }
    }

    fn store(&self, index: &mut Index, number: u32, object: usize) {
        self.cell(number).store(object, Ordering::Release);
        if object >= self.young_start && !std::mem::replace(&mut index.entries[number as usize].listed_as_young, true) {
            index.young.push(number);
        }
    }

    /// Replaces each non-null object in slots of this strength by what `update` returns for it.
    pub(crate) fn update(&self, extent: Extent, strength: Strength, mut update: impl FnMut(usize) -> usize) {
        let index = self.index.lock();
        let mut visit = |number: u32| {
            let object = self.cell(number).load(Ordering::Relaxed);
            let acts_as = match (index.entries[number as usize].strength, extent) {
                (Strength::Conditional, Extent::Young) => Strength::Strong,
                (Strength::Conditional, Extent::All) => Strength::Weak,
                (strength, _) => strength,
            };
            if object != 0 && acts_as == strength {
                self.cell(number).store(update(object), Ordering::Relaxed);
            }
        };
        match extent {
            Extent::Young => index.young.iter().for_each(|&number| visit(number)),
            Extent::All => (0..index.entries.len() as u32).for_each(visit),
        }
    }

    /// Ends a collection.
    pub(crate) fn forget_promoted(&self) {
        let Index { entries, young, .. } = &mut *self.index.lock();
        young.retain(|&number| {
            let is_young = self.cell(number).load(Ordering::Relaxed) >= self.young_start;
            entries[number as usize].listed_as_young = is_young;
            is_young
        });
    }
}

/// The runtime's roots and the table's, as one set.
pub(crate) struct RootSet<'a> {
    pub runtime: &'a mut dyn Roots,
    pub table: &'a RootTable,
    /// The head of the list of references that await the reference handler, or 0.
    pub pending: &'a mut usize,
}

impl RootSet<'_> {
    /// Replaces each non-null root of this strength by what `update` returns for it.
    pub fn update(&mut self, extent: Extent, strength: Strength, mut update: impl FnMut(usize) -> usize) {
        self.table.update(extent, strength, &mut update);
        let mut visit = |slot: &mut usize| {
            if *slot != 0 {
                *slot = update(*slot);
            }
        };
        match strength {
            Strength::Strong => {
                visit(self.pending);
                self.runtime.strong(&mut visit);
            }
            Strength::Weak | Strength::Conditional => self.runtime.weak(&mut visit),
        }
    }
}
