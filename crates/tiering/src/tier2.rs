//! Running the optimizer on a task, and installing what it makes.

use std::sync::atomic::Ordering;

use rung_events::{CompileFailure, Topic};
use rung_runtime::code::{CodeKind, Optimized};
use rung_runtime::thread::Away;
use rung_runtime::vm;

use crate::policy::Stage;
use crate::queue::Task;
use crate::report::Attempt;
use crate::thresholds::{GUESSING_COMPILES, TRAPS_AFTER_SAMPLES};
use crate::{Tiering, host};

impl Tiering {
    pub(crate) fn optimize(&'static self, away: &mut Away, task: &Task) {
        let is_done = self.try_optimize(away, task).is_some() || vm().code.has_overflowed();
        let goes_on = is_done || self.survives_failure(away, task);
        if goes_on { Stage::Profiling } else { Stage::Settled }.enter(task.state());
    }

    /// Whether the method, or the copy, can still be compiled for tier 2.
    fn survives_failure(&'static self, away: &mut Away, task: &Task) -> bool {
        let method = task.method;
        if task.copy.is_some() {
            return false;
        }
        task.state().failed_loops.lock().extend(task.osr_bci);
        // What fails for one loop need not fail for the whole method.
        let has_code = method.optimized_code(None).is_some()
            || (task.osr_bci.is_some() && self.try_optimize(away, &Task::new(method, None)).is_some());
        if !has_code {
            // Profiles are of no more use to this method, and tier 1 is faster without them.
            self.compile_baseline(method, false);
        }
        has_code
    }

    pub(crate) fn give_up(&self, task: &Task, reason: String) {
        Attempt::start(task.method, 2, task.osr_bci).report_failure(CompileFailure::Internal(reason));
        Stage::Settled.enter(task.state());
    }

    fn try_optimize(&'static self, away: &mut Away, task: &Task) -> Option<()> {
        let Task { method, osr_bci, copy, .. } = *task;
        let attempt = Attempt::start(method, 2, osr_bci);
        let options = rung_optimizer::Options {
            speculate: task.state().recompiles.load(Ordering::Relaxed) < GUESSING_COMPILES,
            trusts_samples: task.state().traps_since_revision.load(Ordering::Relaxed) < TRAPS_AFTER_SAMPLES,
            record_inlining: vm().events.wants(Topic::Inlining),
            record_decisions: vm().events.wants(Topic::Optimizations),
            record_origins: vm().profiler.samples_time(),
            is_eager: self.options.stress_compile,
            has_avx2: self.environment().cpu.avx2,
            renames_memory: self.environment().cpu.renames_memory,
            comment_assembly: attempt.wants_assembly,
            ..self.options.optimizer.clone()
        };
        let contexts = self.sampler.contexts(method.low(), copy.map(|copy| copy.anchor));
        let output = attempt
            .run(|| host::compile(away, self.environment(), &options, self.thresholds.mature, contexts, task))?;
        if !output.probes.is_empty() {
            self.start_sampling();
        }
        let host::Output { tables, probes, constants, .. } = output;
        let optimized = Optimized { tables, osr_bci, copy, probes, speculates: options.speculate, constants };
        let code = attempt.place(&output.code, CodeKind::Optimized(optimized), &self.options)?;
        // Told first, so that the log has the compile before any trap in its code.
        attempt.report(&output.code, code, output.remarks);
        if away.run(|t| vm().hierarchy.install(t, code, &output.assumptions)) {
            self.expect_entry(code);
            output.copies.into_iter().for_each(|task| self.submit_copy(task));
        }
        Some(())
    }
}
