//! Holds sets of Rung's options against the defaults, on real workloads.

use super::folder::{self, Workload};
use crate::Result;
use crate::bench::geometric_mean;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    workloads: folder::Options,
    /// Options of vm-cli, with spaces between them; repeatable. With none in it, it shows the noise
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, required = true)]
    with: Vec<String>,
    /// Also compare the bytes of tier 2 code, which takes one more run
    #[arg(long)]
    code: bool,
}

/// With some options, over the defaults.
#[derive(Clone, Copy)]
pub struct Ratios {
    pub steady: f64,
    pub whole: f64,
    /// 1 if it was not asked for.
    pub code: f64,
}

impl Ratios {
    fn mean(all: &[Self]) -> Self {
        let mean = |figure: fn(&Self) -> f64| geometric_mean(all.iter().map(figure));
        Self { steady: mean(|it| it.steady), whole: mean(|it| it.whole), code: mean(|it| it.code) }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let split = |text: &String| text.split_whitespace().map(str::to_owned).collect();
    let settings: Vec<Vec<String>> = options.with.iter().map(split).collect();
    let means = compare(&options.workloads, &settings, options.code)?;
    println!("| options | steady time | whole time | tier 2 code |\n|---|---|---|---|");
    for (text, Ratios { steady, whole, code }) in options.with.iter().zip(means) {
        let code = if options.code { format!("{code:.2}") } else { String::new() };
        println!("| `{text}` | {steady:.3} | {whole:.3} | {code} |");
    }
    Ok(())
}

/// For each set of options, the geometric means over all workloads and runs.
pub fn compare(options: &folder::Options, settings: &[Vec<String>], with_code: bool) -> Result<Vec<Ratios>> {
    let with_defaults = [&[Vec::new()], settings].concat();
    let mut results = vec![Vec::new(); settings.len()];
    for workload in options.prepare()? {
        let code = |setting: &Vec<String>| if with_code { tier_2_bytes(&workload, setting) } else { Ok(1.0) };
        let code = with_defaults.iter().map(code).collect::<Result<Vec<_>>>()?;
        for _ in 0..options.runs {
            let runs = workload.run_in_turns(&with_defaults)?;
            for (index, setting) in settings.iter().enumerate() {
                let (run, code) = (&runs[1 + index], code[1 + index] / code[0]);
                let (steady, whole) = (run.steady_over(&runs[0]), run.whole_over(&runs[0]));
                eprintln!("{:10} steady {steady:.3}  whole {whole:.3}  {}", workload.name, setting.join(" "));
                results[index].push(Ratios { steady, whole, code });
            }
        }
    }
    Ok(results.iter().map(|of_setting| Ratios::mean(of_setting)).collect())
}

fn tier_2_bytes(workload: &Workload, setting: &[String]) -> Result<f64> {
    let bytes: f64 = workload.compiles(setting)?.iter().filter(|it| it.tier == 2).map(|it| it.code_bytes).sum();
    if bytes == 0.0 {
        return Err(format!("nothing of {} reached tier 2; give more --iterations", workload.name).into());
    }
    Ok(bytes)
}
