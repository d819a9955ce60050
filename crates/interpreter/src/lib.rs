//! Tier 0: an interpreter whose machine code is generated at start-up.
//!
//! [`quicken`] gives each instruction of a method the number of a *handler*, which executes it and often the next
//! few. A handler ends in its own indirect jump to the next. The operand stack is the machine stack, but a
//! handler's result stays in a register: there is a dispatch table for each way that the top operand can be cached.

mod calls;
mod control;
mod entries;
mod form;
mod generator;
mod handler;
mod operands;
mod outline;
mod patterns;
mod quicken;

use rung_abi::stubs::InterpreterStubs;
use rung_masm::Environment;

pub use outline::Outline;
pub use quicken::quicken;

/// The interpreter's code, for `address`. Without `profiling` it neither counts nor fills profiles.
pub fn generate(address: u32, environment: &Environment, profiling: bool) -> (Vec<u8>, (InterpreterStubs, Outline)) {
    generator::Generator::new(environment, profiling).run(address)
}
