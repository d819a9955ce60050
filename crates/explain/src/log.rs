//! The sink of all events. Each becomes one record of text, which is written at once with one call, and goes to the
//! [`Recorder`].

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rung_events::{Event, EventSink, MethodName, MethodPattern, Outcome, Topic};

use crate::questions::{Colours, Questions, is_failure};
use crate::recorder::Recorder;
use crate::styled::takes_colour;
use crate::{profiles, text};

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

/// How long the end of the process waits for a thread that is writing. A crash cannot count on that thread.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(3600);
const PATIENCE_IN_A_CRASH: Duration = Duration::from_secs(2);

pub struct Log {
    options: LogOptions,
    /// `None` once the process has begun to end.
    text: Mutex<Option<Box<dyn Write + Send>>>,
    recorder: Option<Arc<Recorder>>,
}

impl Log {
    /// Fails if the JSON log cannot be written.
    pub fn open(options: LogOptions) -> io::Result<Self> {
        Self::with_text_output(options, Box::new(io::stderr()))
    }

    pub(crate) fn with_text_output(options: LogOptions, text: Box<dyn Write + Send>) -> io::Result<Self> {
        let file = options.jit_log.as_ref().map(File::create).transpose()?;
        let model = (!options.questions.is_empty()).then(|| options.questions.new_model());
        let recorder = (file.is_some() || model.is_some()).then(|| Recorder::start(file, model)).transpose()?;
        Ok(Self { options, text: Mutex::new(Some(text)), recorder })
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

    fn emit(&self, mut event: Event) {
        let mut text = text::record(&event, &self.options);
        if let (Event::Profiles(profiles), Some(file)) = (&event, &self.options.collapsed_stacks)
            && let Err(error) = profiles::write_collapsed_stacks(profiles, &**file)
        {
            text += &format!("warning: the --collapsed-stacks file ends early: {error}\n");
        }
        if !text.is_empty() {
            // With stderr closed there is nobody left to tell, and the program should go on.
            self.text.lock().iter_mut().for_each(|output| _ = output.write_all(text.as_bytes()));
        }
        if let Event::Compile(compile) = &mut event
            && self.options.jit_log.is_none()
            && !self.options.questions.need_all_decisions()
        {
            compile.decisions.retain(|decision| matches!(decision.outcome, Outcome::Allocation(_)));
        }
        if let Some(recorder) = &self.recorder
            && (self.options.wants_all_events() || matches!(event, Event::Census(_)))
        {
            recorder.add(event);
        }
    }

    fn finish(&self, status: i32) -> i32 {
        let model = self.recorder.as_ref().and_then(|recorder| recorder.close(PATIENCE_AT_EXIT));
        let (Some(model), Some(mut text)) = (model, self.text.lock().take()) else { return status };
        let has_colour = takes_colour(&io::stderr());
        let answers = self.options.questions.answer(&model, &[], Colours { answers: has_colour, warnings: has_colour });
        let _ = text.write_all((answers.text + &answers.warnings).as_bytes());
        // The process is about to end, and freeing a large model would only delay that.
        std::mem::forget(model);
        if is_failure(status) { status } else { answers.status.into() }
    }

    /// Lets a record that is being written finish, and keeps other threads from starting one that the exit would cut.
    fn flush(&self) {
        self.recorder.iter().for_each(|recorder| _ = recorder.close(PATIENCE_IN_A_CRASH));
        self.text.try_lock_for(PATIENCE_IN_A_CRASH).into_iter().for_each(|mut text| *text = None);
    }
}
