//! Runs a folder of workloads on Rung, and reads their times and JIT logs. docs/benchmarks.md has the folder's format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use tempfile::{NamedTempFile, TempDir};

use super::stepped::{Run, Stepped};
use crate::{Result, jdk, tools};

const JARS: &str = "/usr/share/java";

#[derive(clap::Args)]
#[group(id = "workloads")]
pub struct Options {
    /// Has a subfolder with a workload.toml for each workload
    folder: PathBuf,
    /// The workloads to run [default: all]
    names: Vec<String>,
    /// How often each process repeats its work
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    iterations: u32,
    /// How many processes to time for each workload and set of options
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    /// The vm-cli to use [default: a release build]
    #[arg(long)]
    vm: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Description {
    main: String,
    #[serde(default)]
    classpath: Vec<String>,
    #[serde(default)]
    vm_options: Vec<String>,
}

pub struct Workload {
    pub name: String,
    vm: PathBuf,
    iterations: u32,
    arguments: Vec<std::ffi::OsString>,
    _classes: TempDir,
}

/// A `compile` line of the JIT log.
#[derive(Deserialize)]
pub struct Compile {
    pub method: String,
    pub descriptor: String,
    pub tier: u8,
    pub code_bytes: f64,
    pub estimated_bytes: Option<f64>,
    pub operations: Option<BTreeMap<String, f64>>,
    pub profile_bytes: u64,
    pub profile_sites: u64,
    pub profile_tables: u64,
}

impl Options {
    /// Compiles the workloads' drivers.
    pub fn prepare(&self) -> Result<Vec<Workload>> {
        let shown = self.folder.display();
        let mut folders = files_in(&self.folder)?;
        folders.retain(|folder| folder.join("workload.toml").is_file());
        if let Some(name) = self.names.iter().find(|name| !folders.iter().any(|folder| folder.ends_with(name))) {
            return Err(format!("there is no workload {name} in {shown}").into());
        }
        if folders.is_empty() {
            return Err(format!("no subfolder of {shown} has a workload.toml").into());
        }
        folders.retain(|folder| self.names.is_empty() || self.names.iter().any(|name| folder.ends_with(name)));
        let javac = jdk::find_or_install()?.tool("javac");
        let vm = self.vm.clone().map_or_else(tools::build_vm, Ok)?;
        folders.iter().map(|folder| self.prepare_one(folder, &javac, &vm)).collect()
    }

    fn prepare_one(&self, folder: &Path, javac: &Path, vm: &Path) -> Result<Workload> {
        let file = folder.join("workload.toml");
        let description: Description =
            toml::from_str(&fs::read_to_string(&file)?).map_err(|error| format!("{}: {error}", file.display()))?;
        let jars: Vec<PathBuf> = description.classpath.iter().map(|jar| Path::new(JARS).join(jar)).collect();
        if let Some(missing) = jars.iter().find(|jar| !jar.exists()) {
            return Err(format!("{} needs {}, which is not installed", file.display(), missing.display()).into());
        }
        let classes = tempfile::tempdir()?;
        let class_path = std::env::join_paths([classes.path().to_owned(), folder.to_owned()].into_iter().chain(jars))?;
        let mut sources = files_in(folder)?;
        sources.retain(|path| path.extension() == Some("java".as_ref()));
        let mut compile = Command::new(javac);
        compile.args(["-encoding", "UTF-8", "-proc:none", "-d"]).arg(classes.path());
        tools::run(compile.arg("-cp").arg(&class_path).args(sources))?;
        let tail = ["-cp".into(), class_path, description.main.into(), self.iterations.to_string().into()];
        let arguments = description.vm_options.into_iter().map(Into::into).chain(tail).collect();
        let name = folder.file_name().unwrap_or_default().display().to_string();
        Ok(Workload { name, vm: vm.to_owned(), iterations: self.iterations, arguments, _classes: classes })
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

impl Workload {
    /// The compiles of a run with these options. Logging takes time, so no timed run has it.
    pub fn compiles(&self, vm_options: &[String]) -> Result<Vec<Compile>> {
        let log = NamedTempFile::new()?;
        self.run_in_turns(&[[vm_options, &[format!("--jit-log={}", log.path().display())]].concat()])?;
        let log = fs::read_to_string(log.path())?;
        let compiles = log.lines().filter(|line| line.starts_with(r#"{"event":"compile","#)).map(serde_json::from_str);
        Ok(compiles.collect::<serde_json::Result<_>>()?)
    }

    /// A process for each set of options. Each makes one iteration while the others are stopped, so that a slow spell
    /// of the machine falls on all alike.
    pub fn run_in_turns(&self, settings: &[Vec<String>]) -> Result<Vec<Run>> {
        let describe = |options: &[String], error| format!("{} with {options:?}: {error}", self.name);
        let mut processes = Vec::new();
        for options in settings {
            let mut command = Command::new(&self.vm);
            let process = Stepped::start(command.args(options).args(&self.arguments));
            processes.push(process.map_err(|error| describe(options, error))?);
        }
        let mut order: Vec<usize> = (0..settings.len()).collect();
        for _ in 1..self.iterations {
            order.reverse();
            order.iter().try_for_each(|&it| processes[it].step().map_err(|error| describe(&settings[it], error)))?;
        }
        let finish = |(process, options): (Stepped, &Vec<String>)| process.finish().map_err(|it| describe(options, it));
        let runs = processes.into_iter().zip(settings).map(finish).collect::<std::result::Result<Vec<_>, _>>()?;
        match runs.iter().position(|run| run.stdout != runs[0].stdout) {
            Some(index) => Err(describe(&settings[index], "it prints something else".into()).into()),
            None => Ok(runs),
        }
    }
}
