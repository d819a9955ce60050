//! Switches each optimization off in turn, and makes a table of what it gains and loses.
//!
//! There are too many pairs of optimization and case to time them all well. So a logged run of each case tells which
//! optimizations change its code and how long it takes to warm up, one short run screens each such pair, and the rest
//! of the time goes to the figures that the table shows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::least;
use super::runner::{self, Rung, RungOptions, is_tier_2_compile};
use super::suites::{self, Case, Kind};
use crate::{Result, tools};

/// The least time in a process, warm-up included.
const SHORTEST_MILLIS: u32 = 60;
/// The logged run takes this part of the suite's own time, and no later run takes longer.
const SHORTENING: u32 = 3;
/// The part of the time left after the logged runs that goes to screening.
const SCREENING_SHARE: f64 = 0.6;
const PASSES_TO_A_PLAIN_RUN: usize = 5;
/// How many times a figure is measured again, turn about with the plain run.
const CONFIRMATIONS: usize = 3;
/// A smaller change is not worth measuring again.
const NOTABLE: f64 = 1.03;

#[derive(clap::Args)]
pub struct Options {
    /// Use only the cases whose name contains one of these
    filters: Vec<String>,
    /// Switch off only these, with commas [default: all that `vm-cli --list-passes` prints]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pass: Vec<String>,
    /// The time to aim for; with less, the passes that change most cases are timed on a sample of them
    #[arg(long, default_value_t = 480, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    #[command(flatten)]
    rung: RungOptions,
}

/// A case, and its times so far in nanoseconds.
struct Subject<'a> {
    case: &'a Case,
    checksum: String,
    millis: u32,
    /// The time of one process.
    cost: Duration,
    changed_by: BTreeSet<String>,
    plain: Vec<f64>,
    without: BTreeMap<&'a str, Vec<f64>>,
}

impl Subject<'_> {
    /// The time without the pass over the time with it.
    fn gain(&self, pass: &str) -> Option<f64> {
        Some(least(self.without.get(pass)?) / least(&self.plain))
    }

    fn is_confirmed(&self, pass: &str) -> bool {
        self.without[pass].len() > CONFIRMATIONS
    }

    /// How much slower than the best the median plain run was.
    fn noise(&self) -> Option<f64> {
        Some(median(self.plain.clone()).filter(|_| self.plain.len() > 1)? / least(&self.plain) - 1.0)
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

pub fn run(options: &Options) -> Result<()> {
    let cases = suites::select(suites::load()?, &options.filters)?;
    let rung = Rung::find_or_build(&options.rung)?;
    let listing = String::from_utf8(rung.command().arg("--list-passes").output()?.stdout)?;
    if let Some(unknown) = options.pass.iter().find(|&name| !listing.lines().any(|pass| pass == name)) {
        return Err(format!("there is no pass '{unknown}'; vm-cli --list-passes prints the names").into());
    }
    let is_chosen = |pass: &&str| options.pass.is_empty() || options.pass.iter().any(|name| name == pass);
    let passes: Vec<&str> = listing.lines().filter(is_chosen).collect();
    let classes = tools::compile_java(&rung.jdk, &suites::sources()?)?;
    let timer = Timer { rung: &rung, classes: classes.path() };
    let deadline = Instant::now() + Duration::from_secs(options.seconds.into());

    eprintln!("Finding the passes that change each case");
    let mut subjects = cases.iter().filter_map(|case| timer.probe(case).transpose()).collect::<Result<Vec<_>>>()?;
    let budget = deadline.saturating_duration_since(Instant::now()).mul_f64(SCREENING_SHARE);
    let plan = plan(&subjects, &passes, budget);
    eprintln!("Timing {} pairs of pass and case", plan.iter().map(Vec::len).sum::<usize>());
    for (subject, passes) in subjects.iter_mut().zip(plan) {
        for group in passes.chunks(PASSES_TO_A_PLAIN_RUN) {
            timer.time(subject, None)?;
            group.iter().try_for_each(|&pass| timer.time(subject, Some(pass)))?;
        }
    }
    eprintln!("Measuring the best gains and the worst losses again");
    while let Some((index, pass)) = next_to_confirm(&subjects, &passes).filter(|_| Instant::now() < deadline) {
        for _ in 0..CONFIRMATIONS {
            timer.time(&mut subjects[index], None)?;
            timer.time(&mut subjects[index], Some(pass))?;
        }
    }
    print!("{}", table(&subjects, &passes));
    Ok(())
}

struct Timer<'a> {
    rung: &'a Rung<'a>,
    classes: &'a Path,
}

impl Timer<'_> {
    /// `None` for a whole program, which hardly reaches tier 2.
    fn probe<'c>(&self, case: &'c Case) -> Result<Option<Subject<'c>>> {
        let Kind::Batches { millis } = case.kind else { return Ok(None) };
        let longest = (millis / SHORTENING).max(SHORTEST_MILLIS);
        let logged = self.rung.logged(|vm| runner::measure(vm, self.classes, case, longest));
        let (run, events) = logged.map_err(|error| format!("{}: {error}", case.name()))?;
        let is_of_harness = |event: &Value| event["method"].as_str().is_some_and(|it| it.starts_with("harness.Main:"));
        let events = || events.iter().filter(|event| !is_of_harness(event));
        let changes = events().filter(|event| event["event"] == "optimize" && event["applied"] == true);
        let changed_by = changes.filter_map(|change| change["pass"].as_str().map(str::to_owned)).collect();
        // Half of a run is warm-up, and starts about when the rest of the process has been paid for.
        let overhead = run.cost.saturating_sub(Duration::from_millis(longest.into()));
        let last_compile = Duration::from_micros(
            events().rfind(|it| is_tier_2_compile(it)).and_then(|it| it["time_us"].as_u64()).unwrap_or(0),
        );
        let millis = (2 * last_compile.saturating_sub(overhead).as_millis() as u32).clamp(SHORTEST_MILLIS, longest);
        let cost = overhead + Duration::from_millis(millis.into());
        Ok(Some(Subject { case, checksum: run.answer, millis, cost, changed_by, plain: vec![], without: [].into() }))
    }

    fn time<'c>(&self, subject: &mut Subject<'c>, without: Option<&'c str>) -> Result<()> {
        let mut vm = self.rung.command();
        vm.arg("--sync-compile").args(without.map(|pass| format!("--disable-pass={pass}")));
        let label = format!("{} without {}", subject.case.name(), without.unwrap_or("any change"));
        let run = runner::measure(vm, self.classes, subject.case, subject.millis);
        let run = run.map_err(|error| format!("{label}: {error}"))?;
        if run.answer != subject.checksum {
            return Err(format!("{label} gave {}, but the first run gave {}", run.answer, subject.checksum).into());
        }
        without.map_or(&mut subject.plain, |pass| subject.without.entry(pass).or_default()).push(run.nanoseconds);
        Ok(())
    }
}

/// The cases that a pass changes. If it shows in no log, it may be one that does not tell, and so all.
fn candidates(subjects: &[Subject], pass: &str) -> Vec<usize> {
    let changed: Vec<_> = (0..subjects.len()).filter(|&index| subjects[index].changed_by.contains(pass)).collect();
    if changed.is_empty() { (0..subjects.len()).collect() } else { changed }
}

/// For each case, the passes to time it without. A pass gets as many evenly spaced cases as the budget allows.
fn plan<'a>(subjects: &[Subject], passes: &[&'a str], budget: Duration) -> Vec<Vec<&'a str>> {
    let with_at_most = |most: usize| {
        let mut plan = vec![Vec::new(); subjects.len()];
        for &pass in passes {
            let candidates = candidates(subjects, pass);
            let count = most.min(candidates.len());
            (0..count).for_each(|n| plan[candidates[n * candidates.len() / count]].push(pass));
        }
        plan
    };
    let cost = |plan: &[Vec<&str>]| -> Duration {
        let runs = |passes: &Vec<&str>| (passes.len() + passes.len().div_ceil(PASSES_TO_A_PLAIN_RUN)) as u32;
        subjects.iter().zip(plan).map(|(subject, passes)| subject.cost * runs(passes)).sum()
    };
    (2..=subjects.len()).rev().map(with_at_most).find(|plan| cost(plan) <= budget).unwrap_or_else(|| with_at_most(1))
}

/// The case and figure of a pass's best gain, and of its worst loss. Both figures are above 1 if there is one.
fn extremes(subjects: &[Subject], pass: &str) -> Option<[(usize, f64); 2]> {
    let gains = || subjects.iter().enumerate().filter_map(|(index, subject)| Some((index, subject.gain(pass)?)));
    let (best, worst) = (gains().max_by(|a, b| a.1.total_cmp(&b.1))?, gains().min_by(|a, b| a.1.total_cmp(&b.1))?);
    Some([best, (worst.0, worst.1.recip())])
}

/// The largest figure of the table that still rests on one run.
fn next_to_confirm<'a>(subjects: &[Subject], passes: &[&'a str]) -> Option<(usize, &'a str)> {
    let figures =
        passes.iter().flat_map(|&pass| extremes(subjects, pass).into_iter().flatten().map(move |it| (pass, it)));
    let doubtful = figures.filter(|&(pass, (index, figure))| figure > NOTABLE && !subjects[index].is_confirmed(pass));
    doubtful.max_by(|a, b| a.1.1.total_cmp(&b.1.1)).map(|(pass, (index, _))| (index, pass))
}

fn table(subjects: &[Subject], passes: &[&str]) -> String {
    let mut text = "| switched off | cases changed | timed | best gain | worst loss | noise |\n".to_owned();
    text += "|---|---|---|---|---|---|\n";
    for &pass in passes {
        let Some(extremes) = extremes(subjects, pass) else { continue };
        let [gain, loss] = extremes.map(|(index, figure)| match &subjects[index] {
            _ if figure <= NOTABLE => "none".to_owned(),
            subject if subject.is_confirmed(pass) => format!("{figure:.2} `{}`", subject.case.name()),
            subject => format!("{figure:.2} `{}` (one run)", subject.case.name()),
        });
        let changed = subjects.iter().filter(|subject| subject.changed_by.contains(pass)).count();
        let changed = if changed == 0 { "not logged".to_owned() } else { changed.to_string() };
        let timed = || subjects.iter().filter(|subject| subject.without.contains_key(pass));
        let noise = median(timed().filter_map(Subject::noise).collect());
        let noise = noise.map_or("unknown".to_owned(), |noise| format!("{:.1}%", noise * 100.0));
        text += &format!("| `{pass}` | {changed} | {} | {gain} | {loss} | {noise} |\n", timed().count());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases() -> Vec<Case> {
        let case = |name: &str| Case { suite: "s".into(), words: vec![name.into()], kind: Kind::WholeProcess };
        ["A", "B", "C", "D"].map(case).into()
    }

    fn subject<'a>(case: &'a Case, changed_by: &[&str]) -> Subject<'a> {
        let (cost, changed_by) = (Duration::from_secs(1), changed_by.iter().map(|&name| name.into()).collect());
        let (checksum, without) = Default::default();
        Subject { case, checksum, millis: 0, cost, changed_by, plain: vec![10.0, 11.0, 13.0], without }
    }

    #[test]
    fn a_pass_is_timed_where_it_changes_code_and_on_a_sample_if_time_is_short() {
        let cases = cases();
        let changes: [&[&str]; 4] = [&["common"], &["common"], &["common", "rare"], &["common"]];
        let subjects: Vec<_> = cases.iter().zip(changes).map(|(case, passes)| subject(case, passes)).collect();
        let planned = |passes, seconds| plan(&subjects, passes, Duration::from_secs(seconds));
        assert_eq!(planned(&["common", "rare"], 9), changes);
        assert_eq!(planned(&["common", "rare"], 5), [&["common"][..], &[], &["common", "rare"], &[]]);
        assert_eq!(planned(&["silent"], 8), [["silent"]; 4]);
    }

    #[test]
    fn the_figures_of_the_table_are_measured_again() {
        let cases = cases();
        let mut subjects: Vec<_> = cases.iter().map(|case| subject(case, &["p"])).collect();
        for (subject, times) in subjects.iter_mut().zip([vec![30.0; 4], vec![20.0], vec![8.0]]) {
            subject.without.insert("p", times);
        }
        assert_eq!(next_to_confirm(&subjects, &["p"]), Some((2, "p")));
        assert!(table(&subjects, &["p"]).ends_with("| `p` | 4 | 3 | 3.00 `s/A` | 1.25 `s/C` (one run) | 10.0% |\n"));
        subjects[2].plain.push(8.1);
        assert_eq!(next_to_confirm(&subjects, &["p"]), None);
        assert!(table(&subjects, &["p"]).contains("| 3.00 `s/A` | none |"));
    }
}
