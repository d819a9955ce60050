//! What a template needs from the tier that it emits for.

use std::mem::offset_of;

use rung_abi::Low;
use rung_abi::calls::RuntimeCall;
use rung_abi::class::Class;
use rung_abi::link::{Link, LinkState, Resolved};
use rung_abi::stubs::SharedStubs;
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Label, Masm, Mem, Operand, Reg, Xmm};

use crate::{precision_of, size_of_kind};

/// For an operand parameter that the caller has no use for.
pub const NOTHING: Operand = Operand::Imm(0);

/// The resolved link of the current instruction.
#[derive(Clone, Copy, Debug)]
pub enum LinkOperand {
    Known(Resolved),
    /// The register, which is the template's to overwrite, holds the link's address.
    At(Reg),
}

impl LinkOperand {
    /// The link's register, or [`NOTHING`].
    pub fn register(self) -> Operand {
        if let Self::At(register) = self { register.into() } else { NOTHING }
    }

    /// The class that a link is known to name.
    pub fn class(self) -> Option<&'static Class> {
        let Self::Known(Resolved { state: LinkState::Class, target, .. }) = self else { return None };
        // SAFETY: in this state the target is a class, which lives as long as any code that links to it.
        unsafe { Low::from_address(target) }.map(Low::get)
    }

    /// 32 bits.
    pub fn target(self) -> Operand {
        match self {
            Self::Known(link) => Operand::Imm(link.target as i32),
            Self::At(link) => link.field(offset_of!(Link, target)).into(),
        }
    }
}

/// An operand stack, a supply of registers, and ways to reach the runtime.
///
/// Every register that a method here returns is reserved until the current instruction ends. Any method that returns
/// an operand may emit moves, which leave the flags alone; so a template gets all its registers before it branches.
/// `R10` and `R11` are never handed out, and keep their values only within one sequence.
pub trait Tier {
    fn masm(&mut self) -> &mut Masm;

    /// The assembler, with the stubs that some of its sequences call.
    fn masm_and_stubs(&mut self) -> (&mut Masm, &SharedStubs);

    /// The top operand, wherever it is. It must not be overwritten; see [`Self::destination`].
    fn pop(&mut self, kind: ValueKind) -> Operand;

    /// An `int`, as an immediate or in a register whose upper half is clear.
    fn pop_index(&mut self) -> Operand;

    /// The top operand, which has one slot, and stays on the stack.
    fn peek(&mut self, kind: ValueKind) -> Reg;

    /// The top operand's value, if it is an integer that is known now and fits an immediate.
    fn constant_on_top(&self, kind: ValueKind) -> Option<i32>;

    fn push(&mut self, kind: ValueKind, value: impl Into<Operand>);

    /// Pushes the primitive with these bits.
    fn push_constant(&mut self, kind: ValueKind, bits: i64);

    fn temp(&mut self) -> Reg;

    fn float_temp(&mut self) -> Xmm;

    /// Reserves these very registers. Comes before anything is popped.
    fn claim(&mut self, registers: &[Reg]);

    /// A register for the result. It may be the one that `reuse` is in, but not one that `keep` needs.
    /// It may also be any other popped operand's, unless the template has pushed that operand again.
    fn destination(&mut self, reuse: Operand, keep: Operand) -> Reg;

    fn float_destination(&mut self, reuse: Operand, keep: Operand) -> Xmm;

    /// Ranks popped operands by how much it costs to compute in their place; 0 is best.
    fn reuse_cost(&self, operand: Operand) -> u8;

    /// The next machine instruction touches the null guard if `object` is null. May change the flags.
    fn null_check(&mut self, object: Reg);

    /// Where to jump to make a `Throw*` call.
    fn throw(&mut self, call: RuntimeCall, operands: &[Operand]) -> Label;

    /// Where to jump to make a runtime call and go on at `resume`. The operand stack must be as it was before the
    /// instruction, and must not change until `resume`. Only the operands on it and `result` survive.
    fn slow_path(&mut self, call: RuntimeCall, operands: &[Operand], result: Option<Reg>, resume: Label) -> Label;

    /// Hands the pending exception to the unwinder.
    fn unwind(&mut self);

    /// The instruction's link if it is known, or else a register for [`Self::resolve`] to fill.
    fn unresolved_link(&mut self) -> LinkOperand;

    /// Emits what it takes to make `link` good to use. That may be a [`Self::slow_path`].
    fn resolve(&mut self, link: LinkOperand);

    /// Whether [`Self::profile`] emits anything.
    fn is_profiling(&self) -> bool;

    /// Emits `record`, with the instruction's first profile cell, so that it runs if the method has a profile.
    /// The cell's address may use `R11`; `record` may use `R10`.
    fn profile(&mut self, record: impl FnOnce(&mut Self, Mem));

    fn link(&mut self) -> LinkOperand {
        let link = self.unresolved_link();
        self.resolve(link);
        link
    }

    /// Never changes the flags.
    fn assign(&mut self, kind: ValueKind, destination: Reg, value: Operand) {
        match (value, precision_of(kind)) {
            (Operand::Xmm(_), Some(precision)) => self.masm().fmov(precision, destination, value),
            _ if value == destination.into() => {}
            _ => self.masm().mov(size_of_kind(kind), destination, value),
        }
    }

    /// A register that holds `value` and may be overwritten.
    fn writable(&mut self, kind: ValueKind, value: Operand, keep: Operand) -> Reg {
        let register = self.destination(value, keep);
        self.assign(kind, register, value);
        register
    }

    fn in_register(&mut self, kind: ValueKind, value: Operand) -> Reg {
        if let Operand::Reg(register) = value {
            return register;
        }
        let register = self.temp();
        self.assign(kind, register, value);
        register
    }

    fn in_register_or_memory(&mut self, kind: ValueKind, value: Operand) -> Operand {
        if matches!(value, Operand::Mem(_)) { value } else { self.in_register(kind, value).into() }
    }

    fn in_float(&mut self, kind: ValueKind, value: Operand) -> Xmm {
        if let Operand::Xmm(register) = value {
            return register;
        }
        let register = self.float_temp();
        self.masm().fmov(precision_of(kind).expect("a floating-point kind"), register, value);
        register
    }

    fn in_float_or_memory(&mut self, kind: ValueKind, value: Operand) -> Operand {
        if matches!(value, Operand::Mem(_)) { value } else { self.in_float(kind, value).into() }
    }

    fn pop_register(&mut self, kind: ValueKind) -> Reg {
        let value = self.pop(kind);
        self.in_register(kind, value)
    }

    fn pop_float(&mut self, kind: ValueKind) -> Xmm {
        let value = self.pop(kind);
        self.in_float(kind, value)
    }
}

/// Moves the operands of a runtime call to their registers. Going through the stack makes it a parallel move.
pub fn pass_operands(masm: &mut Masm, operands: &[Operand]) {
    let Some((&last, others)) = operands.split_last() else { return };
    others.iter().for_each(|&operand| masm.push(operand));
    if last != ARGUMENTS[others.len()].into() {
        masm.mov(S64, ARGUMENTS[others.len()], last);
    }
    ARGUMENTS[..others.len()].iter().rev().for_each(|&register| masm.pop(register));
}
