//! Drops the check on storing an array's own element back into it, and reports on every array store.
//!
//! The builder and constant folding have dealt with values whose class is known to fit. That two accesses are of one
//! array often shows only once loads are shared.

use hashbrown::HashSet;
use rung_abi::calls::RuntimeCall;
use rung_classfile::BasicType;
use rung_events::{MemoryOutcome, TrapReason};

use super::{STORE_CHECKS, Unit};
use crate::ir::{Access, Graph, Op, Test, Value};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let (mut checked, mut stores, mut has_changed) = (HashSet::new(), Vec::new(), false);
    for &block in &cfg.order {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            match graph[node].op {
                Op::Guard(Test::SUBTYPE, trap)
                    if trap.reason == TrapReason::ArrayStore && is_own_element(graph, node) =>
                {
                    graph.delete(node);
                    has_changed = true;
                }
                Op::Guard(Test::SUBTYPE, _)
                | Op::Branch(Test::Subtype { .. })
                | Op::Runtime(RuntimeCall::ThrowArrayStore) => {
                    checked.extend(graph[node].origin);
                }
                Op::Store { access, .. } if access == Access::element(BasicType::Reference) => {
                    stores.extend(graph[node].origin)
                }
                _ => {}
            }
        }
    }
    for at in stores {
        let outcome =
            if checked.contains(&at) { MemoryOutcome::StoreCheckKept } else { MemoryOutcome::StoreCheckRemoved };
        cx.decisions.record(STORE_CHECKS.name, Some(at), outcome);
    }
    has_changed
}

fn is_own_element(graph: &Graph, guard: Value) -> bool {
    let base_of = |value: Value, access| {
        let value = graph.unrefined(value);
        (graph[value].op == Op::Load(access)).then(|| graph.unrefined(graph[value].inputs[0]))
    };
    let source = base_of(graph[guard].inputs[0], Access::CLASS)
        .and_then(|it| base_of(it, Access::element(BasicType::Reference)));
    let target = base_of(graph[guard].inputs[1], Access::ELEMENT_CLASS).and_then(|it| base_of(it, Access::CLASS));
    source.is_some() && source == target
}
