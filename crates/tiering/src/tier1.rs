//! Running the baseline compiler on a method, and installing what it makes.

use rung_baseline::{Callee, Input, Output};
use rung_events::CompileFailure;
use rung_runtime::code::CodeKind;
use rung_runtime::{Method, vm};

use crate::Tiering;
use crate::report::{Attempt, Remarks};

impl Tiering {
    /// False if the method stays as it was. Never reaches a safepoint.
    pub(crate) fn compile_baseline(&self, method: &'static Method, profile: bool) -> bool {
        let attempt = Attempt::start(method, 1, None);
        let Some(Output { code, tables, comments }) = attempt.run(|| self.run_baseline(&attempt, profile)) else {
            return false;
        };
        let Some(placed) = attempt.place(&code, CodeKind::Baseline(tables), &self.options) else {
            return false;
        };
        attempt.report(&code, placed, Remarks { comments, ..Remarks::default() });
        placed.install_baseline();
        true
    }

    fn run_baseline(&self, attempt: &Attempt, profile: bool) -> Result<Output, CompileFailure> {
        let method = attempt.method;
        let flow = method.flow().ok_or_else(|| CompileFailure::Internal("the code cannot be analysed".to_owned()))?;
        let input = Input {
            method: method.low(),
            code: *flow.code(),
            flow,
            is_synchronized: method.flags().is_synchronized(),
            result: method.return_type(),
            profile,
            comments: attempt.wants_assembly,
            origins: vm().profiler.samples_time(),
            callee: &|callee| self.inlinable(Method::from_low(callee)),
        };
        Ok(rung_baseline::compile(self.environment(), &input))
    }

    fn inlinable(&self, callee: &Method) -> Option<Callee> {
        if let Some(intrinsic) = callee.intrinsic.filter(|intrinsic| !intrinsic.is_for_tier_2_alone()) {
            return Some(Callee::Intrinsic(intrinsic));
        }
        let (code, options) = (callee.bytecode()?, &self.options);
        let mut refusals = options.optimizer.dont_inline.iter().chain(&options.dont_compile);
        let is_allowed = code.bytes.len() <= options.optimizer.inline_threshold as usize
            && !callee.flags().is_synchronized()
            && !callee.is_dont_inline()
            && !refusals.any(|pattern| pattern.matches(&callee.event_name()));
        is_allowed.then(|| Callee::Bytecode { code, result: callee.return_type() })
    }
}
