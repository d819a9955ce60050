//! Keeps the work on a class in proportion to its size.
//!
//! A few bytes can refer to a long name, a large frame or every handler, and a class can do so again and again. So
//! whatever looks at such a thing pays for it first.

use std::cell::Cell;

use crate::ConstantPool;
use crate::bytecode::{Instruction, Operation};

const STEPS_FOR_ANY_INPUT: usize = 1 << 23;
const STEPS_PER_BYTE: usize = 1024;

/// The steps that are left. A step is a look at one slot, one row of a table or one letter.
#[derive(Debug)]
pub struct Budget(Cell<usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("The class is too complex: checking it takes more than {STEPS_PER_BYTE} steps for each byte")]
pub struct Overspent;

impl Budget {
    pub fn for_input(bytes: usize) -> Self {
        Self(Cell::new(STEPS_FOR_ANY_INPUT + STEPS_PER_BYTE * bytes))
    }

    /// For code that is trusted, or has been through the same work within a budget.
    pub fn unlimited() -> Self {
        Self(Cell::new(usize::MAX))
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), Overspent> {
        self.0.set(self.0.get().checked_sub(steps).ok_or(Overspent)?);
        Ok(())
    }

    /// Pays for an instruction, and for reading the descriptor if it is a call.
    #[inline]
    pub fn spend_on(&self, instruction: &Instruction<'_>, pool: &ConstantPool<'_>) -> Result<(), Overspent> {
        self.spend(match instruction.operation {
            Operation::Invoke { index, .. } => pool.descriptor_of(index).map_or(1, <[u8]>::len),
            _ => (instruction.next_bci() - instruction.bci) as usize,
        })
    }
}
