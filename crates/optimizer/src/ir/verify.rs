//! Checks a graph that has no pending replacements:
//! - every block ends in one terminator, with the edges that it calls for, recorded at both ends;
//! - every node is in one block, has inputs of the types that its op takes, and a state if it needs one;
//! - definitions dominate uses, those in frame states too;
//! - exception edges are well formed;
//! - no narrow reference outlives its block or a safepoint.

use super::{BinaryOp, Block, Cfg, Graph, Op, Table, Test, Type, Value};

type Outcome = Result<(), String>;

pub fn verify(graph: &Graph) -> Outcome {
    let cfg = Cfg::compute(graph);
    let mut verifier = Verifier { graph, cfg: &cfg, place: Table::filled(graph.nodes.len(), None) };
    for &block in &cfg.order {
        for (index, &value) in graph[block].phis.iter().chain(&graph[block].nodes).enumerate() {
            let is_new = verifier.place[value].replace((block, index)).is_none();
            require(is_new && !graph.is_replaced(value), || format!("{value} is placed twice, or was replaced"))?;
        }
    }
    let is_virtual = |value: Value| matches!(graph[value].op, Op::Virtual(_));
    let twice_described = graph.nodes.ids().find(|&object| graph.existing_object(object).is_some_and(is_virtual));
    twice_described.map_or(Ok(()), |object| Err(format!("virtual {object} stands in for another virtual object")))?;
    for &block in &cfg.order {
        verifier.edges(block).and_then(|()| verifier.nodes(block)).map_err(|fault| format!("{block}: {fault}"))?;
    }
    Ok(())
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(fault()) }
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    place: Table<Value, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn edges(&self, block: Block) -> Outcome {
        let graph = self.graph;
        let data = &graph[block];
        let (&last, body) = data.nodes.split_last().ok_or("it is empty")?;
        let stray = body.iter().find(|&&node| graph[node].op.is_terminator() || graph[node].op == Op::Phi);
        require(stray.is_none() && graph[last].op.is_terminator(), || "a terminator or phi is misplaced".into())?;
        let expected = match graph[last].op {
            Op::Jump => 1,
            Op::Branch(_) | Op::Catch => 2,
            Op::Switch(table) => graph.switches[table].cases.iter().map(|case| case.1 as usize + 1).max().unwrap_or(1),
            _ => 0,
        };
        require(data.successors.len() == expected, || format!("its terminator needs {expected} successors"))?;
        for to in graph.successors(block) {
            let count = graph[to].predecessors.iter().filter(|&&from| from == block).count();
            require(count == 1, || format!("{to} lists it as a predecessor {count} times"))?;
        }
        for &from in &data.predecessors {
            let is_edge = self.cfg.is_reachable(from) && graph.successors(from).any(|to| to == block);
            require(is_edge, || format!("{from} is not a predecessor"))?;
        }
        if graph[last].op == Op::Catch {
            let calls = body.last().is_some_and(|&node| matches!(graph[node].op, Op::Call { .. } | Op::Runtime(_)));
            let unshared = graph.successors(block).all(|to| graph[to].predecessors.len() == 1);
            let lands = graph[data.successors[1].target].nodes.first().is_some_and(|&n| graph[n].op == Op::Exception);
            require(calls && unshared && lands, || "its exception edge is malformed".into())?;
        }
        Ok(())
    }

    fn nodes(&self, block: Block) -> Outcome {
        let graph = self.graph;
        let data = &graph[block];
        for &phi in &data.phis {
            let node = &graph[phi];
            require(node.op == Op::Phi && node.inputs.len() == data.predecessors.len(), || graph.describe(phi))?;
            for (&input, &from) in node.inputs.iter().zip(&data.predecessors) {
                let fits = graph[input].ty == node.ty && node.ty != Type::Narrow;
                require(fits && self.is_available(input, from, usize::MAX), || {
                    format!("{input} cannot come from {from} to {}", graph.describe(phi))
                })?;
            }
        }
        let mut last_safepoint = 0;
        for (&value, index) in data.nodes.iter().zip(data.phis.len()..) {
            self.node(value, block, index, last_safepoint)
                .map_err(|why| format!("{}: {why}", graph.describe(value)))?;
            if graph[value].op.is_safepoint() {
                last_safepoint = index;
            }
        }
        Ok(())
    }

    fn node(&self, value: Value, block: Block, index: usize, last_safepoint: usize) -> Outcome {
        let graph = self.graph;
        let node = &graph[value];
        require(!node.op.floats(), || "it should float".into())?;
        let may_have_state = matches!(node.op, Op::Store { .. } | Op::Return);
        require(node.op.needs_state() == node.state.is_some() || may_have_state, || {
            "its state is missing or needless".into()
        })?;
        require(self.has_right_types(value), || "its inputs have the wrong types".into())?;
        if node.op == Op::Exception {
            let lands =
                matches!(graph[block].predecessors[..], [from] if graph[graph.terminator(from)].op == Op::Catch);
            require(lands, || "it is not in a landing block".into())?;
        }
        for &input in &node.inputs {
            require(self.is_available(input, block, index), || format!("{input} is not available"))?;
            if let (Type::Narrow, Some((home, position))) = (graph[input].ty, self.place[input]) {
                require(home == block && position >= last_safepoint, || format!("narrow {input} lives too long"))?;
            }
        }
        let mut missing = None;
        if let Some(state) = node.state {
            graph.visit_state_values(state, |used| {
                if !self.is_available(used, block, index) || matches!(graph[used].ty, Type::Narrow | Type::Void) {
                    missing = Some(used);
                }
            });
        }
        missing.map_or(Ok(()), |used| Err(format!("{used}, in its state, is not available")))
    }

    fn is_available(&self, value: Value, block: Block, index: usize) -> bool {
        match self.place[value] {
            Some((home, position)) if home == block => position < index,
            Some((home, _)) => self.cfg.dominates(home, block),
            None => self.graph[value].op.is_constant(),
        }
    }

    fn has_right_types(&self, value: Value) -> bool {
        use Type::*;
        let node = &self.graph[value];
        let types: Vec<Type> = node.inputs.iter().map(|&input| self.graph[input].ty).collect();
        let tests = |test: Test, left: Type, right: Type| {
            left == right
                && match test {
                    Test::Compare(_) => !left.is_float() && left != Void,
                    Test::Float { .. } => left.is_float(),
                    Test::Subtype { .. } => left == Int,
                }
        };
        let addresses = |types: &[Type]| matches!(types, [Ref | Narrow | Int | Long] | [Ref | Int | Long, Int | Long]);
        let holds = |stored, ty| Type::of(stored) == ty || (Type::of(stored), ty) == (Ref, Narrow);
        match (node.op, &types[..]) {
            (Op::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr | BinaryOp::RotateLeft), &[left, count]) => {
                left == node.ty && count == Int
            }
            (Op::Binary(_), &[left, right]) => left == node.ty && right == node.ty,
            (Op::Compare { .. }, &[left, right]) => left == right && node.ty == Int,
            (Op::Select(test), &[left, right, a, b]) => tests(test, left, right) && a == node.ty && b == node.ty,
            (Op::Branch(test) | Op::Guard(test, _), &[left, right]) => tests(test, left, right),
            (Op::Refine, &[refined] | &[refined, _]) => refined == node.ty,
            (Op::Load(access), address) => addresses(address) && holds(access.ty, node.ty),
            (Op::Store { access, .. }, &[ref address @ .., stored]) => addresses(address) && holds(access.ty, stored),
            (Op::MonitorEnter | Op::MonitorExit(_) | Op::Throw | Op::KeepAlive, types) => types == [Ref],
            (Op::Switch(_) | Op::LoadRoot, types) => types == [Int],
            (Op::NewArray, types) => matches!(types, [Int, Int] | [Int, Int, Int]),
            (Op::Unary(_), types) => types.len() == 1,
            (Op::Binary(_) | Op::Compare { .. } | Op::Select(_) | Op::Branch(_) | Op::Guard(..), _) => false,
            (Op::Refine | Op::Store { .. }, _) => false,
            (_, types) => !types.contains(&Void),
        }
    }
}
