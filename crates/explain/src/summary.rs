//! The text of `--profile`: findings first, then the time by tier, method and line.

use crate::findings::{self, Finding};
use crate::model::lines::Activity;
use crate::run::Run;
use crate::styled::{BOLD, DIM, PLAIN, Text, YELLOW};
use crate::times::Times;
use crate::words::{counted, fine_percent};

const MOST_FINDINGS: usize = 5;
const MOST_ROWS: usize = 15;
/// Past this share, warm-up or the collector is worth a note.
const NOTABLE_SHARE: f64 = 0.2;

pub fn write(text: &mut Text, run: &Run<'_>) {
    let findings = findings::find(run);
    text.heading(&[(BOLD, "Findings")]);
    findings.iter().take(MOST_FINDINGS).for_each(|finding| write_finding(text, run, finding));
    notes(run, &findings).iter().for_each(|note| text.plain(2, note));
    let Some(times) = &run.times else { return };

    text.heading(&[(BOLD, "Time by tier"), (DIM, &format!("  {}", extent(run, times)))]);
    for (name, count) in parts(times).into_iter().filter(|&(_, count)| count > 0) {
        text.plain(2, &format!("{:>6}  {name}", fine_percent(times.share(count))));
    }
    write_methods(text, run, times);
    text.heading(&[(BOLD, "Time by line")]);
    let mut lines: Vec<_> = times.lines.iter().collect();
    lines.sort_by_key(|&(place, count)| (std::cmp::Reverse(count), place));
    for (&place, &count) in lines.into_iter().take(MOST_ROWS) {
        text.plain(2, &format!("{:>6}  {}", fine_percent(times.share(count)), run.located(place)));
    }
}

fn write_finding(text: &mut Text, run: &Run<'_>, finding: &Finding) {
    let share = format!("{:>6}  ", finding.share.map(fine_percent).unwrap_or_default());
    text.line(2, &[(YELLOW, &share), (BOLD, finding.title), (PLAIN, " in "), (PLAIN, &run.located(finding.place))]);
    let indent = 2 + share.len();
    text.plain(indent, &finding.text);
    finding.details.iter().for_each(|detail| text.plain(indent, detail));
    finding.advice.iter().for_each(|advice| text.advice(indent, advice));
}

fn write_methods(text: &mut Text, run: &Run<'_>, times: &Times) {
    text.heading(&[(BOLD, "Time by method")]);
    text.line(2, &[(DIM, "   own   total   tier 0  tier 1  tier 2 inlined")]);
    let cell = |count| format!("{:>6}", if count == 0 { "-".to_owned() } else { fine_percent(times.share(count)) });
    for (method, time) in times.hottest_methods().into_iter().filter(|(_, time)| time.own() > 0).take(MOST_ROWS) {
        let [tiers @ .., native] = time.own_by_tier;
        let (own, total, tiers) = (cell(time.own()), cell(time.total), tiers.map(cell).join("  "));
        let kind = if native == time.own() { " (native)" } else { "" };
        text.line(2, &[(PLAIN, &format!("{own}  {total}   {tiers}  {}", run.name(method))), (DIM, kind)]);
    }
}

/// They add up to all samples.
pub fn parts(times: &Times) -> [(&'static str, u64); 7] {
    let in_java = times.by_tier.iter().sum::<u64>();
    let named = [Activity::Native, Activity::Collector, Activity::Compiler].map(|it| times.of_activity(it));
    [
        ("tier 2", times.by_tier[2]),
        ("tier 1", times.by_tier[1]),
        ("interpreter", times.by_tier[0]),
        ("native code", named[0]),
        ("garbage collector", named[1]),
        ("compilers", named[2]),
        ("the rest of the VM", times.total - in_java - named.iter().sum::<u64>()),
    ]
}

/// How much the shares rest on.
pub fn extent(run: &Run<'_>, times: &Times) -> String {
    let samples = counted(times.total, "sample");
    let Some(header) = run.model.samples.header else { return samples };
    let seconds = times.total as f64 * header.interval_us as f64 / 1e6;
    let lost = if header.lost > 0 { format!("; {} more found no room", header.lost) } else { String::new() };
    format!("{samples}, for {seconds:.2} s of processor time{lost}")
}

/// What the findings leave out.
pub fn notes(run: &Run<'_>, findings: &[Finding]) -> Vec<String> {
    let mut notes = Vec::new();
    if run.model.is_partial() {
        notes.push("This is drawn from a part of the log, which was cut off or too large to hold.".to_owned());
    }
    let Some(times) = &run.times else {
        let note = match run.model.samples.header {
            _ if run.model.is_partial() => "That part has no samples.",
            Some(_) => "The run was too short to be sampled.",
            None => {
                "The log has no samples, so nothing says which calls and allocations are hot: record with --profile."
            }
        };
        notes.push(note.to_owned());
        return notes;
    };
    if findings.is_empty() {
        notes.push("No call, allocation or deoptimization stands out.".to_owned());
    }
    let warm_up = times.share(times.by_tier[0] + times.by_tier[1] + times.of_activity(Activity::Compiler));
    if warm_up >= NOTABLE_SHARE {
        notes.push(format!("{} of the time went to tiers 0 and 1 and to compiling.", fine_percent(warm_up)));
    }
    let collector = times.share(times.of_activity(Activity::Collector));
    if collector >= NOTABLE_SHARE {
        let share = fine_percent(collector);
        notes.push(format!("{share} of the time went to the garbage collector; --alloc-profile shows what for."));
    }
    notes
}
