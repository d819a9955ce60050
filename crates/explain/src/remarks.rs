//! What there is to say about each line of a method. `--explain` and `--report` show the same remarks.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::advice;
use crate::model::{Call, Decision, HOT_FREQUENCY, Instance, MethodId, Place, Tally, Target};
use crate::run::{Run, line_or_bci};
use crate::words::{counted, grouped, percent, times, without_address};

/// From this many on, deoptimizations or invalidations are a pattern and not a surprise.
pub const REPEATED: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Gain,
    Note,
    Cost,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remark {
    pub line: Option<u16>,
    pub bci: u16,
    /// Where it really is, if that is in a method that this line has inlined.
    pub inside: Option<Place>,
    pub tone: Tone,
    pub text: String,
    pub details: Vec<String>,
    pub advice: Option<String>,
}

/// All about the body's own instructions, and what matters most in the bodies that are inlined in it.
pub fn of_instance(run: &Run<'_>, instance: Instance<'_>) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for part in instance.subtree() {
        let through = part.callers().find(|(outer, _)| outer.index == instance.index).map(|(_, call)| call);
        let calls = part.body().calls.iter().map(|call| of_call(run, part, call));
        let decisions = part.body().decisions.iter().filter(|decision| through.is_none() || matters(decision));
        let remarks_of_part = calls
            .filter(|remark| through.is_none() || remark.tone == Tone::Cost)
            .chain(decisions.map(|decision| of_decision(run, part, decision)));
        remarks.extend(remarks_of_part.map(|remark| match through {
            Some(call) => {
                let inside = Some(part.place(remark.bci, remark.line));
                Remark { line: call.line, bci: call.bci, inside, ..remark }
            }
            None => remark,
        }));
    }
    in_source_order(remarks)
}

/// Says a thing once for each line, however many instructions it holds for.
pub fn in_source_order(mut remarks: Vec<Remark>) -> Vec<Remark> {
    remarks.sort_by_key(|remark| (remark.line, remark.bci));
    let mut seen = HashSet::new();
    let spot = |line: Option<u16>, bci| line.ok_or(bci);
    remarks.retain(|remark| {
        let inside = remark.inside.map(|place| (place.method, spot(place.line, place.bci)));
        seen.insert((spot(remark.line, remark.bci), inside, remark.tone, remark.text.clone(), remark.details.clone()))
    });
    remarks
}

fn matters(decision: &Decision) -> bool {
    decision.class.is_some() || decision.allocates() || (decision.is_on_vectors() && decision.is_applied)
}

pub fn of_call(run: &Run<'_>, instance: Instance<'_>, call: &Call) -> Remark {
    let costly = call.targets.iter().find(|target| tone_of_target(call, target) == Tone::Cost);
    let mut advice = costly.and_then(|target| advice::for_call(run, instance, call, target));
    let dispatches_often =
        call.tests_receiver() && call.dispatches && call.frequency * call.untested_share() >= HOT_FREQUENCY;
    let tone = match call.targets.iter().all(|target| target.body.is_some()) {
        _ if costly.is_some() || dispatches_often => Tone::Cost,
        true => Tone::Gain,
        false => Tone::Note,
    };
    let (text, details) = match &call.targets[..] {
        [target] if !call.tests_receiver() => {
            let how = match &*call.binding {
                "class_hierarchy" if target.method != call.declared => {
                    format!(" (the only {} loaded)", run.short_name(call.declared))
                }
                _ => String::new(),
            };
            let receivers = receivers(call).filter(|_| call.dispatches).collect();
            (format!("{} {}{how}", run.short_name(target.method), verdict(target)), receivers)
        }
        [target] if call.others_trap => {
            let guess = "another class would deoptimize";
            (format!("{} {} ({guess})", run.short_name(target.method), verdict(target)), Vec::new())
        }
        targets => {
            let arm = |target: &Target| {
                let share = percent(target.share.unwrap_or(1.0).into());
                format!("{share}  {} {}", run.short_name(target.method), verdict(target))
            };
            let mut arms: Vec<_> = targets.iter().map(arm).collect();
            if call.dispatches {
                arms.push(format!("{}  others make a virtual call", percent(call.untested_share().max(1e-6).into())));
            }
            advice = advice.or_else(|| advice::for_receivers(run, instance, call).filter(|_| dispatches_often));
            let more = if call.other_receivers > 0 { "over " } else { "" };
            let seen = counted(call.receivers.len().max(targets.len()) as u64, "receiver");
            let others = if call.others_trap { "; another would deoptimize" } else { "" };
            (format!("{} has {more}{seen}{others}", run.short_name(call.declared)), arms)
        }
    };
    Remark { line: call.line, bci: call.bci, inside: None, tone, text, details, advice }
}

pub fn tone_of_target(call: &Call, target: &Target) -> Tone {
    match target.body {
        Some(_) => Tone::Gain,
        None if call.frequency_of(target) < HOT_FREQUENCY || &*target.why.reason == "never_run" => Tone::Note,
        None => Tone::Cost,
    }
}

pub fn verdict(target: &Target) -> String {
    format!("{}: {}", if target.body.is_some() { "inlined" } else { "not inlined" }, target.why.detail)
}

fn receivers(call: &Call) -> impl Iterator<Item = String> {
    let named = call.receivers.iter().map(|receiver| (receiver.count, without_address(&receiver.class)));
    let others = (call.other_receivers > 0).then_some((call.other_receivers, "other classes"));
    let total = call.profiled_calls().max(1.0);
    named.chain(others).map(move |(count, class)| format!("{}  {class}", percent(count as f64 / total)))
}

pub fn of_decision(run: &Run<'_>, instance: Instance<'_>, decision: &Decision) -> Remark {
    let is_loss = decision.allocates() || decision.is_on_vectors() || &*decision.pass == "hoist-range-checks";
    let is_ordinary_loop = matches!(&*decision.why.reason, "few_trips" | "no_result" | "uses_objects" | "has_call");
    let tone = match decision.is_applied {
        true => Tone::Gain,
        false if is_loss && !is_ordinary_loop => Tone::Cost,
        false => Tone::Note,
    };
    let advice = (tone == Tone::Cost).then(|| advice::for_decision(run, instance, decision)).flatten();
    let obstacle = match decision.obstacle {
        Some(place) if place.method != instance.body().method => format!(", in {}", run.located(place)),
        Some(place) if place.line.ok_or(place.bci) != decision.line.ok_or(decision.bci) => {
            format!(", at {}", line_or_bci(place.line, place.bci))
        }
        _ => String::new(),
    };
    let text = format!("{}{obstacle}", decision.why.detail);
    Remark { line: decision.line, bci: decision.bci, inside: None, tone, text, details: Vec::new(), advice }
}

/// One for each line and reason, summed over all the compiles that had the method in them.
pub fn of_deopts(run: &Run<'_>, method: MethodId) -> Vec<Remark> {
    let mut sums = BTreeMap::new();
    for site in run.deopts(method) {
        let Some(&own) = site.stack.iter().find(|place| place.method == method) else { continue };
        let key = ([own, site.stack[0]].map(|place| (place.method, place.line.ok_or(place.bci))), &site.why);
        let (_, sum) = sums.entry(key).or_insert_with(|| ([own, site.stack[0]], Tally::<&str>::default()));
        site.causes.values.iter().for_each(|(cause, count)| sum.add(Some(cause), *count));
        sum.add(None, site.causes.unlisted());
    }
    let remarks = sums.into_iter().map(|((_, why), ([own, innermost], causes))| {
        let mut text = format!("deoptimized {}: {}", times(causes.total), why.detail);
        let mut details = Vec::new();
        match causes.values[..] {
            [] => {}
            [(only, count)] if count == causes.total => text += &format!(": {}", without_address(only)),
            ref values => {
                let others = (causes.unlisted() > 0).then_some(("others", causes.unlisted()));
                let line = |(cause, count)| format!("{:>4}  {}", grouped(count), without_address(cause));
                details.extend(values.iter().copied().chain(others).map(line));
            }
        }
        let advice = (causes.total >= REPEATED).then(|| advice::for_repeats(why)).flatten();
        let inside = (innermost != own).then_some(innermost);
        Remark { line: own.line, bci: own.bci, inside, tone: Tone::Cost, text, details, advice }
    });
    remarks.collect()
}

/// How often and why the method's tier 2 code was thrown away, unless its deoptimizations say as much.
pub fn of_drops(run: &Run<'_>, method: MethodId) -> Option<Remark> {
    let drops = &run.model[method].drops;
    let is_repeated = drops.total >= REPEATED;
    let commonest =
        drops.commonest().filter(|_| is_repeated || drops.values.iter().any(|(why, _)| &*why.reason != "trap"))?;
    let mut text = format!("its tier 2 code was thrown away {}", times(drops.total));
    let mut details = Vec::new();
    match drops.values.len() {
        1 => text += &format!(": {}", commonest.detail),
        _ => details.extend(drops.values.iter().map(|(why, count)| format!("{:>4}  {}", grouped(*count), why.detail))),
    }
    let advice = is_repeated.then(|| advice::for_repeats(commonest)).flatten();
    let tone = if is_repeated { Tone::Cost } else { Tone::Note };
    Some(Remark { line: run.model[method].line, bci: 0, inside: None, tone, text, details, advice })
}
