//! Fits the inliner's size weights to the code that the workloads compile, and counts the bytes of their profiles.

use std::collections::HashMap;

use super::folder::{Compile, Options};
use crate::Result;
use crate::bench::quantile;

const FITTING_ROUNDS: usize = 500;

/// A tier 2 compile.
struct Row {
    workload: usize,
    counts: Vec<f64>,
    bytes: f64,
    estimated_bytes: f64,
}

impl Row {
    fn predicted(&self, weights: &[f64]) -> f64 {
        self.counts.iter().zip(weights).map(|(count, weight)| count * weight).sum()
    }
}

pub fn run(options: &Options) -> Result<()> {
    let workloads = options.prepare()?;
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    println!(
        "| workload | methods with a profile | bytes for a method | bytes for a site | sites with a table |\n|---|---|---|---|---|"
    );
    for (index, workload) in workloads.iter().enumerate() {
        let compiles = workload.compiles(&[])?;
        print_profile_sizes(&workload.name, &compiles);
        for compile in compiles {
            let Some((operations, estimated_bytes)) = compile.operations.zip(compile.estimated_bytes) else { continue };
            let counts;
            (names, counts) = operations.into_iter().unzip();
            rows.push(Row { workload: index, counts, bytes: compile.code_bytes, estimated_bytes });
        }
    }
    if rows.is_empty() {
        return Err("nothing reached tier 2; give more --iterations".into());
    }
    let weights = fit(names.len(), rows.iter());
    println!("\nWeights for crates/optimizer/src/inline/size.rs, from {} compiles:", rows.len());
    names.iter().zip(&weights).for_each(|(name, weight)| println!("  {name:16} {weight:.0}"));
    println!("\n| weights | median error | 9 compiles in 10 | all code, estimated over real |\n|---|---|---|---|");
    print_errors("built in", &rows, |row| row.estimated_bytes);
    print_errors("fitted", &rows, |row| row.predicted(&weights));
    if workloads.len() > 1 {
        let without = |left_out| fit(names.len(), rows.iter().filter(move |row| row.workload != left_out));
        let weights: Vec<_> = (0..workloads.len()).map(without).collect();
        print_errors("fitted to the other workloads", &rows, |row| row.predicted(&weights[row.workload]));
    }
    Ok(())
}

/// Each method counts with its profile as it was at its last compile.
fn print_profile_sizes(name: &str, compiles: &[Compile]) {
    let profiled = compiles.iter().filter(|compile| compile.profile_bytes > 0);
    let last: HashMap<_, _> = profiled.map(|compile| ((&compile.method, &compile.descriptor), compile)).collect();
    let sum = |of: fn(&Compile) -> u64| last.values().map(|&compile| of(compile)).sum::<u64>() as f64;
    let (bytes, sites) = (sum(|it| it.profile_bytes), sum(|it| it.profile_sites).max(1.0));
    let (for_method, tables) = (bytes / last.len().max(1) as f64, 100.0 * sum(|it| it.profile_tables) / sites);
    println!("| {name} | {} | {for_method:.0} | {:.1} | {tables:.0}% |", last.len(), bytes / sites);
}

fn print_errors(name: &str, rows: &[Row], estimate: impl Fn(&Row) -> f64) {
    let error = |part| 100.0 * quantile(rows.iter().map(|row| (estimate(row) / row.bytes - 1.0).abs()), part);
    let ratio = rows.iter().map(&estimate).sum::<f64>() / rows.iter().map(|row| row.bytes).sum::<f64>();
    println!("| {name} | {:.0}% | within {:.0}% | {ratio:.2} |", error(0.5), error(0.9));
}

/// The likeliest weights if a compile's error is in proportion to its size (a gamma regression). Least squares would
/// be ruled by the few compiles that fold to almost nothing. Each round scales the weights, so none turns negative.
fn fit<'a>(kinds: usize, rows: impl Iterator<Item = &'a Row> + Clone) -> Vec<f64> {
    let mut weights = vec![1.0; kinds];
    for _ in 0..FITTING_ROUNDS {
        let (mut real, mut expected) = (vec![0.0; kinds], vec![0.0; kinds]);
        for row in rows.clone() {
            let predicted = row.predicted(&weights);
            for (kind, count) in row.counts.iter().enumerate() {
                real[kind] += count * row.bytes / (predicted * predicted);
                expected[kind] += count / predicted;
            }
        }
        for (kind, weight) in weights.iter_mut().enumerate() {
            *weight *= real[kind] / f64::max(expected[kind], f64::MIN_POSITIVE);
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(bytes_of: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let counts = [(1.0, 0.0), (2.0, 1.0), (5.0, 3.0), (9.0, 1.0)];
        let rows = counts.map(|(a, b)| Row {
            workload: 0,
            counts: vec![a, b, 0.0],
            bytes: bytes_of(a, b),
            estimated_bytes: 0.0,
        });
        fit(3, rows.iter()).into_iter().map(f64::round).collect()
    }

    #[test]
    fn exact_weights_are_found_and_none_is_negative() {
        assert_eq!(fitted(|a, b| 7.0 * a + 30.0 * b), [7.0, 30.0, 0.0]);
        assert_eq!(fitted(|a, b| 20.0 * a - 5.0 * b)[1], 0.0);
    }
}
