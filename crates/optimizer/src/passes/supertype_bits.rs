//! Tests for an interface by one bit of the class. The hashed set that it replaces takes three loads to say yes, and a
//! loop to say no.

use std::mem::offset_of;

use rung_abi::class::Class;
use rung_classfile::BasicType;
use rung_events::CodeOutcome;

use super::{SUPERTYPE_BITS, Unit};
use crate::fold::Question;
use crate::ir::{Access, BinaryOp, Node, Op, Test, Type};

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    for &block in &cfg.order {
        for node in std::mem::take(&mut graph[block].nodes) {
            if let Some(Question { test: Test::Subtype { expected }, left, right }) = Question::of(graph, node)
                && let Some(bit) = graph.class_of_constant(right).and_then(|class| class.own_bit)
            {
                graph.origin = graph[node].origin;
                let offset = offset_of!(Class, supertype_bits) as i32 + 4 * i32::from(bit / 32);
                let load = Node::new(Op::Load(Access::immutable(BasicType::Int, offset)), Type::Int, &[left]);
                let (word, mask, zero) = (graph.append(block, load), graph.int(1 << (bit % 32)), graph.int(0));
                let masked = graph.append(block, Node::new(Op::Binary(BinaryOp::And), Type::Int, &[word, mask]));
                Question::new(Test::NE.with_outcome(expected), masked, zero).write_to(&mut graph[node]);
                cx.decisions.record(SUPERTYPE_BITS.name, graph.origin, CodeOutcome::SupertypeBitTested);
                has_changed = true;
            }
            graph[block].nodes.push(node);
        }
    }
    has_changed
}
