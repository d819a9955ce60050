//! `inlined`

use super::{Fault, outlived};
use crate::model::{Call, HOT_FREQUENCY, MethodId};
use crate::run::Run;
use crate::{advice, remarks};

/// One call of the method must be inlined, and no hot one left.
pub(super) fn calls_not_inlined(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    let (mut is_inlined, mut hot, mut cold) = (false, Vec::new(), Vec::new());
    for &(instance, call) in run.calls_like(method) {
        let mut targets = call.targets.iter().filter(|it| it.method == method || call.declared == method);
        let direct_calls: f32 = targets.clone().filter(|it| it.body.is_none()).map(|it| call.frequency_of(it)).sum();
        let real_calls = direct_calls + dispatched_frequency(run, call, method);
        if targets.any(|target| target.body.is_some()) {
            // Code for one loop is often dropped just because the loop has ended.
            match outlived(run, instance.code).filter(|_| instance.code.is_entry()) {
                Some(doubt) => cold.push(doubt.into()),
                None => is_inlined = true,
            }
        }
        if real_calls > 0.0 {
            let mut remark = remarks::of_call(run, instance, call);
            remark.advice = remark.advice.or_else(|| advice::for_call(run, instance, call, &call.targets[0]));
            if real_calls >= HOT_FREQUENCY { &mut hot } else { &mut cold }.push(Fault::within(run, instance, remark));
        }
    }
    match (is_inlined || !hot.is_empty(), cold.is_empty()) {
        (true, _) => hot,
        (false, false) => cold,
        (false, true) => vec![format!("no tier 2 code has a call of {}", run.name(method)).into()],
    }
}

/// How often the call reaches the method by a virtual call that none of its targets stands for.
fn dispatched_frequency(run: &Run<'_>, call: &Call, method: MethodId) -> f32 {
    let is_target = call.targets.iter().any(|target| target.method == method);
    let share = match (call.dispatches, call.declared == method) {
        (true, true) if call.tests_receiver() => call.untested_share(),
        (true, false) if !is_target => {
            let own = call.receivers.iter().filter(|receiver| receiver.holder == run.model[method].class);
            (own.map(|receiver| receiver.count as f64).sum::<f64>() / call.profiled_calls().max(1.0)) as f32
        }
        _ => 0.0,
    };
    call.frequency * share
}
