//! What the parser works out about a method before it reads it: the order of its blocks, and its loops.
//!
//! The parser visits *stops*, which are the bytecode's blocks. In an OSR compile a loop header has a second stop
//! just ahead of it, for the edges that enter the loop. Entering an inner loop makes its header the header of the
//! loops around it too, and the extra stop keeps those loops apart.

use rung_classfile::bytecode::Operation;
use rung_classfile::flow::{BlockId, Flow};
use rung_events::{CompileFailure, TrapReason};
use smallvec::SmallVec;

use crate::context::Context;
use crate::host::MethodInfo;
use crate::ir::MethodRef;

/// Trips that a loop without a profile is taken to make.
const DEFAULT_TRIPS: f32 = 8.0;
const MAX_TRIPS: f32 = 1e4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    pub block: BlockId,
    pub is_approach: bool,
}

impl Stop {
    fn index(self) -> usize {
        2 * self.block.index() + usize::from(self.is_approach)
    }
}

/// A stop that a later one leads back to.
#[derive(Debug)]
pub(super) struct LoopPlan {
    /// The locals that the loop assigns; `None` if it can be entered elsewhere, so that any may differ.
    pub assigned: Option<Vec<bool>>,
    pub trips: f32,
}

pub(crate) struct Plan {
    pub method: MethodRef,
    pub info: MethodInfo,
    pub flow: &'static Flow<'static>,
    /// In reverse postorder.
    pub(super) order: Vec<Stop>,
    /// By position in `order`.
    pub(super) loops: Vec<Option<LoopPlan>>,
    positions: Vec<u32>,
    /// The bcis of the handlers that get code. An exception for any other deoptimizes.
    compiled_handlers: Vec<u32>,
    is_osr: bool,
}

impl Plan {
    pub fn new(cx: &Context<'_>, method: MethodRef, osr_bci: Option<u16>) -> Result<Self, CompileFailure> {
        let unreadable = || CompileFailure::Internal("its bytecode cannot be analysed".to_owned());
        let flow = cx.host.flow(method).ok_or_else(unreadable)?;
        if flow.has_subroutines() {
            return Err(CompileFailure::Subroutines);
        }
        let was_entered = |&bci: &u32| cx.guess(method, bci as u16, TrapReason::UnseenException).is_none();
        let mut plan = Self {
            method,
            info: cx.host.method(method),
            flow,
            order: Vec::new(),
            loops: Vec::new(),
            positions: vec![u32::MAX; 2 * flow.blocks().len()],
            compiled_handlers: flow.code().handlers().map(|row| row.handler).filter(was_entered).collect(),
            is_osr: osr_bci.is_some(),
        };
        let first = flow.blocks().block_at(osr_bci.unwrap_or(0).into()).ok_or_else(unreadable)?;
        plan.find_order(Stop { block: first, is_approach: plan.is_osr });
        plan.find_loops(cx);
        Ok(plan)
    }

    pub(super) fn position(&self, stop: Stop) -> usize {
        self.positions[stop.index()] as usize
    }

    pub(super) fn compiles_handler(&self, bci: u32) -> bool {
        self.compiled_handlers.contains(&bci)
    }

    /// Whether any instruction stores to the local.
    pub(super) fn assigns(&self, local: usize) -> bool {
        self.flow.blocks().ids().any(|block| self.assigned_in(block).any(|assigned| assigned == local))
    }

    fn assigned_in(&self, block: BlockId) -> impl Iterator<Item = usize> {
        self.flow.instructions(block).filter_map(|instruction| match instruction.operation {
            Operation::Store { index, .. } | Operation::Increment { index, .. } => Some(index.into()),
            _ => None,
        })
    }

    /// Where an edge of the bytecode leads.
    pub(super) fn destination(&self, from: Stop, to: BlockId) -> Stop {
        Stop { block: to, is_approach: self.is_osr && from.block < to && self.flow.blocks()[to].is_loop_header }
    }

    fn successors(&self, stop: Stop) -> SmallVec<[Stop; 4]> {
        if stop.is_approach {
            return SmallVec::from_slice(&[Stop { is_approach: false, ..stop }]);
        }
        let blocks = self.flow.blocks();
        let is_taken =
            |handler: &&BlockId| blocks[stop.block].can_throw && self.compiles_handler(blocks[**handler].start);
        let handlers = blocks.exception_successors(stop.block).iter().filter(is_taken);
        blocks.successors(stop.block).iter().chain(handlers).map(|&to| self.destination(stop, to)).collect()
    }

    fn find_order(&mut self, first: Stop) {
        self.positions[first.index()] = 0;
        let mut path = vec![(first, self.successors(first))];
        while let Some((stop, remaining)) = path.last_mut() {
            match remaining.pop() {
                Some(next) if self.positions[next.index()] == u32::MAX => {
                    self.positions[next.index()] = 0;
                    path.push((next, self.successors(next)));
                }
                Some(_) => {}
                None => {
                    self.order.push(*stop);
                    path.pop();
                }
            }
        }
        self.order.reverse();
        for (stop, position) in self.order.iter().zip(0..) {
            self.positions[stop.index()] = position;
        }
    }

    fn find_loops(&mut self, cx: &Context<'_>) {
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.order.len()];
        for (from, &stop) in self.order.iter().enumerate() {
            self.successors(stop).iter().for_each(|&to| predecessors[self.position(to)].push(from));
        }
        let mut last_loop = vec![usize::MAX; self.order.len()];
        for header in 0..self.order.len() {
            let mut work: Vec<usize> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if work.is_empty() {
                self.loops.push(None);
                continue;
            }
            let mut body = vec![header];
            let mut is_reducible = true;
            last_loop[header] = header;
            while let Some(position) = work.pop() {
                is_reducible &= position >= header;
                if position > header && std::mem::replace(&mut last_loop[position], header) != header {
                    body.push(position);
                    work.extend(&predecessors[position]);
                }
            }
            let assigned = is_reducible.then(|| {
                let mut assigned = vec![false; self.flow.code().max_locals.into()];
                body.iter()
                    .flat_map(|&at| self.assigned_in(self.order[at].block))
                    .for_each(|local| assigned[local] = true);
                assigned
            });
            let trips = self.trips(cx, &body, |stop| last_loop[self.position(stop)] == header);
            self.loops.push(Some(LoopPlan { assigned, trips: trips.unwrap_or(DEFAULT_TRIPS) }));
        }
    }

    /// How often the loop's first branch ran, for each time that the loop was left.
    fn trips(&self, cx: &Context<'_>, body: &[usize], is_inside: impl Fn(Stop) -> bool) -> Option<f32> {
        let blocks = self.flow.blocks();
        let mut first: Option<(usize, f32)> = None;
        let mut exits = 0.0;
        for &position in body {
            let stop = self.order[position];
            let &[next, target] = blocks.successors(stop.block) else { continue };
            let counts =
                cx.host.branch_counts(self.method, blocks[stop.block].last as u16).filter(|_| !stop.is_approach);
            let Some(&[taken, not_taken]) = counts.as_deref() else { continue };
            let leaving = [(target, taken), (next, not_taken)].into_iter();
            exits += leaving
                .filter(|&(to, _)| !is_inside(self.destination(stop, to)))
                .map(|edge| edge.1 as f32)
                .sum::<f32>();
            if first.is_none_or(|(earliest, _)| position < earliest) {
                first = Some((position, taken as f32 + not_taken as f32));
            }
        }
        first.filter(|&(_, runs)| runs > 0.0).map(|(_, runs)| (runs / exits.max(1.0)).clamp(1.0, MAX_TRIPS))
    }
}
