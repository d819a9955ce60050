//! Verification by type inference (JVMS 4.10.2): merges frames at the start of each block until none changes.
//!
//! Frames that hold different return addresses in the same slot are kept apart, so a subroutine is checked once for
//! each caller and hands each its own locals back. Dead locals are dropped before a merge, which spares loading their
//! classes.

use rung_classfile::bytecode::{Instruction, Operation};
use rung_classfile::flow::{BlockId, Flow};

use crate::classes::Hierarchy;
use crate::error::{Fault, require};
use crate::frame::Frame;
use crate::operands;
use crate::rules::Method;
use crate::types::Type;

/// What copying a state costs beside its slots.
const STEPS_PER_STATE: usize = 16;

pub(crate) fn check<'a, H: Hierarchy<'a>>(method: &mut Method<'_, 'a, '_, H>) -> Result<(), Fault<H::Error>> {
    let (class, member, code) = (method.class, method.member, method.code);
    for instruction in code.instructions() {
        let instruction = instruction?;
        method.bci = Some(instruction.bci);
        method.classes.budget.spend_on(&instruction, &class.pool)?;
        operands::check(class, &code, &instruction)?;
    }
    method.bci = None;
    method.check_catch_types()?;
    // This also settles branch targets and stack depths.
    let flow = method.flow()?;
    let blocks = flow.blocks();
    let (states, is_stale) = (vec![Vec::new(); blocks.len()], vec![false; blocks.len()]);
    let mut solver = Solver { method, flow: &flow, states, is_stale, saved_slots: 0 };
    solver.flow_into(0, State { frame: Frame::on_entry(class, member), subroutines: Vec::new() })?;
    while solver.is_stale.contains(&true) {
        solver.method.spend(blocks.len())?;
        for &block in blocks.reverse_post_order() {
            if std::mem::take(&mut solver.is_stale[block.index()]) {
                for state in solver.states[block.index()].clone() {
                    solver.run(block, state)?;
                }
            }
        }
    }
    Ok(())
}

#[derive(Clone)]
struct State<'a> {
    frame: Frame<'a>,
    /// The subroutines that have been entered on every path and not returned from, outermost first.
    subroutines: Vec<u32>,
}

impl State<'_> {
    fn is_told_apart_from(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.frame, &other.frame);
        let mut pairs = own.locals.iter().zip(&theirs.locals).chain(own.stack.iter().zip(&theirs.stack));
        pairs.any(|pair| matches!(pair, (Type::ReturnAddress { .. }, Type::ReturnAddress { .. }) if pair.0 != pair.1))
    }
}

struct Solver<'s, 'm, 'a, 'h, H: Hierarchy<'a>> {
    method: &'s mut Method<'m, 'a, 'h, H>,
    flow: &'s Flow<'s>,
    states: Vec<Vec<State<'a>>>,
    is_stale: Vec<bool>,
    saved_slots: usize,
}

impl<'a, H: Hierarchy<'a>> Solver<'_, '_, 'a, '_, H> {
    fn run(&mut self, block: BlockId, mut state: State<'a>) -> Result<(), Fault<H::Error>> {
        let blocks = self.flow.blocks();
        let is_covered = !blocks.exception_successors(block).is_empty();
        let mut locals_changed = true;
        for instruction in self.flow.instructions(block) {
            self.method.bci = Some(instruction.bci);
            if is_covered && locals_changed {
                self.throw(&instruction, &state)?;
            }
            self.method.execute(&mut state.frame, &instruction)?;
            locals_changed = matches!(instruction.operation, Operation::Store { .. } | Operation::New { .. });
            if is_covered && self.method.initializes(&instruction) {
                // A constructor that throws leaves its object neither fresh nor usable: merge both frames.
                self.throw(&instruction, &state)?;
            }
            match instruction.operation {
                Operation::Jsr { target } => {
                    require!(!state.subroutines.contains(&target), "Recursive call to the subroutine at {target}");
                    state.subroutines.push(target);
                }
                Operation::Ret { index } => return self.leave_subroutine(index, state),
                _ => {}
            }
        }
        blocks.successors(block).iter().try_for_each(|&next| self.flow_into(blocks[next].start, state.clone()))
    }

    fn leave_subroutine(&mut self, local: u16, mut state: State<'a>) -> Result<(), Fault<H::Error>> {
        let address = state.frame.local(local.into());
        let Type::ReturnAddress { subroutine, returns_to } = address else {
            return Err(format!("Bad local variable type: expected a return address, found {address}").into());
        };
        let depth = state.subroutines.iter().position(|&entered| entered == subroutine);
        state.subroutines.truncate(depth.ok_or("Illegal return from a subroutine that has returned already")?);
        self.flow_into(returns_to, state)
    }

    fn throw(&mut self, instruction: &Instruction<'_>, state: &State<'a>) -> Result<(), Fault<H::Error>> {
        self.method.spend(self.method.code.handlers().len())?;
        for handler in self.method.code.handlers().filter(|handler| handler.covers(instruction.bci)) {
            let mut thrown = state.clone();
            thrown.frame.stack = vec![self.method.caught_by(&handler)?];
            self.flow_into(handler.handler, thrown)?;
        }
        Ok(())
    }

    fn flow_into(&mut self, bci: u32, mut state: State<'a>) -> Result<(), Fault<H::Error>> {
        let block = self.flow.blocks().block_at(bci).ok_or("Control flow falls through code end")?;
        let (steps, known) =
            (STEPS_PER_STATE + state.frame.size() + state.subroutines.len(), self.states[block.index()].len());
        self.method.spend(steps * (known + 1) + usize::from(self.method.code.max_locals) / 64)?;
        let live = self.flow.live_in(block);
        for (_, local) in state.frame.locals.iter_mut().enumerate().filter(|&(index, _)| !live.contains(index)) {
            *local = Type::Top;
        }
        // A merge can lose the return address that told the result from another state, so go on until none is left.
        let (mut changed, mut is_new) = (false, true);
        while let Some(position) = self.states[block.index()].iter().position(|known| !known.is_told_apart_from(&state))
        {
            let mut known = self.states[block.index()].swap_remove(position);
            changed |= self.merge(&mut known, &state, bci)? || !is_new;
            (state, is_new) = (known, false);
        }
        if is_new {
            state.frame.pay_for_saving(&mut self.saved_slots, &self.method.classes.budget)?;
        }
        self.states[block.index()].push(state);
        self.is_stale[block.index()] |= changed || is_new;
        Ok(())
    }

    /// Widens `known` to cover `other`, and says whether that changed it.
    fn merge(&mut self, known: &mut State<'a>, other: &State<'a>, bci: u32) -> Result<bool, Fault<H::Error>> {
        let (frame, classes) = (&mut known.frame, &mut *self.method.classes);
        let mut changed = other.frame.is_this_uninitialized && !frame.is_this_uninitialized;
        frame.is_this_uninitialized |= changed;
        for (own, &theirs) in frame.stack.iter_mut().zip(&other.frame.stack) {
            let merged = classes.merge(*own, theirs)?;
            require!(
                merged != Type::Top || *own == theirs,
                "Mismatched stack types at offset {bci}: {own} and {theirs}"
            );
            changed |= std::mem::replace(own, merged) != merged;
        }
        for (index, own) in frame.locals.iter_mut().enumerate() {
            let merged = classes.merge(*own, other.frame.local(index))?;
            changed |= std::mem::replace(own, merged) != merged;
        }
        let depth = known.subroutines.len();
        classes.budget.spend(depth * other.subroutines.len())?;
        known.subroutines.retain(|subroutine| other.subroutines.contains(subroutine));
        Ok(changed || known.subroutines.len() != depth)
    }
}
