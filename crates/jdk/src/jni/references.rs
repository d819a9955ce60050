//! Local, global and weak references. Each is the address of a slot that the collector updates.
//!
//! A local one is a slot of the thread's handle stack; the others are slots of the root table.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU32;

use rung_abi::RootSlot;
use rung_abi::memory_map::ROOT_TABLE;
use rung_runtime::{Class, Handle, HandleMark, JResult, Obj, Root, Strength, Thread, vm};

use super::{ERROR, Env, OK};

/// A `jobject`, or any of its subtypes.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct JObject(*mut usize);

impl JObject {
    pub const NULL: Self = Self(std::ptr::null_mut());

    /// # Safety
    /// C code gave `bits` as a `jobject`.
    pub(super) unsafe fn from_bits(bits: u64) -> Self {
        Self(bits as *mut usize)
    }

    pub(super) fn bits(self) -> u64 {
        self.0 as u64
    }

    pub(super) fn of(handle: Option<Handle>) -> Self {
        handle.map_or(Self::NULL, |handle| Self(handle.slot()))
    }

    /// Whether the pointer itself is null; a cleared weak reference is not.
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    fn root_slot(self) -> Option<RootSlot> {
        NonZeroU32::new(self.0.addr() as u32).filter(|_| ROOT_TABLE.contains(&self.0.addr())).map(RootSlot)
    }

    #[inline]
    pub fn get(self, _: &Thread) -> Option<Obj<'_>> {
        // SAFETY: a reference is null or a slot that holds an object or 0, and the thread is running.
        unsafe { Obj::from_address(*self.0.as_ref()?) }
    }

    /// A handle of its own, since a weak reference may be cleared and any may be deleted by code that is called.
    #[inline]
    pub fn handle(self, t: &Thread) -> Option<Handle> {
        t.handle_of(self.get(t))
    }

    /// Throws `NullPointerException` for null.
    #[inline]
    pub fn non_null(self, t: &mut Thread) -> JResult<Handle> {
        self.handle(t).ok_or_else(|| t.throw_null_pointer())
    }

    /// The class that a `jclass` stands for. Throws `NullPointerException` for null.
    #[inline]
    pub fn class(self, t: &mut Thread) -> JResult<&'static Class> {
        self.get(t).map(Obj::as_class).ok_or_else(|| t.throw_null_pointer())
    }
}

/// The frames of local references that `PushLocalFrame` opens, and the deleted slots that can be used again.
#[derive(Default)]
pub(super) struct Locals {
    frames: RefCell<Vec<(HandleMark, Floor)>>,
    deleted: RefCell<Vec<*mut usize>>,
    floor: Cell<Floor>,
}

/// How much of each list belongs to outer native methods or frames.
#[derive(Clone, Copy, Default)]
pub(super) struct Floor {
    frames: usize,
    deleted: usize,
}

impl Locals {
    #[inline]
    pub fn begin_method(&self) -> Floor {
        self.floor.replace(Floor { frames: self.frames.borrow().len(), deleted: self.deleted.borrow().len() })
    }

    #[inline]
    pub fn end_method(&self, outer: Floor) {
        let floor = self.floor.replace(outer);
        self.frames.borrow_mut().truncate(floor.frames);
        self.deleted.borrow_mut().truncate(floor.deleted);
    }

    fn push_frame(&self, t: &Thread) {
        let outer = self.floor.get();
        self.frames.borrow_mut().push((t.handle_mark(), outer));
        self.floor.set(Floor { deleted: self.deleted.borrow().len(), ..outer });
    }

    fn pop_frame(&self, t: &Thread) {
        let mut frames = self.frames.borrow_mut();
        if frames.len() > self.floor.get().frames
            && let Some((mark, outer)) = frames.pop()
        {
            self.deleted.borrow_mut().truncate(self.floor.replace(outer).deleted);
            t.release_handles(mark);
        }
    }

    #[inline]
    pub fn add(&self, t: &Thread, object: Option<Obj<'_>>) -> JObject {
        let Some(object) = object else { return JObject::NULL };
        let mut deleted = self.deleted.borrow_mut();
        if deleted.len() > self.floor.get().deleted
            && let Some(slot) = deleted.pop()
        {
            // SAFETY: the slot was deleted during the current frame, so it lives at least as long as that.
            unsafe { *slot = object.address() };
            return JObject(slot);
        }
        JObject(t.handle(object).slot())
    }
}

pub(super) extern "C" fn new_local(env: Env, reference: JObject) -> JObject {
    env.enter_bare(|t| env.locals().add(t, reference.get(t)))
}

pub(super) extern "C" fn delete_local(env: Env, reference: JObject) {
    env.enter_bare(|t| {
        if reference.get(t).is_some() && reference.root_slot().is_none() {
            // SAFETY: a local reference is a slot of this thread's that nothing else names.
            unsafe { *reference.0 = 0 };
            env.locals().deleted.borrow_mut().push(reference.0);
        }
    });
}

/// Local references are limited only by memory.
pub(super) extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if capacity < 0 { ERROR } else { OK }
}

pub(super) extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    if capacity >= 0 {
        env.enter_bare(|t| env.locals().push_frame(t));
    }
    ensure_local_capacity(env, capacity)
}

pub(super) extern "C" fn pop_local_frame(env: Env, result: JObject) -> JObject {
    env.enter_bare(|t| {
        let result = result.get(t);
        env.locals().pop_frame(t);
        env.locals().add(t, result)
    })
}

fn new_root(env: Env, reference: JObject, strength: Strength) -> JObject {
    let slot = env.enter(|t| {
        let Some(object) = reference.get(t) else { return Ok(std::ptr::null_mut()) };
        let slot = Root::try_new(Some(object), strength).map(Root::into_slot);
        let slot = slot.ok_or_else(|| t.throw_out_of_memory("the table of global references is full"))?;
        Ok(slot.address() as usize as *mut usize)
    });
    JObject(slot)
}

pub(super) extern "C" fn new_global(env: Env, reference: JObject) -> JObject {
    new_root(env, reference, Strength::Strong)
}

pub(super) extern "C" fn new_weak(env: Env, reference: JObject) -> JObject {
    new_root(env, reference, Strength::Weak)
}

pub(super) extern "C" fn delete_global_or_weak(env: Env, reference: JObject) {
    if let Some(slot) = reference.root_slot() {
        env.enter_bare(|_| vm().heap.roots().remove(slot));
    }
}

/// `GetObjectRefType`
pub(super) extern "C" fn kind(env: Env, reference: JObject) -> i32 {
    match env.enter_bare(|_| reference.root_slot().map(|slot| vm().heap.roots().strength(slot))) {
        None if reference.is_null() => 0,
        None => 1,
        Some(Strength::Strong) => 2,
        Some(Strength::Weak | Strength::Conditional) => 3,
    }
}

pub(super) extern "C" fn is_same(env: Env, one: JObject, other: JObject) -> bool {
    env.enter_bare(|t| one.get(t) == other.get(t))
}
