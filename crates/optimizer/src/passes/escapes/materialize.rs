//! Allocating a followed object where it has to exist.

use rung_abi::calls::RuntimeCall;
use rung_abi::code::VirtualKind;
use rung_classfile::BasicType;
use rung_events::Escape;
use smallvec::SmallVec;

use super::commit::Edit;
use super::heap::{Object, Path, Presence};
use super::ledger::{Cause, Expense};
use super::shapes::Field;
use super::walk::{At, Walk};
use crate::ir::{Facts, Node, Op, Test, Type, Value};

/// The objects that are being allocated together.
#[derive(Default)]
struct Batch {
    /// Those that wait for what they hold.
    open: Vec<Value>,
    /// Stores that close a cycle: the new holder, its field, and the name of what it holds.
    postponed: Vec<(Value, Field, Value)>,
}

impl Walk<'_> {
    /// The real value for a name or an ordinary value. All stores come before `at`, so final fields are published
    /// as a constructor would. The caller goes on to [`Self::take_owed_locks`].
    pub fn materialize(&mut self, path: &mut Path, at: At, name: Value, cause: Cause) -> Value {
        let mut batch = Batch::default();
        let real = self.make(path, at, name, cause, &mut batch);
        for (holder, field, held) in std::mem::take(&mut batch.postponed) {
            let held = self.make(path, at, held, cause, &mut batch);
            self.fill(path, at, holder, field, held);
        }
        real
    }

    /// What an object holds is made first, so that each is filled while it is the newest and needs no card marks.
    fn make(&mut self, path: &mut Path, at: At, name: Value, cause: Cause, batch: &mut Batch) -> Value {
        let Some(object) = path.heap.get(name).cloned() else { return name };
        if let Presence::Present(real) = object.presence {
            return real;
        }
        batch.open.push(name);
        let held = Cause { why: Escape::Held, ..cause };
        let mut make_field = |&value| (!batch.open.contains(&value)).then(|| self.make(path, at, value, held, batch));
        let values: SmallVec<[Option<Value>; 6]> = object.fields.iter().map(&mut make_field).collect();
        batch.open.pop();

        let fresh = self.allocation(path, at, &object);
        let is_box = object.shape.kind == VirtualKind::Box;
        for (index, &field) in object.shape.fields.iter().enumerate().filter(|_| !is_box) {
            match values[index] {
                Some(value) => self.fill(path, at, fresh, field, value),
                None => batch.postponed.push((fresh, field, object.fields[index])),
            }
        }
        // Wasting an object where a rare path follows another is cheaper than a branch.
        let real = if let Presence::Maybe(existing) = object.presence {
            let inputs = [existing, self.graph.null(), fresh, existing];
            self.insert(at, Node::new(Op::Select(Test::EQ), Type::Ref, &inputs).with_facts(self.graph[fresh].facts))
        } else {
            fresh
        };
        path.owed_locks.extend(std::iter::repeat_n(real, object.locks as usize));
        // A constructor that is called may yet set a final field.
        let unset = object.fields.iter().enumerate().filter(|field| self.graph.bits_of(*field.1) == Some(0));
        let stale = unset.fold(object.stale, |stale, field| stale | 1 << field.0);
        let made = path.heap.change(name);
        (made.presence, made.locks, made.stale) = (Presence::Present(real), 0, stale);
        // Without a state the object cannot be made here at any price.
        let frequency = if path.resume.is_some() { self.graph[at.block].frequency } else { f32::INFINITY };
        self.ledger.expenses.push(Expense { name, frequency, cause, made_as: object.origin, is_box });
        real
    }

    fn allocation(&mut self, path: &Path, at: At, object: &Object) -> Value {
        let class = object.shape.class;
        let node = match object.shape.kind {
            VirtualKind::Instance => Node::new(Op::New(class), Type::Ref, &[]),
            VirtualKind::Array { length } => {
                Node::new(Op::NewArray, Type::Ref, &[self.graph.class(class), self.graph.int(length as i32)])
            }
            VirtualKind::Box => {
                Node::new(Op::Runtime(RuntimeCall::Box), Type::Ref, &[self.graph.class(class), object.fields[0]])
            }
        };
        self.insert_with_state(path, at, Node { origin: object.origin, ..node.with_facts(Facts::exactly(class)) })
    }

    fn fill(&mut self, path: &Path, at: At, fresh: Value, field: Field, value: Value) {
        if self.graph.bits_of(value) == Some(0) {
            return;
        }
        if field.is_trace() {
            self.insert_with_state(
                path,
                at,
                Node::new(Op::Runtime(RuntimeCall::RecordTrace), Type::Void, &[fresh, value]),
            );
        } else {
            let op = Op::Store { access: field.access, marks_card: field.access.ty == BasicType::Reference };
            let mut inputs = self.address(fresh, field);
            inputs.push(value);
            self.insert(at, Node::new(op, Type::Void, &inputs));
        }
    }

    pub fn address(&mut self, base: Value, field: Field) -> SmallVec<[Value; 4]> {
        [base].into_iter().chain(field.index.map(|index| self.graph.int(index))).collect()
    }

    /// No other thread can see these objects yet, so the locks never wait, and their state is never resumed.
    pub fn take_owed_locks(&mut self, path: &mut Path, at: At) {
        if !path.owed_locks.is_empty() {
            for object in std::mem::take(&mut path.owed_locks) {
                self.insert_with_state(path, at, Node::new(Op::MonitorEnter, Type::Void, &[object]));
            }
            path.resume = None;
        }
    }

    fn insert_with_state(&mut self, path: &Path, at: At, node: Node) -> Value {
        let value = self.insert(at, node);
        self.edits.extend(path.resume.clone().map(|moment| Edit::State(value, moment)));
        value
    }
}
