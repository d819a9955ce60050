//! An x86-64 macro assembler and the stubs that all tiers share.
//!
//! [`Masm`] has one method for each instruction, and one for each sequence that more than one tier emits. Its output
//! is a [`Code`], which can be placed anywhere below 2 GiB.

mod assembler;
mod avx;
mod code;
mod cpu;
mod encoding;
mod float;
mod integer;
pub mod math;
mod operand;
mod sequences;
pub mod stubs;

pub use assembler::{Label, Masm, Target};
pub use avx::{Avx, FloatPredicate, Width};
pub use code::Code;
pub use cpu::{Cpu, UnsupportedCpu};
pub use float::{FloatOp, Precision, Rounding, VectorOp};
pub use integer::{AluOp, ShiftOp};
pub use operand::{Cond, Mem, Operand, Reg, Size, Xmm, registers};

use rung_abi::stubs::SharedStubs;

/// What the three tiers emit against.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub cpu: Cpu,
    pub stubs: SharedStubs,
}

impl Environment {
    pub fn new(cpu: Cpu, stubs: SharedStubs) -> Self {
        Self { cpu, stubs }
    }
}
