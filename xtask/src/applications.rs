//! Runs the jobs in `applications/` with the JDK and with Rung as `JAVA_HOME`, and compares what they print.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{Result, jdk, tools};

/// What `timeout` allows one job.
const TIME_LIMIT: &str = "10m";
const SHOWN_LINES: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// The jobs to run [default: all]
    names: Vec<String>,
    /// The vm-cli to use [default: a release build]
    #[arg(long)]
    vm: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let jobs = chosen_jobs(&options.names)?;
    jobs.iter().try_for_each(|job| require_packages(job))?;
    let jdk = jdk::find_or_install()?;
    let vm = options.vm.clone().map_or_else(tools::build_vm, Ok)?;
    let home = tempfile::tempdir()?;
    tools::run(Command::new(vm).arg("--make-home").arg(home.path()).env("JAVA_HOME", &jdk.home).stdout(Stdio::null()))?;

    let mut failures = 0;
    for job in &jobs {
        let problem = difference(&run_job(job, &jdk.home)?, &run_job(job, home.path())?);
        failures += usize::from(problem.is_some());
        println!("{:<8} {}", job.file_name().unwrap_or_default().display(), problem.as_deref().unwrap_or("same"));
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} of {} jobs failed", jobs.len()).into()) }
}

fn chosen_jobs(names: &[String]) -> Result<Vec<PathBuf>> {
    let folder = tools::root().join("applications");
    if let Some(unknown) = names.iter().find(|name| !folder.join(name).join("job.sh").is_file()) {
        return Err(format!("there is no job {unknown} in {}", folder.display()).into());
    }
    let mut jobs = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    jobs.retain(|job| names.is_empty() || names.iter().any(|name| job.ends_with(name)));
    jobs.sort();
    Ok(jobs)
}

/// A job's first line lists its Debian packages.
fn require_packages(job: &Path) -> Result<()> {
    let script = fs::read_to_string(job.join("job.sh"))?;
    let packages = script.lines().next().and_then(|line| line.strip_prefix("# packages: "));
    let packages = packages.ok_or_else(|| format!("{}/job.sh does not start with `# packages: `", job.display()))?;
    let query = Command::new("dpkg").arg("--status").args(packages.split(' ')).output();
    match query.is_ok_and(|query| query.status.success()) {
        true => Ok(()),
        false => Err(format!("first run: apt-get install --no-install-recommends {packages}").into()),
    }
}

fn run_job(job: &Path, home: &Path) -> Result<Output> {
    let folder = tempfile::tempdir()?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([home.join("bin")].into_iter().chain(std::env::split_paths(&inherited)))?;
    let mut command = Command::new("timeout");
    command.args([TIME_LIMIT, "bash", "-e", "-o", "pipefail"]).arg(job.join("job.sh")).current_dir(folder.path());
    Ok(command.env("JAVA_HOME", home).env("PATH", path).env("SOURCES", job).stdin(Stdio::null()).output()?)
}

fn difference(peer: &Output, rung: &Output) -> Option<String> {
    let lines = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().map(str::to_owned).collect::<Vec<_>>();
    for (vm, output) in [("HotSpot", peer), ("Rung", rung)] {
        if !output.status.success() || output.stdout.is_empty() {
            let said = lines(&output.stderr);
            let last = said[said.len().saturating_sub(SHOWN_LINES)..].join("\n");
            return Some(format!("gave no result on {vm} ({})\n{last}", output.status));
        }
    }
    let (wanted, printed) = (lines(&peer.stdout), lines(&rung.stdout));
    let at = (0..wanted.len().max(printed.len())).find(|&at| wanted.get(at) != printed.get(at))?;
    let [wanted, printed] = [&wanted, &printed].map(|lines| lines.get(at).map_or("(the end)", String::as_str));
    Some(format!("differs in line {}\n  HotSpot: {wanted}\n  Rung:    {printed}", at + 1))
}
