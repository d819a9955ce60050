//! Register allocation: a linear scan over SSA form, in the second-chance style.
//!
//! The scan visits the blocks in reverse postorder with the contents of the registers in hand. When it needs a
//! register it takes the one whose value is needed last, and that value gets a new register at its next use; so
//! ranges are split exactly where pressure demands. A block starts with the registers of its most frequent
//! predecessor, and the other edges adapt. A call on a rare path therefore costs nothing on the usual one.
//!
//! - `liveness` finds what is live and how soon it is needed. Frame states keep a value alive but ask for no register.
//! - `scan` assigns registers within a block, and `boundaries` decides what a block starts with.
//! - `slots` stores each spilled value at its definition or where it loses its register, whichever runs less often.
//!   Constants are never stored: they are made again.
//! - `moves` orders the moves between two instructions.
//! - `checker` follows every value through the result.

mod boundaries;
mod checker;
mod file;
mod liveness;
mod moves;
mod scan;
mod slots;

use smallvec::SmallVec;

pub use self::checker::check;
use self::file::RegisterFile;
use self::slots::Slots;
use super::lir::{Function, Instruction};
use super::registers::Register;
use crate::ir::{Block, Table, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Register),
    /// An offset from `rbp`.
    Stack(i32),
    Constant(Value),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// A copy between two slots goes through the scratch register, unless that `is_scratch_busy`.
    Copy { from: Place, to: Place, ty: Type, is_scratch_busy: bool },
    /// Of two general registers.
    Swap(Register, Register),
}

/// Where one instruction's operands are.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// These run before the instruction, in order.
    pub moves: Vec<Move>,
    pub uses: SmallVec<[Place; 4]>,
    pub temporaries: SmallVec<[Register; 2]>,
    pub result: Option<Register>,
    /// Where the result is stored at once, if it is.
    pub result_slot: Option<i32>,
    /// For an instruction that can be stopped or can trap.
    snapshot: Option<Box<Snapshot>>,
}

/// What is where, while an instruction runs.
#[derive(Clone, Debug)]
struct Snapshot {
    file: RegisterFile,
    /// For a safepoint, the references that outlast it.
    references: Vec<Value>,
}

pub struct Allocation {
    /// In step with the function's instructions.
    pub blocks: Table<Block, Vec<Assignment>>,
    /// The phis that each block stores before anything else.
    pub entry_moves: Table<Block, Vec<Move>>,
    /// The bytes below `rbp`.
    pub frame_bytes: u32,
    pub has_slots: bool,
    slots: Slots,
    liveness: liveness::Liveness,
}

pub fn allocate(function: &Function) -> Allocation {
    let liveness = liveness::Liveness::compute(function);
    let scanned = scan::scan(function, &liveness);
    let slots = Slots::assign(function, &liveness, &scanned);
    let mut allocation = Allocation {
        blocks: Table::filled(function.blocks.len(), Vec::new()),
        entry_moves: Table::filled(function.blocks.len(), Vec::new()),
        frame_bytes: slots.bytes() + 8 * function.outgoing_slots,
        has_slots: !slots.is_empty(),
        slots,
        liveness,
    };
    let scan::Scanned { mut steps, entries, .. } = scanned;
    for &block in &function.cfg.order {
        let steps = function.blocks[block].iter().zip(std::mem::take(&mut steps[block]));
        allocation.blocks[block] = steps.map(|(it, step)| allocation.assignment(function, it, step)).collect();
        for &phi in &function.graph[block].phis {
            if let (Some(register), Some(offset)) = (entries[block].find(phi), allocation.slots.filled_at_once(phi)) {
                let (from, to, ty) = (Place::Register(register), Place::Stack(offset), function.type_of(phi));
                allocation.entry_moves[block].push(Move::Copy { from, to, ty, is_scratch_busy: false });
            }
        }
    }
    allocation
}

impl Allocation {
    fn assignment(&self, function: &Function, instruction: &Instruction, step: scan::Step) -> Assignment {
        let uses = instruction.uses.iter().zip(step.uses);
        Assignment {
            moves: moves::sequence(function, &self.slots, &step.transfers),
            uses: uses.map(|(used, register)| self.slots.place(function, used.value, register)).collect(),
            temporaries: step.temporaries,
            result: step.result,
            result_slot: instruction.result.and_then(|result| self.slots.filled_at_once(result)),
            snapshot: step.snapshot,
        }
    }

    /// Where deoptimization at this instruction finds a value of its states.
    pub fn place_at(&self, function: &Function, assignment: &Assignment, value: Value) -> Place {
        // Slots change less often than registers, so more sites can share their scopes.
        let prefers_memory = function.is_constant(value) || self.slots.filled_at_once(value).is_some();
        let register = if prefers_memory { None } else { assignment.snapshot().file.find(value) };
        self.slots.place(function, value, register)
    }

    /// Every copy of a reference that the code relies on after this safepoint.
    pub fn references_at(&self, function: &Function, assignment: &Assignment) -> impl Iterator<Item = Place> {
        let snapshot = assignment.snapshot();
        snapshot.references.iter().flat_map(move |&value| {
            let register = snapshot.file.find(value);
            let is_stored = register.is_none_or(|register| snapshot.file.is_stored(register))
                || self.slots.filled_at_once(value).is_some();
            let slot = (is_stored && !function.is_constant(value)).then(|| self.slots.place(function, value, None));
            register.map(Place::Register).into_iter().chain(slot)
        })
    }
}

impl Assignment {
    fn snapshot(&self) -> &Snapshot {
        self.snapshot.as_ref().expect("an instruction with a state has a snapshot")
    }
}
