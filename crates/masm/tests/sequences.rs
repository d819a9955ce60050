//! Runs the sequences and stubs that need no runtime.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rung_abi::calls::RuntimeCall;
use rung_abi::intrinsics::MathFunction;
use rung_abi::object::{FAST_LOCKED, INFLATED, array_bytes};
use rung_abi::profile::{Cell, POLYMORPHIC, TABLE_ROWS, TypeTable};
use rung_abi::stubs::SharedStubs;
use rung_abi::thread::{LOCK_STACK_CAPACITY, Thread};
use rung_masm::registers::*;
use rung_masm::{Cpu, Label, Masm, Mem, math};

/// Zeroed, executable memory below 2 GiB, which is never freed.
fn low_memory(bytes: usize) -> &'static mut [u8] {
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
    // SAFETY: the mapping is new, and nothing else refers to it.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), bytes, protection, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        std::slice::from_raw_parts_mut(start.cast(), bytes)
    }
}

fn low_value<T: Default>() -> &'static T {
    let place = low_memory(size_of::<T>()).as_mut_ptr().cast::<T>();
    // SAFETY: the memory is page-aligned, large enough and not shared.
    unsafe {
        place.write(T::default());
        &*place
    }
}

fn address_of<T>(value: &T) -> usize {
    std::ptr::from_ref(value).expose_provenance()
}

static RUNTIME_CALLS: AtomicUsize = AtomicUsize::new(0);

static STUBS: LazyLock<SharedStubs> = LazyLock::new(|| {
    extern "C" fn count(_: *const Thread, _: u64, _: u64, _: u64) -> u64 {
        RUNTIME_CALLS.fetch_add(1, Relaxed) as u64
    }
    let memory = low_memory(1 << 16);
    let (bytes, stubs) =
        rung_masm::stubs::generate(memory.as_ptr() as u32, Cpu::default(), &[count; RuntimeCall::ALL.len()]);
    memory[..bytes.len()].copy_from_slice(&bytes);
    stubs
});

/// Code that takes a thread, `rsi` and `rdx`, and gives `rax`, or `None` if it goes to the label.
fn function(emit: impl FnOnce(&mut Masm, Label)) -> impl Fn(&Thread, usize, usize) -> Option<usize> {
    let mut masm = Masm::new(Cpu::default());
    let slow = masm.label();
    masm.push(THREAD);
    masm.copy(THREAD, RDI);
    emit(&mut masm, slow);
    masm.pop(THREAD);
    masm.ret();
    masm.bind(slow);
    masm.mov(S64, RAX, -1);
    masm.pop(THREAD);
    masm.ret();
    let code = masm.finish();
    let memory = low_memory(code.len());
    code.write_to(memory, memory.as_ptr() as u32);
    // SAFETY: the code follows the C convention; each test passes the addresses that its code expects.
    let entry: extern "C" fn(&Thread, usize, usize) -> usize = unsafe { std::mem::transmute(memory.as_ptr()) };
    move |thread, first, second| Some(entry(thread, first, second)).filter(|&result| result != usize::MAX)
}

#[test]
fn copies_of_every_length_and_overlap_match_copy_within() {
    // SAFETY: the stub's registers are the C convention's, and it changes none that the convention keeps.
    let copy: extern "C" fn(*mut u8, *const u8, usize) = unsafe { std::mem::transmute(STUBS.copy_memory as usize) };
    let pattern: Vec<u8> = (0..1000u32).map(|index| (index % 251) as u8).collect();
    for length in 0..300 {
        for to in [0, 236, 285, 299, 300, 301, 317, 364, 650] {
            let (mut expected, mut found) = (pattern.clone(), pattern.clone());
            expected.copy_within(300..300 + length, to);
            let start = found.as_mut_ptr();
            copy(start.wrapping_add(to), start.wrapping_add(300), length);
            assert_eq!(found, expected, "{length} bytes to {to}");
        }
    }
}

#[test]
fn arrays_are_zeroed_to_their_end_and_no_further() {
    for shift in 0..=3 {
        let allocate = function(|masm, slow| masm.allocate_array(RAX, 0x1234, RSI, Some(shift), [RCX, RDX], slow));
        for length in 0..40 {
            let (mut buffer, thread, bytes) = ([0x55u8; 400], Thread::default(), array_bytes(length, shift));
            let start = buffer.as_mut_ptr().expose_provenance();
            thread.tlab_top.set(start);
            thread.tlab_end.set(start + bytes);
            assert_eq!(allocate(&thread, usize::MAX, 0), None, "a negative length");
            assert_eq!(allocate(&thread, 7 << 32 | length, 0), Some(start));
            assert_eq!(allocate(&thread, 0, 0), None, "the buffer is full");
            let mut expected = [0x55u8; 400];
            expected[..bytes].fill(0);
            (expected[0], expected[1], expected[8]) = (0x34, 0x12, length as u8);
            assert_eq!(buffer, expected);
        }
    }
}

#[test]
fn locks_nest_until_the_stack_is_full_and_leave_the_rest_to_the_runtime() {
    let lock = function(|masm, slow| masm.lock_object(RSI, [RCX, RDX], slow));
    let unlock = function(|masm, slow| masm.unlock_object(RSI, [RCX, RDX], slow));
    let (thread, other_thread) = (Thread::default(), Thread::default());
    let (object, hash) = (Cell::default(), 0x1200);
    object.second.store(hash, Relaxed);
    for _ in 0..LOCK_STACK_CAPACITY {
        assert!(lock(&thread, address_of(&object), 0).is_some());
    }
    assert_eq!(lock(&thread, address_of(&object), 0), None);
    assert_eq!(lock(&other_thread, address_of(&object), 0), None);
    assert_eq!(unlock(&other_thread, address_of(&object), 0), None);
    for _ in 0..LOCK_STACK_CAPACITY {
        assert_eq!(object.second.load(Relaxed), hash | FAST_LOCKED);
        assert!(unlock(&thread, address_of(&object), 0).is_some());
    }
    assert_eq!((object.second.load(Relaxed), thread.lock_count.get()), (hash, 0));
    object.second.store(INFLATED, Relaxed);
    assert_eq!(lock(&thread, address_of(&object), 0), None);

    let (word, index) = (std::cell::Cell::new(0), rung_abi::thread::MonitorCache::index_of(address_of(&object)));
    for thread in [&thread, &other_thread] {
        thread.monitors.objects[index].set(address_of(&object));
        thread.monitors.words[index].set(address_of(&word));
    }
    assert!(lock(&thread, address_of(&object), 0).is_some());
    assert_eq!(word.get(), address_of(&thread));
    assert_eq!([lock(&other_thread, address_of(&object), 0), unlock(&other_thread, address_of(&object), 0)], [None; 2]);
    assert!(unlock(&thread, address_of(&object), 0).is_some());
    assert_eq!(word.get(), 0);
}

#[test]
fn a_type_cell_counts_its_first_class_then_rows_then_others() {
    let (cell, table) = (low_value::<Cell>(), low_value::<TypeTable>());
    let profile = function(|masm, _| {
        masm.profile_class(&STUBS, Mem::absolute(address_of(cell) as u32), RSI);
        masm.copy(RAX, RSI);
    });
    let count = |class| assert_eq!(profile(&Thread::default(), class, 0), Some(class));
    let contents = |cell: &Cell| (cell.first.load(Relaxed), cell.second.load(Relaxed));
    [8, 8, 16].into_iter().for_each(count);
    assert_eq!((contents(cell), RUNTIME_CALLS.load(Relaxed)), ((8, 2), 1));

    cell.first.store(address_of(table) as u32 | POLYMORPHIC, Relaxed);
    (1..=TABLE_ROWS + 2).chain([TABLE_ROWS]).for_each(|row| count(8 * row));
    assert_eq!([&table.rows[0], &table.rows[TABLE_ROWS - 1]].map(contents), [(8, 1), (8 * TABLE_ROWS as u32, 2)]);
    assert_eq!(table.others.load(Relaxed), 2);
}

#[test]
fn pow_follows_java_where_c_differs() {
    let pow = math::function(MathFunction::Pow);
    assert!([pow(1.0, f64::NAN), pow(1.0, f64::INFINITY), pow(-1.0, f64::NEG_INFINITY)].iter().all(|it| it.is_nan()));
    assert_eq!([pow(f64::NAN, 0.0), pow(-3.0, 2.0), pow(2.0, -2.0)], [1.0, 9.0, 0.25]);
}
