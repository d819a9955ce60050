//! Planted faults, which `--verify heap` must catch.

#[expect(dead_code, reason = "only nodes and arrays are made here")]
mod support;

use std::os::fd::AsRawFd;

use rung_events::GcCause::{Allocation, Requested};
use rung_heap::HeapConfig;
use support::*;

fn vm() -> Vm {
    Vm::new(HeapConfig { max_bytes: Some(16 * MIB), verify: true, ..HeapConfig::default() })
}

/// An old object that earlier checks have seen, on a clean card.
fn settled(vm: &mut Vm, kind: Kind) -> usize {
    let object = vm.try_make(kind, 0, true).unwrap();
    vm.try_make(Kind::Bytes(1000), 0, true).unwrap();
    (0..3).for_each(|_| _ = vm.collect(Allocation, 0, false));
    object
}

fn is_readable(address: usize) -> bool {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: the kernel reports an address that it cannot read.
    unsafe { libc::write(writer.as_raw_fd(), address as _, 1) == 1 }
}

#[test]
fn vacated_space_is_unreadable() {
    let mut vm = vm();
    for round in 0..40 {
        // A different amount each time takes eden round its ring.
        (0..round * 3).for_each(|_| _ = vm.try_make(Kind::Bytes(30_000), 0, false));
        let array = vm.try_make(Kind::Bytes(10_000), 0, false).unwrap();
        vm.roots.strong = vec![array];
        for cause in [Allocation, Allocation, Requested] {
            let stale = vm.roots.strong[0];
            vm.collect(cause, 0, false);
            vm.try_make(Kind::Node, 0, false).unwrap();
            assert!(is_readable(vm.roots.strong[0] + 9000) && !is_readable(stale + 9000), "{round} {cause:?}");
        }
        let stale = vm.roots.strong.pop().unwrap();
        vm.collect(Requested, 0, false);
        assert!(!is_readable(stale + 9000));
    }
}

#[test]
#[should_panic(expected = "is young, but the card is clean")]
fn a_missing_card_mark() {
    let mut vm = vm();
    let holder = settled(&mut vm, Kind::Node);
    set_word(holder, 8, (vm.try_make(Kind::Node, 0, false).unwrap() >> 3) as u32);
    vm.collect(Allocation, 0, false);
}

#[test]
#[should_panic(expected = "is no address of an object")]
fn a_stale_reference_though_another_object_was_made_since() {
    let mut vm = vm();
    let holder = settled(&mut vm, Kind::Node);
    let stale = vm.try_make(Kind::Node, 0, false).unwrap();
    vm.collect(Allocation, 0, false);
    vm.try_make(Kind::Node, 0, false).unwrap();
    store(holder, 8, stale);
    vm.collect(Allocation, 0, false);
}

#[test]
#[should_panic(expected = "is inside an object")]
fn a_weak_root_into_an_object() {
    let mut vm = vm();
    let object = settled(&mut vm, Kind::Node);
    vm.roots.weak.push(object + 8);
    vm.collect(Allocation, 0, false);
}

#[test]
#[should_panic(expected = "has changed its size")]
fn an_overwritten_length() {
    let mut vm = vm();
    let array = settled(&mut vm, Kind::Bytes(100));
    set_word(array, 8, 50);
    vm.collect(Allocation, 0, false);
}
