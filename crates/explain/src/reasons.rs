//! Each reason as a stable name for programs and a phrase for people.

use rung_events::{CompileFailure, GcCause, InlineReason, InvalidateReason, Refusal, Standing, TrapReason, Verdict};

use crate::words::grouped;

pub struct Reason {
    pub name: &'static str,
    pub phrase: String,
}

pub fn reason(name: &'static str, phrase: impl Into<String>) -> Reason {
    Reason { name, phrase: phrase.into() }
}

pub fn verdict(verdict: &Verdict) -> Reason {
    match verdict {
        Verdict::Inlined(why) => inlined(*why),
        Verdict::NotInlined(why) => refusal(why),
    }
}

fn inlined(why: InlineReason) -> Reason {
    match why {
        InlineReason::Intrinsic => reason("intrinsic", "intrinsic"),
        InlineReason::SmallerThanCall => reason("smaller_than_call", "smaller than the call"),
        InlineReason::Hot => reason("hot", "hot"),
        InlineReason::HotInLoop => reason("hot_in_loop", "hot, in a loop"),
        InlineReason::ConstantArguments => reason("constant_arguments", "constant arguments"),
        InlineReason::FreshArguments => reason("fresh_arguments", "freshly allocated arguments"),
        InlineReason::OwnReceivers => reason("own_receivers", "its calls have other receivers for this caller"),
        InlineReason::ForcedByJdk => reason("forced_by_jdk", "the JDK asks for it"),
        InlineReason::ForcedByFlag => reason("forced_by_flag", "matches --force-inline"),
    }
}

fn refusal(why: &Refusal) -> Reason {
    match why {
        Refusal::OverThreshold { bytes, limit } => {
            reason("over_threshold", format!("{bytes} bytes, over --inline-threshold {limit}"))
        }
        Refusal::TooCostly { estimated_bytes, allowed_bytes } => reason(
            "too_costly",
            format!("about {estimated_bytes} bytes of code, this call earns {allowed_bytes}; --force-inline overrides"),
        ),
        Refusal::BudgetSpent { limit } => {
            reason("budget_spent", format!("the compile has spent its --inline-budget {limit}"))
        }
        Refusal::TooDeep { limit } => reason("too_deep", format!("deeper than --inline-depth {limit}")),
        Refusal::Recursive { limit } => reason("recursive", format!("recursive, past --inline-recursion {limit}")),
        Refusal::Megamorphic { classes } => {
            // A profile has room for no more.
            let more = if *classes >= 8 { " or more" } else { "" };
            reason("megamorphic", format!("{classes}{more} receivers, none stands out"))
        }
        Refusal::NoProfile => reason("no_profile", "too few calls to know the receiver"),
        Refusal::NeverRun => reason("never_run", "it has never run"),
        Refusal::Native => reason("native", "native"),
        Refusal::UnknownHandle => reason("unknown_handle", "the method handle is not a constant"),
        Refusal::ForbiddenByJdk => reason("forbidden_by_jdk", "the JDK marks it @DontInline"),
        Refusal::ForbiddenByFlag => reason("forbidden_by_flag", "matches --dont-inline"),
        Refusal::NotCompilable(why) => reason("not_compilable", failure(why).phrase),
        Refusal::Copied(why) => reason("copied", format!("calls a copy made for this caller; {}", refusal(why).phrase)),
    }
}

pub fn failure(why: &CompileFailure) -> Reason {
    match why {
        CompileFailure::TooLarge { what, size, limit } => {
            reason("too_large", format!("{size} {what}, over the limit of {limit}"))
        }
        CompileFailure::Subroutines => reason("subroutines", "it uses jsr and ret"),
        CompileFailure::CodeCacheFull => reason("code_cache_full", "the code cache is full"),
        CompileFailure::Internal(message) => reason("internal", format!("a fault in the compiler: {message}")),
    }
}

pub fn trap(why: TrapReason) -> Reason {
    match why {
        TrapReason::NullPointer => reason("null_pointer", "a null pointer"),
        TrapReason::IndexOutOfBounds => reason("index_out_of_bounds", "an index out of bounds"),
        TrapReason::DivideByZero => reason("divide_by_zero", "a division by zero"),
        TrapReason::NegativeArraySize => reason("negative_array_size", "a negative array size"),
        TrapReason::ClassCast => reason("class_cast", "a failed cast"),
        TrapReason::ArrayStore => reason("array_store", "an array store of the wrong class"),
        TrapReason::UnseenBranch => reason("unseen_branch", "a branch never taken before"),
        TrapReason::UnseenReceiver => reason("unseen_receiver", "a receiver never seen before"),
        TrapReason::UnseenClass => reason("unseen_class", "a class never seen before"),
        TrapReason::UnseenNull => reason("unseen_null", "the first null here"),
        TrapReason::UnseenException => reason("unseen_exception", "a handler never entered before"),
        TrapReason::Unresolved => reason("unresolved", "a class that was not ready at compile time"),
        TrapReason::LongLoop => reason("long_loop", "a loop that had always been short"),
        TrapReason::CounterWrap => reason("counter_wrap", "a loop whose counter may overflow"),
        TrapReason::HoistedGuard => reason("hoisted_guard", "a check that was moved out of its loop"),
        TrapReason::Intrinsic => reason("intrinsic", "operands that an intrinsic does not handle"),
        TrapReason::Unusual => reason("unusual", "a case that only the interpreter handles"),
        TrapReason::Invalidated => reason("invalidated", "its code was invalidated"),
        TrapReason::Replaced => reason("replaced", "new code has taken the place of its own"),
        TrapReason::Stress => reason("stress", "--stress deopt"),
    }
}

pub fn invalidation(why: &InvalidateReason) -> Reason {
    match why {
        InvalidateReason::NewImplementation { class, method } => {
            reason("new_implementation", format!("{class} was loaded, with another implementation of {method}"))
        }
        InvalidateReason::Replaced => reason("replaced", "new code has taken its place"),
        InvalidateReason::Unloaded => reason("unloaded", "a class or object that it mentions was collected"),
        InvalidateReason::Evicted => reason("evicted", "the code cache is full; --code-cache sets its size"),
        InvalidateReason::NewSubtype { class, of } => {
            reason("new_subtype", format!("{class} is a second kind of {of}"))
        }
        InvalidateReason::CallSiteRetargeted => reason("call_site_retargeted", "a call site got a new target"),
        InvalidateReason::Trap(why) => reason("trap", format!("trapped on {}", trap(*why).phrase)),
    }
}

pub fn collection(why: GcCause) -> Reason {
    match why {
        GcCause::Allocation => reason("allocation", "allocation"),
        GcCause::LastResort => reason("last_resort", "last try before OutOfMemoryError"),
        GcCause::Metadata => reason("metadata", "to unload classes"),
        GcCause::Requested => reason("requested", "System.gc()"),
        GcCause::Stress => reason("stress", "--stress gc"),
    }
}

pub fn standing(why: Standing) -> Reason {
    match why {
        Standing::NeverRan => reason("never_ran", "it never ran"),
        Standing::Abstract => reason("abstract", "it is abstract"),
        Standing::Native => reason("native", "it is native"),
        Standing::Intrinsic => reason("intrinsic", "the VM has code of its own for it"),
        Standing::Optimized => reason("optimized", "it has tier 2 code"),
        Standing::TierStop(tier) => reason("tier_stop", format!("--tier-stop {tier} allows no higher tier")),
        Standing::Excluded => reason("excluded", "it matches --dont-compile"),
        Standing::Failed => reason("failed", "it could not be compiled"),
        Standing::Queued => reason("queued", "it still waited for the compiler, which --sync-compile prevents"),
        Standing::TooCold { next_tier, calls, loops } => {
            let (calls, loops) = (grouped(calls), grouped(loops));
            reason("too_cold", format!("tier {next_tier} takes at least {calls} calls or {loops} loop trips"))
        }
    }
}
