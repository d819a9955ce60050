//! Virtual method tables. They hold only methods that classes declare; interface methods go through itables.

use std::sync::atomic::Ordering;

use rung_classfile::{ClassFile, Member};

use super::{Class, package_of};
use crate::metadata::low_slice;
use crate::{Loader, Method};

/// Who fills a slot of a new class's vtable.
#[derive(Clone, Copy)]
pub(super) enum Occupant {
    Inherited(&'static Method),
    /// The index of one of the new class's methods.
    Own(usize),
}

pub(super) struct Vtable {
    pub slots: Vec<Occupant>,
    /// For each method of the new class, the slot through which it is called.
    pub slot_of_method: Vec<Option<u32>>,
}

impl Vtable {
    pub fn inherited(superclass: Option<&Class>) -> Vec<Occupant> {
        superclass.map_or(Vec::new(), |class| {
            (0..class.vtable_length).map(|at| Occupant::Inherited(class.slot(at))).collect()
        })
    }

    /// Fails with the final method that the class tries to override.
    pub fn of(
        file: &ClassFile<'_>,
        loader: &Loader,
        superclass: Option<&'static Class>,
    ) -> Result<Self, &'static Method> {
        let mut slots = Self::inherited(superclass);
        let mut slot_of_method = vec![None; file.methods.len()];
        if file.flags.is_interface() {
            return Ok(Self { slots, slot_of_method });
        }
        let can_override = |method: &Method| {
            let holder = method.class();
            !method.flags().is_package_private()
                || (holder.loader == loader && holder.package() == package_of(file.name))
        };
        let inherited: Vec<&Member<'_>> =
            superclass.map_or(Vec::new(), |class| (0..class.vtable_length).map(|at| class.slot(at).member()).collect());
        for (index, member) in file.methods.iter().enumerate().filter(|(_, member)| is_virtual(member)) {
            let has_signature = |other: &Member<'_>| other.name == member.name && other.descriptor == member.descriptor;
            for slot in (0..inherited.len() as u32).filter(|&slot| has_signature(inherited[slot as usize])) {
                // A package-private method can be overridden through any method that once filled its slot.
                let holders =
                    superclass.iter().flat_map(|class| class.ancestors()).take_while(|c| slot < c.vtable_length);
                let occupants = holders.map(|class| class.slot(slot));
                if let Some(overridden) = occupants.clone().find(|method| can_override(method)) {
                    if overridden.flags().is_final() {
                        return Err(overridden);
                    }
                    occupants.for_each(|method| method.overridden.store(true, Ordering::Release));
                    slots[slot as usize] = Occupant::Own(index);
                    slot_of_method[index].get_or_insert(slot);
                }
            }
            // A final method keeps a slot too, so that an attempt to override it is found above.
            if slot_of_method[index].is_none() && !file.flags.is_final() {
                slot_of_method[index] = Some(slots.len() as u32);
                slots.push(Occupant::Own(index));
            }
        }
        Ok(Self { slots, slot_of_method })
    }
}

fn is_virtual(member: &Member<'_>) -> bool {
    !member.flags.is_static() && !member.flags.is_private() && !member.name.starts_with(b"<")
}

impl Class {
    pub(crate) fn vtable(&self) -> impl Iterator<Item = &'static Method> {
        (0..self.vtable_length).map(|slot| self.slot(slot))
    }

    /// The method in a vtable slot.
    pub(crate) fn slot(&self, slot: u32) -> &'static Method {
        assert!(slot < self.vtable_length);
        // SAFETY: the vtable lies below the class, and holds addresses of methods.
        unsafe { Method::from_address(low_slice::<u32>(self.address() - 4 * (slot + 1), 1)[0]) }
    }
}
