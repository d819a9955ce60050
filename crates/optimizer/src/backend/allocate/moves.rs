//! From copies that are meant to happen at once to moves that can run in order.

use smallvec::SmallVec;

use super::scan::{Destination, Transfer};
use super::slots::Slots;
use super::{Move, Place};
use crate::backend::lir::Function;
use crate::backend::registers::Register;
use crate::ir::Type;

const SCRATCH: Place = Place::Register(Register::SCRATCH);

#[derive(Clone, Copy)]
struct Pending {
    from: Place,
    to: Place,
    ty: Type,
}

pub fn sequence(function: &Function, slots: &Slots, transfers: &[Transfer]) -> Vec<Move> {
    let mut pending: SmallVec<[_; 8]> = transfers.iter().filter_map(|it| locate(function, slots, it)).collect();
    let mut moves = Vec::with_capacity(pending.len());
    // Nothing waits for a constant, and loading one may need the scratch register.
    let is_constant = |copy: &Pending| matches!(copy.from, Place::Constant(_));
    let constants: SmallVec<[_; 4]> = pending.iter().copied().filter(is_constant).collect();
    pending.retain(|copy| !is_constant(copy));
    while !pending.is_empty() {
        let is_ready = |copy: &Pending| pending.iter().all(|other| other.from != copy.to);
        match pending.iter().position(is_ready) {
            Some(index) => {
                let Pending { from, to, ty } = pending.remove(index);
                moves.push(Move::Copy { from, to, ty, is_scratch_busy: pending.iter().any(|it| it.from == SCRATCH) });
            }
            None => moves.push(break_cycle(&mut pending)),
        }
        pending.retain(|copy| copy.from != copy.to);
    }
    moves.extend(constants.into_iter().map(|Pending { from, to, ty }| Move::Copy {
        from,
        to,
        ty,
        is_scratch_busy: false,
    }));
    moves
}

/// The copy that a transfer comes to, if it needs any.
fn locate(function: &Function, slots: &Slots, transfer: &Transfer) -> Option<Pending> {
    let value = transfer.value;
    let to = match transfer.to {
        Destination::Register(register) => Place::Register(register),
        Destination::SlotOf(owner) => {
            let is_stored = transfer.is_stored || slots.filled_at_once(value).is_some();
            if is_stored && slots.offset(value) == slots.offset(owner) {
                return None;
            }
            slots.place(function, owner, None)
        }
    };
    Some(Pending { from: slots.place(function, value, transfer.from), to, ty: function.type_of(value) })
}

/// Only cycles are left, and each source is read by one copy.
fn break_cycle(pending: &mut [Pending]) -> Move {
    let Pending { from, to, ty } = pending[0];
    if let (Place::Register(first), Place::Register(second)) = (from, to)
        && !first.is_vector()
        && !second.is_vector()
    {
        pending.iter_mut().filter(|copy| copy.from == to).for_each(|copy| copy.from = from);
        pending[0].from = to;
        return Move::Swap(first, second);
    }
    pending[0].from = SCRATCH;
    Move::Copy { from, to: SCRATCH, ty, is_scratch_busy: false }
}
