//! The lines of `--jit-log`. docs/log-format.md describes the fields; none may change its meaning within a version.

use std::collections::BTreeMap;
use std::time::Duration;

use rung_events::{
    AfterDeopt, Binding, CallSite, Census, Compile, Decision, Event, GcKind, MethodName, Position, Verdict,
};
use serde::Serialize;

use crate::decisions;
use crate::reasons::{self, Reason};

pub const FORMAT_VERSION: u32 = 1;
const USUAL_RECORD_BYTES: usize = 1 << 14;

#[derive(Serialize)]
struct Line<'a> {
    event: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    descriptor: Option<&'a str>,
    #[serde(flatten)]
    fields: Fields<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    time_us: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Fields<'a> {
    Start {
        format: u32,
        vm_version: &'static str,
    },
    Compile {
        tier: u8,
        address: u32,
        osr: bool,
        osr_bci: Option<u16>,
        file: Option<&'a str>,
        line: Option<u16>,
        lower_tier_calls: u64,
        bytecode_bytes: u32,
        code_bytes: u32,
        estimated_bytes: Option<u32>,
        operations: Option<BTreeMap<&'static str, u32>>,
        profile_bytes: u32,
        profile_sites: u32,
        profile_tables: u32,
        copy_for: Option<Place<'a>>,
        revised_for: Option<Place<'a>>,
        duration_us: u64,
    },
    CompileFailed {
        tier: u8,
        osr: bool,
        osr_bci: Option<u16>,
    },
    Inline {
        caller: &'a str,
        callee: &'a str,
        callee_descriptor: &'a str,
        declared: &'a str,
        depth: u32,
        bci: u16,
        line: Option<u16>,
        frequency: f32,
        inlined: bool,
        called: bool,
        dispatches: bool,
        binding: &'static str,
        others: Option<&'static str>,
        share: Option<f32>,
        receivers: Vec<Receiver<'a>>,
        other_receivers: u64,
        sampled: bool,
        bytecode_bytes: u32,
    },
    Optimize {
        pass: &'static str,
        applied: bool,
        at: &'a str,
        bci: u16,
        line: Option<u16>,
        callers: Vec<Place<'a>>,
        obstacle: Option<Place<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        class: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        escape: Option<&'static str>,
    },
    Deopt {
        address: u32,
        at: &'a str,
        at_descriptor: &'a str,
        bci: u16,
        line: Option<u16>,
        callers: Vec<Place<'a>>,
        class: Option<&'a str>,
        value: Option<&'a str>,
        frames: u32,
        next: &'static str,
    },
    Invalidate {
        address: u32,
        osr: bool,
        osr_bci: Option<u16>,
        frames: u32,
    },
    Gc {
        kind: &'static str,
        used_before: u64,
        used_after: u64,
        capacity: u64,
        pause_us: u64,
    },
    Method {
        file: Option<&'a str>,
        line: Option<u16>,
        bytecode_bytes: u32,
        final_tier: u8,
        calls: Option<u64>,
        back_edges: Option<u64>,
        ran_since_drop: bool,
        allocation_free: bool,
    },
    Exit {
        status: i32,
        classes_unloaded: u64,
    },
}

#[derive(Serialize)]
struct Receiver<'a> {
    class: &'a str,
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder: Option<&'a str>,
}

impl<'a> From<&'a rung_events::Receiver> for Receiver<'a> {
    fn from(receiver: &'a rung_events::Receiver) -> Self {
        Self { class: &receiver.class, count: receiver.count, holder: receiver.holder.as_deref() }
    }
}

#[derive(Serialize)]
struct Place<'a> {
    method: &'a str,
    descriptor: &'a str,
    bci: u16,
    line: Option<u16>,
}

impl<'a> From<&'a Position> for Place<'a> {
    fn from(position: &'a Position) -> Self {
        let Position { method, bci, line } = position;
        Self { method: method.qualified(), descriptor: &method.descriptor, bci: *bci, line: *line }
    }
}

/// The lines of one event.
struct Record {
    bytes: Vec<u8>,
    time: Duration,
}

impl Record {
    fn push(&mut self, event: &'static str, method: Option<&MethodName>, reason: Option<Reason>, fields: Fields<'_>) {
        let (reason, detail) = reason.map(|reason| (reason.name, reason.phrase)).unzip();
        let descriptor = method.map(|method| method.descriptor.as_str());
        let method = method.map(MethodName::qualified);
        let line = Line { event, method, descriptor, fields, reason, detail, time_us: self.time.as_micros() as u64 };
        serde_json::to_writer(&mut self.bytes, &line).expect("plain fields always serialize");
        self.bytes.push(b'\n');
    }

    fn push_compile(&mut self, event: &Compile) {
        let fields = Fields::Compile {
            tier: event.tier,
            address: event.address,
            osr: event.osr_bci.is_some(),
            osr_bci: event.osr_bci,
            file: event.method.source_file.as_deref(),
            line: event.line,
            lower_tier_calls: event.lower_tier_calls,
            bytecode_bytes: event.bytecode_bytes,
            code_bytes: event.code_bytes,
            estimated_bytes: event.estimate.as_ref().map(|estimate| estimate.bytes),
            operations: event.estimate.as_ref().map(|estimate| estimate.operations.iter().copied().collect()),
            profile_bytes: event.profile.bytes,
            profile_sites: event.profile.sites,
            profile_tables: event.profile.tables,
            copy_for: event.copy_for.as_ref().map(Place::from),
            revised_for: event.revised_for.as_ref().map(Place::from),
            duration_us: event.duration.as_micros() as u64,
        };
        self.push("compile", Some(&event.method), None, fields);
        self.push_calls(&event.method, &event.calls, 1);
        event.decisions.iter().for_each(|decision| self.push_decision(&event.method, decision));
    }

    fn push_census(&mut self, census: &Census) {
        for state in &census.methods {
            let (calls, back_edges) = state.counts.unzip();
            let fields = Fields::Method {
                file: state.method.source_file.as_deref(),
                line: state.line,
                bytecode_bytes: state.bytecode_bytes,
                final_tier: state.tier,
                calls,
                back_edges,
                ran_since_drop: state.ran_since_drop,
                allocation_free: state.is_allocation_free,
            };
            self.push("method", Some(&state.method), Some(reasons::standing(state.standing)), fields);
        }
        let fields = Fields::Exit { status: census.exit_status, classes_unloaded: census.classes_unloaded };
        self.push("exit", None, None, fields);
    }

    fn push_decision(&mut self, compiled: &MethodName, decision: &Decision) {
        let (class, escape) = decisions::allocation(decision);
        let fields = Fields::Optimize {
            pass: decision.pass,
            applied: decision.outcome.is_applied(),
            at: decision.at.method.qualified(),
            bci: decision.at.bci,
            line: decision.at.line,
            callers: decision.callers.iter().map(Place::from).collect(),
            obstacle: decision.obstacle.as_ref().map(Place::from),
            class,
            escape,
        };
        self.push("optimize", Some(compiled), Some(decisions::describe(decision)), fields);
    }

    fn push_calls(&mut self, compiled: &MethodName, calls: &[CallSite], depth: u32) {
        for (call, target) in calls.iter().flat_map(|call| call.targets.iter().map(move |target| (call, target))) {
            let (binding, others) = match call.binding {
                Binding::Direct => ("direct", None),
                Binding::ExactReceiver => ("exact_receiver", None),
                Binding::ClassHierarchy => ("class_hierarchy", None),
                Binding::MethodHandle => ("method_handle", None),
                Binding::Guarded { others_trap } => ("guarded", Some(if others_trap { "trap" } else { "call" })),
                Binding::Exhaustive { is_sealed: true } => ("sealed", None),
                Binding::Exhaustive { is_sealed: false } => ("merged", None),
                Binding::Dynamic => ("dynamic", None),
            };
            let fields = Fields::Inline {
                caller: call.at.method.qualified(),
                callee: target.method.qualified(),
                callee_descriptor: &target.method.descriptor,
                declared: call.callee.qualified(),
                depth,
                bci: call.at.bci,
                line: call.at.line,
                // JSON has no number for what an overflow would give.
                frequency: call.frequency.min(f32::MAX),
                inlined: matches!(target.verdict, Verdict::Inlined(_)),
                called: target.is_called,
                dispatches: call.dispatches,
                binding,
                others,
                share: target.share,
                receivers: call.receivers.iter().map(Receiver::from).collect(),
                other_receivers: call.other_receivers,
                sampled: call.is_sampled,
                bytecode_bytes: target.bytecode_bytes,
            };
            self.push("inline", Some(compiled), Some(reasons::verdict(&target.verdict)), fields);
            self.push_calls(compiled, &target.calls, depth + 1);
        }
    }
}

pub fn header() -> Vec<u8> {
    let mut record = Record { bytes: Vec::new(), time: Duration::ZERO };
    record.push("start", None, None, Fields::Start { format: FORMAT_VERSION, vm_version: env!("CARGO_PKG_VERSION") });
    record.bytes
}

pub fn record(event: &Event, time: Duration) -> Vec<u8> {
    let mut record = Record { bytes: Vec::with_capacity(USUAL_RECORD_BYTES), time };
    match event {
        Event::Census(event) => record.push_census(event),
        Event::Compile(event) => record.push_compile(event),
        Event::Profiles(event) => return crate::profiles::json_lines(event, time),
        Event::CompileFailed(event) => {
            let fields =
                Fields::CompileFailed { tier: event.tier, osr: event.osr_bci.is_some(), osr_bci: event.osr_bci };
            record.push("compile_failed", Some(&event.method), Some(reasons::failure(&event.reason)), fields);
        }
        Event::Deopt(event) => {
            let fields = Fields::Deopt {
                address: event.address,
                at: event.at.method.qualified(),
                at_descriptor: &event.at.method.descriptor,
                bci: event.at.bci,
                line: event.at.line,
                callers: event.callers.iter().map(Place::from).collect(),
                class: event.class.as_deref(),
                value: event.value.as_deref(),
                frames: event.frames,
                next: match event.next {
                    AfterDeopt::KeepCode => "keep_code",
                    AfterDeopt::Recompile => "recompile",
                },
            };
            record.push("deopt", Some(&event.method), Some(reasons::trap(event.reason)), fields);
        }
        Event::Invalidate(event) => {
            let fields = Fields::Invalidate {
                address: event.address,
                osr: event.osr_bci.is_some(),
                osr_bci: event.osr_bci,
                frames: event.frames,
            };
            record.push("invalidate", Some(&event.method), Some(reasons::invalidation(&event.reason)), fields);
        }
        Event::Gc(event) => {
            let fields = Fields::Gc {
                kind: match event.kind {
                    GcKind::Young => "young",
                    GcKind::Full => "full",
                },
                used_before: event.used_before,
                used_after: event.used_after,
                capacity: event.capacity,
                pause_us: event.pause.as_micros() as u64,
            };
            record.push("gc", None, Some(reasons::collection(event.cause)), fields);
        }
    }
    record.bytes
}
