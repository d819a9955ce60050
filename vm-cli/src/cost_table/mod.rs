//! `--cost-table`: what common operations cost on this machine, in each tier.
//!
//! The executable holds the sources of the costs suite. It compiles them with the JDK's compiler, and runs each case
//! in a process of its own, so that no case sees another's profiles.

mod progress;
mod suite;

use std::path::Path;
use std::process::{Command, Stdio};

use rung_java_home::Jdk;

use self::progress::Progress;
use self::suite::Case;
use crate::args::Flags;
use crate::error::{Error, Result};

/// For each case and tier; half of it is warm-up.
const MILLISECONDS: &str = "200";
const COLUMN_WIDTH: usize = 10;

pub fn print(jdk: &Jdk, flags: &Flags) -> Result<()> {
    let cases = suite::choose(&flags.cost_only)?;
    let tiers = 0..=flags.tier_stop;
    let mut progress = Progress::new(1 + cases.len() * tiers.len());
    let folder = tempfile::tempdir().and_then(|folder| Ok((suite::write_sources(folder.path())?, folder)));
    let (sources, folder) = folder.map_err(|error| {
        Error::new(format!("cannot write the cost table's programs: {error}"), "Set TMPDIR to a writable folder.")
    })?;
    let classes = folder.path();

    progress.start_step("compiling the programs");
    let mut javac = rung(jdk, flags)?;
    output_of(javac.args(["--tool", "javac", "-d"]).arg(classes).args(sources)).map_err(|why| {
        Error::new(format!("cannot compile the cost table's programs: {why}"), "It needs a full JDK, with javac.")
    })?;

    let width = cases.iter().map(|case| case.description.len()).max().unwrap_or(0);
    let headings: String = tiers.clone().map(|tier| format!("{:>COLUMN_WIDTH$}", format!("tier {tier}"))).collect();
    let mut text = "Nanoseconds for one operation, its share of a loop included.\n".to_owned();
    for group in cases.chunk_by(|a, b| a.class() == b.class()) {
        text += &format!("\n  {:width$}{headings}\n", group[0].class());
        for case in group {
            text += &format!("  {:width$}", case.description);
            for tier in tiers.clone() {
                progress.start_step(&format!("{}, tier {tier}", case.name()));
                text += &format!("{:>COLUMN_WIDTH$}", nanoseconds(measure(jdk, flags, classes, case, tier)?));
            }
            progress.hide();
            if !crate::print_result(&(std::mem::take(&mut text) + "\n"))? {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// This executable, deaf to the options in the environment.
fn rung(jdk: &Jdk, flags: &Flags) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().map_err(Error::from_cause)?);
    command.env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVA_OPTIONS").stdin(Stdio::null());
    command.arg("--java-home").arg(&jdk.home).args(flags.baseline_cpu.then_some("--baseline-cpu"));
    command.args(flags.disable_pass.iter().map(|pass| format!("--disable-pass={pass}")));
    Ok(command)
}

/// In picoseconds.
fn measure(jdk: &Jdk, flags: &Flags, classes: &Path, case: &Case, tier: u8) -> Result<u64> {
    let mut command = rung(jdk, flags)?;
    // Waiting for each compile makes sure that the tier has been reached when the warm-up ends.
    command.args(["--sync-compile", "--tier-stop", &tier.to_string(), "--dont-inline", "*::outOfLine*,*::runOnce"]);
    command.arg("-cp").arg(classes).args(["harness.Main", MILLISECONDS, &format!("costs.{}", case.class())]);
    let time = output_of(command.args(&case.words[1..])).and_then(|output| {
        output.lines().last().and_then(|line| line.parse().ok()).ok_or_else(|| format!("it printed '{output}'"))
    });
    time.map_err(|why| Error::from_cause(format!("cannot measure {} in tier {tier}: {why}", case.name())))
}

fn output_of(command: &mut Command) -> std::result::Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(String::from_utf8_lossy(&output.stderr).lines().next().map_or(output.status.to_string(), str::to_owned))
}

/// To two or three digits.
fn nanoseconds(picoseconds: u64) -> String {
    let decimals = 4usize.saturating_sub(picoseconds.max(100).ilog10() as usize).min(2);
    format!("{:.decimals$}", picoseconds as f64 / 1000.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_have_few_digits() {
        assert_eq!([40, 312, 2_340, 23_400, 1_234_000].map(super::nanoseconds), ["0.04", "0.31", "2.3", "23", "1234"]);
    }
}
