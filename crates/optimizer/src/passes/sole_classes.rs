//! Where only one class that has instances is a subtype of another, a cast or `instanceof` compares with that class.
//! The code is thrown away when a second one is initialized.

use rung_events::CodeOutcome;

use super::{SOLE_CLASSES, Unit};
use crate::fold::Question;
use crate::ir::{Access, Op, Test};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    for &block in cfg.order.iter().filter(|_| cx.options.speculate) {
        for position in 0..graph[block].nodes.len() {
            let node = graph[block].nodes[position];
            // A class that comes from anywhere but an object need not have instances.
            if let Some(Question { test: Test::Subtype { expected }, left, right }) = Question::of(graph, node)
                && graph[left].op == Op::Load(Access::CLASS)
                && let Some(sole) = graph.class_of_constant(right).and_then(|class| cx.host.sole_class(class))
            {
                let sole = graph.class(cx.rely_on(sole));
                Question::new(Test::EQ.with_outcome(expected), left, sole).write_to(&mut graph[node]);
                cx.decisions.record(SOLE_CLASSES.name, graph[node].origin, CodeOutcome::SoleClassCompared);
                has_changed = true;
            }
        }
    }
    has_changed
}
