//! Code for calls, and for the operations that have a slow path in the runtime.

use std::mem::offset_of;

use rung_abi::calls::RuntimeCall;
use rung_abi::code::{SiteKind, Trap};
use rung_abi::object::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, HEADER_BYTES};
use rung_abi::thread::Thread;
use rung_masm::registers::*;
use rung_masm::{Cond, Label, Mem, Operand};

use super::{Allocated, Emitter, FIRST};
use crate::backend::lir::Kind;
use crate::ir::{CallTarget, ClassRef};

const PENDING_EXCEPTION: Mem = THREAD.field(offset_of!(Thread, pending_exception));
const RESULT: Mem = THREAD.field(offset_of!(Thread, result));

/// Code that lies after the last block.
pub(super) struct SlowPath<'a> {
    entry: Label,
    at: Allocated<'a>,
    purpose: Purpose<'a>,
}

pub(super) enum Purpose<'a> {
    Trap(Trap),
    Probe {
        covered: Option<Allocated<'a>>,
        resume: Label,
    },
    /// A call that keeps the registers, and gives the instruction's result if it has one.
    Call {
        call: RuntimeCall,
        operands: [Option<Operand>; 2],
        resume: Label,
    },
}

impl<'a> Emitter<'a> {
    pub(super) fn runtime_operation(&mut self, at: Allocated<'a>) {
        match at.instruction.kind {
            Kind::New { class, bytes, array_length, filled } => {
                self.allocate(at, class, bytes as i32, array_length, filled)
            }
            Kind::NewArray(class, element_shift, filled) => {
                let (class, length) = (self.source(at, class), at.reg(FIRST));
                self.with_slow_call(at, RuntimeCall::NewArray, [Some(class), Some(length.into())], |this, slow| {
                    let (array, temporaries) = (at.result().reg(), at.temporaries());
                    this.masm.reserve_array(array, class, length, element_shift, temporaries, slow);
                    let filled = filled.map(|count| at.reg(count)).zip(element_shift);
                    this.masm.format_array(array, class, length, filled, temporaries);
                });
            }
            Kind::MonitorEnter => {
                self.with_slow_call(at, RuntimeCall::MonitorEnter, [Some(at.reg(FIRST).into()), None], |this, slow| {
                    this.masm.lock_object(at.reg(FIRST), at.temporaries(), slow);
                });
            }
            Kind::MonitorExit(_) => {
                self.with_slow_call(at, RuntimeCall::MonitorExit, [Some(at.reg(FIRST).into()), None], |this, slow| {
                    this.masm.unlock_object(at.reg(FIRST), at.temporaries(), slow);
                });
            }
            Kind::StackCheck => {
                self.with_slow_call(at, RuntimeCall::StackCheck, [Some(RSP.into()), None], |this, slow| {
                    this.masm.check_stack(RSP, slow);
                })
            }
            Kind::Probe => self.probe(at, None),
            Kind::Poll => self.with_slow_call(at, RuntimeCall::Poll, [None; 2], |this, slow| this.masm.poll(slow)),
            Kind::Call(target) => self.call(at, target),
            Kind::Runtime(call) => self.runtime_call(at, call),
            Kind::NewMultiArray(class, dimensions) => {
                self.masm.mov(S32, ARGUMENTS[0], class.address() as i32);
                self.masm.mov(S32, ARGUMENTS[1], dimensions as i32);
                self.masm.lea(S64, ARGUMENTS[2], RSP.at(8 * (dimensions as i32 - 1)));
                self.runtime_call(at, RuntimeCall::NewMultiArray);
            }
            Kind::Throw => {
                self.remark(at, || "throw".to_owned());
                self.masm.mov(S64, PENDING_EXCEPTION, at.reg(FIRST));
                self.masm.call(self.stubs.unwind);
                self.sites.add_call(self.masm.here(), at, SiteKind::Reexecute, None);
            }
            Kind::Exception => {
                self.masm.lea(S64, RSP, RBP.at(-self.frame_bytes()));
                self.masm.mov(S64, at.result().reg(), PENDING_EXCEPTION);
                self.masm.mov(S64, PENDING_EXCEPTION, 0);
            }
            Kind::Trap(trap) => self.trap(at, trap),
            kind => unreachable!("{kind:?} does not involve the runtime"),
        }
    }

    pub(super) fn remark(&mut self, at: Allocated<'_>, what: impl FnOnce() -> String) {
        if let Some(state) = at.instruction.state {
            self.comment_on(state, what);
        }
    }

    fn allocate(&mut self, at: Allocated<'a>, class: ClassRef, bytes: i32, array_length: Option<i32>, filled: u32) {
        let (object, [temporary], class) = (at.result().reg(), at.temporaries(), class.address() as i32);
        let call = if array_length.is_some() { RuntimeCall::NewArray } else { RuntimeCall::NewInstance };
        self.with_slow_call(at, call, [Some(class.into()), array_length.map(Operand::Imm)], |this, slow| {
            this.masm.allocate_bytes(object, bytes, temporary, slow);
            this.masm.mov(S64, object.at(CLASS_OFFSET), class);
            let mut start = HEADER_BYTES;
            if let Some(length) = array_length {
                this.masm.mov(S64, object.at(ARRAY_LENGTH_OFFSET), length);
                start = ARRAY_DATA_OFFSET;
            }
            let is_filled = |offset: &i32| filled.checked_shr(*offset as u32 / 8).is_some_and(|bits| bits & 1 != 0);
            while start < bytes {
                let end = (start..bytes).step_by(8).find(is_filled).unwrap_or(bytes);
                this.masm.clear_object(object, start..end, temporary);
                start = end + 8;
            }
        });
    }

    fn call(&mut self, at: Allocated<'a>, target: CallTarget) {
        match target {
            CallTarget::Direct(method) => {
                self.remark(at, || "call".to_owned());
                self.masm.mov(S32, RAX, method.address() as i32);
            }
            CallTarget::Copy { method, entry } => {
                self.remark(at, || "call of a copy".to_owned());
                self.masm.select_copy(method.address(), entry);
            }
            CallTarget::Virtual { offset } => {
                self.remark(at, || "virtual call".to_owned());
                self.masm.select_virtual(R10, offset);
            }
            CallTarget::Interface { selector } => {
                self.remark(at, || "interface call".to_owned());
                self.masm.select_interface(self.stubs, selector as i32);
            }
        }
        match target {
            CallTarget::Copy { .. } => self.masm.call(R10),
            _ => self.masm.call_method(),
        }
        self.sites.add_call(self.masm.here(), at, SiteKind::JavaCall, self.landing_of(at));
    }

    fn runtime_call(&mut self, at: Allocated<'a>, call: RuntimeCall) {
        self.remark(at, || format!("{call:?}"));
        self.masm.call(self.stubs.runtime[call as usize]);
        self.sites.add_call(self.masm.here(), at, SiteKind::Reexecute, self.landing_of(at));
    }

    /// The last call of a block that ends in a catch has a landing.
    fn landing_of(&self, at: Allocated<'_>) -> Option<Label> {
        let instructions = &self.function.blocks[self.block];
        let catches = matches!(instructions.last()?.kind, Kind::Catch)
            && std::ptr::eq(instructions.iter().rfind(|instruction| instruction.is_call())?, at.instruction);
        catches.then(|| self.labels[self.successor(1)])
    }

    pub(super) fn slow_path(&mut self, at: Allocated<'a>, purpose: Purpose<'a>) -> Label {
        let entry = self.masm.label();
        self.slow_paths.push(SlowPath { entry, at, purpose });
        entry
    }

    fn with_slow_call(
        &mut self,
        at: Allocated<'a>,
        call: RuntimeCall,
        operands: [Option<Operand>; 2],
        fast_path: impl FnOnce(&mut Self, Label),
    ) {
        self.remark(at, || format!("{call:?}"));
        let resume = self.masm.label();
        let slow = self.slow_path(at, Purpose::Call { call, operands, resume });
        fast_path(self, slow);
        self.masm.bind(resume);
    }

    pub(super) fn emit_slow_paths(&mut self) {
        for SlowPath { entry, at, purpose } in std::mem::take(&mut self.slow_paths) {
            self.masm.bind(entry);
            self.mark_origin(true, std::slice::from_ref(at.instruction));
            match purpose {
                Purpose::Trap(trap) => self.trap(at, trap),
                Purpose::Probe { covered, resume } => {
                    self.take_sample(at, covered);
                    self.masm.jmp(resume);
                }
                Purpose::Call { call, operands, resume } => self.slow_call(at, call, operands, resume),
            }
        }
        // The last return address has to lie within the code.
        self.masm.ud2();
    }

    fn trap(&mut self, at: Allocated<'a>, trap: Trap) {
        self.remark(at, || format!("trap {:?}", trap.reason));
        if !self.has_frame {
            self.build_frame();
        }
        self.masm.call(self.stubs.deoptimize);
        self.sites.add_trap(self.masm.here(), at, trap);
    }

    pub(super) fn call_saving_registers(
        &mut self,
        at: Allocated<'a>,
        call: RuntimeCall,
        operands: [Option<Operand>; 2],
    ) {
        self.remark(at, || format!("slow path of {call:?}"));
        for (index, operand) in operands.into_iter().flatten().enumerate() {
            self.masm.mov(S64, THREAD.field(offset_of!(Thread, arguments) + 8 * index), operand);
        }
        if !self.has_frame {
            self.build_frame();
        }
        self.masm.call(self.stubs.runtime_saving[call as usize]);
        if at.instruction.is_safepoint() || call == RuntimeCall::Probe {
            let kind = if call == RuntimeCall::StackCheck { SiteKind::Entry } else { SiteKind::Reexecute };
            self.sites.add_call(self.masm.here(), at, kind, None);
        }
        if !self.has_frame {
            self.remove_frame();
        }
    }

    fn slow_call(&mut self, at: Allocated<'a>, call: RuntimeCall, operands: [Option<Operand>; 2], resume: Label) {
        self.call_saving_registers(at, call, operands);
        if let Some(result) = at.assignment.result {
            self.masm.mov(S64, result.reg(), RESULT);
        }
        match at.instruction.kind {
            Kind::MonitorExit(Some(trap)) => {
                self.masm.cmp(S32, RESULT, 0);
                self.masm.jcc(Cond::NotEqual, resume);
                self.trap(at, trap);
            }
            _ => self.masm.jmp(resume),
        }
    }
}
