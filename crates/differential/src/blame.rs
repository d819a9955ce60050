//! Finds the method and the pass that a fault needs, by switching each off in turn.

use std::fmt;
use std::process::Command;

use crate::{Batch, Case, Fault, Mode, Result, Runner};

/// Each list holds what the fault does not show without.
#[derive(Debug, Default)]
pub struct Blame {
    /// The lowest tier that shows it.
    pub tier: u8,
    pub methods: Vec<String>,
    pub needs_inlining: bool,
    pub passes: Vec<String>,
}

impl Runner {
    pub fn blame(&self, case: &Case, mode: &Mode, fault: &Fault) -> Result<Blame> {
        let batch = Batch::prepare(&self.jdk, vec![case.clone()])?;
        let is_cured_by = |flag: &str, value: &str| -> Result<bool> {
            let (findings, _) = self.check(&batch, mode, &[flag.to_owned(), value.to_owned()])?;
            Ok(!findings.iter().any(|finding| finding.fault.resembles(fault)))
        };
        let cures = |flag: &str, values: Vec<String>| -> Result<Vec<String>> {
            let keep = |value: String| is_cured_by(flag, &value).map(|is_cured| is_cured.then_some(value)).transpose();
            values.into_iter().filter_map(keep).collect()
        };
        let mut blame = Blame::default();
        while blame.tier < 2 && is_cured_by("--tier-stop", &blame.tier.to_string())? {
            blame.tier += 1;
        }
        if blame.tier > 0 {
            let patterns = case.program.methods().into_iter().map(|name| format!("{}.Main*::{name}", case.package));
            blame.methods = cures("--dont-compile", patterns.collect())?;
        }
        if blame.tier == 2 {
            blame.needs_inlining = is_cured_by("--inline-threshold", "0")?;
            let passes = Command::new(&self.vm).arg("--list-passes").output()?.stdout;
            blame.passes = cures("--disable-pass", String::from_utf8(passes)?.lines().map(str::to_owned).collect())?;
        }
        Ok(blame)
    }
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "It shows from tier {} on.", self.tier)?;
        if !self.methods.is_empty() {
            write!(f, "\nIt goes away with --dont-compile for any of: {}", self.methods.join(" "))?;
        }
        if self.needs_inlining {
            write!(f, "\nIt goes away with --inline-threshold 0.")?;
        }
        match (self.tier, &self.passes[..]) {
            (2, []) => write!(f, "\nNo one pass causes it: suspect the builder, the back end or deoptimization."),
            (2, passes) => write!(f, "\nIt goes away with --disable-pass for any of: {}", passes.join(" ")),
            _ => Ok(()),
        }
    }
}
