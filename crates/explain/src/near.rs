//! What a pattern that matches nothing may have meant.

use rung_events::MethodPattern;

use crate::run::Run;
use crate::words::listed;

const MOST_SUGGESTIONS: usize = 3;
/// Likeness goes from 0 to 1. A suggestion needs this much, and may be this far behind the best.
const LEAST_LIKENESS: f64 = 0.55;
const MARGIN: f64 = 0.1;

/// `matches no method`, and the nearest methods if any are near.
pub fn matches_no_method(run: &Run<'_>, pattern: &MethodPattern) -> String {
    let typed = pattern.to_string();
    let (class, rest) = typed.split_once("::").unwrap_or_default();
    let name = rest.split('(').next().unwrap_or_default();
    let candidates = run.model.ids().map(|id| &run.model[id]).map(|method| {
        let (of_class, of_name) = (likeness_of_class(class, &method.class), likeness(name, &method.name));
        let descriptor = if rest.contains('(') { &method.descriptor } else { "" };
        match (class, name) {
            (_, "*") => (of_class, format!("{}::*", method.class)),
            ("*", _) => (of_name, format!("*::{}{descriptor}", method.name)),
            _ => (of_class.midpoint(of_name), format!("{}::{}{descriptor}", method.class, method.name)),
        }
    });
    format!("matches no method of this run{}", nearest(candidates))
}

pub fn matches_no_class(pattern: &str, classes: &[String]) -> String {
    let candidates = classes.iter().map(|class| (likeness_of_class(pattern, class), class.clone()));
    format!("matches no class of this run{}", nearest(candidates))
}

/// Empty if none is near.
fn nearest(candidates: impl Iterator<Item = (f64, String)>) -> String {
    let mut near: Vec<_> = candidates.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    near.dedup();
    let Some(&(best, _)) = near.first() else { return String::new() };
    let near = near.into_iter().take(MOST_SUGGESTIONS).filter(|&(likeness, _)| likeness >= best - MARGIN);
    format!("; near it: {}", listed(near.map(|(_, name)| name), MOST_SUGGESTIONS))
}

/// People leave out the package or the outer class, and write a dot for a `$`.
fn likeness_of_class(typed: &str, class: &str) -> f64 {
    let simple = |name: &str| name.rsplit(['.', '$']).next().unwrap_or_default().to_owned();
    likeness(&typed.replace('$', "."), &class.replace('$', ".")).max(0.99 * likeness(&simple(typed), &simple(class)))
}

fn likeness(typed: &str, name: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(&typed.replace('*', "").to_lowercase(), &name.to_lowercase())
}
