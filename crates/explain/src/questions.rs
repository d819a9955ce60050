//! What a user asks about a run, and the answers: the same at the end of the run and from its log.

use std::path::Path;
use std::sync::Arc;

use rung_events::MethodPattern;

use crate::expect::Expectation;
use crate::model::{MEMORY_BUDGET, Model};
use crate::read::{ReadError, read_file};
use crate::report::Report;
use crate::run::Run;
use crate::styled::Text;
use crate::words::counted;
use crate::{explanation, near, summary};

/// The exit statuses for a report that could not be written, and for an unmet expectation.
const FAILED: u8 = 1;
const UNMET: u8 = 3;

#[derive(Clone, Debug, Default)]
pub struct Questions {
    pub explain: Vec<MethodPattern>,
    pub expect: Vec<Expectation>,
    /// The findings, and where the time went.
    pub profile: bool,
    pub report: Option<Arc<Report>>,
    /// The patterns of other options, each with its option's name. They only get a warning if they match nothing.
    pub other_patterns: Vec<(&'static str, MethodPattern)>,
}

/// Whether the answers, and the warnings, go where there is colour.
#[derive(Clone, Copy, Debug, Default)]
pub struct Colours {
    pub answers: bool,
    pub warnings: bool,
}

#[derive(Debug)]
pub struct Answers {
    pub text: String,
    pub warnings: String,
    pub status: u8,
}

impl Questions {
    /// Whether they are about more than which methods there are.
    pub fn need_events(&self) -> bool {
        self.profile || self.need_all_decisions()
    }

    /// The findings of a profile use no decisions but those about allocations.
    pub(crate) fn need_all_decisions(&self) -> bool {
        !self.explain.is_empty() || !self.expect.is_empty() || self.report.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.need_events() && self.other_patterns.is_empty()
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &MethodPattern> {
        let others = self.other_patterns.iter().map(|(_, pattern)| pattern);
        self.explain.iter().chain(self.expect.iter().map(|expectation| &expectation.pattern)).chain(others)
    }

    pub(crate) fn new_model(&self) -> Model {
        Model::new(self.patterns().cloned().collect(), MEMORY_BUDGET)
    }

    pub fn answer_from_log(&self, path: &Path, colours: Colours) -> Result<Answers, ReadError> {
        let mut model = self.new_model();
        let mut warnings = read_file(path, &mut model)?;
        let failure = model.exit.map(|exit| exit.status).filter(|&status| is_failure(status));
        warnings.extend(failure.map(|status| format!("the program of this log ended with status {status}")));
        let answers = self.answer(&model, &warnings, colours);
        let own_status = failure.filter(|_| !self.expect.is_empty()).map(|status| status as u8);
        Ok(Answers { status: own_status.unwrap_or(answers.status), ..answers })
    }

    pub(crate) fn answer(&self, model: &Model, earlier_warnings: &[String], colours: Colours) -> Answers {
        let run = Run::new(model);
        let (mut text, mut warnings) = (Text::new(colours.answers), Text::new(colours.warnings));
        earlier_warnings.iter().chain(&lack_of_room(model)).for_each(|warning| warnings.warning(warning));
        let explained = self.explain.iter().map(|pattern| ("--explain", pattern));
        for (option, pattern) in explained.chain(self.other_patterns.iter().map(|(option, pattern)| (*option, pattern)))
        {
            if run.matching(pattern).is_empty() {
                warnings.warning(&format!("{option} {pattern} {}", near::matches_no_method(&run, pattern)));
            }
        }

        if self.profile {
            summary::write(&mut text, &run);
        }
        let mut seen = std::collections::HashSet::new();
        let methods = self.explain.iter().flat_map(|pattern| run.matching(pattern));
        methods.filter(|&method| seen.insert(method)).for_each(|method| explanation::write(&mut text, &run, method));
        let unmet = self.expect.iter().filter(|expectation| !expectation.check(&run, &mut text)).count();
        let is_reported = self.report.as_ref().is_none_or(|report| write_report(report, &run, &mut warnings));
        let status = if unmet > 0 {
            UNMET
        } else if is_reported {
            0
        } else {
            FAILED
        };
        Answers { text: text.written, warnings: warnings.written, status }
    }
}

/// Whether a program's status comes before that of an unmet expectation. A shell sees only its low byte.
pub(crate) fn is_failure(status: i32) -> bool {
    status as u8 != 0
}

fn write_report(report: &Report, run: &Run<'_>, warnings: &mut Text) -> bool {
    let written = report.write(run);
    match &written {
        Ok(notices) => notices.iter().for_each(|notice| warnings.warning(notice)),
        Err(error) => warnings.error(&format!("cannot write the --report file '{}': {error}", report.path.display())),
    }
    written.is_ok()
}

pub(crate) fn lack_of_room(model: &Model) -> Option<String> {
    (model.skipped_lines > 0).then(|| {
        let (lines, limit) = (counted(model.skipped_lines, "line"), MEMORY_BUDGET >> 20);
        format!("the run's methods take over {limit} MB to hold, so {lines} of the log were left out")
    })
}
