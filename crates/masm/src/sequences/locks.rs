//! Locking without the runtime. [`Thread::locks`] and [`MonitorCache`] describe the protocols.

use std::mem::offset_of;

use rung_abi::object::{FAST_LOCKED, LOCK_MASK, STATUS_OFFSET};
use rung_abi::thread::{LOCK_STACK_CAPACITY, MonitorCache, RECURSIVE_LOCK, Thread};

use crate::registers::*;
use crate::{Cond, Label, Masm, Mem, Reg};

const COUNT: Mem = THREAD.field(offset_of!(Thread, lock_count));
const LOCKS: Mem = THREAD.field(offset_of!(Thread, locks));

impl Masm {
    /// Locks `object`, which is not null. Changes `rax` too.
    pub fn lock_object(&mut self, object: Reg, [count, entry]: [Reg; 2], slow: Label) {
        let (push, done) = (self.label(), self.label());
        let inflated = self.swap_monitor_word(object, [count, entry], true, slow, done);
        self.mov(S32, count, COUNT);
        self.cmp(S32, count, LOCK_STACK_CAPACITY as i32);
        self.jcc(Cond::AboveEqual, slow);
        self.mov(S64, RAX, LOCKS.indexed(count, 3));
        self.or(S64, RAX, RECURSIVE_LOCK as i32);
        self.lea(S64, entry, object.at(RECURSIVE_LOCK as i32));
        self.cmp(S64, RAX, entry);
        self.jcc(Cond::Equal, push);
        self.mov(S32, RAX, object.at(STATUS_OFFSET));
        self.test(S8, RAX, LOCK_MASK as i32);
        self.jcc(Cond::NotEqual, inflated);
        self.lea(S32, entry, RAX.at(FAST_LOCKED as i32));
        self.lock_cmpxchg(S32, object.at(STATUS_OFFSET), entry);
        self.jcc(Cond::NotEqual, slow);
        self.copy(entry, object);
        self.bind(push);
        self.inc(S32, count);
        self.mov(S64, LOCKS.indexed(count, 3), entry);
        self.mov(S64, COUNT, count);
        self.bind(done);
    }

    /// Unlocks `object`, which is not null. Changes `rax` too.
    pub fn unlock_object(&mut self, object: Reg, [count, entry]: [Reg; 2], slow: Label) {
        let (pop, done) = (self.label(), self.label());
        let inflated = self.swap_monitor_word(object, [count, entry], false, slow, done);
        self.mov(S32, count, COUNT);
        self.mov(S64, entry, LOCKS.indexed(count, 3));
        self.xor(S64, entry, object);
        self.cmp(S64, entry, RECURSIVE_LOCK as i32);
        self.jcc(Cond::Above, inflated);
        self.jcc(Cond::Equal, pop);
        self.mov(S32, entry, object.at(STATUS_OFFSET));
        self.and(S32, entry, !LOCK_MASK as i32);
        self.lea(S32, RAX, entry.at(FAST_LOCKED as i32));
        self.lock_cmpxchg(S32, object.at(STATUS_OFFSET), entry);
        self.jcc(Cond::NotEqual, slow);
        self.bind(pop);
        self.dec(S32, count);
        self.mov(S64, COUNT, count);
        self.bind(done);
    }

    /// Out of line: locks or unlocks a monitor that is in the thread's cache.
    fn swap_monitor_word(
        &mut self,
        object: Reg,
        [zero, word]: [Reg; 2],
        locks: bool,
        slow: Label,
        done: Label,
    ) -> Label {
        self.defer(move |masm| {
            masm.mov(S32, word, object);
            masm.and(S32, word, MonitorCache::OFFSET_MASK as i32);
            masm.cmp(S64, object, THREAD.field(offset_of!(Thread, monitors.objects)).indexed(word, 0));
            masm.jcc(Cond::NotEqual, slow);
            masm.mov(S64, word, THREAD.field(offset_of!(Thread, monitors.words)).indexed(word, 0));
            masm.xor(S32, zero, zero);
            let (from, to) = if locks { (zero, THREAD) } else { (THREAD, zero) };
            masm.copy(RAX, from);
            masm.lock_cmpxchg(S64, word.at(0), to);
            masm.jcc(Cond::Equal, done);
            masm.jmp(slow);
        })
    }
}
