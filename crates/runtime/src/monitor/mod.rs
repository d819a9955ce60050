//! Object locks: the slow side of the lock stack, and inflated monitors.
//!
//! An uncontended lock is two header bits and an entry on its owner's lock stack. Contention, `wait` or a full lock
//! stack gives the object a [`Monitor`] in a table keyed by address. A contender cannot know who holds a fast lock,
//! so it leaves the owner anonymous; the owner, whose unlock then fails, claims the monitor. Each collection drops
//! the idle monitors, which makes their objects fast again, and re-keys the rest.

mod inflated;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hashbrown::HashMap;
use inflated::Monitor;
pub(crate) use inflated::Place;
use parking_lot::RwLock;
use rung_abi::object::{FAST_LOCKED, INFLATED, LOCK_MASK, UNLOCKED};
use rung_abi::thread::{LOCK_STACK_CAPACITY, MonitorCache, RECURSIVE_LOCK};

use crate::known::THREAD_STATUS;
use crate::thread::spin::retry_with_backoff;
use crate::thread::{Stopped, status};
use crate::{Handle, JResult, Obj, Thread, ThreadState, vm};

/// A monitor is dropped only by a collection, so one that was looked up is good for as long as its object's address.
#[derive(Default)]
pub(crate) struct Monitors(RwLock<HashMap<usize, Arc<Monitor>>>);

/// The monitors that outlast a collection, by their objects, which are roots.
pub(crate) struct BusyMonitors(Vec<(usize, Arc<Monitor>)>);

impl BusyMonitors {
    pub fn visit(&mut self, visit: &mut dyn FnMut(&mut usize)) {
        self.0.iter_mut().for_each(|(object, _)| visit(object));
    }
}

impl Monitors {
    fn find_or_inflate(&self, object: Obj<'_>) -> *const Monitor {
        if let Some(monitor) = self.0.read().get(&object.address()) {
            return Arc::as_ptr(monitor);
        }
        let mut table = self.0.write();
        let monitor = table.entry(object.address()).or_default();
        // The table's lock keeps others from the monitor until its owner is right.
        let inflate = |status| Some(status & !LOCK_MASK | INFLATED);
        let (Ok(before) | Err(before)) = object.status().fetch_update(Ordering::SeqCst, Ordering::SeqCst, inflate);
        if before & LOCK_MASK == FAST_LOCKED {
            monitor.set_anonymous_owner();
        }
        Arc::as_ptr(monitor)
    }

    /// Drops the idle monitors, and takes out the others until [`Self::put_back`].
    pub fn take_busy(&self, t: &Thread, world: &Stopped<'_>) -> BusyMonitors {
        world.threads().for_each(|thread| thread.abi.monitors.objects.iter().for_each(|object| object.set(0)));
        let mut monitors: Vec<_> = std::mem::take(&mut *self.0.write()).into_iter().collect();
        monitors.retain(|(address, monitor)| {
            // A thread that waits for a monitor, or on it, holds a count.
            let is_busy = Arc::strong_count(monitor) > 1 || monitor.owner() != 0;
            // SAFETY: the keys are objects, since no collection has happened since they were put there.
            if !is_busy && let Some(object) = unsafe { t.object_at(*address) } {
                object.status().fetch_and(!LOCK_MASK, Ordering::Relaxed);
            }
            is_busy
        });
        BusyMonitors(monitors)
    }

    pub fn put_back(&self, monitors: BusyMonitors) {
        self.0.write().extend(monitors.0);
    }
}

/// Who holds which lock, and who waits for which, while the world is stopped. Locks that tier 2 removed do not show.
pub struct Locks<'t> {
    /// By the address of the owner's state.
    inflated: HashMap<usize, Vec<Obj<'t>>>,
    /// By the address of the monitor.
    objects: HashMap<usize, Obj<'t>>,
}

impl Stopped<'_> {
    pub fn locks<'t>(&self, t: &'t Thread) -> Locks<'t> {
        let mut locks = Locks { inflated: HashMap::new(), objects: HashMap::new() };
        for (&address, monitor) in vm().monitors.0.read().iter() {
            // SAFETY: the keys are objects, since no collection has happened since they were put there.
            let Some(object) = (unsafe { t.object_at(address) }) else { continue };
            locks.inflated.entry(monitor.owner()).or_default().push(object);
            locks.objects.insert(Arc::as_ptr(monitor).addr(), object);
        }
        locks
    }
}

impl<'t> Locks<'t> {
    pub fn held_by(&self, thread: &ThreadState) -> Vec<Obj<'t>> {
        let fast = thread.abi.locks[1..=thread.abi.lock_count.get()].iter().rev().map(std::cell::Cell::get);
        // SAFETY: lock stacks hold objects, and no collection happens during `'t`.
        let fast = fast.filter(|entry| entry & RECURSIVE_LOCK == 0).filter_map(|at| unsafe { Obj::from_address(at) });
        fast.chain(self.inflated.get(&thread.id()).into_iter().flatten().copied()).collect()
    }

    pub fn awaited_by(&self, thread: &ThreadState) -> Option<Obj<'t>> {
        self.objects.get(&thread.awaited_monitor.get()).copied()
    }
}

fn lock_bits(object: Obj<'_>) -> u32 {
    object.status().load(Ordering::Acquire) & LOCK_MASK
}

fn swap_lock_bits(object: Obj<'_>, from: u32, to: u32) -> bool {
    let swap = |status: u32| (status & LOCK_MASK == from).then_some(status & !LOCK_MASK | to);
    object.status().fetch_update(Ordering::SeqCst, Ordering::SeqCst, swap).is_ok()
}

impl ThreadState {
    /// What generated code has in its thread register.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Thread {
    /// # Safety
    /// `address` is 0 or the current address of an object.
    pub(crate) unsafe fn object_at(&self, address: usize) -> Option<Obj<'_>> {
        // SAFETY: the caller's promise; the borrow of the thread rules out a collection.
        unsafe { Obj::from_address(address) }
    }

    /// The highest index at which the lock stack holds `object`.
    fn find_fast_lock(&self, object: Obj<'_>) -> Option<usize> {
        (1..=self.abi.lock_count.get()).rev().find(|&at| self.abi.locks[at].get() & !RECURSIVE_LOCK == object.address())
    }

    fn push_fast_lock(&self, entry: usize) {
        self.abi.lock_count.update(|count| count + 1);
        self.abi.locks[self.abi.lock_count.get()].set(entry);
    }

    fn remove_fast_lock(&self, index: usize) {
        let count = self.abi.lock_count.replace(self.abi.lock_count.get() - 1);
        (index..count).for_each(|at| self.abi.locks[at].set(self.abi.locks[at + 1].get()));
    }

    /// The object's monitor, inflating it if need be. A fast lock that this thread holds moves into it.
    fn monitor_of<'t>(&self, object: Obj<'t>) -> &'t Monitor {
        let (cache, index) = (&self.abi.monitors, MonitorCache::index_of(object.address()));
        if cache.objects[index].replace(object.address()) != object.address() {
            cache.words[index].set(vm().monitors.find_or_inflate(object).expose_provenance());
        }
        // SAFETY: the table holds the monitor until the next collection, which also empties the cache.
        let monitor = unsafe { &*std::ptr::with_exposed_provenance::<Monitor>(cache.words[index].get()) };
        let entries = std::iter::from_fn(|| self.find_fast_lock(object).map(|at| self.remove_fast_lock(at))).count();
        if entries > 0 {
            monitor.claim(self.id(), entries - 1);
        }
        monitor
    }

    fn owned_monitor<'t>(&self, object: Obj<'t>) -> Option<&'t Monitor> {
        let may_own = lock_bits(object) == INFLATED || self.find_fast_lock(object).is_some();
        may_own.then(|| self.monitor_of(object)).filter(|monitor| monitor.owner() == self.id())
    }

    /// Runs `wait` with the object's monitor kept alive, and thread dumps telling that it is for this monitor.
    fn awaiting<R>(&mut self, object: Handle, wait: impl FnOnce(&mut Self, &Monitor) -> R) -> R {
        self.monitor_of(object.get(self));
        let monitor = self.abi.monitors.words[MonitorCache::index_of(object.get(self).address())].get();
        let monitor = std::ptr::with_exposed_provenance::<Monitor>(monitor);
        // SAFETY: `monitor_of` has just cached the address of an `Arc`'s contents, and the table holds a count.
        let monitor = unsafe {
            Arc::increment_strong_count(monitor);
            Arc::from_raw(monitor)
        };
        self.awaited_monitor.set(Arc::as_ptr(&monitor).addr());
        let result = wait(self, &monitor);
        self.awaited_monitor.set(0);
        result
    }

    fn block_on(&mut self, monitor: &Monitor) {
        let state = self.state();
        self.with_status(status::BLOCKED, |t| {
            t.blocking(|| monitor.await_ownership(&state));
            // It held nothing when it was suspended, so the thread that is to resume it may need this monitor.
            while t.is_suspended() {
                monitor.exit(t.id());
                t.wait_while_suspended();
                t.blocking(|| monitor.await_ownership(&state));
            }
        });
    }

    fn try_fast_lock(&self, object: Obj<'_>) -> bool {
        if self.abi.lock_count.get() == LOCK_STACK_CAPACITY {
            return false;
        }
        if self.find_fast_lock(object).is_some() {
            self.push_fast_lock(object.address() | RECURSIVE_LOCK);
            return true;
        }
        let mut is_locked = false;
        retry_with_backoff(|| {
            is_locked = swap_lock_bits(object, UNLOCKED, FAST_LOCKED);
            is_locked || lock_bits(object) == INFLATED
        });
        if is_locked {
            self.push_fast_lock(object.address());
        }
        is_locked
    }

    /// `monitorenter`
    pub fn lock(&mut self, object: Handle) {
        if !self.try_fast_lock(object.get(self)) && !self.monitor_of(object.get(self)).try_enter(self.id()) {
            self.awaiting(object, Self::block_on);
        }
    }

    /// `monitorexit`; false if this thread does not own the lock.
    pub fn unlock(&self, object: Obj<'_>) -> bool {
        if let Some(at) = self.find_fast_lock(object)
            && (self.abi.locks[at].get() & RECURSIVE_LOCK != 0 || swap_lock_bits(object, FAST_LOCKED, UNLOCKED))
        {
            self.remove_fast_lock(at);
            return true;
        }
        self.owned_monitor(object).map(|monitor| monitor.exit(self.id())).is_some()
    }

    /// Runs `body` as in a `synchronized` block.
    pub fn synchronized<R>(&mut self, object: Handle, body: impl FnOnce(&mut Self) -> R) -> R {
        self.lock(object);
        let result = body(self);
        self.unlock(object.get(self));
        result
    }

    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        self.find_fast_lock(object).is_some() || self.owned_monitor(object).is_some()
    }

    pub fn throw_not_owner(&mut self) -> crate::Thrown {
        self.throw("java/lang/IllegalMonitorStateException", "current thread is not owner")
    }

    /// `Object.wait`
    pub fn wait(&mut self, object: Handle, timeout: Option<Duration>) -> JResult<()> {
        if self.owned_monitor(object.get(self)).is_none() {
            return Err(self.throw_not_owner());
        }
        self.check_interrupt(None)?;
        let status = if timeout.is_some() { status::TIMED_WAITING } else { status::WAITING };
        let is_notified = self.awaiting(object, |t, monitor| {
            let reentries = monitor.set_reentries(0);
            // A notifier changes the status, so it is this thread's to write only while it is not among the waiters.
            let is_notified = t.with_status(status, |t| {
                monitor.add_waiter(t.state());
                monitor.exit(t.id());
                t.wait_interruptibly(timeout, |t| t.monitor_place.is_successor());
                !monitor.remove_waiter(t)
            });
            if is_notified || t.is_suspended() || !monitor.try_enter(t.id()) {
                t.block_on(monitor);
            }
            monitor.set_reentries(reentries);
            is_notified
        });
        // A notification that also met an interrupt counts, or it would be lost to the other waiters.
        if is_notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// `Object.notify` and `notifyAll`
    pub fn notify(&mut self, object: Handle, all: bool) -> JResult<()> {
        let object = object.get(self);
        if lock_bits(object) == FAST_LOCKED && self.find_fast_lock(object).is_some() {
            return Ok(());
        }
        let Some(monitor) = self.owned_monitor(object) else { return Err(self.throw_not_owner()) };
        monitor.notify(if all { usize::MAX } else { 1 }, |waiter| {
            // SAFETY: the slot is a root, which a waiting thread does not write.
            let thread = unsafe { self.object_at(waiter.abi.thread_object.get()) };
            thread.into_iter().for_each(|thread| THREAD_STATUS.set(thread, status::BLOCKED));
        });
        Ok(())
    }
}
