//! The table, which is printed as the cases finish, and its geometric means. The same data is the JSON.

use std::collections::BTreeMap;

use rung_java_home::Jdk;
use serde::{Deserialize, Serialize};

use super::suites::Case;
use super::{geometric_mean, least, most};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Nanoseconds,
    PeakBytes,
}

impl Unit {
    fn quantity(self) -> &'static str {
        match self {
            Self::Nanoseconds => "time",
            Self::PeakBytes => "peak memory",
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::PeakBytes => format!("{:.1} MB", value / f64::from(1 << 20)),
            Self::Nanoseconds if value >= 1e6 => format!("{:.2} ms", value / 1e6),
            Self::Nanoseconds if value >= 1e3 => format!("{:.2} us", value / 1e3),
            Self::Nanoseconds => format!("{value:.2} ns"),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Samples {
    /// Geometric.
    pub mean: f64,
    /// The worst over the best.
    spread: f64,
    all: Vec<f64>,
}

impl Samples {
    pub fn new(all: Vec<f64>) -> Self {
        Self { mean: geometric_mean(all.iter().copied()), spread: most(&all) / least(&all), all }
    }

    fn show(&self, unit: Unit) -> String {
        format!("{:>10} {:>5.0}%", unit.show(self.mean), (self.spread - 1.0) * 100.0)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub suite: String,
    pub case: String,
    pub tier: u8,
    unit: Unit,
    pub rung: Samples,
    /// In the order of [`Report::peers`].
    pub peers: Vec<Samples>,
    /// Rung over each peer.
    pub ratios: Vec<f64>,
}

impl Row {
    pub fn new(case: &Case, tier: u8, unit: Unit, rung: Samples, peers: Vec<Samples>) -> Self {
        let ratios = peers.iter().map(|peer| rung.mean / peer.mean).collect();
        Self { suite: case.suite.clone(), case: case.name(), tier, unit, rung, peers, ratios }
    }

    /// The case's name without its suite.
    pub fn short_name(&self) -> &str {
        self.case.split_once('/').map_or(&self.case, |(_, name)| name)
    }
}

/// Geometric means over the cases of one suite at one tier.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Mean {
    suite: String,
    unit: Unit,
    tier: u8,
    cases: usize,
    rung: f64,
    /// Rung over each peer.
    ratios: Vec<f64>,
    /// How many times as fast as Rung's tier below.
    speedup: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub cpu: String,
    jdk: String,
    pub peers: Vec<String>,
    pub runs: u32,
    pub rows: Vec<Row>,
    means: Vec<Mean>,
    pub failures: BTreeMap<String, String>,
    #[serde(skip)]
    name_width: usize,
}

impl Report {
    pub fn start(jdk: &Jdk, peers: Vec<String>, runs: u32, cases: &[Case]) -> Self {
        let cpu_info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cpu = model.map_or("unknown CPU", |(_, name)| name).to_owned();
        let name_width = cases.iter().map(|case| case.name().len()).max().unwrap_or(0);
        println!("{cpu}; JDK {}; geometric mean of {runs} runs; spread is the worst run over the best", jdk.version());
        println!("A ratio is Rung's figure over the peer's\n");
        let headings: String = peers.iter().map(|peer| format!("  {peer:>10} spread  ratio")).collect();
        println!("{:name_width$}  tier  {:>10} spread{headings}", "case", "Rung");
        Self { cpu, jdk: jdk.version().into(), peers, runs, name_width, ..Self::default() }
    }

    /// From each case's words, Rung's time and HotSpot's.
    #[cfg(test)]
    pub fn of_dispatch(cases: &[(&str, f64, f64)]) -> Self {
        let row = |&(words, rung, peer): &(&str, f64, f64)| {
            let words = words.split(' ').map(Into::into).collect();
            let case = Case { suite: super::dispatch::SUITE.into(), words, kind: super::suites::Kind::WholeProcess };
            Row::new(&case, 2, Unit::Nanoseconds, Samples::new(vec![rung]), vec![Samples::new(vec![peer])])
        };
        Self { peers: vec!["HotSpot 17".into()], rows: cases.iter().map(row).collect(), ..Self::default() }
    }

    pub fn add(&mut self, rows: Vec<Row>) {
        for row in &rows {
            let peers = row.peers.iter().zip(&row.ratios);
            let peers: String = peers.map(|(peer, ratio)| format!("  {}  {ratio:5.2}", peer.show(row.unit))).collect();
            println!(
                "{:width$}  {:4}  {}{peers}",
                row.case,
                row.tier,
                row.rung.show(row.unit),
                width = self.name_width
            );
        }
        self.rows.extend(rows);
    }

    pub fn add_failure(&mut self, case: &Case, error: &str) {
        println!("{:width$}  FAILED: {error}", case.name(), width = self.name_width);
        self.failures.insert(case.name(), error.to_owned());
    }

    pub fn summarize(&mut self) {
        self.means = means(&self.rows);
        let headings: String = self.peers.iter().map(|peer| format!("  over {peer:10}")).collect();
        println!("\n{:22} tier  cases  {:>10}{headings}  speed over the tier below", "geometric means", "Rung");
        for mean in &self.means {
            let ratios: String = mean.ratios.iter().map(|ratio| format!("  {ratio:15.2}")).collect();
            let speedup = mean.speedup.map_or("-".into(), |speedup| format!("{speedup:.2}"));
            let (name, rung) = (format!("{} {}", mean.suite, mean.unit.quantity()), mean.unit.show(mean.rung));
            println!("{name:22} {:4}  {:5}  {rung:>10}{ratios}  {speedup:>25}", mean.tier, mean.cases);
        }
    }
}

/// A case that fails has no row at any tier, so every tier's mean is over the same cases.
fn means(rows: &[Row]) -> Vec<Mean> {
    let mut groups: BTreeMap<(&str, Unit, u8), Vec<&Row>> = BTreeMap::new();
    for row in rows {
        groups.entry((&row.suite, row.unit, row.tier)).or_default().push(row);
    }
    let rung_mean = |rows: &[&Row]| geometric_mean(rows.iter().map(|row| row.rung.mean));
    let mean = |(&(suite, unit, tier), rows): (&(&str, Unit, u8), &Vec<&Row>)| {
        let below = tier.checked_sub(1).and_then(|below| groups.get(&(suite, unit, below)));
        let speedup = below.filter(|_| unit == Unit::Nanoseconds).map(|below| rung_mean(below) / rung_mean(rows));
        let ratio = |peer: usize| geometric_mean(rows.iter().map(|row| row.ratios[peer]));
        let ratios = (0..rows[0].peers.len()).map(ratio).collect();
        Mean { suite: suite.to_owned(), unit, tier, cases: rows.len(), rung: rung_mean(rows), ratios, speedup }
    };
    groups.iter().map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::suites::Kind;

    #[test]
    fn means_are_geometric_over_runs_and_cases() {
        let row = |class: &str, tier, rung: &[f64], hotspot: f64| {
            let case = Case { suite: "s".into(), words: vec![class.into()], kind: Kind::WholeProcess };
            Row::new(&case, tier, Unit::Nanoseconds, Samples::new(rung.into()), vec![Samples::new(vec![hotspot])])
        };
        let rows = [
            row("A", 0, &[40.0, 10.0], 10.0),
            row("A", 1, &[10.0], 10.0),
            row("B", 0, &[80.0], 10.0),
            row("B", 1, &[10.0], 40.0),
        ];
        assert_eq!(rows[0].rung.spread, 4.0);
        let rounded = |value: Option<f64>| value.map(|value| (value * 1e6).round() / 1e6);
        let found: Vec<_> =
            means(&rows).iter().map(|it| (it.tier, rounded(Some(it.ratios[0])), rounded(it.speedup))).collect();
        assert_eq!(found, [(0, Some(4.0), None), (1, Some(0.5), Some(4.0))]);
    }
}
