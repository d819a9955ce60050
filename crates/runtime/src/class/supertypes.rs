//! The tables that answer subtype checks in constant time; [`rung_abi::class::Class`] describes the check.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};

use rung_abi::class::{DISPLAY_DEPTH, NO_FAST_ALLOCATION, SECONDARY, SUPERTYPE_BITS};

use super::Class;
use crate::metadata::{Arena, low_address, low_slice};

type Abi = rung_abi::class::Class;

/// Consecutive hashes keep the interfaces of one class, which tend to load together, out of each other's slots.
static NEXT_HASH: AtomicU32 = AtomicU32::new(0);
/// Bits are not reused, so a type that comes after the last has only its hash.
static NEXT_BIT: AtomicU32 = AtomicU32::new(0);

/// A class's place among the types.
pub(super) struct Supertypes {
    /// With the display, the hashed set and an empty itable filled in.
    pub abi: Abi,
    pub depth: u32,
    /// The addresses of the secondary supertypes, perhaps the class's own among them.
    pub secondaries: Vec<u32>,
}

impl Supertypes {
    /// `parent` is the nearest supertype that a display can hold; `others` are any further direct supertypes.
    pub fn of(arena: &Arena, address: u32, parent: Option<&Class>, others: &[&Class], is_secondary: bool) -> Self {
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let is_secondary = is_secondary || depth as usize >= DISPLAY_DEPTH;
        let mut abi = Abi {
            display: parent.map_or([0; DISPLAY_DEPTH], |parent| parent.display),
            this: address,
            check_offset: if is_secondary { SECONDARY } else { offset_of!(Abi, display) as u32 + 4 * depth },
            allocation_bytes: NO_FAST_ALLOCATION.into(),
            ..Abi::default()
        };
        let mut secondaries = Vec::new();
        for supertype in parent.iter().chain(others).flat_map(|class| class.secondary_supertypes) {
            if !secondaries.contains(&supertype.address()) {
                secondaries.push(supertype.address());
                set_bit(&mut abi, supertype.own_bit);
            }
        }
        if is_secondary {
            abi.hash = NEXT_HASH.fetch_add(4, Ordering::Relaxed);
            let claim = |bit: u32| (bit < SUPERTYPE_BITS as u32).then_some(bit + 1);
            let bit = NEXT_BIT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim).ok().map(|bit| bit as u16);
            abi.own_bit = bit;
            set_bit(&mut abi, bit);
            secondaries.push(address);
        } else {
            abi.display[depth as usize] = address;
        }

        match parent.filter(|parent| parent.secondary_supertypes.len() == secondaries.len()) {
            Some(parent) => (abi.secondaries, abi.secondaries_mask) = (parent.secondaries, parent.secondaries_mask),
            None => {
                let table = arena.add_defaults::<u32>((secondaries.len() * 2).next_power_of_two());
                for &supertype in &secondaries {
                    // SAFETY: all but the class's own address came from finished classes.
                    let other = (supertype != address).then(|| unsafe { Class::from_address(supertype) });
                    let hash = other.map_or(abi.hash, |other| other.hash);
                    let free = probe(table.len(), hash).find(|&slot| table[slot] == 0);
                    table[free.expect("the table is at most half full")] = supertype;
                }
                (abi.secondaries, abi.secondaries_mask) = (low_address(table), (table.len() as u32 - 1) * 4);
            }
        }
        abi.itable = low_address(arena.add(rung_abi::class::ItableEntry::default())).into();
        Self { abi, depth, secondaries }
    }
}

fn set_bit(class: &mut Abi, bit: Option<u16>) {
    bit.into_iter().for_each(|bit| class.supertype_bits[usize::from(bit / 32)] |= 1 << (bit % 32));
}

fn probe(slots: usize, hash: u32) -> impl Iterator<Item = usize> {
    (0..slots).map(move |step| (hash as usize / 4 + step) & (slots - 1))
}

impl Class {
    /// Whether a value of this class can be assigned to `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        if other.check_offset != SECONDARY {
            return self.display[other.depth as usize] == other.this;
        }
        // SAFETY: `Supertypes::of` made the table with this mask.
        let table = unsafe { low_slice::<u32>(self.secondaries, self.secondaries_mask as usize / 4 + 1) };
        probe(table.len(), other.hash)
            .map(|slot| table[slot])
            .take_while(|&entry| entry != 0)
            .any(|at| at == other.this)
    }
}
