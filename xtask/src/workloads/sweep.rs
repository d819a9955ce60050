//! Runs the workloads with each of the inliner's limits at several values, and plots time and code size.

use std::path::PathBuf;

use super::folder;
use super::plot::{self, Point, Series};
use crate::{Result, tools};

const SWEPT: [&str; 3] = ["inline-threshold=35,100,650", "inline-budget=1500,4000,20000", "inline-depth=4,8,30"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workloads: folder::Options,
    /// An option of vm-cli and the values to give it; may be repeated
    #[arg(long, value_name = "OPTION=N,N,...", default_values = SWEPT, value_parser = parse_limit)]
    limit: Vec<Limit>,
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
    let settings: Vec<_> =
        options.limit.iter().flat_map(|limit| limit.values.iter().map(|&value| (&limit.option, value))).collect();
    let vm_options: Vec<_> = settings.iter().map(|&(option, value)| vec![option.clone(), value.to_string()]).collect();
    let results = super::options::compare(&options.workloads, &vm_options, true)?;

    println!("| setting | steady time | tier 2 code |\n|---|---|---|");
    let mut series: Vec<Series> = Vec::new();
    for (&(option, value), ratios) in settings.iter().zip(results) {
        let point = Point { value, time: ratios.steady, code: ratios.code };
        println!("| `{option} {value}` | {:.2} | {:.2} |", point.time, point.code);
        match series.last_mut().filter(|series| series.option == *option) {
            Some(series) => series.points.push(point),
            None => series.push(Series { option: option.clone(), points: vec![point] }),
        }
    }
    options.chart.iter().try_for_each(|file| tools::write(file, &plot::draw(&series)))
}

#[test]
fn a_limit_is_an_option_and_numbers() {
    let limit = Limit { option: "--inline-depth".to_owned(), values: vec![4, 30] };
    assert_eq!(parse_limit("--inline-depth=30,4,4"), Ok(limit));
    assert!(parse_limit("inline-depth=4,x").unwrap_err().contains("'x'") && parse_limit("inline-depth").is_err());
}
