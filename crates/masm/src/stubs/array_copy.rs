//! `System.arraycopy`, `Unsafe.copyMemory`, `Object.clone`, and the copy loop under them.

use std::mem::offset_of;

use rung_abi::class::{Class, Shape};
use rung_abi::object::{
    ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, HEADER_BYTES, OBJECT_ALIGNMENT, REFERENCE_SHIFT,
};

use super::begin_stub;
use crate::registers::*;
use crate::{Avx, Cond, Label, Masm, Mem, Reg, Width, Xmm};

const FROM: Reg = RSI;
const TO: Reg = RDI;
const BYTES: Reg = RDX;
/// What one turn of the loop copies.
const CHUNK: i32 = 64;

/// Every access starts a multiple of the element size from one end, so none splits an element. A short copy loads
/// its head and its tail, which may overlap, before it stores either.
pub(super) fn copy_memory(masm: &mut Masm) -> Label {
    let stub = begin_stub(masm);
    let (head, tail) = (|base: Reg| base.at(0), |base: Reg, bytes: i32| base.at(-bytes).indexed(BYTES, 0));
    let [over_16, over_32, over_chunk, backwards] = [(); 4].map(|()| masm.label());
    masm.cmp(S64, BYTES, 16);
    masm.jcc(Cond::Above, over_16);
    for size in [S64, S32, S16, S8] {
        let (shorter, width) = (masm.label(), 1 << size.shift());
        masm.cmp(S32, BYTES, width);
        masm.jcc(Cond::Below, shorter);
        masm.movzx(size, RAX, head(FROM));
        masm.movzx(size, RCX, tail(FROM, width));
        masm.mov(size, head(TO), RAX);
        masm.mov(size, tail(TO, width), RCX);
        masm.ret();
        masm.bind(shorter);
    }
    masm.ret();

    for (label, half, longer) in [(over_16, 16, over_32), (over_32, 32, over_chunk)] {
        masm.bind(label);
        masm.cmp(S64, BYTES, 2 * half);
        masm.jcc(Cond::Above, longer);
        let [front, back] = [0, 4].map(|first| Vectors { first, width: 16, bytes: half });
        front.load(masm, head(FROM));
        back.load(masm, tail(FROM, half));
        front.store(masm, head(TO));
        back.store(masm, tail(TO, half));
        masm.ret();
    }

    // The chunk at the far end is loaded first and stored last; the loop covers the rest.
    masm.bind(over_chunk);
    masm.sub(S64, BYTES, CHUNK);
    masm.copy(RAX, TO);
    masm.sub(S64, RAX, FROM);
    masm.lea(S64, RCX, BYTES.at(CHUNK));
    masm.cmp(S64, RAX, RCX);
    masm.jcc(Cond::Below, backwards);
    let width = if masm.cpu().avx2 { 32 } else { 16 };
    let (chunk, far_chunk) = (Vectors { first: 0, width, bytes: CHUNK }, Vectors { first: 4, width, bytes: CHUNK });
    // Wide stores that cross cache lines are slow, so the loop starts at a boundary, and one vector covers the start.
    let start = masm.cpu().avx2.then_some(Vectors { first: 2, width, bytes: width });
    let leave = |masm: &mut Masm| {
        if masm.cpu().avx2 {
            masm.leave_avx();
        }
        masm.ret();
    };
    let test = masm.label();
    far_chunk.load(masm, tail(FROM, 0));
    masm.zero(RAX);
    if let Some(start) = start {
        start.load(masm, head(FROM));
        masm.sub(S32, RAX, TO);
        masm.and(S32, RAX, width - 1);
        masm.jmp(test);
    }
    masm.align(16);
    let next = masm.here();
    chunk.load(masm, head(FROM).indexed(RAX, 0));
    chunk.store(masm, head(TO).indexed(RAX, 0));
    masm.add(S64, RAX, CHUNK);
    masm.bind(test);
    masm.cmp(S64, RAX, BYTES);
    masm.jcc(Cond::Below, next);
    start.inspect(|start| start.store(masm, head(TO)));
    far_chunk.store(masm, tail(TO, 0));
    leave(masm);

    masm.bind(backwards);
    far_chunk.load(masm, head(FROM));
    let next = masm.here();
    chunk.load(masm, tail(FROM, 0));
    chunk.store(masm, tail(TO, 0));
    masm.sub(S64, BYTES, CHUNK);
    masm.jcc(Cond::Above, next);
    far_chunk.store(masm, head(TO));
    leave(masm);
    stub
}

/// A run of `bytes` in vector registers of `width` bytes, numbered from `first`.
#[derive(Clone, Copy)]
struct Vectors {
    first: u8,
    width: i32,
    bytes: i32,
}

impl Vectors {
    fn at(self, address: Mem) -> impl Iterator<Item = (Xmm, Mem)> {
        (0..self.bytes / self.width).map(move |n| (Xmm::new(self.first + n as u8), address.plus(self.width * n)))
    }

    fn load(self, masm: &mut Masm, address: Mem) {
        self.at(address).for_each(|(register, place)| match self.width {
            16 => masm.load_vector(register, place),
            _ => masm.avx(Avx::Move, Width::Full, register, &[place.into()]),
        });
    }

    fn store(self, masm: &mut Masm, address: Mem) {
        self.at(address).for_each(|(register, place)| match self.width {
            16 => masm.store_vector(place, register),
            _ => masm.avx_store(32, place, register),
        });
    }
}

/// The body of the intrinsic. Whatever throws goes to `leave_to_body`.
pub(super) fn array_copy(masm: &mut Masm, copy_memory: Label, leave_to_body: Label) {
    let [source, source_index, target, target_index, length, _] = ARGUMENTS;
    let (source_class, target_class) = (R10, R11);
    let [references, not_primitives, check_each, done] = [(); 4].map(|()| masm.label());
    let shape = |class: Reg| class.field(offset_of!(Class, shape));
    for (array, class, index) in [(source, source_class, source_index), (target, target_class, target_index)] {
        masm.test(S64, array, array);
        masm.jcc(Cond::Equal, leave_to_body);
        masm.load_class(class, array);
        masm.cmp(S32, class.field(offset_of!(Class, element)), 0);
        masm.jcc(Cond::Equal, leave_to_body);
        // As unsigned 64-bit numbers, negative operands make the end too large.
        masm.mov(S32, index, index);
        masm.mov(S32, RBX, length);
        masm.add(S64, RBX, index);
        masm.mov(S32, R12, array.at(ARRAY_LENGTH_OFFSET));
        masm.cmp(S64, RBX, R12);
        masm.jcc(Cond::Above, leave_to_body);
    }
    masm.mov(S32, length, length);
    masm.cmp(S8, shape(source_class), Shape::PrimitiveArray as i32);
    masm.jcc(Cond::NotEqual, not_primitives);
    masm.cmp(S32, source_class, target_class);
    masm.jcc(Cond::NotEqual, leave_to_body);
    masm.lea(S64, TO, target.at(ARRAY_DATA_OFFSET));
    masm.movzx(S8, RCX, source_class.field(offset_of!(Class, element_shift)));
    [source_index, target_index, length].into_iter().for_each(|count| masm.shl(S64, count, RCX));
    masm.add(S64, TO, target_index);
    masm.lea(S64, FROM, source.at(ARRAY_DATA_OFFSET).indexed(source_index, 0));
    masm.copy(BYTES, length);
    masm.jmp(copy_memory);

    let (start, end) = (R13, R14);
    masm.bind(not_primitives);
    masm.cmp(S8, shape(target_class), Shape::PrimitiveArray as i32);
    masm.jcc(Cond::Equal, leave_to_body);
    masm.test(S32, length, length);
    masm.jcc(Cond::Equal, done);
    masm.lea(S64, start, target.at(ARRAY_DATA_OFFSET).indexed(target_index, 2));
    masm.lea(S64, end, start.at(0).indexed(length, 2));
    masm.cmp(S32, source_class, target_class);
    masm.jcc(Cond::Equal, references);
    masm.check_subtype(source_class, target_class, [RBX, R12], check_each);
    masm.bind(references);
    masm.lea(S64, FROM, source.at(ARRAY_DATA_OFFSET).indexed(source_index, 2));
    masm.copy(TO, start);
    masm.lea(S64, BYTES, Mem::absolute(0).indexed(length, 2));
    masm.call(copy_memory);
    masm.mark_cards(start, end);
    masm.bind(done);
    masm.ret();

    // The arrays differ, so if an element is refused the body can start over.
    masm.bind(check_each);
    let (element_class, class, value, cursor, store) = (target_class, source_class, RDI, end, masm.label());
    masm.mov(S32, element_class, target_class.field(offset_of!(Class, element)));
    masm.zero(cursor);
    let next = masm.here();
    masm.lea(S64, value, source_index.at(0).indexed(cursor, 0));
    masm.mov(S32, value, source.at(ARRAY_DATA_OFFSET).indexed(value, 2));
    masm.test(S32, value, value);
    masm.jcc(Cond::Equal, store);
    masm.mov(S32, class, Mem::absolute(CLASS_OFFSET as u32).indexed(value, REFERENCE_SHIFT as u8));
    masm.check_subtype(class, element_class, [RBX, R12], leave_to_body);
    masm.bind(store);
    masm.mov(S32, start.at(0).indexed(cursor, 2), value);
    masm.mark_card(start.at(0).indexed(cursor, 2), value);
    masm.inc(S32, cursor);
    masm.cmp(S32, cursor, length);
    masm.jcc(Cond::Below, next);
    masm.ret();
}

/// The slots are the `Unsafe`, then a base and two for an offset for each of source and target, and two for the count.
pub(super) fn unsafe_copy(masm: &mut Masm, copy_memory: Label) {
    let [_, source, source_offset, _, target, target_offset] = ARGUMENTS;
    masm.lea(S64, FROM, source.at(0).indexed(source_offset, 0));
    masm.lea(S64, TO, target.at(0).indexed(target_offset, 0));
    masm.mov(S64, BYTES, RSP.at(16));
    masm.jmp(copy_memory);
}

/// `Object.clone` for an array that fits the allocation buffer. The copy is young, so it needs no card marks.
pub(super) fn clone(masm: &mut Masm, copy_memory: Label, leave_to_body: Label) {
    let (original, class, bytes, copy, end) = (ARGUMENTS[0], R10, R11, RBX, R12);
    masm.load_class(class, original);
    let is_sized = masm.label();
    // The size of a class that allows no fast allocation fits no buffer.
    masm.mov(S64, bytes, class.field(offset_of!(Class, allocation_bytes)));
    masm.cmp(S8, class.field(offset_of!(Class, is_cloneable)), 0);
    masm.jcc(Cond::NotEqual, is_sized);
    masm.cmp(S32, class.field(offset_of!(Class, element)), 0);
    masm.jcc(Cond::Equal, leave_to_body);
    masm.mov(S32, bytes, original.at(ARRAY_LENGTH_OFFSET));
    masm.movzx(S8, RCX, class.field(offset_of!(Class, element_shift)));
    masm.shl(S64, bytes, RCX);
    masm.add(S64, bytes, ARRAY_DATA_OFFSET + OBJECT_ALIGNMENT as i32 - 1);
    masm.and(S64, bytes, -(OBJECT_ALIGNMENT as i32));
    masm.bind(is_sized);
    masm.allocate_bytes(copy, bytes, end, leave_to_body);
    // The upper half is the status word: no hash, and unlocked.
    masm.mov(S64, copy.at(CLASS_OFFSET), class);
    masm.lea(S64, FROM, original.at(HEADER_BYTES));
    masm.lea(S64, TO, copy.at(HEADER_BYTES));
    masm.lea(S64, BYTES, bytes.at(-HEADER_BYTES));
    masm.call(copy_memory);
    masm.copy(RAX, copy);
    masm.ret();
}
