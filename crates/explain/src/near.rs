//! What a pattern that matches nothing may have meant.

use rung_events::MethodPattern;

use crate::model::Method;
use crate::run::Run;
use crate::words::listed;

const MOST_SUGGESTIONS: usize = 3;
/// The class and the name each score up to 1.
const LEAST_SCORE: f64 = 1.1;
/// How far behind the best a suggestion may score.
const MARGIN: f64 = 0.2;

/// `matches no method`, and the nearest methods if any are near.
pub fn matches_nothing(run: &Run<'_>, pattern: &MethodPattern) -> String {
    let typed = pattern.to_string();
    let (class, rest) = typed.split_once("::").unwrap_or_default();
    let name = rest.split('(').next().unwrap_or_default();
    let score = |method: &Method| likeness_of_class(class, &method.class) + likeness(name, &method.name);
    let mut scored: Vec<_> = run.model.ids().map(|id| (score(&run.model[id]), id)).collect();
    // A star is near everything, so the other half has to be near by itself.
    let least = if class == "*" || name == "*" { 1.0 + LEAST_SCORE / 2.0 } else { LEAST_SCORE };
    scored.retain(|&(score, _)| score >= least);
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let best = scored.first().map_or(0.0, |&(score, _)| score);
    scored.retain(|&(score, _)| score >= best - MARGIN);
    let mut near: Vec<String> = Vec::new();
    for (_, id) in scored {
        let method = &run.model[id];
        let descriptor = if rest.contains('(') { &method.descriptor } else { "" };
        let spelled = format!("{}::{}{descriptor}", method.class, if name == "*" { name } else { &method.name });
        if !near.contains(&spelled) {
            near.push(spelled);
        }
        if near.len() == MOST_SUGGESTIONS {
            break;
        }
    }
    nothing_matches("method", near)
}

/// `matches no class`, and the nearest classes if any are near.
pub fn matches_no_class(pattern: &str, classes: &[String]) -> String {
    let mut scored: Vec<_> = classes.iter().map(|class| (likeness_of_class(pattern, class), class)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let least = scored.first().map_or(0.0, |&(best, _)| best - MARGIN).max(LEAST_SCORE / 2.0);
    let near = scored.into_iter().take(MOST_SUGGESTIONS).filter(|&(score, _)| score >= least);
    nothing_matches("class", near.map(|(_, class)| class.clone()).collect())
}

fn nothing_matches(kind: &str, near: Vec<String>) -> String {
    match near.is_empty() {
        true => format!("matches no {kind} of this run"),
        false => format!("matches no {kind} of this run; near it: {}", listed(near, MOST_SUGGESTIONS)),
    }
}

/// People leave out the package or the outer class, and write a dot for a `$`.
fn likeness_of_class(typed: &str, class: &str) -> f64 {
    let simple = |name: &str| name.rsplit(['.', '$']).next().unwrap_or_default().to_owned();
    likeness(&typed.replace('$', "."), &class.replace('$', ".")).max(0.99 * likeness(&simple(typed), &simple(class)))
}

fn likeness(typed: &str, name: &str) -> f64 {
    match typed {
        "*" => 1.0,
        _ => strsim::normalized_damerau_levenshtein(&typed.replace('*', "").to_lowercase(), &name.to_lowercase()),
    }
}
