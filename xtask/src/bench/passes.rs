//! Switches each optimization off in turn, and makes a table of what it gains and loses.
//!
//! A logged run of each case tells which optimizations change its code, and how long it takes to warm up. Each such
//! pair is screened once. The largest of many figures is likely to be chance, so the table's are measured afresh.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::runner::{Rung, RungOptions, is_tier_2_compile};
use super::suites::{self, Case, Kind};
use super::turns::{self, Player};
use super::{geometric_mean, least, most};
use crate::{Result, tools};

const SHORTEST_WARM_UP_MILLIS: u32 = 40;
/// For each process.
const SCREENING_MILLIS: u32 = 40;
/// A loss that comes of too little warm-up goes away when it is measured again.
const LONGEST_SCREENING_WARM_UP_MILLIS: u32 = 300;
const CONFIRMING_MILLIS: u32 = 70;
/// A figure of the table comes from a fresh pair of processes at each of these offsets of the code. Placement alone can
/// move a short loop by a tenth.
const OFFSETS: [u8; 4] = [0, 16, 32, 48];
/// A smaller change is within what two processes with the same code differ by.
const NOTABLE: f64 = 1.03;
/// One measurement shows no change up to this.
const SAME: f64 = 1.015;

#[derive(clap::Args)]
pub struct Options {
    /// Use only the cases whose name contains one of these
    filters: Vec<String>,
    /// Switch off only these, with commas [default: all that `vm-cli --list-passes` prints]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pass: Vec<String>,
    #[command(flatten)]
    rung: RungOptions,
}

#[derive(Clone, Copy)]
struct Round {
    millis: u32,
    longest_warm_up: u32,
    offset: u8,
}

impl Round {
    const SCREENING: Self =
        Self { millis: SCREENING_MILLIS, longest_warm_up: LONGEST_SCREENING_WARM_UP_MILLIS, offset: 0 };

    fn confirming(offset: u8) -> Self {
        Self { millis: CONFIRMING_MILLIS, longest_warm_up: u32::MAX, offset }
    }
}

struct Subject<'a> {
    case: &'a Case,
    checksum: String,
    warm_up_millis: u32,
    changed_by: BTreeSet<String>,
}

/// An optimization and a case. A *gain* is the time without the optimization over the time with it.
struct Pair<'a> {
    pass: &'a str,
    subject: &'a Subject<'a>,
    screened_gain: f64,
    confirmed_gains: Vec<f64>,
}

impl Pair<'_> {
    fn gain(&self) -> f64 {
        match &self.confirmed_gains[..] {
            [] => self.screened_gain,
            gains if self.has_one_direction() => geometric_mean(gains.iter().copied()),
            _ => 1.0,
        }
    }

    /// Whether every measurement shows a gain, or every one a loss. Of more than four, one may fail to.
    fn has_one_direction(&self) -> bool {
        let others = self.confirmed_gains.iter().filter(|gain| gain.powf(self.screened_gain.ln().signum()) <= SAME);
        others.count() <= usize::from(self.confirmed_gains.len() > OFFSETS.len())
    }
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

    eprintln!("Finding the passes that change each case");
    let subjects = cases.iter().filter_map(|case| timer.probe(case).transpose()).collect::<Result<Vec<_>>>()?;
    eprintln!("Screening");
    let mut pairs = Vec::new();
    for subject in &subjects {
        let changing: Vec<&str> = passes.iter().copied().filter(|pass| may_change(&subjects, subject, pass)).collect();
        eprintln!("{}: {} passes", subject.case.name(), changing.len());
        let gains = timer.gains(subject, &changing, Round::SCREENING)?;
        let pair = |(pass, screened_gain)| Pair { pass, subject, screened_gain, confirmed_gains: Vec::new() };
        pairs.extend(changing.into_iter().zip(gains).map(pair));
    }
    eprintln!("Measuring the best gains and the losses again");
    while let Some(index) = next_to_confirm(&pairs) {
        let pair = &mut pairs[index];
        // Some hundred losses are measured again, so by chance a few would hold four times.
        for offset in OFFSETS.repeat(if pair.screened_gain < 1.0 { 2 } else { 1 }) {
            pair.confirmed_gains.extend(timer.gains(pair.subject, &[pair.pass], Round::confirming(offset))?);
            if !pair.has_one_direction() {
                break;
            }
        }
        eprintln!("{} on {}: {:.2?}", pair.pass, pair.subject.case.name(), pair.confirmed_gains);
    }
    print!("{}", table(&pairs, &passes));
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
        let warm_up = |vm| Player::start(case.name(), vm, self.classes, case, millis / 2)?.warm();
        let (checksum, events) = self.rung.logged(warm_up)?;
        let is_of_harness = |event: &Value| event["method"].as_str().is_some_and(|it| it.starts_with("harness."));
        let changed_by = events.iter().filter(|event| !is_of_harness(event)).flat_map(causes).collect();
        let last_compile = events.iter().rfind(|it| is_tier_2_compile(it) && !is_of_harness(it));
        let last_millis = last_compile.and_then(|it| it["time_us"].as_u64()).unwrap_or(0) as u32 / 1000;
        let is_still_changing = 3 * last_millis > millis;
        let warm_up_millis = if is_still_changing { 3 * millis } else { SHORTEST_WARM_UP_MILLIS.max(2 * last_millis) };
        Ok(Some(Subject { case, checksum, warm_up_millis, changed_by }))
    }

    fn gains(&self, subject: &Subject, passes: &[&str], round: Round) -> Result<Vec<f64>> {
        let Round { millis, longest_warm_up, offset } = round;
        if passes.is_empty() {
            return Ok(Vec::new());
        }
        let settings: Vec<Option<&str>> = [None].into_iter().chain(passes.iter().copied().map(Some)).collect();
        let mut players = Vec::new();
        // With --sync-compile, each needs just one core to warm up.
        for settings in settings.chunks(std::thread::available_parallelism()?.get()) {
            let start = |without: &Option<&str>| {
                let mut vm = self.rung.command();
                vm.args(["--sync-compile", &format!("--code-offset={offset}")]);
                vm.args(without.map(|pass| format!("--disable-pass={pass}")));
                let label = format!("{} without {}", subject.case.name(), without.unwrap_or("any change"));
                Player::start(label, vm, self.classes, subject.case, subject.warm_up_millis.min(longest_warm_up))
            };
            for mut player in settings.iter().map(start).collect::<Result<Vec<_>>>()? {
                let (checksum, expected) = (player.warm()?, &subject.checksum);
                if checksum != *expected {
                    return Err(format!("{} gave {checksum}, but the first run gave {expected}", player.label).into());
                }
                players.push(player);
            }
        }
        let times = turns::play(&mut players, millis)?;
        Ok(times[1..].iter().map(|without| without / times[0]).collect())
    }
}

/// The optimizations without which the event would not have come about.
fn causes(event: &Value) -> Vec<String> {
    let is = |field: &str, values: &[&str]| values.iter().any(|&value| event[field] == value);
    let receivers = event["receivers"].as_array().map_or(0, Vec::len);
    let is_tested = is("binding", &["guarded", "sealed", "merged"]);
    let of_inliner = [
        ("test-many-receivers", is_tested && receivers > 2),
        ("list-receivers", is("binding", &["sealed", "merged"])),
        ("sample-receivers", event["dispatches"] == true || (is_tested && receivers > 1)),
        ("specialize-for-callers", event["sampled"] == true || is("reason", &["own_receivers", "copied"])),
        ("copy-methods", event["sampled"] == true || is("reason", &["copied"])),
    ];
    let pass = event["pass"].as_str().filter(|_| event["applied"] == true);
    of_inliner.into_iter().filter(|it| it.1).map(|it| it.0).chain(pass).map(str::to_owned).collect()
}

/// A pass that shows in no log may be one that does not tell, and so may change any case.
fn may_change(all: &[Subject], subject: &Subject, pass: &str) -> bool {
    subject.changed_by.contains(pass) || !all.iter().any(|other| other.changed_by.contains(pass))
}

fn of_pass<'p, 'a>(pairs: &'p [Pair<'a>], pass: &'p str) -> impl Iterator<Item = &'p Pair<'a>> {
    pairs.iter().filter(move |pair| pair.pass == pass)
}

/// Any loss, and the best gain of any pass, that still rests on screening.
fn next_to_confirm(pairs: &[Pair]) -> Option<usize> {
    let is_best = |pair: &Pair| of_pass(pairs, pair.pass).all(|other| other.gain() <= pair.gain());
    let matters = |pair: &Pair| pair.gain() < NOTABLE.recip() || (pair.gain() > NOTABLE && is_best(pair));
    pairs.iter().position(|pair| pair.confirmed_gains.is_empty() && matters(pair))
}

fn table(pairs: &[Pair], passes: &[&str]) -> String {
    let mut text = "| switched off | cases | best gain | worst loss |\n|---|---|---|---|\n".to_owned();
    for &pass in passes {
        let [gain, loss] = [1, -1].map(|sign| {
            let figures = |pair: &Pair| pair.confirmed_gains.iter().map(|gain| gain.powi(sign)).collect::<Vec<_>>();
            let is_beyond_noise = |pair: &&Pair| pair.gain().powi(sign) > NOTABLE;
            let confirmed = of_pass(pairs, pass).filter(|pair| !pair.confirmed_gains.is_empty());
            let largest =
                confirmed.filter(is_beyond_noise).max_by(|a, b| a.gain().powi(sign).total_cmp(&b.gain().powi(sign)));
            largest.map_or("none".to_owned(), |pair| {
                let (figure, range, case) = (pair.gain().powi(sign), figures(pair), pair.subject.case.name());
                format!("{figure:.2} ({:.2} to {:.2}) `{case}`", least(&range), most(&range))
            })
        });
        text += &format!("| `{pass}` | {} | {gain} | {loss} |\n", of_pass(pairs, pass).count());
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn subject<'a>(case: &'a Case, changed_by: &[&str]) -> Subject<'a> {
        let changed_by = changed_by.iter().map(|&name| name.into()).collect();
        Subject { case, checksum: String::new(), warm_up_millis: 0, changed_by }
    }

    fn cases() -> [Case; 3] {
        ["A", "B", "C"].map(|name| Case { suite: "s".into(), words: vec![name.into()], kind: Kind::WholeProcess })
    }

    #[test]
    fn a_pass_is_timed_where_it_changes_code_or_everywhere_if_it_never_says() {
        let cases = cases();
        let all = [subject(&cases[0], &["told"]), subject(&cases[1], &[])];
        let timed = |pass| all.each_ref().map(|subject| may_change(&all, subject, pass));
        assert_eq!((timed("told"), timed("silent")), ([true, false], [true, true]));
        assert_eq!(causes(&json!({"pass": "p", "applied": true})), ["p"]);
        assert!(causes(&json!({"pass": "p", "applied": false})).is_empty());
        let sealed = json!({"binding": "sealed", "receivers": [1, 2]});
        assert_eq!(causes(&sealed), ["list-receivers", "sample-receivers"]);
    }

    #[test]
    fn only_figures_that_hold_when_measured_again_reach_the_table() {
        let cases = cases();
        let subjects = cases.each_ref().map(|case| subject(case, &["p"]));
        let pair = |(subject, screened_gain)| Pair { pass: "p", subject, screened_gain, confirmed_gains: vec![] };
        let mut pairs: Vec<_> = subjects.iter().zip([3.0, 2.0, 0.5]).map(pair).collect();
        let mut fresh = [vec![1.0, 1.0], vec![1.0 + 1.0 / 3.0, 3.0], vec![0.8, 0.8]].into_iter();
        while let Some(index) = next_to_confirm(&pairs) {
            pairs[index].confirmed_gains = fresh.next().unwrap();
        }
        assert!(
            table(&pairs, &["p"]).ends_with("| `p` | 3 | 2.00 (1.33 to 3.00) `s/B` | 1.25 (1.25 to 1.25) `s/C` |\n")
        );
        for (gains, is_loss) in
            [(&[0.6, 1.01][..], false), (&[0.8, 0.8, 0.8, 0.8, 1.0], true), (&[0.8, 0.8, 0.8, 0.8, 1.0, 1.0], false)]
        {
            pairs[2].confirmed_gains = gains.to_vec();
            assert_eq!(table(&pairs, &["p"]).ends_with("`s/C` |\n"), is_loss);
        }
    }
}
