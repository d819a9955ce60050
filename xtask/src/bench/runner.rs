//! Starts one case on one VM, and reads what it measured.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rung_java_home::Jdk;
use serde_json::Value;

use super::process::{self, Run};
use super::suites::{Case, Kind};
use crate::{Result, jdk, tools};

const KEEP_OUT_OF_LINE: [&str; 3] = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*::outOfLine*",
    "-XX:CompileCommand=dontinline,*::runOnce",
];
/// How far past its time a process may run before it counts as hung.
const GRACE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct RungOptions {
    /// Use this vm-cli instead of making a release build
    #[arg(long, value_name = "FILE")]
    vm: Option<PathBuf>,
    /// An option for Rung; repeatable
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    vm_option: Vec<String>,
}

pub struct Rung<'a> {
    pub jdk: Jdk,
    executable: PathBuf,
    options: &'a [String],
}

impl<'a> Rung<'a> {
    pub fn find_or_build(options: &'a RungOptions) -> Result<Self> {
        let jdk = jdk::find_or_install()?;
        Ok(Self { jdk, executable: options.vm.clone().map_or_else(tools::build_vm, Ok)?, options: &options.vm_option })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg("--java-home").arg(&self.jdk.home).args(self.options);
        command
    }

    /// Gives `run` a command that compiles on the asking thread, and returns the JIT's log with the result.
    pub fn logged<T>(&self, run: impl FnOnce(Command) -> Result<T>) -> Result<(T, Vec<Value>)> {
        let log = tempfile::NamedTempFile::new()?;
        let mut command = self.command();
        command.arg("--sync-compile").arg("--jit-log").arg(log.path());
        let result = run(command)?;
        let text = std::fs::read_to_string(log.path())?;
        Ok((result, text.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?))
    }
}

pub fn is_tier_2_compile(event: &Value) -> bool {
    event["event"] == "compile" && event["tier"] == 2
}

pub struct Measurement {
    /// What must be the same on every VM: the checksum, or all that a whole program printed.
    pub answer: String,
    pub nanoseconds: f64,
    pub peak_bytes: f64,
    /// The time of the whole process.
    pub cost: Duration,
}

/// `vm` has its options, but no program yet.
pub fn measure(mut vm: Command, classes: &Path, case: &Case, millis: u32) -> Result<Measurement> {
    vm.arg("-cp").arg(classes);
    if case.kind != Kind::WholeProcess {
        vm.args(KEEP_OUT_OF_LINE).arg("harness.Main").arg(millis.to_string());
    }
    vm.arg(format!("{}.{}", case.suite, case.words[0])).args(&case.words[1..]);
    let Run { stdout, time, peak_bytes } = process::measure(&mut vm, Duration::from_millis(millis.into()) + GRACE)?;
    let (answer, nanoseconds) = if case.kind == Kind::WholeProcess {
        (stdout.as_str(), time.as_nanos() as f64)
    } else {
        let parsed =
            stdout.split_once('\n').and_then(|(sum, time)| Some((sum, time.trim().parse::<f64>().ok()? / 1e3)));
        parsed.ok_or_else(|| format!("printed {stdout:?}"))?
    };
    Ok(Measurement { answer: answer.to_owned(), nanoseconds, peak_bytes: peak_bytes as f64, cost: time })
}
