//! The words for decisions about allocations, locks and exceptions.

use rung_events::{AllocationOutcome, Escape};

use crate::reasons::{Reason, reason};

pub fn describe(outcome: &AllocationOutcome) -> Reason {
    match outcome {
        AllocationOutcome::Removed { class } => {
            reason("allocation_removed", format!("new {class} removed: it never escapes"))
        }
        AllocationOutcome::Moved { class, share, why } => {
            let often = match share {
                ..0.1 => format!("about 1 time in {:.0}", share.max(1e-6).recip()),
                _ => format!("{:.0}% of the time", 100.0 * share),
            };
            reason("allocation_moved", format!("new {class} moved to a path taken {often}, where {}", escape(*why)))
        }
        AllocationOutcome::Kept { class, why } => {
            reason("allocation_kept", format!("new {class} kept: {}", escape(*why)))
        }
        AllocationOutcome::LockRemoved => reason("lock_removed", "lock removed: no other thread can see the object"),
        AllocationOutcome::FailureJumps => reason("failure_jumps", "a failed check jumps straight to its handler"),
        AllocationOutcome::FailureUnwinds => {
            reason("failure_unwinds", "a failed check unwinds the stack: no handler for it is compiled here")
        }
    }
}

fn escape(why: Escape) -> String {
    let words = match why {
        Escape::Passed => "it is passed to a call that is not inlined",
        Escape::StoredInObject => "it is stored in an object on the heap",
        Escape::StoredInStatic => "it is stored in a static field",
        Escape::Returned => "it is returned",
        Escape::Thrown => "it is thrown out of the compiled code",
        Escape::Held => "an object that holds it escapes",
        Escape::Merged => "a variable may hold either it or something else",
        Escape::Carried => "it outlives a trip round a loop, in a variable that may hold something else",
        Escape::TangledLoop => "it lives through a loop with several entries",
        Escape::VariableIndex => "it is indexed by a variable",
        Escape::Identity => "its identity is needed",
        Escape::UsedAfterEscape => "it is used again after a path on which it escapes",
        Escape::RawAccess => "the VM needs its memory",
        Escape::UnknownLength => "its length or element type is not a constant",
        Escape::TooLarge { limit } => return format!("it has over {limit} elements or fields"),
        Escape::NeedsRuntime => "its class has a finalizer or is still being initialized",
        Escape::Reference => "the collector has to see a Reference",
        Escape::ManyDimensions => "it has several dimensions",
        Escape::Cloned => "it is made by clone",
        Escape::FailureUsed => "the exception of a failed check is used",
        Escape::TooComplex => "the method has too many objects to follow",
        Escape::Unexamined => "escape analysis did not look at it",
    };
    words.to_owned()
}
