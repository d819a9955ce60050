//! What a conditional branch tests.

use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Condition, IfOperands, Instruction, Operation, decode};
use rung_masm::Cond;
use rung_templates::{Tier, branch_condition, fused_condition};

#[derive(Clone, Copy)]
pub struct Test {
    pub subject: Subject,
    pub condition: Condition,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Operands(IfOperands),
    /// The result of the comparison just before the branch, which is never computed.
    Comparison {
        kind: ValueKind,
        nan_is_greater: bool,
    },
}

impl Test {
    /// The test that begins with `first`, if one does, and its last instruction.
    pub fn starting_at<'a>(first: Instruction<'a>, code: &'a [u8]) -> (Option<Self>, Instruction<'a>) {
        match first.operation {
            Operation::If { operands, condition, .. } => {
                (Some(Self { subject: Subject::Operands(operands), condition }), first)
            }
            Operation::Compare { kind, nan_is_greater } => match decode(code, first.next_bci()) {
                Ok(
                    branch @ Instruction {
                        operation: Operation::If { operands: IfOperands::IntAndZero, condition, .. },
                        ..
                    },
                ) => (Some(Self { subject: Subject::Comparison { kind, nan_is_greater }, condition }), branch),
                _ => (None, first),
            },
            _ => (None, first),
        }
    }

    pub fn negated(self) -> Self {
        Self { condition: self.condition.negated(), ..self }
    }

    /// The operand slots that it takes.
    pub fn slots(self) -> usize {
        match self.subject {
            Subject::Operands(IfOperands::IntAndZero | IfOperands::ReferenceAndNull) => 1,
            Subject::Operands(_) => 2,
            Subject::Comparison { kind, .. } => 2 * kind.slots(),
        }
    }

    /// Returns the test of the flags that says that this holds.
    pub fn emit(self, tier: &mut impl Tier) -> Cond {
        match self.subject {
            Subject::Operands(operands) => branch_condition(tier, operands, self.condition),
            Subject::Comparison { kind, nan_is_greater } => fused_condition(tier, kind, nan_is_greater, self.condition),
        }
    }
}
