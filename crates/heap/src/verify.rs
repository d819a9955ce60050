//! Checks the heap while the world is stopped, without trusting any reference that it has not checked.
//!
//! - The old space is a gapless row of objects and fillers, which the object-start table describes.
//! - Each strong root, and each reference in an old or reachable object, names an object in a space's used part.
//! - Each object has a class and clear GC bits.
//! - Each old slot that refers to a young object lies on a dirty card.

use std::collections::HashSet;

use rung_abi::memory_map::METADATA;
use rung_abi::object::{GC_MASK, OBJECT_ALIGNMENT};

use crate::cards::CARD_BYTES;
use crate::object::{Object, expand};
use crate::references::{ReferenceLayout, is_reference};
use crate::roots::{Extent, RootSet, Strength};
use crate::spaces::Spaces;

pub(crate) fn verify(spaces: &Spaces, roots: &mut RootSet, layout: ReferenceLayout) -> Result<(), String> {
    let mut verifier = Verifier { spaces, old_objects: Vec::new(), seen_young: HashSet::new(), work: Vec::new() };
    verifier.walk_old_space()?;
    let mut result = Ok(());
    roots.update(Extent::All, Strength::Strong, |object| {
        if result.is_ok() {
            result = verifier.reach(object).map_err(|fault| format!("a root: {fault}"));
        }
        object
    });
    result?;
    while let Some(object) = verifier.work.pop() {
        let class = object.class();
        let mut slots = Vec::from_iter(is_reference(class.shape).then(|| object.field(layout.referent)));
        object.for_each_run(class, |run| slots.extend(run));
        for slot in slots.into_iter().filter(|slot| slot.get() != 0) {
            let blame = |fault: String| {
                let (offset, address) = (slot.address() - object.address(), object.address());
                format!("offset {offset} of {address:#x}, of class {:#x}: {fault}", object.class_address())
            };
            let target = expand(slot.get());
            verifier.reach(target).map_err(blame)?;
            if slot.address() < spaces.young.start
                && target >= spaces.young.start
                && !spaces.cards.is_dirty(slot.address())
            {
                return Err(blame(format!("{target:#x} is young, but the card is clean")));
            }
        }
    }
    Ok(())
}

struct Verifier<'a> {
    spaces: &'a Spaces,
    /// Sorted.
    old_objects: Vec<usize>,
    seen_young: HashSet<usize>,
    work: Vec<Object>,
}

impl Verifier<'_> {
    fn walk_old_space(&mut self) -> Result<(), String> {
        let mut address = self.spaces.old.start;
        while address < self.spaces.old.top {
            // SAFETY: the header is mapped, and is checked before anything more is read.
            let object = unsafe { Object::at(address) };
            let filler_bytes = object.filler_bytes().filter(|&bytes| bytes != 0);
            let end = address + filler_bytes.map_or_else(|| self.check_header(address).map(Object::bytes), Ok)?;
            let mut boundaries = (address.next_multiple_of(CARD_BYTES)..end).step_by(CARD_BYTES);
            if let Some(card) = boundaries.find(|&card| self.spaces.starts.object_covering(card) != object) {
                return Err(format!("the object-start table misses {address:#x} at {card:#x}"));
            }
            if filler_bytes.is_none() {
                self.old_objects.push(address);
                self.work.push(object);
            }
            address = end;
        }
        Ok(())
    }

    fn reach(&mut self, address: usize) -> Result<(), String> {
        if self.spaces.old.used().contains(&address) {
            self.old_objects.binary_search(&address).map_err(|_| format!("{address:#x} is inside an object"))?;
        } else if self.seen_young.insert(address) {
            let object = self.check_header(address)?;
            self.work.push(object);
        }
        Ok(())
    }

    fn check_header(&self, address: usize) -> Result<Object, String> {
        let space = self.spaces.used_ranges().into_iter().find(|range| range.contains(&address));
        let Some(space) = space.filter(|_| address.is_multiple_of(OBJECT_ALIGNMENT)) else {
            return Err(format!("{address:#x} is no address of an object"));
        };
        // SAFETY: the header is mapped, and the class is checked before anything more is read.
        let object = unsafe { Object::at(address) };
        let class = object.class_address();
        let is_class = METADATA.contains(&(class as usize)) && class.is_multiple_of(8) && object.class().this == class;
        if !is_class || object.status().get() & GC_MASK != 0 {
            return Err(format!(
                "{address:#x} has a bad header: class {class:#x}, status {:#x}",
                object.status().get()
            ));
        }
        if object.bytes() == 0 || address + object.bytes() > space.end {
            return Err(format!("{address:#x} has a bad size: {}", object.bytes()));
        }
        Ok(object)
    }
}
