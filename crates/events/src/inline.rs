//! What the inliner decided at each call.

use crate::{MethodName, Position};

#[derive(Clone, Debug)]
pub struct CallSite {
    pub at: Position,
    /// The method that the bytecode names.
    pub callee: MethodName,
    pub binding: Binding,
    /// How often the profile expects it to run for each run of the compiled code.
    pub frequency: f32,
    /// Whether a virtual or interface call is left in the finished code.
    pub dispatches: bool,
    /// The profile, most frequent first.
    pub receivers: Vec<Receiver>,
    /// Calls whose receiver found no room in the profile.
    pub other_receivers: u64,
    /// Whether the receivers are samples of this very copy of the call, and not the counts of tiers 0 and 1.
    pub is_sampled: bool,
    /// One for each method that the call was bound to; one for `callee` if it was not bound.
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receiver {
    pub class: String,
    pub count: u64,
    /// The superclass or interface whose method it runs, if it has none of its own.
    pub holder: Option<String>,
}

/// How the target of a call was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Static, private, final or a constructor.
    Direct,
    /// The receiver's class is known.
    ExactReceiver,
    /// Only one implementation is loaded; the code depends on that.
    ClassHierarchy,
    /// Through a constant method handle.
    MethodHandle,
    /// The receiver's class is tested against the profile's; others trap, or make a real call.
    Guarded { others_trap: bool },
    /// The receiver can have only a few classes, by a sealed type or by where it comes from. The last needs no test.
    Exhaustive { is_sealed: bool },
    /// A vtable or itable call.
    Dynamic,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub method: MethodName,
    /// For a guarded call, the part of the profiled calls that goes here, from 0 to 1.
    pub share: Option<f32>,
    pub bytecode_bytes: u32,
    pub verdict: Verdict,
    /// Whether a direct call of it is left in the finished code, as one of an intrinsic may be.
    pub is_called: bool,
    /// The calls in the inlined body.
    pub calls: Vec<CallSite>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Inlined(InlineReason),
    NotInlined(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineReason {
    Intrinsic,
    SmallerThanCall,
    Hot,
    HotInLoop,
    ConstantArguments,
    FreshArguments,
    /// Calls within the callee have other receivers under this caller than under the rest.
    OwnReceivers,
    /// `@ForceInline`, or a method-handle adapter.
    ForcedByJdk,
    ForcedByFlag,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The callee's bytecode is over `--inline-threshold`.
    OverThreshold {
        bytes: u32,
        limit: u32,
    },
    /// The estimated machine code is more than a call this frequent may grow by.
    TooCostly {
        estimated_bytes: u32,
        allowed_bytes: u32,
    },
    /// The compile as a whole has reached its limit, in estimated bytes of machine code.
    BudgetSpent {
        limit: u32,
    },
    TooDeep {
        limit: u32,
    },
    Recursive {
        limit: u32,
    },
    /// No receiver stands out; `classes` were seen.
    Megamorphic {
        classes: u32,
    },
    NoProfile,
    NeverRun,
    Native,
    /// The method handle is not a constant.
    UnknownHandle,
    /// `@DontInline`
    ForbiddenByJdk,
    ForbiddenByFlag,
    /// The optimizer cannot take the callee, for the reason given.
    NotCompilable(crate::CompileFailure),
    /// For the reason given; the call goes to a copy of the callee that is compiled for this caller.
    Copied(Box<Refusal>),
}
