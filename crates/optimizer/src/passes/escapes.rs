//! Escape analysis: an object that is only read, written and named in frame states is never allocated.
//!
//! Its fields become SSA values, and each frame state gets a virtual object with the fields as they are there. An
//! object that is stored in another one escapes, until that one has been taken apart and the pass runs again.

use hashbrown::HashMap;
use rung_abi::code::VirtualKind;
use rung_abi::object::{ARRAY_DATA_OFFSET, HEADER_BYTES};
use rung_classfile::BasicType;
use smallvec::SmallVec;

use super::Unit;
use super::memory::forward;
use crate::context::Context;
use crate::fold;
use crate::ir::{Access, Alias, Block, Cfg, ClassRef, Facts, Graph, Node, Op, Order, StateId, Table, Type, UnaryOp};
use crate::ir::{Value, VirtualId, VirtualShape};

const MAX_ARRAY_LENGTH: i64 = 16;

type Fields = SmallVec<[Value; 6]>;

struct Candidate {
    node: Value,
    block: Block,
    shape: VirtualShape,
    escapes: bool,
    /// The nodes that access it or have it in their state, in reverse postorder.
    users: Vec<(Block, Value)>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let mut candidates = Vec::new();
    let mut candidate_of: Table<Value, Option<usize>> = Table::filled(graph.nodes.len(), None);
    for &block in &cfg.order {
        for &node in &graph[block].nodes {
            if let Some((class, kind)) = allocation(graph, cx, node) {
                candidate_of[node] = Some(candidates.len());
                let shape = VirtualShape { class, kind, fields: Vec::new(), lock_count: 0 };
                candidates.push(Candidate { node, block, shape, escapes: false, users: Vec::new() });
            } else if graph[node].op == Op::Refine {
                candidate_of[node] = candidate_of[graph[node].inputs[0]];
            }
        }
    }
    if !candidates.is_empty() {
        find_escapes(graph, cfg, &mut candidates, &candidate_of);
    }
    if candidates.iter().all(|candidate| candidate.escapes) {
        return false;
    }
    find_users(graph, cfg, &mut candidates, &candidate_of);
    candidates
        .into_iter()
        .filter(|candidate| !candidate.escapes)
        .for_each(|candidate| take_apart(graph, cx, cfg, candidate));
    true
}

fn allocation(graph: &Graph, cx: &Context<'_>, node: Value) -> Option<(ClassRef, VirtualKind)> {
    let kind = match graph[node].op {
        Op::New(_) => VirtualKind::Instance,
        Op::NewArray => {
            let length = graph.bits_of(graph.unrefined(graph[node].inputs[1]))?;
            (0..=MAX_ARRAY_LENGTH).contains(&length).then_some(VirtualKind::Array { length: length as u32 })?
        }
        _ => fold::boxed_value(graph, cx, node).map(|_| VirtualKind::Box)?,
    };
    Some((graph[node].facts.exact_class()?, kind))
}

/// The offset and type of the field or element that a node reads or writes in an object of this kind.
fn field_of(graph: &Graph, node: Value, kind: VirtualKind) -> Option<(u32, BasicType)> {
    let (Op::Load(access) | Op::Store { access, .. }) = graph[node].op else { return None };
    match (access, kind) {
        (Access { alias: Alias::Field { offset, .. }, order: Order::Plain, .. }, VirtualKind::Instance) => {
            Some((offset, access.ty))
        }
        (Access { alias: Alias::Element(_), .. }, VirtualKind::Array { length }) => {
            let index = graph
                .bits_of(graph.unrefined(graph[node].inputs[1]))
                .filter(|index| (0..length.into()).contains(index))?;
            Some((ARRAY_DATA_OFFSET as u32 + ((index as u32) << access.shift), access.ty))
        }
        _ => None,
    }
}

fn find_escapes(graph: &Graph, cfg: &Cfg, candidates: &mut [Candidate], candidate_of: &Table<Value, Option<usize>>) {
    for &block in &cfg.order {
        for &user in graph[block].phis.iter().chain(&graph[block].nodes).filter(|&&user| graph[user].op != Op::Refine) {
            for (position, &input) in graph[user].inputs.iter().enumerate() {
                let Some(candidate) = candidate_of[input].map(|index| &mut candidates[index]) else { continue };
                let Some(field) = field_of(graph, user, candidate.shape.kind).filter(|_| position == 0) else {
                    candidate.escapes = true;
                    continue;
                };
                match candidate.shape.fields.iter().find(|other| other.0 == field.0) {
                    Some(&other) => candidate.escapes |= other != field,
                    None => candidate.shape.fields.push(field),
                }
            }
        }
    }
}

fn find_users(graph: &Graph, cfg: &Cfg, candidates: &mut [Candidate], candidate_of: &Table<Value, Option<usize>>) {
    for &block in &cfg.order {
        for &user in &graph[block].nodes {
            let mut note = |value: Value| {
                if let Some(candidate) = candidate_of[value].map(|index| &mut candidates[index])
                    && !candidate.escapes
                    && candidate.users.last() != Some(&(block, user))
                {
                    candidate.users.push((block, user));
                }
            };
            graph[user].inputs.first().copied().map(&mut note);
            graph[user].state.inspect(|&state| graph.visit_state_values(state, &mut note));
        }
    }
}

fn take_apart(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, mut candidate: Candidate) {
    let (object, home, kind) = (candidate.node, candidate.block, candidate.shape.kind);
    let mut fields: Fields = candidate.shape.fields.iter().map(|field| graph.constant(Type::of(field.1), 0)).collect();
    if kind == VirtualKind::Box {
        let value = graph.input(object, 0);
        let ty = [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double][graph[value].ty as usize];
        candidate.shape.fields.push((HEADER_BYTES as u32, ty));
        fields.push(value);
    }
    let layout = candidate.shape.fields.clone();
    let mut snapshot = Snapshot {
        object,
        shape: graph.virtuals.push(candidate.shape),
        fields: None,
        states: HashMap::new(),
        copies: HashMap::new(),
    };
    let mut at_exit: HashMap<Block, Fields> = HashMap::new();
    let mut phis = Vec::new();
    let mut users = candidate.users.iter().peekable();
    let mut gone = vec![object];
    for &block in cfg.order[cfg.position(home)..=last_position(cfg, home, &candidate.users)]
        .iter()
        .filter(|&&block| cfg.dominates(home, block))
    {
        if block != home {
            let arriving: SmallVec<[_; 4]> = graph[block].predecessors.iter().map(|from| at_exit.get(from)).collect();
            let merge = |index: usize| match arriving[0].map(|first| first[index]) {
                Some(first) if arriving.iter().all(|other| other.is_some_and(|other| other[index] == first)) => first,
                _ => {
                    let phi = graph.add_phi(block, Type::of(layout[index].1), &[]);
                    graph[phi].facts = Facts::of_basic(layout[index].1);
                    phis.push((block, phi, index));
                    phi
                }
            };
            fields = (0..layout.len()).map(merge).collect();
        }
        while let Some(&(_, user)) = users.next_if(|user| user.0 == block) {
            if let Some(state) = graph[user].state {
                graph[user].state = Some(snapshot.state(graph, state, &fields));
            } else if let Some(index) =
                field_of(graph, user, kind).and_then(|field| layout.iter().position(|&other| other == field))
            {
                match graph[user].op {
                    Op::Load(_) => forward(graph, cx, user, fields[index]),
                    _ => fields[index] = stored_value(graph, user, layout[index].1),
                }
            } else {
                gone.push(user);
            }
        }
        at_exit.insert(block, fields.clone());
    }
    for (block, phi, index) in phis {
        graph[phi].inputs = graph[block].predecessors.iter().map(|from| at_exit[from][index]).collect();
    }
    gone.into_iter().for_each(|node| graph.delete(node));
}

/// How far in reverse postorder the fields must be followed: past the last user, and round every loop it is in.
fn last_position(cfg: &Cfg, home: Block, users: &[(Block, Value)]) -> usize {
    if cfg.has_irreducible_loop {
        return cfg.order.len() - 1;
    }
    let mut last = users.last().map_or(cfg.position(home), |user| cfg.position(user.0));
    let mut position = cfg.position(home) + 1;
    while position <= last {
        if let Some(&end) = cfg.loop_headed_by(cfg.order[position]).and_then(|id| cfg.loops[id].blocks.last()) {
            last = last.max(cfg.position(end));
        }
        position += 1;
    }
    last
}

/// Removes a store, and gives what a load would have read back.
fn stored_value(graph: &mut Graph, store: Value, ty: BasicType) -> Value {
    let value = graph.input(store, graph[store].inputs.len() - 1);
    let is_narrow = matches!(ty, BasicType::Byte | BasicType::Char | BasicType::Short);
    if is_narrow && !graph[value].facts.is_within(&Facts::of_basic(ty)) {
        graph[store] = Node::new(Op::Unary(UnaryOp::Truncate(ty)), Type::Int, &[value]).with_facts(Facts::of_basic(ty));
        return store;
    }
    graph.delete(store);
    value
}

/// Copies frame states with a virtual object in the real one's place. Copies are shared until a field changes.
struct Snapshot {
    object: Value,
    shape: VirtualId,
    fields: Option<Value>,
    states: HashMap<StateId, StateId>,
    /// Virtual objects that may hold this one.
    copies: HashMap<Value, Value>,
}

impl Snapshot {
    fn state(&mut self, graph: &mut Graph, state: StateId, fields: &[Value]) -> StateId {
        let current = self.fields.filter(|&current| graph[current].inputs[..] == *fields).unwrap_or_else(|| {
            self.states.clear();
            self.copies.clear();
            graph.add(Node::new(Op::Virtual(self.shape), Type::Ref, fields))
        });
        self.fields = Some(current);
        self.frame(graph, state, current)
    }

    fn frame(&mut self, graph: &mut Graph, state: StateId, current: Value) -> StateId {
        if let Some(&copy) = self.states.get(&state) {
            return copy;
        }
        let mut frame = graph[state].clone();
        frame.caller = frame.caller.map(|caller| self.frame(graph, caller, current));
        frame.values_mut().for_each(|value| *value = self.value(graph, *value, current));
        let copy = if frame == graph[state] { state } else { graph.states.push(frame) };
        self.states.insert(state, copy);
        copy
    }

    fn value(&mut self, graph: &mut Graph, value: Value, current: Value) -> Value {
        if graph.unrefined(value) == self.object {
            return current;
        }
        if !matches!(graph[value].op, Op::Virtual(_)) {
            return value;
        }
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let mut holder = graph[value].clone();
        holder.inputs.iter_mut().for_each(|field| *field = self.value(graph, *field, current));
        let copy = if holder.inputs == graph[value].inputs { value } else { graph.add(holder) };
        self.copies.insert(value, copy);
        copy
    }
}
