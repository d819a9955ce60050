//! Takes the branches out of a chain of tests whose ways are tiny and come in no clear order, as when a call has
//! several receivers. Every way is computed, and selects pick the result; if the ways differ only by a constant, a
//! table gives that. Runs after refinements are dropped.
//!
//! The ways may start alike, with the same checks and loads, and those are done once. All else in them must be
//! arithmetic that is safe whichever way is meant.

use rung_events::CodeOutcome;
use smallvec::SmallVec;

use super::code::Code;
use super::lookup::{Column, Lookup};
use super::selects::{MIN_PROBABILITY, is_cheap, is_selectable};
use super::{CHAINS, Unit};
use crate::context::Context;
use crate::fold::Question;
use crate::ir::{Access, BinaryOp, Block, Graph, Node, Op, StateId, Test, Type, UnaryOp, Value};

/// About what one mispredicted branch in four costs.
const MAX_INSTRUCTIONS: usize = 26;
/// With two ways in an order that the processor has learnt, the branch is quicker by up to a fifth.
const MIN_WAYS: usize = 3;
/// With more, the class would change less than once in 8 calls even in no order.
const MAX_SHARE: f32 = 15.0 / 16.0;
/// Outside loops, the main path is what runs this often for each entry.
const MAIN_PATH_FREQUENCY: f32 = 0.5;
const MAX_WAYS: usize = 8;
/// With fewer tests, selects are as cheap as a table.
const MIN_TESTS_FOR_TABLE: usize = 2;

struct Way {
    block: Block,
    /// What leads here. Only the last way may have none; if it has one, that is a guard's.
    test: Option<Question>,
    /// Without that guard, and the jump.
    nodes: SmallVec<[Value; 4]>,
    probability: f32,
}

struct Chain {
    head: Block,
    ways: Vec<Way>,
    merge: Block,
    /// Traps unless one of the tests holds.
    last_guard: Option<Value>,
    /// How many nodes all ways start with.
    shared: usize,
}

/// A phi of the merge, and what each way gives it.
struct Choice {
    phi: Value,
    values: Vec<Value>,
}

pub(super) fn run(unit: &mut Unit<'_>) -> bool {
    let Unit { graph, cx, cfg, .. } = unit;
    let mut has_changed = false;
    for &head in &cfg.order {
        let Some(chain) = Chain::at(graph, head) else { continue };
        let origin = graph[graph.terminator(head)].origin;
        graph.origin = origin;
        let is_on_main_path = cfg.loop_of(head).is_none() && graph[head].frequency >= MAIN_PATH_FREQUENCY;
        if let Some(outcome) = chain.flatten_if_it_pays(graph, cx, is_on_main_path) {
            has_changed |= outcome.is_applied();
            cx.decisions.record(CHAINS.name, origin, outcome);
        }
    }
    if has_changed {
        unit.edges_changed();
    }
    has_changed
}

impl Chain {
    fn at(graph: &Graph, head: Block) -> Option<Self> {
        let leads_on = |block: Block| graph[graph.terminator(block)].op == Op::Jump;
        let way = |block: Block, test, probability| {
            let nodes = &graph[block].nodes;
            Way { block, test, nodes: SmallVec::from_slice(&nodes[..nodes.len() - 1]), probability }
        };
        let (mut ways, mut link, mut rest) = (Vec::new(), head, 1.0);
        while !leads_on(link) {
            let branch = graph.terminator(link);
            let is_bare = link == head || graph[link].nodes.len() == 1;
            (is_bare && ways.len() + 1 < MAX_WAYS && matches!(graph[branch].op, Op::Branch(Test::Compare(_))))
                .then_some(())?;
            let edges = &graph[link].successors;
            let question = Question::of(graph, branch)?;
            // If both ways end here, the one for an equal value is a case, and the other is for the rest.
            let order = if question.test == Test::NE { [1, 0] } else { [0, 1] };
            let taken = order.into_iter().find(|&way| leads_on(edges[way].target))?;
            let test = question.with_outcome(taken == 0);
            ways.push(way(edges[taken].target, Some(test), rest * edges[taken].probability));
            (link, rest) = (edges[1 - taken].target, rest * edges[1 - taken].probability);
        }
        let tested = ways.first()?.test?.left;
        let picks_case = |test: Option<Question>| test.and_then(|test| case_of(graph, test, tested)).is_some();
        let mut last = way(link, None, rest);
        let last_guard = last.nodes.first().copied().filter(|&node| {
            matches!(graph[node].op, Op::Guard(..))
                && picks_case(Question::of(graph, node))
                && ways.iter().all(|way| picks_case(way.test))
        });
        if let Some(guard) = last_guard {
            last.test = Question::of(graph, guard);
            last.nodes.remove(0);
        }
        ways.push(last);
        let merge = graph[link].successors[0].target;
        let meets = |way: &Way| graph[way.block].successors[0].target == merge && graph[way.block].phis.is_empty();
        let mut chain = ways.iter().all(meets).then_some(Self { head, ways, merge, last_guard, shared: 0 })?;
        while chain.ways.iter().all(|way| chain.has_next_of_first(graph, way)) {
            chain.shared += 1;
        }
        let is_tiny = chain.ways.iter().all(|way| way.nodes[chain.shared..].iter().all(|&node| is_cheap(graph, node)));
        // A plain diamond is for `selects`.
        (is_tiny && (chain.ways.len() > 2 || chain.shared > 0 || last_guard.is_some())).then_some(chain)
    }

    /// Whether the way's first node that is not yet shared does what that of the first way does.
    fn has_next_of_first(&self, graph: &Graph, way: &Way) -> bool {
        let Some((&a, &b)) = self.ways[0].nodes.get(self.shared).zip(way.nodes.get(self.shared)) else { return false };
        let is_same_op = match (graph[a].op, graph[b].op) {
            (Op::Guard(a, _), Op::Guard(b, _)) => a == b,
            (op, other) => op == other && op.is_removable() && !op.needs_state() && graph[a].ty == graph[b].ty,
        };
        is_same_op && graph[a].inputs.iter().copied().eq(graph[b].inputs.iter().map(|&input| self.in_first(way, input)))
    }

    /// The first way's node for one that is shared.
    fn in_first(&self, way: &Way, value: Value) -> Value {
        way.nodes[..self.shared].iter().position(|&node| node == value).map_or(value, |at| self.ways[0].nodes[at])
    }

    fn choices(&self, graph: &Graph) -> Vec<Choice> {
        let choices = graph[self.merge].phis.iter().map(|&phi| {
            let of_way =
                |way: &Way| self.in_first(way, graph.input(phi, graph.predecessor_index(way.block, self.merge)));
            Choice { phi, values: self.ways.iter().map(of_way).collect() }
        });
        choices.filter(|choice| choice.values.iter().any(|&value| value != choice.values[0])).collect()
    }

    /// The one choice as a common value, if there is one, plus a constant for each way. Selecting the constant is
    /// cheaper, and a spare constant shows that no test held.
    fn addends(&self, graph: &Graph, choices: &[Choice]) -> Option<(Option<Value>, Vec<i64>)> {
        let [Choice { phi, values }] = choices else { return None };
        let parts = self.ways.iter().zip(values).map(|(way, &value)| match graph.bits_of(value) {
            Some(constant) => (None, constant),
            None => {
                let (base, constant) = graph.as_wrapping_sum(value);
                (Some(self.in_first(way, base)), constant)
            }
        });
        let (bases, addends): (Vec<_>, Vec<_>) = parts.unzip();
        (graph[*phi].ty.is_integer() && bases.iter().all(|&base| base == bases[0])).then(|| (bases[0], addends))
    }

    fn flatten_if_it_pays(&self, graph: &mut Graph, cx: &Context<'_>, is_on_main_path: bool) -> Option<CodeOutcome> {
        let (resume, choices) = (resume_point(graph, self.head), self.choices(graph));
        let is_guard = |&node: &Value| matches!(graph[node].op, Op::Guard(..));
        let needs_state = self.last_guard.is_some() || self.ways[0].nodes[..self.shared].iter().any(is_guard);
        if (needs_state && resume.is_none()) || !choices.iter().all(|choice| is_selectable(graph[choice.phi].ty)) {
            return None;
        }
        let is_regular = resume.is_some_and(|node| graph[node].op == Op::Probe { is_regular: true });
        let has_way_over = |share| !cx.options.is_eager && self.ways.iter().any(|way| way.probability > share);
        if (is_regular && !cx.options.is_eager) || has_way_over(MAX_SHARE) {
            return Some(CodeOutcome::ChainPredictable);
        }
        let addends = self.addends(graph, &choices);
        let is_lopsided = has_way_over(1.0 - MIN_PROBABILITY);
        let is_short = !cx.options.is_eager && self.ways.len() < MIN_WAYS;
        let selects = choices.len() + usize::from(self.last_guard.is_some());
        let cost_of = |way: &Way| if addends.is_some() { 3 } else { way.nodes.len() - self.shared + 2 * selects };
        let instructions: usize = self.ways.iter().map(cost_of).sum();
        let refusal = match instructions {
            _ if is_lopsided => Some(CodeOutcome::ChainPredictable),
            _ if is_short => Some(CodeOutcome::ChainTooShort),
            ..=MAX_INSTRUCTIONS => None,
            _ => {
                Some(CodeOutcome::ChainTooCostly { instructions: instructions as u32, limit: MAX_INSTRUCTIONS as u32 })
            }
        };
        // On the main path, a column costs no more than a branch that is predicted.
        let column = addends.as_ref().filter(|_| refusal.is_none() || is_on_main_path);
        let column = column.and_then(|(_, addends)| self.column(graph, cx, addends));
        if refusal.is_some() && column.is_none() {
            return refusal;
        }
        let (state, ways) = (resume.and_then(|node| graph[node].state), self.ways.len() as u32);
        let mut outcome = CodeOutcome::ChainLookedUp { ways };
        let results = match addends {
            Some((base, addends)) => {
                let ty = graph[choices[0].phi].ty;
                let addend = if let Some(column) = column {
                    self.read_addend(graph, cx, column, ty, &addends, state)
                } else if let Some(lookup) = self.lookup(graph, &addends) {
                    self.look_addend_up(graph, cx, &lookup, ty, &addends, state)
                } else {
                    outcome = CodeOutcome::ChainFlattened { ways };
                    self.select_addend(graph, cx, ty, &addends, state)
                };
                let sum = |base| self.emit(graph, Node::new(Op::Binary(BinaryOp::Add), ty, &[base, addend]));
                vec![base.map_or(addend, sum)]
            }
            None => {
                outcome = CodeOutcome::ChainFlattened { ways };
                self.select_values(graph, cx, &choices, state)
            }
        };
        self.close(graph, choices.iter().map(|choice| choice.phi).zip(results));
        Some(outcome)
    }

    /// What a key gets for which no test holds. If that traps, it is a spare constant.
    fn addend_of_others(&self, addends: &[i64]) -> i64 {
        match self.last_guard {
            Some(_) => (0..).find(|spare| !addends.contains(spare)).expect("there are few ways"),
            None => addends[addends.len() - 1],
        }
    }

    /// It has each class's addend less that of all other classes.
    fn column(&self, graph: &Graph, cx: &Context<'_>, addends: &[i64]) -> Option<Column> {
        let tested = Some(self.ways[0].test?.left).filter(|&it| graph[it].op == Op::Load(Access::CLASS))?;
        let mut entries = Vec::new();
        for (test, addend) in self.ways.iter().zip(addends).filter_map(|(way, addend)| Some((way.test?, addend))) {
            case_of(graph, test, tested)?;
            let class =
                graph.class_of_constant(test.right).filter(|&it| entries.iter().all(|&(seen, _)| seen != it))?;
            entries.push((class, addend.checked_sub(self.addend_of_others(addends))?));
        }
        Column::of(cx, &entries)
    }

    fn read_addend(
        &self,
        graph: &mut Graph,
        cx: &Context<'_>,
        column: Column,
        ty: Type,
        addends: &[i64],
        state: Option<StateId>,
    ) -> Value {
        let class = self.ways[0].test.expect("only the last way has no test").left;
        let (constant, zero) = (self.emit(graph, column.constant_of(class)), graph.int(0));
        self.guard_that_a_test_held(graph, Question::new(Test::NE, constant, zero), state);
        self.move_nodes_to_head(graph, cx, state);
        Code::at_end_of(graph, cx, self.head, |code| {
            let constant = if ty == Type::Long { code.convert(ty, constant) } else { constant };
            code.with_constant(BinaryOp::Add, constant, self.addend_of_others(addends))
        })
    }

    fn lookup(&self, graph: &Graph, addends: &[i64]) -> Option<Lookup> {
        let tested = self.ways[0].test?.left;
        let cases = self.ways.iter().zip(addends).filter_map(|(way, &addend)| Some((way.test?, addend)));
        let entries = cases.map(|(test, addend)| Some([case_of(graph, test, tested)?, addend.try_into().ok()?]));
        let entries = entries.collect::<Option<Vec<_>>>().filter(|entries| entries.len() >= MIN_TESTS_FOR_TABLE)?;
        Lookup::of(&entries)
    }

    fn look_addend_up(
        &self,
        graph: &mut Graph,
        cx: &Context<'_>,
        lookup: &Lookup,
        ty: Type,
        addends: &[i64],
        state: Option<StateId>,
    ) -> Value {
        let key = self.ways[0].test.expect("only the last way has no test").left;
        let row = Code::at_end_of(graph, cx, self.head, |code| lookup.find_row(code, key));
        let found = self.emit(graph, row.key());
        self.guard_that_a_test_held(graph, Question::new(Test::EQ, key, found), state);
        self.move_nodes_to_head(graph, cx, state);
        let mut addend = self.emit(graph, row.constant());
        if ty == Type::Long {
            addend = self.emit(graph, Node::new(Op::Unary(UnaryOp::Convert), ty, &[addend]));
        }
        if self.last_guard.is_some() {
            return addend;
        }
        let otherwise = graph.constant(ty, addends[addends.len() - 1]);
        self.emit(graph, Node::new(Op::Select(Test::EQ), ty, &[key, found, addend, otherwise]))
    }

    fn select_addend(
        &self,
        graph: &mut Graph,
        cx: &Context<'_>,
        ty: Type,
        addends: &[i64],
        state: Option<StateId>,
    ) -> Value {
        let values: Vec<Value> = addends.iter().map(|&addend| graph.constant(ty, addend)).collect();
        let spare = graph.constant(ty, self.addend_of_others(addends));
        let addend = self.select(graph, &values, spare);
        self.guard_that_a_test_held(graph, Question::new(Test::NE, addend, spare), state);
        self.move_nodes_to_head(graph, cx, state);
        addend
    }

    fn select_values(
        &self,
        graph: &mut Graph,
        cx: &Context<'_>,
        choices: &[Choice],
        state: Option<StateId>,
    ) -> Vec<Value> {
        let last = self.ways.len() - 1;
        if let Some(Question { left, right, .. }) = self.ways[last].test {
            let matched = self.select(graph, &vec![left; last], right);
            self.guard_that_a_test_held(graph, Question::new(Test::EQ, left, matched), state);
        }
        self.move_nodes_to_head(graph, cx, state);
        choices.iter().map(|choice| self.select(graph, &choice.values[..last], choice.values[last])).collect()
    }

    /// The value of the first way whose test holds.
    fn select(&self, graph: &mut Graph, values: &[Value], otherwise: Value) -> Value {
        self.ways.iter().zip(values).rev().fold(otherwise, |later, (way, &value)| match way.test {
            Some(Question { test, left, right }) => {
                self.emit(graph, Node::new(Op::Select(test), graph[value].ty, &[left, right, value, later]))
            }
            None => value,
        })
    }

    fn guard_that_a_test_held(&self, graph: &mut Graph, question: Question, state: Option<StateId>) {
        if let Some(guard) = self.last_guard {
            let mut guard = Node { state, ..graph[guard].clone() };
            question.write_to(&mut guard);
            self.emit(graph, guard);
        }
    }

    /// A shared guard that fails is held against the first way alone, whose next compile then differs from the rest.
    fn move_nodes_to_head(&self, graph: &mut Graph, cx: &Context<'_>, state: Option<StateId>) {
        for (index, way) in self.ways.iter().enumerate() {
            for (position, &node) in way.nodes.iter().enumerate() {
                if index > 0 && position < self.shared {
                    // Each has the facts that its own way proved of its inputs.
                    let kept = self.ways[0].nodes[position];
                    graph[kept].facts = cx.join(graph, [kept, node]);
                    graph.replace(node, kept);
                } else {
                    graph[node].state = graph[node].state.and(state);
                    graph.insert_before_terminator(self.head, node);
                }
            }
            let nodes = &mut graph[way.block].nodes;
            nodes.drain(..nodes.len() - 1);
        }
    }

    /// Leaves the first way, which is empty now, as the only one.
    fn close(&self, graph: &mut Graph, results: impl Iterator<Item = (Value, Value)>) {
        let first = self.ways[0].block;
        let input = graph.predecessor_index(first, self.merge);
        results.for_each(|(phi, result)| graph[phi].inputs[input] = result);
        let kept = graph.successors(self.head).position(|way| way == first).expect("the head leads to the first way");
        // The later links would pass for chains of their own.
        let mut link = graph[self.head].successors[1 - kept].target;
        graph.keep_only_successor(self.head, kept);
        for way in &self.ways[1..self.ways.len() - 1] {
            let next = graph.successors(link).position(|next| next != way.block).expect("a link has two ways out");
            graph.keep_only_successor(link, next);
            link = graph[link].successors[0].target;
        }
    }

    fn emit(&self, graph: &mut Graph, node: Node) -> Value {
        let value = graph.add(node);
        graph.insert_before_terminator(self.head, value);
        value
    }
}

/// The constant that the test compares the int `tested` with, if it asks whether the two are equal.
fn case_of(graph: &Graph, test: Question, tested: Value) -> Option<i32> {
    let class = graph.class_of_constant(test.right).map(|class| class.address().cast_signed());
    let case = class.or_else(|| graph.bits_of(test.right)?.try_into().ok());
    case.filter(|_| test.test == Test::EQ && test.left == tested && graph[tested].ty == Type::Int)
}

/// A node near the block's end from whose state the interpreter can do all the rest again.
fn resume_point(graph: &Graph, block: Block) -> Option<Value> {
    let mut earlier = graph[block].nodes.iter().rev().skip(1).copied();
    let is_idle = |op: Op| op.is_removable() || matches!(op, Op::Guard(..));
    earlier.find(|&node| !is_idle(graph[node].op)).filter(|&node| match graph[node].op {
        Op::Probe { .. } | Op::Poll => true,
        // A synchronized method has not locked yet there.
        Op::StackCheck => graph[node].state.is_some_and(|state| graph[state].lock.is_none()),
        _ => false,
    })
}
