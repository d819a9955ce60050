//! The input of flame-graph tools: a line for each stack, outermost frame first, and then its count.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use rung_events::{Activity, Frame, Profiles};

use super::activity_name;
use crate::printable;

pub fn write_collapsed_stacks(profiles: &Profiles, file: impl Write) -> io::Result<()> {
    let names: Vec<String> = profiles.frames.iter().map(name_of).collect();
    let mut counts = BTreeMap::<Vec<&str>, u64>::new();
    let [runtime, collector, compiler] =
        [Activity::Runtime, Activity::Collector, Activity::Compiler].map(|it| format!("[{}]", activity_name(it)));
    for sample in profiles.time.iter().flat_map(|time| &time.samples) {
        let frames = sample.stack.frames.iter().rev().map(|&frame| names[frame as usize].as_str());
        let top = match sample.activity {
            Activity::Java | Activity::Native if !sample.stack.frames.is_empty() => None,
            Activity::Collector => Some(collector.as_str()),
            Activity::Compiler => Some(compiler.as_str()),
            _ => Some(runtime.as_str()),
        };
        let stack = sample.stack.is_truncated.then_some("[truncated]").into_iter().chain(frames).chain(top);
        *counts.entry(stack.collect()).or_default() += sample.count;
    }
    let mut file = BufWriter::new(file);
    counts.iter().try_for_each(|(stack, count)| writeln!(file, "{} {count}", stack.join(";")))?;
    file.flush()
}

/// Tiers and lines are left out, so that a method is one box. The JVM's rules keep `;` out of names.
fn name_of(frame: &Frame) -> String {
    printable(&frame.method.to_string())
}
