//! `vectorized`

use super::{Fault, outlived};
use crate::model::{HOT_FREQUENCY, MethodId};
use crate::run::Run;
use crate::{advice, remarks};

/// Its own code must have a loop on vectors, and so must each hot copy of it in a caller that still has a loop.
/// The loops of inlined callees count only for a method that has none of its own.
pub(super) fn loops_not_vectorized(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    if run.instances(method).is_empty() {
        return vec![Fault::standing(run, method)];
    }
    let (mut has_vectors, mut faults, mut excusable) = (false, Vec::new(), Vec::new());
    for &instance in run.instances(method) {
        let decisions = instance.subtree().flat_map(|part| part.body().decisions.iter().map(move |it| (part, it)));
        let mut loops: Vec<_> = decisions.filter(|(_, decision)| decision.is_on_vectors()).collect();
        if loops.iter().any(|(part, _)| part.index == instance.index) {
            loops.retain(|(part, _)| part.index == instance.index);
        }
        if loops.iter().any(|(_, decision)| decision.is_applied) {
            match outlived(run, instance.code).filter(|_| instance.code.is_entry()) {
                Some(doubt) => excusable.push(doubt.into()),
                None => has_vectors = true,
            }
            continue;
        }
        // Code that is entered at a later loop does not have the earlier ones.
        let is_part = !instance.is_inlined() && instance.code.osr_bci.is_some();
        let list = if is_part || instance.body().frequency < HOT_FREQUENCY { &mut excusable } else { &mut faults };
        list.extend(loops.into_iter().map(|(part, decision)| Fault {
            advice: advice::for_decision(run, part, decision),
            ..Fault::within(run, part, remarks::of_decision(run, part, decision))
        }));
    }
    if !has_vectors {
        faults.append(&mut excusable);
        if faults.is_empty() {
            faults.push(format!("the vectorizer met no loop in the tier 2 code of {}", run.name(method)).into());
        }
    }
    faults
}
