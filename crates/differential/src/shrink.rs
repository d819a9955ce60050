//! Makes a failing program smaller. Each round tries many cuts, in one batch.

use std::time::Instant;

use rung_generator::{Cut, Program};

use crate::{Batch, Case, Fault, Mode, Result, Runner};

const CUTS_PER_ROUND: usize = 24;

impl Runner {
    /// Returns the smallest program found by the deadline that still fails alike, or `None` if this one does not fail
    /// when it runs alone.
    pub fn shrink(&self, program: &Program, mode: &Mode, fault: &Fault, deadline: Instant) -> Result<Option<Program>> {
        let still_fail = |programs: &[Program]| -> Result<Vec<bool>> {
            let case =
                |(index, program): (usize, &Program)| Case { package: format!("s{index}"), program: program.clone() };
            let batch = Batch::prepare(&self.jdk, programs.iter().enumerate().map(case).collect())?;
            let (findings, _) = self.check(&batch, mode, &[])?;
            let fails = |index| findings.iter().any(|it| it.case == Some(index) && it.fault.resembles(fault));
            Ok((0..programs.len()).map(fails).collect())
        };
        match still_fail(std::slice::from_ref(program))?[..] {
            [true] => smallest(program.clone(), deadline, still_fail).map(Some),
            _ => Ok(None),
        }
    }
}

fn smallest(
    mut best: Program,
    deadline: Instant,
    still_fail: impl Fn(&[Program]) -> Result<Vec<bool>>,
) -> Result<Program> {
    // Cuts come largest first, and those that failed to help mostly stay at the front.
    let (mut skipped, mut has_shrunk) = (0, false);
    while Instant::now() < deadline {
        let cuts: Vec<Cut> = best.cuts().into_iter().skip(skipped).take(CUTS_PER_ROUND).collect();
        if cuts.is_empty() {
            if !std::mem::take(&mut has_shrunk) {
                break;
            }
            skipped = 0;
            continue;
        }
        let singly: Vec<Program> = cuts.chunks(1).map(|cut| best.cut(cut)).collect();
        let helpful: Vec<Cut> = cuts.into_iter().zip(still_fail(&singly)?).filter(|it| it.1).map(|it| it.0).collect();
        skipped += singly.len() - helpful.len();
        if helpful.is_empty() {
            continue;
        }
        // Cuts that keep the fault one by one mostly keep it together.
        let counts = std::iter::successors(Some(helpful.len()), |&count| Some(count * 2 / 3)).take_while(|&it| it > 1);
        let together: Vec<Program> = counts.map(|count| best.cut(&helpful[..count])).collect();
        let winner = if together.is_empty() { None } else { still_fail(&together)?.iter().position(|&fails| fails) };
        best = winner.map_or_else(|| best.cut(&helpful[..1]), |winner| together[winner].clone());
        has_shrunk = true;
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn shrinking_keeps_what_the_fault_needs_and_little_else() {
        let program = Program::generate(3);
        let shuffles = |program: &Program| program.source("p").matches("swap").count();
        let still_fail = |programs: &[Program]| Ok(programs.iter().map(|it| shuffles(it) > 0).collect());
        let small = smallest(program.clone(), Instant::now() + Duration::from_secs(600), still_fail).unwrap();
        assert!(shuffles(&small) > 0 && shuffles(&small) < shuffles(&program));
        assert!(small.size() < program.size() / 3, "{} of {}", small.size(), program.size());
    }
}
