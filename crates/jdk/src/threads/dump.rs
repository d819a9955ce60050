//! Stack traces as text, made without running Java code.

use std::fmt::Write;

use rung_classfile::mutf8::to_string_lossy;
use rung_runtime::known::{THROWABLE_CAUSE, THROWABLE_MESSAGE};
use rung_runtime::stack::JavaFrame;
use rung_runtime::thread::status;
use rung_runtime::{Handle, Thread};

use super::{THREAD_ID, name_of, snapshot};
use crate::release::{THREAD_DAEMON, THREAD_PRIORITY};

/// Causes can form a ring.
const MAX_CAUSES: usize = 16;

/// What `SIGQUIT` prints, in the form that tools read from HotSpot. A thread's locks follow its frames.
pub(crate) fn all_threads(t: &mut Thread) -> String {
    let all = snapshot::take(t, usize::MAX, |_| true);
    let name = |thread: Handle| format!("{:?}", name_of(thread.get(t)));
    let lock = |object: Handle| format!("<{:#018x}> (a {})", object.get(t).address(), object.class(t));
    let mut text = format!("Full thread dump Rung ({}):\n\n", env!("CARGO_PKG_VERSION"));
    for snapshot in &all {
        let thread = snapshot.thread.get(t);
        let (id, priority, os_id) =
            (THREAD_ID.get(thread), THREAD_PRIORITY.get(thread), snapshot.state.statistics.os_id);
        let daemon = if THREAD_DAEMON.get(thread) { " daemon" } else { "" };
        _ = writeln!(text, "{} #{id}{daemon} prio={priority} nid={os_id:#x}", name(snapshot.thread));
        _ = writeln!(text, "   java.lang.Thread.State: {}", state_name(snapshot.status));
        let (newest, older) = snapshot.frames.split_at(snapshot.frames.len().min(1));
        write_frames(&mut text, newest);
        if let Some(awaited) = snapshot.awaited {
            let verb = match snapshot.status {
                status::BLOCKED => "waiting to lock",
                status::PARKED | status::TIMED_PARKED => "parking to wait for",
                _ => "waiting on",
            };
            _ = writeln!(text, "\t- {verb} {}", lock(awaited));
        }
        write_frames(&mut text, older);
        snapshot.held.iter().for_each(|&object| _ = writeln!(text, "\t- locked {}", lock(object)));
        text.push('\n');
    }
    for ring in snapshot::deadlocks(t, &all, true) {
        text += "Found one Java-level deadlock:\n=============================\n";
        for snapshot in ring {
            let [awaited, owner] =
                [snapshot.awaited.map(lock), snapshot.awaited_owner.map(name)].map(Option::unwrap_or_default);
            _ = writeln!(
                text,
                "{}:\n  waiting to lock {awaited},\n  which is held by {owner}\n",
                name(snapshot.thread)
            );
        }
    }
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
        write_frames(&mut text, &exception.backtrace());
        text
    });
    parts.collect::<Vec<_>>().join("Caused by: ").trim_end().to_owned()
}

fn write_frames(text: &mut String, frames: &[JavaFrame]) {
    for &JavaFrame { method, bci } in frames {
        let place = match (method.class().source_file().map(to_string_lossy), method.line_of(bci)) {
            _ if method.flags().is_native() => "Native Method".to_owned(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.into_owned(),
            (None, _) => "Unknown Source".to_owned(),
        };
        _ = writeln!(text, "\tat {}.{}({place})", method.class(), to_string_lossy(method.name()));
    }
}
