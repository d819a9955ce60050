//! What a walk knows at one point on one path.
//!
//! An object's *name* is the allocation, or the phi, that brought it in. A field holds a name or an ordinary value.

use std::rc::Rc;

use smallvec::SmallVec;

use super::shapes::Shape;
use crate::ir::{Alias, Origin, StateId, Table, Value};

pub(super) type Fields = SmallVec<[Value; 6]>;

/// What each load, refinement or phi that goes away stands for.
pub(super) struct Aliases(pub Table<Value, Option<Value>>);

impl Aliases {
    /// The name of the object that a value refers to, if it refers to one that is followed.
    pub fn name(&self, value: Value) -> Value {
        self.0.get(value).copied().flatten().unwrap_or(value)
    }
}

/// Whether the object is on the real heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Absent,
    /// On some of the paths that lead here. The value is the object on those, and null on the others.
    Maybe(Value),
    Present(Value),
}

#[derive(Clone)]
pub(super) struct Object {
    pub shape: Rc<Shape>,
    pub origin: Option<Origin>,
    pub presence: Presence,
    /// Always right for the paths on which it is absent.
    pub fields: Fields,
    /// One bit for each field that the real object may hold another value in.
    pub stale: u64,
    /// How often it is locked. Only an absent object counts.
    pub locks: u32,
}

impl Object {
    pub fn is_stale(&self, field: usize) -> bool {
        self.stale >> field & 1 != 0
    }

    /// The fields that a write to the real heap may reach.
    fn exposed(&self, may_change: impl Fn(Alias) -> bool) -> u64 {
        let fields = self.shape.fields.iter().enumerate().filter(|_| self.presence != Presence::Absent);
        fields.filter(|(_, field)| may_change(field.access.alias)).fold(0, |set, (index, _)| set | 1 << index)
    }
}

/// Copies share their objects until one changes.
#[derive(Clone, Default)]
pub(super) struct Heap(Rc<Vec<(Value, Rc<Object>)>>);

impl Heap {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn get(&self, name: Value) -> Option<&Rc<Object>> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// The object, if some path has not allocated it.
    pub fn unmade(&self, name: Value) -> Option<&Rc<Object>> {
        self.get(name).filter(|object| !matches!(object.presence, Presence::Present(_)))
    }

    pub fn change(&mut self, name: Value) -> &mut Object {
        let entry = Rc::make_mut(&mut self.0).iter_mut().find(|entry| entry.0 == name);
        Rc::make_mut(&mut entry.expect("a live object is followed").1)
    }

    pub fn insert(&mut self, name: Value, object: impl Into<Rc<Object>>) {
        Rc::make_mut(&mut self.0).push((name, object.into()));
    }

    /// The objects that `roots` name or hold, through the fields that `follows` accepts.
    pub fn reach(&self, roots: impl IntoIterator<Item = Value>, follows: impl Fn(Value, usize) -> bool) -> Vec<Value> {
        let (mut reached, mut work) = (Vec::new(), Vec::from_iter(roots));
        while let Some(name) = work.pop() {
            if let Some(object) = self.get(name).filter(|_| !reached.contains(&name)) {
                reached.push(name);
                work.extend(object.fields.iter().enumerate().filter(|field| follows(name, field.0)).map(|it| *it.1));
            }
        }
        reached
    }

    pub fn keep_only(&mut self, roots: impl IntoIterator<Item = Value>) {
        let live = self.reach(roots, |_, _| true);
        if live.len() != self.len() {
            Rc::make_mut(&mut self.0).retain(|entry| live.contains(&entry.0));
        }
    }

    /// Notes a write to the real heap.
    pub fn expose(&mut self, may_change: impl Fn(Alias) -> bool) {
        for index in 0..self.len() {
            let newly = self.0[index].1.exposed(&may_change) & !self.0[index].1.stale;
            if newly != 0 {
                Rc::make_mut(&mut Rc::make_mut(&mut self.0)[index].1).stale |= newly;
            }
        }
    }
}

/// A frame state, with the objects as they were there.
#[derive(Clone)]
pub(super) struct Moment {
    pub state: StateId,
    pub heap: Heap,
}

#[derive(Clone, Default)]
pub(super) struct Path {
    pub heap: Heap,
    /// The last state, if nothing since has had an effect, so that the interpreter could still resume there. An
    /// allocation needs one: it may collect garbage, or run out of memory.
    pub resume: Option<Moment>,
    /// Real objects that were locked before they were allocated. Locking is an effect, so it comes last.
    pub owed_locks: Vec<Value>,
}
