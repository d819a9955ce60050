//! Which bytecode each stretch of machine code is for, so that a profiler can tell at any instruction.

use rung_abi::code::{self, Origins};
use rung_masm::{Code, Label};

use super::Emitter;
use crate::backend::lir::Instruction;
use crate::ir::{Block, Id, Origin};

/// A place in the code, whether jumps lead there, and what the code from there on is for.
pub(super) type Mark = (Label, bool, Option<Origin>);

impl From<Origin> for code::Origin {
    fn from(Origin { method, bci, inside }: Origin) -> Self {
        Self { method, bci, inside: inside.map(|call| call.index() as u32) }
    }
}

impl Emitter<'_> {
    /// The code that follows is for the first of these that has an origin; if none has, for the same as before.
    pub(super) fn mark_origin(&mut self, is_jump_target: bool, instructions: &[Instruction]) {
        if let Some(marks) = &mut self.origins
            && let Some(origin) = instructions.iter().find_map(|it| self.function.graph[it.node?].origin)
        {
            marks.push((self.masm.here(), is_jump_target, Some(origin)));
        }
    }

    pub(super) fn mark_block(&mut self, block: Block) {
        self.mark_origin(true, &self.function.blocks[block]);
    }

    /// The assembler's out-of-line code does not say whose it is.
    pub(super) fn mark_unknown_origin(&mut self) {
        self.origins.iter_mut().for_each(|marks| marks.push((self.masm.here(), true, None)));
    }
}

pub(super) fn table(marks: Vec<Mark>, code: &Code) -> Origins<code::Origin> {
    Origins::new(
        marks.into_iter().map(|(at, is_target, origin)| (code.offset_of(at), is_target, origin.map(Into::into))),
    )
}
