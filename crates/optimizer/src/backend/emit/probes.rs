//! Code for probes. The runtime arms one by writing over the first byte of an instruction, which the slow path then
//! makes up for. That is the test of the receiver's class if it follows, and otherwise a `nop`.

use rung_abi::calls::RuntimeCall;
use rung_masm::Cond;

use super::runtime::Purpose;
use super::{Allocated, Emitter, FIRST};
use crate::backend::lir::{Address, Check, Kind, Source};

impl<'a> Allocated<'a> {
    /// Whether `next` starts with one machine instruction that reads this probe's class, and so cannot fault.
    pub(super) fn can_cover(self, next: Allocated<'a>) -> bool {
        let input = match next.instruction.kind {
            Kind::Load(_, Address { base: Some(class), index: None, .. })
            | Kind::Guard(Check::Compare(_, _, Source::Input(class), Source::Imm(_)), _)
            | Kind::Branch(Check::Compare(_, _, Source::Input(class), Source::Imm(_))) => class,
            _ => return false,
        };
        next.instruction.value_of(input) == self.instruction.value_of(FIRST)
            && next.instruction.null_check.is_none()
            && next.assignment.moves.is_empty()
    }
}

impl<'a> Emitter<'a> {
    /// Emits `covered` too.
    pub(super) fn probe(&mut self, at: Allocated<'a>, covered: Option<Allocated<'a>>) {
        self.remark(at, || "Probe".to_owned());
        let resume = self.masm.label();
        let slow = self.slow_path(at, Purpose::Probe { covered, resume });
        self.sites.add_probe(self.masm.here(), slow);
        let Some(covered) = covered else {
            self.masm.nop();
            return self.masm.bind(resume);
        };
        self.mark_origin(false, std::slice::from_ref(covered.instruction));
        let condition = self.covered_instruction(covered);
        self.masm.bind(resume);
        match (covered.instruction.kind, condition.map(Check::Flags)) {
            (Kind::Guard(_, trap), Some(check)) => self.guard(covered, check, trap),
            (Kind::Branch(_), Some(check)) => self.branch(covered, check),
            _ => {}
        }
    }

    pub(super) fn take_sample(&mut self, at: Allocated<'a>, covered: Option<Allocated<'a>>) {
        self.call_saving_registers(at, RuntimeCall::Probe, [Some(at.reg(FIRST).into()), None]);
        covered.into_iter().for_each(|covered| _ = self.covered_instruction(covered));
    }

    /// For a test, gives the condition under which it holds.
    fn covered_instruction(&mut self, at: Allocated<'a>) -> Option<Cond> {
        match at.instruction.kind {
            Kind::Guard(check, _) | Kind::Branch(check) => Some(self.set_flags(at, check)),
            _ => {
                self.access(at);
                None
            }
        }
    }
}
