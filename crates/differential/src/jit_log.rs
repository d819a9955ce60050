//! What `--jit-log` says of a run: compiles that failed, and how much tier 2 was used.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;

use crate::{Batch, Case, Fault, Finding, Result};

/// Counts over the generated programs' own methods.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub tests: u64,
    /// Tests that tier 2 compiled, whole or from a loop.
    pub optimized_tests: u64,
    pub calls: u64,
    /// A lower bound. It leaves out on-stack replacement, and each test whose last code was thrown away.
    pub optimized_calls: u64,
    pub osr_compiles: u64,
    pub deopts: u64,
    /// Deoptimizations that rebuilt more than one frame.
    pub inlined_deopts: u64,
    /// By reason.
    pub invalidations: BTreeMap<String, u64>,
    /// What the optimizer did or declined to do, and how often.
    pub decisions: BTreeMap<Decision, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decision {
    pub pass: String,
    pub is_declined: bool,
    pub reason: String,
}

impl Coverage {
    pub fn add(&mut self, other: &Self) {
        self.tests += other.tests;
        self.optimized_tests += other.optimized_tests;
        self.calls += other.calls;
        self.optimized_calls += other.optimized_calls;
        self.osr_compiles += other.osr_compiles;
        self.deopts += other.deopts;
        self.inlined_deopts += other.inlined_deopts;
        for (reason, count) in &other.invalidations {
            *self.invalidations.entry(reason.clone()).or_default() += count;
        }
        for (decision, count) in &other.decisions {
            *self.decisions.entry(decision.clone()).or_default() += count;
        }
    }

    pub(crate) fn add_totals(&mut self, cases: &[Case]) {
        for &calls in cases.iter().flat_map(|case| &case.program.calls) {
            self.tests += 1;
            self.calls += u64::from(calls);
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    event: String,
    method: String,
    tier: u8,
    osr: bool,
    lower_tier_calls: u64,
    frames: u32,
    reason: String,
    detail: String,
    pass: String,
    applied: bool,
    inlined: bool,
}

pub fn read(log: &Path, batch: &Batch, findings: &mut Vec<Finding>, coverage: &mut Coverage) -> Result<()> {
    let cases: HashMap<&str, usize> = batch.cases.iter().map(|case| case.package.as_str()).zip(0..).collect();
    // For each test that reached tier 2, the calls that are known to have run there.
    let mut optimized: HashMap<String, u64> = HashMap::new();
    for text in BufReader::new(File::open(log)?).split(b'\n') {
        let text = text?;
        // The last line is cut short if the VM died.
        let Ok(line) = serde_json::from_slice::<Line>(&text) else { continue };
        let case = line.method.split_once('.').and_then(|(package, _)| cases.get(package).copied());
        // Tier 2 leaves methods with `jsr` alone by design.
        if line.event == "compile_failed" && line.reason != "subroutines" {
            findings.push(Finding { case, fault: Fault::CompileFailed { method: line.method, detail: line.detail } });
            continue;
        }
        let Some(case) = case else { continue };
        let test = line.method.split_once(".Main::t").and_then(|(_, index)| index.parse::<usize>().ok());
        let all_calls = test.map(|test| u64::from(batch.cases[case].program.calls[test]));
        match line.event.as_str() {
            "compile" if line.tier == 2 => {
                coverage.osr_compiles += u64::from(line.osr);
                if let Some(all_calls) = all_calls {
                    let calls = optimized.entry(line.method).or_default();
                    *calls = if line.osr { *calls } else { all_calls.saturating_sub(line.lower_tier_calls) };
                }
            }
            "optimize" | "inline" => {
                let pass = if line.event == "inline" { line.event } else { line.pass };
                let decision = Decision { pass, is_declined: !(line.applied || line.inlined), reason: line.reason };
                *coverage.decisions.entry(decision).or_default() += 1;
            }
            "deopt" => {
                coverage.deopts += 1;
                coverage.inlined_deopts += u64::from(line.frames > 1);
            }
            "invalidate" => {
                *coverage.invalidations.entry(line.reason).or_default() += 1;
                if let Some(calls) = optimized.get_mut(&line.method).filter(|_| !line.osr) {
                    *calls = 0;
                }
            }
            _ => {}
        }
    }
    coverage.optimized_tests += optimized.len() as u64;
    coverage.optimized_calls += optimized.values().sum::<u64>();
    Ok(())
}
