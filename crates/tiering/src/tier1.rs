//! Running the baseline compiler on a method, and installing what it makes.

use rung_abi::code::BaselineTables;
use rung_events::CompileFailure;
use rung_masm::Code;
use rung_runtime::Method;
use rung_runtime::code::CodeKind;

use crate::Tiering;
use crate::report::Attempt;

type Output = (Code, BaselineTables, Vec<(u32, String)>);

impl Tiering {
    /// False if the method stays as it was. Never reaches a safepoint.
    pub(crate) fn compile_baseline(&self, method: &'static Method, profile: bool) -> bool {
        let attempt = Attempt::start(method, 1, None);
        let Some((code, tables, comments)) = attempt.run(|| self.run_baseline(&attempt, profile)) else { return false };
        let Some(placed) = attempt.place(&code, CodeKind::Baseline(tables)) else { return false };
        attempt.report(&code, placed, Vec::new(), comments);
        placed.install_baseline();
        true
    }

    fn run_baseline(&self, _: &Attempt, _profile: bool) -> Result<Output, CompileFailure> {
        Err(CompileFailure::Internal("the baseline compiler is not connected yet".to_owned()))
    }
}
