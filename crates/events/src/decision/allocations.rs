//! Decisions about allocations, locks and exceptions.

/// Each allocation that is left in the code has one `Moved` or `Kept`.
#[derive(Clone, Debug, PartialEq)]
pub enum AllocationOutcome {
    Removed {
        class: String,
    },
    /// The object is made only on the paths where it escapes, which run for this share of the objects.
    Moved {
        class: String,
        share: f32,
        why: Escape,
    },
    Kept {
        class: String,
        why: Escape,
    },
    LockRemoved,
    /// A check that has failed before goes to its handler without unwinding.
    FailureJumps,
    /// The same check has no compiled handler to go to.
    FailureUnwinds,
}

/// Why an object has to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    Passed,
    StoredInObject,
    StoredInStatic,
    Returned,
    Thrown,
    /// A field of an object that has to exist holds it.
    Held,
    /// A variable may hold this object or another, and they cannot be treated as one.
    Merged,
    /// The same, from one trip of a loop to the next.
    Carried,
    /// It is live where a loop has more than one entry.
    TangledLoop,
    VariableIndex,
    /// Its address is compared, hashed or locked in a way that cannot be worked out.
    Identity,
    /// It is used after a path on which it has escaped.
    UsedAfterEscape,
    /// `Unsafe`, `reachabilityFence` or a stack trace needs its memory.
    RawAccess,
    UnknownLength,
    TooLarge {
        limit: u32,
    },
    /// The class has a finalizer, or is still being initialized.
    NeedsRuntime,
    /// The collector has to see a `java.lang.ref.Reference`.
    Reference,
    ManyDimensions,
    Cloned,
    /// The exception of a failed check, which its handler uses.
    FailureUsed,
    /// The analysis has reached a limit on its own work.
    TooComplex,
    /// The analysis is switched off, or ran before this code was made.
    Unexamined,
}

impl AllocationOutcome {
    pub fn is_applied(&self) -> bool {
        !matches!(self, Self::Kept { .. } | Self::FailureUnwinds)
    }
}
