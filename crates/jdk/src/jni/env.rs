//! A thread's `JNIEnv`, and the way from C into the VM and back.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rung_runtime::{JResult, Root, Thread, ThreadState};

use super::ToC;
use super::references::Locals;
use super::table::{FUNCTIONS, Table};

/// A `JNIEnv *`. It is good only on its own thread.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(NonNull<EnvData>);

#[repr(C)]
struct EnvData {
    functions: &'static Table<234>,
    state: *const ThreadState,
    locals: Locals,
    /// Native methods that have not returned.
    native_depth: Cell<usize>,
    /// One entry for each `MonitorEnter` that has had no `MonitorExit`.
    locked: RefCell<Vec<Root>>,
}

impl Env {
    #[inline]
    pub fn of(t: &Thread) -> Self {
        let data = t.jni.get_or_init(|| {
            let (locals, native_depth, locked) = Default::default();
            Box::new(EnvData { functions: &FUNCTIONS, state: &**t, locals, native_depth, locked })
        });
        Self(NonNull::from(&**data).cast())
    }

    /// For C code that is given no `JNIEnv`. `None` if its thread is not attached.
    pub fn current() -> Option<Self> {
        // SAFETY: a thread's state lives while it is attached, and only the thread itself touches this cell.
        let state = unsafe { &*Thread::current_state()? };
        state.jni.get().map(|data| Self(NonNull::from(&**data).cast()))
    }

    #[inline]
    fn data(&self) -> &EnvData {
        // SAFETY: the data lives until its thread detaches, after which JNI forbids using the pointer.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn bits(self) -> u64 {
        self.0.as_ptr() as u64
    }

    pub(super) fn locals(&self) -> &Locals {
        &self.data().locals
    }

    pub(super) fn locked(&self) -> &RefCell<Vec<Root>> {
        &self.data().locked
    }

    /// Runs `body` in the VM, in a handle scope of its own. An object that it returns becomes a local reference.
    /// If it throws, the exception stays pending and C gets zero. Only code that C has called may call this.
    #[inline]
    pub fn enter<R: ToC>(self, body: impl FnOnce(&mut Thread) -> JResult<R>) -> R::C {
        self.enter_or(R::ZERO, body)
    }

    /// As [`Self::enter`], but C gets `failed` if `body` throws.
    #[inline]
    pub fn enter_or<R: ToC>(self, failed: R::C, body: impl FnOnce(&mut Thread) -> JResult<R>) -> R::C {
        self.enter_bare(|t| {
            let mark = t.handle_mark();
            // C code often goes on calling while an exception is pending. That one waits, unless another replaces it.
            let earlier = t.take_exception();
            let Ok(result) = body(t) else {
                t.release_handles(mark);
                return failed;
            };
            if let Some(earlier) = earlier {
                _ = t.throw_object(earlier);
            }
            result.to_c(self, t, mark)
        })
    }

    /// Runs `body` in the VM, and leaves handles and the pending exception to it.
    #[inline]
    pub(super) fn enter_bare<R>(self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let mut thread = self.resume();
        let result = body(&mut thread);
        thread.into_native();
        result
    }

    #[inline]
    pub(super) fn resume(self) -> Thread {
        // SAFETY: C code runs in a safe region.
        unsafe { Thread::resume(self.data().state) }
    }

    /// Runs the C function of a native method. The caller's handle scope ends its local references.
    #[inline]
    pub(super) fn call_out<R>(self, t: &mut Thread, function: impl FnOnce() -> R) -> R {
        let data = self.data();
        let (outer, pins) = (data.locals.begin_method(), t.pins());
        data.native_depth.set(data.native_depth.get() + 1);
        let result = t.blocking(function);
        data.native_depth.set(data.native_depth.get() - 1);
        data.locals.end_method(outer);
        // A critical section cannot outlast its native method.
        t.unpin_heap_to(pins);
        result
    }

    pub(super) fn is_in_native_method(self) -> bool {
        self.data().native_depth.get() != 0
    }
}
