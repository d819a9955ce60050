//! What Java programs rely on: the rules of references, the use of all of the heap, and the order of objects.

mod support;

use rung_abi::class::Shape::{self, FinalReference, PhantomReference, SoftReference, WeakReference};
use rung_events::GcCause::{Allocation, LastResort, Requested};
use rung_events::GcKind;
use rung_heap::{Heap, HeapConfig};
use support::*;

fn vm(max_mib: usize, verify: bool) -> Vm {
    Vm::new(HeapConfig { max_bytes: Some(max_mib * MIB), verify, ..HeapConfig::default() })
}

/// Roots one reference of each shape to the same new object, with the id 100 + its index.
fn refer(vm: &mut Vm, shapes: &[Shape], old: bool) {
    let target = vm.try_make(Kind::Node, 1, false).unwrap();
    vm.roots.weak.push(target);
    for (index, &shape) in shapes.iter().enumerate() {
        let reference = vm.try_make(Kind::Reference(shape), 100 + index as u32, old).unwrap();
        store(reference, REFERENT, target);
        vm.roots.strong.push(reference);
    }
}

fn take_pending(vm: &Vm) -> Vec<u32> {
    let (mut ids, mut reference) = (Vec::new(), vm.heap.take_pending_references());
    while reference != 0 {
        ids.push(word(reference, ID));
        reference = load(reference, DISCOVERED);
    }
    ids.sort();
    ids
}

fn referents(vm: &Vm) -> Vec<bool> {
    vm.roots.strong.iter().map(|&reference| load(reference, REFERENT) != 0).collect()
}

#[test]
fn weak_then_final_then_phantom() {
    for (cause, old) in [(Allocation, false), (Allocation, true), (Requested, false)] {
        let mut vm = vm(16, true);
        refer(&mut vm, &[WeakReference, FinalReference, PhantomReference], old);
        vm.collect(cause, 0, false);
        assert_eq!((take_pending(&vm), referents(&vm)), (vec![100, 101], vec![false, true, true]));
        assert_eq!(word(vm.roots.weak[0], ID), 1);

        // Until its finalizer has run, the object stays, and is not reported again.
        vm.collect(cause, 0, false);
        assert_eq!((take_pending(&vm), referents(&vm)), (vec![], vec![false, true, true]));

        store(vm.roots.strong[1], REFERENT, 0);
        vm.collect(cause, 0, false);
        assert_eq!((take_pending(&vm), referents(&vm)), (vec![102], vec![false; 3]));
        assert_eq!(vm.roots.weak, [0]);
    }
}

#[test]
fn soft_references_last_until_they_are_stale_or_memory_is_short() {
    for cause in [Requested, LastResort] {
        let mut vm = vm(16, true);
        refer(&mut vm, &[SoftReference, WeakReference], false);
        vm.collect(Requested, 0, false);
        vm.now_ms = if cause == Requested { 60_000 } else { 0 };
        vm.collect(Allocation, 0, false);
        assert_eq!((take_pending(&vm), referents(&vm)), (vec![], vec![true, true]));
        vm.collect(cause, 0, false);
        assert!(vm.heap.has_pending_references());
        assert_eq!((take_pending(&vm), referents(&vm)), (vec![100, 101], vec![false, false]));
    }
}

/// Grows a list in root 0 until the heap is exhausted, and returns its length.
fn fill(vm: &mut Vm) -> usize {
    vm.roots.strong = vec![0];
    let mut length = 0;
    while let Some(node) = vm.try_make(Kind::Node, 0, false) {
        store(node, 8, vm.roots.strong[0]);
        vm.roots.strong[0] = node;
        length += 1;
    }
    length
}

#[test]
fn one_long_list_can_fill_the_heap_and_be_dropped() {
    let mut vm = vm(64, false);
    for _ in 0..2 {
        let bytes = fill(&mut vm) * Kind::Node.bytes();
        assert!((62 * MIB..=64 * MIB).contains(&bytes), "{bytes}");
        assert_eq!(vm.events.last().unwrap().cause, LastResort);
        assert!(vm.try_make(Kind::Bytes(10_000), 0, false).is_some(), "the handler needs room");
        assert!(vm.heap.used_bytes() <= vm.heap.committed_bytes() && vm.heap.committed_bytes() <= 64 * MIB);
    }
    assert!(vm.count(GcKind::Full) < 25);
    vm.roots.strong.clear();
    assert!(vm.try_make(Kind::Bytes(63 * MIB), 0, false).is_some());
    assert!(vm.try_make(Kind::Bytes(64 * MIB), 0, false).is_none());
}

#[test]
fn a_full_collection_keeps_allocation_order() {
    let mut vm = vm(16, true);
    for id in 0..1000 {
        let object = vm.try_make(Kind::Bytes(id), id as u32, false).unwrap();
        vm.roots.strong.extend((id % 3 != 0).then_some(object));
    }
    vm.roots.strong.reverse();
    vm.collect(Requested, 0, false);
    for pair in vm.roots.strong.windows(2) {
        assert_eq!(pair[1] + Kind::Bytes(word(pair[1], ID) as usize).bytes(), pair[0]);
    }
}

#[test]
fn a_thread_knows_how_much_it_allocated() {
    let mut vm = vm(64, false);
    let kinds = [Kind::Node, Kind::Bytes(5000), Kind::Objects(100)].repeat(100);
    for &kind in &kinds {
        vm.try_make(kind, 0, false).unwrap();
    }
    vm.collect(Allocation, 0, false);
    assert_eq!(Heap::allocated_by(&vm.thread), kinds.iter().map(|kind| kind.bytes()).sum());
}

#[test]
fn freed_pages_go_back_to_the_system() {
    let mut vm = vm(256, false);
    let array = vm.try_make(Kind::Bytes(64 * MIB), 0, false).unwrap();
    let resident_pages = || {
        let mut pages = vec![0u8; 64 * MIB / 4096];
        // SAFETY: the range is mapped and page-aligned, and `pages` has a byte for each page.
        assert_eq!(unsafe { libc::mincore(array as _, 64 * MIB, pages.as_mut_ptr()) }, 0);
        pages.iter().filter(|&&page| page & 1 != 0).count()
    };
    assert_eq!(resident_pages(), 64 * MIB / 4096);
    vm.collect(Requested, 0, false);
    assert_eq!(resident_pages(), 0);
}

#[test]
fn a_static_field_keeps_a_young_object() {
    let mut vm = vm(16, true);
    let mirror = vm.try_make(Kind::Mirror, 0, true).unwrap();
    vm.collect(Allocation, 0, false);
    store(mirror, 40, vm.try_make(Kind::Node, 7, false).unwrap());
    for _ in 0..8 {
        vm.collect(Allocation, 0, false);
        assert_eq!(word(load(mirror, 40), ID), 7);
    }
}
