//! Object locks: the slow side of the lock stack, and inflated monitors.
//!
//! An uncontended lock is two header bits and an entry on its owner's lock stack. Contention, `wait` or a full lock
//! stack gives the object a [`Monitor`] in a table keyed by address. A contender cannot know who holds a fast lock,
//! so it names the owner [`ANONYMOUS`]; the owner, whose unlock then fails, claims the monitor. Each collection drops
//! the idle monitors, which makes their objects fast again, and re-keys the rest.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use hashbrown::HashMap;
use parking_lot::{Condvar, Mutex, RwLock};
use rung_abi::object::{FAST_LOCKED, INFLATED, LOCK_MASK, UNLOCKED};
use rung_abi::thread::{LOCK_STACK_CAPACITY, RECURSIVE_LOCK};

use crate::thread::{Stopped, status};
use crate::{Handle, JResult, Obj, Thread, ThreadState, vm};

const ANONYMOUS: usize = 1;
const SPINS_BEFORE_BLOCKING: usize = 100;

#[derive(Default)]
pub(crate) struct Monitor {
    /// 0, [`ANONYMOUS`] or the address of a `ThreadState`.
    owner: AtomicUsize,
    /// How often the owner has entered; only the owner touches it.
    entries: AtomicUsize,
    contenders: AtomicUsize,
    /// A contender has been woken and has yet to try, so that waking another would only cost time.
    has_successor: AtomicBool,
    gate: Mutex<()>,
    released: Condvar,
    waiters: Mutex<VecDeque<Arc<Waiter>>>,
}

struct Waiter {
    thread: Arc<ThreadState>,
    is_notified: AtomicBool,
}

impl Monitor {
    fn try_acquire(&self, me: usize) -> bool {
        self.owner.compare_exchange(0, me, Ordering::SeqCst, Ordering::SeqCst).is_ok()
    }

    fn acquire(&self, t: &mut Thread, entries: usize) {
        let me = t.id();
        // Where others already sleep, spinning only takes the owner's cache line from it.
        let spins = if self.contenders.load(Ordering::Relaxed) == 0 { SPINS_BEFORE_BLOCKING } else { 1 };
        let won_by_spinning = (0..spins).any(|_| {
            let won = self.owner.load(Ordering::Relaxed) == 0 && self.try_acquire(me);
            if !won {
                std::hint::spin_loop();
            }
            won
        });
        if !won_by_spinning {
            self.await_as(t, |t| t.with_status(status::BLOCKED, |t| t.blocking(|| self.block_until_acquired(me))));
        }
        self.entries.store(entries, Ordering::Relaxed);
    }

    /// Runs `wait` with thread dumps telling that it is for this monitor.
    fn await_as(&self, t: &mut Thread, wait: impl FnOnce(&mut Thread)) {
        t.awaited_monitor.set(std::ptr::from_ref(self).addr());
        wait(t);
        t.awaited_monitor.set(0);
    }

    fn block_until_acquired(&self, me: usize) {
        let mut gate = self.gate.lock();
        self.contenders.fetch_add(1, Ordering::SeqCst);
        self.released.wait_while(&mut gate, |()| {
            self.has_successor.store(false, Ordering::SeqCst);
            !self.try_acquire(me)
        });
        self.contenders.fetch_sub(1, Ordering::SeqCst);
    }

    /// Enters if that needs no waiting.
    fn try_enter(&self, me: usize) -> bool {
        let entries = match self.owner.load(Ordering::Relaxed) {
            owner if owner == me => self.entries.load(Ordering::Relaxed),
            0 if self.try_acquire(me) => 0,
            _ => return false,
        };
        self.entries.store(entries + 1, Ordering::Relaxed);
        true
    }

    /// False if `me` is not the owner.
    fn exit(&self, me: usize) -> bool {
        let is_owner = self.owner.load(Ordering::Relaxed) == me;
        match self.entries.load(Ordering::Relaxed) {
            _ if !is_owner => {}
            1 => self.release(),
            entries => self.entries.store(entries - 1, Ordering::Relaxed),
        }
        is_owner
    }

    fn release(&self) {
        self.owner.store(0, Ordering::SeqCst);
        if self.contenders.load(Ordering::SeqCst) > 0 && !self.has_successor.swap(true, Ordering::SeqCst) {
            let _gate = self.gate.lock();
            self.released.notify_one();
        }
    }
}

/// The monitor that a thread used last, by its object's address.
pub(crate) type MonitorCache = RefCell<Option<(usize, Arc<Monitor>)>>;

#[derive(Default)]
pub(crate) struct Monitors(RwLock<HashMap<usize, Arc<Monitor>>>);

impl Monitors {
    fn inflate(&self, object: Obj<'_>) -> Arc<Monitor> {
        let mut table = self.0.write();
        let monitor = table.entry(object.address()).or_default();
        // The table's lock keeps others from the monitor until its owner is right.
        let inflate = |status| Some(status & !LOCK_MASK | INFLATED);
        let (Ok(before) | Err(before)) = object.status().fetch_update(Ordering::SeqCst, Ordering::SeqCst, inflate);
        if before & LOCK_MASK == FAST_LOCKED {
            monitor.owner.store(ANONYMOUS, Ordering::SeqCst);
        }
        monitor.clone()
    }

    /// Drops the idle monitors, and takes out the others, whose objects are roots until [`Self::put_back`].
    pub fn take_busy(&self, t: &Thread, world: &Stopped<'_>) -> Vec<(usize, Arc<Monitor>)> {
        world.threads().for_each(|thread| drop(thread.monitor_cache.take()));
        let mut monitors: Vec<_> = std::mem::take(&mut *self.0.write()).into_iter().collect();
        monitors.retain(|(address, monitor)| {
            // A thread that waits for a monitor, or on it, holds a count.
            let is_busy = Arc::strong_count(monitor) > 1 || monitor.owner.load(Ordering::SeqCst) != 0;
            // SAFETY: the keys are objects, since no collection has happened since they were put there.
            if !is_busy && let Some(object) = unsafe { t.object_at(*address) } {
                object.status().fetch_and(!LOCK_MASK, Ordering::Relaxed);
            }
            is_busy
        });
        monitors
    }

    pub fn put_back(&self, monitors: Vec<(usize, Arc<Monitor>)>) {
        self.0.write().extend(monitors);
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
            locks.inflated.entry(monitor.owner.load(Ordering::SeqCst)).or_default().push(object);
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
        fast.chain(self.inflated.get(&std::ptr::from_ref(thread).addr()).into_iter().flatten().copied()).collect()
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

impl Thread {
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref::<ThreadState>(self).addr()
    }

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
    fn monitor_of(&self, object: Obj<'_>) -> Arc<Monitor> {
        let mut cache = self.monitor_cache.borrow_mut();
        let monitor = match &*cache {
            Some((address, monitor)) if *address == object.address() => monitor.clone(),
            _ => {
                let monitors = &vm().monitors;
                let known = monitors.0.read().get(&object.address()).cloned();
                cache.insert((object.address(), known.unwrap_or_else(|| monitors.inflate(object)))).1.clone()
            }
        };
        let entries = std::iter::from_fn(|| self.find_fast_lock(object).map(|at| self.remove_fast_lock(at))).count();
        if entries > 0 {
            monitor.owner.store(self.id(), Ordering::SeqCst);
            monitor.entries.store(entries, Ordering::Relaxed);
        }
        monitor
    }

    /// Tries something on the monitor that this thread used last, if that is the object's. It takes no count, since
    /// that would be two more atomic operations on a line that other threads want.
    fn try_cached_monitor(&self, object: Obj<'_>, attempt: fn(&Monitor, usize) -> bool) -> bool {
        let cache = self.monitor_cache.borrow();
        cache.as_ref().is_some_and(|(address, monitor)| *address == object.address() && attempt(monitor, self.id()))
    }

    fn owned_monitor(&self, object: Obj<'_>) -> Option<Arc<Monitor>> {
        let may_own = lock_bits(object) == INFLATED || self.find_fast_lock(object).is_some();
        may_own.then(|| self.monitor_of(object)).filter(|monitor| monitor.owner.load(Ordering::Relaxed) == self.id())
    }

    fn try_fast_lock(&self, object: Obj<'_>) -> bool {
        if self.abi.lock_count.get() == LOCK_STACK_CAPACITY {
            return false;
        }
        if self.find_fast_lock(object).is_some() {
            self.push_fast_lock(object.address() | RECURSIVE_LOCK);
            return true;
        }
        for _ in 0..SPINS_BEFORE_BLOCKING {
            match lock_bits(object) {
                INFLATED => break,
                UNLOCKED if swap_lock_bits(object, UNLOCKED, FAST_LOCKED) => {
                    self.push_fast_lock(object.address());
                    return true;
                }
                _ => std::hint::spin_loop(),
            }
        }
        false
    }

    /// `monitorenter`
    pub fn lock(&mut self, object: Handle) {
        if self.try_cached_monitor(object.get(self), Monitor::try_enter) || self.try_fast_lock(object.get(self)) {
            return;
        }
        let monitor = self.monitor_of(object.get(self));
        if !monitor.try_enter(self.id()) {
            monitor.acquire(self, 1);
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
        self.try_cached_monitor(object, Monitor::exit)
            || self.owned_monitor(object).is_some_and(|monitor| monitor.exit(self.id()))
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
        let Some(monitor) = self.owned_monitor(object.get(self)) else { return Err(self.throw_not_owner()) };
        self.check_interrupt(None)?;
        let waiter = Arc::new(Waiter { thread: self.state(), is_notified: false.into() });
        monitor.waiters.lock().push_back(waiter.clone());
        let entries = monitor.entries.load(Ordering::Relaxed);
        monitor.release();
        let status = if timeout.is_some() { status::TIMED_WAITING } else { status::WAITING };
        monitor.await_as(self, |t| t.wait_interruptibly(status, timeout, || waiter.is_notified.load(Ordering::SeqCst)));
        monitor.acquire(self, entries);
        // A notification that also met an interrupt counts, or it would be lost to the other waiters.
        if waiter.is_notified.load(Ordering::SeqCst) {
            return Ok(());
        }
        monitor.waiters.lock().retain(|other| !Arc::ptr_eq(other, &waiter));
        self.check_interrupt(None)
    }

    /// `Object.notify` and `notifyAll`
    pub fn notify(&mut self, object: Handle, all: bool) -> JResult<()> {
        let object = object.get(self);
        if lock_bits(object) == FAST_LOCKED && self.find_fast_lock(object).is_some() {
            return Ok(());
        }
        let Some(monitor) = self.owned_monitor(object) else { return Err(self.throw_not_owner()) };
        let mut waiters = monitor.waiters.lock();
        let count = if all { waiters.len() } else { waiters.len().min(1) };
        for waiter in waiters.drain(..count) {
            waiter.is_notified.store(true, Ordering::SeqCst);
            waiter.thread.poke();
        }
        Ok(())
    }
}
