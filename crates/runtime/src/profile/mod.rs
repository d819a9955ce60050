//! The profilers: where the time goes, where the bytes come from, and what holds them.
//!
//! They turn addresses into names as they go, and always before code or classes are freed. When the program ends, one
//! event tells of all that they found.

mod heap;
mod stacks;
mod time;

use std::cell::Cell;
use std::ops::Range;

use parking_lot::Mutex;
use rung_events::{Activity, Assembly, ClassPattern, Event, Gc, Profiles};

use self::heap::HeapWatcher;
use self::stacks::Stacks;
use self::time::TimeSampler;
use crate::code::CompiledCode;
use crate::thread::Stopped;
use crate::unload::Permit;
use crate::{Class, Handle, JResult, Method, Thread, vm};

#[derive(Clone, Debug, Default)]
pub struct ProfileOptions {
    pub time: bool,
    pub allocations: bool,
    pub layouts: Vec<ClassPattern>,
}

/// A place in a method, and how it is being run. It is good until classes are next unloaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Activation {
    pub method: &'static Method,
    pub bci: Option<u16>,
    /// `None` for a native method.
    pub tier: Option<u8>,
    pub is_inlined: bool,
}

impl Activation {
    pub fn native(method: &'static Method) -> Self {
        Self { method, bci: None, tier: None, is_inlined: false }
    }
}

pub struct Profiler {
    time: Option<TimeSampler>,
    heap: Option<HeapWatcher>,
    /// Never held across a safepoint.
    stacks: Mutex<Stacks>,
    has_reported: Mutex<bool>,
}

thread_local!(static ACTIVITY: Cell<Option<Activity>> = const { Cell::new(None) });

/// While it lives, this thread's time counts as the collector's or a compiler's.
pub struct Doing(Option<Activity>);

impl Doing {
    pub fn start(activity: Activity) -> Self {
        Self(ACTIVITY.replace(Some(activity)))
    }
}

impl Drop for Doing {
    fn drop(&mut self) {
        ACTIVITY.set(self.0);
    }
}

impl Profiler {
    pub(crate) fn new(ProfileOptions { time, allocations, layouts }: ProfileOptions) -> Self {
        let heap = (allocations || !layouts.is_empty()).then(|| HeapWatcher::new(allocations, layouts));
        Self { time: time.then(TimeSampler::new), heap, stacks: Mutex::default(), has_reported: Mutex::default() }
    }

    /// Called once the handlers of faults are in place.
    pub(crate) fn start(&'static self) -> std::io::Result<()> {
        self.time.as_ref().map_or(Ok(()), TimeSampler::start)
    }

    /// Whether compilers have to say what each instruction is for.
    pub fn samples_time(&self) -> bool {
        self.time.is_some()
    }

    /// Has the samples in this code counted by instruction.
    pub fn watch_code(&self, code: &CompiledCode, assembly: &Assembly) {
        self.time.iter().for_each(|time| time.watch_code(code, assembly));
    }

    pub(crate) fn thread_attached(&self, stack: Range<usize>) {
        self.time.iter().for_each(|time| time.follow_this_thread(stack.clone()));
    }

    pub(crate) fn thread_detaching(&self) {
        self.time.iter().for_each(TimeSampler::leave_this_thread);
    }

    /// Wraps each allocation that Rust makes, which includes the slow path of generated code.
    #[inline]
    pub(crate) fn allocation(
        &self,
        t: &mut Thread,
        bytes: usize,
        allocate: impl FnOnce(&mut Thread) -> JResult<Handle>,
    ) -> JResult<Handle> {
        match self.heap.as_ref().and_then(|heap| heap.sampler.as_ref()) {
            Some(sampler) => sampler.watch(t, bytes, allocate),
            None => allocate(t),
        }
    }

    /// Called in the pause, when the collections are over.
    pub(crate) fn collected(&self, t: &Thread, world: &Stopped<'_>, collections: &[Gc]) {
        self.heap.iter().for_each(|heap| heap.collected(t, world, collections));
    }

    /// Called in a pause that frees code, and perhaps classes after that.
    pub(crate) fn before_freeing(&self, _: &Stopped<'_>, _: &Permit) {
        self.time.iter().for_each(TimeSampler::name_samples);
        self.stacks.lock().forget_addresses();
    }

    fn report(&self, t: &mut Thread) -> Profiles {
        let time = self.time.as_ref().map(|time| t.blocking(|| time.finish()));
        let (allocations, layouts) = self.heap.as_ref().map(|heap| heap.finish(t)).unwrap_or_default();
        Profiles { frames: self.stacks.lock().frames(), time, allocations, layouts }
    }
}

impl Thread {
    /// Ends the process as a program does, with the reports that were asked for.
    pub fn exit(&mut self, status: i32) -> ! {
        let profiler = &vm().profiler;
        if profiler.time.is_some() || profiler.heap.is_some() {
            // A second thread that exits waits here, so that it cannot cut the reports short.
            let mut has_reported = self.blocking(|| profiler.has_reported.lock());
            if !std::mem::replace(&mut *has_reported, true) {
                let profiles = profiler.report(self);
                vm().events.emit(Event::Profiles(Box::new(profiles)));
            }
        }
        vm().exit(status)
    }
}

/// As source code spells it: `java.lang.String[]`.
fn type_name(class: &Class) -> String {
    class.element().map_or_else(|| class.to_string(), |element| type_name(element) + "[]")
}
