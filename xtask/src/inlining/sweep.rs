//! Runs the workloads with each of the inliner's limits at several values, and plots time and code size.

use std::path::PathBuf;

use super::plot::{self, Point, Series};
use super::workloads::{self, Run, Workload};
use crate::bench::geometric_mean;
use crate::{Result, tools};

const SWEPT: [&str; 3] = ["inline-threshold=35,100,650", "inline-budget=1500,4000,20000", "inline-depth=4,8,30"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workloads: workloads::Options,
    /// An option of vm-cli and the values to give it; may be repeated
    #[arg(long, value_name = "OPTION=N,N,...", default_values = SWEPT, value_parser = parse_limit)]
    limit: Vec<Limit>,
    /// Processes for each value and workload, of which the fastest counts
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The SVG file to write
    #[arg(long)]
    chart: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
struct Limit {
    option: String,
    values: Vec<u32>,
}

fn parse_limit(text: &str) -> std::result::Result<Limit, String> {
    let (option, values) = text.split_once('=').ok_or("write it as inline-budget=1000,2000")?;
    let values = values.split(',').map(|value| value.parse().map_err(|_| format!("'{value}' is no whole number")));
    let mut values: Vec<u32> = values.collect::<std::result::Result<_, _>>()?;
    values.sort_unstable();
    values.dedup();
    Ok(Limit { option: format!("--{}", option.trim_start_matches('-')), values })
}

pub fn run(options: &Options) -> Result<()> {
    let workloads = options.workloads.prepare()?;
    let settings: Vec<_> =
        options.limit.iter().flat_map(|limit| limit.values.iter().map(|&value| (&limit.option, value))).collect();
    let mut vm_options = vec![Vec::new()];
    vm_options.extend(settings.iter().map(|&(option, value)| vec![option.clone(), value.to_string()]));
    let results =
        workloads.iter().map(|workload| measure(workload, &vm_options, options.runs)).collect::<Result<Vec<_>>>()?;

    println!("| setting | steady time | tier 2 code |\n|---|---|---|");
    let mut series: Vec<Series> = Vec::new();
    for (index, &(option, value)) in settings.iter().enumerate() {
        let ratio = |figure: usize| geometric_mean(results.iter().map(|of| of[1 + index][figure] / of[0][figure]));
        let point = Point { value, time: ratio(0), code: ratio(1) };
        println!("| `{option} {value}` | {:.2} | {:.2} |", point.time, point.code);
        match series.last_mut().filter(|series| series.option == *option) {
            Some(series) => series.points.push(point),
            None => series.push(Series { option: option.clone(), points: vec![point] }),
        }
    }
    options.chart.iter().try_for_each(|file| tools::write(file, &plot::draw(&series)))
}

/// The steady time and the bytes of tier 2 code with each set of options. The sets take turns, so that a slow spell
/// of the machine does not fall on one.
fn measure(workload: &Workload, vm_options: &[Vec<String>], runs: u32) -> Result<Vec<[f64; 2]>> {
    let mut best = vec![[f64::INFINITY; 2]; vm_options.len()];
    let mut first_output = None;
    for (index, options) in (0..runs).flat_map(|_| vm_options.iter().enumerate()) {
        let Run { steady_nanos, stdout, compiles } = workload.run(options)?;
        let (name, setting) = (&workload.name, options.join(" "));
        if *first_output.get_or_insert_with(|| stdout.clone()) != stdout {
            return Err(format!("{name} prints something else with '{setting}'").into());
        }
        let code: f64 = compiles.iter().filter(|compile| compile.tier == 2).map(|compile| compile.code_bytes).sum();
        if code == 0.0 {
            return Err(format!("nothing of {name} reached tier 2; give more --iterations").into());
        }
        eprintln!("{name:10} {setting:26} {:8.1} ms {:6.0} KiB", steady_nanos / 1e6, code / 1024.0);
        if steady_nanos < best[index][0] {
            best[index] = [steady_nanos, code];
        }
    }
    Ok(best)
}

#[test]
fn a_limit_is_an_option_and_numbers() {
    let limit = Limit { option: "--inline-depth".to_owned(), values: vec![4, 30] };
    assert_eq!(parse_limit("--inline-depth=30,4,4"), Ok(limit));
    assert!(parse_limit("inline-depth=4,x").unwrap_err().contains("'x'") && parse_limit("inline-depth").is_err());
}
