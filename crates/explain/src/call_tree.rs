//! The calls of one compile, as an indented tree whose siblings line up.

use rung_events::{Binding, CallSite, MethodName, Target, Verdict};

use crate::reasons;
use crate::words::{Lines, counted, percent};

/// A name longer than this sticks out, so that it does not push its siblings' verdicts off the screen.
const WIDEST_COLUMN: usize = 48;

pub fn write(lines: &mut Lines, calls: &[CallSite], indent: usize) {
    let place_width = column_width(calls.iter().map(place));
    let name_width = column_width(calls.iter().map(|call| shown_method(call).to_string()));
    for call in calls {
        let head = format!("{:place_width$}  {:name_width$}", place(call), shown_method(call).to_string());
        match (call.binding, call.targets.as_slice()) {
            (Binding::Guarded { others_trap: true }, _) => write_guarded(lines, call, &head, "others trap", indent),
            (Binding::Guarded { .. }, _) => write_guarded(lines, call, &head, "others make a call", indent),
            (Binding::Exhaustive { is_sealed }, _) => {
                let why = if is_sealed { "the type is sealed" } else { "no other can get here" };
                write_guarded(lines, call, &head, why, indent);
            }
            (binding, targets) => {
                for target in targets {
                    lines.push(indent, format!("{head}  {}{}", verdict(target), how_bound(binding, call)));
                    if binding == Binding::Dynamic {
                        write_receivers(lines, call, indent + 1);
                    }
                    write(lines, &target.calls, indent + 2);
                }
            }
        }
    }
}

fn write_guarded(lines: &mut Lines, call: &CallSite, head: &str, others: &str, indent: usize) {
    let more = if call.other_receivers > 0 { "over " } else { "" };
    let receivers = counted(call.receivers.len() as u64, if call.is_sampled { "sampled receiver" } else { "receiver" });
    lines.push(indent, format!("{head}  {more}{receivers}, {others}"));
    let name_width = column_width(call.targets.iter().map(|target| target.method.to_string()));
    for target in &call.targets {
        let share = target.share.map_or_else(|| "    ".to_owned(), |share| percent(share.into()));
        lines.push(indent + 1, format!("{share}  {:name_width$}  {}", target.method.to_string(), verdict(target)));
        write(lines, &target.calls, indent + 7);
    }
    // The targets already tell the whole profile when each receiver has a method of its own.
    let has_own_target = |class: &str| call.targets.iter().any(|target| target.method.class == class);
    if call.other_receivers > 0 || !call.receivers.iter().all(|receiver| has_own_target(&receiver.class)) {
        let shares: Vec<_> = shares(call).map(|(share, class)| format!("{} {class}", share.trim_start())).collect();
        lines.push(indent + 2, format!("seen: {}", shares.join(", ")));
    }
}

fn write_receivers(lines: &mut Lines, call: &CallSite, indent: usize) {
    for (share, class) in shares(call) {
        lines.push(indent, format!("{share}  {class}"));
    }
}

fn shares(call: &CallSite) -> impl Iterator<Item = (String, &str)> {
    let total = call.receivers.iter().map(|receiver| receiver.count).sum::<u64>() + call.other_receivers;
    let named = call.receivers.iter().map(|receiver| (receiver.count, receiver.class.as_str()));
    let others = (call.other_receivers > 0).then_some((call.other_receivers, "others"));
    named.chain(others).map(move |(count, class)| (percent(count as f64 / total.max(1) as f64), class))
}

fn column_width(cells: impl Iterator<Item = String>) -> usize {
    cells.map(|cell| cell.chars().count()).filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
}

fn place(call: &CallSite) -> String {
    crate::decisions::place(&call.at)
}

/// The method that runs, if there is only one; otherwise the one that the source names.
fn shown_method(call: &CallSite) -> &MethodName {
    match (call.binding, call.targets.as_slice()) {
        (Binding::Guarded { .. } | Binding::Exhaustive { .. }, _) | (_, []) => &call.callee,
        (_, [target, ..]) => &target.method,
    }
}

fn verdict(target: &Target) -> String {
    let outcome = if matches!(target.verdict, Verdict::Inlined(_)) { "inlined" } else { "not inlined" };
    format!("{outcome}: {}", reasons::verdict(&target.verdict).phrase)
}

fn how_bound(binding: Binding, call: &CallSite) -> String {
    match binding {
        Binding::ClassHierarchy if *shown_method(call) == call.callee => "  (no override is loaded)".to_owned(),
        Binding::ClassHierarchy => format!("  (the only {} loaded)", call.callee),
        Binding::ExactReceiver if *shown_method(call) != call.callee => "  (the receiver's class is known)".to_owned(),
        Binding::MethodHandle => "  (through a constant handle)".to_owned(),
        _ => String::new(),
    }
}
