//! The sink of all events.
//!
//! Each event becomes one record that is written with one call and no buffer. So records never tear each other, and
//! the log is whole however the process ends.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rung_events::{Event, EventSink, MethodName, MethodPattern, Topic};

use crate::model::Model;
use crate::questions::{Colours, Questions};
use crate::styled::takes_colour;
use crate::{json, profiles, text};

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
    /// They are answered when the program ends.
    pub questions: Questions,
}

impl LogOptions {
    pub(crate) fn lists_compiles(&self) -> bool {
        self.compilation || self.inlining || self.optimizations
    }

    pub(crate) fn prints_assembly(&self, method: &MethodName) -> bool {
        self.assembly.iter().any(|pattern| pattern.matches(method))
    }

    fn wants_all_events(&self) -> bool {
        self.jit_log.is_some() || self.questions.need_events()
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
    model: Option<Model>,
}

impl Log {
    /// Fails if the JSON log cannot be written.
    pub fn open(options: LogOptions) -> io::Result<Self> {
        Self::with_text_output(options, Box::new(io::stderr()))
    }

    pub(crate) fn with_text_output(options: LogOptions, text: Box<dyn Write + Send>) -> io::Result<Self> {
        let mut json = options.jit_log.as_ref().map(File::create).transpose()?;
        if let Some(file) = &mut json {
            file.write_all(&json::header())?;
        }
        let model = (!options.questions.is_empty()).then(|| options.questions.new_model());
        Ok(Self { options, start: Instant::now(), outputs: Mutex::new(Some(Outputs { text, json, model })) })
    }
}

impl EventSink for Log {
    fn wants(&self, topic: Topic) -> bool {
        let options = &self.options;
        options.wants_all_events()
            || match topic {
                Topic::Compilation => options.lists_compiles() || options.deopt || !options.assembly.is_empty(),
                Topic::Inlining => options.inlining,
                Topic::Optimizations => options.optimizations,
                Topic::Deopt => options.deopt,
                Topic::Gc => options.gc,
                Topic::Census => !options.questions.is_empty(),
            }
    }

    fn wants_assembly(&self, method: &MethodName, tier: u8) -> bool {
        self.options.prints_assembly(method) || (tier == 2 && self.options.questions.report.is_some())
    }

    fn asks_about(&self, method: &dyn Fn() -> MethodName) -> bool {
        let mut patterns = self.options.questions.patterns().peekable();
        let method = patterns.peek().map(|_| method());
        method.is_some_and(|method| patterns.any(|pattern| pattern.matches(&method)))
    }

    fn emit(&self, event: Event) {
        let mut text = text::record(&event, &self.options);
        if let (Event::Profiles(profiles), Some(file)) = (&event, &self.options.collapsed_stacks)
            && let Err(error) = profiles::write_collapsed_stacks(profiles, &**file)
        {
            text += &format!("warning: the --collapsed-stacks file ends early: {error}\n");
        }
        let is_recorded = self.options.wants_all_events() || matches!(event, Event::Census(_));
        let json = is_recorded.then(|| json::record(&event, self.start.elapsed()));
        let mut outputs = self.outputs.lock();
        let Some(outputs) = outputs.as_mut() else { return };
        // With stderr closed there is nobody left to tell, and the program should go on.
        let _ = outputs.text.write_all(text.as_bytes());
        let Some(json) = json else { return };
        outputs.model.iter_mut().for_each(|model| model.add_record(&json));
        if let Some(file) = &mut outputs.json
            && let Err(error) = file.write_all(&json)
        {
            outputs.json = None;
            let _ = outputs.text.write_all(format!("warning: the --jit-log file ends early: {error}\n").as_bytes());
        }
    }

    /// A program's own failure comes before an unmet expectation.
    fn finish(&self, status: i32) -> i32 {
        let Some(Outputs { mut text, model: Some(model), .. }) = self.outputs.lock().take() else { return status };
        let has_colour = takes_colour(&io::stderr());
        let answers = self.options.questions.answer(&model, &[], Colours { answers: has_colour, warnings: has_colour });
        let _ = text.write_all((answers.text + &answers.warnings).as_bytes());
        // The process is about to end, and freeing a large model would only delay that.
        std::mem::forget(model);
        if status == 0 { answers.status.into() } else { status }
    }

    /// Lets a record that is being written finish, and keeps other threads from starting one that the exit would cut.
    fn flush(&self) {
        // A crashing thread may hold the lock itself.
        if let Some(mut outputs) = self.outputs.try_lock_for(Duration::from_secs(2)) {
            *outputs = None;
        }
    }
}
