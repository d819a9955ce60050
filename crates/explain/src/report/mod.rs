//! `--report`: one HTML page that needs no other file.
//!
//! The page is a fixed frame and script with the run's facts as JSON. The script builds only what is in view, so a
//! large run opens quickly. Each kind of fact has a budget of bytes, which the hottest methods get first.

mod files;
mod flame;
mod methods;
mod sources;
mod texts;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use crate::findings::{self, Finding};
use crate::run::Run;
use crate::summary;
use crate::words::{counted, fine_percent, grouped};

const MOST_FINDINGS: usize = 5;
/// Kinds of code after the three tiers, as the page's script numbers them.
const INLINED: u8 = 3;
const NOT_JAVA: u8 = 4;

const SCRIPT: &str = concat!(
    include_str!("script/common.js"),
    include_str!("script/methods.js"),
    include_str!("script/timeline.js"),
    include_str!("script/flame.js"),
    include_str!("script/start.js"),
);

/// A report that is yet to be written.
#[derive(Debug)]
pub struct Report {
    pub path: PathBuf,
    file: File,
    title: String,
    source_path: Vec<PathBuf>,
}

impl Report {
    /// Opens the file at once, so that a path that cannot be written costs no run. What the file holds stays until
    /// there is a report to take its place. `source_path` has folders, and archives such as the JDK's `src.zip`.
    pub fn create(path: PathBuf, title: String, source_path: Vec<PathBuf>) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        Ok(Self { path, file, title, source_path })
    }

    /// Gives warnings.
    pub(crate) fn write(&self, run: &Run<'_>) -> io::Result<Vec<String>> {
        let (mut sources, warnings) = sources::Sources::open(&self.source_path);
        let page = page(&data(run, &self.title, &mut sources));
        if self.file.metadata()?.is_file() {
            self.file.set_len(0)?;
        }
        (&self.file).write_all(page.as_bytes())?;
        Ok(warnings)
    }
}

fn page(data: &serde_json::Value) -> String {
    let frame = include_str!("page.html").replace("/*STYLE*/", include_str!("page.css")).replace("/*SCRIPT*/", SCRIPT);
    frame.replace("/*DATA*/", &embeddable(data))
}

/// JSON without a `<`, and so with nothing that could end its script element or start a comment in it.
fn embeddable(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain fields always serialize").replace('<', "\\u003c")
}

/// Bytes of the page.
struct Budget(usize);

impl Budget {
    /// Takes what the value needs, if that much is left.
    fn fits(&mut self, value: &impl Serialize) -> bool {
        self.0.checked_sub(embeddable(value).len()).map(|left| self.0 = left).is_some()
    }
}

fn data(run: &Run<'_>, title: &str, sources: &mut sources::Sources) -> serde_json::Value {
    let mut findings = findings::find(run);
    findings.truncate(MOST_FINDINGS);
    let mut listed = methods::Listed::choose(run, &findings);
    let files = files::gather(run, &mut listed, sources);
    let finding = |Finding { share, title, place, text, details, advice }: &Finding| {
        json!({
            "share": share, "title": title, "place": run.located(*place), "method": listed.index_of(place.method),
            "line": place.line, "text": text, "details": details, "advice": advice,
        })
    };
    let mut notes = summary::notes(run, &findings);
    notes.extend((listed.left_out > 0).then(|| {
        format!(
            "To keep the page small, it leaves out {}; --explain has them.",
            counted(listed.left_out, "cooler method")
        )
    }));
    let no_code = match run.model.listings.is_empty() {
        true => "The log has no machine code. A run with --report records that of its hottest methods.",
        false => "Machine code is kept for the hottest tier 2 methods. --print-assembly shows any other.",
    };
    json!({
        "title": title,
        "summary": figures(run),
        "findings": findings.iter().map(finding).collect::<Vec<_>>(),
        "notes": notes,
        "methods": listed.methods,
        "texts": listed.texts.all,
        "files": files,
        "no_code": no_code,
        "timeline": run.model.timeline,
        "flame": flame::build(run, &listed),
    })
}

fn figures(run: &Run<'_>) -> Vec<(String, String)> {
    let (timeline, total) = (&run.model.timeline, &run.model.timeline.total);
    let mut figures = vec![("run time".to_owned(), format!("{:.2} s", timeline.end_us as f64 / 1e6))];
    if let Some(times) = &run.times {
        figures.push(("samples".to_owned(), grouped(times.total)));
        let parts = summary::parts(times).into_iter().filter(|&(_, count)| count > 0);
        figures.extend(parts.map(|(name, count)| (name.to_owned(), fine_percent(times.share(count)))));
    }
    let counts =
        [("tier 2 compiles", total.tier2), ("deoptimizations", total.deopts), ("collections", total.collections)];
    figures.extend(counts.map(|(name, count)| (name.to_owned(), grouped(count))));
    figures.extend(
        run.model.exit.filter(|exit| exit.status != 0).map(|exit| ("exit status".to_owned(), exit.status.to_string())),
    );
    figures
}
