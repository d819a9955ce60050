//! Finds where the VM's options end and the program's arguments begin, and puts each option in Rung's spelling.
//!
//! Argument files are expanded on the way, since `@` means nothing once the main class has been seen.

use std::collections::VecDeque;
use std::ffi::OsString;

use clap::Command;

use super::argfile;
use super::spellings::{self, Meaning, SEPARATE_VALUE};
use crate::error::{Error, Result};

/// The word that ends the options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    ClassOrSource(String),
    Jar(String),
    Module(String),
    /// One of the JDK's programs, such as `javac`.
    Tool(String),
}

impl Target {
    pub fn name(&self) -> &str {
        let (Self::ClassOrSource(name) | Self::Jar(name) | Self::Module(name) | Self::Tool(name)) = self;
        name
    }
}

#[derive(Debug)]
pub struct ScannedOption {
    /// As the user wrote it, with a separate value joined on by `=`.
    pub typed: String,
    pub meaning: Meaning,
}

#[derive(Debug, Default)]
pub struct Scanned {
    pub options: Vec<ScannedOption>,
    pub target: Option<Target>,
    pub program_args: Vec<OsString>,
}

struct Words {
    given: std::vec::IntoIter<OsString>,
    /// What is left of the last argument file. These are not expanded again.
    from_file: VecDeque<String>,
    expand_files: bool,
}

impl Words {
    fn next(&mut self) -> Result<Option<String>> {
        while self.from_file.is_empty() {
            let Some(word) = self.given.next() else { return Ok(None) };
            let word = word.into_string().map_err(|word| {
                Error::new(format!("'{}' is not UTF-8 text", word.display()), "Options and their paths must be UTF-8.")
            })?;
            match word.strip_prefix('@').filter(|rest| self.expand_files && !rest.is_empty()) {
                Some(escaped) if escaped.starts_with('@') => return Ok(Some(escaped.to_owned())),
                Some(path) => self.from_file = argfile::read(path)?.into(),
                None => return Ok(Some(word)),
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// No value of an option starts with two dashes, so such a word means that the value was forgotten.
    fn value_of(&mut self, option: &str, what: &str) -> Result<String> {
        let value = self.next()?.filter(|value| !value.starts_with("--"));
        value.ok_or_else(|| Error::new(format!("{option} needs a value"), format!("Write {option} {what}.")))
    }
}

/// `command` tells which of Rung's options take a value.
pub fn scan(given: Vec<OsString>, command: &Command) -> Result<Scanned> {
    let mut words = Words { given: given.into_iter(), from_file: VecDeque::new(), expand_files: true };
    let mut scanned = Scanned::default();
    let mut saw_jar = false;
    while scanned.target.is_none() {
        let Some(word) = words.next()? else { break };
        match word.as_str() {
            // Options may stand between `-jar` and its file.
            "-jar" => saw_jar = true,
            "-m" | "--module" => scanned.target = Some(Target::Module(words.value_of(&word, "MODULE/Main")?)),
            "--tool" => scanned.target = Some(Target::Tool(words.value_of(&word, "NAME")?)),
            "--disable-@files" => words.expand_files = false,
            "--diff-log" => {
                for _ in ["OLD", "NEW"] {
                    let flag = format!("{word}={}", words.value_of(&word, "OLD NEW")?);
                    scanned.options.push(ScannedOption { typed: flag.clone(), meaning: Meaning::Flag(flag) });
                }
            }
            _ if word.starts_with("--module=") => {
                scanned.target = word.strip_prefix("--module=").map(|module| Target::Module(module.to_owned()));
            }
            _ if word.starts_with('-') => scanned.options.push(scan_option(word, &mut words, command)?),
            _ if saw_jar => scanned.target = Some(Target::Jar(word)),
            _ => scanned.target = Some(Target::ClassOrSource(word)),
        }
    }
    if saw_jar && scanned.target.is_none() {
        return Err(Error::new("-jar needs a value", "Write -jar FILE."));
    }
    scanned.program_args = words.from_file.into_iter().map(OsString::from).chain(words.given).collect();
    if matches!(scanned.target, Some(Target::Tool(_))) {
        take_tool_options(&mut scanned, command)?;
    }
    Ok(scanned)
}

/// Among a tool's arguments, `-JOPTION` is an option for the VM.
fn take_tool_options(scanned: &mut Scanned, command: &Command) -> Result<()> {
    let for_vm = scanned.program_args.extract_if(.., |arg| arg.as_encoded_bytes().starts_with(b"-J"));
    let for_vm = scan(for_vm.map(|arg| arg.to_string_lossy()["-J".len()..].into()).collect(), command)?;
    if for_vm.target.is_some() {
        return Err(Error::new("-J must be followed by an option of the VM", "Write them as one word: -J-Xmx1g."));
    }
    scanned.options.extend(for_vm.options);
    Ok(())
}

fn scan_option(word: String, words: &mut Words, command: &Command) -> Result<ScannedOption> {
    if let Some(meaning) = spellings::translate(&word)? {
        return Ok(ScannedOption { typed: word, meaning });
    }
    let flag = SEPARATE_VALUE.iter().find(|(spelling, _)| *spelling == word).map_or(word.as_str(), |(_, flag)| flag);
    let Some(long) = flag.strip_prefix("--").filter(|long| !long.is_empty()) else {
        return Err(unknown_option(&word, command));
    };
    let argument = command.get_arguments().find(|argument| argument.get_long() == Some(long));
    let flag = match argument.filter(|argument| argument.get_action().takes_values()) {
        Some(argument) => {
            let what = argument.get_value_names().and_then(<[_]>::first).map_or("VALUE", |name| name.as_str());
            format!("{flag}={}", words.value_of(&word, what)?)
        }
        None => flag.to_owned(),
    };
    Ok(ScannedOption { typed: flag.clone(), meaning: Meaning::Flag(flag) })
}

fn unknown_option(word: &str, command: &Command) -> Error {
    let name = word.split('=').next().unwrap_or(word);
    let lacks_a_dash = command.get_arguments().any(|argument| argument.get_long() == name.strip_prefix('-'));
    let remedy = if lacks_a_dash { format!("Did you mean -{name}?") } else { super::SEE_HELP.to_owned() };
    Error::new(format!("unknown option {word}"), remedy)
}
