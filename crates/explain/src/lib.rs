//! Turns events into text and JSON lines, and those lines into answers: explanations, findings and a report.

mod advice;
mod assembly;
mod call_tree;
mod decisions;
mod diff;
mod expect;
mod explanation;
mod findings;
mod json;
mod log;
mod model;
mod near;
mod profiles;
mod questions;
mod read;
mod reasons;
mod recorder;
mod remarks;
mod report;
mod run;
mod styled;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod times;
mod words;

pub use diff::diff_logs;
pub use expect::Expectation;
pub use json::FORMAT_VERSION;
pub use log::{Log, LogOptions};
pub use questions::{Answers, Colours, Questions};
pub use read::ReadError;
pub use report::Report;
pub use styled::takes_colour;
pub use words::printable;
