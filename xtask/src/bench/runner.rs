//! Starts Rung for a benchmark, and reads its log.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rung_java_home::Jdk;
use serde_json::Value;

use crate::{Result, jdk, tools};

/// How far past its time a process may run before it counts as hung.
pub const GRACE: Duration = Duration::from_secs(60);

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
        // A process that was ended from outside may have left half a line.
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        Ok((result, whole.map(serde_json::from_str).collect::<serde_json::Result<_>>()?))
    }
}

pub fn is_tier_2_compile(event: &Value) -> bool {
    event["event"] == "compile" && event["tier"] == 2
}
