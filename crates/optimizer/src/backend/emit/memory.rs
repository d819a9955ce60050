//! Code for loads and stores.

use std::mem::offset_of;

use rung_abi::thread::Thread;
use rung_classfile::BasicType;
use rung_masm::registers::*;
use rung_masm::{Cond, Mem, Operand, Precision, Size};

use super::{Allocated, Emitter};
use crate::backend::lir::{Input, Kind, Source};
use crate::ir::{AtomicOp, Type};

impl Emitter<'_> {
    pub(super) fn access(&mut self, at: Allocated<'_>) {
        match at.instruction.kind {
            Kind::LoadFrame(offset) => {
                // Without a frame, `rbp` has not been pushed.
                let slot = if self.has_frame { RBP.at(offset) } else { RSP.at(offset - 8) };
                self.copy(self.result_type(at), at.result().into(), slot.into());
            }
            Kind::Load(ty, address) => self.load(at, ty, at.mem(address)),
            Kind::LoadRoot(address) => self.masm.mov(S64, at.result().reg(), at.mem(address)),
            Kind::CurrentThread => {
                self.masm.mov(S64, at.result().reg(), THREAD.field(offset_of!(Thread, thread_object)));
            }
            Kind::Store(size, address, value) => self.store(at, size, at.mem(address), value),
            // The callee may copy all 64 bits, which after a narrower store would stall.
            Kind::StoreArgument(index, value) => self.store(at, S64, RSP.at(8 * index as i32), value),
            Kind::Update(op, size, address, value) => {
                let value = self.source(at, value);
                self.masm.alu(op, size, at.mem(address).into(), value);
            }
            Kind::MarkCard(address) => self.masm.mark_card(at.mem(address), at.result().reg()),
            Kind::Atomic(op, size, address, operand) => self.atomic(at, op, size, at.mem(address), operand),
            Kind::Fence => self.masm.full_fence(),
            Kind::SpinWait => self.masm.pause(),
            kind => unreachable!("{kind:?} is not an access"),
        }
    }

    fn load(&mut self, at: Allocated<'_>, ty: BasicType, address: Mem) {
        match (ty, self.result_type(at)) {
            (_, Type::Ref) => self.masm.load_reference(at.result().reg(), address),
            (_, float @ (Type::Float | Type::Double)) => self.copy(float, at.result().into(), address.into()),
            (BasicType::Int, Type::Long) => self.masm.movsx(S64, S32, at.result().reg(), address),
            (BasicType::Byte | BasicType::Short, _) => self.masm.movsx(S32, ty.into(), at.result().reg(), address),
            _ => self.masm.movzx(ty.into(), at.result().reg(), address),
        }
    }

    fn store(&mut self, at: Allocated<'_>, size: Size, address: Mem, value: Source) {
        match self.source(at, value) {
            Operand::Xmm(value) if size == S64 => self.masm.fmov(Precision::Double, address, value),
            Operand::Xmm(value) => self.masm.fmov(Precision::Single, address, value),
            value => self.masm.mov(size, address, value),
        }
    }

    fn atomic(&mut self, at: Allocated<'_>, op: AtomicOp, size: Size, address: Mem, operand: Input) {
        let (result, operand) = (at.result().reg(), at.reg(operand));
        match op {
            AtomicOp::CompareAndSet => {
                self.masm.lock_cmpxchg(size, address, operand);
                self.masm.setcc(Cond::Equal, result);
                self.masm.movzx(S8, result, result);
            }
            AtomicOp::CompareAndExchange => {
                self.masm.lock_cmpxchg(size, address, operand);
                // On success nothing was written to `rax`, so its upper half is as it came.
                self.masm.movzx(size, result, result);
            }
            AtomicOp::GetAndAdd => {
                self.masm.copy(result, operand);
                self.masm.lock_xadd(size, address, result);
            }
            AtomicOp::GetAndSet => {
                self.masm.copy(result, operand);
                self.masm.xchg(size, address, result);
            }
        }
    }
}
