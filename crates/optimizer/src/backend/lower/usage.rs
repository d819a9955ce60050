//! What instruction selection needs to know about each value's users.

use crate::ir::{BinaryOp, Cfg, Effects, Graph, Op, Order, Table, Test, Type, Value};

/// Using a value this often keeps it from being absorbed.
const SHARED: u8 = 2;

pub struct Usage {
    uses: Table<Value, u8>,
    /// Nodes of one block that no safepoint separates have the same region.
    region: Table<Value, u32>,
    /// Nodes of one region that no write to memory separates have the same epoch.
    epoch: Table<Value, u32>,
    /// The ints that reach an address, where all 64 bits of their register count.
    in_address: Table<Value, bool>,
}

impl Usage {
    pub fn compute(graph: &Graph, cfg: &Cfg) -> Self {
        let count = graph.nodes.len();
        let mut usage = Self {
            uses: Table::filled(count, 0),
            region: Table::filled(count, 0),
            epoch: Table::filled(count, 0),
            in_address: Table::filled(count, false),
        };
        let mut seen_states = Table::filled(graph.states.len(), false);
        let mut address_parts = Vec::new();
        let (mut region, mut epoch) = (0, 0);
        for &block in &cfg.order {
            (region, epoch) = (region + 1, epoch + 1);
            graph[block].phis.iter().flat_map(|&phi| &graph[phi].inputs).for_each(|&it| usage.uses[it] = SHARED);
            for &value in &graph[block].nodes {
                let node = &graph[value];
                (usage.region[value], usage.epoch[value]) = (region, epoch);
                node.inputs.iter().for_each(|&input| usage.uses[input] = usage.uses[input].saturating_add(1));
                if let Some(state) = node.state.filter(|&state| !std::mem::replace(&mut seen_states[state], true)) {
                    graph.visit_state_values(state, |used| usage.uses[used] = SHARED);
                }
                address_parts.extend_from_slice(address_inputs(node.op, &node.inputs));
                region += u32::from(node.op.moves_objects());
                let writes = matches!(node.op, Op::Store { .. }) || node.op.effects() != Effects::None;
                epoch += u32::from(writes || node.op.moves_objects());
            }
        }
        while let Some(value) = address_parts.pop() {
            if graph[value].ty == Type::Int && !std::mem::replace(&mut usage.in_address[value], true) {
                // An addition may become a displacement.
                if matches!(graph[value].op, Op::Phi | Op::Binary(BinaryOp::Add)) {
                    address_parts.extend_from_slice(&graph[value].inputs);
                }
            }
        }
        usage
    }

    /// Whether `input` has one use, and would have the same value if it were computed at `user`.
    pub fn can_move_to(&self, graph: &Graph, input: Value, user: Value) -> bool {
        self.uses.get(input) == Some(&1)
            && match graph[input].op {
                Op::Load(access) => access.order == Order::Plain && self.epoch[input] == self.epoch[user],
                _ => self.region[input] == self.region[user],
            }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.uses[value] > 0
    }

    pub fn is_in_address(&self, value: Value) -> bool {
        self.in_address[value]
    }
}

fn address_inputs(op: Op, inputs: &[Value]) -> &[Value] {
    match op {
        Op::Load(_) | Op::LoadRoot | Op::Atomic(..) => inputs,
        Op::Store { .. } | Op::NewArray => &inputs[..inputs.len() - 1],
        Op::Branch(Test::Subtype { .. }) | Op::Guard(Test::Subtype { .. }, _) => inputs,
        Op::Select(Test::Subtype { .. }) => &inputs[..2],
        _ => &[],
    }
}
