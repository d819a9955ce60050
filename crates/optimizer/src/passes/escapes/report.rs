//! One decision for each allocation. Runs of the pass note what they did, and the final graph says what came of it.

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};
use rung_abi::calls::RuntimeCall;
use rung_abi::intrinsics::Intrinsic;
use rung_classfile::descriptor;
use rung_events::{AllocationOutcome, Escape};

use super::NAME;
use super::ledger::{Cause, Ledger, Lessons};
use crate::context::Context;
use crate::fold;
use crate::ir::{CallId, CallTarget, ClassRef, Graph, Op, Origin, Value};
use crate::passes::Unit;

#[derive(Clone, Copy)]
enum Fate {
    Removed,
    Moved { share: f32, cause: Cause, made_as: Option<Origin> },
    Kept(Cause),
}

#[derive(Default)]
pub(crate) struct Fates {
    by_origin: RefCell<HashMap<Origin, (Option<ClassRef>, Fate)>>,
    /// A box that is kept becomes an allocation inside its `valueOf`, and is reported at the call.
    box_calls: RefCell<HashMap<CallId, Origin>>,
}

impl Fates {
    pub(super) fn note_run(&self, graph: &Graph, cx: &Context<'_>, lessons: &Lessons, ledger: &Ledger) {
        if !cx.options.record_decisions {
            return;
        }
        let mut sources: HashMap<Value, Vec<Value>> = HashMap::new();
        ledger.flows.iter().for_each(|&(phi, input)| sources.entry(phi).or_default().push(input));
        let mut moved = HashMap::new();
        for family in ledger.families() {
            for expense in &family.expenses {
                let fate = Fate::Moved { share: family.share(), cause: expense.cause, made_as: expense.made_as };
                let mut work = vec![expense.name];
                while let Some(name) = work.pop() {
                    if moved.try_insert(name, fate).is_ok() {
                        work.extend(sources.get(&name).into_iter().flatten());
                    }
                }
            }
        }
        let removed = ledger.savings.iter().map(|saving| (saving.0, Fate::Removed));
        let kept = lessons.real.iter().map(|(&node, &cause)| (node, Fate::Kept(cause)));
        // Of the copies of one instruction, the one that fared worst speaks for all.
        let mut of_run = HashMap::new();
        for (node, fate) in removed.chain(moved).chain(kept).filter(|it| graph[it.0].op != Op::Phi) {
            let Some(origin) = graph[node].origin else { continue };
            of_run.insert(origin, (graph[node].facts.class, fate));
            if let Op::Call { id, .. } = graph[node].op {
                self.box_calls.borrow_mut().insert(id, origin);
            }
        }
        let mut by_origin = self.by_origin.borrow_mut();
        for (origin, entry) in of_run {
            // A later run finds what was moved in its new place, and keeps it there.
            if !matches!((by_origin.get(&origin), entry.1), (Some((_, Fate::Moved { .. })), Fate::Kept(_))) {
                by_origin.insert(origin, entry);
            }
        }
    }
}

/// Why the node allocates, unless a run has said more.
fn allocates(graph: &Graph, cx: &Context<'_>, node: Value) -> Option<Escape> {
    Some(match graph[node].op {
        Op::New(_) | Op::NewArray | Op::Runtime(RuntimeCall::Box) => Escape::Unexamined,
        Op::NewMultiArray(_) => Escape::ManyDimensions,
        Op::Runtime(RuntimeCall::NewInstance) => Escape::NeedsRuntime,
        Op::Runtime(RuntimeCall::NewCheckFailure) => Escape::FailureUsed,
        Op::Call { target: CallTarget::Direct(method), .. }
            if cx.host.method(method).intrinsic == Some(Intrinsic::Clone) =>
        {
            Escape::Cloned
        }
        _ => fold::boxed_value(graph, cx, node).map(|_| Escape::Unexamined)?,
    })
}

pub(in crate::passes) fn report(Unit { graph, cx, cfg, .. }: &Unit<'_>) {
    if !cx.options.record_decisions {
        return;
    }
    let (mut fates, box_calls) = (cx.fates.by_origin.take(), cx.fates.box_calls.take());
    let mut remaining = HashSet::new();
    for &node in cfg.order.iter().flat_map(|&block| &graph[block].nodes) {
        let Some((why, origin)) = allocates(graph, cx, node).zip(graph[node].origin) else { continue };
        let origin = origin.inside.and_then(|call| box_calls.get(&call).copied()).unwrap_or(origin);
        remaining.insert(origin);
        if fates.get(&origin).is_none_or(|known| matches!(known.1, Fate::Removed)) {
            fates.insert(origin, (graph[node].facts.class, Fate::Kept(why.into())));
        }
    }
    for (origin, (class, fate)) in fates {
        let class = class.map_or_else(|| "object".to_owned(), |class| source_name(cx.host.class_name(class)));
        let remains = |origin: Option<Origin>| origin.is_some_and(|origin| remaining.contains(&origin));
        let (outcome, obstacle) = match fate {
            Fate::Kept(Cause { why, at }) if remains(Some(origin)) => (AllocationOutcome::Kept { class, why }, at),
            Fate::Kept(_) => continue,
            Fate::Moved { share, cause, made_as } if remains(Some(origin)) || remains(made_as) => {
                (AllocationOutcome::Moved { class, share, why: cause.why }, cause.at)
            }
            _ => (AllocationOutcome::Removed { class }, None),
        };
        cx.decisions.record_with_obstacle(NAME, Some(origin), outcome, obstacle);
    }
}

/// `int[]` for `[I`.
fn source_name(class: String) -> String {
    if class.starts_with('[') { descriptor::display_type(class.as_bytes()) } else { class }
}
