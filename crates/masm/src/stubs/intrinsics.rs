//! The entries of intrinsic methods, for callers that do not inline them.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::class::Class;
use rung_abi::intrinsics::{BitFunction, Intrinsic, MathFunction, StringFunction, UnsafeAccess};
use rung_abi::memory_map::{GLOBALS, Globals};
use rung_abi::method::Method;
use rung_abi::object::{
    ARRAY_LENGTH_OFFSET, HASH_SHIFT, MEMBER_INDEX_OFFSET, MEMBER_METHOD_OFFSET, MIRROR_CLASS_OFFSET, REFERENT_OFFSET,
    STATUS_OFFSET,
};
use rung_abi::thread::Thread;

use super::{array_copy, begin_stub, strings};
use crate::registers::*;
use crate::{Cond, FloatOp, Label, Masm, Mem, Precision, Reg, Rounding, math};

/// `java.lang.reflect.Modifier.INTERFACE`
const FIRST: Reg = ARGUMENTS[0];
const SECOND: Reg = ARGUMENTS[1];

pub(super) fn emit(
    masm: &mut Masm,
    select_interface: Label,
    copy_memory: Label,
    native_entry: Label,
) -> Vec<(Intrinsic, Label)> {
    let leave_to_body = begin_stub(masm);
    masm.jmp(RAX.field(offset_of!(Method, body)));
    let mut emitter = Emitter { masm, leave_to_body, select_interface, copy_memory, native_entry };
    with_stubs().into_iter().map(|intrinsic| (intrinsic, emitter.stub(intrinsic))).collect()
}

fn with_stubs() -> Vec<Intrinsic> {
    use {BasicType::*, BitFunction::*, Intrinsic::*, MathFunction::*, StringFunction::*, UnsafeAccess::*};
    let mut all = vec![GetClass, IdentityHash, CurrentThread, OnSpinWait, ArrayCopy, CompilerFence, FullFence];
    all.extend([Clone, ObjectInit, ArrayLength, CopyMemory, RefersTo, GetModifiers, GetSuperclass]);
    all.extend([IsInstance, IsAssignableFrom, IsArray, IsPrimitive, IsInterface]);
    all.extend([InvokeBasic, LinkToStatic, LinkToSpecial, LinkToVirtual, LinkToInterface]);
    all.extend([Int, Long, Float, Double].map(Reinterpret));
    all.extend([Sqrt, Abs, Floor, Ceil, Rint, Sin, Cos, Tan, Log, Log10, Exp, Pow].map(Math));
    all.extend(
        [Equals, CompareLatin1, Mismatch, IndexOfByte, HasNegatives, Inflate, Compress, EncodeAscii].map(Strings),
    );
    for value_type in [Int, Long] {
        all.extend([BitCount, LeadingZeros, TrailingZeros, ReverseBytes].map(|function| Bits(function, value_type)));
        all.push(Unsafe(GetAndAdd, value_type));
    }
    for value_type in [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference] {
        all.extend([Get, GetVolatile, Put, PutRelease, PutVolatile].map(|access| Unsafe(access, value_type)));
    }
    for value_type in [Int, Long, Reference] {
        all.extend([CompareAndSet, CompareAndExchange, GetAndSet].map(|access| Unsafe(access, value_type)));
    }
    all
}

struct Emitter<'a> {
    masm: &'a mut Masm,
    leave_to_body: Label,
    select_interface: Label,
    copy_memory: Label,
    native_entry: Label,
}

impl Emitter<'_> {
    fn stub(&mut self, intrinsic: Intrinsic) -> Label {
        use Intrinsic::*;
        let stub = begin_stub(self.masm);
        match intrinsic {
            ArrayCopy => array_copy::array_copy(self.masm, self.copy_memory, self.leave_to_body),
            Clone => array_copy::clone(self.masm, self.copy_memory, self.leave_to_body),
            CopyMemory => array_copy::unsafe_copy(self.masm, self.copy_memory),
            Strings(function) => strings::emit(self.masm, function, self.leave_to_body),
            ObjectInit => {
                self.masm.load_class(R10, FIRST);
                self.masm.cmp(S8, R10.field(offset_of!(Class, has_finalizer)), 0);
                self.masm.jcc(Cond::NotEqual, self.native_entry);
                self.masm.ret();
            }
            InvokeBasic | LinkToStatic | LinkToSpecial | LinkToVirtual | LinkToInterface => {
                self.method_handle_target(intrinsic);
                self.masm.jump_to_method();
            }
            _ => {
                self.compute(intrinsic);
                self.masm.ret();
            }
        }
        stub
    }

    fn leave_if_null(&mut self, reference: Reg) {
        self.masm.test(S64, reference, reference);
        self.masm.jcc(Cond::Equal, self.leave_to_body);
    }

    fn mirror_of_result(&mut self) {
        self.masm.mov(S32, RAX, RAX.field(offset_of!(Class, mirror)));
        self.masm.mov(S64, RAX, RAX.at(0));
    }

    fn result_from_flags(&mut self, condition: Cond) {
        self.masm.setcc(condition, RAX);
        self.masm.movzx(S8, RAX, RAX);
    }

    fn compute(&mut self, intrinsic: Intrinsic) {
        use Intrinsic::*;
        match intrinsic {
            GetClass => {
                self.masm.load_class(RAX, FIRST);
                self.mirror_of_result();
            }
            GetModifiers => {
                self.masm.mov(S32, RAX, FIRST.at(MIRROR_CLASS_OFFSET));
                self.masm.mov(S32, RAX, RAX.field(offset_of!(Class, modifiers)));
            }
            GetSuperclass => {
                let has_none = self.masm.label();
                self.masm.mov(S32, RAX, FIRST.at(MIRROR_CLASS_OFFSET));
                self.masm.mov(S32, RAX, RAX.field(offset_of!(Class, reported_superclass)));
                self.masm.test(S32, RAX, RAX);
                self.masm.jcc(Cond::Equal, has_none);
                self.mirror_of_result();
                self.masm.bind(has_none);
            }
            ArrayLength => {
                self.leave_if_null(FIRST);
                self.masm.load_class(R10, FIRST);
                self.masm.cmp(S32, R10.field(offset_of!(Class, element)), 0);
                self.masm.jcc(Cond::Equal, self.leave_to_body);
                self.masm.mov(S32, RAX, FIRST.at(ARRAY_LENGTH_OFFSET));
            }
            IdentityHash => {
                self.leave_if_null(FIRST);
                self.masm.mov(S32, R10, FIRST.at(STATUS_OFFSET));
                self.masm.shr(S32, R10, HASH_SHIFT as i32);
                self.masm.jcc(Cond::Equal, self.leave_to_body);
                self.masm.mov(S32, RAX, R10);
            }
            CurrentThread => self.masm.mov(S64, RAX, THREAD.field(offset_of!(Thread, thread_object))),
            RefersTo => {
                self.masm.load_reference(R10, FIRST.at(REFERENT_OFFSET));
                self.masm.cmp(S64, R10, SECOND);
                self.result_from_flags(Cond::Equal);
            }
            OnSpinWait => self.masm.pause(),
            CompilerFence => {}
            FullFence => self.masm.full_fence(),
            IsInstance | IsAssignableFrom | IsArray | IsPrimitive | IsInterface => self.class_query(intrinsic),
            Reinterpret(_) => self.masm.copy(RAX, FIRST),
            Math(function) => self.math(function),
            Bits(function, value_type) => self.masm.bit_function(function, value_type.into(), RAX, FIRST),
            Unsafe(access, value_type) => self.unsafe_access(access, value_type),
            _ => unreachable!("{intrinsic:?} is not among those with stubs"),
        }
    }

    fn class_query(&mut self, query: Intrinsic) {
        let (this, other) = (R10, R11);
        self.masm.mov(S32, this, FIRST.at(MIRROR_CLASS_OFFSET));
        match query {
            Intrinsic::IsArray => self.masm.cmp(S32, this.field(offset_of!(Class, element)), 0),
            Intrinsic::IsPrimitive => self.masm.cmp(S8, this.field(offset_of!(Class, is_primitive)), 0),
            Intrinsic::IsInterface => self.masm.cmp(S8, this.field(offset_of!(Class, is_declared_interface)), 0),
            _ => {
                let no = self.masm.defer(|masm| {
                    masm.zero(RAX);
                    masm.ret();
                });
                if query == Intrinsic::IsInstance {
                    self.masm.test(S64, SECOND, SECOND);
                    self.masm.jcc(Cond::Equal, no);
                    self.masm.load_class(other, SECOND);
                } else {
                    self.leave_if_null(SECOND);
                    self.masm.mov(S32, other, SECOND.at(MIRROR_CLASS_OFFSET));
                }
                self.masm.check_subtype(other, this, [RAX, RCX], no);
                return self.masm.mov(S32, RAX, 1);
            }
        }
        self.result_from_flags(Cond::NotEqual);
    }

    fn math(&mut self, function: MathFunction) {
        let masm = &mut *self.masm;
        masm.fmov(Precision::Double, XMM0, FIRST);
        match function {
            MathFunction::Sqrt => masm.float_op(FloatOp::Sqrt, Precision::Double, XMM0, XMM0),
            MathFunction::Abs => masm.float_abs(Precision::Double, XMM0),
            MathFunction::Floor => masm.round_double(Rounding::Down, XMM0, XMM0),
            MathFunction::Ceil => masm.round_double(Rounding::Up, XMM0, XMM0),
            MathFunction::Rint => masm.round_double(Rounding::NearestEven, XMM0, XMM0),
            _ => {
                masm.fmov(Precision::Double, XMM1, ARGUMENTS[2]);
                masm.call_leaf(math::function(function) as usize);
            }
        }
        masm.fmov(Precision::Double, RAX, XMM0);
    }

    /// The slots are the `Unsafe`, the base, two for the offset, and then the values.
    fn unsafe_access(&mut self, access: UnsafeAccess, value_type: BasicType) {
        use UnsafeAccess::*;
        let [_, base, offset, _, value, after_value] = ARGUMENTS;
        let (size, is_reference) = (value_type.into(), value_type == BasicType::Reference);
        let address = base.at(0).indexed(offset, 0);
        if is_reference {
            // An address outside the heap has no card.
            self.leave_if_null(base);
            self.masm.compress(value, value);
        }
        match access {
            Get | GetVolatile if value_type == BasicType::Boolean => {
                self.masm.cmp(S8, address, 0);
                self.result_from_flags(Cond::NotEqual);
            }
            Get | GetVolatile => match value_type {
                BasicType::Byte | BasicType::Short => self.masm.movsx(S32, size, RAX, address),
                _ => self.masm.movzx(size, RAX, address),
            },
            Put | PutRelease => self.masm.mov(size, address, value),
            PutVolatile => {
                self.masm.mov(size, address, value);
                self.masm.full_fence();
            }
            CompareAndSet | CompareAndExchange => {
                match value_type {
                    BasicType::Long => self.masm.mov(S64, after_value, RSP.at(8)),
                    BasicType::Reference => self.masm.compress(after_value, after_value),
                    _ => {}
                }
                self.masm.copy(RAX, value);
                self.masm.lock_cmpxchg(size, address, after_value);
                if access == CompareAndSet {
                    self.result_from_flags(Cond::Equal);
                }
            }
            GetAndAdd => {
                self.masm.copy(RAX, value);
                self.masm.lock_xadd(size, address, RAX);
            }
            GetAndSet => {
                self.masm.copy(RAX, value);
                self.masm.xchg(size, address, RAX);
            }
        }
        if is_reference && matches!(access, Get | GetVolatile | CompareAndExchange | GetAndSet) {
            self.masm.decompress(RAX);
        }
        if is_reference && !matches!(access, Get | GetVolatile) {
            self.masm.mark_card(address, R10);
        }
    }

    /// Leaves in `rax` the method that a method-handle primitive goes on to.
    fn method_handle_target(&mut self, primitive: Intrinsic) {
        let member = R11;
        if primitive != Intrinsic::LinkToStatic {
            self.leave_if_null(FIRST);
        }
        if primitive == Intrinsic::InvokeBasic {
            let fields = [offset_of!(Globals, method_handle_form), offset_of!(Globals, lambda_form_vmentry)];
            for (object, field) in [FIRST, member].into_iter().zip(fields) {
                self.masm.mov(S32, R10, Mem::absolute((GLOBALS.start + field) as u32));
                self.masm.load_reference(member, object.at(0).indexed(R10, 0));
            }
        } else {
            self.load_last_argument(member, R10);
        }
        match primitive {
            Intrinsic::LinkToVirtual => {
                let (done, select_interface) = (self.masm.label(), self.select_interface);
                let by_selector = self.masm.defer(move |masm| {
                    masm.mov(S32, R11, member);
                    masm.load_class(R10, FIRST);
                    masm.call(select_interface);
                    masm.jmp(done);
                });
                self.masm.movsx(S64, S32, member, member.at(MEMBER_INDEX_OFFSET));
                self.masm.test(S32, member, member);
                self.masm.jcc(Cond::Greater, by_selector);
                self.masm.load_class(RAX, FIRST);
                self.masm.select_virtual(RAX, member);
                self.masm.bind(done);
            }
            Intrinsic::LinkToInterface => {
                self.masm.mov(S32, R11, member.at(MEMBER_INDEX_OFFSET));
                self.masm.load_class(R10, FIRST);
                self.masm.call(self.select_interface);
            }
            _ => self.masm.mov(S32, RAX, member.at(MEMBER_METHOD_OFFSET)),
        }
    }

    fn load_last_argument(&mut self, destination: Reg, slots: Reg) {
        let (done, in_registers) = (self.masm.label(), ARGUMENTS.len() as i32);
        let on_stack = self.masm.defer(move |masm| {
            // The return address stands where the last register's slot would.
            masm.mov(S64, destination, RSP.at(-8 * in_registers).indexed(slots, 3));
            masm.jmp(done);
        });
        self.masm.movzx(S16, slots, RAX.field(offset_of!(Method, argument_slots)));
        self.masm.copy(destination, FIRST);
        for (count, &register) in (2..).zip(&ARGUMENTS[1..]) {
            self.masm.cmp(S32, slots, count);
            self.masm.cmov(Cond::Equal, S64, destination, register);
        }
        self.masm.jcc(Cond::Above, on_stack);
        self.masm.bind(done);
    }
}
