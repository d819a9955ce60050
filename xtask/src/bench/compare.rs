//! Times each case on Rung and on HotSpot, side by side.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::report::{Report, Row, Samples, Unit};
use super::runner::{GRACE, Rung, RungOptions};
use super::suites::{self, Case, Kind};
use super::turns::{self, Player};
use super::{chart, dispatch, process};
use crate::{Result, tools};

/// The HotSpot that each of Rung's tiers is held against.
const PEER_OPTIONS: [&[&str]; 3] = [&["-Xint"], &["-XX:TieredStopAtLevel=1"], &[]];
/// Otherwise HotSpot's turns go to the first touch of each page of its growing heap, which on a virtual machine can
/// cost many times the allocation. Rung asks for huge pages by itself.
const PEER_WARM_HEAP: &[&str] = &["-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages"];
/// A whole process is short and noisy, so it is run this many times as often.
const WHOLE_PROCESS_REPEATS: u32 = 5;
/// One part in so many of a process's time goes to its turns, and the rest to warm-up.
const TIMED_PART: u32 = 3;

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
    /// Processes for each case, tier and VM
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
    let mut waiting: Vec<&Case> = cases.iter().collect();
    while let Some(&first) = waiting.first() {
        let is_timed_now = |case: &mut &Case| std::ptr::eq(*case, first) || dispatch::are_rivals(first, case);
        let group: Vec<&Case> = waiting.extract_if(.., is_timed_now).collect();
        match comparison.measure(&group) {
            Ok(rows) => report.add(rows),
            Err(error) => group.iter().for_each(|case| report.add_failure(case, &error.to_string())),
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

/// One case on one VM at one tier, and what it has measured so far.
struct Contender<'a> {
    case: &'a Case,
    /// `None` for Rung.
    peer: Option<&'a Peer>,
    tier: u8,
    /// What must be the same on every VM: the checksum, or all that a whole program printed.
    answers: Vec<String>,
    nanoseconds: Vec<f64>,
    peak_bytes: Vec<f64>,
}

impl Contender<'_> {
    fn label(&self) -> String {
        format!("{} on {} at tier {}", self.case.name(), self.peer.map_or("Rung", |peer| &peer.name), self.tier)
    }
}

impl Comparison<'_> {
    /// The cases are of one suite.
    fn measure(&self, cases: &[&Case]) -> Result<Vec<Row>> {
        let vms = || [None].into_iter().chain(self.peers.iter().map(Some));
        let mut contenders = Vec::new();
        for (&case, tier) in cases.iter().flat_map(|case| (0..=2).map(move |tier| (case, tier))) {
            let new = |peer| Contender { case, peer, tier, answers: vec![], nanoseconds: vec![], peak_bytes: vec![] };
            contenders.extend(vms().filter(|_| self.options.tier.contains(&tier)).map(new));
        }
        for _ in 0..self.options.runs {
            match cases[0].kind {
                Kind::Batches { millis } => {
                    self.time_in_turns(&mut contenders, self.options.millis.unwrap_or(millis))?
                }
                Kind::WholeProcess => self.time_whole_processes(&mut contenders)?,
            }
        }
        contenders.chunk_by(|a, b| std::ptr::eq(a.case, b.case)).try_for_each(check_answers)?;
        let mut rows = Vec::new();
        for at_tier in contenders.chunks(vms().count()) {
            let Contender { case, tier, .. } = at_tier[0];
            let row = |unit, values: for<'c> fn(&'c Contender) -> &'c [f64]| {
                let samples = |contender: &Contender| Samples::new(values(contender).to_vec());
                Row::new(case, tier, unit, samples(&at_tier[0]), at_tier[1..].iter().map(samples).collect())
            };
            rows.push(row(Unit::Nanoseconds, |it| &it.nanoseconds));
            rows.extend((case.kind == Kind::WholeProcess).then(|| row(Unit::PeakBytes, |it| &it.peak_bytes)));
        }
        Ok(rows)
    }

    /// Each warms up alone, since it needs a core for its compiler.
    fn time_in_turns(&self, contenders: &mut [Contender], millis: u32) -> Result<()> {
        let timed = millis / TIMED_PART;
        let mut players = Vec::new();
        for contender in contenders.iter_mut() {
            let (label, vm) = (contender.label(), self.command(contender));
            let mut player = Player::start(label, vm, self.classes, contender.case, millis - timed)?;
            contender.answers.push(player.warm()?);
            players.push(player);
        }
        let times = turns::play(&mut players, timed)?;
        contenders.iter_mut().zip(times).for_each(|(contender, time)| contender.nanoseconds.push(time));
        Ok(())
    }

    fn time_whole_processes(&self, contenders: &mut [Contender]) -> Result<()> {
        for index in (0..WHOLE_PROCESS_REPEATS).flat_map(|_| 0..contenders.len()).collect::<Vec<_>>() {
            let contender = &mut contenders[index];
            let mut vm = self.command(contender);
            vm.arg("-cp").arg(self.classes).arg(contender.case.main_class()).args(&contender.case.words[1..]);
            let run = process::measure(&mut vm, GRACE).map_err(|error| format!("{}: {error}", contender.label()))?;
            contender.answers.push(run.stdout);
            contender.nanoseconds.push(run.time.as_nanos() as f64);
            contender.peak_bytes.push(run.peak_bytes as f64);
        }
        Ok(())
    }

    fn command(&self, contender: &Contender) -> Command {
        let mut command = contender.peer.map_or_else(|| self.rung.command(), |peer| Command::new(&peer.java));
        if contender.peer.is_some() {
            command.args(PEER_OPTIONS[usize::from(contender.tier)]);
            command.args(if contender.case.kind == Kind::WholeProcess { &["-Xshare:off"] } else { PEER_WARM_HEAP });
        } else {
            command.arg(format!("--tier-stop={}", contender.tier));
        }
        command
    }
}

fn check_answers(of_one_case: &[Contender]) -> Result<()> {
    let (first, expected) = (of_one_case[0].label(), &of_one_case[0].answers[0]);
    let mut answers = of_one_case.iter().flat_map(|it| it.answers.iter().map(move |answer| (it, answer)));
    match answers.find(|(_, answer)| *answer != expected) {
        Some((other, answer)) => {
            Err(format!("{} gave {answer:?}, but {first} gave {expected:?}", other.label()).into())
        }
        None => Ok(()),
    }
}
