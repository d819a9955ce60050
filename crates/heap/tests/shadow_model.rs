//! A seeded random mutator, whose graph is kept both in the heap and in plain Rust, and compared.

mod support;

use std::collections::HashMap;

use rung_abi::RootSlot;
use rung_abi::class::Shape;
use rung_events::{GcCause, GcKind};
use rung_heap::{HeapConfig, Strength};
use support::*;

const ROOTS: usize = 64;

struct Mutator {
    vm: Vm,
    random: u64,
    /// By id, which is also the index of a weak root: the kind, and the ids that its slots name. Id 0 is null.
    objects: Vec<(Kind, HashMap<usize, u32>)>,
    strong: Vec<u32>,
    table: Vec<(RootSlot, u32)>,
}

fn id_of(object: usize) -> u32 {
    if object == 0 { 0 } else { word(object, ID) }
}

/// The hash and lock bits that an object is given, and must keep.
fn status_of(id: u32) -> u32 {
    (id << 8) | (id % 3)
}

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random >> 33) as usize % bound
    }

    fn some_slot(&mut self, object: usize) -> Option<usize> {
        match self.objects[id_of(object) as usize].0 {
            Kind::Node => Some([8, 16, 20][self.below(3)]),
            Kind::Objects(length) if length > 0 => Some(16 + 4 * self.below(length)),
            Kind::Mirror => Some([16, 24, 28, 32, 36, 40][self.below(6)]),
            _ => None,
        }
    }

    fn some_object(&mut self) -> usize {
        let root = self.below(ROOTS);
        let mut object = self.vm.roots.strong[root];
        for _ in 0..self.below(12) {
            match self.some_slot(object).map(|slot| load(object, slot)) {
                Some(next) if next != 0 => object = next,
                _ => {}
            }
        }
        object
    }

    fn link(&mut self, target: usize) {
        let holder = self.some_object();
        if let Some(slot) = self.some_slot(holder) {
            store(holder, slot, target);
            self.objects[id_of(holder) as usize].1.insert(slot, id_of(target));
        }
    }

    fn step(&mut self) {
        let kind = match self.below(1000) {
            0 => Kind::Bytes(self.below(MIB / 2)),
            1 => Kind::Objects(self.below(MIB / 8)),
            2..100 => Kind::Bytes(self.below(700)),
            100..200 => Kind::Objects(self.below(40)),
            200..230 => Kind::Mirror,
            230..260 => Kind::Reference(Shape::WeakReference),
            _ => Kind::Node,
        };
        let (id, old) = (self.objects.len() as u32, self.below(50) == 0);
        let object = self.vm.try_make(kind, id, old).expect("the live data is small");
        set_word(object, 4, status_of(id));
        self.objects.push((kind, HashMap::new()));
        self.vm.roots.weak.push(object);
        if let Kind::Bytes(length @ 4..) = kind {
            set_word(object, 12 + length / 4 * 4, id);
        }
        // Like compiled code, this initializes without a barrier.
        let slots =
            [self.some_slot(object), self.some_slot(object), matches!(kind, Kind::Reference(_)).then_some(REFERENT)];
        for slot in slots.into_iter().flatten() {
            let target = self.some_object();
            set_word(object, slot, (target >> 3) as u32);
            self.objects[id as usize].1.insert(slot, id_of(target));
        }
        match self.below(100) {
            0..40 => self.link(object),
            40..50 => {
                let other = self.some_object();
                self.link(other);
            }
            50..54 if kind == Kind::Node => {
                let root = self.below(ROOTS);
                (self.vm.roots.strong[root], self.strong[root]) = (object, id);
            }
            54 => self.change_table(object),
            _ => {}
        }
    }

    fn change_table(&mut self, object: usize) {
        let (index, choice) = (self.below(self.table.len()), self.below(3));
        let (table, (slot, id)) = (self.vm.heap.roots(), &mut self.table[index]);
        *id = id_of(object);
        if choice == 0 {
            // SAFETY: the object is current.
            unsafe { table.set(*slot, object) };
        } else {
            table.remove(*slot);
            // SAFETY: the object is current.
            *slot = unsafe { table.add(object, if choice == 1 { Strength::Strong } else { Strength::Weak }) }.unwrap();
        }
    }

    /// What the model reaches must be intact; straight after a full collection, nothing else may be left.
    fn compare(&mut self, exact: bool) {
        let table = self.vm.heap.roots();
        let address_of = |id: u32| self.vm.roots.weak[id as usize];
        let mut work = self.strong.clone();
        assert_eq!(self.vm.roots.strong, Vec::from_iter(work.iter().map(|&id| address_of(id))));
        for &(slot, id) in &self.table {
            assert_eq!(table.get(slot), address_of(id));
            work.extend((table.strength(slot) == Strength::Strong).then_some(id));
        }
        let (mut reached, mut live_bytes) = (vec![false; self.objects.len()], 0);
        while let Some(id) = work.pop() {
            if id == 0 || std::mem::replace(&mut reached[id as usize], true) {
                continue;
            }
            let (object, (kind, slots)) = (address_of(id), &self.objects[id as usize]);
            assert_eq!((id_of(object), word(object, 4) & !0xf0), (id, status_of(id)));
            // SAFETY: the object is current.
            assert_eq!(unsafe { rung_heap::object_bytes(object) }, kind.bytes());
            live_bytes += kind.bytes();
            if let Kind::Bytes(length @ 4..) = kind {
                assert_eq!(word(object, 12 + length / 4 * 4), id);
            }
            for (&slot, &target) in slots {
                assert_eq!(load(object, slot), address_of(target), "slot {slot} of {kind:?} {id}");
                work.extend((!matches!(kind, Kind::Reference(_))).then_some(target));
            }
        }
        if exact {
            assert_eq!(self.vm.heap.used_bytes(), live_bytes);
            assert!(reached.iter().zip(&self.vm.roots.weak).all(|(&reached, &object)| reached == (object != 0)));
        }
    }

    fn handle_pending_references(&mut self) {
        let mut reference = self.vm.heap.take_pending_references();
        while reference != 0 {
            assert_eq!(load(reference, REFERENT), 0);
            let next = load(reference, DISCOVERED);
            store(reference, DISCOVERED, 0);
            reference = next;
        }
    }
}

fn run(seed: u64, steps: usize, config: HeapConfig) {
    let mut vm = Vm::new(config);
    (vm.roots.strong, vm.roots.weak) = (vec![0; ROOTS], vec![0]);
    // SAFETY: a slot may be null.
    let table = Vec::from_iter((0..32).map(|_| (unsafe { vm.heap.roots().add(0, Strength::Strong) }.unwrap(), 0)));
    let objects = vec![(Kind::Bytes(0), HashMap::new())];
    let mut mutator = Mutator { vm, random: seed, objects, strong: vec![0; ROOTS], table };
    for step in 1..=steps {
        let collections = mutator.vm.heap.collections();
        mutator.step();
        if mutator.vm.heap.collections() != collections {
            mutator.compare(false);
        }
        if step % (steps / 4) == 0 {
            mutator.handle_pending_references();
            mutator.vm.collect(GcCause::Requested, 0, false);
            mutator.compare(true);
        }
    }
    assert!(mutator.vm.count(GcKind::Young) >= 10, "the test should collect often");
}

#[test]
fn the_heap_matches_its_model() {
    for seed in 0..3 {
        run(seed, 100_000, HeapConfig { max_bytes: Some(6 * MIB), verify: true, ..HeapConfig::default() });
    }
}

#[test]
fn the_heap_matches_its_model_under_stress() {
    run(7, 8000, HeapConfig { max_bytes: Some(64 * MIB), stress: true, verify: true, ..HeapConfig::default() });
}
