//! What comes into play only with many survivors or a large old space: helper threads, and guarded cards.

#[expect(dead_code, reason = "only nodes and arrays are made here")]
mod support;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rung_events::GcCause::{Allocation, Requested};
use rung_heap::HeapConfig;
use support::*;

/// Every node is in two old arrays and is its neighbour's child, so workers keep meeting at the same objects.
#[test]
fn objects_that_workers_race_for_are_copied_once() {
    const NODES: usize = 100_000;
    let config = HeapConfig { max_bytes: Some(512 * MIB), initial_bytes: Some(256 * MIB), verify: true, stress: false };
    let mut vm = Vm::new(config);
    let arrays = [(); 2].map(|()| vm.try_make(Kind::Objects(NODES), 0, true).unwrap());
    let element = |index: usize| 16 + 4 * index;
    for round in 0..8 {
        for index in 0..NODES {
            let kind = if index % 500 == 0 { Kind::Objects(1000) } else { Kind::Node };
            let node = vm.try_make(kind, (round + index) as u32, false).unwrap();
            store(node, 16, if index % 16 == 0 { 0 } else { load(arrays[0], element(index - 1)) });
            arrays.iter().for_each(|&array| store(array, element(index), node));
        }
        // With more collections between rounds, the nodes get old enough to be promoted.
        (0..=round % 3 * 2).for_each(|_| _ = vm.collect(Allocation, 0, false));
        for index in 0..NODES {
            let node = load(arrays[0], element(index));
            assert_eq!((word(node, ID), load(arrays[1], element(index))), ((round + index) as u32, node));
            assert_eq!(load(node, 16), if index % 16 == 0 { 0 } else { load(arrays[0], element(index - 1)) });
        }
    }
}

#[test]
fn a_store_behind_a_guarded_card_is_remembered() {
    static FAULTS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn on_fault(_: i32, info: &libc::siginfo_t) {
        // SAFETY: the signal is a fault, so it has an address.
        assert!(rung_heap::open_guarded_cards(unsafe { info.si_addr() } as usize));
        FAULTS.fetch_add(1, Relaxed);
    }

    let mut vm = Vm::new(HeapConfig { max_bytes: Some(256 * MIB), ..HeapConfig::default() });
    // SAFETY: a zeroed `sigaction` is valid, and the handler opens guarded cards.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
        vm.heap.guard_quiet_cards();
    }
    let array = vm.try_make(Kind::Objects(16 * MIB), 0, true).unwrap();
    vm.roots.strong.push(array);
    for round in 1..4 {
        (0..40).for_each(|_| _ = vm.collect(Allocation, 0, false));
        for offset in [20 * MIB, 20 * MIB + 4] {
            store(array, offset, vm.try_make(Kind::Node, round, false).unwrap());
        }
        assert_eq!(FAULTS.load(Relaxed), round as usize);
        let young = load(array, 20 * MIB);
        vm.collect(if round == 2 { Requested } else { Allocation }, 0, false);
        assert_ne!(load(array, 20 * MIB), young);
        assert_eq!(word(load(array, 20 * MIB), ID), round);
    }
}
