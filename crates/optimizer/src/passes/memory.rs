//! Alias analysis: which loads a node, or a whole loop, may change the result of.

use rung_classfile::BasicType;
use smallvec::SmallVec;

use crate::context::Context;
use crate::ir::{Access, Alias, Cfg, Effects, Facts, Graph, LoopId, Node, Op, Order, Table, Type, Value};

/// A loop with more stores and calls than this is judged by alias class alone.
const MAX_WRITERS: usize = 32;

/// Gives a load its known value. An element's class follows from the array's, which may hold only at the load.
pub(super) fn forward(graph: &mut Graph, cx: &Context<'_>, load: Value, value: Value) {
    let value = graph.resolve(value);
    let typed = Facts { non_null: false, ..graph[load].facts };
    let is_element = matches!(graph[load].op, Op::Load(Access { alias: Alias::Element(BasicType::Reference), .. }));
    if is_element && !graph.is_null(value) && !cx.implies(&graph[value].facts, &typed) {
        let facts = cx.meet(&graph[value].facts, &typed);
        graph[load] = Node::new(Op::Refine, Type::Ref, &[value]).with_facts(facts);
    } else {
        graph.replace(load, value);
    }
}

impl Effects {
    pub(super) fn may_change(self, alias: Alias) -> bool {
        match (self, alias) {
            (_, Alias::Any) => true,
            (Self::None, _) | (_, Alias::Immutable | Alias::Field { is_final: true, .. }) => false,
            (Self::WritesElements, _) => matches!(alias, Alias::Element(_)),
            (Self::All, _) => true,
        }
    }
}

impl Access {
    /// Whether an access can stand in for another of the same place.
    pub(super) fn is_tracked(self) -> bool {
        self.order == Order::Plain && !matches!(self.alias, Alias::Any | Alias::Immutable)
    }
}

/// A field or element. Equal places are the same memory.
#[derive(Clone, Copy)]
pub(super) struct Place {
    base: Value,
    index: Option<Value>,
    pub alias: Alias,
    offset: i32,
    /// The base as the access has it, with all that is known of its class there.
    typed_base: Value,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        (self.base, self.index, self.alias, self.offset) == (other.base, other.index, other.alias, other.offset)
    }
}

impl Place {
    pub fn new(graph: &Graph, access: Access, address: &[Value]) -> Self {
        let (base, typed_base) = (graph.unrefined(address[0]), graph.resolve(address[0]));
        let index = address.get(1).map(|&index| graph.unrefined(index));
        Self { base, index, alias: access.alias, offset: access.offset, typed_base }
    }

    /// For use away from the access, where the casts before it may not have been made.
    pub fn without_casts(self) -> Self {
        Self { typed_base: self.base, ..self }
    }

    /// Where a load or store goes.
    pub fn of(graph: &Graph, node: Value) -> Option<Self> {
        match (graph[node].op, &graph[node].inputs[..]) {
            (Op::Load(access), address) | (Op::Store { access, .. }, [address @ .., _]) => {
                Some(Self::new(graph, access, address))
            }
            _ => None,
        }
    }

    /// The place that a node leaves with known contents, and what a load of it would give.
    pub fn known_after(graph: &Graph, node: Value) -> Option<(Self, Value)> {
        match graph[node].op {
            Op::Load(access) if access.is_tracked() => Some((Self::of(graph, node)?, graph.resolve(node))),
            Op::Store { access, .. } if access.is_tracked() => {
                let (place, value) = (Self::of(graph, node)?, graph.resolve(*graph[node].inputs.last()?));
                let is_whole =
                    graph[value].ty != Type::Int || graph[value].facts.is_within(&Facts::of_basic(access.ty));
                // Without the array's class, a load would have nothing to say of the element's.
                let is_typed =
                    access.alias != Alias::Element(BasicType::Reference) || graph[place.base].facts.class.is_some();
                (is_whole && is_typed).then_some((place, value))
            }
            _ => None,
        }
    }

    fn has_other_index(&self, other: &Self, graph: &Graph) -> bool {
        let split = |index: Value| match (graph.bits_of(index), graph.as_wrapping_sum(index)) {
            (Some(constant), _) => (None, constant),
            (None, (base, constant)) => (Some(base), constant),
        };
        self.index.map(split).zip(other.index.map(split)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }
}

/// Tells objects apart by their classes, and by where they come from.
pub(super) struct Aliasing<'a> {
    cx: &'a Context<'a>,
    /// Each node's number in reverse postorder, from 1. Empty if the code allocates nothing.
    rank: Table<Value, u32>,
    /// Allocations whose address goes nowhere while this code runs.
    is_private: Table<Value, bool>,
}

impl<'a> Aliasing<'a> {
    pub fn new(graph: &Graph, cx: &'a Context<'a>, cfg: &Cfg) -> Self {
        let nodes = || cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied();
        let allocates = |node: Value| matches!(graph[node].op, Op::New(_) | Op::NewArray);
        if !nodes().any(allocates) {
            return Self { cx, rank: Table::default(), is_private: Table::default() };
        }
        let (mut rank, mut is_private) = (Table::filled(graph.nodes.len(), 0), Table::filled(graph.nodes.len(), false));
        nodes().zip(1..).for_each(|(node, number)| (rank[node], is_private[node]) = (number, allocates(node)));
        for node in nodes() {
            let harmless = match graph[node].op {
                Op::Load(access) | Op::Store { access, .. } => usize::from(access.alias != Alias::Any),
                Op::Refine | Op::Guard(..) | Op::Branch(_) | Op::Return => continue,
                _ => 0,
            };
            let objects = graph[node].inputs[harmless..].iter().filter(|&&input| graph[input].ty == Type::Ref);
            objects.for_each(|&object| is_private[graph.unrefined(object)] = false);
        }
        Self { cx, rank, is_private }
    }

    fn is_private(&self, object: Value) -> bool {
        self.is_private.get(object) == Some(&true)
    }

    /// Both values are available at the point that the question is about.
    fn may_be_one_object(&self, graph: &Graph, typed_a: Value, typed_b: Value) -> bool {
        let (a, b) = (graph.unrefined(typed_a), graph.unrefined(typed_b));
        let is_newer = |fresh, other| {
            graph.is_fresh(fresh) && self.rank.get(other).is_some_and(|&it| it > 0 && Some(&it) < self.rank.get(fresh))
        };
        let excludes = |one: Value, other: Value| {
            let class = graph[other].facts.class.filter(|&class| Some(class) != graph[one].facts.class);
            class.is_some_and(|class| {
                !self.cx.involves_interface(class) && self.cx.is_instance(&graph[one].facts, class) == Some(false)
            })
        };
        let differs = |(a, typed_a), (b, typed_b)| self.is_private(a) || is_newer(a, b) || excludes(typed_a, typed_b);
        a == b
            || !(graph.are_distinct_objects(a, b)
                || differs((a, typed_a), (b, typed_b))
                || differs((b, typed_b), (a, typed_a)))
    }

    pub fn may_overlap(&self, graph: &Graph, a: &Place, b: &Place) -> bool {
        a.alias == b.alias && !a.has_other_index(b, graph) && self.may_be_one_object(graph, a.typed_base, b.typed_base)
    }

    pub fn may_change(&self, graph: &Graph, node: Value, place: &Place) -> bool {
        let Node { op, ref inputs, .. } = graph[node];
        let is_exposed = op.effects().may_change(place.alias) && !self.is_private(place.base);
        match op {
            Op::Store { .. } => {
                is_exposed || Place::of(graph, node).is_some_and(|it| self.may_overlap(graph, &it, place))
            }
            // Such a call writes only to the arrays that it is given, or that the objects it is given hold.
            Op::Call { effects: Effects::WritesElements, .. } if is_exposed => {
                let mut arrays = inputs.iter().map(|&it| graph.resolve(it)).filter(|&it| graph[it].ty == Type::Ref);
                place.alias == Alias::Any || arrays.any(|array| self.may_hold(graph, array, place))
            }
            _ => is_exposed,
        }
    }

    fn may_hold(&self, graph: &Graph, array: Value, place: &Place) -> bool {
        let element = graph[array].facts.class.and_then(|class| self.cx.host.class(class).element);
        element.is_none_or(|(ty, _)| {
            Access::element(ty).alias == place.alias && self.may_be_one_object(graph, array, place.typed_base)
        })
    }
}

/// Whether the node may change the result of any load.
pub(super) fn writes(op: Op) -> bool {
    op.effects() != Effects::None || matches!(op, Op::Store { .. })
}

/// What a loop writes.
#[derive(Clone)]
pub(super) struct Writes {
    effects: Effects,
    stored: SmallVec<[Alias; 8]>,
    /// Up to one more than [`MAX_WRITERS`].
    writers: Vec<Value>,
}

impl Writes {
    pub fn of_loops(graph: &Graph, cfg: &Cfg) -> Table<LoopId, Self> {
        let none = Self { effects: Effects::None, stored: SmallVec::new(), writers: Vec::new() };
        let mut loops = Table::filled(cfg.loops.len(), none);
        for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
            for &node in graph[block].nodes.iter().filter(|&&node| writes(graph[node].op)) {
                cfg.loops_around(block).for_each(|id| loops[id].add(node, graph[node].op));
            }
        }
        loops
    }

    fn add(&mut self, node: Value, op: Op) {
        if self.effects != Effects::All && op.effects() != Effects::None {
            self.effects = op.effects();
        }
        if let Op::Store { access, .. } | Op::Atomic(_, access) = op
            && !self.stored.contains(&access.alias)
        {
            self.stored.push(access.alias);
        }
        if self.writers.len() <= MAX_WRITERS {
            self.writers.push(node);
        }
    }

    pub fn may_change(&self, alias: Alias) -> bool {
        self.effects.may_change(alias) || self.stores(alias)
    }

    /// Whether the loop's own code does.
    pub fn stores(&self, alias: Alias) -> bool {
        self.stored.contains(&alias)
    }

    /// For a place that is the same on every trip.
    pub fn may_change_place(&self, graph: &Graph, aliasing: &Aliasing<'_>, place: &Place) -> bool {
        let is_vague = place.alias == Alias::Any || self.writers.len() > MAX_WRITERS;
        self.may_change(place.alias)
            && (is_vague || self.writers.iter().any(|&it| aliasing.may_change(graph, it, place)))
    }
}
