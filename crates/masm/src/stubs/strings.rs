//! The loops under `String` and `Arrays`, 16 bytes at a time.
//!
//! A search ends with the 16 bytes up to the end of its range, and ignores those that it has seen or that lie before
//! the range. They can always be read, since an array's header takes 16 bytes.

use rung_abi::intrinsics::StringFunction;
use rung_abi::object::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET};

use crate::registers::*;
use crate::{Avx, Cond, Label, Masm, Mem, Precision, Reg, VectorOp, Width};

const VECTOR_BYTES: i32 = 16;
const _: () = assert!(ARRAY_DATA_OFFSET >= VECTOR_BYTES);

const INDEX: Reg = RBX;
const END: Reg = R12;
/// A bit for each byte that a search is looking for.
const HITS: Reg = R10;
const SCRATCH: Reg = R11;

/// Whatever throws goes to `leave_to_body`.
pub(super) fn emit(masm: &mut Masm, function: StringFunction, leave_to_body: Label) {
    let mut emitter = Emitter { masm, leave_to_body };
    match function {
        StringFunction::Equals => emitter.equals(),
        StringFunction::CompareLatin1 => emitter.compare(),
        StringFunction::Mismatch => emitter.mismatch(),
        StringFunction::IndexOfByte => emitter.index_of(),
        StringFunction::HasNegatives => emitter.has_negatives(),
        StringFunction::Inflate => emitter.inflate(),
        StringFunction::Compress => {
            // The body says what became of text that does not fit; releases of the JDK differ in that.
            emitter.narrow(0xff00, leave_to_body);
            emitter.return_index();
        }
        StringFunction::EncodeAscii => {
            let stop = emitter.masm.label();
            emitter.narrow(0xff80, stop);
            emitter.masm.bind(stop);
            emitter.return_index();
        }
    }
}

fn element(array: Reg, index: Reg, shift: u8) -> Mem {
    array.at(ARRAY_DATA_OFFSET).indexed(index, shift)
}

struct Emitter<'a> {
    masm: &'a mut Masm,
    leave_to_body: Label,
}

impl Emitter<'_> {
    fn require_array(&mut self, array: Reg) {
        self.masm.test(S64, array, array);
        self.masm.jcc(Cond::Equal, self.leave_to_body);
    }

    /// Leaves the range's start in `INDEX` and its end in `END`.
    fn require_range(&mut self, array: Reg, start: Reg, count: Reg) {
        self.require_array(array);
        // As unsigned 64-bit numbers, negative operands make the end too large.
        self.masm.mov(S32, INDEX, start);
        self.masm.mov(S32, END, count);
        self.masm.add(S64, END, INDEX);
        self.masm.mov(S32, SCRATCH, array.at(ARRAY_LENGTH_OFFSET));
        self.masm.cmp(S64, END, SCRATCH);
        self.masm.jcc(Cond::Above, self.leave_to_body);
    }

    fn return_int(&mut self, value: i32) {
        self.masm.mov(S32, RAX, value);
        self.masm.ret();
    }

    fn return_index(&mut self) {
        self.masm.mov(S32, RAX, INDEX);
        self.masm.ret();
    }

    /// Moves `INDEX` to the first hit before `END` and falls through, or else goes to the label that it returns.
    /// `probe` sets `HITS` for the 16 bytes below the index in `SCRATCH`. Changes `rcx`.
    fn search(&mut self, probe: impl Fn(&mut Masm)) -> Label {
        let masm = &mut *self.masm;
        let [last, found, none] = [(); 3].map(|()| masm.label());
        let next = masm.here();
        masm.lea(S32, SCRATCH, INDEX.at(VECTOR_BYTES));
        masm.cmp(S32, SCRATCH, END);
        masm.jcc(Cond::AboveEqual, last);
        probe(masm);
        masm.test(S32, HITS, HITS);
        masm.jcc(Cond::NotEqual, found);
        masm.mov(S32, INDEX, SCRATCH);
        masm.jmp(next);

        masm.bind(last);
        masm.mov(S32, RCX, SCRATCH);
        masm.sub(S32, RCX, END);
        masm.mov(S32, SCRATCH, END);
        probe(masm);
        masm.shr(S32, HITS, RCX);
        masm.test(S32, HITS, HITS);
        masm.jcc(Cond::Equal, none);
        masm.bind(found);
        masm.bsf(S32, HITS, HITS);
        masm.add(S32, INDEX, HITS);
        none
    }

    fn search_for_difference(&mut self, first: Reg, second: Reg) -> Label {
        self.masm.zero(INDEX);
        if self.masm.cpu().avx2 {
            self.skip_equal_chunks(first, second);
        }
        self.search(|masm| {
            masm.load_vector(XMM0, element(first, SCRATCH, 0).plus(-VECTOR_BYTES));
            masm.load_vector(XMM1, element(second, SCRATCH, 0).plus(-VECTOR_BYTES));
            masm.vector_op(VectorOp::EqualBytes, XMM0, XMM1);
            masm.byte_signs(HITS, XMM0);
            masm.xor(S32, HITS, 0xffff);
        })
    }

    /// Moves `INDEX` over the start that two long ranges share, two full vectors at a time.
    fn skip_equal_chunks(&mut self, first: Reg, second: Reg) {
        const CHUNK: i32 = 64;
        let done = self.masm.label();
        let long = self.masm.defer(move |masm| {
            let (next, stop) = (masm.here(), masm.label());
            for (register, offset) in [(XMM0, 0), (XMM1, CHUNK / 2)] {
                let [first, second] = [first, second].map(|array| element(array, INDEX, 0).plus(offset).into());
                masm.avx(Avx::Move, Width::Full, register, &[first]);
                masm.avx(Avx::Xor, Width::Full, register, &[register.into(), second]);
            }
            masm.avx(Avx::Or, Width::Full, XMM0, &[XMM0.into(), XMM1.into()]);
            masm.avx(Avx::Test, Width::Full, XMM0, &[XMM0.into()]);
            masm.jcc(Cond::NotEqual, stop);
            masm.add(S32, INDEX, CHUNK);
            masm.lea(S32, SCRATCH, INDEX.at(CHUNK));
            masm.cmp(S32, SCRATCH, END);
            masm.jcc(Cond::BelowEqual, next);
            masm.bind(stop);
            masm.leave_avx();
            masm.jmp(done);
        });
        self.masm.cmp(S32, END, 2 * CHUNK);
        self.masm.jcc(Cond::AboveEqual, long);
        self.masm.bind(done);
    }

    fn equals(&mut self) {
        let ([first, second, ..], differ) = (ARGUMENTS, self.masm.label());
        [first, second].into_iter().for_each(|array| self.require_array(array));
        self.masm.mov(S32, END, first.at(ARRAY_LENGTH_OFFSET));
        self.masm.cmp(S32, END, second.at(ARRAY_LENGTH_OFFSET));
        self.masm.jcc(Cond::NotEqual, differ);
        let same = self.search_for_difference(first, second);
        self.masm.bind(differ);
        self.return_int(0);
        self.masm.bind(same);
        self.return_int(1);
    }

    fn compare(&mut self) {
        let [first, second, ..] = ARGUMENTS;
        [first, second].into_iter().for_each(|array| self.require_array(array));
        self.masm.mov(S32, END, first.at(ARRAY_LENGTH_OFFSET));
        self.masm.mov(S32, RAX, END);
        self.masm.sub(S32, RAX, second.at(ARRAY_LENGTH_OFFSET));
        self.masm.cmov(Cond::Greater, S32, END, second.at(ARRAY_LENGTH_OFFSET));
        let by_length = self.search_for_difference(first, second);
        self.masm.movzx(S8, RAX, element(first, INDEX, 0));
        self.masm.movzx(S8, RCX, element(second, INDEX, 0));
        self.masm.sub(S32, RAX, RCX);
        self.masm.bind(by_length);
        self.masm.ret();
    }

    /// Memory outside the heap has no header ahead of it, and is left to the body.
    fn mismatch(&mut self) {
        let ([first, first_offset, _, second, second_offset, _], count, shift) = (ARGUMENTS, RSP.at(8), RSP.at(16));
        for (start, array, offset) in [(R13, first, first_offset), (R14, second, second_offset)] {
            self.require_array(array);
            self.masm.lea(S64, start, array.at(-ARRAY_DATA_OFFSET).indexed(offset, 0));
        }
        // `rcx` holds the unused half of an offset.
        self.masm.mov(S32, RCX, shift);
        self.masm.mov(S32, END, count);
        self.masm.shl(S64, END, RCX);
        self.masm.cmp(S64, END, i32::MAX);
        self.masm.jcc(Cond::Above, self.leave_to_body);
        let same = self.search_for_difference(R13, R14);
        self.masm.mov(S32, RCX, shift);
        self.masm.shr(S32, INDEX, RCX);
        self.return_index();
        // The complement of how many elements are left for the caller to compare.
        self.masm.bind(same);
        self.return_int(!0);
    }

    fn index_of(&mut self) {
        let [array, byte, start, end, ..] = ARGUMENTS;
        self.masm.mov(S32, R13, end);
        self.masm.sub(S32, R13, start);
        self.require_range(array, start, R13);
        self.masm.fmov(Precision::Single, XMM1, byte);
        self.masm.fzero(XMM0);
        self.masm.vector_op(VectorOp::ShuffleBytes, XMM1, XMM0);
        let none = self.search(|masm| {
            masm.load_vector(XMM0, element(array, SCRATCH, 0).plus(-VECTOR_BYTES));
            masm.vector_op(VectorOp::EqualBytes, XMM0, XMM1);
            masm.byte_signs(HITS, XMM0);
        });
        self.return_index();
        self.masm.bind(none);
        self.return_int(-1);
    }

    fn has_negatives(&mut self) {
        let [array, start, count, ..] = ARGUMENTS;
        self.require_range(array, start, count);
        let none = self.search(|masm| {
            masm.load_vector(XMM0, element(array, SCRATCH, 0).plus(-VECTOR_BYTES));
            masm.byte_signs(HITS, XMM0);
        });
        self.return_int(1);
        self.masm.bind(none);
        self.return_int(0);
    }

    /// Runs `block` on 8 elements at a time, and `single` on the rest, with the count of those done in `INDEX`.
    /// `block` may hand over to `single` early, at the label that it is given.
    fn convert(
        &mut self,
        shifts: [u8; 2],
        block: impl Fn(&mut Masm, [Mem; 2], Label),
        single: impl Fn(&mut Masm, [Mem; 2]),
    ) {
        let [source, source_start, target, target_start, count, _] = ARGUMENTS;
        let (from, to) = (R13, R14);
        for (first, array, start, shift) in
            [(from, source, source_start, shifts[0]), (to, target, target_start, shifts[1])]
        {
            self.require_range(array, start, count);
            self.masm.lea(S64, first, element(array, INDEX, shift));
        }
        let masm = &mut *self.masm;
        let places = [from.at(0).indexed(INDEX, shifts[0]), to.at(0).indexed(INDEX, shifts[1])];
        let rest = masm.label();
        masm.zero(INDEX);
        let next_block = masm.here();
        masm.lea(S32, END, INDEX.at(8));
        masm.cmp(S32, END, count);
        masm.jcc(Cond::Above, rest);
        block(masm, places, rest);
        masm.mov(S32, INDEX, END);
        masm.jmp(next_block);

        let next_single = masm.here();
        single(masm, places);
        masm.inc(S32, INDEX);
        masm.bind(rest);
        masm.cmp(S32, INDEX, count);
        masm.jcc(Cond::Below, next_single);
    }

    fn inflate(&mut self) {
        let block = |masm: &mut Masm, [from, to]: [Mem; 2], _| {
            masm.vector_op(VectorOp::WidenBytes, XMM0, from);
            masm.store_vector(to, XMM0);
        };
        self.convert([0, 1], block, |masm, [from, to]| {
            masm.movzx(S8, SCRATCH, from);
            masm.mov(S16, to, SCRATCH);
        });
        self.masm.ret();
    }

    /// Copies chars to bytes, and goes to `stop` at the first that has one of the `forbidden` bits.
    fn narrow(&mut self, forbidden: u16, stop: Label) {
        let in_every_char = self.masm.vector_constant(u128::MAX / u128::from(u16::MAX) * u128::from(forbidden));
        let block = |masm: &mut Masm, [from, to]: [Mem; 2], one_by_one| {
            masm.load_vector(XMM0, from);
            masm.vector_op(VectorOp::Test, XMM0, in_every_char);
            masm.jcc(Cond::NotEqual, one_by_one);
            masm.vector_op(VectorOp::NarrowWords, XMM0, XMM0);
            masm.fmov(Precision::Double, to, XMM0);
        };
        self.convert([1, 0], block, |masm, [from, to]| {
            masm.movzx(S16, SCRATCH, from);
            masm.test(S32, SCRATCH, i32::from(forbidden));
            masm.jcc(Cond::NotEqual, stop);
            masm.mov(S8, to, SCRATCH);
        });
    }
}
