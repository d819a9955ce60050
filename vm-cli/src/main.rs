//! The command line of Rung: reads the options, finds the JDK and wires the crates together.

#![allow(unused)] // Until `vm` has crates to hand the options to.

mod args;
mod diagnostics;
mod error;
mod jdk;
mod program;
mod vm;

use std::io::Write;
use std::process::ExitCode;

use args::VersionRequest;
use error::Result;
use program::Program;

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
        print_to(std::io::stdout(), &args::help());
        return Ok(ExitCode::SUCCESS);
    }
    diagnostics::start()?;
    let jdk = jdk::locate(flags.java_home.as_deref())?;
    tracing::debug!(home = %jdk.home.display(), version = jdk.version(), "found the JDK");
    if let Some(request) = flags.print_version {
        let (to_stdout, then_run) = match request {
            VersionRequest::Stderr => (false, false),
            VersionRequest::Stdout => (true, false),
            VersionRequest::StderrThenRun => (false, true),
            VersionRequest::StdoutThenRun => (true, true),
        };
        if to_stdout {
            print_to(std::io::stdout(), &jdk::version_text(&jdk, jdk.version(), flags.tier_stop));
        } else {
            let version = format!("version \"{}\"", jdk.version());
            print_to(std::io::stderr(), &jdk::version_text(&jdk, &version, flags.tier_stop));
        }
        if !then_run {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let class_path = std::env::var_os("CLASSPATH").map(|path| path.to_string_lossy().into_owned());
    vm::run(&jdk, flags, Program::new(&command_line, class_path)?)
}

/// Unlike `print!`, this does not panic when the reader has gone, as after `--help | head`.
fn print_to(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes());
}
