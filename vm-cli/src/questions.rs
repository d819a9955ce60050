//! What the user asks about a run: of one that is about to start, or of saved logs.

use std::io::{stderr, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use rung_explain::{Colours, Questions, Report, takes_colour};
use rung_java_home::Jdk;

use crate::args::{CommandLine, Flags, Target};
use crate::error::{Error, Result};
use crate::{jdk, outputs, print_result, print_to};

/// Without a JDK, a report has no source for the JDK's classes.
pub fn of(command_line: &CommandLine, jdk: Option<&Jdk>) -> Result<Questions> {
    outputs::check(command_line)?;
    let flags = &command_line.flags;
    let others = [
        ("--print-assembly", &flags.print_assembly),
        ("--print-ir", &flags.print_ir),
        ("--print-only", &flags.print_only),
    ];
    let other_patterns =
        others.into_iter().flat_map(|(option, patterns)| patterns.iter().map(move |it| (option, it.clone())));
    Ok(Questions {
        explain: flags.explain.clone(),
        expect: flags.expect.clone(),
        profile: flags.profile,
        report: flags.report.as_deref().map(|path| report(path, command_line, jdk)).transpose()?,
        other_patterns: other_patterns.collect(),
    })
}

pub fn answer_from_logs(command_line: &CommandLine) -> Result<ExitCode> {
    let flags = &command_line.flags;
    if let Some(target) = &command_line.target {
        return Err(Error::new(
            format!("'{}' cannot be run while a saved log is read", target.name()),
            "Record a run with --jit-log FILE, and then read that with --from-log FILE or --diff-log OLD NEW.",
        ));
    }
    if let Some(option) = option_for_a_run(flags) {
        let remedy = "A saved log answers --explain, --expect, --profile and --report.";
        return Err(Error::new(format!("{option} needs a running program"), remedy));
    }
    let colours = Colours { answers: takes_colour(&stdout()), warnings: takes_colour(&stderr()) };
    let has_questions = !flags.explain.is_empty() || !flags.expect.is_empty() || flags.report.is_some();
    let answers = match (&flags.from_log, &flags.diff_log[..]) {
        (Some(log), []) => {
            let jdk = flags.report.as_ref().and_then(|_| jdk::locate(flags.java_home.as_deref()).ok());
            let mut questions = of(command_line, jdk.as_ref())?;
            questions.profile |= !has_questions;
            questions.answer_from_log(log, colours)
        }
        (None, [old, new]) if !has_questions => rung_explain::diff_logs(old, new, colours),
        _ => {
            let cause = "--diff-log takes two logs, and none of --from-log, --explain, --expect and --report";
            return Err(Error::new(cause, "Write --diff-log OLD NEW."));
        }
    };
    let answers = answers.map_err(Error::from_cause)?;
    print_result(&answers.text)?;
    print_to(stderr(), &answers.warnings);
    Ok(answers.status.into())
}

/// The first option that would print or write something about a run, but cannot about its log.
fn option_for_a_run(flags: &Flags) -> Option<&'static str> {
    let options = [
        ("--print-compilation", flags.print_compilation),
        ("--print-inlining", flags.print_inlining),
        ("--print-optimizations", flags.print_optimizations),
        ("--print-deopt", flags.print_deopt),
        ("--print-gc", flags.print_gc),
        ("--print-assembly", !flags.print_assembly.is_empty()),
        ("--print-ir", !flags.print_ir.is_empty()),
        ("--print-layout", !flags.print_layout.is_empty()),
        ("--alloc-profile", flags.alloc_profile),
        ("--collapsed-stacks", flags.collapsed_stacks.is_some()),
        ("--jit-log", flags.jit_log.is_some()),
    ];
    options.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
}

fn report(path: &Path, command_line: &CommandLine, jdk: Option<&Jdk>) -> Result<Arc<Report>> {
    let flags = &command_line.flags;
    let target = command_line.target.as_ref().map(Target::name);
    let mut source_path: Vec<_> = flags.source_path.iter().filter(|it| !it.is_empty()).map(PathBuf::from).collect();
    if let Some(missing) = source_path.iter().find(|root| !root.exists()) {
        let cause = format!("--source-path names '{}', which does not exist", missing.display());
        return Err(Error::new(cause, "Name the folders or jars that hold your packages."));
    }
    let source_file = target.filter(|name| name.ends_with(".java"));
    source_path.extend(source_file.and_then(|file| Some(Path::new(".").join(file).parent()?.to_owned())));
    source_path.extend(flags.source_path.is_empty().then(|| PathBuf::from(".")));
    source_path.extend(jdk.map(|jdk| jdk.home.join("lib/src.zip")).filter(|archive| archive.is_file()));

    let title = target.map(str::to_owned).or_else(|| Some(flags.from_log.as_ref()?.display().to_string()));
    let report = Report::create(path.to_owned(), title.unwrap_or_default(), source_path);
    report.map(Arc::new).map_err(|error| Error::unwritable("--report", path, &error))
}
