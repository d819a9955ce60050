//! Measures what the inliner's constants should be, on real applications.

mod plot;
pub mod sizes;
pub mod sweep;
mod workloads;

pub use workloads::Options as WorkloadOptions;

/// The value below which this part of them lie. There is at least one.
fn quantile(values: impl IntoIterator<Item = f64>, part: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * part).round() as usize]
}
