//! Compressed references and the write barrier.

use rung_abi::RootSlot;
use rung_abi::memory_map::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE};
use rung_abi::object::{CLASS_OFFSET, REFERENCE_SHIFT};

use crate::registers::*;
use crate::{Masm, Mem, Reg};

impl Masm {
    /// The registers may be the same.
    pub fn compress(&mut self, destination: Reg, reference: Reg) {
        if destination != reference && self.cpu().bmi {
            // The bits that come round are zero.
            self.rorx(S64, destination, reference, REFERENCE_SHIFT as u8);
        } else {
            self.copy(destination, reference);
            self.shr(S64, destination, REFERENCE_SHIFT as i32);
        }
    }

    /// The upper half must be zero. Sets the zero flag for null.
    pub fn decompress(&mut self, register: Reg) {
        self.shl(S64, register, REFERENCE_SHIFT as i32);
    }

    /// Loads a field or element; the first instruction is the access. Sets the zero flag for null.
    pub fn load_reference(&mut self, destination: Reg, slot: Mem) {
        self.mov(S32, destination, slot);
        self.decompress(destination);
    }

    /// Stores a field or element and marks its card. `temporary` may be `value`, but not a part of `slot`.
    pub fn store_reference(&mut self, slot: Mem, value: Reg, temporary: Reg) {
        self.compress(temporary, value);
        self.mov(S32, slot, temporary);
        self.mark_card(slot, temporary);
    }

    /// Follows a store of a reference to `slot`. `temporary` may be a part of `slot`.
    pub fn mark_card(&mut self, slot: Mem, temporary: Reg) {
        self.lea(S64, temporary, slot);
        self.shr(S64, temporary, CARD_SHIFT as i32);
        self.dirty_card(temporary);
    }

    /// Stores only to a clean card. One cache line of cards covers 32 KB of objects, so threads that share nothing
    /// would otherwise fight over it.
    fn dirty_card(&mut self, index: Reg) {
        let (card, done) = (index.field(CARD_TABLE.start), self.label());
        self.cmp(S8, card, 0);
        self.jcc(crate::Cond::NotEqual, done);
        self.mov(S8, card, i32::from(CARD_DIRTY));
        self.bind(done);
    }

    /// Marks the cards of the bytes from `start` up to `end`, of which there are some. Changes both registers.
    pub fn mark_cards(&mut self, start: Reg, end: Reg) {
        self.dec(S64, end);
        self.shr(S64, start, CARD_SHIFT as i32);
        self.shr(S64, end, CARD_SHIFT as i32);
        let next = self.here();
        self.dirty_card(start);
        self.inc(S32, start);
        self.cmp(S32, start, end);
        self.jcc(crate::Cond::BelowEqual, next);
    }

    pub fn load_root(&mut self, destination: Reg, slot: RootSlot) {
        self.mov(S64, destination, Mem::absolute(slot.address()));
    }

    /// One instruction, which faults on null. The registers may be the same.
    pub fn load_class(&mut self, destination: Reg, object: Reg) {
        self.mov(S32, destination, object.at(CLASS_OFFSET));
    }
}
