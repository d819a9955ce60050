//! A finished model, indexed for the questions that users ask.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rung_events::MethodPattern;

use crate::model::{Call, Code, DeoptSite, Instance, MethodId, Model, Place};
use crate::times::Times;
use crate::words::{counted, grouped, listed, times, without_address};

pub struct Run<'m> {
    pub model: &'m Model,
    /// `None` if the run has no samples.
    pub times: Option<Times>,
    /// The method's own codes first, and then its bodies in other methods' codes, hottest first.
    instances: HashMap<MethodId, Vec<Instance<'m>>>,
    /// By the name and descriptor of the method that they call.
    calls: HashMap<(&'m str, &'m str), Vec<(Instance<'m>, &'m Call)>>,
    namesakes: HashMap<(&'m str, &'m str), Vec<MethodId>>,
    deopts: HashMap<MethodId, Vec<&'m DeoptSite>>,
}

impl<'m> Run<'m> {
    pub fn new(model: &'m Model) -> Self {
        let (instances, calls, namesakes, deopts) = Default::default();
        let mut run = Self { model, times: Times::of(model), instances, calls, namesakes, deopts };
        for id in model.ids() {
            run.namesakes.entry(run.signature(id)).or_default().push(id);
        }
        let codes = model.ids().flat_map(|id| model[id].final_codes());
        let mut instances: Vec<_> = codes.flat_map(|code| Instance::root(code).subtree()).collect();
        instances.sort_by_cached_key(|&instance| (instance.is_inlined(), Reverse(run.heat(instance))));
        for instance in instances {
            run.instances.entry(instance.body().method).or_default().push(instance);
            for call in &instance.body().calls {
                run.calls.entry(run.signature(call.declared)).or_default().push((instance, call));
            }
        }
        let mut sites: Vec<_> = model.deopt_sites().collect();
        sites.sort_by_key(|site| (Reverse(site.causes.total), &site.stack, &site.why));
        for site in sites {
            for place in &site.stack {
                let known = run.deopts.entry(place.method).or_default();
                known.extend(known.last().is_none_or(|last| !std::ptr::eq(*last, site)).then_some(site));
            }
        }
        run
    }

    fn signature(&self, method: MethodId) -> (&'m str, &'m str) {
        let method = &self.model[method];
        (&method.name, &method.descriptor)
    }

    /// In the order of their classes' source files.
    pub fn matching(&self, pattern: &MethodPattern) -> Vec<MethodId> {
        let mut methods: Vec<_> = self.model.ids().filter(|&id| self.model[id].matches(pattern)).collect();
        methods.sort_by_key(|&id| (&self.model[id].class, self.model[id].line, self.signature(id)));
        methods
    }

    pub fn instances(&self, method: MethodId) -> &[Instance<'m>] {
        self.instances.get(&method).map_or(&[], Vec::as_slice)
    }

    /// The calls in tier 2 code that name the method, or one that it may override.
    pub fn calls_like(&self, method: MethodId) -> &[(Instance<'m>, &'m Call)] {
        self.calls.get(&self.signature(method)).map_or(&[], Vec::as_slice)
    }

    /// The methods that a virtual call of this one could reach, and more.
    pub fn namesakes(&self, method: MethodId) -> &[MethodId] {
        &self.namesakes[&self.signature(method)]
    }

    /// Those in the method and in what is inlined in it, commonest first.
    pub fn deopts(&self, method: MethodId) -> &[&'m DeoptSite] {
        self.deopts.get(&method).map_or(&[], Vec::as_slice)
    }

    /// How often a body ran while the method that was compiled with it was profiled.
    pub fn counted_runs(&self, instance: Instance<'_>) -> f64 {
        instance.code.lower_tier_calls.max(1) as f64 * f64::from(instance.body().frequency)
    }

    /// Its samples, and for where those say nothing, its counted runs.
    pub fn heat(&self, instance: Instance<'_>) -> (u64, u64) {
        let key = (instance.code.method(), instance.body().method);
        let samples = self.times.as_ref().and_then(|times| times.bodies.get(&key).copied());
        (samples.unwrap_or(0), self.counted_runs(instance) as u64)
    }

    /// The one with most samples, or else the method's own code.
    pub fn hottest_instance(&self, method: MethodId) -> Option<Instance<'m>> {
        let rank = |it: &Instance<'_>| (self.heat(*it).0, !it.is_inlined(), it.code.is_entry(), self.heat(*it).1);
        self.instances(method).iter().copied().max_by_key(rank)
    }

    pub fn has_run(&self, method: MethodId) -> bool {
        let known = &self.model[method];
        let is_counted = known.census.as_ref().is_some_and(|it| !matches!(&*it.why.reason, "never_ran" | "abstract"));
        is_counted || self.tier_reached(method) > 0 || known.failure.is_some()
    }

    /// Code that is inlined into tier 2 code has reached that tier.
    pub fn tier_reached(&self, method: MethodId) -> u8 {
        if self.instances(method).is_empty() { self.model[method].has_reached_tier1.into() } else { 2 }
    }

    /// `pkg.Class::name`, and its place if another method has that name.
    pub fn name(&self, id: MethodId) -> String {
        if self.model.is_overloaded(id) { self.name_and_place(id) } else { self.short_name(id) }
    }

    /// Without a line, overloads are told apart by their descriptors.
    pub fn name_and_place(&self, method: MethodId) -> String {
        match self.model[method].line {
            line @ Some(_) => self.located(Place { method, bci: 0, line }),
            None if self.model.is_overloaded(method) => self.short_name(method) + &self.model[method].descriptor,
            None => self.short_name(method),
        }
    }

    pub fn short_name(&self, id: MethodId) -> String {
        format!("{}::{}", without_address(&self.model[id].class), self.model[id].name)
    }

    /// `Shapes::total (Shapes.java:21)`; without line numbers, `Shapes::total (bci 7)`.
    pub fn located(&self, place: Place) -> String {
        let name = self.short_name(place.method);
        match (self.model.file_of(place.method), place.line) {
            (Some(file), Some(line)) => format!("{name} ({file}:{line})"),
            (_, line) => format!("{name} ({})", line_or_bci(line, place.bci)),
        }
    }

    /// The line of the compiled method that leads to the place, and the place if that is in another method.
    pub fn located_in(&self, instance: Instance<'_>, bci: u16, line: Option<u16>) -> String {
        let place = self.located(instance.place(bci, line));
        match instance.callers().last() {
            Some((root, call)) => format!("{}, in {place}", self.located(root.place(call.bci, call.line))),
            None => place,
        }
    }

    /// The compiled methods that the method is inlined in, hottest first.
    pub fn hosts(&self, method: MethodId) -> Vec<MethodId> {
        let mut seen = HashSet::from([method]);
        let hosts = self.instances(method).iter().map(|instance| instance.code.method());
        hosts.filter(|&host| seen.insert(host)).collect()
    }

    /// Which tier the method reached, and why no higher one.
    pub fn standing(&self, id: MethodId) -> String {
        let method = &self.model[id];
        if method.codes.iter().any(|code| code.is_entry()) {
            return match method.tier2_compiles {
                1 => "reached tier 2".to_owned(),
                compiles => format!("reached tier 2, and was compiled for it {}", times(compiles)),
            };
        }
        let why = match (&method.failure, &method.census) {
            (Some((tier, why)), _) => format!("it could not be compiled for tier {tier}: {}", why.detail),
            (None, Some(census)) => match census.counts {
                Some((calls, loops)) if matches!(&*census.why.reason, "too_cold" | "queued") => {
                    format!("{}, and {}", counts(calls, loops), census.why.detail)
                }
                _ => census.why.detail.to_string(),
            },
            (None, None) if !self.model.is_partial() && !self.has_run(id) => "it never ran".to_owned(),
            (None, None) => "the log does not say why".to_owned(),
        };
        let hosts = self.hosts(id).into_iter().map(|host| self.short_name(host));
        match self.tier_reached(id) {
            2 if method.codes.iter().any(|code| code.osr_bci.is_some()) => {
                "reached tier 2 in the middle of a loop, and never as a whole".to_owned()
            }
            2 if !method.codes.is_empty() => "reached tier 2 only in copies made for some callers".to_owned(),
            2 => format!("reached tier 2 only as part of {}", listed(hosts, 3)),
            1 => format!("stayed in tier 1: {why}"),
            _ => format!("was never compiled: {why}"),
        }
    }

    /// What the code is for, how large it is and whether it is still in use.
    pub fn describe(&self, code: &Code) -> String {
        let what = match (code.osr_bci, code.copy_for) {
            (Some(bci), _) => format!("tier 2 code for the loop at {}", line_or_bci(code.line, bci)),
            (None, Some(call)) => format!("a copy of its tier 2 code for the call in {}", self.located(call)),
            (None, None) => "its tier 2 code".to_owned(),
        };
        let fate = code.dropped.as_ref().map(|why| format!(", later thrown away: {}", why.detail));
        format!("{what}, {} bytes{}", grouped(code.bytes.into()), fate.unwrap_or_default())
    }
}

pub fn line_or_bci(line: Option<u16>, bci: u16) -> String {
    line.map_or_else(|| format!("bci {bci}"), |line| format!("line {line}"))
}

fn counts(calls: u64, loops: u64) -> String {
    let trips = if loops > 0 { format!(" and {}", counted(loops, "loop trip")) } else { String::new() };
    format!("tiers 0 and 1 counted {}{trips}", counted(calls, "call"))
}
