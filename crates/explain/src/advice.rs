//! What a programmer can change. Each piece of advice undoes the very reason that the log gives, so a reason that
//! nothing in the program can undo has none, and none asks for a change to the class library.

use crate::model::{Call, Decision, Instance, MethodId, Target, Why};
use crate::run::Run;

/// A call that runs this often for each run of its method is in a loop.
const TRIPS_OF_A_LOOP: f32 = 2.0;

pub fn for_call(run: &Run<'_>, instance: Instance<'_>, call: &Call, target: &Target) -> Option<String> {
    let callee = run.short_name(target.method);
    Some(match &*target.why.reason {
        "megamorphic" => return for_receivers(run, instance, call),
        "over_threshold" | "too_costly" if run.model[target.method].is_in_library() => {
            format!("--force-inline '{callee}'")
        }
        "budget_spent" if run.model[instance.code.method()].is_in_library() => "raise --inline-budget".to_owned(),
        "over_threshold" => format!("move the rare paths of {callee} to a method of their own, or --force-inline it"),
        "too_costly" => format!("make {callee} smaller, or --force-inline it"),
        "budget_spent" => format!("split {}, or raise --inline-budget", run.short_name(instance.code.method())),
        "too_deep" => "shorten the chain of calls, or raise --inline-depth".to_owned(),
        "unknown_handle" => "keep the method handle in a static final field".to_owned(),
        "forbidden_by_flag" => format!("take {callee} out of --dont-inline and --dont-compile"),
        _ => return None,
    })
}

/// For a call at which too many classes meet.
pub fn for_receivers(run: &Run<'_>, instance: Instance<'_>, call: &Call) -> Option<String> {
    let caller = run.short_name(editable_method(run, instance)?);
    Some(if call.frequency >= TRIPS_OF_A_LOOP * instance.body().frequency {
        "let fewer classes meet at this call: move the loop around it into each class".to_owned()
    } else {
        format!("let fewer classes meet at this call: test for the commonest first, or give callers their own {caller}")
    })
}

fn editable_method(run: &Run<'_>, instance: Instance<'_>) -> Option<MethodId> {
    Some(instance.body().method).filter(|&method| !run.model[method].is_in_library())
}

pub fn for_decision(run: &Run<'_>, instance: Instance<'_>, decision: &Decision) -> Option<String> {
    editable_method(run, instance)?;
    let advice = match (&*decision.why.reason, decision.escape.as_deref()) {
        ("allocation_kept", Some("passed")) => {
            let (caller, call) = obstructing_call(instance, decision)?;
            let target = call.targets.iter().find(|target| target.body.is_none());
            let how = target.map_or_else(|| for_receivers(run, caller, call), |it| for_call(run, caller, call, it));
            let callee = run.short_name(call.declared);
            let values = format!("pass {callee} the values and not the object");
            let ways = [(!run.model[call.declared].is_in_library()).then_some(values), how];
            return ways.into_iter().flatten().reduce(|first, second| format!("{first}; or {second}"));
        }
        ("allocation_kept", Some("stored")) => "store its values in fields of their own, or reuse one object",
        ("allocation_kept", Some("returned")) => {
            let method = run.short_name(instance.code.method());
            return Some(format!("return plain values, or get {method} inlined into its hot callers"));
        }
        ("allocation_kept", Some("thrown")) => "report the common case by a result and not by an exception",
        ("allocation_kept", Some("merged")) => "keep its values in local variables, and make the object afterwards",
        ("allocation_kept", Some("variable_index")) => "use local variables or constant indexes, or reuse one array",
        ("allocation_kept", Some("size")) => "make it once and reuse it",
        ("failure_unwinds", _) => "test for the case, and do not let it throw",
        ("float_reduction", _) => "if another rounding will do, add into an array of partial sums",
        ("not_counted", _) => "count an int by a constant step, up to a limit that is held in a local variable",
        ("early_exit", _) => "move the test that leaves the loop to a loop of its own",
        ("uses_objects", _) => "work on local variables and arrays of primitives",
        ("stride", _) => "lay the data out so that the innermost loop walks it one element at a time",
        ("has_call", _) if decision.is_on_vectors() => "move the call out of the loop, or get it inlined",
        ("array_varies" | "may_change", _) => "read it into a local variable ahead of the loop, if it does not change",
        _ => return None,
    };
    Some(advice.to_owned())
}

/// The call that a decision names as its obstacle.
fn obstructing_call<'m>(instance: Instance<'m>, decision: &Decision) -> Option<(Instance<'m>, &'m Call)> {
    let obstacle = decision.obstacle?;
    let bodies = Instance::root(instance.code).subtree().filter(|other| other.body().method == obstacle.method);
    let mut calls = bodies.flat_map(|other| other.body().calls.iter().map(move |call| (other, call)));
    calls.find(|(_, call)| call.bci == obstacle.bci && (call.dispatches || call.targets.iter().any(|it| it.is_called)))
}

/// For a deoptimization or an invalidation that happens again and again.
pub fn for_repeats(why: &Why) -> Option<String> {
    let advice = match &*why.reason {
        "call_site_retargeted" => "keep a value that often changes in a volatile field, and not in a call site",
        "new_implementation" | "new_subtype" => "load all the implementations before the hot code starts",
        "evicted" => "raise --code-cache",
        "unloaded" => "keep the generated classes and reuse them",
        "trap" | "unseen_branch" | "unseen_receiver" | "unseen_class" | "unseen_null" | "unseen_exception" => {
            "move the cases that come late to methods of their own, or run each of them early"
        }
        "null_pointer"
        | "index_out_of_bounds"
        | "divide_by_zero"
        | "negative_array_size"
        | "class_cast"
        | "array_store" => "test for the case, and do not let it throw",
        _ => return None,
    };
    Some(advice.to_owned())
}
