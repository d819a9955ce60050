//! Checks the heap while the world is stopped, without trusting any reference that it has not checked.
//!
//! - The old space is a gapless row of objects and fillers, which the object-start table describes.
//! - Each root, and each reference in an old or reachable object, names an object in a space's used part.
//! - Each object has a class and clear GC bits.
//! - Each old slot that refers to a young object lies on a dirty card.

use std::ops::Range;

use rung_abi::memory_map::{HEAP, METADATA};
use rung_abi::object::{GC_MASK, OBJECT_ALIGNMENT};

use crate::cards::CARD_BYTES;
use crate::object::{Object, Slot, expand};
use crate::references::{ReferenceLayout, is_reference};
use crate::roots::{Extent, RootSet, Strength};
use crate::spaces::Spaces;

/// What one check leaves for the next: where the old objects start. Only a full collection changes that.
#[derive(Debug, Default)]
pub(crate) struct Verifier {
    old_objects: AddressSet,
    indexed_bytes: usize,
}

impl Verifier {
    pub fn forget_old_objects(&mut self) {
        *self = Self::default();
    }

    /// Checks the roots, the young objects that can be reached, and the old objects from the address `first_old` on.
    pub fn verify(
        &mut self,
        spaces: &Spaces,
        roots: &mut RootSet,
        layout: ReferenceLayout,
        first_old: usize,
    ) -> Result<(), String> {
        self.index(spaces)?;
        let mut walk =
            Walk { spaces, layout, old_objects: &self.old_objects, seen_young: Default::default(), work: Vec::new() };
        let mut result = Ok(());
        for strength in [Strength::Strong, Strength::Weak] {
            roots.update(Extent::All, strength, |object| {
                if result.is_ok() {
                    result = walk.reach(object).map_err(|fault| format!("a root: {fault}"));
                }
                object
            });
        }
        result?;
        for_each_old(first_old..spaces.old.top, |object, end| {
            if end < spaces.old.top && object.filler_bytes().is_none() && !self.old_objects.contains(end - HEAP.start) {
                check_gap(object, end)?;
            }
            if object.filler_bytes().is_some() { Ok(()) } else { walk.scan(object) }
        })?;
        while let Some(object) = walk.work.pop() {
            walk.scan(object)?;
        }
        Ok(())
    }

    /// Takes in what was added to the old space since the last check.
    fn index(&mut self, spaces: &Spaces) -> Result<(), String> {
        let added = spaces.old.start + self.indexed_bytes..spaces.old.top;
        self.indexed_bytes = spaces.old.used_bytes();
        for_each_old(added, |object, end| {
            let address = object.address();
            let mut boundaries = (address.next_multiple_of(CARD_BYTES)..end).step_by(CARD_BYTES);
            if let Some(card) = boundaries.find(|&card| spaces.starts.object_covering(card) != object) {
                return Err(format!("the object-start table misses {address:#x} at {card:#x}"));
            }
            if object.filler_bytes().is_none() {
                self.old_objects.insert(address - HEAP.start);
            }
            Ok(())
        })
    }
}

/// An object that is not followed by a known object must be followed by a filler, or its size has changed.
#[cold]
fn check_gap(object: Object, end: usize) -> Result<(), String> {
    // SAFETY: the address lies in the used part of the old space, and only a header is read.
    match unsafe { Object::at(end) }.filler_bytes() {
        Some(1..) => Ok(()),
        _ => Err(format!("{:#x} has changed its size", object.address())),
    }
}

/// Visits each object and filler of a row, with the address of its end.
#[inline(always)]
fn for_each_old(row: Range<usize>, mut visit: impl FnMut(Object, usize) -> Result<(), String>) -> Result<(), String> {
    let mut address = row.start;
    while address < row.end {
        // SAFETY: the header is mapped, and is checked before anything more is read.
        let object = unsafe { Object::at(address) };
        address = match object.filler_bytes() {
            Some(bytes @ 1..) => address + bytes,
            _ => checked_end(object, row.end)?,
        };
        visit(object, address)?;
    }
    Ok(())
}

/// Checks the header of an object in a space that is used up to `top`, and says where the object ends.
#[inline(always)]
fn checked_end(object: Object, top: usize) -> Result<usize, String> {
    let (address, class, status) = (object.address(), object.class_address(), object.status().get());
    let is_class = METADATA.contains(&(class as usize)) && class.is_multiple_of(8) && object.class().this == class;
    if !is_class || status & GC_MASK != 0 {
        return Err(bad_header(object));
    }
    match object.bytes() {
        bytes @ 1.. if address + bytes <= top => Ok(address + bytes),
        _ => Err(format!("{:#x} has a bad size: {}", object.address(), object.bytes())),
    }
}

#[cold]
fn bad_header(object: Object) -> String {
    let (address, class, status) = (object.address(), object.class_address(), object.status().get());
    format!("{address:#x} has a bad header: class {class:#x}, status {status:#x}")
}

struct Walk<'a> {
    spaces: &'a Spaces,
    layout: ReferenceLayout,
    old_objects: &'a AddressSet,
    /// Of eden, and of the survivor space.
    seen_young: [AddressSet; 2],
    work: Vec<Object>,
}

impl Walk<'_> {
    #[inline(always)]
    fn scan(&mut self, object: Object) -> Result<(), String> {
        let class = object.class();
        for run in class.references {
            self.check_slots(object, object.run(run))?;
        }
        self.check_slots(object, object.tail(class))?;
        if is_reference(class.shape) {
            self.check_slots(object, std::iter::once(object.field(self.layout.referent)))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_slots(&mut self, object: Object, slots: impl Iterator<Item = Slot>) -> Result<(), String> {
        for slot in slots {
            // Most references are null or name an old object, and which of the two is hard to predict.
            let offset = expand(slot.get()).saturating_sub(HEAP.start);
            if !((slot.get() == 0) | (expand(slot.get()) >= HEAP.start) & self.old_objects.contains(offset)) {
                self.check_young_slot(object, slot)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_young_slot(&mut self, object: Object, slot: Slot) -> Result<(), String> {
        let (target, young) = (expand(slot.get()), self.spaces.young.start);
        let mut result = self.reach(target);
        if result.is_ok() && slot.address() < young && target >= young && !self.spaces.cards.is_dirty(slot.address()) {
            result = Err(format!("{target:#x} is young, but the card is clean"));
        }
        result.map_err(|fault| {
            let (offset, address) = (slot.address() - object.address(), object.address());
            format!("offset {offset} of {address:#x}, of class {:#x}: {fault}", object.class_address())
        })
    }

    fn reach(&mut self, address: usize) -> Result<(), String> {
        let Spaces { old, eden, from, .. } = self.spaces;
        let is_aligned = address.is_multiple_of(OBJECT_ALIGNMENT);
        if old.used().contains(&address) {
            let is_object = is_aligned && self.old_objects.contains(address - HEAP.start);
            return if is_object { Ok(()) } else { Err(format!("{address:#x} is inside an object")) };
        }
        let mut young = [eden, from].into_iter().zip(&mut self.seen_young);
        let Some((space, seen)) = young.find(|(space, _)| is_aligned && space.used().contains(&address)) else {
            return Err(format!("{address:#x} is no address of an object"));
        };
        if !seen.contains(address - space.start) {
            seen.insert(address - space.start);
            // SAFETY: the header is mapped, and is checked before anything more is read.
            let object = unsafe { Object::at(address) };
            checked_end(object, space.top)?;
            self.work.push(object);
        }
        Ok(())
    }
}

/// Aligned offsets into a space, as one bit each.
#[derive(Debug, Default)]
struct AddressSet(Vec<u64>);

impl AddressSet {
    #[inline(always)]
    fn place(offset: usize) -> (usize, u64) {
        (offset / OBJECT_ALIGNMENT / 64, 1 << (offset / OBJECT_ALIGNMENT % 64))
    }

    #[inline(always)]
    fn contains(&self, offset: usize) -> bool {
        let (word, bit) = Self::place(offset);
        self.0.get(word).is_some_and(|word| word & bit != 0)
    }

    fn insert(&mut self, offset: usize) {
        let (word, bit) = Self::place(offset);
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= bit;
    }
}
