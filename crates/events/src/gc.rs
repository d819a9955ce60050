//! The heap was collected.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Gc {
    pub kind: GcKind,
    pub cause: GcCause,
    pub used_before: u64,
    pub used_after: u64,
    pub capacity: u64,
    pub pause: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcKind {
    Young,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GcCause {
    Allocation,
    /// The last try before an `OutOfMemoryError`; it clears all soft references.
    LastResort,
    /// `System.gc()`
    Requested,
    /// Many classes have been defined since the last look for some to unload.
    Metadata,
    /// `--stress gc`
    Stress,
}
