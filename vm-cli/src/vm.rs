//! Turns the flags into each crate's options, and runs the program.

use std::process::ExitCode;

use rung_explain::{Log, LogOptions};
use rung_java_home::Jdk;

use crate::args::Flags;
use crate::error::{Error, Result};
use crate::program::Program;

pub fn run(_jdk: &Jdk, flags: &Flags, _program: Program) -> Result<ExitCode> {
    let _log = open_log(flags)?;
    Err(Error::new("running programs is not built yet", ""))
}

fn open_log(flags: &Flags) -> Result<Log> {
    let options = LogOptions {
        compilation: flags.print_compilation,
        inlining: flags.print_inlining,
        deopt: flags.print_deopt,
        gc: flags.print_gc,
        assembly: flags.print_assembly.clone(),
        only: flags.print_only.clone(),
        jit_log: flags.jit_log.clone(),
    };
    Log::open(options).map_err(|error| {
        let path = flags.jit_log.clone().unwrap_or_default();
        Error::new(
            format!("cannot write the --jit-log file '{}': {error}", path.display()),
            "Name a file in a folder that exists and that you may write to.",
        )
    })
}
