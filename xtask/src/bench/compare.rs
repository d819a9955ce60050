//! Times each case on Rung and on HotSpot, in alternating processes.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::report::{Report, Row, Samples, Unit};
use super::runner::{self, Measurement, Rung, RungOptions};
use super::suites::{self, Case, Kind};
use super::{chart, dispatch};
use crate::{Result, tools};

/// The HotSpot that each of Rung's tiers is held against.
const PEER_OPTIONS: [&[&str]; 3] = [&["-Xint"], &["-XX:TieredStopAtLevel=1"], &[]];
/// A whole process is short and noisy, so it is run this many times as often.
const WHOLE_PROCESS_REPEATS: u32 = 5;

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
    /// Also draw the dispatch suite's results at tier 2, as SVG
    #[arg(long, value_name = "FILE", conflicts_with = "no_peer")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    rung: RungOptions,
    /// One more HotSpot to hold Rung against, by its bin/java; repeatable
    #[arg(long, value_name = "FILE", conflicts_with = "no_peer")]
    peer: Vec<PathBuf>,
    /// Leave HotSpot out
    #[arg(long)]
    no_peer: bool,
    /// Print the names of the cases and stop
    #[arg(long)]
    list: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let cases = suites::select(suites::load()?, &options.filters)?;
    if options.list {
        cases.iter().for_each(|case| println!("{}", case.name()));
        return Ok(());
    }
    if options.chart.is_some() && !(options.tier.contains(&2) && cases.iter().any(|it| it.suite == dispatch::SUITE)) {
        return Err("--chart draws the dispatch suite at tier 2, which this run leaves out".into());
    }
    // A long run should not end in a file that cannot be written.
    options.json.iter().chain(&options.chart).try_for_each(|path| tools::write(path, ""))?;
    let rung = Rung::find_or_build(&options.rung)?;
    let javas = (!options.no_peer).then(|| rung.jdk.tool("java")).into_iter().chain(options.peer.iter().cloned());
    let peers = javas.map(Peer::ask).collect::<Result<Vec<_>>>()?;
    let classes = tools::compile_java(&rung.jdk, &suites::sources()?)?;
    let comparison = Comparison { options, rung: &rung, peers: &peers, classes: classes.path() };

    let mut report =
        Report::start(&rung.jdk, peers.iter().map(|peer| peer.name.clone()).collect(), options.runs, &cases);
    for case in &cases {
        match comparison.measure(case) {
            Ok(rows) => report.add(rows),
            Err(error) => report.add_failure(case, &error.to_string()),
        }
    }
    report.summarize();
    print!("{}", dispatch::figures(&report));
    if let Some(path) = &options.json {
        tools::write(path, &serde_json::to_string_pretty(&report)?)?;
    }
    if let Some(path) = &options.chart {
        tools::write(path, &chart::draw(&report)?)?;
    }
    match report.failures.len() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} cases failed", cases.len()).into()),
    }
}

struct Peer {
    java: PathBuf,
    /// Such as `HotSpot 25`.
    name: String,
}

impl Peer {
    fn ask(java: PathBuf) -> Result<Self> {
        let shown = java.display();
        let output = Command::new(&java).arg("--version").output();
        let output = output.map_err(|error| format!("cannot run {shown}: {error}; --peer takes a JDK's bin/java"))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let release = text.split([' ', '.', '-']).nth(1).and_then(|word| word.parse::<u32>().ok());
        let release = release.ok_or_else(|| format!("`{shown} --version` names no release of Java"))?;
        Ok(Self { name: format!("HotSpot {release}"), java })
    }
}

struct Comparison<'a> {
    options: &'a Options,
    rung: &'a Rung<'a>,
    peers: &'a [Peer],
    classes: &'a Path,
}

/// One VM at one tier, and what it has measured so far.
struct Contender<'a> {
    /// `None` for Rung.
    peer: Option<&'a Peer>,
    tier: u8,
    measurements: Vec<Measurement>,
}

impl Comparison<'_> {
    fn measure(&self, case: &Case) -> Result<Vec<Row>> {
        let (runs, millis) = match case.kind {
            Kind::Batches { millis } => (self.options.runs, self.options.millis.unwrap_or(millis)),
            Kind::WholeProcess => (self.options.runs * WHOLE_PROCESS_REPEATS, 0),
        };
        let vms = || [None].into_iter().chain(self.peers.iter().map(Some));
        let tiers = (0..=2).filter(|tier| self.options.tier.contains(tier));
        let mut contenders: Vec<_> =
            tiers.flat_map(|tier| vms().map(move |peer| Contender { peer, tier, measurements: vec![] })).collect();
        let mut first = None;
        for _ in 0..runs {
            for contender in &mut contenders {
                let label = format!("{} at tier {}", contender.peer.map_or("Rung", |peer| &peer.name), contender.tier);
                let measurement = runner::measure(self.command(contender, case), self.classes, case, millis)
                    .map_err(|error| format!("{label}: {error}"))?;
                let answer = &measurement.answer;
                let (first_label, expected) = first.get_or_insert_with(|| (label.clone(), answer.clone()));
                if answer != expected {
                    return Err(format!("{label} gave {answer:?}, but {first_label} gave {expected:?}").into());
                }
                contender.measurements.push(measurement);
            }
        }
        let mut rows = Vec::new();
        for at_tier in contenders.chunks(vms().count()) {
            let row = |unit, value: fn(&Measurement) -> f64| {
                let samples = |contender: &Contender| Samples::new(contender.measurements.iter().map(value).collect());
                Row::new(case, at_tier[0].tier, unit, samples(&at_tier[0]), at_tier[1..].iter().map(samples).collect())
            };
            rows.push(row(Unit::Nanoseconds, |it| it.nanoseconds));
            if case.kind == Kind::WholeProcess {
                rows.push(row(Unit::PeakBytes, |it| it.peak_bytes));
            }
        }
        Ok(rows)
    }

    fn command(&self, contender: &Contender, case: &Case) -> Command {
        let mut command = contender.peer.map_or_else(|| self.rung.command(), |peer| Command::new(&peer.java));
        if contender.peer.is_some() {
            command.args(PEER_OPTIONS[usize::from(contender.tier)]);
            command.args((case.kind == Kind::WholeProcess).then_some("-Xshare:off"));
        } else {
            command.arg(format!("--tier-stop={}", contender.tier));
        }
        command
    }
}
