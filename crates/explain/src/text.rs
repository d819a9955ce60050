//! The records that `--print-…` writes to stderr. Each starts in the first column with a word that names its kind.

use rung_events::{AfterDeopt, Compile, CompileFailed, Deopt, Event, Gc, GcKind, Invalidate, MethodName};

use crate::words::{Lines, counted, located, megabytes, milliseconds};
use crate::{LogOptions, assembly, call_tree, decisions, profiles, reasons};

/// Continuation lines start under the method's name.
const HANGING: usize = 8;

/// Empty if the options do not ask for this event.
pub fn record(event: &Event, options: &LogOptions) -> String {
    let mut lines = Lines::default();
    match event {
        Event::Compile(event) if is_chosen(&event.method, options) || options.prints_assembly(&event.method) => {
            compile(&mut lines, event, options);
        }
        Event::CompileFailed(event) => {
            let is_listed = options.lists_compiles() && is_chosen(&event.method, options);
            if is_listed || options.prints_assembly(&event.method) {
                compile_failed(&mut lines, event);
            }
        }
        Event::Deopt(event) if options.deopt => {
            if is_chosen(&event.method, options) || is_chosen(&event.at.method, options) {
                deopt(&mut lines, event);
            }
        }
        Event::Invalidate(event) if (options.compilation || options.deopt) && is_chosen(&event.method, options) => {
            invalidate(&mut lines, event);
        }
        Event::Profiles(event) => profiles::write(&mut lines, event, &options.assembly),
        Event::Gc(event) if options.gc => gc(&mut lines, event),
        Event::Census(_) | Event::Compile(_) | Event::Deopt(_) | Event::Invalidate(_) | Event::Gc(_) => {}
    }
    lines.0
}

fn is_chosen(method: &MethodName, options: &LogOptions) -> bool {
    options.only.is_empty() || options.only.iter().any(|pattern| pattern.matches(method))
}

pub fn osr(bci: Option<u16>) -> String {
    bci.map(|bci| format!("  OSR at bci {bci}")).unwrap_or_default()
}

fn compile(lines: &mut Lines, event: &Compile, options: &LogOptions) {
    let has_tree = options.inlining && (event.tier == 2 || !event.calls.is_empty());
    let has_decisions = options.optimizations && event.tier == 2;
    let code = event.assembly.as_ref().filter(|_| options.prints_assembly(&event.method));
    if !(options.compilation || has_tree || has_decisions || code.is_some()) {
        return;
    }
    let (method, entry) = (located(&event.method, event.line), osr(event.osr_bci));
    let (tier, bytes, time) = (event.tier, event.code_bytes, milliseconds(event.duration));
    lines.push(0, format!("tier {tier}  {method}{entry}  {bytes} bytes of code in {time}"));
    if let Some(call) = &event.copy_for {
        lines.push(HANGING, format!("a copy for the call in {}", located(&call.method, call.line)));
    }
    if let Some(call) = &event.revised_for {
        lines.push(HANGING, format!("sampling found other receivers in {}", located(&call.method, call.line)));
    }
    if has_tree {
        call_tree::write(lines, &event.calls, 2);
    }
    if has_decisions {
        decisions::write(lines, &event.decisions, 2);
    }
    if let Some(code) = code {
        assembly::write(lines, code, &|_| String::new());
    }
}

fn compile_failed(lines: &mut Lines, event: &CompileFailed) {
    let (method, entry, why) = (&event.method, osr(event.osr_bci), reasons::failure(&event.reason).phrase);
    lines.push(0, format!("failed  {method}{entry}  stays below tier {}: {why}", event.tier));
}

fn deopt(lines: &mut Lines, event: &Deopt) {
    let place = located(&event.at.method, event.at.line);
    let why = reasons::trap(event.reason).phrase;
    let cause = event.class.as_ref().or(event.value.as_ref()).map(|cause| format!(": {cause}")).unwrap_or_default();
    lines.push(0, format!("deopt   {place}  at bci {}  {why}{cause}", event.at.bci));
    let host = if event.frames > 1 { format!("inlined in {}; ", event.method) } else { String::new() };
    let next = match event.next {
        AfterDeopt::KeepCode => "only this call leaves the code",
        AfterDeopt::Recompile => "it will be profiled again and recompiled",
    };
    lines.push(HANGING, format!("{host}back to the interpreter with {}; {next}", counted(event.frames, "frame")));
}

fn invalidate(lines: &mut Lines, event: &Invalidate) {
    let (method, entry, why) = (&event.method, osr(event.osr_bci), reasons::invalidation(&event.reason).phrase);
    let frames = match event.frames {
        0 => String::new(),
        frames => format!("; {} on the stack", counted(frames, "frame")),
    };
    lines.push(0, format!("drop    {method}{entry}  invalidated: {why}{frames}"));
}

fn gc(lines: &mut Lines, event: &Gc) {
    let kind = match event.kind {
        GcKind::Young => "young",
        GcKind::Full => "full",
    };
    let [before, after, capacity] = [event.used_before, event.used_after, event.capacity].map(megabytes);
    let (pause, why) = (milliseconds(event.pause), reasons::collection(event.cause).phrase);
    lines.push(0, format!("gc      {kind:5} {before:>10} -> {after:>9} of {capacity:>9} in {pause:>8}  {why}"));
}
