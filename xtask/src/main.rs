//! `cargo xtask`: the commands that set up, demonstrate, test and benchmark Rung.

mod applications;
mod bench;
mod fuzz;
mod jdk;
mod packages;
mod tools;
mod workloads;

use std::process::{Command, ExitCode};

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each command installs a JDK 17 first if it finds none.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build Rung and run a small polymorphic sample with its inlining log
    Demo,
    /// Run all tests
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Time Rung against HotSpot
    Bench(bench::compare::Options),
    /// Switch each optimization off in turn, and print a table of its best gain and worst loss
    BenchPasses(bench::passes::Options),
    /// Show how the optimizer's time and memory grow with the size of a method
    BenchScaling(bench::scaling::Options),
    /// Draw the chart of the dispatch suite from saved results
    BenchChart(bench::chart::Options),
    /// Fit the inliner's size estimate to the code of real workloads, and count the bytes of their profiles
    Sizes(workloads::WorkloadOptions),
    /// Run real workloads with the inliner's limits at several values, and plot time and code size
    Sweep(workloads::sweep::Options),
    /// Time real workloads with some of Rung's options against its defaults
    BenchOptions(workloads::options::Options),
    /// Run generated programs on HotSpot and on Rung, and explain any difference
    Fuzz(fuzz::Options),
    /// Run real jobs of Debian's Java packages on HotSpot and on Rung, and compare the results
    Applications(applications::Options),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Demo => demo(),
        Task::Test { args } => test(&args),
        Task::Bench(options) => bench::compare::run(&options),
        Task::BenchPasses(options) => bench::passes::run(&options),
        Task::BenchScaling(options) => bench::scaling::run(&options),
        Task::BenchChart(options) => bench::chart::run(&options),
        Task::Sizes(options) => workloads::sizes::run(&options),
        Task::Sweep(options) => workloads::sweep::run(&options),
        Task::BenchOptions(options) => workloads::options::run(&options),
        Task::Applications(options) => applications::run(&options),
        Task::Fuzz(options) => fuzz::run(&options).map_err(|error| error as _),
    };
    result.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn demo() -> Result<()> {
    let jdk = jdk::find_or_install()?;
    let vm = tools::build_vm()?;
    let classes = tools::compile_java(&jdk, &[tools::root().join("examples/Shapes.java")])?;
    let options = ["--sync-compile", "--print-inlining", "--print-deopt", "--print-only", "Shapes::*"];
    eprintln!("\n$ vm-cli {} -cp CLASSES Shapes", options.join(" ").replace("Shapes::*", "'Shapes::*'"));
    tools::run(Command::new(vm).args(options).arg("-cp").arg(classes.path()).arg("Shapes"))
}

fn test(args: &[String]) -> Result<()> {
    let jdk = jdk::find_or_install()?;
    // Only the report's tests need these two, so the others run without.
    _ = packages::find_or_install_jdk_sources(&jdk).inspect_err(|error| eprintln!("warning: {error}"));
    let browser = packages::find_or_install_browser().inspect_err(|error| eprintln!("warning: {error}")).ok();
    let mut cargo = tools::cargo();
    cargo.env("JAVA_HOME", &jdk.home).envs(browser.map(|browser| ("CHROMIUM", browser)));
    tools::run(cargo.args(["test", "--workspace"]).args(args))
}

#[test]
fn every_command_is_well_formed() {
    <Task as clap::CommandFactory>::command().debug_assert();
}
