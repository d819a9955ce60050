//! `cargo xtask fuzz`: a campaign of generated programs.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use rung_differential::{Batch, Case, Coverage, Fault, MODES, Mode, Result, Runner};

use crate::{jdk, tools};

#[derive(clap::Args)]
pub struct Options {
    /// How many programs to run
    #[arg(default_value = "200")]
    programs: NonZeroUsize,
    /// The first program's seed; default: from the clock
    #[arg(long)]
    seed: Option<u32>,
    /// Run every program in these modes only, with commas: tier0, tier1, tier2, compile, calls, deopt, gc, heap
    #[arg(long, value_delimiter = ',', value_parser = Mode::named)]
    modes: Vec<&'static Mode>,
    /// Test this executable, and build none
    #[arg(long, value_name = "FILE")]
    vm: Option<PathBuf>,
    /// Give this option to Rung; can be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    vm_option: Vec<String>,
    /// Batches that run at once; default: one for each core
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The most programs in one process
    #[arg(long, value_name = "N", default_value = "250")]
    batch: NonZeroUsize,
    /// How long one program may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
    /// How long to shrink the first finding of each kind; 0 only saves the programs
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    shrink: u32,
    /// Where failing programs are saved; default: target/fuzz
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

struct Failure {
    mode: &'static Mode,
    case: Option<Case>,
    fault: Fault,
}

#[derive(Default)]
struct Tally {
    programs: usize,
    failures: Vec<Failure>,
    /// For each mode.
    coverage: Vec<(Coverage, Duration)>,
}

pub fn run(options: &Options) -> Result<()> {
    let jdk = jdk::find_or_install().map_err(|error| error.to_string())?;
    let vm = options.vm.clone().map_or_else(tools::build_vm, Ok).map_err(|error| error.to_string())?;
    let vm = vm.canonicalize().map_err(|error| format!("cannot run {}: {error}", vm.display()))?;
    let patience = Duration::from_secs(options.timeout.into());
    let runner = Runner { jdk, vm, options: options.vm_option.clone(), patience };
    let modes = if options.modes.is_empty() { MODES.iter().collect() } else { options.modes.clone() };
    let clock = SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u32;
    let first = u64::from(options.seed.unwrap_or(clock));
    println!("{} programs from seed {first}", options.programs);

    let started = Instant::now();
    let tally = campaign(&runner, &modes, first, options)?;
    print_decisions(&tally);
    print_coverage(&modes, &tally);
    println!("{} programs in {:.0?}, {} findings", tally.programs, started.elapsed(), tally.failures.len());
    if tally.failures.is_empty() {
        return Ok(());
    }
    explain(&runner, &tally.failures, options)?;
    Err("Rung failed on a generated program".into())
}

fn campaign(runner: &Runner, modes: &[&'static Mode], first: u64, options: &Options) -> Result<Tally> {
    let end = first.saturating_add(options.programs.get() as u64);
    let jobs = options.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    let size = options.programs.get().div_ceil(jobs.get()).min(options.batch.get());
    let starts = Mutex::new((first..end).step_by(size));
    let tally = Mutex::new(Tally { coverage: vec![Default::default(); modes.len()], ..Tally::default() });
    let tally_now = || tally.lock().expect("no worker panics");
    let next_start = || starts.lock().expect("no worker panics").next();
    let work = || -> Result<()> {
        while let Some(start) = next_start() {
            let batch = Batch::prepare(&runner.jdk, (start..end).take(size).map(Case::generate).collect())?;
            for (index, &mode) in modes.iter().enumerate() {
                let started = Instant::now();
                let (findings, coverage) = match options.modes.is_empty() {
                    true => runner.survey(&batch, mode)?,
                    false => runner.check(&batch, mode, &[])?,
                };
                let mut tally = tally_now();
                tally.coverage[index].0.add(&coverage);
                tally.coverage[index].1 += started.elapsed();
                for finding in findings {
                    let case = finding.case.map(|case| batch.cases[case].clone());
                    tally.add_failure(Failure { mode, case, fault: finding.fault });
                }
            }
            let mut tally = tally_now();
            tally.programs += batch.cases.len();
            eprintln!("{} of {} done", tally.programs, options.programs);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    Ok(std::mem::take(&mut tally_now()))
}

impl Tally {
    /// Keeps one failure of a kind for each program.
    fn add_failure(&mut self, failure: Failure) {
        let package = |failure: &Failure| failure.case.as_ref().map(|case| case.package.clone());
        if !self
            .failures
            .iter()
            .any(|known| package(known) == package(&failure) && known.fault.resembles(&failure.fault))
        {
            let place = package(&failure).unwrap_or_else(|| "library code".into());
            println!("{place}, mode {}: {}", failure.mode.name, failure.fault);
            self.failures.push(failure);
        }
    }
}

/// How often each reason was given for the programs' own methods, over all modes.
fn print_decisions(tally: &Tally) {
    let mut all = Coverage::default();
    tally.coverage.iter().for_each(|(coverage, _)| all.add(coverage));
    let decisions: Vec<_> = all.decisions.iter().collect();
    for of_pass in decisions.chunk_by(|(one, _), (other, _)| one.pass == other.pass) {
        println!("{}", of_pass[0].0.pass);
        for group in of_pass.chunk_by(|(one, _), (other, _)| one.is_declined == other.is_declined) {
            let counts: Vec<_> = group.iter().map(|(decision, count)| format!("{} {count}", decision.reason)).collect();
            println!("  {}: {}", if group[0].0.is_declined { "declined" } else { "applied" }, counts.join(", "));
        }
    }
}

fn print_coverage(modes: &[&Mode], tally: &Tally) {
    println!("\nmode     tests in tier 2  their calls      OSR   deopts  (inlined)     time  invalidations");
    for (mode, (coverage, time)) in modes.iter().zip(&tally.coverage) {
        let reasons: Vec<_> =
            coverage.invalidations.iter().map(|(reason, count)| format!("{reason} {count}")).collect();
        println!(
            "{:<8} {:>14}% {:>11}% {:>8} {:>8} {:>10} {:>7.1}s  {}",
            mode.name,
            coverage.optimized_tests * 100 / coverage.tests,
            format!("≥{}", coverage.optimized_calls * 100 / coverage.calls),
            coverage.osr_compiles,
            coverage.deopts,
            coverage.inlined_deopts,
            time.as_secs_f64(),
            reasons.join(", "),
        );
    }
}

/// Saves the first failure of each kind, shrunk, and says what causes it.
fn explain(runner: &Runner, failures: &[Failure], options: &Options) -> Result<()> {
    let folder = options.out.clone().unwrap_or_else(|| tools::root().join("target/fuzz"));
    std::fs::create_dir_all(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
    let mut explained: Vec<&Fault> = Vec::new();
    for Failure { mode, case, fault } in failures {
        let Some(mut case) = case.clone().filter(|_| !explained.iter().any(|it| it.resembles(fault))) else { continue };
        explained.push(fault);
        println!("\n{}, mode {}: {fault}", case.package, mode.name);
        if options.shrink > 0 {
            let deadline = Instant::now() + Duration::from_secs(options.shrink.into());
            match runner.shrink(&case.program, mode, fault, deadline)? {
                Some(small) => {
                    println!("Shrunk from {} to {} bytes.", case.program.size(), small.size());
                    case.program = small;
                    println!("{}", runner.blame(&case, mode, fault)?);
                }
                None => println!("Alone, it does not fail: the fault needs the programs before it, or good timing."),
            }
        }
        Batch::write(&runner.jdk, std::slice::from_ref(&case), &folder)?;
        let words: Vec<_> = mode.options().chain(options.vm_option.iter().map(String::as_str)).collect();
        let words = words.iter().map(|word| if word.contains('*') { format!("'{word}'") } else { word.to_string() });
        let (vm, words) = (runner.vm.display(), words.collect::<Vec<_>>().join(" "));
        println!("{vm} {words} -cp {} harness.Driver {}", folder.display(), case.package);
    }
    Ok(())
}
