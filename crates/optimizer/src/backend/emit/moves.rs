//! Code for the allocator's moves, and for constants.

use rung_masm::registers::*;
use rung_masm::{Mem, Operand};

use super::Emitter;
use crate::backend::allocate::{Move, Place};
use crate::backend::lir::{precision_of, size_of_type};
use crate::ir::{Op, Type, Value};

impl Emitter<'_> {
    pub(super) fn emit_move(&mut self, step: Move) {
        match step {
            Move::Swap(first, second) => self.masm.xchg(S64, first.reg(), second.reg()),
            Move::Copy { from: Place::Stack(from), to: Place::Stack(to), is_scratch_busy: true, .. } => {
                self.masm.push(RBP.at(from));
                self.masm.pop(RBP.at(to));
            }
            Move::Copy { from, to, ty, .. } => {
                let to = self.operand_at(to);
                match from {
                    Place::Constant(constant) => self.load_constant(to, constant),
                    _ => {
                        let from = self.operand_at(from);
                        self.copy(ty, to, from);
                    }
                }
            }
        }
    }

    /// A constant is given as memory.
    pub(super) fn operand_at(&mut self, place: Place) -> Operand {
        match place {
            Place::Register(register) => register.into(),
            Place::Stack(offset) => RBP.at(offset).into(),
            Place::Constant(constant) => match self.bits_or_root(constant) {
                Ok(bits) => self.masm.constant(bits as u64).into(),
                Err(root) => root.into(),
            },
        }
    }

    fn bits_or_root(&self, constant: Value) -> Result<i64, Mem> {
        match self.function.graph[constant].op {
            Op::Const(bits) => Ok(bits),
            Op::Class(class) => Ok(class.address().into()),
            Op::Object(slot) => Err(Mem::absolute(slot.address())),
            op => unreachable!("{op:?} is not a constant"),
        }
    }

    /// May change the flags.
    fn load_constant(&mut self, to: Operand, constant: Value) {
        let ty = self.function.type_of(constant);
        match (to, self.bits_or_root(constant)) {
            (_, Err(root)) => self.copy(ty, to, root.into()),
            (Operand::Xmm(register), Ok(bits)) => self.masm.fconst(precision_of(ty), register, bits as u64),
            (Operand::Reg(register), Ok(0)) => self.masm.zero(register),
            (_, Ok(bits)) if i32::try_from(bits).is_ok() => self.masm.mov(size_of_type(ty), to, bits as i32),
            (Operand::Reg(register), Ok(bits)) => self.masm.mov_imm64(register, bits),
            (_, Ok(bits)) => {
                let pooled = self.masm.constant(bits as u64);
                self.copy(ty, to, pooled.into());
            }
        }
    }

    /// Between any two operands, unless they are the same. Never changes the flags.
    pub(super) fn copy(&mut self, ty: Type, to: Operand, from: Operand) {
        match (to, from) {
            _ if to == from => {}
            (Operand::Mem(_), Operand::Mem(_)) => {
                self.masm.fmov(precision_of(ty), XMM15, from);
                self.masm.fmov(precision_of(ty), to, XMM15);
            }
            (Operand::Xmm(_), _) | (_, Operand::Xmm(_)) => self.masm.fmov(precision_of(ty), to, from),
            _ => self.masm.mov(size_of_type(ty), to, from),
        }
    }
}
