//! Lets an instruction read memory itself, in place of a load that serves only it.

use rung_masm::Avx::{self, *};

use crate::ir::{Action, Step};

pub(super) fn fold_loads(steps: &mut Vec<Step>) {
    for position in (0..steps.len()).rev() {
        let (Action::Compute(Move, _), Some(element), Some(loaded)) =
            (steps[position].action, steps[position].element, steps[position].result)
        else {
            continue;
        };
        let later = &mut steps[position + 1..];
        let uses = later.iter().flat_map(|step| &step.sources).filter(|&&source| source == loaded).count();
        let mut before_store = later.iter_mut().take_while(|step| step.result.is_some());
        let Some(user) = before_store.find(|step| step.sources.contains(&loaded)) else { continue };
        let (Action::Compute(op, _), None, 1) = (user.action, user.element, uses) else { continue };
        if commutes(op) && user.sources[0] == loaded {
            user.sources.reverse();
        }
        if takes_memory(op) && user.sources.last() == Some(&loaded) {
            user.sources.pop();
            user.element = Some(element);
            steps.remove(position);
        }
    }
}

fn commutes(op: Avx) -> bool {
    matches!(op, Add(_) | Mul(_) | Min(_) | Max(_) | Equal(_) | And | Or | Xor | FloatAdd(_) | FloatMul(_))
}

/// These read as many bytes as the load would have.
fn takes_memory(op: Avx) -> bool {
    commutes(op)
        || matches!(op, Sub(_) | Greater(_) | FloatSub(_) | FloatDiv(_) | FloatSqrt(_) | Widen { .. } | IntToFloat(_))
}
