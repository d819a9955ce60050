//! How each method stood when the program ended.

use crate::MethodName;

#[derive(Clone, Debug)]
pub struct Census {
    /// Those that ran, those that the VM knows by name, and those that [`crate::EventSink::asks_about`].
    pub methods: Vec<MethodState>,
    pub classes_unloaded: u64,
    pub exit_status: i32,
}

#[derive(Clone, Debug)]
pub struct MethodState {
    pub method: MethodName,
    pub line: Option<u16>,
    pub bytecode_bytes: u32,
    /// Where a call would go.
    pub tier: u8,
    /// Calls and back edges in tiers 0 and 1; `None` if they were not counted.
    pub counts: Option<(u64, u64)>,
    /// Whether either count has grown since its tier 2 code was last thrown away, or since it first ran.
    pub ran_since_drop: bool,
    /// It makes no object and calls nothing, whichever tier runs it.
    pub is_allocation_free: bool,
    pub standing: Standing,
}

/// Why a method got no higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    NeverRan,
    Abstract,
    Native,
    /// The VM's own code runs in its place.
    Intrinsic,
    Optimized,
    /// `--tier-stop`
    TierStop(u8),
    /// `--dont-compile`
    Excluded,
    Failed,
    Queued,
    /// The next tier takes this many calls, or this many back edges.
    TooCold {
        next_tier: u8,
        calls: u64,
        loops: u64,
    },
}
