//! Runs generated programs on HotSpot's interpreter and on Rung, and explains where they differ.
//!
//! Starting a JVM costs more than running a program, so programs go in batches: one `javac`, one HotSpot and one Rung
//! for each mode.

mod batch;
mod blame;
mod jit_log;
mod modes;
mod process;
mod shrink;

use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub use batch::{Batch, Case};
pub use blame::Blame;
pub use jit_log::{Coverage, Decision};
pub use modes::{MODES, Mode};
use process::Outcome;
use rung_java_home::Jdk;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Runner {
    pub jdk: Jdk,
    /// Rung's executable.
    pub vm: PathBuf,
    /// Given to Rung in every mode.
    pub options: Vec<String>,
    /// How long one program may take.
    pub patience: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The first line of output that differs; it starts with the name of the test.
    WrongAnswer {
        expected: String,
        actual: String,
    },
    Crash {
        status: String,
        stderr: String,
    },
    Timeout,
    CompileFailed {
        method: String,
        detail: String,
    },
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// An index into the batch; `None` if a compiler failed on a method of the JDK or the driver.
    pub case: Option<usize>,
    pub fault: Fault,
}

impl Runner {
    /// Runs a new batch in one mode: the part of it that a campaign does.
    pub fn survey(&self, batch: &Batch, mode: &Mode) -> Result<(Vec<Finding>, Coverage)> {
        self.check_first(mode.sample(batch.cases.len()), batch, mode, &[])
    }

    /// Runs the whole batch in one mode, with some more options.
    pub fn check(&self, batch: &Batch, mode: &Mode, options: &[String]) -> Result<(Vec<Finding>, Coverage)> {
        self.check_first(batch.cases.len(), batch, mode, options)
    }

    fn check_first(
        &self,
        count: usize,
        batch: &Batch,
        mode: &Mode,
        options: &[String],
    ) -> Result<(Vec<Finding>, Coverage)> {
        let (mut findings, mut coverage) = (Vec::new(), Coverage::default());
        let mut next = 0;
        // A crash ends the process, and a new one takes up the programs that are left.
        while next < count {
            let log = tempfile::NamedTempFile::new()?;
            let mut command = Command::new(&self.vm);
            command.arg("--java-home").arg(&self.jdk.home).arg("--jit-log").arg(log.path());
            command.args(mode.options()).args(&self.options).args(options);
            let left = &batch.cases[next..count];
            let cases = &left[..left.len().min(mode.programs_per_process())];
            for outcome in process::run(&mut command, batch.folder(), cases, self.patience)? {
                let fault = match outcome {
                    Outcome::Printed(actual) => difference(&batch.expected[next], &actual),
                    Outcome::Failed(fault) => Some(fault),
                };
                findings.extend(fault.map(|fault| Finding { case: Some(next), fault }));
                next += 1;
            }
            jit_log::read(log.path(), batch, &mut findings, &mut coverage)?;
        }
        coverage.add_totals(&batch.cases[..count]);
        Ok((findings, coverage))
    }
}

fn difference(expected: &str, actual: &str) -> Option<Fault> {
    let lines = |text: &str| text.lines().map(str::to_owned).chain([String::new()]).collect::<Vec<_>>();
    let (expected, actual) = lines(expected).into_iter().zip(lines(actual)).find(|(one, other)| one != other)?;
    Some(Fault::WrongAnswer { expected, actual })
}

impl Fault {
    /// Whether the two may have one cause. Numbers in a compiler's message change as the program does.
    pub fn resembles(&self, other: &Self) -> bool {
        let words = |detail: &str| detail.chars().filter(char::is_ascii_alphabetic).take(60).collect::<String>();
        match (self, other) {
            (Self::CompileFailed { detail, .. }, Self::CompileFailed { detail: other, .. }) => {
                words(detail) == words(other)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongAnswer { expected, actual } => {
                write!(f, "wrong answer\n  HotSpot: {expected}\n  Rung:    {actual}")
            }
            Self::Crash { status, stderr } => write!(f, "crash ({status})\n{stderr}"),
            Self::Timeout => write!(f, "timeout"),
            Self::CompileFailed { method, detail } => write!(f, "cannot compile {method}: {detail}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_missing_or_extra_line_is_a_difference() {
        let wrong = |expected: &str, actual: &str| {
            Some(Fault::WrongAnswer { expected: expected.into(), actual: actual.into() })
        };
        assert_eq!(difference("t0 1\nt1 2\n", "t0 1\nt1 2\n"), None);
        assert_eq!(difference("t0 1\nt1 2\n", "t0 1\nt1 3\n"), wrong("t1 2", "t1 3"));
        assert_eq!(difference("t0 1\nt1 2\n", "t0 1\n"), wrong("t1 2", ""));
        assert_eq!(difference("t0 1\n", "t0 1\nt1 2\n"), wrong("", "t1 2"));
    }
}
