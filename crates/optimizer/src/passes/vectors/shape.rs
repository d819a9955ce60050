//! What a loop must be for its trips to run side by side: counted, with one way out, and writing nothing but
//! consecutive elements of primitive arrays.

use hashbrown::{HashMap, HashSet};
use rung_classfile::BasicType;
use rung_events::{NotVectorized, TrapReason};

use super::reductions::{self, Reduction};
use super::{Fallible, Obstacle};
use crate::fold::Question;
use crate::ir::{Access, Alias, BinaryOp, Block, Cfg, Graph, LoopId, Node, Op, Order, Type, Value};
use crate::passes::loops::{self, Counter, Homes, Preheader};

const MAX_NODES: usize = 96;
const MAX_INDEX_DEPTH: usize = 4;

pub(super) struct Shape {
    pub preheader: Preheader,
    pub counter: Counter,
    /// The header's phis that move by a constant, the counter among them.
    pub inductions: Vec<(Value, i64)>,
    pub reductions: Vec<Reduction>,
    /// The sums to which every trip adds the same invariant. They need no kernel.
    pub multiples: Vec<(Value, Value)>,
    /// In the order in which a trip makes them.
    pub accesses: Vec<ElementAccess>,
    /// The selects, and the phis at which the two arms of a branch meet.
    pub choices: HashMap<Value, Choice>,
    /// In an order in which each follows its inputs.
    pub nodes: Vec<Value>,
    members: HashSet<Value>,
}

#[derive(Clone, Copy)]
pub(super) struct ElementAccess {
    pub node: Value,
    pub access: Access,
    pub array: Value,
    pub index: Value,
    pub is_store: bool,
    /// If not, it is a load of the same element on every trip, which only a store to another array kept in the loop.
    pub moves: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub question: Question,
    pub if_true: Value,
    pub if_false: Value,
}

impl Shape {
    pub fn of(graph: &mut Graph, cfg: &Cfg, homes: &Homes, id: LoopId, preheader: Preheader) -> Fallible<Self> {
        let nodes: Vec<Value> = loops::nodes(graph, cfg, id).collect();
        if let Some(&call) = nodes.iter().find(|&&node| graph[node].op.is_call()) {
            return Err(Obstacle(NotVectorized::Call, Some(call)));
        }
        let counter = Counter::with_fixed_limit(graph, cfg, homes, id, preheader);
        let counter = counter.ok_or(Obstacle(NotVectorized::NotCounted, None))?;
        if counter.step != 1 {
            return Err(Obstacle(NotVectorized::Stride, None));
        }
        if nodes.len() > MAX_NODES {
            return Err(Obstacle(NotVectorized::TooComplex, None));
        }
        let phis = graph[preheader.header].phis.clone();
        let inductions = phis.iter().filter_map(|&phi| Some((phi, Counter::step(graph, preheader, phi)?))).collect();
        let (reductions, multiples, accesses, choices) = Default::default();
        let members = nodes.iter().copied().collect();
        let mut shape =
            Self { preheader, counter, inductions, reductions, multiples, accesses, choices, nodes, members };
        let every_trip: Vec<Block> = preheader.blocks_of_every_trip(graph, cfg).collect();
        for &block in &cfg.loops[id].blocks {
            shape.add_merge(graph, cfg, block)?;
            for &node in &graph[block].nodes {
                let leaves = graph.successors(block).any(|to| !cfg.is_in_loop(to, id));
                shape.add_node(graph, node, every_trip.contains(&block), leaves)?;
            }
        }
        for phi in phis {
            if shape.step_of(phi).is_none() {
                let reduction = reductions::classify(graph, &shape, phi)?;
                match reduction.invariant_addend(graph, &shape) {
                    Some(addend) => shape.multiples.push((phi, addend)),
                    None => shape.reductions.push(reduction),
                }
            }
        }
        if shape.reductions.is_empty() && shape.multiples.is_empty() && !shape.has_stores() {
            return Err(Obstacle(NotVectorized::NothingToDo, None));
        }
        Ok(shape)
    }

    fn add_merge(&mut self, graph: &mut Graph, cfg: &Cfg, block: Block) -> Fallible<()> {
        let refusal = Obstacle(NotVectorized::Branch, cfg.dominator(block).map(|fork| graph.terminator(fork)));
        if block == self.preheader.header {
            return if graph[block].predecessors.len() == 2 {
                Ok(())
            } else {
                Err(Obstacle(NotVectorized::Branch, None))
            };
        }
        for phi in graph[block].phis.clone() {
            let arrivals: Vec<_> = graph[block].predecessors.iter().copied().zip(graph[phi].inputs.clone()).collect();
            let Some(choice) = self.choice_among(graph, cfg, &arrivals, phi) else { return Err(refusal) };
            self.choices.insert(phi, choice);
        }
        Ok(())
    }

    /// The branch that tells the arrivals apart. Where one of its arms forks again, a select that is in no block
    /// stands for that arm's choice.
    fn choice_among(
        &mut self,
        graph: &mut Graph,
        cfg: &Cfg,
        arrivals: &[(Block, Value)],
        phi: Value,
    ) -> Option<Choice> {
        let fork = arrivals.iter().map(|arrival| arrival.0).reduce(|a, b| cfg.common_dominator(a, b))?;
        let question = Question::of(graph, graph.terminator(fork))?;
        let arms: Vec<Vec<_>> = graph
            .successors(fork)
            .map(|arm| arrivals.iter().copied().filter(|arrival| cfg.dominates(arm, arrival.0)).collect())
            .collect();
        if arms.iter().map(Vec::len).sum::<usize>() != arrivals.len() {
            return None;
        }
        let mut value_of = |arm: &[(Block, Value)]| {
            if arm.iter().all(|arrival| arrival.1 == arm[0].1) {
                return Some(arm.first()?.1);
            }
            let inner = self.choice_among(graph, cfg, arm, phi)?;
            let inputs = [inner.question.left, inner.question.right, inner.if_true, inner.if_false];
            let select = graph.add(Node::new(Op::Select(inner.question.test), graph[phi].ty, &inputs));
            self.nodes.insert(self.nodes.iter().position(|&node| node == phi)?, select);
            self.members.insert(select);
            self.choices.insert(select, inner);
            Some(select)
        };
        Some(Choice { question, if_true: value_of(&arms[0])?, if_false: value_of(&arms[1])? })
    }

    fn add_node(&mut self, graph: &Graph, node: Value, runs_always: bool, block_leaves: bool) -> Fallible<()> {
        let refuse = |why| Err(Obstacle(why, Some(node)));
        match (graph[node].op, &graph[node].inputs[..]) {
            _ if node == self.counter.test => {}
            (Op::Branch(_), _) if block_leaves => return refuse(NotVectorized::EarlyExit),
            (Op::Switch(_), _) => return refuse(NotVectorized::Branch),
            (Op::Guard(_, trap), _) if trap.reason == TrapReason::UnseenBranch => return refuse(NotVectorized::Branch),
            (Op::Guard(..), _) => return refuse(NotVectorized::Check),
            (Op::Poll, _) => return refuse(NotVectorized::Poll),
            (Op::Load(access) | Op::Store { access, .. }, inputs) => {
                let is_store = matches!(graph[node].op, Op::Store { .. });
                let is_element = matches!(access.alias, Alias::Element(ty) if ty != BasicType::Reference)
                    && (access.order, access.offset) == (Order::Plain, rung_abi::object::ARRAY_DATA_OFFSET)
                    && access.shift == Access::element(access.ty).shift
                    && access.alias == Access::element(access.ty).alias
                    && inputs.len() == 2 + usize::from(is_store);
                if !is_element {
                    return refuse(NotVectorized::Objects);
                }
                let (array, index) = (inputs[0], inputs[1]);
                let moves = match self.stride(graph, index, MAX_INDEX_DEPTH).filter(|_| self.is_invariant(array)) {
                    Some(1) => true,
                    Some(0) if !is_store => false,
                    _ => return refuse(NotVectorized::Stride),
                };
                if !runs_always {
                    return refuse(NotVectorized::Branch);
                }
                self.accesses.push(ElementAccess { node, access, array, index, is_store, moves });
            }
            (Op::Select(test), &[left, right, if_true, if_false]) => {
                self.choices.insert(node, Choice { question: Question::new(test, left, right), if_true, if_false });
            }
            (Op::Jump | Op::Branch(_) | Op::Unary(_) | Op::Binary(_), _) => {}
            (Op::New(_) | Op::NewArray | Op::MonitorEnter, _) => return refuse(NotVectorized::Objects),
            _ => return refuse(NotVectorized::Operation),
        }
        Ok(())
    }

    /// By how much an int grows from one trip to the next, if that is a constant.
    fn stride(&self, graph: &Graph, value: Value, depth: usize) -> Option<i64> {
        let of = |index| self.stride(graph, graph[value].inputs[index], depth.checked_sub(1)?);
        match graph[value].op {
            _ if graph[value].ty != Type::Int => None,
            _ if self.is_invariant(value) => Some(0),
            Op::Phi => self.step_of(value),
            Op::Binary(BinaryOp::Add) => Some(of(0)? + of(1)?),
            Op::Binary(BinaryOp::Sub) => Some(of(0)? - of(1)?),
            _ => None,
        }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.members.contains(&value)
    }

    pub fn step_of(&self, phi: Value) -> Option<i64> {
        self.inductions.iter().find(|induction| induction.0 == phi).map(|induction| induction.1)
    }

    pub fn has_stores(&self) -> bool {
        self.accesses.iter().any(|access| access.is_store)
    }

    /// The pairs of accesses that would change places if they were to meet, the earlier one first.
    pub fn conflicts(&self, graph: &Graph) -> impl Iterator<Item = (ElementAccess, ElementAccess)> {
        let pairs =
            self.accesses.iter().zip(1..).flat_map(|(&a, next)| self.accesses[next..].iter().map(move |&b| (a, b)));
        pairs.filter(|(a, b)| {
            (a.is_store || b.is_store)
                && a.access.alias == b.access.alias
                && !graph.are_distinct_objects(a.array, b.array)
        })
    }

    /// Refuses a loop in which one trip is sure to need what a trip shortly before it has done.
    pub fn check_dependences(&self, graph: &Graph, lanes: u32) -> Fallible<()> {
        let is_close = |(a, b): &(ElementAccess, ElementAccess)| {
            a.array == b.array && a.distance_to(graph, b).is_some_and(|distance| (1..lanes as i32).contains(&distance))
        };
        self.conflicts(graph)
            .find(is_close)
            .map_or(Ok(()), |(a, _)| Err(Obstacle(NotVectorized::Dependence, Some(a.node))))
    }
}

impl ElementAccess {
    /// How far ahead the other's index is, if both move and that is a constant. Both are in bounds, so a difference
    /// that wraps is still exact.
    pub fn distance_to(&self, graph: &Graph, other: &Self) -> Option<i32> {
        let ((base, offset), (same, ahead)) = (graph.as_wrapping_sum(self.index), graph.as_wrapping_sum(other.index));
        (self.moves && base == same).then(|| (ahead - offset) as i32)
    }
}
