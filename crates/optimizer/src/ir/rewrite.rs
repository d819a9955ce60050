//! Puts other values in a node's place of use: in its inputs, its frame states and their virtual objects.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{Graph, Op, StateId, Value};

/// States and virtual objects are shared, so those that change are copied. The rewriter remembers its copies: use one
/// for all the nodes that get the same mapping.
#[derive(Default)]
pub struct Rewriter {
    states: HashMap<StateId, StateId>,
    virtuals: HashMap<Value, Value>,
}

/// Is asked about values that do not float, perhaps more than once.
pub trait Mapping: FnMut(&mut Graph, Value) -> Value {}

impl<F: FnMut(&mut Graph, Value) -> Value> Mapping for F {}

impl Rewriter {
    pub fn node(&mut self, graph: &mut Graph, node: Value, map: &mut impl Mapping) {
        for index in 0..graph[node].inputs.len() {
            graph[node].inputs[index] = self.value(graph, graph[node].inputs[index], map);
        }
        graph[node].state = graph[node].state.map(|state| self.state(graph, state, map));
    }

    pub fn state(&mut self, graph: &mut Graph, state: StateId, map: &mut impl Mapping) -> StateId {
        if let Some(&known) = self.states.get(&state) {
            return known;
        }
        let mut frame = graph[state].clone();
        frame.caller = frame.caller.map(|caller| self.state(graph, caller, map));
        frame.values_mut().for_each(|value| *value = self.value(graph, *value, map));
        let rewritten = if frame == graph[state] { state } else { graph.states.push(frame) };
        self.states.insert(state, rewritten);
        rewritten
    }

    fn value(&mut self, graph: &mut Graph, value: Value, map: &mut impl Mapping) -> Value {
        match graph[value].op {
            Op::Virtual(_) => self.virtual_object(graph, value, map),
            op if op.floats() => value,
            _ => map(graph, value),
        }
    }

    fn virtual_object(&mut self, graph: &mut Graph, object: Value, map: &mut impl Mapping) -> Value {
        if let Some(&known) = self.virtuals.get(&object) {
            return known;
        }
        // What it stood in for has become virtual too, and one object must have one description.
        if let Some(existing) = graph.existing_object(object).map(|existing| self.value(graph, existing, map))
            && matches!(graph[existing].op, Op::Virtual(_))
        {
            return existing;
        }
        let rewritten = if reaches_change(graph, object, map) { graph.add(graph[object].clone()) } else { object };
        // Entered first, since the fields may lead back to it.
        self.virtuals.insert(object, rewritten);
        if rewritten != object {
            self.node(graph, rewritten, map);
        }
        rewritten
    }
}

fn reaches_change(graph: &mut Graph, object: Value, map: &mut impl Mapping) -> bool {
    let mut objects: SmallVec<[Value; 8]> = smallvec![object];
    let mut next = 0;
    while let Some(&object) = objects.get(next) {
        for field in graph[object].inputs.clone() {
            if matches!(graph[field].op, Op::Virtual(_)) && !objects.contains(&field) {
                objects.push(field);
            } else if !graph[field].op.floats() && map(graph, field) != field {
                return true;
            }
        }
        next += 1;
    }
    false
}
