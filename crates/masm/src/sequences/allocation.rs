//! Allocation from the thread's buffer.

use std::mem::offset_of;

use rung_abi::class::Class;
use rung_abi::object::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, HEADER_BYTES, OBJECT_ALIGNMENT};
use rung_abi::thread::Thread;

use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Operand, Reg};

const TOP: Mem = THREAD.field(offset_of!(Thread, tlab_top));
const END: Mem = THREAD.field(offset_of!(Thread, tlab_end));

/// Longer arrays go to the runtime, which clears memory faster than a loop of 16-byte stores.
const MAX_INLINE_LENGTH: i32 = 4096;
/// Up to this size, an object of known size is cleared without a loop.
const MAX_UNROLLED_BYTES: i32 = 160;
/// How far ahead of the newest object to fetch the buffer into the cache.
const PREFETCH_DISTANCE: i32 = 256;

impl Masm {
    /// Takes `bytes` from the buffer, leaving them as they are. `end` gets the address after them, and may be `bytes`.
    pub fn allocate_bytes(&mut self, result: Reg, bytes: impl Into<Operand>, end: Reg, slow: Label) {
        self.mov(S64, result, TOP);
        match bytes.into() {
            Operand::Imm(bytes) => self.lea(S64, end, result.at(bytes)),
            Operand::Reg(bytes) => self.lea(S64, end, result.at(0).indexed(bytes, 0)),
            bytes => {
                self.mov(S64, end, bytes);
                self.add(S64, end, result);
            }
        }
        self.cmp(S64, end, END);
        self.jcc(Cond::Above, slow);
        self.mov(S64, TOP, end);
        self.prefetchw(end.at(PREFETCH_DISTANCE));
    }

    /// A zeroed instance of the class in a register. Goes to `slow` too if the class allows no fast allocation.
    pub fn allocate_instance(&mut self, result: Reg, class: Reg, temporary: Reg, slow: Label) {
        self.allocate_bytes(result, class.field(offset_of!(Class, allocation_bytes)), temporary, slow);
        let next = self.here();
        self.sub(S64, temporary, 8);
        self.mov(S64, temporary.at(0), 0);
        self.cmp(S64, temporary, result);
        self.jcc(Cond::Above, next);
        self.mov(S32, result.at(CLASS_OFFSET), class);
    }

    /// A zeroed instance of a class whose `allocation_bytes` is known to be `bytes`.
    pub fn allocate_known_instance(&mut self, result: Reg, class: u32, bytes: u32, temporary: Reg, slow: Label) {
        self.allocate_bytes(result, bytes as i32, temporary, slow);
        self.mov(S64, result.at(CLASS_OFFSET), class as i32);
        self.clear_object(result, HEADER_BYTES..bytes as i32, temporary);
    }

    /// Zeroes a range of an object's bytes; both ends are multiples of 8.
    pub fn clear_object(&mut self, object: Reg, range: std::ops::Range<i32>, temporary: Reg) {
        let mut start = range.start;
        if !range.len().is_multiple_of(16) {
            self.mov(S64, object.at(start), 0);
            start += 8;
        }
        if start >= range.end {
            return;
        }
        self.fzero(XMM15);
        if range.end - start <= MAX_UNROLLED_BYTES {
            (start..range.end).step_by(16).for_each(|offset| self.store_vector(object.at(offset), XMM15));
        } else {
            self.mov(S64, temporary, start - range.end);
            let next = self.here();
            self.store_vector(object.at(range.end).indexed(temporary, 0), XMM15);
            self.add(S64, temporary, 16);
            self.jcc(Cond::NotEqual, next);
        }
    }

    /// A zeroed array. `class` is an immediate or a register, whose upper half is zero; without `element_shift` it is
    /// a register. A negative or large `length` goes to `slow`.
    pub fn allocate_array(
        &mut self,
        result: Reg,
        class: impl Into<Operand>,
        length: Reg,
        element_shift: Option<u8>,
        temporaries: [Reg; 2],
        slow: Label,
    ) {
        let class = class.into();
        self.reserve_array(result, class, length, element_shift, temporaries, slow);
        self.format_array(result, class, length, None, temporaries);
    }

    /// The first half of [`Self::allocate_array`], which leaves the array's end in the first temporary.
    pub fn reserve_array(
        &mut self,
        result: Reg,
        class: Operand,
        length: Reg,
        element_shift: Option<u8>,
        [end, _]: [Reg; 2],
        slow: Label,
    ) {
        self.cmp(S32, length, MAX_INLINE_LENGTH);
        self.jcc(Cond::Above, slow);
        let padded_header = Mem::absolute(ARRAY_DATA_OFFSET as u32 + OBJECT_ALIGNMENT as u32 - 1);
        match (element_shift, class) {
            (Some(shift), _) => self.lea(S32, end, padded_header.indexed(length, shift)),
            (None, Operand::Reg(class)) => {
                let sizes = self.constant(u64::from_le_bytes([1, 2, 4, 8, 0, 0, 0, 0]));
                self.movzx(S8, end, class.field(offset_of!(Class, element_shift)));
                self.movzx(S8, end, sizes.indexed(end, 0));
                self.imul(S32, end, length);
                self.add(S32, end, padded_header.displacement);
            }
            (None, _) => panic!("a constant array class has a known element size"),
        }
        self.and(S32, end, -(OBJECT_ALIGNMENT as i32));
        self.allocate_bytes(result, end, end, slow);
    }

    /// The second half. `filled` has how many of the first elements need no zeroing, and their shift.
    pub fn format_array(
        &mut self,
        result: Reg,
        class: Operand,
        length: Reg,
        filled: Option<(Reg, u8)>,
        [end, cursor]: [Reg; 2],
    ) {
        // The last 16 bytes come first, since they may overlap the header or the loop's last store.
        self.fzero(XMM15);
        self.sub(S64, end, 16);
        self.store_vector(end.at(0), XMM15);
        match filled {
            Some((count, _)) if count == length => self.store_vector(result.at(0), XMM15),
            Some((count, shift)) => {
                let done = self.label();
                self.store_vector(result.at(0), XMM15);
                self.mov(S32, cursor, count);
                self.lea(S64, cursor, result.at(ARRAY_DATA_OFFSET).indexed(cursor, shift));
                self.cmp(S64, cursor, end);
                self.jcc(Cond::AboveEqual, done);
                self.clear_up_to(cursor, end);
                self.bind(done);
            }
            None => {
                self.copy(cursor, result);
                self.clear_up_to(cursor, end);
            }
        }
        self.mov(S32, result.at(CLASS_OFFSET), class);
        self.mov(S32, result.at(ARRAY_LENGTH_OFFSET), length);
    }

    /// With the zeros of `XMM15`, at least once.
    fn clear_up_to(&mut self, cursor: Reg, end: Reg) {
        let next = self.here();
        self.store_vector(cursor.at(0), XMM15);
        self.add(S64, cursor, 16);
        self.cmp(S64, cursor, end);
        self.jcc(Cond::Below, next);
    }
}
