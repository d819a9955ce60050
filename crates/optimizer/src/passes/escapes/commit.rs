//! Applies the edits of a walk, and describes its objects in frame states.

use hashbrown::HashMap;
use rung_abi::code::VirtualObject;
use rung_classfile::BasicType;
use rung_events::AllocationOutcome;

use super::NAME;
use super::heap::{Aliases, Heap, Moment, Object, Presence};
use crate::context::Context;
use crate::ir::{Block, Cfg, Graph, Node, Op, Rewriter, StateId, Type, Value, VirtualShape};
use crate::passes::memory::forward;

pub(super) enum Edit {
    Delete(Value),
    RemoveLock(Value),
    /// A load or phi, and the value that it gives.
    Forward(Value, Value),
    /// A node, the number of an input, and the new input.
    Input(Value, usize, Value),
    Insert {
        before: Value,
        node: Value,
    },
    Phi(Block, Value),
    State(Value, Moment),
}

pub(super) struct Edits {
    pub list: Vec<Edit>,
    pub aliases: Aliases,
}

pub(super) fn commit(graph: &mut Graph, cx: &Context<'_>, cfg: &Cfg, Edits { list, aliases }: Edits) {
    let mut describer = Describer::default();
    let mut inserted: HashMap<Value, Vec<Value>> = HashMap::new();
    for edit in list {
        match edit {
            Edit::Delete(node) => graph.delete(node),
            Edit::RemoveLock(node) => {
                cx.decisions.record(NAME, graph[node].origin, AllocationOutcome::LockRemoved);
                graph.delete(node);
            }
            Edit::Forward(node, value) => forward(graph, cx, node, value),
            Edit::Input(node, index, value) => graph[node].inputs[index] = value,
            Edit::Insert { before, node } => inserted.entry(before).or_default().push(node),
            Edit::Phi(block, phi) => graph[block].phis.push(phi),
            Edit::State(node, moment) => graph[node].state = Some(describer.moment(graph, &aliases, moment)),
        }
    }
    for &block in cfg.order.iter().filter(|_| !inserted.is_empty()) {
        let with_new = |node: &Value| inserted.get(node).into_iter().flatten().copied().chain([*node]);
        graph[block].nodes = graph[block].nodes.iter().flat_map(with_new).collect();
    }
}

/// Puts virtual objects in place of names. The copies of states are shared until the heap changes.
#[derive(Default)]
struct Describer {
    heap: Heap,
    rewriter: Rewriter,
    objects: HashMap<Value, Value>,
}

impl Describer {
    fn moment(&mut self, graph: &mut Graph, aliases: &Aliases, Moment { state, heap }: Moment) -> StateId {
        if !self.heap.is_same(&heap) {
            *self = Self { heap, ..Self::default() };
        }
        let Self { heap, rewriter, objects } = self;
        rewriter.state(graph, state, &mut |graph: &mut Graph, value| {
            let name = aliases.name(value);
            if heap.get(name).is_some() { described(graph, heap, name, objects) } else { value }
        })
    }
}

fn described(graph: &mut Graph, heap: &Heap, name: Value, known: &mut HashMap<Value, Value>) -> Value {
    let Some(object) = heap.get(name) else { return name };
    if let Presence::Present(real) = object.presence {
        return real;
    } else if let Some(&known) = known.get(&name) {
        return known;
    }
    let node = description(graph, object);
    // It is entered before its fields, which may lead back to it.
    let value = graph.add(node);
    known.insert(name, value);
    for index in 0..graph[value].inputs.len() {
        graph[value].inputs[index] = described(graph, heap, graph[value].inputs[index], known);
    }
    value
}

/// Its inputs may still be names.
fn description(graph: &mut Graph, object: &Object) -> Node {
    let fields = object.shape.fields.iter().map(|field| (field.offset(), field.access.ty)).zip(object.fields.clone());
    let mut fields: Vec<_> = fields.filter(|field| graph.bits_of(field.1) != Some(0)).collect();
    if let Presence::Maybe(existing) = object.presence {
        fields.push(((VirtualObject::EXISTING, BasicType::Reference), existing));
    }
    let (fields, inputs): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let shape = VirtualShape { class: object.shape.class, kind: object.shape.kind, fields, lock_count: object.locks };
    Node::new(Op::Virtual(graph.virtuals.push(shape)), Type::Ref, &inputs)
}
