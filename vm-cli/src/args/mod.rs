//! From the words of the command line and the environment to [`Flags`].
//!
//! `scan` finds the options and rewrites `java`'s spellings; clap then checks and types them.

mod argfile;
mod flags;
mod scan;
mod spellings;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Command, CommandFactory, FromArgMatches};

pub use flags::{Check, Flags, Stress, VersionRequest};
use scan::ScannedOption;
pub use scan::Target;
use spellings::Meaning;
pub use values::AssertionScope;

use crate::error::{Error, Result};

const SEE_HELP: &str = "vm-cli --help lists the options.";

/// Variables that hold options. Later options win, and the command line comes last.
const OPTION_VARIABLES: [(&str, &str); 2] = [("JAVA_TOOL_OPTIONS", ""), ("JDK_JAVA_OPTIONS", "NOTE: ")];

#[derive(Debug)]
pub struct CommandLine {
    pub flags: Flags,
    pub target: Option<Target>,
    pub program_args: Vec<OsString>,
    /// The options as the program sees them in `RuntimeMXBean.getInputArguments`: one word each, no class path.
    pub vm_arguments: Vec<String>,
    /// Lines for stderr.
    pub notices: Vec<String>,
}

pub fn help() -> String {
    Flags::command().render_help().to_string()
}

pub fn parse(words: Vec<OsString>, variable: impl Fn(&str) -> Option<OsString>) -> Result<CommandLine> {
    let command = Flags::command().no_binary_name(true);
    let mut options = Vec::new();
    let mut notices = Vec::new();
    for (name, note) in OPTION_VARIABLES {
        let Some(text) = variable(name) else { continue };
        let text = text.to_string_lossy();
        notices.push(format!("{note}Picked up {name}: {text}"));
        options.extend(scan_variable(name, &text, &command)?);
    }
    let scanned = scan::scan(words, &command)?;
    options.extend(scanned.options);

    let flags = type_options(&options, command)?;
    check_heap_sizes(&flags)?;
    let ignored: Vec<&str> =
        options.iter().filter(|option| option.meaning == Meaning::Ignored).map(|option| &*option.typed).collect();
    if !ignored.is_empty() {
        notices.push(format!("warning: Rung ignores {}", ignored.join(" ")));
    }
    let vm_arguments = options.into_iter().map(|option| option.typed).filter(|typed| is_vm_argument(typed)).collect();
    Ok(CommandLine { flags, target: scanned.target, program_args: scanned.program_args, vm_arguments, notices })
}

fn is_vm_argument(typed: &str) -> bool {
    !["--class-path=", "--java-home=", "--source=", "-showversion", "--show-version"]
        .iter()
        .any(|option| typed.starts_with(option))
}

fn scan_variable(name: &str, text: &str, command: &Command) -> Result<Vec<ScannedOption>> {
    let words = argfile::split_variable(name, text)?.into_iter().map(OsString::from).collect();
    let scanned = scan::scan(words, command)?;
    match scanned.target {
        Some(target) => Err(Error::new(
            format!("{name} names a program to run, '{}'", target.name()),
            "It may hold only options. Name the program on the command line.",
        )),
        None => Ok(scanned.options),
    }
}

fn type_options(options: &[ScannedOption], command: Command) -> Result<Flags> {
    let words = options.iter().filter_map(|option| match &option.meaning {
        Meaning::Flag(flag) => Some(flag),
        Meaning::Redundant | Meaning::Ignored => None,
    });
    let matches = command.try_get_matches_from(words);
    matches.and_then(|matches| Flags::from_arg_matches(&matches)).map_err(|error| explain(&error, options))
}

/// Restates clap's complaint in terms of what the user typed, which may have been one of `java`'s spellings.
fn explain(error: &clap::Error, options: &[ScannedOption]) -> Error {
    let context = |kind: ContextKind| error.get(kind).map(ToString::to_string);
    let argument = context(ContextKind::InvalidArg).unwrap_or_default();
    let name = argument.split([' ', '=']).next().unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument {
        let remedy = context(ContextKind::SuggestedArg).map(|similar| format!("Did you mean {similar}?"));
        return Error::new(format!("unknown option {name}"), remedy.unwrap_or_else(|| SEE_HELP.to_owned()));
    }
    let value = context(ContextKind::InvalidValue).unwrap_or_default();
    let culprit = options.iter().find(|option| match &option.meaning {
        Meaning::Flag(flag) => flag.split_once('=').is_some_and(|(flag, values)| {
            flag == name && (values == value || values.split(',').any(|part| part == value))
        }),
        Meaning::Redundant | Meaning::Ignored => false,
    });
    let expected = match (std::error::Error::source(error), context(ContextKind::ValidValue)) {
        (Some(source), _) => source.to_string(),
        (None, Some(choices)) if !choices.is_empty() => format!("expected any of {choices}"),
        _ if error.kind() == ErrorKind::TooManyValues => format!("{name} takes no value"),
        _ => format!("{name} needs a value"),
    };
    let typed = culprit.map_or(name, |option| &option.typed);
    Error::new(format!("bad value in {typed}: {expected}"), SEE_HELP)
}

fn check_heap_sizes(flags: &Flags) -> Result<()> {
    match (flags.initial_heap, flags.max_heap) {
        (Some(initial), Some(max)) if initial > max => Err(Error::new(
            format!("-Xms{} is larger than -Xmx{}", values::spell_size(initial), values::spell_size(max)),
            "Lower -Xms or raise -Xmx.",
        )),
        _ => Ok(()),
    }
}
