//! Optimized code gave up a frame, or was thrown away.

use crate::{MethodName, Position};

/// The guess that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TrapReason {
    NullPointer,
    IndexOutOfBounds,
    DivideByZero,
    NegativeArraySize,
    /// A `checkcast` failed.
    ClassCast,
    ArrayStore,
    /// A branch or switch case that had never been taken.
    UnseenBranch,
    /// A receiver of a class that the profile had not seen.
    UnseenReceiver,
    /// A class that the profile of a cast, `instanceof` or array store had not seen.
    UnseenClass,
    /// A null that the profile of a cast, `instanceof` or array store had not seen.
    UnseenNull,
    /// A handler that had never been entered. Its history is kept at the handler's bci.
    UnseenException,
    /// An instruction whose class was not loaded or initialized yet.
    Unresolved,
    /// A guard that was moved out of its loop.
    HoistedGuard,
    /// More trips than a loop without a safepoint poll may make.
    LongLoop,
    /// A loop's limit so near the end of the ints that its counter may wrap.
    CounterWrap,
    /// Operands that an intrinsic leaves to the method's own code.
    Intrinsic,
    /// A monitor that the thread does not own, or another case that only the interpreter handles.
    Unusual,
    /// The frame was on the stack when its code was invalidated.
    Invalidated,
    /// The frame was on the stack when better code took the place of its own.
    Replaced,
    /// `--stress deopt`
    Stress,
}

#[derive(Clone, Debug)]
pub struct Deopt {
    /// The compiled method.
    pub method: MethodName,
    /// That of its [`crate::Compile`].
    pub address: u32,
    /// Where the interpreter resumes, which may be in an inlined method.
    pub at: Position,
    /// The calls through which `at` was inlined, innermost first.
    pub callers: Vec<Position>,
    pub reason: TrapReason,
    /// The class of the receiver or exception that caused it, where there is one.
    pub class: Option<String>,
    /// The index, switch case or other number that caused it, in words, if the frame still had it.
    pub value: Option<String>,
    /// The interpreter frames that were built.
    pub frames: u32,
    pub next: AfterDeopt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterDeopt {
    /// The code stays in use.
    KeepCode,
    /// The method is profiled again, and compiled without this guess.
    Recompile,
}

#[derive(Clone, Debug)]
pub struct Invalidate {
    pub method: MethodName,
    /// That of its [`crate::Compile`].
    pub address: u32,
    pub osr_bci: Option<u16>,
    pub reason: InvalidateReason,
    /// Its frames on the threads' stacks that were marked for deoptimization.
    pub frames: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InvalidateReason {
    /// `class` was loaded, and `method` no longer has one implementation.
    NewImplementation {
        class: String,
        method: MethodName,
    },
    /// New code has taken its place.
    Replaced,
    /// `class` was loaded, and `of` no longer has one concrete subtype.
    NewSubtype {
        class: String,
        of: String,
    },
    CallSiteRetargeted,
    /// A class or an object that the code mentions was collected.
    Unloaded,
    /// The code cache was full.
    Evicted,
    Trap(TrapReason),
}
