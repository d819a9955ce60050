//! Changes to the graph that matter only to the choice of instructions and registers.

use rung_classfile::BasicType;

use crate::ir::{Alias, BinaryOp, Cfg, Condition, FrameState, Graph, Node, Op, StateId, Table, Test, Type, Value};

pub fn prepare(graph: &mut Graph, cfg: &Cfg) {
    remove_trivial_phis(graph, cfg);
    empty_states_of_probes(graph, cfg);
    displace_indexes(graph, cfg);
    keep_references_narrow(graph, cfg);
    delay_increments(graph, cfg);
}

/// With these gone, only an edge that is its block's one way out can need moves.
fn remove_trivial_phis(graph: &mut Graph, cfg: &Cfg) {
    for &block in &cfg.order {
        if graph[block].predecessors.len() == 1 {
            for phi in graph[block].phis.clone() {
                graph.replace(phi, graph[phi].inputs[0]);
            }
        }
    }
    graph.apply_replacements();
}

/// A sample needs only the methods and instructions, so a probe keeps no value alive.
fn empty_states_of_probes(graph: &mut Graph, cfg: &Cfg) {
    fn emptied(graph: &mut Graph, state: StateId) -> StateId {
        let FrameState { method, bci, caller, .. } = graph[state];
        let caller = caller.map(|caller| emptied(graph, caller));
        graph.states.push(FrameState { method, bci, caller, slots: Vec::new(), lock: None })
    }
    let nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes).copied();
    for probe in nodes.filter(|&node| matches!(graph[node].op, Op::Probe { .. })).collect::<Vec<_>>() {
        graph[probe].state = graph[probe].state.map(|state| emptied(graph, state));
    }
}

/// Where `i + 1` is used for nothing but to index arrays and in frame states, as in an unrolled loop, it takes no
/// instruction: the addresses add the 1, and so does deoptimization.
fn displace_indexes(graph: &mut Graph, cfg: &Cfg) {
    const MAX_DISPLACEMENT: i64 = 1 << 16;
    let nodes = || cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)).copied();
    let mut addends: Table<Value, Option<i32>> = Table::filled(graph.nodes.len(), None);
    let mut sums = Vec::new();
    for value in nodes().filter(|&value| graph[value].op == Op::Binary(BinaryOp::Add) && graph[value].ty == Type::Int) {
        // An index is zero-extended, which is wrong for a negative part of a sum.
        let base = &graph[graph[value].inputs[0]];
        let addend = graph.bits_of(graph[value].inputs[1]).filter(|_| base.facts.min >= 0 && !base.op.floats());
        addends[value] = addend.filter(|addend| addend.abs() < MAX_DISPLACEMENT).map(|addend| addend as i32);
        sums.extend(addends[value].map(|_| value));
    }
    let indexes_element = |node: &Node| match node.op {
        Op::Load(access) | Op::Store { access, .. } => {
            matches!(access.alias, Alias::Element(_)) && node.inputs.len() == 2 + usize::from(node.ty == Type::Void)
        }
        _ => false,
    };
    let mut accesses = Vec::new();
    for value in nodes().filter(|_| !sums.is_empty()) {
        let node = &graph[value];
        accesses.extend(indexes_element(node).then_some(value));
        let others = node.inputs.iter().zip(0..).filter(|&(_, position)| position != 1 || !indexes_element(node));
        others.for_each(|(&input, _)| addends[input] = None);
    }
    for value in accesses {
        let index = graph[value].inputs[1];
        let base = addends[index].map(|addend| (graph[index].inputs[0], addend));
        if let (Some((base, addend)), Node { op: Op::Load(access) | Op::Store { access, .. }, inputs, .. }) =
            (base, &mut graph[value])
        {
            (inputs[1], access.offset) = (base, access.offset + (addend << access.shift));
        }
    }
    for (sum, addend) in sums.into_iter().filter_map(|sum| Some((sum, addends[sum]?))) {
        graph[sum].op = Op::VirtualSum(addend);
        graph[sum].inputs.truncate(1);
    }
    cfg.order.iter().for_each(|&block| graph[block].nodes.retain(|&node| addends[node].is_none()));
}

/// Leaves a loaded reference compressed if it is only stored, tested for null, used to reach a field or kept for a
/// trap, all before objects can next move. An address can do the shift, so `a.b.c` takes one instruction and one cycle
/// less.
fn keep_references_narrow(graph: &mut Graph, cfg: &Cfg) {
    // A region is code without loops in which no object moves. This is the one in which each load is still narrow.
    let mut narrow_in: Table<Value, Option<u32>> = Table::filled(graph.nodes.len(), None);
    let mut last_region = Table::filled(graph.blocks.len(), None);
    // The region whose narrow values each state was last found to allow.
    let mut allowed = Table::filled(graph.states.len(), None);
    let mut regions = 0;
    for &block in &cfg.order {
        regions += 1;
        let arriving = graph[block].predecessors.iter().map(|&from| last_region[from]);
        let mut region = arriving.reduce(|a, b| a.filter(|_| a == b)).flatten().unwrap_or(regions);
        for &value in &graph[block].nodes {
            let node = &graph[value];
            for (index, &input) in node.inputs.iter().enumerate() {
                narrow_in[input].take_if(|home| *home != region || !takes_narrow(graph, node, index));
            }
            let allows = matches!(node.op, Op::Guard(..) | Op::Trap(_)).then_some(region);
            if let Some(state) = node.state.filter(|&state| allowed[state].replace(allows) != Some(allows)) {
                graph.visit_state_values(state, |used| _ = narrow_in[used].take_if(|home| Some(*home) != allows));
            }
            if matches!(node.op, Op::Load(access) if access.ty == BasicType::Reference) {
                narrow_in[value] = Some(region);
            }
            if node.op.moves_objects() {
                regions += 1;
                region = regions;
            }
        }
        last_region[block] = Some(region);
    }
    let phis = cfg.order.iter().flat_map(|&block| &graph[block].phis);
    phis.flat_map(|&phi| &graph[phi].inputs).for_each(|&input| narrow_in[input] = None);
    for load in narrow_in.ids().filter(|&value| narrow_in[value].is_some()) {
        graph[load].ty = Type::Narrow;
    }
}

fn takes_narrow(graph: &Graph, user: &Node, input: usize) -> bool {
    let count = user.inputs.len();
    match user.op {
        Op::Load(_) => count == 1,
        Op::Store { .. } => count == 2 || input == count - 1,
        Op::Guard(test, _) | Op::Branch(test) | Op::Select(test) => {
            matches!(test, Test::Compare(Condition::Eq | Condition::Ne)) && input == 0 && graph.is_null(user.inputs[1])
        }
        _ => false,
    }
}

/// Moves each `x + constant` down to its first use, or the block's end. In `a[i++]` the old `i` is needed until the
/// access is checked, and after that the new one can have its register.
fn delay_increments(graph: &mut Graph, cfg: &Cfg) {
    const MAX_DELAYED: usize = 4;
    let mut delayed: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        let nodes = std::mem::take(&mut graph[block].nodes);
        let mut reordered = Vec::with_capacity(nodes.len());
        for value in nodes {
            let node = &graph[value];
            if node.op.is_terminator() || node.op.is_call() || delayed.len() == MAX_DELAYED {
                reordered.append(&mut delayed);
            }
            if !delayed.is_empty() {
                let mut release = |used| reordered.extend(delayed.extract_if(.., |it| *it == used));
                node.inputs.iter().copied().for_each(&mut release);
                node.state.into_iter().for_each(|state| graph.visit_state_values(state, &mut release));
            }
            let is_increment = node.op == Op::Binary(BinaryOp::Add)
                && graph[node.inputs[0]].op == Op::Phi
                && graph[node.inputs[1]].op.is_constant();
            if is_increment { &mut delayed } else { &mut reordered }.push(value);
        }
        graph[block].nodes = reordered;
    }
}
