//! Times each case on Rung and on HotSpot, in alternating processes. docs/benchmarks.md has the method.

mod process;
mod report;
mod suites;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rung_java_home::Jdk;

use crate::{Result, jdk, tools};
use report::{Report, Row, Samples};
use suites::{Case, Kind};

/// The HotSpot that each of Rung's tiers is held against.
const PEER_OPTIONS: [&[&str]; 3] = [&["-Xint"], &["-XX:TieredStopAtLevel=1"], &[]];
const KEEP_OUT_OF_LINE: [&str; 3] = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*::outOfLine*",
    "-XX:CompileCommand=dontinline,*::runOnce",
];
/// A whole process is short and noisy, so it is run this many times as often.
const WHOLE_PROCESS_REPEATS: u32 = 5;
/// How far past its time a case may run before it counts as hung.
const GRACE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask bench                                   everything
  cargo xtask bench dispatch --tier 2 --runs 1        one suite, in about a minute
  cargo xtask bench NBody-naive --runs 7 --json out.json")]
pub struct Options {
    /// Run the cases whose name contains one of these, such as dispatch, kernels, startup or Abstract-90:10
    filters: Vec<String>,
    /// Tiers to run, with commas
    #[arg(long, value_delimiter = ',', default_value = "0,1,2", value_parser = clap::value_parser!(u8).range(..=2))]
    tier: Vec<u8>,
    /// Processes for each case, tier and VM; the best counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// Milliseconds in each process, warm-up included [default: the suite's own]
    #[arg(long)]
    millis: Option<u32>,
    /// Also write the results here
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Use this vm-cli instead of making a release build
    #[arg(long, value_name = "FILE")]
    vm: Option<PathBuf>,
    /// An option for Rung; repeatable
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    vm_option: Vec<String>,
    /// Leave HotSpot out
    #[arg(long)]
    no_peer: bool,
    /// Print the names of the cases and stop
    #[arg(long)]
    list: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let folder = tools::root().join("benches");
    let cases = suites::select(suites::load(&folder)?, &options.filters)?;
    if options.list {
        cases.iter().for_each(|case| println!("{}", case.name()));
        return Ok(());
    }
    let create = |path: &PathBuf| std::fs::File::create(path).map_err(|why| format!("{}: {why}", path.display()));
    let json = options.json.as_ref().map(create).transpose()?;
    let jdk = jdk::find_or_install()?;
    let rung = options.vm.clone().map_or_else(tools::build_vm, Ok)?;
    let classes = tools::compile_java(&jdk, &suites::sources(&folder)?)?;
    let runner = Runner { options, jdk: &jdk, rung: &rung, classes: classes.path() };

    let mut report = Report::start(&jdk, options.runs, &cases);
    for case in &cases {
        match runner.measure(case) {
            Ok(rows) => report.add(rows),
            Err(error) => report.add_failure(case, &error.to_string()),
        }
    }
    report.summarize();
    if let Some(file) = json {
        serde_json::to_writer_pretty(file, &report)?;
    }
    match report.failures.len() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} cases failed", cases.len()).into()),
    }
}

struct Runner<'a> {
    options: &'a Options,
    jdk: &'a Jdk,
    rung: &'a Path,
    classes: &'a Path,
}

/// One VM at one tier, and what it has measured so far.
struct Contender {
    label: String,
    command: Command,
    nanoseconds: Vec<f64>,
    peak_bytes: Vec<f64>,
}

impl Runner<'_> {
    fn measure(&self, case: &Case) -> Result<Vec<Row>> {
        let (runs, millis) = match case.kind {
            Kind::Batches { millis } => (self.options.runs, self.options.millis.unwrap_or(millis)),
            Kind::WholeProcess => (self.options.runs * WHOLE_PROCESS_REPEATS, 0),
        };
        let tiers = (0..=2).filter(|tier| self.options.tier.contains(tier));
        let mut pairs: Vec<_> = tiers.map(|tier| (tier, self.contenders(case, tier, millis))).collect();
        let mut first_result = None;
        for _ in 0..runs {
            for contender in pairs.iter_mut().flat_map(|(_, pair)| pair) {
                let result = contender.run_once(case.kind, Duration::from_millis(millis.into()) + GRACE)?;
                let (label, expected) = first_result.get_or_insert_with(|| (contender.label.clone(), result.clone()));
                if result != *expected {
                    return Err(format!("{} gave {result:?}, but {label} gave {expected:?}", contender.label).into());
                }
            }
        }
        let mut rows = Vec::new();
        for (tier, pair) in &pairs {
            let row = |unit, values: fn(&Contender) -> &[f64]| {
                let samples = |contender: &Contender| Samples::new(values(contender));
                Row::new(case, *tier, unit, samples(&pair[0]), pair.get(1).map(samples))
            };
            rows.push(row(report::Unit::Nanoseconds, |contender| &contender.nanoseconds));
            if case.kind == Kind::WholeProcess {
                rows.push(row(report::Unit::PeakBytes, |contender| &contender.peak_bytes));
            }
        }
        Ok(rows)
    }

    /// Rung, then its peer unless that is left out.
    fn contenders(&self, case: &Case, tier: u8, millis: u32) -> Vec<Contender> {
        let mut rung = Command::new(self.rung);
        rung.arg("--java-home").arg(&self.jdk.home).arg(format!("--tier-stop={tier}")).args(&self.options.vm_option);
        let mut peer = Command::new(self.jdk.tool("java"));
        peer.args(PEER_OPTIONS[usize::from(tier)]).args((case.kind == Kind::WholeProcess).then_some("-Xshare:off"));

        let commands = [("Rung", rung), ("HotSpot", peer)].into_iter().take(if self.options.no_peer { 1 } else { 2 });
        let contender = |(vm, mut command): (&str, Command)| {
            command.arg("-cp").arg(self.classes);
            if case.kind != Kind::WholeProcess {
                command.args(KEEP_OUT_OF_LINE).arg("harness.Main").arg(millis.to_string());
            }
            command.arg(format!("{}.{}", case.suite, case.words[0])).args(&case.words[1..]);
            Contender { label: format!("{vm} at tier {tier}"), command, nanoseconds: vec![], peak_bytes: vec![] }
        };
        commands.map(contender).collect()
    }
}

impl Contender {
    /// Returns what must be the same on every VM: the checksum, or all that a whole program printed.
    fn run_once(&mut self, kind: Kind, limit: Duration) -> Result<String> {
        let run = process::measure(&mut self.command, limit).map_err(|error| format!("{}: {error}", self.label))?;
        self.peak_bytes.push(run.peak_bytes as f64);
        if kind == Kind::WholeProcess {
            self.nanoseconds.push(run.time.as_nanos() as f64);
            return Ok(run.stdout);
        }
        let parsed = run.stdout.split_once('\n').and_then(|(sum, time)| Some((sum, time.trim().parse::<f64>().ok()?)));
        let (checksum, picoseconds) = parsed.ok_or_else(|| format!("{} printed {:?}", self.label, run.stdout))?;
        self.nanoseconds.push(picoseconds / 1e3);
        Ok(checksum.to_owned())
    }
}
