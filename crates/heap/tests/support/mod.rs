//! A tiny VM for the heap to serve: a few classes, one thread, and two lists of roots.

use std::sync::{Mutex, MutexGuard, OnceLock};

use rung_abi::class::{Class, ReferenceRun, Shape};
use rung_abi::memory_map::METADATA;
use rung_abi::object::array_bytes;
use rung_abi::thread::Thread;
use rung_events::{Gc, GcCause, GcKind};
use rung_heap::{Heap, HeapConfig, ReferenceLayout, Request, Roots};

pub const MIB: usize = 1 << 20;
/// Every kind keeps a number that tells it from other objects here.
pub const ID: usize = 12;
pub const REFERENT: usize = 16;
pub const NEXT: usize = 20;
pub const DISCOVERED: usize = 24;
pub const TIMESTAMP: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// References at 8, 16 and 20.
    Node,
    Bytes(usize),
    Objects(usize),
    /// One reference at 16, and static ones at 24 to 40.
    Mirror,
    Reference(Shape),
}

impl Kind {
    pub fn bytes(self) -> usize {
        match self {
            Self::Node => 24,
            Self::Bytes(length) => array_bytes(length, 0),
            Self::Objects(length) => array_bytes(length, 2),
            Self::Mirror => 48,
            Self::Reference(_) => 40,
        }
    }

    fn class(self) -> u32 {
        static CLASSES: OnceLock<&[Class]> = OnceLock::new();
        let shape = match self {
            Self::Node => Shape::Plain,
            Self::Bytes(_) => Shape::PrimitiveArray,
            Self::Objects(_) => Shape::ReferenceArray,
            Self::Mirror => Shape::Mirror,
            Self::Reference(shape) => shape,
        };
        CLASSES.get_or_init(make_classes).iter().find(|class| class.shape == shape).unwrap().this
    }
}

fn make_classes() -> &'static [Class] {
    const fn run(offset: u32, count: u32) -> ReferenceRun {
        ReferenceRun { offset, count }
    }
    let class = |shape, instance_bytes, references| Class { shape, instance_bytes, references, ..Class::default() };
    let reference = |shape| class(shape, 40, const { &[run(NEXT as u32, 2)] });
    let mut classes = [
        Class {
            mirror_bytes: 48,
            static_references: run(24, 5),
            ..class(Shape::Plain, 24, const { &[run(8, 1), run(16, 2)] })
        },
        class(Shape::PrimitiveArray, 0, &[]),
        Class { element_shift: 2, ..class(Shape::ReferenceArray, 0, &[]) },
        class(Shape::Mirror, 24, const { &[run(16, 1)] }),
        reference(Shape::SoftReference),
        reference(Shape::WeakReference),
        reference(Shape::FinalReference),
        reference(Shape::PhantomReference),
    ];
    for (index, class) in classes.iter_mut().enumerate() {
        class.this = (METADATA.start + index * size_of::<Class>()) as u32;
    }
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the mapping is new, large enough, and never unmapped.
    unsafe {
        let memory = libc::mmap(METADATA.start as _, 4096, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        assert_eq!(memory as usize, METADATA.start);
        let memory = memory.cast::<[Class; 8]>();
        memory.write(classes);
        &*memory
    }
}

pub fn word(object: usize, offset: usize) -> u32 {
    // SAFETY: tests pass fields of current objects.
    unsafe { *((object + offset) as *const u32) }
}

pub fn set_word(object: usize, offset: usize, value: u32) {
    // SAFETY: as in `word`.
    unsafe { *((object + offset) as *mut u32) = value }
}

pub fn load(object: usize, offset: usize) -> usize {
    (word(object, offset) as usize) << 3
}

pub fn store(object: usize, offset: usize, target: usize) {
    set_word(object, offset, (target >> 3) as u32);
    // SAFETY: as in `word`.
    unsafe { rung_heap::mark_card(object + offset) };
}

#[derive(Default)]
pub struct Slots {
    pub strong: Vec<usize>,
    pub weak: Vec<usize>,
}

impl Roots for Slots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut usize)) {
        self.strong.iter_mut().for_each(visit);
    }

    fn weak(&mut self, update: &mut dyn FnMut(&mut usize)) {
        self.weak.iter_mut().for_each(update);
    }
}

pub struct Vm {
    pub heap: Heap,
    pub thread: Thread,
    pub roots: Slots,
    pub events: Vec<Gc>,
    pub now_ms: i64,
    /// The heap has a fixed address, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Vm {
    pub fn new(config: HeapConfig) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let heap = Heap::new(config).unwrap();
        let [referent, next, discovered, soft_timestamp] = [REFERENT, NEXT, DISCOVERED, TIMESTAMP].map(|at| at as u32);
        heap.set_reference_layout(ReferenceLayout { referent, next, discovered, soft_timestamp });
        Self { heap, thread: Thread::default(), roots: Slots::default(), events: Vec::new(), now_ms: 0, _turn }
    }

    pub fn collect(&mut self, cause: GcCause, bytes: usize, old: bool) -> Option<usize> {
        self.heap.retire_buffer(&self.thread);
        // SAFETY: tests keep their objects in `roots` across this call.
        let collection =
            unsafe { self.heap.collect(Request { cause, bytes, old, now_ms: self.now_ms }, &mut self.roots) };
        self.events.extend(collection.events);
        collection.allocated
    }

    pub fn count(&self, kind: GcKind) -> usize {
        self.events.iter().filter(|event| event.kind == kind).count()
    }

    pub fn try_make(&mut self, kind: Kind, id: u32, old: bool) -> Option<usize> {
        let bytes = kind.bytes();
        let object = if old { self.heap.allocate_old(bytes) } else { self.heap.allocate(&self.thread, bytes) };
        let object = object.or_else(|| self.collect(GcCause::Allocation, bytes, old))?;
        // SAFETY: the memory was just allocated.
        unsafe { (object as *mut u8).write_bytes(0, bytes) };
        set_word(object, 0, kind.class());
        set_word(object, ID, id);
        match kind {
            Kind::Bytes(length) | Kind::Objects(length) => set_word(object, 8, length as u32),
            Kind::Mirror => set_word(object, 8, Kind::Node.class()),
            _ => {}
        }
        Some(object)
    }
}
