//! `no-alloc`: a method's tier 2 code makes no object, and neither does anything that it may call.

use std::collections::{HashSet, VecDeque};

use super::{Fault, outlived};
use crate::model::{Call, Instance, MethodId};
use crate::remarks;
use crate::run::Run;

pub(super) fn allocations(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    let mut search = Search { run, faults: Vec::new(), callees: VecDeque::new(), seen: HashSet::new() };
    if run.instances(method).is_empty() && !is_allocation_free(run, method) {
        search.faults.push(Fault::standing(run, method));
    }
    run.instances(method).iter().for_each(|&instance| search.visit_code(instance, &[]));
    while let Some((callee, route)) = search.callees.pop_front() {
        search.visit_callee(callee, &route);
    }
    search.faults
}

fn is_allocation_free(run: &Run<'_>, method: MethodId) -> bool {
    run.model[method].census.as_ref().is_some_and(|census| census.is_allocation_free)
}

struct Search<'r, 'm> {
    run: &'r Run<'m>,
    faults: Vec<Fault>,
    /// Nearest first, each with the calls that lead to it.
    callees: VecDeque<(MethodId, Vec<String>)>,
    seen: HashSet<MethodId>,
}

impl Search<'_, '_> {
    fn report(&mut self, mut fault: Fault, route: &[String]) {
        fault.details.extend(route.iter().rev().cloned());
        self.faults.push(fault);
    }

    fn visit_code(&mut self, instance: Instance<'_>, route: &[String]) {
        let run = self.run;
        if let Some(doubt) = self.doubt_about(instance) {
            self.report(doubt.into(), route);
        }
        for part in instance.subtree() {
            for decision in part.body().decisions.iter().filter(|decision| decision.allocates()) {
                self.report(Fault::within(run, part, remarks::of_decision(run, part, decision)), route);
            }
            part.body().calls.iter().for_each(|call| self.visit_call(part, call, route));
        }
    }

    /// Why the code may not be what the method ran in the end.
    fn doubt_about(&self, instance: Instance<'_>) -> Option<String> {
        let (run, method) = (self.run, instance.body().method);
        if instance.code.dropped.is_some() && !instance.is_inlined() {
            return outlived(run, instance.code);
        }
        instance.code.left_through.contains(&method).then(|| {
            format!("{} was deoptimized out of its last code, and what it did then cannot be known", run.name(method))
        })
    }

    fn visit_call(&mut self, instance: Instance<'_>, call: &Call, route: &[String]) {
        let run = self.run;
        let place = || run.located(instance.place(call.bci, call.line));
        for target in call.targets.iter().filter(|target| target.is_called) {
            // The census leaves out the VM's own adapters, which have no bytecode and may lead anywhere.
            if target.bytecode_bytes == 0 && run.model[target.method].census.is_none() {
                let fault = format!("{}: what {} allocates cannot be known", place(), run.short_name(target.method));
                self.report(fault.into(), route);
            }
            self.follow(target.method, route, || format!("called in {}, {}", place(), remarks::verdict(target)));
        }
        if call.dispatches {
            if run.model.exit.is_some_and(|exit| exit.classes_unloaded > 0) {
                self.report(format!("{}: the call may have gone to an unloaded class", place()).into(), route);
            }
            // Tier 2 code keeps no count of its receivers, so any method of that name may be one.
            for &namesake in run.namesakes(call.declared) {
                self.follow(namesake, route, || format!("may be the target of the virtual call in {}", place()));
            }
        }
    }

    fn follow(&mut self, callee: MethodId, route: &[String], step: impl FnOnce() -> String) {
        if self.run.has_run(callee) && !is_allocation_free(self.run, callee) && self.seen.insert(callee) {
            self.callees.push_back((callee, route.iter().cloned().chain([step()]).collect()));
        }
    }

    fn visit_callee(&mut self, callee: MethodId, route: &[String]) {
        let run = self.run;
        let own = || run.instances(callee).iter().filter(|instance| !instance.is_inlined());
        if !own().any(|instance| instance.code.is_entry()) {
            let doubt =
                format!("what {} allocates cannot be known, since it {}", run.name(callee), run.standing(callee));
            self.report(doubt.into(), route);
        }
        own().for_each(|&instance| self.visit_code(instance, route));
    }
}
