//! Running the optimizer on a task, and installing what it makes.

use std::sync::atomic::Ordering;

use rung_events::{CompileFailure, Topic};
use rung_runtime::code::{CodeKind, Optimized};
use rung_runtime::thread::Away;
use rung_runtime::vm;

use crate::policy::Stage;
use crate::queue::Task;
use crate::report::Attempt;
use crate::thresholds::GUESSING_COMPILES;
use crate::{Tiering, host};

impl Tiering {
    pub(crate) fn optimize(&self, away: &mut Away, task: &Task) {
        if self.try_optimize(away, task).is_some() || vm().code.has_overflowed() {
            Stage::Profiling.enter(task.method);
        } else {
            // Profiles are of no more use to this method, and tier 1 is faster without them.
            self.compile_baseline(task.method, false);
            Stage::Settled.enter(task.method);
        }
    }

    pub(crate) fn give_up(&self, task: &Task, reason: String) {
        Attempt::start(task.method, 2, task.osr_bci).report_failure(CompileFailure::Internal(reason));
        Stage::Settled.enter(task.method);
    }

    fn try_optimize(&self, away: &mut Away, task: &Task) -> Option<()> {
        let Task { method, osr_bci, .. } = *task;
        let attempt = Attempt::start(method, 2, osr_bci);
        let options = rung_optimizer::Options {
            speculate: method.history().policy.recompiles.load(Ordering::Relaxed) < GUESSING_COMPILES,
            record_inlining: vm().events.wants(Topic::Inlining),
            record_decisions: vm().events.wants(Topic::Optimizations),
            is_eager: self.options.stress_compile,
            has_avx2: self.environment().cpu.avx2,
            comment_assembly: attempt.wants_assembly,
            ..self.options.optimizer.clone()
        };
        let output = attempt
            .run(|| host::compile(away, self.environment(), &options, self.thresholds.mature, method, osr_bci))?;
        let optimized =
            Optimized { tables: output.tables, osr_bci, speculates: options.speculate, constants: output.constants };
        let code = attempt.place(&output.code, CodeKind::Optimized(optimized), self.options.perf_map.as_ref())?;
        // Told first, so that the log has the compile before any trap in its code.
        attempt.report(&output.code, code, output.remarks);
        if away.run(|t| vm().hierarchy.install(t, code, &output.assumptions)) {
            self.expect_entry(code);
        }
        Some(())
    }
}
