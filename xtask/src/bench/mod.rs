//! The benchmark commands. docs/benchmarks.md has their methods.

pub mod chart;
pub mod compare;
mod dispatch;
pub mod passes;
mod process;
mod report;
mod runner;
pub mod scaling;
mod suites;

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}
