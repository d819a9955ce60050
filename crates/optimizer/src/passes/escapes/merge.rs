//! Where paths meet.
//!
//! An object that arrives on every edge keeps its name, and its fields get phis. A phi of different objects of one
//! shape becomes an object of its own, if nothing else can still tell which of them it is.

use std::rc::Rc;

use rung_abi::code::VirtualKind;
use rung_events::Escape;
use smallvec::SmallVec;

use super::commit::Edit;
use super::heap::{Fields, Heap, Object, Path, Presence};
use super::ledger::Cause;
use super::shapes::Shape;
use super::walk::{At, MAX_OBJECTS, Walk};
use crate::ir::{Block, Facts, Node, Op, Type, Value};

type PerEdge<T> = SmallVec<[T; 4]>;

impl Walk<'_> {
    pub fn enter(&mut self, block: Block) -> Path {
        let predecessors = self.graph[block].predecessors.clone();
        let forward: PerEdge<Block> =
            predecessors.iter().copied().filter(|&from| !self.cfg.is_retreating(from, block)).collect();
        if forward.len() < predecessors.len() {
            let is_natural =
                predecessors.iter().all(|&from| forward.contains(&from) || self.cfg.dominates(block, from));
            return match (self.cfg.loop_headed_by(block), &forward[..]) {
                (Some(id), &[entry]) if is_natural => self.enter_loop(block, id, entry),
                _ => self.enter_tangle(block, &forward),
            };
        }
        let Some(&first) = forward.first() else { return Path::default() };
        let mut path = self.exits[first].clone();
        if forward.len() == 1 && self.graph[block].phis.is_empty() {
            path.heap.keep_only(self.live_names(block));
            return path;
        }
        if forward.iter().any(|&from| !self.exits[from].heap.is_empty()) {
            path.heap = self.merge(block, &forward);
        }
        path.resume.take_if(|mine| {
            !forward.iter().all(|&from| {
                self.exits[from].resume.as_ref().is_some_and(|it| it.state == mine.state && it.heap.is_same(&mine.heap))
            })
        });
        path
    }

    pub fn live_names(&self, block: Block) -> Vec<Value> {
        self.survey.liveness.on_entry(block).map(|value| self.name(value)).collect()
    }

    pub fn reference_phis(&self, block: Block) -> Vec<Value> {
        self.graph[block].phis.iter().copied().filter(|&phi| self.graph[phi].ty == Type::Ref).collect()
    }

    pub fn input_from(&self, phi: Value, from: Block, block: Block) -> Value {
        let input = self.graph[phi].inputs[self.graph.predecessor_index(from, block)];
        self.operand(&self.exits[from], self.checked_inputs.get(&(phi, from)).copied().unwrap_or(input))
    }

    /// The real value at the end of `from`.
    pub fn real_at_exit(&mut self, from: Block, name: Value, cause: Cause) -> Value {
        let mut path = std::mem::take(&mut self.exits[from]);
        let real = self.materialize(&mut path, self.end_of(from), name, cause);
        self.exits[from] = path;
        real
    }

    pub fn end_of(&self, block: Block) -> At {
        At { block, node: self.graph.terminator(block) }
    }

    pub fn cause_at(&self, merge: Block, why: Escape) -> Cause {
        Cause { why, at: self.graph[merge].nodes.iter().find_map(|&node| self.graph[node].origin) }
    }

    /// Gives a phi that stays its real input from one edge.
    pub fn feed_phi(&mut self, phi: Value, from: Block, block: Block, why: Escape) {
        let name = self.input_from(phi, from, block);
        if self.exits[from].heap.get(name).is_some() {
            let real = self.real_at_exit(from, name, self.cause_at(block, why));
            self.edits.push(Edit::Input(phi, self.graph.predecessor_index(from, block), real));
        }
    }

    pub fn close_edge(&mut self, from: Block) {
        let mut path = std::mem::take(&mut self.exits[from]);
        self.take_owed_locks(&mut path, self.end_of(from));
        self.exits[from] = path;
    }

    pub fn new_phi(&mut self, block: Block, ty: Type, facts: Facts, inputs: &[Value]) -> Value {
        let phi = self.graph.add(Node::new(Op::Phi, ty, inputs).with_facts(facts));
        self.edits.push(Edit::Phi(block, phi));
        phi
    }

    fn joined(&mut self, block: Block, facts: Facts, inputs: &[Value]) -> Value {
        if is_uniform(inputs) { inputs[0] } else { self.new_phi(block, self.graph[inputs[0]].ty, facts, inputs) }
    }

    /// Whether what `from` gives to a phi can be a part of an object with this shape. A real object can, if it is sure
    /// to be of the class. `taken` are the objects that have another name after the edge.
    pub fn fits(&self, from: Block, input: Value, shape: &Rc<Shape>, taken: &[Value]) -> bool {
        let heap = &self.exits[from].heap;
        if let Some(object) = heap.unmade(input) {
            return Rc::ptr_eq(&object.shape, shape) && object.locks == 0 && !taken.contains(&input);
        }
        let facts = heap.get(input).map_or(self.graph[input].facts, |object| Facts::exactly(object.shape.class));
        !matches!(shape.kind, VirtualKind::Array { .. }) && facts.non_null && facts.exact_class() == Some(shape.class)
    }

    /// The object that an edge brings, with the fields of a real one read anew where they can be.
    fn arrival(&mut self, from: Block, name: Value, shape: &Rc<Shape>, is_renamed: bool) -> Object {
        let heap = self.exits[from].heap.clone();
        let mut object = match (heap.get(name), heap.unmade(name)) {
            (_, Some(unmade)) => return Object::clone(unmade),
            (Some(made), None) if !is_renamed => Object::clone(made),
            _ => Object {
                shape: shape.clone(),
                origin: None,
                presence: Presence::Present(self.real_at_exit(from, name, Escape::Merged.into())),
                fields: shape.fields.iter().map(|field| self.graph.constant(field.ty(), 0)).collect(),
                stale: u64::MAX,
                locks: 0,
            },
        };
        let Presence::Present(real) = object.presence else { unreachable!("the others are unmade") };
        let mut stale = 0;
        for (index, &field) in shape.fields.iter().enumerate() {
            if heap.get(object.fields[index]).is_some() {
                stale |= object.stale & 1 << index;
            } else if object.is_stale(index) && !field.is_trace() {
                let load = Node::new(Op::Load(field.access), field.ty(), &self.address(real, field));
                object.fields[index] = self.insert(self.end_of(from), load.with_facts(field.facts));
            }
        }
        Object { stale, ..object }
    }

    /// The object if it exists, or else null.
    pub fn existing(&mut self, object: &Object) -> Value {
        match object.presence {
            Presence::Absent => self.graph.null(),
            Presence::Maybe(value) | Presence::Present(value) => value,
        }
    }

    fn merge(&mut self, block: Block, edges: &[Block]) -> Heap {
        let mut roots = self.live_names(block);
        let mut phis: Vec<(Value, PerEdge<Value>)> = Vec::new();
        for phi in self.reference_phis(block) {
            let inputs: PerEdge<Value> = edges.iter().map(|&from| self.input_from(phi, from, block)).collect();
            if edges.iter().zip(&inputs).all(|(&from, &input)| self.exits[from].heap.get(input).is_none()) {
                continue;
            }
            let twin = phis.iter().find(|other| other.1 == inputs).map(|other| other.0);
            if is_uniform(&inputs) {
                roots.push(inputs[0]);
            }
            match twin.or(is_uniform(&inputs).then_some(inputs[0])) {
                Some(name) => self.rename(phi, name),
                None => phis.push((phi, inputs)),
            }
        }
        let (kept, united) = self.until_settled(|walk| walk.plan_merge(block, edges, &roots, &phis));
        let mut heap = Heap::default();
        for name in kept {
            let objects: PerEdge<Rc<Object>> =
                edges.iter().filter_map(|&it| self.exits[it].heap.get(name).cloned()).collect();
            if objects.iter().all(|object| Rc::ptr_eq(object, &objects[0])) {
                heap.insert(name, objects[0].clone());
            } else {
                let arrivals = edges.iter().map(|&from| self.arrival(from, name, &objects[0].shape, false)).collect();
                heap.insert(name, self.unite(block, edges, arrivals));
            }
        }
        for ((phi, inputs), shape) in phis.iter().zip(united) {
            let Some(shape) = shape else {
                edges.iter().for_each(|&from| self.feed_phi(*phi, from, block, Escape::Merged));
                continue;
            };
            self.adopt(*phi);
            let arrivals =
                edges.iter().zip(inputs).map(|(&from, &input)| self.flow(*phi, from, input, &shape)).collect();
            heap.insert(*phi, self.unite(block, edges, arrivals));
        }
        edges.iter().for_each(|&from| self.close_edge(from));
        heap
    }

    fn rename(&mut self, phi: Value, name: Value) {
        self.aliases.0[phi] = Some(name);
        self.edits.push(Edit::Forward(phi, name));
    }

    pub fn adopt(&mut self, phi: Value) {
        self.ledger.savings.push((phi, 0.0));
        self.edits.push(Edit::Delete(phi));
    }

    /// What an edge brings to a phi that is an object. Its fields hold no names.
    pub fn flow(&mut self, phi: Value, from: Block, input: Value, shape: &Rc<Shape>) -> Object {
        if self.exits[from].heap.unmade(input).is_some() {
            self.ledger.flows.push((phi, input));
        }
        let mut object = self.arrival(from, input, shape, true);
        object.fields.iter_mut().for_each(|value| *value = self.real_at_exit(from, *value, Escape::Merged.into()));
        object
    }

    /// Plans until a plan has had to allocate nothing more.
    pub fn until_settled<T>(&mut self, plan: impl Fn(&mut Self) -> T) -> T {
        loop {
            let spent = self.ledger.expenses.len();
            let planned = plan(self);
            if self.ledger.expenses.len() == spent {
                return planned;
            }
        }
    }

    /// Allocates a phi's input or, if the phi is to be an object, what the input holds.
    pub fn prepare_input(&mut self, from: Block, input: Value, is_object: bool, cause: Cause) {
        let Some(object) = self.exits[from].heap.unmade(input).cloned() else { return };
        let needed = if is_object { &object.fields[..] } else { &[input] };
        needed.iter().for_each(|&name| _ = self.real_at_exit(from, name, cause));
    }

    /// Allocates what cannot cross the merge unmade. If that is nothing, the result holds: the objects that keep their
    /// names, and the shape of each phi that becomes an object.
    fn plan_merge(
        &mut self,
        block: Block,
        edges: &[Block],
        roots: &[Value],
        phis: &[(Value, PerEdge<Value>)],
    ) -> (Vec<Value>, Vec<Option<Rc<Shape>>>) {
        let heaps: PerEdge<Heap> = edges.iter().map(|&from| self.exits[from].heap.clone()).collect();
        let field_on = |edge: usize, name, field: usize| heaps[edge].get(name).map(|object| object.fields[field]);
        let is_shared =
            |name, field| (1..edges.len()).all(|edge| field_on(edge, name, field) == field_on(0, name, field));
        let kept = heaps[0].reach(roots.iter().copied(), is_shared);
        let mut needed: Vec<(usize, Value)> = Vec::new();
        for &name in &kept {
            let objects: PerEdge<&Rc<Object>> = heaps.iter().filter_map(|heap| heap.get(name)).collect();
            let is_absent = objects.iter().all(|object| object.presence == Presence::Absent);
            if objects.iter().any(|object| object.locks != if is_absent { objects[0].locks } else { 0 }) {
                needed.extend((0..edges.len()).map(|edge| (edge, name)));
            }
            for field in (0..objects[0].fields.len()).filter(|&field| !is_shared(name, field)) {
                needed.extend(objects.iter().map(|object| object.fields[field]).enumerate());
            }
        }
        let cause = self.cause_at(block, Escape::Merged);
        needed.into_iter().for_each(|(edge, name)| _ = self.real_at_exit(edges[edge], name, cause));
        let mut taken: PerEdge<Vec<Value>> = edges.iter().map(|_| kept.clone()).collect();
        let mut united = Vec::new();
        for (index, (phi, inputs)) in phis.iter().enumerate() {
            let unmade = || {
                heaps.iter().zip(inputs).enumerate().filter_map(|(edge, (heap, &it))| Some((edge, heap.unmade(it)?)))
            };
            let shape = unmade().next().map(|(_, object)| object.shape.clone()).filter(|shape| {
                let fit = (0..edges.len()).all(|edge| self.fits(edges[edge], inputs[edge], shape, &taken[edge]));
                fit && !self.lessons.is_real(*phi) && kept.len() + index < MAX_OBJECTS
            });
            for (edge, _) in unmade() {
                taken[edge].push(inputs[edge]);
                self.prepare_input(edges[edge], inputs[edge], shape.is_some(), cause);
            }
            united.push(shape);
        }
        (kept, united)
    }

    /// One object for those that the edges bring. Their fields hold one name on all edges, or nothing unmade.
    fn unite(&mut self, block: Block, edges: &[Block], arrivals: PerEdge<Object>) -> Object {
        let shape = arrivals[0].shape.clone();
        let mut fields = Fields::new();
        for (index, field) in shape.fields.iter().enumerate() {
            let mut inputs: PerEdge<Value> = arrivals.iter().map(|object| object.fields[index]).collect();
            if !is_uniform(&inputs) {
                inputs
                    .iter_mut()
                    .zip(edges)
                    .for_each(|(it, &from)| *it = self.real_at_exit(from, *it, Escape::Merged.into()));
            }
            fields.push(self.joined(block, field.facts, &inputs));
        }
        let existing: PerEdge<Value> = arrivals.iter().map(|object| self.existing(object)).collect();
        let presence = if arrivals.iter().all(|object| object.presence == Presence::Absent) {
            Presence::Absent
        } else if arrivals.iter().all(|object| matches!(object.presence, Presence::Present(_))) {
            Presence::Present(self.joined(block, Facts::exactly(shape.class), &existing))
        } else {
            Presence::Maybe(self.joined(block, Facts::NONE, &existing))
        };
        let origin = arrivals.iter().find_map(|object| object.origin);
        let stale = arrivals.iter().fold(0, |stale, object| stale | object.stale);
        Object { shape, origin, presence, fields, stale, locks: arrivals[0].locks }
    }
}

fn is_uniform(values: &[Value]) -> bool {
    values.iter().all(|&value| value == values[0])
}
