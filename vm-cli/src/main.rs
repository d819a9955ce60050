//! The command line of Rung: reads the options, finds the JDK and wires the crates together.

mod args;
mod cost_table;
mod diagnostics;
mod error;
mod home;
mod jdk;
mod outputs;
mod program;
mod questions;
mod tools;
mod vm;

use std::io::Write;
use std::process::ExitCode;

use args::VersionRequest;
use error::{Error, Result};
use program::Launch;
use rung_java_home::Jdk;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        print_to(std::io::stderr(), &format!("{error}\n"));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let command_line = args::parse(std::env::args_os().skip(1).collect(), |name| std::env::var_os(name))?;
    let flags = &command_line.flags;
    for notice in &command_line.notices {
        print_to(std::io::stderr(), &format!("{}\n", rung_explain::printable(notice)));
    }
    if flags.help {
        print_result(&args::help())?;
        return Ok(ExitCode::SUCCESS);
    }
    if flags.list_passes {
        print_result(&rung_tiering::optional_passes().flat_map(|name| [name, "\n"]).collect::<String>())?;
        return Ok(ExitCode::SUCCESS);
    }
    if flags.from_log.is_some() || !flags.diff_log.is_empty() {
        return questions::answer_from_logs(&command_line);
    }
    diagnostics::start()?;
    let jdk = jdk::locate(flags.java_home.as_deref())?;
    tracing::debug!(home = %jdk.home.display(), version = jdk.version(), "found the JDK");
    if let Some(request) = flags.print_version {
        print_version(&jdk, request, flags.tier_stop);
        if request.stops() && !flags.only_reports() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if flags.cost_table {
        return cost_table::print(&jdk, flags).map(|()| ExitCode::SUCCESS);
    }
    if let Some(folder) = &flags.make_home {
        let home = home::make(&jdk, folder)?;
        print_to(std::io::stdout(), &format!("Made {}. Set JAVA_HOME to it.\n", home.display()));
        return Ok(ExitCode::SUCCESS);
    }
    let java_home = home::for_program(&jdk).unwrap_or_else(|error| {
        let warning = format!("warning: child JVMs will not be Rung, for want of a cache folder: {error}\n");
        print_to(std::io::stderr(), &warning);
        jdk.home.clone()
    });
    let class_path = std::env::var_os("CLASSPATH").map(|path| path.to_string_lossy().into_owned());
    let launch = Launch::new(&command_line, &java_home, class_path)?;
    vm::run(&jdk, flags, launch, questions::of(&command_line, Some(&jdk))?)
}

fn print_version(jdk: &Jdk, request: VersionRequest, tier_stop: u8) {
    match request {
        VersionRequest::Stdout | VersionRequest::StdoutThenRun => {
            print_to(std::io::stdout(), &jdk::version_text(jdk, jdk.version(), tier_stop));
        }
        VersionRequest::Stderr | VersionRequest::StderrThenRun => {
            let version = format!("version \"{}\"", jdk.version());
            print_to(std::io::stderr(), &jdk::version_text(jdk, &version, tier_stop));
        }
    }
}

/// Writes what the user has asked for. False if the reader has gone, as after `| head`, which is no failure.
fn print_result(text: &str) -> Result<bool> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::from_cause(format!("cannot write to stdout: {error}"))),
    }
}

/// Unlike `print!`, this does not panic when the reader has gone.
fn print_to(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes());
}
