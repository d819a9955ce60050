//! Calls that are not inlined.

use rung_abi::BasicType;
use rung_abi::calls::RuntimeCall;
use rung_abi::link::{Link, LinkState};
use rung_classfile::ValueKind;
use rung_classfile::bytecode::InvokeKind;
use rung_masm::registers::*;
use rung_masm::{Masm, Mem, Reg};
use rung_templates::{LinkOperand, Tier, load_appendix, select_by_state, select_method};
use smallvec::SmallVec;

use crate::compiler::{Compiler, CurrentLink, SiteKind};
use crate::state::{Register, State, Value, address_of};

/// Around a call whose link is unresolved: the link, the profile cell, and the appendix.
const LINK: Reg = RBX;
const CELL: Reg = R12;
const APPENDIX: Reg = R13;

impl Compiler<'_> {
    /// Pushes the result.
    pub fn invoke(&mut self, kind: InvokeKind, link: &Link) {
        let (operand, has_appendix) = match self.link {
            CurrentLink::Resolved(link) => (LinkOperand::Known(link), link.state == LinkState::WithAppendix),
            // One more argument does no harm to a method that takes none.
            _ => (LinkOperand::At(LINK), matches!(kind, InvokeKind::Virtual | InvokeKind::Dynamic)),
        };
        if let LinkOperand::At(_) = operand {
            self.claim(&[LINK]);
            self.resolve(operand);
        }
        let depth = self.state.stack.len() - usize::from(link.argument_slots);
        for position in 0..depth {
            if State::is_at_risk(self.state.stack[position]) {
                self.state.spill(&mut self.masm, position);
            }
        }
        let arguments: SmallVec<[Value; 8]> =
            self.state.stack[depth..].iter().map(|entry| self.state.nearest(entry.value)).collect();
        let is_checked =
            matches!(arguments.first(), Some(&Value::InRegister(r)) if self.state.cache.not_null.contains(r));
        self.state.truncate(depth);
        self.state.cache = Default::default();

        let appendix_register = ARGUMENTS.get(arguments.len()).copied().filter(|_| has_appendix);
        let stack_slots = (arguments.len() + usize::from(has_appendix)).saturating_sub(ARGUMENTS.len()) as i32;
        if stack_slots > 0 {
            self.masm.sub(S64, RSP, 8 * stack_slots);
        }
        pass_arguments(&mut self.masm, &arguments);
        self.select(kind, operand, is_checked);
        if has_appendix {
            let appendix = appendix_register.unwrap_or(APPENDIX);
            load_appendix(&mut self.masm, operand, appendix);
            if appendix_register.is_none() {
                self.masm.mov(S64, RSP.at(8 * (stack_slots - 1)), appendix);
            }
        }
        self.masm.call_method();
        let site = self.site(SiteKind::JavaCall);
        self.masm.bind(site);
        if stack_slots > 0 {
            self.masm.add(S64, RSP, 8 * stack_slots);
        }
        self.state.cache = Default::default();
        self.push_result(link.value_type);
    }

    fn push_result(&mut self, result: BasicType) {
        if let Some(kind) = result.kind() {
            self.push_value(kind, Value::InRegister(Register::general(RAX)));
        }
    }

    fn select(&mut self, kind: InvokeKind, link: LinkOperand, receiver_is_checked: bool) {
        let state = match (link, kind) {
            (LinkOperand::Known(link), _) => link.state,
            (_, InvokeKind::Virtual | InvokeKind::Interface) => {
                self.null_check(ARGUMENTS[0]);
                self.masm.load_class(RAX, ARGUMENTS[0]);
                self.profile(|this, cell| this.masm.lea(S32, CELL, cell));
                let routine = *self.select_routine.get_or_insert_with(|| self.masm.label());
                return self.masm.call(routine);
            }
            _ => LinkState::Direct,
        };
        select_method(self, link, state, kind.has_receiver() && !receiver_is_checked);
    }

    /// The subroutine that all unresolved virtual and interface calls share.
    pub fn emit_select_routine(&mut self) {
        let Some(routine) = self.select_routine else { return };
        self.masm.bind(routine);
        self.cell = (self.input.profile && self.prepared.has_profile()).then_some(CELL.at(0));
        self.state.cache.not_null.set(Register::general(ARGUMENTS[0]), true);
        select_by_state(self, LINK);
        self.masm.ret();
    }

    pub fn new_multi_array(&mut self, dimensions: u8) {
        self.spill_operands(0);
        let class = self.link().target();
        let depth = self.state.stack.len() - usize::from(dimensions);
        let first_length: Mem = address_of(self.state.max_locals + depth as u32);
        self.masm.mov(S32, ARGUMENTS[0], class);
        self.masm.mov(S32, ARGUMENTS[1], i32::from(dimensions));
        self.masm.lea(S64, ARGUMENTS[2], first_length);
        self.masm.call(self.stubs.runtime[RuntimeCall::NewMultiArray as usize]);
        let site = self.site(SiteKind::RuntimeCall);
        self.masm.bind(site);
        self.state.truncate(depth);
        self.state.cache = Default::default();
        self.push(ValueKind::Reference, RAX);
    }
}

/// Moves the arguments to their registers, and to the room that is made for them at `rsp`.
fn pass_arguments(masm: &mut Masm, arguments: &[Value]) {
    let scratch = Register::general(R11);
    for (position, &value) in (0..).zip(arguments.iter().skip(ARGUMENTS.len())) {
        if value != Value::Nothing {
            value.read_into(masm, scratch, false);
            masm.mov(S64, RSP.at(8 * position), R11);
        }
    }
    let registers = ARGUMENTS.into_iter().map(Register::general);
    let mut moves: SmallVec<[(Register, Value); 6]> = registers.zip(arguments.iter().copied()).collect();
    moves.retain(|&mut (destination, value)| value != Value::InRegister(destination));
    while let Some(&(first, _)) = moves.first() {
        let is_needed = |register| moves.iter().any(|&(_, value)| value == Value::InRegister(register));
        if let Some(ready) = moves.iter().position(|&(destination, _)| !is_needed(destination)) {
            let (destination, value) = moves.remove(ready);
            value.read_into(masm, destination, false);
        } else {
            // Only cycles are left.
            Value::InRegister(first).read_into(masm, scratch, false);
            for (_, value) in moves.iter_mut().filter(|(_, value)| *value == Value::InRegister(first)) {
                *value = Value::InRegister(scratch);
            }
        }
    }
}
