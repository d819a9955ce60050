//! `--expect`: claims about a run that its log must bear out.

mod allocation;

use std::fmt;
use std::str::FromStr;

use rung_events::{MethodPattern, PatternError};

use crate::model::{Call, HOT_FREQUENCY, Instance, MethodId};
use crate::remarks::{self, Remark};
use crate::run::Run;
use crate::styled::{BOLD, PLAIN, RED, Text};
use crate::words::counted;
use crate::{advice, near};

/// How many reasons one expectation prints.
const MOST_FAULTS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Compiled,
    Inlined,
    NoAlloc,
    NoDeopt,
    Vectorized,
}

const KINDS: [(&str, Kind); 5] = [
    ("compiled", Kind::Compiled),
    ("inlined", Kind::Inlined),
    ("no-alloc", Kind::NoAlloc),
    ("no-deopt", Kind::NoDeopt),
    ("vectorized", Kind::Vectorized),
];

/// `KIND:PAT`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    kind: Kind,
    pub pattern: MethodPattern,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpectationError {
    #[error("expected KIND:PAT, where KIND is compiled, inlined, no-alloc, no-deopt or vectorized")]
    Kind,
    #[error("after the kind, {0}")]
    Pattern(#[from] PatternError),
}

impl FromStr for Expectation {
    type Err = ExpectationError;

    fn from_str(text: &str) -> Result<Self, ExpectationError> {
        let (name, pattern) = text.split_once(':').ok_or(ExpectationError::Kind)?;
        let &(_, kind) = KINDS.iter().find(|(known, _)| *known == name.trim()).ok_or(ExpectationError::Kind)?;
        Ok(Self { kind, pattern: pattern.parse()? })
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = KINDS.iter().find(|(_, kind)| *kind == self.kind).expect("every kind has a name");
        write!(f, "{name}:{}", self.pattern)
    }
}

/// One reason why an expectation is not met.
#[derive(PartialEq)]
struct Fault {
    text: String,
    details: Vec<String>,
    advice: Option<String>,
}

impl From<String> for Fault {
    fn from(text: String) -> Self {
        Self { text, details: Vec::new(), advice: None }
    }
}

impl Fault {
    fn at(place: &str, remark: Remark) -> Self {
        Self { text: format!("{place}: {}", remark.text), details: remark.details, advice: remark.advice }
    }

    fn within(run: &Run<'_>, instance: Instance<'_>, remark: Remark) -> Self {
        Self::at(&run.located_in(instance, remark.bci, remark.line), remark)
    }

    fn standing(run: &Run<'_>, method: MethodId) -> Self {
        format!("{} {}", run.name(method), run.standing(method)).into()
    }
}

impl Expectation {
    /// Says whether the expectation is met, and writes the reasons if it is not.
    pub(crate) fn check(&self, run: &Run<'_>, text: &mut Text) -> bool {
        let mut faults = self.faults(run);
        faults.dedup();
        if faults.is_empty() {
            return true;
        }
        text.heading(&[(RED, "unmet"), (PLAIN, " --expect "), (BOLD, &self.to_string())]);
        for fault in faults.iter().take(MOST_FAULTS) {
            text.plain(2, &fault.text);
            fault.details.iter().for_each(|detail| text.plain(4, detail));
            fault.advice.iter().for_each(|advice| text.advice(4, advice));
        }
        if faults.len() > MOST_FAULTS {
            text.plain(2, &format!("and {}", counted((faults.len() - MOST_FAULTS) as u64, "more reason")));
        }
        false
    }

    fn faults(&self, run: &Run<'_>) -> Vec<Fault> {
        let matching = run.matching(&self.pattern);
        if matching.is_empty() {
            return vec![format!("the pattern {}", near::matches_nothing(run, &self.pattern)).into()];
        }
        let claims_absence = matches!(self.kind, Kind::Inlined | Kind::NoAlloc | Kind::NoDeopt);
        if claims_absence && (run.model.exit.is_none() || run.model.skipped_lines > 0) {
            return vec!["it cannot be known from a part of the log".to_owned().into()];
        }
        let check = match self.kind {
            Kind::Inlined => return calls_not_inlined(run, &matching),
            Kind::Compiled => not_compiled,
            Kind::NoAlloc => allocation::allocations,
            Kind::NoDeopt => deoptimizations,
            Kind::Vectorized => loops_not_vectorized,
        };
        let ran: Vec<_> = matching.iter().copied().filter(|&method| run.has_run(method)).collect();
        match ran.is_empty() {
            true => matching.into_iter().map(|method| Fault::standing(run, method)).collect(),
            false => ran.into_iter().flat_map(|method| check(run, method)).collect(),
        }
    }
}

fn not_compiled(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    (run.tier_reached(method) < 2).then(|| Fault::standing(run, method)).into_iter().collect()
}

fn deoptimizations(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    let fault = |remark: Remark| {
        let own = run.located(crate::model::Place { method, bci: remark.bci, line: remark.line });
        let inside = remark.inside.map(|place| format!(", in {}", run.located(place))).unwrap_or_default();
        Fault::at(&(own + &inside), remark)
    };
    remarks::of_deopts(run, method).into_iter().map(fault).collect()
}

/// Its own code must have a loop on vectors, and so must each hot copy of it in a caller that still has a loop.
fn loops_not_vectorized(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    if run.instances(method).is_empty() {
        return vec![Fault::standing(run, method)];
    }
    let (mut has_vectors, mut faults, mut excusable) = (false, Vec::new(), Vec::new());
    for &instance in run.instances(method) {
        let decisions = instance.subtree().flat_map(|part| part.body().decisions.iter().map(move |it| (part, it)));
        let loops: Vec<_> = decisions.filter(|(_, decision)| decision.is_on_vectors()).collect();
        if loops.iter().any(|(_, decision)| decision.is_applied) {
            has_vectors = true;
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

/// One call of the methods must be inlined, and no hot one left.
fn calls_not_inlined(run: &Run<'_>, methods: &[MethodId]) -> Vec<Fault> {
    let (mut is_inlined, mut hot, mut cold) = (false, Vec::new(), Vec::new());
    for &method in methods {
        for &(instance, call) in run.calls_like(method) {
            let mut targets = call.targets.iter().filter(|it| it.method == method || call.declared == method);
            let real_calls: f32 =
                targets.clone().filter(|it| it.body.is_none()).map(|it| call.frequency_of(it)).sum::<f32>()
                    + dispatched_frequency(run, call, method);
            is_inlined |= targets.any(|target| target.body.is_some());
            if real_calls > 0.0 {
                let mut remark = remarks::of_call(run, instance, call);
                remark.advice = remark.advice.or_else(|| advice::for_call(run, instance, call, &call.targets[0]));
                if real_calls >= HOT_FREQUENCY { &mut hot } else { &mut cold }
                    .push(Fault::within(run, instance, remark));
            }
        }
    }
    match (is_inlined || !hot.is_empty(), cold.is_empty()) {
        (true, _) => hot,
        (false, false) => cold,
        (false, true) => {
            let fault = |&method: &MethodId| format!("no tier 2 code has a call of {}", run.name(method)).into();
            methods.iter().map(fault).collect()
        }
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
