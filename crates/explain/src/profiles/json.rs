//! The profilers' lines of `--jit-log`; docs/profiling.md describes them.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use rung_events::{AllocationProfile, Profiles, SampledCode, TimeProfile};
use serde::Serialize;

use super::activity_name;
use crate::assembly;

/// The machine code of this many methods goes into the log.
const MOST_LISTINGS: usize = 60;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Line<'a> {
    Frame {
        id: usize,
        method: String,
        descriptor: &'a str,
        file: Option<&'a str>,
        bci: Option<u16>,
        line: Option<u16>,
        tier: Option<u8>,
        inlined: bool,
    },
    Profile {
        interval_us: u64,
        samples: u64,
        lost: u64,
    },
    Sample {
        count: u64,
        activity: &'static str,
        stack: &'a [u32],
        truncated: bool,
    },
    HotCode {
        method: String,
        descriptor: &'a str,
        tier: u8,
        osr_bci: Option<u16>,
        address: u64,
        counts: &'a BTreeMap<u32, u64>,
    },
    Listing {
        method: String,
        descriptor: &'a str,
        rows: Vec<Row>,
    },
    AllocProfile {
        interval_bytes: u64,
        bytes: u64,
        live_bytes: u64,
        live_us: u64,
    },
    Alloc {
        class: &'a str,
        bytes: u64,
        objects: u64,
        samples: u64,
        survived_bytes: u64,
        live_bytes: u64,
        stack: &'a [u32],
        truncated: bool,
    },
    Live {
        class: &'a str,
        bytes: u64,
        objects: u64,
    },
    Retained {
        class: &'a str,
        bytes: u64,
        objects: u64,
        total_bytes: u64,
        path: Vec<&'a str>,
    },
}

#[derive(Serialize)]
struct Row {
    text: String,
    samples: u64,
}

#[derive(Serialize)]
struct Timed<'a> {
    #[serde(flatten)]
    line: Line<'a>,
    time_us: u64,
}

pub fn json_lines(profiles: &Profiles, time: Duration) -> Vec<u8> {
    let frames = profiles.frames.iter().enumerate().map(|(id, frame)| Line::Frame {
        id,
        method: frame.method.to_string(),
        descriptor: &frame.method.descriptor,
        file: frame.method.source_file.as_deref(),
        bci: frame.bci,
        line: frame.line,
        tier: frame.tier,
        inlined: frame.is_inlined,
    });
    let (samples, sites) =
        (profiles.time.iter().flat_map(time_lines), profiles.allocations.iter().flat_map(heap_lines));
    let mut bytes = Vec::new();
    for line in frames.chain(samples).chain(sites) {
        let line = Timed { line, time_us: time.as_micros() as u64 };
        serde_json::to_writer(&mut bytes, &line).expect("plain fields always serialize");
        bytes.push(b'\n');
    }
    bytes
}

fn time_lines(profile: &TimeProfile) -> impl Iterator<Item = Line<'_>> {
    let head = Line::Profile {
        interval_us: profile.interval.as_micros() as u64,
        samples: profile.samples.iter().map(|sample| sample.count).sum(),
        lost: profile.lost,
    };
    let samples = profile.samples.iter().map(|sample| Line::Sample {
        count: sample.count,
        activity: activity_name(sample.activity),
        stack: &sample.stack.frames,
        truncated: sample.stack.is_truncated,
    });
    let code = profile.code.iter().map(|code| Line::HotCode {
        method: code.method.to_string(),
        descriptor: &code.method.descriptor,
        tier: code.tier,
        osr_bci: code.osr_bci,
        address: code.assembly.address,
        counts: &code.counts,
    });
    let mut methods = HashSet::new();
    let hottest = profile.code.iter().filter(move |code| methods.insert(&code.method));
    [head].into_iter().chain(samples).chain(code).chain(hottest.take(MOST_LISTINGS).map(listing))
}

fn listing(code: &SampledCode) -> Line<'_> {
    let row = |(offset, text): (Option<u32>, String)| Row {
        text,
        samples: offset.and_then(|offset| code.counts.get(&offset)).copied().unwrap_or(0),
    };
    let title = format!("; tier {} code{}", code.tier, crate::text::osr(code.osr_bci));
    let rows = [(None, title)].into_iter().chain(assembly::rows(&code.assembly)).map(row).collect();
    Line::Listing { method: code.method.to_string(), descriptor: &code.method.descriptor, rows }
}

fn heap_lines(profile: &AllocationProfile) -> impl Iterator<Item = Line<'_>> {
    let head = Line::AllocProfile {
        interval_bytes: profile.interval_bytes,
        bytes: profile.sites.iter().map(|site| site.bytes).sum(),
        live_bytes: profile.live.bytes,
        live_us: profile.live.time.as_micros() as u64,
    };
    let sites = profile.sites.iter().map(|site| Line::Alloc {
        class: &site.class,
        bytes: site.bytes,
        objects: site.objects,
        samples: site.samples,
        survived_bytes: site.survived_bytes,
        live_bytes: site.live_bytes,
        stack: &site.stack.frames,
        truncated: site.stack.is_truncated,
    });
    let classes = profile.live.classes.iter();
    let classes = classes.map(|live| Line::Live { class: &live.class, bytes: live.bytes, objects: live.objects });
    let holders = profile.live.holders.iter().scan(Vec::new(), |path, holder| {
        path.truncate(holder.depth as usize);
        path.push(holder.through.as_str());
        let (bytes, objects, total_bytes) = (holder.bytes, holder.objects, holder.total_bytes);
        Some(Line::Retained { class: &holder.class, bytes, objects, total_bytes, path: path.clone() })
    });
    [head].into_iter().chain(sites).chain(classes).chain(holders)
}
