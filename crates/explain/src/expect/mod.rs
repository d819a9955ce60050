//! `--expect`: claims about a run that its log must bear out.

mod allocation;
mod inlining;
mod vectors;

use std::fmt;
use std::str::FromStr;

use rung_events::{MethodPattern, PatternError};

use crate::model::{Code, Instance, MethodId, Place};
use crate::near;
use crate::remarks::{self, Remark};
use crate::run::Run;
use crate::styled::{BOLD, PLAIN, RED, Text};
use crate::words::counted;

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
            return vec![format!("the pattern {}", near::matches_no_method(run, &self.pattern)).into()];
        }
        let claims_absence = matches!(self.kind, Kind::Inlined | Kind::NoAlloc | Kind::NoDeopt);
        if claims_absence && run.model.is_partial() {
            return vec!["it cannot be known from a part of the log".to_owned().into()];
        }
        let check = match self.kind {
            Kind::Inlined => inlining::calls_not_inlined,
            Kind::Compiled => not_compiled,
            Kind::NoAlloc => allocation::allocations,
            Kind::NoDeopt => deoptimizations,
            Kind::Vectorized => vectors::loops_not_vectorized,
        };
        // An abstract method never runs, but calls name it.
        let is_named = |method| run.calls_like(method).iter().any(|(_, call)| call.declared == method);
        let counts = |&method: &MethodId| run.has_run(method) || (self.kind == Kind::Inlined && is_named(method));
        let ran: Vec<_> = matching.iter().copied().filter(counts).collect();
        match ran.is_empty() {
            true => matching.into_iter().map(|method| Fault::standing(run, method)).collect(),
            false => ran.into_iter().flat_map(|method| check(run, method)).collect(),
        }
    }
}

/// If the code was thrown away and its method then ran without it, the words for that.
fn outlived(run: &Run<'_>, code: &Code) -> Option<String> {
    let (why, method) = (code.dropped.as_ref()?, code.method());
    let ran_on = run.model[method].census.as_ref().is_none_or(|census| census.ran_since_drop);
    ran_on.then(|| format!("{} ran on in the lower tiers after its code was dropped: {}", run.name(method), why.detail))
}

fn not_compiled(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    (run.tier_reached(method) < 2).then(|| Fault::standing(run, method)).into_iter().collect()
}

fn deoptimizations(run: &Run<'_>, method: MethodId) -> Vec<Fault> {
    let fault = |remark: Remark| {
        let own = run.located(Place { method, bci: remark.bci, line: remark.line });
        let inside = remark.inside.map(|place| format!(", in {}", run.located(place))).unwrap_or_default();
        Fault::at(&(own + &inside), remark)
    };
    remarks::of_deopts(run, method).into_iter().map(fault).collect()
}
