//! The few things that cost a run most, where the JIT's events say why.
//!
//! A finding's share is the part of the samples that fell on it, and is no forecast of what a fix will save.

use std::collections::HashMap;

use crate::model::{Call, Decision, Instance, MethodId, Place};
use crate::remarks::{self, REPEATED, Remark, Tone};
use crate::run::Run;
use crate::times::Times;
use crate::words::{fine_percent, listed};

/// A smaller share of the samples, or fewer of them, may be chance.
const LEAST_SHARE: f64 = 0.003;
const LEAST_SAMPLES: u64 = 3;
/// A callee with no loop and at most this much machine code does little more than be called.
const SHORT_CODE_BYTES: u32 = 400;
/// A call that is inlined for nearly all of its receivers is not to blame for its samples.
const LEAST_REAL_SHARE: f32 = 0.2;
/// Deoptimizations that keep their code cost microseconds each.
const STORM_DEOPTS: u64 = 100;
/// Code that is thrown away this often is a finding even where it costs little.
const SURE_STORM_DROPS: u64 = 10;

pub struct Finding {
    /// `None` if the run has no samples.
    pub share: Option<f64>,
    pub title: &'static str,
    pub place: Place,
    pub text: String,
    pub details: Vec<String>,
    pub advice: Option<String>,
}

impl Finding {
    fn new(title: &'static str, method: MethodId, remark: Remark, share: Option<f64>) -> Self {
        let place = Place { method, bci: remark.bci, line: remark.line };
        Self { share, title, place, text: remark.text, details: remark.details, advice: remark.advice }
    }
}

/// Dearest first. Without samples, only those that are a fault however seldom they run.
pub fn find(run: &Run<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = run.model.ids().filter_map(|id| storm(run, id).or_else(|| stuck(run, id))).collect();
    if let Some(times) = &run.times {
        findings.extend(hot_sites(run, times));
    }
    let weight = |finding: &Finding| (finding.share.unwrap_or(0.0), run.model[finding.place.method].drops.total);
    findings.sort_by(|a, b| {
        let ((share_a, drops_a), (share_b, drops_b)) = (weight(a), weight(b));
        share_b.total_cmp(&share_a).then(drops_b.cmp(&drops_a)).then(a.place.cmp(&b.place))
    });
    findings
}

fn is_significant(times: &Times, count: u64) -> bool {
    count >= LEAST_SAMPLES && times.share(count) >= LEAST_SHARE
}

fn storm(run: &Run<'_>, method: MethodId) -> Option<Finding> {
    let own = run.deopts(method).iter().filter(|site| site.stack.last().is_some_and(|it| it.method == method));
    let deopts: u64 = own.map(|site| site.causes.total).sum();
    // An adapter loses its code along with its callers, and those are the methods that a user knows.
    if run.model[method].is_adapter() || (run.model[method].drops.total < REPEATED && deopts < STORM_DEOPTS) {
        return None;
    }
    let times = run.times.as_ref().map(|times| (times, times.of_method(method).unoptimized));
    if run.model[method].drops.total < SURE_STORM_DROPS
        && times.is_some_and(|(times, count)| !is_significant(times, count))
    {
        return None;
    }
    let sites = remarks::of_deopts(run, method);
    let mut remark = match remarks::of_drops(run, method).filter(|drops| drops.tone == Tone::Cost) {
        Some(drops) => drops,
        None => sites.iter().find(|site| site.advice.is_some()).or(sites.first())?.clone(),
    };
    let site = |site: &Remark| {
        let place = site.inside.unwrap_or(Place { method, bci: site.bci, line: site.line });
        format!("{} {}", run.located(place), site.text)
    };
    let others: Vec<_> = sites.iter().filter(|other| **other != remark).map(site).collect();
    remark.details.extend(others.iter().take(3).cloned());
    remark.details.extend((others.len() > 3).then(|| format!("and {} more; --explain lists them", others.len() - 3)));
    Some(Finding::new("Deoptimization storm", method, remark, times.map(|(times, count)| times.share(count))))
}

fn stuck(run: &Run<'_>, id: MethodId) -> Option<Finding> {
    let method = &run.model[id];
    let advice = match (&method.failure, &method.census) {
        (Some((_, why)), _) if &*why.reason == "too_large" => Some("split it into smaller methods"),
        (Some((_, why)), _) if &*why.reason == "code_cache_full" => Some("raise --code-cache"),
        (Some(_), _) => None,
        (None, Some(census)) if &*census.why.reason == "excluded" => Some("take it out of --dont-compile"),
        (None, _) => return None,
    };
    let times = run.times.as_ref().map(|times| (times, times.of_method(id).unoptimized));
    (run.tier_reached(id) < 2 && times.is_none_or(|(times, count)| is_significant(times, count))).then(|| Finding {
        share: times.map(|(times, count)| times.share(count)),
        title: if times.is_some() { "Hot method not optimized" } else { "Method not optimized" },
        place: Place { method: id, bci: 0, line: method.line },
        text: format!("it {}", run.standing(id)),
        details: Vec::new(),
        advice: advice.map(str::to_owned),
    })
}

/// One instruction, summed over the compiled methods that have it.
struct HotSite {
    title: &'static str,
    /// From the compiled method in which it costs most.
    remark: Remark,
    hosts: Vec<(u64, MethodId)>,
    users: HashMap<Place, u64>,
    collecting: u64,
}

fn hot_sites(run: &Run<'_>, times: &Times) -> Vec<Finding> {
    let mut sites = HashMap::<_, HotSite>::new();
    for (&(host, method, bci), time) in &times.sites {
        let mut instances = run.instances(method).iter().filter(|instance| instance.code.method() == host);
        let Some((title, remark, count)) = instances.find_map(|&instance| cost_at(run, times, instance, bci)) else {
            continue;
        };
        let site = sites.entry((method, bci, title));
        let site = site.or_insert_with(|| HotSite {
            title,
            remark: remark.clone(),
            hosts: Vec::new(),
            users: HashMap::new(),
            collecting: 0,
        });
        if site.hosts.iter().all(|&other| other < (count, host)) {
            site.remark = remark;
        }
        site.hosts.push((count, host));
        time.users.iter().for_each(|(&user, count)| *site.users.entry(user).or_default() += count);
        site.collecting += time.collecting;
    }
    let finding = |((method, ..), mut site): ((MethodId, _, _), HotSite)| {
        let count = site.hosts.iter().map(|(count, _)| count).sum();
        site.hosts.sort_by(|a, b| b.cmp(a));
        let mut users: Vec<_> = site.users.into_iter().collect();
        users.sort_by_key(|&(user, count)| (std::cmp::Reverse(count), user));
        if !users.is_empty() {
            site.remark.details.push(format!("reached from {}", listed(users.iter().map(|it| run.located(it.0)), 2)));
        } else if site.hosts[0].1 != method {
            let hosts = site.hosts.iter().filter(|(_, host)| *host != method).map(|&(_, host)| run.short_name(host));
            site.remark.details.push(format!("in the code compiled for {}", listed(hosts, 2)));
        }
        if site.collecting > 0 {
            let share = fine_percent(times.share(site.collecting));
            site.remark.details.push(format!("{share} of the time goes to the collections that it sets off"));
        }
        is_significant(times, count).then(|| Finding::new(site.title, method, site.remark, Some(times.share(count))))
    };
    sites.into_iter().filter_map(finding).collect()
}

fn cost_at(run: &Run<'_>, times: &Times, instance: Instance<'_>, bci: u16) -> Option<(&'static str, Remark, u64)> {
    let body = instance.body();
    let time_at = |bci| times.sites.get(&(instance.code.method(), body.method, bci));
    let time = time_at(bci)?;
    let in_callees = |counts: &dyn Fn(MethodId) -> bool| -> u64 {
        time.callees.iter().filter(|(callee, _)| counts(**callee)).map(|(_, count)| count).sum()
    };
    if let Some(decision) = body.decisions.iter().find(|decision| decision.bci == bci && decision.allocates()) {
        // An instruction that allocates has a callee only if it is a call of `clone` or the like.
        let making = time.own + time.collecting + in_callees(&|_| true);
        let constructing = constructor_call(run, instance, decision).and_then(|call| time_at(call.bci));
        let count = making + constructing.map_or(0, |time| time.within);
        return Some(("Hot allocation", remarks::of_decision(run, instance, decision), count));
    }
    let call = body.calls.iter().find(|call| call.bci == bci && call.real_share() >= LEAST_REAL_SHARE)?;
    let (title, in_callees) = match &*call.targets[0].why.reason {
        "native" if !call.tests_receiver() => ("Hot native call", in_callees(&|_| true)),
        _ => ("Hot call not inlined", in_callees(&|callee| is_short(run, callee))),
    };
    // The rest of its own time goes to the tests that lead to inlined bodies.
    let own = (time.own as f32 * call.real_share()) as u64;
    Some((title, remarks::of_call(run, instance, call), own + in_callees))
}

fn constructor_call<'m>(run: &Run<'_>, instance: Instance<'m>, allocation: &Decision) -> Option<&'m Call> {
    instance.body().calls.iter().filter(|call| call.bci > allocation.bci).find(|call| {
        let callee = &run.model[call.declared];
        &*callee.name == "<init>" && Some(&callee.class) == allocation.class.as_ref()
    })
}

fn is_short(run: &Run<'_>, id: MethodId) -> bool {
    let method = &run.model[id];
    let has_looped = method.census.as_ref().and_then(|census| census.counts).is_some_and(|(_, loops)| loops > 0);
    !has_looped && method.codes.iter().any(|code| code.is_entry() && code.bytes <= SHORT_CODE_BYTES)
}
