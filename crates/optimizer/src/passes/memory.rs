//! Alias analysis: which loads a node, or a whole loop, may change the result of.

use rung_classfile::BasicType;
use smallvec::SmallVec;

use crate::context::Context;
use crate::ir::{Access, Alias, Cfg, Effects, Facts, Graph, LoopId, Node, Op, Table, Type, Value};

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

/// What a loop writes.
#[derive(Clone)]
pub(super) struct Writes {
    effects: Effects,
    stored: SmallVec<[Alias; 8]>,
}

impl Writes {
    pub fn of_loops(graph: &Graph, cfg: &Cfg) -> Table<LoopId, Self> {
        let mut loops = Table::filled(cfg.loops.len(), Self { effects: Effects::None, stored: SmallVec::new() });
        for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
            for &node in &graph[block].nodes {
                let op = graph[node].op;
                if op.effects() != Effects::None || matches!(op, Op::Store { .. }) {
                    cfg.loops_around(block).for_each(|id| loops[id].add(op));
                }
            }
        }
        loops
    }

    fn add(&mut self, op: Op) {
        if self.effects != Effects::All && op.effects() != Effects::None {
            self.effects = op.effects();
        }
        if let Op::Store { access, .. } | Op::Atomic(_, access) = op
            && !self.stored.contains(&access.alias)
        {
            self.stored.push(access.alias);
        }
    }

    pub fn may_change(&self, alias: Alias) -> bool {
        self.effects.may_change(alias) || self.stores(alias)
    }

    /// Whether the loop's own code does.
    pub fn stores(&self, alias: Alias) -> bool {
        self.stored.contains(&alias)
    }
}
