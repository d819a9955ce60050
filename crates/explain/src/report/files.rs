//! The source text in the page: whole files while there is room, and then only the lines that have something to show.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Budget;
use super::methods::{Listed, Method};
use super::sources::{Sources, source_path};
use crate::run::Run;

const WHOLE_FILE_BYTES: usize = 2 << 20;
const EXCERPT_BYTES: usize = 1 << 20;
/// Lines before and after each one that has a remark or samples.
const CONTEXT: usize = 2;

#[derive(Serialize)]
pub struct SourceFile {
    /// Runs of lines, each with the number of its first.
    pieces: Vec<(usize, String)>,
}

/// Also tells each method its file, or why it has none.
pub fn gather(run: &Run<'_>, listed: &mut Listed, sources: &mut Sources) -> Vec<SourceFile> {
    let (mut paths, mut methods_in) = (Vec::new(), HashMap::<String, Vec<&mut Method>>::new());
    for method in &mut listed.methods {
        let path = run.model.file_of(method.id).and_then(|file| source_path(&run.model[method.id].class, file));
        match path.filter(|_| method.line.is_some()) {
            Some(path) => {
                paths.extend((!methods_in.contains_key(&path)).then(|| path.clone()));
                methods_in.entry(path).or_default().push(method);
            }
            None => method.no_source = Some("It has no source file or no line numbers.".to_owned()),
        }
    }
    let (mut files, mut whole_budget, mut excerpt_budget) =
        (Vec::new(), Budget(WHOLE_FILE_BYTES), Budget(EXCERPT_BYTES));
    for path in paths {
        let methods = methods_in.remove(&path).unwrap_or_default();
        let file = match sources.read(&path) {
            Some(text) => text.map_err(|error| format!("{path} could not be read: {error}.")),
            None => Err(format!("{path} was not found. --source-path says where to look.")),
        };
        let file = file.and_then(|text| {
            let (excerpts, whole) = (excerpts(&text, &methods), SourceFile { pieces: vec![(1, text)] });
            let chosen = Some(whole).filter(|whole| whole_budget.fits(whole));
            let chosen = chosen.or_else(|| Some(excerpts).filter(|excerpts| excerpt_budget.fits(excerpts)));
            chosen.ok_or_else(|| format!("The page has no room for {path}."))
        });
        for method in methods {
            method.file = file.is_ok().then_some(files.len());
            method.no_source = file.as_ref().err().cloned();
        }
        files.extend(file);
    }
    files
}

fn excerpts(text: &str, methods: &[&mut Method]) -> SourceFile {
    let marked = methods.iter().flat_map(|method| {
        let remarks = method.remarks.iter().filter_map(|remark| remark.line);
        remarks.chain(method.lines.iter().map(|&(line, _)| line)).chain(method.line).map(usize::from)
    });
    let wanted: BTreeSet<usize> = marked.flat_map(|line| line.saturating_sub(CONTEXT)..=line + CONTEXT).collect();
    let lines: Vec<_> = (1..).zip(text.lines()).filter(|(number, _)| wanted.contains(number)).collect();
    let piece = |run: &[(usize, &str)]| (run[0].0, run.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n"));
    SourceFile { pieces: lines.chunk_by(|a, b| a.0 + 1 == b.0).map(piece).collect() }
}
