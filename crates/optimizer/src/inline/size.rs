//! How many bytes of machine code a method comes to: a weight for each bytecode that its profile reached.

use rung_classfile::bytecode::{BinaryOp, InvokeKind, Operation};
use rung_classfile::descriptor;
use rung_classfile::flow::BlockId;
use rung_events::{InlineReason, SizeEstimate, TrapReason, Verdict};

use crate::build::Builder;
use crate::context::Context;
use crate::ir::MethodRef;

/// Beyond its own bytes, a call costs its caller a spill and a reload for about each argument.
const ARGUMENT_BYTES: u32 = 4;

macro_rules! weights {
    ($($kind:ident $name:literal = $bytes:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Kind { $($kind),* }
        const WEIGHTS: &[(&str, u32)] = &[$(($name, $bytes)),*];
    };
}

// `cargo xtask sizes` fits these to compiled code. They include the traps and slow paths that come with a bytecode.
weights! {
    Frame "frame" = 7,
    Arithmetic "arithmetic" = 3,
    Division "division" = 23,
    FieldLoad "field_load" = 3,
    FieldStore "field_store" = 15,
    Branch "branch" = 15,
    SwitchCase "switch_case" = 4,
    ArrayAccess "array_access" = 33,
    ReferenceStore "reference_store" = 76,
    TypeTest "type_test" = 19,
    Call "call" = 27,
    Dispatch "dispatch" = 5,
    Allocation "allocation" = 56,
    Lock "lock" = 149,
}

impl Kind {
    fn bytes(self) -> u32 {
        WEIGHTS[self as usize].1
    }
}

/// How many operations of each [`Kind`] there are.
#[derive(Clone, Copy, Default)]
struct Counts([u32; WEIGHTS.len()]);

impl Counts {
    fn add(&mut self, kind: Kind, count: u32) {
        self.0[kind as usize] += count;
    }

    fn add_operation(&mut self, operation: &Operation<'_>) {
        use Operation::*;
        let kind = match operation {
            Nop | Load { .. } | Store { .. } | Stack(_) | Return(_) | Jsr { .. } | Ret { .. } => return,
            Const(_) | Compare { .. } | Goto { .. } => return,
            Binary { op: BinaryOp::Div | BinaryOp::Rem, .. } => Kind::Division,
            Binary { .. } | Increment { .. } | Negate(_) | Convert { .. } => Kind::Arithmetic,
            Field { access, .. } if access.is_put() => Kind::FieldStore,
            Field { .. } | Ldc { .. } | ArrayLength => Kind::FieldLoad,
            If { .. } => Kind::Branch,
            Switch(switch) => return self.add(Kind::SwitchCase, 1 + switch.len() as u32),
            ArrayStore(ty) if ty.is_reference() => Kind::ReferenceStore,
            ArrayLoad(_) | ArrayStore(_) => Kind::ArrayAccess,
            CheckCast { .. } | InstanceOf { .. } => Kind::TypeTest,
            Invoke { kind: InvokeKind::Virtual | InvokeKind::Interface, .. } => {
                self.add(Kind::Dispatch, 1);
                Kind::Call
            }
            Invoke { .. } | Throw => Kind::Call,
            New { .. } | NewMultiArray { .. } | NewPrimitiveArray(_) | NewReferenceArray { .. } => Kind::Allocation,
            MonitorEnter | MonitorExit => Kind::Lock,
        };
        self.add(kind, 1);
    }

    fn bytes(&self) -> u32 {
        self.0.iter().zip(WEIGHTS).map(|(count, weight)| count * weight.1).sum()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub bytes: u32,
    /// The call that it would replace.
    pub call_bytes: u32,
    pub has_unresolved: bool,
    counts: Counts,
}

impl Builder<'_> {
    pub(super) fn estimate(&mut self, method: MethodRef) -> Estimate {
        *self.inliner.estimates.entry(method).or_insert_with(|| estimate(self.cx, method))
    }

    /// How much inlining the method adds.
    pub(super) fn growth(&mut self, method: MethodRef) -> u32 {
        let estimate = self.estimate(method);
        estimate.bytes.saturating_sub(estimate.call_bytes)
    }

    /// The compiled method with all that was inlined, for comparison with its real size.
    pub fn estimate_of_whole(&mut self) -> SizeEstimate {
        let mut counts = self.estimate(self.graph.method).counts;
        counts.add(Kind::Frame, 1);
        let mut calls_gone = 0;
        for id in self.inliner.records.ids() {
            let record = &self.inliner.records[id];
            // Each receiver's way is a test and a call of its own.
            counts.add(Kind::Branch, record.arm_of.is_some().into());
            counts.add(Kind::Call, record.arm_of.is_some().into());
            calls_gone += u32::from(record.is_replaced_by_arms());
            if matches!(record.verdict, Some(Verdict::Inlined(reason)) if reason != InlineReason::Intrinsic) {
                let inlined = self.estimate(record.callee.method()).counts;
                counts.0.iter_mut().zip(inlined.0).for_each(|(sum, count)| *sum += count);
                calls_gone += 1;
            }
        }
        counts.0[Kind::Call as usize] = counts.0[Kind::Call as usize].saturating_sub(calls_gone);
        SizeEstimate { bytes: counts.bytes(), operations: WEIGHTS.iter().map(|row| row.0).zip(counts.0).collect() }
    }
}

fn estimate(cx: &Context<'_>, method: MethodRef) -> Estimate {
    let info = cx.host.method(method);
    let (mut counts, has_unresolved) = count_reached(cx, method);
    counts.add(Kind::Lock, 2 * u32::from(info.flags.is_synchronized()));
    let arguments = descriptor::parameters(info.descriptor).count() as u32 + u32::from(!info.flags.is_static());
    let call_bytes = Kind::Call.bytes() + ARGUMENT_BYTES * arguments;
    Estimate { bytes: counts.bytes(), call_bytes, has_unresolved, counts }
}

/// Also says whether an instruction that is reached was never linked.
fn count_reached(cx: &Context<'_>, method: MethodRef) -> (Counts, bool) {
    let (mut counts, mut has_unresolved) = (Counts::default(), false);
    let Some(flow) = cx.host.flow(method) else { return (counts, false) };
    let mut is_reached = vec![false; flow.blocks().len()];
    let mut work = vec![BlockId::ENTRY];
    'blocks: while let Some(block) = work.pop() {
        if std::mem::replace(&mut is_reached[block.index()], true) {
            continue;
        }
        for instruction in flow.instructions(block) {
            use Operation::{Field, Invoke, New};
            let is_linked = matches!(instruction.operation, Field { .. } | Invoke { .. } | New { .. });
            if is_linked && !cx.host.is_linked(method, instruction.bci as u16) {
                has_unresolved = true;
                continue 'blocks;
            }
            counts.add_operation(&instruction.operation);
        }
        let (successors, last) = (flow.blocks().successors(block), flow.blocks()[block].last as u16);
        let may_prune =
            successors.len() == 2 && cx.guess_from_profile(method, last, TrapReason::UnseenBranch).is_some();
        match may_prune.then(|| cx.host.branch_counts(method, last)).flatten().as_deref() {
            Some([0, (1..)]) => work.push(successors[0]),
            Some([(1..), 0]) => work.push(successors[1]),
            _ => work.extend(successors),
        }
    }
    (counts, has_unresolved)
}
