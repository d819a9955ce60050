//! Visiting every reachable object, breadth first, without moving or marking any.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use hashbrown::{HashMap, HashSet};
use rung_abi::class::{ReferenceRun, Shape};
use rung_abi::memory_map::HEAP;
use rung_abi::object::{ARRAY_DATA_OFFSET, OBJECT_ALIGNMENT, REFERENT_OFFSET};

use super::paths::{PathId, Paths, RootKind, Step};
use crate::domain::Domain;
use crate::thread::Stopped;
use crate::unload::all_domains;
use crate::{Class, Obj, Thread, vm};

pub(super) struct Census<'t> {
    pub paths: Paths,
    /// The instances of the classes that were asked for.
    pub instances: HashMap<&'static Class, Vec<Obj<'t>>>,
    reached: ObjectSet,
    reached_again: ObjectSet,
    unscanned: VecDeque<(Obj<'t>, PathId)>,
    /// Soft references come last, so that they are blamed only for what nothing else holds.
    soft_references: Vec<(Obj<'t>, PathId)>,
    /// The domains that can be unloaded and that nothing has been seen to hold, by the address of their anchor.
    unheld: HashMap<usize, &'static Domain>,
    /// Those that are held, each with the path that holds it, until their static fields have been scanned.
    held: Vec<(&'static Domain, PathId)>,
    thread: &'t Thread,
}

fn references_in(object: Obj<'_>, run: ReferenceRun) -> impl Iterator<Item = (u32, Obj<'_>)> {
    let offsets = (0..run.count as usize).map(move |index| run.offset as usize + 4 * index);
    // SAFETY: each caller takes the run from the object's class.
    offsets.filter_map(move |offset| Some((offset as u32, unsafe { object.read_reference(offset) }?)))
}

impl<'t> Census<'t> {
    /// Roots are traced by how long they are likely to hold on: a helper's argument is seldom why an object lives.
    /// The VM's own get what the program's leave.
    pub fn take(t: &'t Thread, world: &Stopped<'_>, chosen: HashSet<&'static Class>) -> Self {
        let (reached, reached_again, unscanned, soft_references, unheld, held) = Default::default();
        let instances = chosen.iter().map(|&class| (class, Vec::new())).collect();
        let paths = Paths::new(chosen);
        let mut census =
            Self { paths, instances, reached, reached_again, unscanned, soft_references, unheld, held, thread: t };
        for domain in all_domains(&vm().unloader.owners.lock()).filter(|domain| !domain.is_dead()) {
            match domain.anchor(t) {
                Some(anchor) => _ = census.unheld.insert(anchor.address(), domain),
                None => census.held.push((domain, PathId::ROOT)),
            }
        }
        let frames = world.threads().flat_map(|thread| world.frames_of(thread));
        frames.for_each(|frame| census.hold_class(frame.method.class(), PathId::ROOT));
        census.scan_all();

        for frame in world.locals().chunk_by(|a, b| a.0 == b.0) {
            frame.iter().for_each(|&(method, address)| census.reach_root(RootKind::Local(method), address));
            census.scan_all();
        }
        for thread in world.threads() {
            census.reach_root(RootKind::Thread, thread.abi.thread_object.get());
        }
        census.scan_all();

        vm().heap.roots().visit_strong(|address| census.reach_root(RootKind::Vm, address));
        census.scan_all();

        while let Some((reference, path)) = census.soft_references.pop() {
            let referent = ReferenceRun { offset: REFERENT_OFFSET as u32, count: 1 };
            census.scan_fields(reference, path, referent);
            census.scan_all();
        }
        census
    }

    fn reach_root(&mut self, kind: RootKind, address: usize) {
        // SAFETY: roots hold objects or 0, and the world is stopped.
        if let Some(object) = unsafe { self.thread.object_at(address) } {
            self.reach(object, PathId::ROOT, Step::Root(kind));
        }
    }

    fn hold_class(&mut self, class: &Class, path: PathId) {
        class.domain.anchor(self.thread).into_iter().for_each(|anchor| self.hold_anchor(anchor, path));
    }

    fn hold_anchor(&mut self, object: Obj<'_>, path: PathId) {
        self.held.extend(self.unheld.remove(&object.address()).map(|domain| (domain, path)));
    }

    /// What its classes keep counts towards what holds the domain, which shows why a class loader has leaked.
    fn scan_domain(&mut self, domain: &Domain, path: PathId) {
        let (t, contents) = (self.thread, domain.contents.lock());
        for &class in contents.classes.iter().filter(|class| class.mirror.load(Ordering::Acquire) != 0) {
            let mirror = t.read_root(class.mirror_slot());
            for (offset, value) in mirror.into_iter().flat_map(|it| references_in(it, class.static_references)) {
                self.reach(value, path, Step::Root(RootKind::Static(class, offset)));
            }
        }
        for object in contents.roots.iter().filter_map(|root| root.get(t)) {
            self.reach(object, path, Step::Root(RootKind::Vm));
        }
    }

    fn reach(&mut self, object: Obj<'t>, from: PathId, step: Step) {
        if !self.reached.insert(object) {
            self.reached_again.insert(object);
            return;
        }
        let class = object.class();
        let (onward, is_chosen) = self.paths.count(from, step, class, object.bytes());
        self.hold_class(class, onward);
        self.hold_anchor(object, onward);
        if is_chosen {
            self.instances.entry(class).or_default().push(object);
        }
        if !class.references.is_empty() || class.shape == Shape::ReferenceArray {
            self.unscanned.push_back((object, onward));
        }
    }

    fn scan_all(&mut self) {
        self.scan_objects();
        while !self.held.is_empty() {
            std::mem::take(&mut self.held).into_iter().for_each(|(domain, path)| self.scan_domain(domain, path));
            self.scan_objects();
        }
    }

    fn scan_objects(&mut self) {
        while let Some((object, path)) = self.unscanned.pop_front() {
            let class = object.class();
            class.references.iter().for_each(|&run| self.scan_fields(object, path, run));
            if class.shape == Shape::SoftReference {
                self.soft_references.push((object, path));
            } else if class.shape == Shape::ReferenceArray {
                let elements = ReferenceRun { offset: ARRAY_DATA_OFFSET as u32, count: object.array_length() as u32 };
                references_in(object, elements).for_each(|(_, element)| self.reach(element, path, Step::Element));
            }
        }
    }

    fn scan_fields(&mut self, object: Obj<'t>, path: PathId, run: ReferenceRun) {
        references_in(object, run).for_each(|(offset, value)| self.reach(value, path, Step::Field(offset)));
    }

    pub fn has_reached(&self, object: Obj<'_>) -> bool {
        self.reached.contains(object)
    }

    /// Whether more than one field, element or root refers to the object.
    pub fn is_shared(&self, object: Obj<'_>) -> bool {
        self.reached_again.contains(object)
    }
}

/// A bit for each place where an object can start. The heap's spaces lie far apart, so pages are made on demand.
#[derive(Default)]
struct ObjectSet(Vec<Option<Box<[u64; Self::PAGE_WORDS]>>>);

impl ObjectSet {
    const PAGE_WORDS: usize = 4096;

    fn place(object: Obj<'_>) -> (usize, usize, u64) {
        let bit = (object.address() - HEAP.start) / OBJECT_ALIGNMENT;
        (bit / 64 / Self::PAGE_WORDS, bit / 64 % Self::PAGE_WORDS, 1 << (bit % 64))
    }

    /// False if it was there.
    fn insert(&mut self, object: Obj<'_>) -> bool {
        let (page, word, mask) = Self::place(object);
        if page >= self.0.len() {
            self.0.resize(page + 1, None);
        }
        let word = &mut self.0[page].get_or_insert_with(|| Box::new([0; Self::PAGE_WORDS]))[word];
        std::mem::replace(word, *word | mask) & mask == 0
    }

    fn contains(&self, object: Obj<'_>) -> bool {
        let (page, word, mask) = Self::place(object);
        self.0.get(page).and_then(Option::as_ref).is_some_and(|page| page[word] & mask != 0)
    }
}
