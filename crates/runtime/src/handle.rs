//! References that survive collections: scoped [`Handle`]s and long-lived [`Root`]s.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rung_abi::RootSlot;
use rung_heap::Strength;

use crate::{Class, Obj, Thread, vm};

/// A non-null reference, held in a slot that the collector updates. It is good until its [`Thread::scope`] ends.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Handle(NonNull<usize>);

impl Handle {
    /// `None` if the slot's address or its content is 0. This is the shape of a JNI reference.
    ///
    /// # Safety
    /// The thread is not in a safe region, and the collector updates the slot for as long as the handle is used.
    pub unsafe fn from_slot(slot: *mut usize) -> Option<Self> {
        // SAFETY: the caller's promise.
        NonNull::new(slot).filter(|slot| unsafe { slot.read() } != 0).map(Self)
    }

    pub fn slot(self) -> *mut usize {
        self.0.as_ptr()
    }

    #[inline]
    pub fn get(self, _: &Thread) -> Obj<'_> {
        // SAFETY: slots outlive their thread's code, and are zeroed when their scope ends.
        unsafe { Obj::from_address(self.0.read()) }.expect("a handle is not used after its scope")
    }

    pub fn class(self, t: &Thread) -> &'static Class {
        self.get(t).class()
    }
}

/// A point in a thread's stack of handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandleMark(usize);

const CHUNK_SLOTS: usize = 128;

/// Grows by chunks, so that slots never move.
#[derive(Default)]
pub(crate) struct HandleStack {
    chunks: RefCell<Vec<Box<[Cell<usize>]>>>,
    used: Cell<usize>,
}

impl HandleStack {
    fn push(&self, address: usize) -> Handle {
        let index = self.used.replace(self.used.get() + 1);
        let mut chunks = self.chunks.borrow_mut();
        if index / CHUNK_SLOTS == chunks.len() {
            chunks.push(vec![Cell::new(0); CHUNK_SLOTS].into());
        }
        let slot = &chunks[index / CHUNK_SLOTS][index % CHUNK_SLOTS];
        slot.set(address);
        Handle(NonNull::from(slot).cast())
    }

    fn release(&self, mark: HandleMark) {
        if mark.0 < self.used.get() {
            let chunks = self.chunks.borrow();
            for index in mark.0..self.used.replace(mark.0) {
                chunks[index / CHUNK_SLOTS][index % CHUNK_SLOTS].set(0);
            }
        }
    }

    pub fn for_each(&self, visit: impl FnMut(&Cell<usize>)) {
        self.chunks.borrow().iter().flatten().take(self.used.get()).for_each(visit);
    }
}

impl Thread {
    /// Keeps an object until the current scope ends.
    pub fn handle(&self, object: Obj<'_>) -> Handle {
        self.handles.push(object.address())
    }

    pub fn handle_of(&self, object: Option<Obj<'_>>) -> Option<Handle> {
        object.map(|object| self.handle(object))
    }

    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.handles.used.get())
    }

    /// Ends the life of every handle made since `mark`.
    pub fn release_handles(&self, mark: HandleMark) {
        self.handles.release(mark);
    }

    /// Runs `body`, and releases the handles that it made. The result must not hold any.
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// A [`Self::scope`] whose one result moves to the enclosing scope.
    pub fn scope_keeping<E>(&mut self, body: impl FnOnce(&mut Self) -> Result<Handle, E>) -> Result<Handle, E> {
        let address = self.scope(|t| body(t).map(|handle| handle.get(t).address()))?;
        Ok(self.handles.push(address))
    }
}

/// Owns a slot of the root table, which any thread may read.
#[derive(Debug)]
pub struct Root(RootSlot);

impl Root {
    pub fn new(object: Option<Obj<'_>>, strength: Strength) -> Self {
        Self::try_new(object, strength).unwrap_or_else(|| vm().fatal("the table of global references is full"))
    }

    /// `None` if the table is full.
    pub fn try_new(object: Option<Obj<'_>>, strength: Strength) -> Option<Self> {
        // SAFETY: an `Obj` is current, and its thread is running.
        unsafe { vm().heap.roots().add(Obj::address_of(object), strength) }.map(Self)
    }

    pub fn strong(object: Obj<'_>) -> Self {
        Self::new(Some(object), Strength::Strong)
    }

    pub fn slot(&self) -> RootSlot {
        self.0
    }

    /// Gives up the slot without freeing it, for metadata that keeps only its address.
    pub fn into_slot(self) -> RootSlot {
        std::mem::ManuallyDrop::new(self).0
    }

    pub(crate) fn make_conditional(&self) {
        vm().heap.roots().set_strength(self.0, Strength::Conditional);
    }

    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        t.read_root(self.0)
    }

    pub fn handle(&self, t: &Thread) -> Option<Handle> {
        t.handle_of(self.get(t))
    }

    pub fn set(&self, object: Option<Obj<'_>>) {
        // SAFETY: as in `try_new`.
        unsafe { vm().heap.roots().set(self.0, Obj::address_of(object)) };
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        vm().heap.roots().remove(self.0);
    }
}

impl Thread {
    pub fn read_root(&self, slot: RootSlot) -> Option<Obj<'_>> {
        // SAFETY: the root table holds only objects and zeros, and this thread is not at a safepoint.
        unsafe { Obj::from_address(vm().heap.roots().get(slot)) }
    }
}
