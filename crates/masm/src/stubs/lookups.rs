//! The rarer cases of interface dispatch and type profiling.

use std::mem::offset_of;

use rung_abi::calls::{RuntimeCall, RuntimeCalls};
use rung_abi::class::{Class, ItableEntry};
use rung_abi::profile::{Cell, POLYMORPHIC, TABLE_ROWS, TypeTable};

use super::transitions::RegisterSaver;
use super::{begin_stub, call_rust, call_rust_keeping_arguments};
use crate::registers::*;
use crate::{Cond, Label, Masm};

pub(super) fn select_interface(masm: &mut Masm, calls: &RuntimeCalls) -> Label {
    let (class, selector, offset, mask, table) = (R10, R11, RAX, RSI, RDI);
    let stub = begin_stub(masm);
    let (found, missing) = (masm.label(), masm.label());
    masm.push(mask);
    masm.push(table);
    masm.mov(S32, mask, class.field(offset_of!(Class, itable_mask)));
    masm.mov(S32, table, class.field(offset_of!(Class, itable)));
    masm.mov(S32, offset, selector);
    let next = masm.here();
    masm.and(S32, offset, mask);
    let entry = |field| table.field(field).indexed(offset, 0);
    masm.cmp(S32, selector, entry(offset_of!(ItableEntry, selector)));
    masm.jcc(Cond::Equal, found);
    masm.cmp(S32, entry(offset_of!(ItableEntry, selector)), 0);
    masm.jcc(Cond::Equal, missing);
    masm.add(S32, offset, size_of::<ItableEntry>() as i32);
    // An old mask on a table that has just grown may cover no empty slot, so the probe ends where it began.
    masm.push(offset);
    masm.xor(S32, offset, selector);
    masm.test(S32, offset, mask);
    masm.pop(offset);
    masm.jcc(Cond::NotEqual, next);

    masm.bind(missing);
    masm.pop(table);
    masm.pop(mask);
    call_rust_keeping_arguments(masm, calls, RuntimeCall::SelectMethod, |masm| {
        masm.mov(S32, RSI, class);
        masm.mov(S32, RDX, selector);
    });
    masm.ret();

    masm.bind(found);
    masm.mov(S32, RAX, entry(offset_of!(ItableEntry, method)));
    masm.pop(table);
    masm.pop(mask);
    masm.ret();
    stub
}

pub(super) fn profile_class(masm: &mut Masm, calls: &RuntimeCalls, saver: RegisterSaver) -> Label {
    let (row, class, table) = (RAX, RCX, RDX);
    let (first, second) = (row.field(offset_of!(Cell, first)), row.field(offset_of!(Cell, second)));
    let stub = begin_stub(masm);
    let [claim, count, no_table] = [(); 3].map(|()| masm.label());
    let restore = |masm: &mut Masm| [table, class, row].into_iter().for_each(|register| masm.pop(register));
    [row, class, table].into_iter().for_each(|register| masm.push(register));
    masm.mov(S32, row, RSP.at(32));
    masm.mov(S32, class, RSP.at(40));
    masm.mov(S32, table, first);
    masm.test(S8, table, POLYMORPHIC as i32);
    masm.jcc(Cond::Equal, no_table);

    masm.sub(S32, table, POLYMORPHIC as i32);
    masm.zero(row);
    masm.cmp(S32, class, table.field(offset_of!(TypeTable, last)));
    masm.setcc(Cond::NotEqual, row);
    masm.add(S32, table.field(offset_of!(TypeTable, changes)), row);
    masm.mov(S32, table.field(offset_of!(TypeTable, last)), class);
    masm.lea(S32, row, table.field(offset_of!(TypeTable, rows)));
    masm.add(S32, table, (offset_of!(TypeTable, rows) + TABLE_ROWS * size_of::<Cell>()) as i32);
    let next = masm.here();
    masm.cmp(S32, class, first);
    masm.jcc(Cond::Equal, count);
    masm.cmp(S32, first, 0);
    masm.jcc(Cond::Equal, claim);
    masm.add(S32, row, size_of::<Cell>() as i32);
    masm.cmp(S32, row, table);
    masm.jcc(Cond::Below, next);
    // Aim `row` so that its count is `others`.
    let past_rows = offset_of!(TypeTable, others) - offset_of!(TypeTable, rows) - TABLE_ROWS * size_of::<Cell>();
    masm.add(S32, row, past_rows as i32 - offset_of!(Cell, second) as i32);
    masm.jmp(count);

    masm.bind(claim);
    masm.mov(S32, first, class);
    masm.bind(count);
    masm.inc(S32, second);
    restore(masm);
    masm.ret();

    masm.bind(no_table);
    masm.test(S32, table, table);
    masm.jcc(Cond::Equal, claim);
    restore(masm);
    saver.enter(masm);
    masm.mov(S32, RSI, RBP.at(16));
    masm.mov(S32, RDX, RBP.at(24));
    call_rust(masm, calls, RuntimeCall::GrowTypeCell);
    saver.leave(masm);
    masm.ret();
    stub
}
