//! Objects that go round a loop. The header takes the best case for granted, and each back edge checks it.

use std::rc::Rc;

use hashbrown::HashSet;
use rung_abi::code::VirtualKind;
use rung_events::{Escape, TrapReason};

use super::commit::Edit;
use super::heap::{Heap, Moment, Object, Path, Presence};
use super::ledger::Expense;
use super::shapes::Shape;
use super::walk::{MAX_OBJECTS, Walk};
use crate::ir::{Access, Block, Facts, LoopId, Node, Op, Test, Type, Value};
use crate::passes::loops::Preheader;

/// How many merges may lie between an allocation and the back edge that carries it, if the loop starts with a real
/// object.
const MAX_MERGES: usize = 2;

#[derive(Clone)]
pub(super) struct LoopStart {
    entry: Block,
    heap: Heap,
    /// The objects from before the loop, each with a bit for each field that has a phi.
    older: Vec<(Value, u64)>,
    /// The phis that are objects.
    carried: Vec<Value>,
    first_expense: usize,
}

impl Walk<'_> {
    pub fn enter_loop(&mut self, header: Block, id: LoopId, entry: Block) -> Path {
        self.prepare_entry(header, id, entry);
        let roots = self.live_names(header);
        let (older, carried) = self.until_settled(|walk| walk.plan_loop(header, entry, &roots));
        let (writes, edges) = (&self.survey.writes[id], self.graph[header].predecessors.len());
        let mut heap = Heap::default();
        let mut varying = Vec::new();
        for name in older {
            let before = self.exits[entry].heap.clone();
            let mut object = Object::clone(before.get(name).expect("it was just reached"));
            let mut with_phi = 0;
            for (index, field) in object.shape.fields.iter().enumerate() {
                let value = object.fields[index];
                if object.presence == Presence::Absent
                    && writes.stores(field.access.alias)
                    && before.unmade(value).is_none()
                {
                    let value = self.real_at_exit(entry, value, Escape::Carried.into());
                    object.fields[index] = self.new_phi(header, field.ty(), field.facts, &vec![value; edges]);
                    with_phi |= 1 << index;
                }
            }
            heap.insert(name, object);
            varying.push((name, with_phi));
        }
        heap.keep_only(roots);
        heap.expose(|alias| writes.may_change(alias));
        varying.retain(|older| heap.get(older.0).is_some());
        for phi in self.reference_phis(header) {
            let Some((_, shape)) = carried.iter().find(|it| it.0 == phi) else {
                self.feed_phi(phi, entry, header, Escape::Carried);
                continue;
            };
            self.adopt(phi);
            let mut object = self.flow(phi, entry, self.input_from(phi, entry, header), shape);
            for (value, field) in object.fields.iter_mut().zip(&shape.fields) {
                *value = self.new_phi(header, field.ty(), field.facts, &vec![*value; edges]);
            }
            if object.presence != Presence::Absent || self.lessons.maybe_present.contains(&phi) {
                let existing = vec![self.existing(&object); edges];
                object.presence = Presence::Maybe(self.new_phi(header, Type::Ref, Facts::NONE, &existing));
            }
            object.origin = object.origin.or_else(|| self.graph[self.allocation_behind(phi)?].origin);
            heap.insert(phi, object);
        }
        self.close_edge(entry);
        let (carried, first_expense) = (carried.iter().map(|it| it.0).collect(), self.ledger.expenses.len());
        self.loops.insert(header, LoopStart { entry, heap: heap.clone(), older: varying, carried, first_expense });
        Path { heap, ..Path::default() }
    }

    /// Lets the way in allocate, and guesses that a real object which starts a variable off is like those that follow.
    fn prepare_entry(&mut self, header: Block, id: LoopId, entry: Block) {
        let doubtful = self.reference_phis(header).into_iter().filter_map(|phi| {
            let shape = self.survey.shapes.of(self.allocation_behind(phi)?)?;
            let input = self.input_from(phi, entry, header);
            let is_unknown = self.exits[entry].heap.get(input).is_none() && !self.fits(entry, input, shape, &[]);
            let may_fit = !self.graph[input].op.is_constant()
                && !matches!(shape.kind, VirtualKind::Array { .. })
                && self.cx.is_instance(&self.graph[input].facts, shape.class) != Some(false);
            (is_unknown && may_fit && !self.lessons.is_real(phi)).then_some((phi, input, shape.class))
        });
        let doubtful: Vec<_> = doubtful.collect();
        if doubtful.is_empty() && self.exits[entry].heap.is_empty() {
            return;
        }
        let Some(state) = Preheader::of(self.graph, self.cfg, id).and_then(|way_in| way_in.state(self.graph)) else {
            return;
        };
        let moment = Moment { state, heap: self.exits[entry].heap.clone() };
        self.exits[entry].resume = Some(moment.clone());
        let guess = |reason| self.cx.guess(self.graph[state].method, self.graph[state].bci, reason);
        let Some((if_null, if_other)) = guess(TrapReason::UnseenNull).zip(guess(TrapReason::UnseenClass)) else {
            return;
        };
        let at = self.end_of(entry);
        for (phi, input, class) in doubtful {
            let refined = |walk: &mut Self, object, guard: Node, facts| {
                let guard = walk.insert(at, guard);
                walk.edits.push(Edit::State(guard, moment.clone()));
                walk.insert(at, Node::new(Op::Refine, Type::Ref, &[object, guard]).with_facts(facts))
            };
            let exists = Node::new(Op::Guard(Test::NE, if_null), Type::Void, &[input, self.graph.null()]);
            let object = refined(self, input, exists, Facts::NON_NULL);
            let actual = self.insert(at, Node::new(Op::Load(Access::CLASS), Type::Int, &[object]));
            let is_alike = Node::new(Op::Guard(Test::EQ, if_other), Type::Void, &[actual, self.graph.class(class)]);
            let object = refined(self, object, is_alike, Facts::exactly(class));
            self.checked_inputs.insert((phi, entry), object);
        }
    }

    /// As the plan for a merge.
    fn plan_loop(&mut self, header: Block, entry: Block, roots: &[Value]) -> (Vec<Value>, Vec<(Value, Rc<Shape>)>) {
        let heap = self.exits[entry].heap.clone();
        let older = heap.reach(roots.iter().copied(), |_, _| true);
        for &name in &older {
            if let Some(&cause) = self.lessons.needed_by_loop.get(&(header, name)) {
                self.real_at_exit(entry, name, cause);
            }
        }
        let (mut taken, mut carried) = (older.clone(), Vec::new());
        for phi in self.reference_phis(header) {
            let input = self.input_from(phi, entry, header);
            let shape = heap.unmade(input).map(|object| &object.shape);
            let shape = shape.or_else(|| self.survey.shapes.of(self.allocation_behind(phi)?));
            let shape = shape.filter(|shape| self.comes_in_whole(entry, input, shape, &taken)).cloned();
            let shape = shape.filter(|_| !self.lessons.is_real(phi) && taken.len() < MAX_OBJECTS);
            self.prepare_input(entry, input, shape.is_some(), self.cause_at(header, Escape::Carried));
            if let Some(shape) = shape {
                carried.push((phi, shape));
                taken.push(input);
            }
        }
        (older, carried)
    }

    /// A header takes the fields of a carried object to be current.
    fn comes_in_whole(&self, from: Block, input: Value, shape: &Rc<Shape>, taken: &[Value]) -> bool {
        self.fits(from, input, shape, taken) && self.exits[from].heap.unmade(input).is_none_or(|it| it.stale == 0)
    }

    /// The nearest one that flows into the phi.
    fn allocation_behind(&self, phi: Value) -> Option<Value> {
        let (mut seen, mut values): (HashSet<Value>, _) = (HashSet::new(), vec![phi]);
        for _ in 0..=MAX_MERGES {
            let phis = values.into_iter().filter(|&value| self.graph[value].op == Op::Phi);
            let inputs = phis.flat_map(|phi| &self.graph[phi].inputs).map(|&input| self.graph.unrefined(input));
            values = inputs.filter(|&input| seen.insert(input)).collect();
            let is_followed = |&value: &Value| self.survey.shapes.of(value).is_some() && !self.lessons.is_real(value);
            if let Some(found) = values.iter().copied().find(is_followed) {
                return Some(found);
            }
        }
        None
    }

    /// A cycle with several entries has no one place where what goes round could be taken for granted.
    pub fn enter_tangle(&mut self, block: Block, entries: &[Block]) -> Path {
        let (roots, cause) = (self.live_names(block), self.cause_at(block, Escape::TangledLoop));
        for &from in entries {
            for name in self.exits[from].heap.reach(roots.iter().copied(), |_, _| true) {
                self.ledger.expenses.push(Expense::estimated(name, f32::INFINITY, cause));
            }
            self.come_round(from, block);
        }
        Path::default()
    }

    pub fn come_round(&mut self, latch: Block, header: Block) {
        let start = self.loops.get(&header).cloned();
        for phi in self.reference_phis(header) {
            match &start {
                Some(start) if start.carried.contains(&phi) => {
                    let cause = self.cause_at(header, Escape::Carried);
                    self.prepare_input(latch, self.input_from(phi, latch, header), true, cause);
                }
                Some(_) => self.feed_phi(phi, latch, header, Escape::Carried),
                None => self.feed_phi(phi, latch, header, Escape::TangledLoop),
            }
        }
        if let Some(start) = start {
            self.feed_older(&start, latch, header);
            self.feed_carried(&start, latch, header);
            self.check_older(&start, latch, header);
        }
        self.close_edge(latch);
    }

    fn feed_older(&mut self, start: &LoopStart, latch: Block, header: Block) {
        let (edge, cause) = (self.graph.predecessor_index(latch, header), self.cause_at(header, Escape::Carried));
        for &(name, with_phi) in &start.older {
            let Some((before, now)) = start.heap.get(name).zip(self.exits[latch].heap.get(name).cloned()) else {
                continue;
            };
            for index in (0..now.fields.len()).filter(|index| with_phi >> index & 1 != 0) {
                self.graph[before.fields[index]].inputs[edge] = self.real_at_exit(latch, now.fields[index], cause);
            }
        }
    }

    fn feed_carried(&mut self, start: &LoopStart, latch: Block, header: Block) {
        let edge = self.graph.predecessor_index(latch, header);
        let mut taken: Vec<Value> = start.older.iter().map(|older| older.0).collect();
        for &phi in &start.carried {
            let (before, input) =
                (start.heap.get(phi).expect("the header made it"), self.input_from(phi, latch, header));
            if !self.comes_in_whole(latch, input, &before.shape, &taken) {
                self.lessons.keep_real(phi, Escape::Carried.into());
                continue;
            }
            taken.push(input);
            let now = self.flow(phi, latch, input, &before.shape);
            before.fields.iter().zip(&now.fields).for_each(|(&field, &value)| self.graph[field].inputs[edge] = value);
            match before.presence {
                Presence::Maybe(existing) => self.graph[existing].inputs[edge] = self.existing(&now),
                _ if now.presence != Presence::Absent => _ = self.lessons.maybe_present.insert(phi),
                _ => {}
            }
        }
    }

    fn check_older(&mut self, start: &LoopStart, latch: Block, header: Block) {
        for &(name, with_phi) in &start.older {
            let Some((before, now)) = start.heap.unmade(name).zip(self.exits[latch].heap.get(name).cloned()) else {
                continue;
            };
            if (before.presence, before.locks) != (now.presence, now.locks) {
                self.need_on_entry(start, header, name);
                continue;
            }
            let fields = before.fields.iter().zip(&now.fields).enumerate();
            for (_, (&held, _)) in fields.filter(|(index, (old, new))| with_phi >> index & 1 == 0 && old != new) {
                self.need_on_entry(start, header, if start.heap.unmade(held).is_some() { held } else { name });
            }
        }
    }

    /// Also enters what that will cost in the ledger, which may save a walk.
    fn need_on_entry(&mut self, start: &LoopStart, header: Block, name: Value) {
        let mut cause = self.cause_at(header, Escape::Carried);
        for expense in self.ledger.expenses[start.first_expense..].iter_mut().rev().filter(|it| it.name == name) {
            (cause, expense.frequency) = (expense.cause, 0.0);
        }
        self.ledger.expenses.push(Expense::estimated(name, self.graph[start.entry].frequency, cause));
        self.lessons.needed_by_loop.insert((header, name), cause);
    }
}
