//! Running a collection: stopping the world, and handing the heap its roots.

use std::cell::Cell;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use rung_abi::thread::RECURSIVE_LOCK;
use rung_events::{Activity, Event, GcCause, GcKind, Topic};
use rung_heap::{Marking, Request, Roots, Usage};

use crate::monitor::BusyMonitors;
use crate::profile::Doing;
use crate::stack::ReferenceMaps;
use crate::thread::Stopped;
use crate::unload::{self, Liveness, Permit};
use crate::{Handle, KnownField, Thread, ThreadState, Vm, vm};

static SOFT_CLOCK: KnownField<i64> = KnownField::new("java/lang/ref/SoftReference", "clock");

pub(crate) struct Collector {
    started: Instant,
    maps: Mutex<ReferenceMaps>,
    totals: Mutex<[GcTotals; 2]>,
    collected: Condvar,
    /// The most that eden, the survivors and the old space have held when a collection began.
    peaks: Mutex<[usize; 3]>,
    pending_gate: Mutex<()>,
    references_pending: Condvar,
}

/// The collections of one kind so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct GcTotals {
    pub count: u64,
    pub pause: std::time::Duration,
    pub last: Option<GcRecord>,
}

#[derive(Clone, Copy, Debug)]
pub struct GcRecord {
    pub cause: GcCause,
    pub ended: Instant,
    pub pause: std::time::Duration,
    pub before: Usage,
    pub after: Usage,
}

impl Default for Collector {
    fn default() -> Self {
        let (maps, totals, collected, peaks, pending_gate, references_pending) = Default::default();
        Self { started: Instant::now(), maps, totals, collected, peaks, pending_gate, references_pending }
    }
}

impl Vm {
    pub fn gc_totals(&self, kind: GcKind) -> GcTotals {
        self.collector.totals.lock()[kind as usize]
    }

    /// Waits, in a safe region, until the number of collections of either kind differs from `seen`.
    pub fn wait_for_collection(&self, seen: [u64; 2]) {
        let Collector { totals, collected, .. } = &self.collector;
        collected.wait_while(&mut totals.lock(), |totals| totals.map(|kind| kind.count) == seen);
    }

    /// The high-water marks of eden, the survivors and the old space, as of the last collection.
    pub fn heap_peaks(&self) -> &Mutex<[usize; 3]> {
        &self.collector.peaks
    }
}

struct AllRoots<'a> {
    world: &'a Stopped<'a>,
    maps: &'a mut ReferenceMaps,
    monitors: BusyMonitors,
    may_unload: bool,
    liveness: Option<Liveness>,
}

impl Roots for AllRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut usize)) {
        for thread in self.world.threads() {
            visit_thread(thread, visit);
            self.maps.visit_frames(self.world, thread, visit);
        }
        self.monitors.visit(visit);
    }

    /// The runtime's weak references are all in the root table.
    fn weak(&mut self, _: &mut dyn FnMut(&mut usize)) {}

    fn conditional(&mut self, marking: &mut dyn Marking, is_first: bool) {
        self.liveness.take_if(|_| is_first);
        self.liveness.get_or_insert_with(|| Liveness::start(self.world, self.may_unload, marking)).advance(marking);
    }
}

fn visit_thread(thread: &ThreadState, visit: &mut dyn FnMut(&mut usize)) {
    let mut visit_tagged = |cell: &Cell<usize>, tag: usize| {
        let mut object = cell.get() & !tag;
        visit(&mut object);
        cell.set(object | cell.get() & tag);
    };
    visit_tagged(&thread.abi.thread_object, 0);
    visit_tagged(&thread.abi.pending_exception, 0);
    visit_tagged(&thread.requests.exception, 0);
    thread.handles.for_each(|cell| visit_tagged(cell, 0));
    thread.abi.locks[1..=thread.abi.lock_count.get()].iter().for_each(|cell| visit_tagged(cell, RECURSIVE_LOCK));
}

impl Thread {
    /// `System.gc()`
    pub fn collect_garbage(&mut self) {
        self.collect_for(GcCause::Requested, 0, false);
    }

    /// All instances of a class and its subclasses. It collects first, which leaves the heap a gapless row of objects.
    pub fn find_instances(&mut self, class: &crate::Class) -> Vec<Handle> {
        if self.pins() != 0 {
            vm().fatal("cannot search the heap within a JNI critical section");
        }
        let _turn = self.wait_for_turn_to_collect();
        self.stop_the_world(|t, world| {
            t.collect(world, GcCause::Requested, 0, false, None);
            let old = vm().heap.old_objects();
            // SAFETY: each address in the row is where the object before it ends.
            let at = |address| old.contains(&address).then(|| unsafe { t.object_at(address) }).flatten();
            let objects = std::iter::successors(at(old.start), |object| at(object.address() + object.bytes()));
            objects.filter(|object| object.is_instance_of(class)).map(|object| t.handle(object)).collect()
        })
    }

    /// Collects until `bytes` are free, and returns them.
    pub(crate) fn collect_for(&mut self, cause: GcCause, bytes: usize, old: bool) -> Option<usize> {
        if self.pins() != 0 {
            return (bytes != 0).then(|| vm().heap.allocate_past_limit(bytes)).flatten();
        }
        // A collection that is only for room does not wait for the compilers, unless it has failed without unloading.
        if cause == GcCause::Allocation {
            let permit = Permit::if_free();
            let address = self.collect_with(cause, bytes, old, permit.as_ref());
            if address.is_some() || permit.is_some() {
                return address;
            }
        }
        let permit = Permit::wait_for(self);
        self.collect_with(cause, bytes, old, Some(&permit))
    }

    fn collect_with(&mut self, cause: GcCause, bytes: usize, old: bool, permit: Option<&Permit>) -> Option<usize> {
        let heap = &vm().heap;
        let collections_before = heap.collections();
        let _turn = self.wait_for_turn_to_collect();
        // Threads run out of room together; the first one's collection serves the rest.
        if cause == GcCause::Allocation && heap.collections() != collections_before {
            let address = if old { heap.allocate_old(bytes) } else { heap.allocate(&self.abi, bytes) };
            if address.is_some() {
                return address;
            }
        }
        self.stop_the_world(|t, world| t.collect(world, cause, bytes, old, permit))
    }

    fn collect(
        &mut self,
        world: &Stopped<'_>,
        cause: GcCause,
        bytes: usize,
        old: bool,
        permit: Option<&Permit>,
    ) -> Option<usize> {
        let Vm { heap, collector, monitors, events, profiler, .. } = vm();
        let collecting = Doing::start(Activity::Collector);
        let now_ms = collector.started.elapsed().as_millis() as i64;
        world.threads().for_each(|thread| heap.retire_buffer(&thread.abi));
        let before = heap.usage();
        for (peak, space) in collector.peaks.lock().iter_mut().zip([before.eden, before.survivor, before.old]) {
            *peak = space.used.max(*peak);
        }
        let mut maps = collector.maps.lock();
        let mut roots = AllRoots {
            world,
            maps: &mut maps,
            monitors: monitors.take_busy(self, world),
            may_unload: permit.is_some(),
            liveness: None,
        };
        // SAFETY: the world is stopped, every buffer is retired, and `&mut self` rules out raw references here.
        let collection = unsafe { heap.collect(Request { cause, bytes, old, now_ms }, &mut roots) };
        monitors.put_back(roots.monitors);
        if let Some(permit) = permit.filter(|_| roots.liveness.is_some()) {
            *maps = ReferenceMaps::default();
            unload::unload(world, permit);
        }
        if let Some(class) = vm().boot_loader.find_loaded(b"java/lang/ref/SoftReference") {
            SOFT_CLOCK.set(class.mirror(self), now_ms);
        }
        if heap.has_pending_references() {
            let _gate = collector.pending_gate.lock();
            collector.references_pending.notify_all();
        }
        drop(collecting);
        profiler.collected(self, world, &collection.events);
        for event in collection.events {
            let totals = &mut collector.totals.lock()[event.kind as usize];
            let last =
                GcRecord { cause: event.cause, ended: Instant::now(), pause: event.pause, before, after: heap.usage() };
            *totals = GcTotals { count: totals.count + 1, pause: totals.pause + event.pause, last: Some(last) };
            collector.collected.notify_all();
            if events.wants(Topic::Gc) {
                events.emit(Event::Gc(event));
            }
        }
        collection.allocated
    }

    /// Blocks until the collector has cleared a reference that is to be queued.
    pub fn wait_for_pending_references(&mut self) {
        let Vm { heap, collector, .. } = vm();
        let none_yet = |(): &mut ()| !heap.has_pending_references();
        self.blocking(|| collector.references_pending.wait_while(&mut collector.pending_gate.lock(), none_yet));
    }

    /// The head of the cleared references, which are chained through `discovered`.
    pub fn take_pending_references(&self) -> Option<Handle> {
        // SAFETY: the heap keeps the list's head current.
        self.handle_of(unsafe { self.object_at(vm().heap.take_pending_references()) })
    }
}
