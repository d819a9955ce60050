//! Whether a callee is worth inlining. Sizes are estimated bytes of machine code.

use rung_abi::intrinsics::Intrinsic;
use rung_classfile::descriptor;
use rung_classfile::flow::Flow;
use rung_events::{CompileFailure, InlineReason, MethodPattern, Refusal, Verdict};

use super::size::Estimate;
use crate::build::Builder;
use crate::host::InlineHint;
use crate::ir::{CallId, MethodRef, Op, Type, Value};

/// How much a call that runs once for each entry into the compiled code may grow.
const GROWTH_AT_ENTRY_FREQUENCY: f32 = 520.0;
/// The growth follows the square root of the frequency, between these frequencies. Below, there is none.
const GROWING_FREQUENCIES: (f32, f32) = (0.01, 9.0);
/// A call that runs this often for each entry is in a loop.
const LOOP_FREQUENCY: f32 = 2.0;
const CONSTANT_ARGUMENT_BONUS: f32 = 1.5;
const FRESH_ARGUMENT_BONUS: f32 = 2.0;
const OWN_RECEIVERS_BONUS: f32 = 3.0;
/// Limits that not even a forced call passes. They bound the compiler's own stack and time.
const MAX_DEPTH: u32 = 80;
const MAX_NODES: u32 = 50_000;

impl Builder<'_> {
    /// The verdict that the callee earns however often it is called, if there is one.
    pub(super) fn judge_callee(&mut self, id: CallId, method: MethodRef) -> Option<Verdict> {
        self.screen(id, method)
            .map_or_else(|refusal| Some(Verdict::NotInlined(refusal)), |reason| reason.map(Verdict::Inlined))
    }

    fn screen(&mut self, id: CallId, method: MethodRef) -> Result<Option<InlineReason>, Refusal> {
        let (options, info) = (self.cx.options, self.cx.host.method(method));
        let refuse_if = |condition: bool, refusal| if condition { Err(refusal) } else { Ok(()) };
        let is_listed =
            |patterns: &[MethodPattern]| patterns.iter().any(|p| p.matches(&self.cx.host.method_name(method)));
        // The stubs of these functions must give the same result in every tier.
        refuse_if(
            info.bytecode_bytes == 0 || info.intrinsic.is_some_and(Intrinsic::outruns_bytecode),
            Refusal::Native,
        )?;
        refuse_if(is_listed(&options.dont_inline), Refusal::ForbiddenByFlag)?;
        let forced = match info.hint {
            _ if is_listed(&options.force_inline) => Some(InlineReason::ForcedByFlag),
            InlineHint::Never => return Err(Refusal::ForbiddenByJdk),
            InlineHint::Force | InlineHint::Adapter => Some(InlineReason::ForcedByJdk),
            InlineHint::None => None,
        };
        let (bytes, limit) = (info.bytecode_bytes, options.inline_threshold);
        refuse_if(forced.is_none() && bytes > limit, Refusal::OverThreshold { bytes, limit })?;
        refuse_if(!info.has_run, Refusal::NeverRun)?;

        let (mut depth, mut unforced_depth, mut recursion) = (0, 0, 0);
        for site in self.inliner.sites_around(id) {
            depth += 1;
            unforced_depth += u32::from(self.cx.host.method(site.method).hint == InlineHint::None);
            recursion += u32::from(site.method == method && info.hint != InlineHint::Adapter);
        }
        refuse_if(depth > MAX_DEPTH, Refusal::TooDeep { limit: MAX_DEPTH })?;
        // A stream reaches its loop, and then each stage, through layers that are only there to be inlined.
        let layers =
            self.inliner.calls_around(id).filter(|&call| self.inliner.records[call].is_guided_by_samples()).count();
        refuse_if(
            forced.is_none() && unforced_depth > options.inline_depth + layers as u32,
            Refusal::TooDeep { limit: options.inline_depth },
        )?;
        // The stages of a pipeline share their methods. Samples show each to be one more stage, and not a loop.
        let is_bounded = self.inliner.records[id].is_guided_by_samples() || forced == Some(InlineReason::ForcedByJdk);
        let may_recur = recursion <= options.inline_recursion || is_bounded;
        refuse_if(!may_recur, Refusal::Recursive { limit: options.inline_recursion })?;
        let size = self.graph.nodes.len() as u32;
        refuse_if(
            size > MAX_NODES,
            Refusal::NotCompilable(CompileFailure::TooLarge { what: "nodes", size, limit: MAX_NODES }),
        )?;

        let flow = self.cx.host.flow(method);
        if flow.is_none_or(Flow::has_subroutines) {
            self.plan(method).map_err(Refusal::NotCompilable)?;
        }
        let estimate = self.estimate(method);
        // Without speculation, a trap for an unresolved link would be taken for ever.
        refuse_if(estimate.has_unresolved && !options.speculate && forced.is_none(), Refusal::NeverRun)?;
        Ok(forced.or((estimate.bytes <= estimate.call_bytes).then_some(InlineReason::SmallerThanCall)))
    }

    /// The verdict on a call that runs `frequency` times for each entry into the compiled code.
    pub(super) fn judge(&mut self, id: CallId, method: MethodRef, arguments: &[Value], frequency: f32) -> Verdict {
        if let Some(verdict) = self.judge_callee(id, method) {
            return verdict;
        }
        let (bonus, reason) = match self.lead(id, method) {
            Some(_) => (OWN_RECEIVERS_BONUS, Some(InlineReason::OwnReceivers)),
            None => self.argument_bonus(method, arguments),
        };
        let (least, most) = GROWING_FREQUENCIES;
        let growth = if frequency < least { 0.0 } else { GROWTH_AT_ENTRY_FREQUENCY * frequency.min(most).sqrt() };
        let Estimate { bytes, call_bytes, .. } = self.estimate(method);
        // Code that the callee already has shows what its own inlining comes to, which the estimate leaves out.
        // That code serves other receivers than a lead has.
        let compiled_bytes = self.cx.host.optimized_bytes(method).filter(|_| self.lead(id, method).is_none());
        let estimated_bytes = bytes.max(compiled_bytes.unwrap_or(0) / 4);
        let allowed_bytes = call_bytes + (growth * bonus) as u32;
        let limit = self.cx.options.inline_budget;
        if estimated_bytes > allowed_bytes {
            Verdict::NotInlined(Refusal::TooCostly { estimated_bytes, allowed_bytes })
        } else if self.inliner.spent + self.growth(method) > limit {
            Verdict::NotInlined(Refusal::BudgetSpent { limit })
        } else if let Some(reason) = reason.filter(|_| estimated_bytes > call_bytes + growth as u32) {
            Verdict::Inlined(reason)
        } else {
            Verdict::Inlined(if frequency >= LOOP_FREQUENCY { InlineReason::HotInLoop } else { InlineReason::Hot })
        }
    }

    /// A fresh object may never need allocating; a constant, or an exact class where the callee expects a vaguer
    /// one, folds some of the callee away.
    fn argument_bonus(&self, method: MethodRef, arguments: &[Value]) -> (f32, Option<InlineReason>) {
        let graph = &self.graph;
        let info = self.cx.host.method(method);
        let passed = &arguments[usize::from(!info.flags.is_static())..];
        let is_sharper = |(&argument, declared): (&Value, &[u8])| {
            let is_exact = graph[argument].ty == Type::Ref && graph[argument].facts.exact;
            is_exact && !self.cx.described(info.class, declared).exact
        };
        if arguments.iter().any(|&argument| matches!(graph[graph.unrefined(argument)].op, Op::New(_))) {
            (FRESH_ARGUMENT_BONUS, Some(InlineReason::FreshArguments))
        } else if arguments.iter().any(|&argument| graph[graph.unrefined(argument)].op.is_constant())
            || passed.iter().zip(descriptor::parameters(info.descriptor)).any(is_sharper)
        {
            (CONSTANT_ARGUMENT_BONUS, Some(InlineReason::ConstantArguments))
        } else {
            (1.0, None)
        }
    }
}
