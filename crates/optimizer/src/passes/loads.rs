//! Load elimination: a load takes the value that was last stored to, or loaded from, the same place.
//!
//! One walk in reverse postorder carries a short list of places with known contents. A merge keeps what all its
//! predecessors know, and a loop header what the loop does not write.

use rung_classfile::BasicType;
use smallvec::SmallVec;

use super::Unit;
use super::memory::{Writes, forward};
use crate::fold;
use crate::ir::{Access, Alias, Block, Cfg, Effects, Facts, Graph, Op, Order, Table, Type, Value};

/// Older places are forgotten, which keeps the pass linear.
const MAX_PLACES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    base: Value,
    index: Option<Value>,
    alias: Alias,
    offset: i32,
}

type Contents = Vec<(Place, Value)>;

impl Place {
    fn new(graph: &Graph, access: Access, address: &[Value]) -> Self {
        let index = address.get(1).map(|&index| graph.unrefined(index));
        Self { base: graph.unrefined(address[0]), index, alias: access.alias, offset: access.offset }
    }

    fn may_overlap(&self, other: &Self, graph: &Graph) -> bool {
        let differ = |(a, b): (Value, Value)| {
            let split = |index: Value| match (graph.bits_of(index), graph.as_wrapping_sum(index)) {
                (Some(constant), _) => (None, constant),
                (None, (base, constant)) => (Some(base), constant),
            };
            split(a).0 == split(b).0 && split(a).1 != split(b).1
        };
        self.alias == other.alias
            && !self.index.zip(other.index).is_some_and(differ)
            && !graph.are_distinct_objects(self.base, other.base)
    }
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg } = unit;
    let loops = Writes::of_loops(graph, cfg);
    let mut at_exit: Table<Block, Contents> = Table::filled(graph.blocks.len(), Vec::new());
    let mut has_changed = false;
    for &block in &cfg.order {
        let mut contents = on_entry(graph, cfg, block, &mut at_exit);
        if let Some(id) = cfg.loop_headed_by(block) {
            contents.retain(|(place, _)| !loops[id].may_change(place.alias));
        }
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            if let Some(known) = visit(graph, node, &mut contents) {
                forward(graph, cx, node, known);
                has_changed = true;
            } else if has_changed && matches!(graph[node].op, Op::Load(_)) {
                // The base may just have become a constant, which leads on to the next load in a chain.
                graph.resolve_inputs(node);
                let mut load = graph[node].clone();
                if let Some(constant) = fold::fold(graph, cx, &mut load) {
                    graph.replace(node, constant);
                }
            }
        }
        at_exit[block] = contents;
    }
    has_changed
}

fn on_entry(graph: &Graph, cfg: &Cfg, block: Block, at_exit: &mut Table<Block, Contents>) -> Contents {
    let (back, forward): (SmallVec<[Block; 4]>, SmallVec<[Block; 4]>) =
        graph[block].predecessors.iter().copied().partition(|&from| cfg.is_retreating(from, block));
    let Some((&first, others)) = forward.split_first().filter(|_| back.iter().all(|&from| cfg.dominates(block, from)))
    else {
        return Vec::new();
    };
    let mut contents =
        if graph[first].successors.len() == 1 { std::mem::take(&mut at_exit[first]) } else { at_exit[first].clone() };
    contents.retain(|known| others.iter().all(|&from| at_exit[from].contains(known)));
    contents
}

/// Gives the value of a load that is known.
fn visit(graph: &Graph, node: Value, contents: &mut Contents) -> Option<Value> {
    let (op, inputs) = (graph[node].op, &graph[node].inputs);
    let effects = op.effects();
    if effects != Effects::None {
        contents.retain(|(place, _)| !effects.may_change(place.alias));
    }
    let is_tracked =
        |access: Access| access.order == Order::Plain && !matches!(access.alias, Alias::Any | Alias::Immutable);
    let learned = match op {
        Op::Load(access) if is_tracked(access) => {
            let place = Place::new(graph, access, inputs);
            if let Some(&(_, value)) = contents.iter().rev().find(|known| known.0 == place) {
                return Some(value);
            }
            (place, node)
        }
        Op::Store { access, .. } => {
            let (&value, address) = inputs.split_last()?;
            let (place, value) = (Place::new(graph, access, address), graph.resolve(value));
            contents.retain(|(other, _)| !place.may_overlap(other, graph));
            let is_stored_whole =
                graph[value].ty != Type::Int || graph[value].facts.is_within(&Facts::of_basic(access.ty));
            // Without the array's class, a load would have nothing to say of the element's.
            let is_typed =
                access.alias != Alias::Element(BasicType::Reference) || graph[place.base].facts.class.is_some();
            Some((place, value)).filter(|_| is_tracked(access) && is_stored_whole && is_typed)?
        }
        _ => return None,
    };
    if contents.len() == MAX_PLACES {
        contents.drain(..MAX_PLACES / 4);
    }
    contents.push(learned);
    None
}
