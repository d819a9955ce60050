//! Turns events into text and JSON lines.
//!
//! Each event becomes one record that is written with one call and no buffer. So records never tear each other, and
//! the log is whole however the process ends.

mod assembly;
mod call_tree;
mod decisions;
mod json;
mod profiles;
mod reasons;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rung_events::{Event, EventSink, MethodName, MethodPattern, Topic};

pub use json::FORMAT_VERSION;
pub use words::printable;

/// What to print on stderr, and where to write everything.
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    pub compilation: bool,
    pub inlining: bool,
    pub optimizations: bool,
    pub deopt: bool,
    pub gc: bool,
    pub assembly: Vec<MethodPattern>,
    /// If not empty, the text leaves out the compiles and deoptimizations of all other methods.
    pub only: Vec<MethodPattern>,
    pub jit_log: Option<PathBuf>,
    pub collapsed_stacks: Option<Arc<File>>,
}

impl LogOptions {
    fn lists_compiles(&self) -> bool {
        self.compilation || self.inlining || self.optimizations
    }
}

pub struct Log {
    options: LogOptions,
    start: Instant,
    /// `None` once the process has begun to end.
    outputs: Mutex<Option<Outputs>>,
}

struct Outputs {
    text: Box<dyn Write + Send>,
    json: Option<File>,
}

impl Log {
    /// Fails if the JSON log cannot be written.
    pub fn open(options: LogOptions) -> io::Result<Self> {
        Self::with_text_output(options, Box::new(io::stderr()))
    }

    fn with_text_output(options: LogOptions, text: Box<dyn Write + Send>) -> io::Result<Self> {
        let mut json = options.jit_log.as_ref().map(File::create).transpose()?;
        if let Some(file) = &mut json {
            file.write_all(&json::header())?;
        }
        Ok(Self { options, start: Instant::now(), outputs: Mutex::new(Some(Outputs { text, json })) })
    }
}

impl EventSink for Log {
    fn wants(&self, topic: Topic) -> bool {
        let options = &self.options;
        options.jit_log.is_some()
            || match topic {
                Topic::Compilation => options.lists_compiles() || options.deopt || !options.assembly.is_empty(),
                Topic::Inlining => options.inlining,
                Topic::Optimizations => options.optimizations,
                Topic::Deopt => options.deopt,
                Topic::Gc => options.gc,
            }
    }

    fn wants_assembly(&self, method: &MethodName) -> bool {
        self.options.assembly.iter().any(|pattern| pattern.matches(method))
    }

    fn emit(&self, event: Event) {
        let mut text = text::record(&event, &self.options);
        if let (Event::Profiles(profiles), Some(file)) = (&event, &self.options.collapsed_stacks)
            && let Err(error) = profiles::write_collapsed_stacks(profiles, &**file)
        {
            text += &format!("warning: the --collapsed-stacks file ends early: {error}\n");
        }
        let json = self.options.jit_log.as_ref().map(|_| json::record(&event, self.start.elapsed()));
        let mut outputs = self.outputs.lock();
        let Some(outputs) = outputs.as_mut() else { return };
        // With stderr closed there is nobody left to tell, and the program should go on.
        let _ = outputs.text.write_all(text.as_bytes());
        if let (Some(file), Some(json)) = (&mut outputs.json, json)
            && let Err(error) = file.write_all(&json)
        {
            outputs.json = None;
            let _ = outputs.text.write_all(format!("warning: the --jit-log file ends early: {error}\n").as_bytes());
        }
    }

    /// Lets a record that is being written finish, and keeps other threads from starting one that the exit would cut.
    fn flush(&self) {
        // A crashing thread may hold the lock itself.
        if let Some(mut outputs) = self.outputs.try_lock_for(Duration::from_secs(2)) {
            *outputs = None;
        }
    }
}
