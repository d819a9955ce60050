//! Subtype checks and type profiles. [`Class`] describes the tables that they read.
//!
//! A register that holds a class has a zero upper half.

use std::mem::offset_of;

use rung_abi::class::{Class, SECONDARY};
use rung_abi::profile::{Cell, NULL_SEEN};
use rung_abi::stubs::SharedStubs;

use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Operand, Reg};

impl Masm {
    /// Goes to `no` unless `class` is a subtype of `target`. Needs no temporaries for a target in the display.
    pub fn check_subtype_of(&mut self, class: Reg, target: &Class, [offset, entry]: [Reg; 2], no: Label) {
        let (address, hash) = (target.this as i32, target.hash as i32);
        if target.check_offset != SECONDARY {
            self.cmp(S32, class.at(target.check_offset as i32), address);
            return self.jcc(Cond::NotEqual, no);
        }
        let yes = self.label();
        let further = self.defer(move |masm| {
            masm.cmp(S32, class, address);
            masm.jcc(Cond::Equal, yes);
            masm.mov(S32, offset, hash);
            masm.probe_secondaries(class, address.into(), [offset, entry], yes, no);
        });
        self.mov(S32, entry, class.field(offset_of!(Class, secondaries_mask)));
        self.and(S32, entry, hash);
        self.add(S32, entry, class.field(offset_of!(Class, secondaries)));
        self.cmp(S32, entry.at(0), address);
        self.jcc(Cond::NotEqual, further);
        self.bind(yes);
    }

    /// Goes to `no` unless `class` is a subtype of the class in `target`.
    pub fn check_subtype(&mut self, class: Reg, target: Reg, [offset, entry]: [Reg; 2], no: Label) {
        let yes = self.label();
        let further = self.defer(move |masm| {
            masm.cmp(S32, offset, SECONDARY as i32);
            masm.jcc(Cond::NotEqual, no);
            masm.mov(S32, offset, target.field(offset_of!(Class, hash)));
            masm.probe_secondaries(class, target.into(), [offset, entry], yes, no);
        });
        self.mov(S32, offset, target.field(offset_of!(Class, check_offset)));
        self.cmp(S32, target, class.at(0).indexed(offset, 0));
        self.jcc(Cond::NotEqual, further);
        self.bind(yes);
    }

    /// `offset` starts as the target's hash.
    fn probe_secondaries(&mut self, class: Reg, target: Operand, [offset, entry]: [Reg; 2], yes: Label, no: Label) {
        let next = self.here();
        self.and(S32, offset, class.field(offset_of!(Class, secondaries_mask)));
        self.mov(S32, entry, class.field(offset_of!(Class, secondaries)));
        self.mov(S32, entry, entry.at(0).indexed(offset, 0));
        self.cmp(S32, entry, target);
        self.jcc(Cond::Equal, yes);
        self.test(S32, entry, entry);
        self.jcc(Cond::Equal, no);
        self.add(S32, offset, 4);
        self.jmp(next);
    }

    /// Counts `class` in a type cell, whose address does not involve `rsp`. Changes no register, but may push below
    /// `rsp`.
    pub fn profile_class(&mut self, stubs: &SharedStubs, cell: Mem, class: Reg) {
        let (done, stub) = (self.label(), stubs.profile_class);
        let other = self.defer(move |masm| {
            masm.push(class);
            masm.lea(S32, class, cell);
            masm.push(class);
            masm.call(stub);
            masm.pop(class);
            masm.pop(class);
            masm.jmp(done);
        });
        self.cmp(S32, class, cell.plus(offset_of!(Cell, first) as i32));
        self.jcc(Cond::NotEqual, other);
        self.inc(S32, cell.plus(offset_of!(Cell, second) as i32));
        self.bind(done);
    }

    /// Notes in a type cell that its instruction met null.
    pub fn profile_null(&mut self, cell: Mem) {
        self.or(S32, cell.plus(offset_of!(Cell, second) as i32), NULL_SEEN as i32);
    }
}
