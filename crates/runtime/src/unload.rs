//! Unloading classes, and freeing code, after a full collection.
//!
//! The roots of mortal domains and of tier 2 code are *conditional*. While the heap marks, [`Liveness`] keeps those
//! of each domain whose anchor is reached, and those of the code and classes that threads are running. What is left
//! unreached is dead: every table that points at it is purged, and then its memory is freed.
//!
//! Compilers hold plain pointers to classes while collections go on. So nothing is unloaded without a [`Permit`],
//! which excludes them; a collection that has none keeps everything.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
use rung_events::GcCause;
use rung_heap::Marking;

use crate::code::CompiledCode;
use crate::domain::{Domain, Owner};
use crate::thread::Stopped;
use crate::{Class, Loader, Thread, Vm, metadata, vm};

/// Metadata may grow by this much, or by half if that is more, before a collection looks for classes to unload.
const LEAST_METADATA_GROWTH: usize = 12 << 20;

#[derive(Default)]
pub(crate) struct Unloader {
    /// Every domain but the boot loader's.
    pub owners: Mutex<Vec<Owner>>,
    compiling: RwLock<()>,
    metadata_after_last_unloading: AtomicUsize,
}

/// The right to free classes and code: no compile and no invalidation is under way.
pub(crate) struct Permit {
    _compiling: RwLockWriteGuard<'static, ()>,
    _changing: MutexGuard<'static, ()>,
}

impl Permit {
    pub fn if_free() -> Option<Self> {
        Some(Self { _compiling: vm().unloader.compiling.try_write()?, _changing: vm().hierarchy.changing.try_lock()? })
    }

    pub fn wait_for(t: &mut Thread) -> Self {
        t.blocking(|| Self { _compiling: vm().unloader.compiling.write(), _changing: vm().hierarchy.changing.lock() })
    }
}

impl Vm {
    /// While the guard lives, no class is unloaded and no code is freed. Called in a safe region.
    pub fn hold_metadata(&self) -> RwLockReadGuard<'_, ()> {
        self.unloader.compiling.read()
    }
}

/// The conditional roots that one collection has yet to keep.
pub(crate) struct Liveness {
    undecided: Vec<&'static Domain>,
}

impl Liveness {
    /// Keeps what is alive whatever the heap holds.
    pub fn start(world: &Stopped<'_>, may_unload: bool, marking: &mut dyn Marking) -> Self {
        let keep_domain = |domain: &Domain, marking: &mut dyn Marking| {
            domain.anchor.get().filter(|_| domain.is_mortal()).inspect(|anchor| marking.keep(anchor.slot()));
        };
        let owners = vm().unloader.owners.lock();
        let undecided: Vec<_> = owners.iter().map(|owner| owner.domain()).filter(|domain| domain.is_mortal()).collect();
        let code = if may_unload { world.running_code().into_iter().collect() } else { vm().code.all() };
        code.into_iter().flat_map(CompiledCode::constants).for_each(|constant| marking.keep(constant.slot()));
        if may_unload {
            let frames = world.threads().flat_map(|thread| world.frames_of(thread));
            frames.for_each(|frame| keep_domain(frame.method.class().domain, marking));
        } else {
            undecided.iter().for_each(|domain| keep_domain(domain, marking));
        }
        Self { undecided }
    }

    /// Keeps the roots of the domains that have been reached since the last call.
    pub fn advance(&mut self, marking: &mut dyn Marking) {
        self.undecided.retain(|domain| {
            let is_reached = domain.anchor.get().is_none_or(|anchor| marking.is_reached(anchor.slot()));
            if is_reached {
                domain.contents.lock().roots.iter().for_each(|root| marking.keep(root.slot()));
            }
            !is_reached
        });
    }
}

impl Class {
    /// True only between the collection that found the class dead and the freeing of its memory.
    pub fn is_unloading(&self) -> bool {
        self.domain.is_dead()
    }
}

impl Thread {
    /// Collects if classes that can be unloaded have piled up, or if there is no room for one of `class_bytes`.
    pub(crate) fn unload_if_due(&mut self, class_bytes: usize) {
        let baseline = vm().unloader.metadata_after_last_unloading.load(Ordering::Relaxed);
        let grown = metadata::mortal_bytes().saturating_sub(baseline);
        if grown > LEAST_METADATA_GROWTH.max(baseline / 2) || !metadata::has_room_for_class(class_bytes) {
            self.collect_for(GcCause::Metadata, 0, false);
        }
    }
}

/// Follows a full collection in the same pause.
pub(crate) fn unload(world: &Stopped<'_>, permit: &Permit) {
    let Vm { unloader, code, hierarchy, selectors, constraints, policy, statistics, boot_loader, .. } = vm();
    let mut owners = unloader.owners.lock();
    let dead: Vec<Owner> = owners.extract_if(.., |owner| owner.domain().is_dead()).collect();

    let is_broken = |code: &CompiledCode| code.method.class().is_unloading() || code.has_lost_a_constant();
    code.all().into_iter().filter(|code| is_broken(code)).for_each(CompiledCode::retire_for_unloading);
    code.free_unused(world, permit);

    if !dead.is_empty() {
        policy.classes_unloading();
        hierarchy.forget_unloading_classes();
        selectors.forget_unloading_classes();
        constraints.forget_unloading_classes();
        loaders(&owners).chain([*boot_loader]).for_each(Loader::forget_dead_modules);
        let domains = owners.iter().chain(&dead).map(|owner| owner.domain()).chain([&boot_loader.domain]);
        for domain in domains {
            let contents = domain.contents.lock();
            contents
                .classes
                .iter()
                .flat_map(|class| class.methods)
                .for_each(|method| method.forget_unloading_classes());
            statistics.classes_unloaded.add(if domain.is_dead() { contents.classes.len() as u64 } else { 0 });
        }
    }
    for owner in dead {
        // SAFETY: both kinds of owner were leaked boxes; no object, frame, code or table points into them any more.
        unsafe {
            match owner {
                Owner::Loader(loader) => drop(Box::from_raw(std::ptr::from_ref(loader).cast_mut())),
                Owner::HiddenClass(domain) => drop(Box::from_raw(std::ptr::from_ref(domain).cast_mut())),
            }
        }
    }
    unloader.metadata_after_last_unloading.store(metadata::mortal_bytes(), Ordering::Relaxed);
}

/// The owners' domains, and the boot loader's.
pub(crate) fn all_domains(owners: &[Owner]) -> impl Iterator<Item = &'static Domain> {
    owners.iter().map(|owner| owner.domain()).chain([&vm().boot_loader.domain])
}

/// Those with a class file. They stay loaded while the owners are locked, or the world is stopped.
pub(crate) fn all_classes(owners: &[Owner]) -> Vec<&'static Class> {
    all_domains(owners).flat_map(|domain| domain.contents.lock().classes.clone()).collect()
}

fn loaders(owners: &[Owner]) -> impl Iterator<Item = &'static Loader> {
    owners.iter().filter_map(|owner| match *owner {
        Owner::Loader(loader) => Some(loader),
        Owner::HiddenClass(_) => None,
    })
}
