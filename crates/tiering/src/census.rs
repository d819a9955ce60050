//! How far each method got, and why no further.

use std::sync::atomic::Ordering;

use rung_abi::intrinsics::Intrinsic;
use rung_classfile::bytecode::{Operation, op};
use rung_events::{MethodState, Standing};
use rung_runtime::{Method, vm};

use crate::Tiering;
use crate::counters::Counts;
use crate::policy::{Stage, state_of};

impl Tiering {
    /// `None` for a method that is of no interest.
    pub(crate) fn census_entry(&self, method: &'static Method) -> Option<MethodState> {
        let has_run = method.is_prepared() || method.native_code().is_some();
        if !has_run && method.intrinsic.is_none() && !vm().events.asks_about(&|| method.event_name()) {
            return None;
        }
        let counts = (method.is_prepared() && self.options.tier_stop > 0).then(|| self.counts(method));
        let tier = if method.optimized_code(None).is_some() { 2 } else { method.baseline_code().is_some().into() };
        Some(MethodState {
            method: method.event_name(),
            line: method.line_of(0),
            bytecode_bytes: method.bytecode().map_or(0, |code| code.bytes.len() as u32),
            tier,
            counts: counts.map(|counts| (counts.calls, counts.loops)),
            ran_since_drop: Counts::recent(method).total() > 0,
            is_allocation_free: is_allocation_free(method),
            standing: self.standing(method, has_run, tier),
        })
    }

    /// A cold method's first grant is not in the books yet.
    fn counts(&self, method: &Method) -> Counts {
        if Stage::of(state_of(method)) != Stage::Cold {
            return Counts::of(method);
        }
        let used = |granted: u64, left: i32| granted.saturating_add_signed(-i64::from(left));
        Counts::new(
            used(self.thresholds.cold.calls, method.calls_left.load(Ordering::Relaxed)),
            used(self.thresholds.cold.loops, method.loops_left.load(Ordering::Relaxed)),
        )
    }

    fn standing(&self, method: &Method, has_run: bool, tier: u8) -> Standing {
        let is_excluded = || self.options.dont_compile.iter().any(|pattern| pattern.matches(&method.event_name()));
        match Stage::of(state_of(method)) {
            _ if method.intrinsic.is_some() && !method.is_prepared() => Standing::Intrinsic,
            _ if method.flags().is_abstract() => Standing::Abstract,
            _ if !has_run => Standing::NeverRan,
            _ if method.flags().is_native() => Standing::Native,
            _ if tier == 2 => Standing::Optimized,
            _ if tier == self.options.tier_stop => Standing::TierStop(tier),
            _ if is_excluded() => Standing::Excluded,
            Stage::Settled => Standing::Failed,
            Stage::Busy => Standing::Queued,
            Stage::Cold | Stage::Warm | Stage::Profiling => {
                let Counts { calls, loops } = self.thresholds.to_leave(tier, self.options.tier_stop == 2);
                Standing::TooCold { next_tier: tier + 1, calls, loops }
            }
        }
    }
}

fn is_allocation_free(method: &Method) -> bool {
    use Intrinsic::*;
    let has_plain_code = || {
        let makes_no_object = |instruction: rung_classfile::bytecode::Instruction<'_>| {
            !matches!(instruction.operation, Operation::Invoke { .. })
                && !matches!(instruction.opcode, op::NEW | op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY)
        };
        // A check that fails makes an exception, and leaves a record.
        method.traps().is_empty()
            && method.bytecode().is_some_and(|code| code.instructions().flatten().all(makes_no_object))
    };
    match method.intrinsic {
        // Their stubs allocate nothing, and leave to the bytecode only what they decline.
        Some(Math(_) | Strings(_) | Routine(_) | IdentityHash | ArrayCopy | CopyMemory) => {
            !method.is_prepared() || has_plain_code()
        }
        Some(_) => false,
        None => has_plain_code(),
    }
}
