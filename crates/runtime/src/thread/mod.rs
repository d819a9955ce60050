//! Threads: their state, attaching and detaching, and moving between running and safe.

mod parker;
mod requests;
mod signal_stack;
pub(crate) mod spin;
mod world;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use parker::status;
pub use world::{Stopped, World};

use crate::handle::HandleStack;
use crate::link::SelectionFailure;
use crate::monitor::Place;
use crate::stack::Anchor;
use crate::statistics::ThreadStatistics;
use crate::{JResult, Obj, vm};

/// Stack kept below Java's limit, for Rust, native libraries and deoptimization.
const RESERVED_STACK_BYTES: usize = 256 << 10;

/// All that the VM knows of one thread. Other threads may hold it, but only to wake or stop the thread.
#[repr(C)]
#[derive(Default)]
pub struct ThreadState {
    pub(crate) abi: rung_abi::thread::Thread,
    /// The thread touches no object, so the world can stop without it.
    is_safe: AtomicBool,
    /// What `abi.stack_limit` is while no safepoint is wanted.
    stack_limit: usize,
    pub(crate) parker: parker::Parker,
    pub(crate) requests: requests::Requests,
    pub statistics: ThreadStatistics,
    /// The address of the monitor that the thread waits on or for; 0 if there is none.
    pub(crate) awaited_monitor: Cell<usize>,
    pub(crate) monitor_place: Place,
    /// Calls of [`Thread::pin_heap`] that have not been undone.
    pub(crate) pins: Cell<usize>,
    /// For the JNI layer's data.
    pub jni: OnceCell<Box<dyn Any>>,
    pub(crate) handles: HandleStack,
    /// Where the Java frames end that lie below each call from Rust to Java, oldest first.
    pub(crate) anchors: RefCell<Vec<Anchor>>,
    /// The newest Java frame is throwing, so its operand stack is garbage.
    pub(crate) is_throwing: Cell<bool>,
    /// The newest Java frame failed its entry check, so its handlers and its lock do not apply.
    pub(crate) entry_failed: Cell<bool>,
    pub(crate) failed_selection: Cell<Option<SelectionFailure>>,
    /// What `ResolveLink` returns when it may not publish.
    pub(crate) scratch_link: RefCell<Option<rung_abi::link::Link>>,
    pub(crate) deopt_image: RefCell<Vec<u64>>,
    random: Cell<u32>,
    signal_stack: Cell<Option<signal_stack::SignalStack>>,
}

// SAFETY: the cells are touched only by the thread itself while it runs, and by one other thread while it is stopped
// at a safepoint; `is_safe` orders the two.
unsafe impl Sync for ThreadState {}
// SAFETY: as above.
unsafe impl Send for ThreadState {}

/// The current thread while it is running, which is to say while no collection can start.
///
/// `&Thread` permits touching objects; `&mut Thread` permits reaching a safepoint.
pub struct Thread {
    state: *const ThreadState,
    not_send: PhantomData<Cell<()>>,
}

impl Deref for Thread {
    type Target = ThreadState;

    #[inline]
    fn deref(&self) -> &ThreadState {
        // SAFETY: the state lives until `detach`, which consumes the thread.
        unsafe { &*self.state }
    }
}

thread_local!(static CURRENT: Cell<*const ThreadState> = const { Cell::new(std::ptr::null()) });

impl Thread {
    /// The size to give an OS thread so that Java code gets `java_bytes` of it.
    pub fn os_stack_bytes(java_bytes: usize) -> usize {
        java_bytes.max(64 << 10).saturating_add(RESERVED_STACK_BYTES)
    }

    /// Makes the calling OS thread a running thread of the VM, as yet without a `java.lang.Thread`.
    pub fn attach() -> Self {
        assert!(CURRENT.get().is_null(), "a thread attaches once");
        let stack = stack_range();
        // A thread that native code made may be too small for the whole reserve.
        let stack_limit = stack.start + RESERVED_STACK_BYTES.min(stack.len() / 4 * 3);
        // SAFETY: the call has no preconditions.
        let statistics = ThreadStatistics { os_id: unsafe { libc::gettid() }, ..ThreadStatistics::default() };
        let state = Arc::new(ThreadState { is_safe: true.into(), stack_limit, statistics, ..ThreadState::default() });
        state.abi.stack_limit.store(stack_limit, Ordering::Relaxed);
        state.signal_stack.set(Some(signal_stack::SignalStack::install()));
        state.random.set(vm().world.add(&state));
        let state = Arc::into_raw(state);
        CURRENT.set(state);
        vm().profiler.thread_attached(stack);
        let thread = Self { state, not_send: PhantomData };
        thread.leave_safe_region();
        thread
    }

    /// Removes the thread from the VM. It must have no Java frames.
    pub fn detach(self) {
        self.unpin_heap_to(0);
        vm().heap.retire_buffer(&self.abi);
        vm().statistics.bytes_of_ended_threads.add(self.abi.taken_bytes.take() as u64);
        self.enter_safe_region();
        vm().world.remove(&self);
        vm().profiler.thread_detaching();
        drop(self.signal_stack.take());
        CURRENT.set(std::ptr::null());
        // SAFETY: this is the count that `attach` gave up.
        drop(unsafe { Arc::from_raw(self.state) });
    }

    /// # Safety
    /// `state` is the current thread's; it is running, and no other `Thread` for it is in use.
    pub(crate) unsafe fn from_abi(state: *const rung_abi::thread::Thread) -> Self {
        Self { state: state.cast(), not_send: PhantomData }
    }

    /// The state of the calling thread, if it is attached.
    pub fn current_state() -> Option<*const ThreadState> {
        Some(CURRENT.get()).filter(|state| !state.is_null())
    }

    /// Runs `body` for native code that calls back into the VM.
    ///
    /// # Safety
    /// `state` is the current thread's, and the thread is in [`Self::blocking`] or after [`Self::into_native`].
    pub unsafe fn from_native<R>(state: *const ThreadState, body: impl FnOnce(&mut Self) -> R) -> R {
        // SAFETY: the caller's promise.
        let mut thread = unsafe { Self::resume(state) };
        let result = body(&mut thread);
        thread.enter_safe_region();
        result
    }

    /// Leaves the thread attached and safe, for code that returns to its native caller.
    pub fn into_native(self) -> *const ThreadState {
        self.enter_safe_region();
        self.state
    }

    /// The inverse of [`Self::into_native`].
    ///
    /// # Safety
    /// As for [`Self::from_native`].
    pub unsafe fn resume(state: *const ThreadState) -> Self {
        let thread = Self { state, not_send: PhantomData };
        thread.leave_safe_region();
        thread
    }

    pub fn state(&self) -> Arc<ThreadState> {
        // SAFETY: the pointer came from `Arc::into_raw`, and that count is still held.
        unsafe {
            Arc::increment_strong_count(self.state);
            Arc::from_raw(self.state)
        }
    }

    /// Runs `body`, which may block or take long, while collections go on without this thread.
    #[inline]
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.enter_safe_region();
        let result = body();
        self.leave_safe_region();
        result
    }

    /// As [`Self::blocking`], for a body that needs to run now and then.
    pub fn away<R>(&mut self, body: impl FnOnce(&mut Away) -> R) -> R {
        let mut away = Away(self.state);
        self.blocking(|| body(&mut away))
    }

    /// Stops here if a safepoint is wanted.
    pub fn poll(&mut self) {
        if vm().world.is_stopping() {
            self.blocking(|| ());
        }
    }

    #[inline]
    fn enter_safe_region(&self) {
        self.is_safe.store(true, Ordering::Release);
    }

    /// The store and the load pair with those of [`Self::stop_the_world`]: one side always sees the other.
    #[inline]
    fn leave_safe_region(&self) {
        self.is_safe.store(false, Ordering::SeqCst);
        while vm().world.is_stopping() {
            self.enter_safe_region();
            vm().world.wait_for_restart();
            self.is_safe.store(false, Ordering::SeqCst);
        }
    }

    pub(crate) fn has_stack_down_to(&self, address: usize) -> bool {
        address > self.stack_limit
    }

    /// Throws `StackOverflowError` if Rust code that recurses has used up the stack.
    pub fn check_stack(&mut self) -> JResult<()> {
        let here = 0u8;
        if self.has_stack_down_to((&raw const here).addr()) { Ok(()) } else { Err(self.throw_stack_overflow()) }
    }

    /// The `java.lang.Thread`.
    pub fn object(&self) -> Option<Obj<'_>> {
        // SAFETY: the slot is a root.
        unsafe { Obj::from_address(self.abi.thread_object.get()) }
    }

    pub fn set_object(&self, object: Option<Obj<'_>>) {
        self.abi.thread_object.set(Obj::address_of(object));
    }

    pub fn allocated_bytes(&self) -> usize {
        crate::Heap::allocated_by(&self.abi)
    }

    /// Marsaglia's xorshift; never 0.
    pub(crate) fn next_random(&self) -> u32 {
        let mut x = self.random.get();
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        self.random.set(x);
        x
    }
}

/// A thread in a safe region.
pub struct Away(*const ThreadState);

impl Away {
    pub fn run<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: an `Away` exists only inside `blocking`, on its own thread.
        unsafe { Thread::from_native(self.0, |t| t.scope(body)) }
    }
}

fn stack_range() -> std::ops::Range<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are initialized by the first call before the others use them.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0);
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest.addr()..lowest.addr() + bytes
}
