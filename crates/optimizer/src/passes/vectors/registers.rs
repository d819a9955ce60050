//! Gives a kernel's vectors their registers. Nothing is spilled: a loop that needs more stays as it is.

use crate::ir::{Kernel, Slot};

/// The last one is the backend's scratch register.
const REGISTERS: Slot = 15;

pub(super) fn assign(kernel: &mut Kernel) -> Option<()> {
    let (turn_start, turn_end) = (kernel.setup.len(), kernel.setup.len() + kernel.turn.len());
    let mut is_from_setup = [false; 1 << Slot::BITS];
    kernel.setup.iter().filter_map(|step| step.result).for_each(|slot| is_from_setup[usize::from(slot)] = true);
    // Each vector's register is free once the step at this position has read its sources.
    let mut ends = [0; 1 << Slot::BITS];
    for (position, step) in kernel.steps().enumerate() {
        for slot in step.sources.iter().chain(&step.result).map(|&slot| usize::from(slot)) {
            let is_needed_next_turn = is_from_setup[slot] && (turn_start..turn_end).contains(&position);
            ends[slot] = if is_needed_next_turn { turn_end } else { position };
        }
    }
    // The highest go first, since the code around the kernel keeps its values in the lowest.
    let mut holders: [Option<Slot>; REGISTERS as usize] = Default::default();
    let mut registers: [Option<Slot>; 1 << Slot::BITS] = [None; _];
    let mut place = |slot: Slot, position: Option<usize>| {
        let is_free =
            |holder: &Option<Slot>| holder.is_none_or(|it| position.is_some_and(|at| ends[usize::from(it)] <= at));
        if registers[usize::from(slot)].is_none() {
            let register = holders.iter().rposition(is_free)?;
            holders[register] = Some(slot);
            registers[usize::from(slot)] = Some(register as Slot);
        }
        registers[usize::from(slot)]
    };
    for scalar in &mut kernel.scalars {
        *scalar = place(*scalar, None)?;
    }
    for (position, step) in kernel.setup.iter_mut().chain(&mut kernel.turn).chain(&mut kernel.finish).enumerate() {
        for slot in step.sources.iter_mut().chain(&mut step.result) {
            *slot = place(*slot, Some(position))?;
        }
    }
    kernel.result = kernel.result.and_then(|slot| place(slot, None));
    Some(())
}
