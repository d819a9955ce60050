//! One JVM that runs the programs of a batch in turn.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rung_generator::DRIVER_CLASS;

use crate::{Case, Fault, Result};

/// How much of a crashed VM's last words is kept.
const STDERR_LINES: usize = 20;

pub enum Outcome {
    Printed(String),
    Failed(Fault),
}

/// Gives an outcome for each of the cases, up to the first that crashes or hangs.
pub fn run(jvm: &mut Command, folder: &Path, cases: &[Case], patience: Duration) -> Result<Vec<Outcome>> {
    jvm.arg("-cp").arg(folder).arg(DRIVER_CLASS).args(cases.iter().map(|case| &case.package));
    watch(jvm.current_dir(folder), cases.len(), patience)
}

fn watch(command: &mut Command, programs: usize, patience: Duration) -> Result<Vec<Outcome>> {
    let stderr = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(stderr.reopen()?);
    let mut child =
        command.spawn().map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    let stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
    let (sender, reports) = mpsc::channel();
    std::thread::spawn(move || {
        let mut report = String::new();
        for line in stdout.split(b'\n').map_while(std::io::Result::ok) {
            match line.starts_with(b"end ") {
                true => _ = sender.send(std::mem::take(&mut report)),
                false => report.extend([&*String::from_utf8_lossy(&line), "\n"]),
            }
        }
    });
    let mut outcomes = Vec::new();
    let fault = loop {
        match reports.recv_timeout(patience) {
            Ok(report) => outcomes.push(Outcome::Printed(report)),
            Err(RecvTimeoutError::Timeout) => {
                child.kill()?;
                child.wait()?;
                break Fault::Timeout;
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status = child.wait()?;
                if status.success() && outcomes.len() == programs {
                    return Ok(outcomes);
                }
                let text = String::from_utf8_lossy(&std::fs::read(stderr.path())?).into_owned();
                let lines: Vec<_> = text.lines().collect();
                let stderr = lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n");
                break Fault::Crash { status: status.to_string(), stderr };
            }
        }
    };
    // A VM that fails on its way out has failed the last program.
    outcomes.truncate(programs.saturating_sub(1));
    outcomes.push(Outcome::Failed(fault));
    Ok(outcomes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(script: &str, patience: Duration) -> Vec<String> {
        let describe = |outcome| match outcome {
            Outcome::Printed(text) => text,
            Outcome::Failed(fault) => fault.to_string(),
        };
        watch(Command::new("sh").args(["-c", script]), 2, patience).unwrap().into_iter().map(describe).collect()
    }

    #[test]
    fn a_crash_an_early_exit_and_a_hang_each_fail_the_program_that_was_running() {
        let patient = Duration::from_secs(60);
        assert_eq!(outcomes("echo a; echo end 1; echo b; echo end 2", patient), ["a\n", "b\n"]);
        assert_eq!(outcomes("echo end 1; echo why >&2; exit 3", patient), ["", "crash (exit status: 3)\nwhy"]);
        assert_eq!(outcomes("echo end 1", patient), ["", "crash (exit status: 0)\n"]);
        assert_eq!(outcomes("echo end 1; echo end 2; exit 4", patient), ["", "crash (exit status: 4)\n"]);
        assert_eq!(outcomes("exec sleep 60", Duration::from_millis(20)), ["timeout"]);
    }
}
