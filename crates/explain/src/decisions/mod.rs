//! What the passes decided, as a stable name for programs and a phrase for people.

mod allocations;
mod code;
mod library;
mod loops;
mod memory;

use rung_events::{Decision, Outcome, Position};

use crate::reasons::Reason;
use crate::words::{Lines, located};

pub fn describe(decision: &Decision) -> Reason {
    let mut reason = match &decision.outcome {
        Outcome::Allocation(outcome) => allocations::describe(outcome),
        Outcome::Code(outcome) => code::describe(outcome),
        Outcome::Library(outcome) => library::describe(outcome),
        Outcome::Loop(outcome) => loops::describe(outcome),
        Outcome::Memory(outcome) => memory::describe(outcome),
    };
    if let Some(obstacle) = &decision.obstacle {
        reason.phrase += &format!(", in {}", located(&obstacle.method, obstacle.line));
    }
    reason
}

/// For a decision about an object: its class, and how it escapes if it does.
pub fn allocation(decision: &Decision) -> (Option<&str>, Option<&'static str>) {
    use rung_events::{AllocationOutcome::*, Escape::*};
    let kind = |why| match why {
        Passed => "passed",
        StoredInObject | StoredInStatic => "stored",
        Returned => "returned",
        Thrown => "thrown",
        Held => "held",
        Merged | Carried => "merged",
        VariableIndex => "variable_index",
        UnknownLength | TooLarge { .. } => "size",
        _ => "other",
    };
    match &decision.outcome {
        Outcome::Allocation(Removed { class }) => (Some(class), None),
        Outcome::Allocation(Moved { class, why, .. } | Kept { class, why }) => (Some(class), Some(kind(*why))),
        _ => (None, None),
    }
}

/// A line for each decision, under the line of the compiled method that leads to it.
pub fn write(lines: &mut Lines, decisions: &[Decision], indent: usize) {
    let mut previous = String::new();
    for decision in decisions {
        let inlined = match decision.callers.is_empty() {
            true => String::new(),
            false => format!("{}  ", located(&decision.at.method, decision.at.line)),
        };
        let outermost = place(decision.callers.last().unwrap_or(&decision.at));
        let line = format!("{outermost}  {inlined}{}", describe(decision).phrase);
        if line != previous {
            lines.push(indent, &line);
            previous = line;
        }
    }
}

pub fn place(at: &Position) -> String {
    at.line.map_or_else(|| format!("bci {}", at.bci), |line| format!("line {line}"))
}
