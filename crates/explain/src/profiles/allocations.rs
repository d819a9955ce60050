//! The text of `--alloc-profile`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use rung_events::{AllocationProfile, AllocationSite, Frame, HeapSpan, LiveHeap, MethodName};

use super::size;
use crate::words::{Lines, counted, grouped, is_in_jdk, located, milliseconds, percent};

const MOST_CLASSES: usize = 10;
const MOST_PLACES: usize = 10;
const MOST_LIVE_PLACES: usize = 5;
const MOST_HOLDERS: usize = 30;
/// Of a stack, the frames are shown up to the first that is not the JDK's, within these bounds.
const LEAST_FRAMES: usize = 3;
const MOST_FRAMES: usize = 9;
/// A row with less than one in so many bytes is left out.
const LEAST_PART: u64 = 200;
const BAR_WIDTH: u64 = 30;

/// Some sites together, the largest first.
struct Group<'a>(Vec<&'a AllocationSite>);

impl Group<'_> {
    fn sum(&self, figure: impl Fn(&AllocationSite) -> u64) -> u64 {
        self.0.iter().map(|site| figure(site)).sum()
    }
}

/// The groups that have most of a figure, without the slight ones.
fn largest<'a, K: Hash + Eq>(
    sites: impl IntoIterator<Item = &'a AllocationSite>,
    key: impl Fn(&'a AllocationSite) -> K,
    figure: fn(&AllocationSite) -> u64,
) -> Vec<Group<'a>> {
    let (mut numbers, mut groups) = (HashMap::new(), Vec::new());
    for site in sites {
        let number = *numbers.entry(key(site)).or_insert_with(|| {
            groups.push(Group(Vec::new()));
            groups.len() - 1
        });
        groups[number].0.push(site);
    }
    let total: u64 = groups.iter().map(|group| group.sum(figure)).sum();
    groups.retain(|group| group.sum(figure) > total / LEAST_PART);
    groups.sort_by_cached_key(|group| Reverse(group.sum(figure)));
    groups
}

/// A source line, whatever tier ran it. Without line numbers it is a bci.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place<'a> {
    method: &'a MethodName,
    line: Option<u16>,
    bci: Option<u16>,
}

impl<'a> Place<'a> {
    fn of(frame: &'a Frame) -> Self {
        Self { method: &frame.method, line: frame.line, bci: frame.bci.filter(|_| frame.line.is_none()) }
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&located(self.method, self.line))?;
        self.bci.map_or(Ok(()), |bci| write!(f, "  at bci {bci}"))
    }
}

struct Report<'a> {
    lines: &'a mut Lines,
    sites: &'a [AllocationSite],
    frames: &'a [Frame],
    total: u64,
}

pub fn write(lines: &mut Lines, profile: &AllocationProfile, frames: &[Frame]) {
    let all = Group(profile.sites.iter().collect());
    let (total, objects) = (all.sum(|site| site.bytes), grouped(all.sum(|site| site.objects)));
    let samples = grouped(all.sum(|site| site.samples));
    lines.push(0, format!("Allocations: about {} in {objects} objects, from {samples} samples", size(total)));
    let mut report = Report { lines, sites: &profile.sites, frames, total };
    report.classes();
    report.places();
    report.live(&profile.live);
    history(lines, &profile.history);
}

impl<'a> Report<'a> {
    fn heading(&mut self, text: impl AsRef<str>) {
        self.lines.push(0, "");
        self.lines.push(2, text);
    }

    fn row(&mut self, group: &Group<'_>, what: &str) {
        let (bytes, objects) = (group.sum(|site| site.bytes), grouped(group.sum(|site| site.objects)));
        let share = percent(bytes as f64 / self.total as f64);
        let survived = percent(group.sum(|site| site.survived_bytes) as f64 / bytes as f64);
        self.lines.push(2, format!("{:>9}  {share:>5}  {objects:>14}  {survived:>8}  {what}", size(bytes)));
    }

    fn classes(&mut self) {
        self.heading("    bytes  share         objects  survived  class");
        for group in largest(self.sites, |site| &site.class, |site| site.bytes).iter().take(MOST_CLASSES) {
            self.row(group, &group.0[0].class);
        }
    }

    /// The innermost frames, as many as it takes to reach the program's own code.
    fn places_of(&self, site: &AllocationSite, least: usize) -> Vec<Place<'a>> {
        let places = site.stack.frames.iter().map(|&frame| Place::of(&self.frames[frame as usize]));
        let mut places: Vec<_> = places.take(MOST_FRAMES).collect();
        places.truncate(
            places
                .iter()
                .position(|place| !is_in_jdk(&place.method.class))
                .map_or(usize::MAX, |own| own + 1)
                .max(least),
        );
        places
    }

    fn stack(&mut self, indent: usize, site: &AllocationSite, least: usize) {
        let places = self.places_of(site, least);
        if places.is_empty() {
            self.lines.push(indent, "by the VM");
        }
        for (depth, place) in places.iter().enumerate() {
            self.lines.push(indent, format!("{} {place}", if depth == 0 { "at  " } else { "from" }));
        }
    }

    fn places(&mut self) {
        self.heading("    bytes  share         objects  survived  class and stack");
        let groups = largest(self.sites, |site| (&site.class, self.places_of(site, LEAST_FRAMES)), |site| site.bytes);
        for group in groups.iter().take(MOST_PLACES) {
            self.row(group, &group.0[0].class);
            self.stack(8, group.0[0], LEAST_FRAMES);
        }
    }

    fn live(&mut self, live: &LiveHeap) {
        let when = if live.is_at_exit { "at exit".to_owned() } else { format!("{:.2} s in", live.time.as_secs_f64()) };
        self.lines.push(0, "");
        self.lines.push(0, format!("Live objects: {}, {when}, the most that was seen", size(live.bytes)));
        let figures = |bytes: u64| format!("{:>9}  {:>5}", size(bytes), percent(bytes as f64 / live.bytes as f64));

        self.heading("    bytes  share         objects  class");
        for class in live.classes.iter().take(MOST_CLASSES).filter(|class| class.bytes > live.bytes / LEAST_PART) {
            self.lines.push(2, format!("{}  {:>14}  {}", figures(class.bytes), grouped(class.objects), class.class));
        }

        self.heading("    bytes  share  kept alive by; the bytes include the rows below");
        // A branch is at least as large as each of its own, and comes before them, so the largest still form a tree.
        let mut holders: Vec<_> = live.holders.iter().enumerate().collect();
        holders.sort_by_key(|(_, holder)| Reverse(holder.total_bytes));
        holders.truncate(MOST_HOLDERS);
        holders.sort_by_key(|&(position, _)| position);
        for (_, holder) in holders {
            let indent = "  ".repeat(holder.depth as usize);
            let (through, count) = (&holder.through, grouped(holder.objects));
            self.lines
                .push(2, format!("{}  {indent}{through} -> {count} {}", figures(holder.total_bytes), holder.class));
        }

        self.heading("    bytes  share  allocated as (estimated)");
        let groups = largest(self.sites, |site| (&site.class, self.places_of(site, 1)), |site| site.live_bytes);
        for group in groups.iter().take(MOST_LIVE_PLACES) {
            let bytes = group.sum(|site| site.live_bytes).min(live.bytes);
            self.lines.push(2, format!("{}  {}", figures(bytes), group.0[0].class));
            self.stack(8, group.0[0], 1);
        }
    }
}

fn history(lines: &mut Lines, spans: &[HeapSpan]) {
    lines.push(0, "");
    let Some(peak) = spans.iter().map(|span| span.most_used.max(span.used_after).max(1)).max() else {
        return lines.push(0, "The heap was never collected.");
    };
    let (young, full) = spans.iter().fold((0, 0), |(young, full), span| (young + span.young, full + span.full));
    let (count, pause) = (counted(young + full, "collection"), milliseconds(spans.iter().map(|span| span.pause).sum()));
    lines.push(0, format!("The heap over time: {count}, {full} of them full, with {pause} of pauses"));
    lines.push(0, "");
    lines.push(2, "    until   young   full     pauses  most used       left  # left, . freed");
    for &HeapSpan { end, young, full, pause, most_used, used_after } in spans {
        let [most, left] = [most_used, used_after].map(|bytes| (bytes * BAR_WIDTH).div_ceil(peak) as usize);
        let (end, pause, bar) = (end.as_secs_f64(), milliseconds(pause), "#".repeat(left));
        let [most_used, used_after] = [most_used, used_after].map(size);
        lines.push(
            2,
            format!("{end:7.2} s {young:7} {full:6} {pause:>10}  {most_used:>9}  {used_after:>9}  {bar:.<most$}"),
        );
    }
}
