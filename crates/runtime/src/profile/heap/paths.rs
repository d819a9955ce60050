//! The ways from the roots to the objects, as a tree of fields and classes with the bytes at each branch.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use rung_events::{Holder, LiveClass};

use crate::profile::type_name;
use crate::{Class, Method};

/// What lies deeper counts towards the total of the branch at this depth.
const MOST_STEPS: u32 = 12;
/// A branch is reported if it has one in so many of all bytes.
const LEAST_PART: u64 = 50;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PathId(u32);

impl PathId {
    pub const ROOT: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RootKind {
    /// At this offset in the class's mirror.
    Static(&'static Class, u32),
    Local(&'static Method),
    Thread,
    Vm,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Root(RootKind),
    /// At this offset.
    Field(u32),
    Element,
    /// Any steps past [`MOST_STEPS`].
    Beyond,
}

struct Path {
    from: PathId,
    step: Step,
    class: &'static Class,
    depth: u32,
    is_chosen: bool,
    objects: u64,
    bytes: u64,
}

pub(super) struct Paths {
    /// Each comes after the one that it extends.
    paths: Vec<Path>,
    ids: HashMap<(PathId, Step, &'static Class), PathId>,
    chosen: HashSet<&'static Class>,
}

impl Paths {
    pub fn new(chosen: HashSet<&'static Class>) -> Self {
        Self { paths: Vec::new(), ids: HashMap::new(), chosen }
    }

    fn get(&self, id: PathId) -> Option<&Path> {
        self.paths.get(id.0 as usize)
    }

    /// Counts an object. Returns the path that its own references extend, and whether its class is a chosen one.
    pub fn count(&mut self, from: PathId, step: Step, class: &'static Class, bytes: usize) -> (PathId, bool) {
        let depth = self.get(from).map_or(0, |holder| holder.depth + 1);
        let step = if depth == MOST_STEPS { Step::Beyond } else { step };
        // The nodes of a list or a tree share one branch.
        let is_chain = self.get(from).is_some_and(|holder| holder.class == class);
        let id = if is_chain { from } else { self.extend(from, step, class, depth) };
        let path = &mut self.paths[id.0 as usize];
        (path.objects, path.bytes) = (path.objects + 1, path.bytes + bytes as u64);
        (if step == Step::Beyond { from } else { id }, path.is_chosen)
    }

    fn extend(&mut self, from: PathId, step: Step, class: &'static Class, depth: u32) -> PathId {
        *self.ids.entry((from, step, class)).or_insert_with(|| {
            let is_chosen = self.chosen.contains(class);
            self.paths.push(Path { from, step, class, depth, is_chosen, objects: 0, bytes: 0 });
            PathId(self.paths.len() as u32 - 1)
        })
    }

    pub fn bytes(&self) -> u64 {
        self.paths.iter().map(|path| path.bytes).sum()
    }

    pub fn classes(&self) -> Vec<LiveClass> {
        let mut sums = HashMap::<&Class, (u64, u64)>::new();
        for path in &self.paths {
            let (objects, bytes) = sums.entry(path.class).or_default();
            (*objects, *bytes) = (*objects + path.objects, *bytes + path.bytes);
        }
        let mut classes: Vec<_> = sums
            .into_iter()
            .map(|(class, (objects, bytes))| LiveClass { class: type_name(class), objects, bytes })
            .collect();
        classes.sort_unstable_by(|a, b| (b.bytes, &a.class).cmp(&(a.bytes, &b.class)));
        classes
    }

    pub fn holders(&self) -> Vec<Holder> {
        let mut totals: Vec<u64> = self.paths.iter().map(|path| path.bytes).collect();
        for (index, path) in self.paths.iter().enumerate().rev().filter(|(_, path)| path.from != PathId::ROOT) {
            totals[path.from.0 as usize] += totals[index];
        }
        let least = self.bytes() / LEAST_PART;
        let is_shown = |&index: &usize| totals[index] >= least && self.paths[index].step != Step::Beyond;
        let mut shown: Vec<usize> = (0..self.paths.len()).filter(is_shown).collect();
        // Ordering by the totals along each path puts a branch before its own, and the larger of two first.
        shown.sort_by_cached_key(|&index| {
            let from =
                |&index: &usize| Some(self.paths[index].from).filter(|&id| id != PathId::ROOT).map(|id| id.0 as usize);
            let mut key: Vec<_> =
                std::iter::successors(Some(index), from).map(|at| (Reverse(totals[at]), at)).collect();
            key.reverse();
            key
        });
        let holder = |index: usize| {
            let path @ &Path { depth, class, objects, bytes, .. } = &self.paths[index];
            let (through, class) = (self.describe_step(path), type_name(class));
            Holder { depth, through, class, objects, bytes, total_bytes: totals[index] }
        };
        shown.into_iter().map(holder).collect()
    }

    fn describe_step(&self, path: &Path) -> String {
        let holder = self.get(path.from).map(|holder| holder.class);
        let described = match path.step {
            Step::Root(RootKind::Static(class, offset)) => {
                class.static_field_at(offset).map(|it| format!("static {it}"))
            }
            Step::Root(RootKind::Local(method)) => Some(format!("a local variable of {method}")),
            Step::Root(RootKind::Thread) => Some("a running thread".to_owned()),
            Step::Root(RootKind::Vm) => Some("classes, constants and native code".to_owned()),
            Step::Field(offset) => holder.and_then(|class| class.instance_field_at(offset)).map(ToString::to_string),
            Step::Element | Step::Beyond => holder.map(type_name),
        };
        described.expect("a step is a root, or a field or an element of its holder")
    }
}
