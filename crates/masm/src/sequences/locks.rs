//! Locking without a monitor. [`Thread::locks`] describes the protocol.

use std::mem::offset_of;

use rung_abi::object::{FAST_LOCKED, LOCK_MASK, STATUS_OFFSET};
use rung_abi::thread::{LOCK_STACK_CAPACITY, RECURSIVE_LOCK, Thread};

use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Reg};

const COUNT: Mem = THREAD.field(offset_of!(Thread, lock_count));
const LOCKS: Mem = THREAD.field(offset_of!(Thread, locks));

impl Masm {
    /// Locks `object`, which is not null. Changes `rax` too.
    pub fn lock_object(&mut self, object: Reg, [count, entry]: [Reg; 2], slow: Label) {
        let push = self.label();
        self.mov(S32, count, COUNT);
        self.cmp(S32, count, LOCK_STACK_CAPACITY as i32);
        self.jcc(Cond::AboveEqual, slow);
        self.mov(S64, RAX, LOCKS.indexed(count, 3));
        self.or(S64, RAX, RECURSIVE_LOCK as i32);
        self.lea(S64, entry, object.at(RECURSIVE_LOCK as i32));
        self.cmp(S64, RAX, entry);
        self.jcc(Cond::Equal, push);
        self.mov(S32, RAX, object.at(STATUS_OFFSET));
        self.and(S32, RAX, !LOCK_MASK as i32);
        self.lea(S32, entry, RAX.at(FAST_LOCKED as i32));
        self.lock_cmpxchg(S32, object.at(STATUS_OFFSET), entry);
        self.jcc(Cond::NotEqual, slow);
        self.copy(entry, object);
        self.bind(push);
        self.inc(S32, count);
        self.mov(S64, LOCKS.indexed(count, 3), entry);
        self.mov(S64, COUNT, count);
    }

    /// Unlocks `object`, which is not null. Changes `rax` too.
    pub fn unlock_object(&mut self, object: Reg, [count, entry]: [Reg; 2], slow: Label) {
        let pop = self.label();
        self.mov(S32, count, COUNT);
        self.mov(S64, entry, LOCKS.indexed(count, 3));
        self.xor(S64, entry, object);
        self.cmp(S64, entry, RECURSIVE_LOCK as i32);
        self.jcc(Cond::Above, slow);
        self.jcc(Cond::Equal, pop);
        self.mov(S32, entry, object.at(STATUS_OFFSET));
        self.and(S32, entry, !LOCK_MASK as i32);
        self.lea(S32, RAX, entry.at(FAST_LOCKED as i32));
        self.lock_cmpxchg(S32, object.at(STATUS_OFFSET), entry);
        self.jcc(Cond::NotEqual, slow);
        self.bind(pop);
        self.dec(S32, count);
        self.mov(S64, COUNT, count);
    }
}
