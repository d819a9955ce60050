//! What the profilers found, as text, JSON lines and collapsed stacks. The text of `--profile` itself is made from
//! the JSON lines, with the findings.

mod allocations;
mod collapsed;
mod json;
mod layouts;

pub use collapsed::write_collapsed_stacks;
pub use json::json_lines;
use rung_events::{Activity, MethodPattern, Profiles, SampledCode};

use crate::words::{Lines, counted, percent};
use crate::{assembly, text};

pub fn write(lines: &mut Lines, profiles: &Profiles, listed: &[MethodPattern]) {
    if let Some(time) = &profiles.time {
        let total = time.samples.iter().map(|sample| sample.count).sum();
        let is_listed = |code: &&SampledCode| listed.iter().any(|pattern| pattern.matches(&code.method));
        time.code.iter().filter(is_listed).for_each(|code| hot_instructions(lines, code, total));
    }
    profiles.allocations.iter().for_each(|profile| allocations::write(lines, profile, &profiles.frames));
    profiles.layouts.iter().for_each(|layouts| layouts::write(lines, layouts));
}

fn hot_instructions(lines: &mut Lines, code: &SampledCode, total: u64) {
    let own: u64 = code.counts.values().sum();
    let (method, entry, share) = (&code.method, text::osr(code.osr_bci), percent(own as f64 / total as f64));
    let samples = counted(own, "sample");
    lines.push(0, format!("hot     {method}{entry}  tier {}  {samples}, {} of all", code.tier, share.trim()));
    let margin = |offset| code.counts.get(&offset).map(|&count| percent(count as f64 / own as f64)).unwrap_or_default();
    assembly::write(lines, &code.assembly, &|offset| format!("{:6}", margin(offset)));
}

fn activity_name(activity: Activity) -> &'static str {
    match activity {
        Activity::Java => "java",
        Activity::Native => "native",
        Activity::Runtime => "runtime",
        Activity::Collector => "collector",
        Activity::Compiler => "compiler",
    }
}

/// In the unit that suits it.
fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) / 10 {
        0 => format!("{bytes} B"),
        power @ 1..=3 => {
            format!("{:.1} {}B", bytes as f64 / (1u64 << (10 * power)) as f64, ["K", "M", "G"][power as usize - 1])
        }
        _ => format!("{:.1} TB", bytes as f64 / (1u64 << 40) as f64),
    }
}
