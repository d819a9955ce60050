//! Stack traces as text, made without running Java code.

use std::fmt::Write;

use rung_classfile::mutf8::to_string_lossy;
use rung_runtime::known::{THREAD_STATUS, THROWABLE_CAUSE, THROWABLE_MESSAGE};
use rung_runtime::stack::JavaFrame;
use rung_runtime::thread::status;
use rung_runtime::{Handle, Thread};

use crate::release::{THREAD_DAEMON, THREAD_PRIORITY};
use crate::threads::{self, THREAD_ID};

/// Causes can form a ring.
const MAX_CAUSES: usize = 16;

/// What `SIGQUIT` prints, in the form that tools read from HotSpot.
pub(crate) fn all_threads(t: &mut Thread) -> String {
    let mut text = format!("Full thread dump Rung ({}):\n\n", env!("CARGO_PKG_VERSION"));
    t.stop_the_world(|t, world| {
        for state in world.threads() {
            let Some(thread) = world.object_of(t, state) else { continue };
            let (name, id, priority) = (threads::name_of(thread), THREAD_ID.get(thread), THREAD_PRIORITY.get(thread));
            let daemon = if THREAD_DAEMON.get(thread) { " daemon" } else { "" };
            _ = writeln!(text, "\"{}\" #{id}{daemon} prio={priority}", name.escape_debug());
            _ = writeln!(text, "   java.lang.Thread.State: {}", state_name(THREAD_STATUS.get(thread)));
            write_frames(&mut text, world.frames_of(state));
            text.push('\n');
        }
    });
    text
}

fn state_name(status: i32) -> &'static str {
    match status {
        status::RUNNABLE => "RUNNABLE",
        status::SLEEPING => "TIMED_WAITING (sleeping)",
        status::WAITING => "WAITING (on object monitor)",
        status::TIMED_WAITING => "TIMED_WAITING (on object monitor)",
        status::PARKED => "WAITING (parking)",
        status::TIMED_PARKED => "TIMED_WAITING (parking)",
        status::BLOCKED => "BLOCKED (on object monitor)",
        status::TERMINATED => "TERMINATED",
        _ => "NEW",
    }
}

/// An exception with its trace and causes, for when the class library cannot print it.
pub(crate) fn describe(t: &Thread, exception: Handle) -> String {
    let chain =
        std::iter::successors(Some(exception.get(t)), |&it| THROWABLE_CAUSE.get(it).filter(|&cause| cause != it));
    let parts = chain.take(MAX_CAUSES).map(|exception| {
        let message = THROWABLE_MESSAGE.get(exception).map(|message| format!(": {}", message.string_lossy()));
        let mut text = format!("{}{}\n", exception.class(), message.unwrap_or_default());
        write_frames(&mut text, exception.backtrace().into_iter());
        text
    });
    parts.collect::<Vec<_>>().join("Caused by: ").trim_end().to_owned()
}

fn write_frames(text: &mut String, frames: impl Iterator<Item = JavaFrame>) {
    for JavaFrame { method, bci } in frames.filter(|frame| !frame.method.is_hidden()) {
        let place = match (method.class().source_file().map(to_string_lossy), method.line_of(bci)) {
            _ if method.flags().is_native() => "Native Method".to_owned(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.into_owned(),
            (None, _) => "Unknown Source".to_owned(),
        };
        _ = writeln!(text, "\tat {}.{}({place})", method.class(), to_string_lossy(method.name()));
    }
}
