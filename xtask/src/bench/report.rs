//! The table, which is printed as the cases finish, and its geometric means. The same data is the JSON.

use std::collections::BTreeMap;

use rung_java_home::Jdk;
use serde::Serialize;

use super::suites::Case;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

#[derive(Debug, Serialize)]
pub struct Samples {
    best: f64,
    /// The worst over the best.
    spread: f64,
    all: Vec<f64>,
}

impl Samples {
    pub fn new(all: &[f64]) -> Self {
        let best = all.iter().copied().fold(f64::INFINITY, f64::min);
        Self { best, spread: all.iter().copied().fold(best, f64::max) / best, all: all.to_vec() }
    }

    fn show(&self, unit: Unit) -> String {
        format!("{:>10} {:>5.0}%", unit.show(self.best), (self.spread - 1.0) * 100.0)
    }
}

#[derive(Debug, Serialize)]
pub struct Row {
    suite: String,
    case: String,
    tier: u8,
    unit: Unit,
    rung: Samples,
    hotspot: Option<Samples>,
    /// Rung over HotSpot.
    ratio: Option<f64>,
}

impl Row {
    pub fn new(case: &Case, tier: u8, unit: Unit, rung: Samples, hotspot: Option<Samples>) -> Self {
        let ratio = hotspot.as_ref().map(|hotspot| rung.best / hotspot.best);
        Self { suite: case.suite.clone(), case: case.name(), tier, unit, rung, hotspot, ratio }
    }
}

/// Geometric means over the cases of one suite at one tier.
#[derive(Debug, PartialEq, Serialize)]
struct Mean {
    suite: String,
    unit: Unit,
    tier: u8,
    cases: usize,
    rung: f64,
    /// Rung over HotSpot.
    ratio: Option<f64>,
    /// How many times as fast as Rung's tier below.
    speedup: Option<f64>,
}

#[derive(Serialize)]
pub struct Report {
    cpu: String,
    jdk: String,
    runs: u32,
    rows: Vec<Row>,
    means: Vec<Mean>,
    pub failures: BTreeMap<String, String>,
    #[serde(skip)]
    name_width: usize,
}

impl Report {
    pub fn start(jdk: &Jdk, runs: u32, cases: &[Case]) -> Self {
        let cpu_info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cpu = model.map_or("unknown CPU", |(_, name)| name).to_owned();
        let name_width = cases.iter().map(|case| case.name().len()).max().unwrap_or(0);
        println!("{cpu}; JDK {}; best of {runs}; spread is the worst run over the best\n", jdk.version());
        println!("{:name_width$}  tier  {:>10} spread  {:>10} spread  Rung/HotSpot", "case", "Rung", "HotSpot");
        Self {
            cpu,
            jdk: jdk.version().into(),
            runs,
            rows: vec![],
            means: vec![],
            failures: BTreeMap::new(),
            name_width,
        }
    }

    pub fn add(&mut self, rows: Vec<Row>) {
        for row in &rows {
            let peer = row.hotspot.as_ref().zip(row.ratio);
            let peer = peer.map(|(peer, ratio)| format!("  {}  {ratio:12.2}", peer.show(row.unit))).unwrap_or_default();
            println!("{:width$}  {:4}  {}{peer}", row.case, row.tier, row.rung.show(row.unit), width = self.name_width);
        }
        self.rows.extend(rows);
    }

    pub fn add_failure(&mut self, case: &Case, error: &str) {
        println!("{:width$}  FAILED: {error}", case.name(), width = self.name_width);
        self.failures.insert(case.name(), error.to_owned());
    }

    pub fn summarize(&mut self) {
        self.means = means(&self.rows);
        println!("\n{:22} tier  cases  {:>10}  Rung/HotSpot  speed over the tier below", "geometric means", "Rung");
        for mean in &self.means {
            let [ratio, speedup] = [mean.ratio, mean.speedup].map(|it| it.map_or("-".into(), |it| format!("{it:.2}")));
            let (name, rung) = (format!("{} {}", mean.suite, mean.unit.quantity()), mean.unit.show(mean.rung));
            println!("{name:22} {:4}  {:5}  {rung:>10}  {ratio:>12}  {speedup:>25}", mean.tier, mean.cases);
        }
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// A case that fails has no row at any tier, so every tier's mean is over the same cases.
fn means(rows: &[Row]) -> Vec<Mean> {
    let mut groups: BTreeMap<(&str, Unit, u8), Vec<&Row>> = BTreeMap::new();
    for row in rows {
        groups.entry((&row.suite, row.unit, row.tier)).or_default().push(row);
    }
    let rung_mean = |rows: &[&Row]| geometric_mean(&rows.iter().map(|row| row.rung.best).collect::<Vec<_>>());
    let mean = |(&(suite, unit, tier), rows): (&(&str, Unit, u8), &Vec<&Row>)| {
        let below = tier.checked_sub(1).and_then(|below| groups.get(&(suite, unit, below)));
        let speedup = below.filter(|_| unit == Unit::Nanoseconds).map(|below| rung_mean(below) / rung_mean(rows));
        let ratio = rows.iter().map(|row| row.ratio).collect::<Option<Vec<_>>>().map(|ratios| geometric_mean(&ratios));
        Mean { suite: suite.to_owned(), unit, tier, cases: rows.len(), rung: rung_mean(rows), ratio, speedup }
    };
    groups.iter().map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::suites::Kind;

    #[test]
    fn means_are_geometric_over_the_best_runs() {
        let row = |class: &str, tier, rung: &[f64], hotspot: f64| {
            let case = Case { suite: "s".into(), words: vec![class.into()], kind: Kind::WholeProcess };
            Row::new(&case, tier, Unit::Nanoseconds, Samples::new(rung), Some(Samples::new(&[hotspot])))
        };
        let rows = [
            row("A", 0, &[30.0, 20.0], 10.0),
            row("A", 1, &[10.0], 10.0),
            row("B", 0, &[80.0], 10.0),
            row("B", 1, &[10.0], 40.0),
        ];
        assert_eq!(rows[0].rung.spread, 1.5);
        let rounded = |value: Option<f64>| value.map(|value| (value * 1e6).round() / 1e6);
        let found: Vec<_> = means(&rows).iter().map(|it| (it.tier, rounded(it.ratio), rounded(it.speedup))).collect();
        assert_eq!(found, [(0, Some(4.0), None), (1, Some(0.5), Some(4.0))]);
    }
}
