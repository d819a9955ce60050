//! What the registers hold when a block starts, and the transfers that make each edge agree with that.

use smallvec::SmallVec;

use super::file::RegisterFile;
use super::liveness::{Liveness, NEVER, OUTSIDE_LOOP, UNLIKELY};
use super::scan::{Destination, Scanner, Transfer, fixed_clobbers};
use crate::backend::lir::{Function, Instruction};
use crate::backend::registers::{RegisterSet, bank_of};
use crate::ir::{Block, LoopId, Table, Value};

/// A part of a loop's or a block's executions that is too small to plan for.
const RARE: f32 = 0.05;

/// What a loop does to the registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopSummary {
    /// How often its blocks with calls run, together.
    call_frequency: f32,
    /// Of the blocks that are not rare.
    pressure: [usize; 2],
    clobbers: RegisterSet,
}

impl LoopSummary {
    pub fn of_all(function: &Function, liveness: &Liveness) -> Table<LoopId, Self> {
        let cfg = &function.cfg;
        let mut summaries: Table<LoopId, Self> = Table::filled(cfg.loops.len(), Self::default());
        for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
            let (instructions, frequency) = (&function.blocks[block], function.frequency(block));
            let (calls, clobbers) = (instructions.iter().any(Instruction::is_call), fixed_clobbers(instructions));
            for id in cfg.loops_around(block) {
                let summary = &mut summaries[id];
                summary.call_frequency += if calls { frequency } else { 0.0 };
                if frequency >= RARE * function.frequency(cfg.loops[id].header) {
                    let pressure = liveness.blocks[block].pressure;
                    summary.pressure = [0, 1].map(|bank| summary.pressure[bank].max(pressure[bank]));
                    summary.clobbers |= clobbers;
                }
            }
        }
        summaries
    }
}

/// A predecessor that the scan has been through.
struct Arrival {
    block: Block,
    file: RegisterFile,
    /// Its part of the executions that come from such predecessors.
    share: f32,
}

/// A value that is to start a block in a register.
struct Resident {
    value: Value,
    /// What it is at the end of the most frequent predecessor: itself, or a phi's input.
    source: Value,
    is_phi: bool,
    distance: u32,
    is_stored: bool,
}

impl Scanner<'_> {
    /// Sets the registers for the start of `block`.
    pub(super) fn enter(&mut self, block: Block) {
        let arrivals = self.arrivals(block);
        self.file = RegisterFile::default();
        let Some(main) = arrivals.iter().max_by(|a, b| a.share.total_cmp(&b.share)) else { return };
        let liveness = &self.liveness.blocks[block];
        if self.function.graph[block].predecessors.len() == 1 {
            for (register, value) in main.file.iter().filter(|&(_, value)| liveness.demand_at_entry(value).is_some()) {
                self.file.put(register, value, main.file.is_stored(register));
            }
            return;
        }
        let mut phis: SmallVec<[_; 8]> = self.function.phi_inputs(main.block, block).collect();
        phis.sort_unstable();
        let candidates = liveness.live_in.iter().map(|&(value, demand)| {
            let input = phis.binary_search_by_key(&value, |entry| entry.0).ok().map(|index| phis[index].1);
            let is_stored = input.is_none() && main.file.has_stored(value);
            Resident {
                value,
                source: input.unwrap_or(value),
                is_phi: input.is_some(),
                distance: demand.distance,
                is_stored,
            }
        });
        match self.function.cfg.loop_headed_by(block) {
            Some(id) => {
                let residents = self.loop_residents(id, main, candidates.collect());
                self.house(&residents, &main.file, self.loops[id].clobbers);
            }
            None => {
                let mut residents: Vec<_> =
                    candidates.filter_map(|it| self.merged(it, block, main, &arrivals)).collect();
                residents.sort_by_key(|resident| resident.distance);
                self.house(&residents, &main.file, RegisterSet::EMPTY);
            }
        }
    }

    fn arrivals(&self, block: Block) -> Vec<Arrival> {
        let done = |&from: &Block| {
            Some(Arrival { block: from, file: self.exits[from]?, share: self.function.frequency(from) })
        };
        let mut arrivals: Vec<_> = self.function.graph[block].predecessors.iter().filter_map(done).collect();
        let total: f32 = arrivals.iter().map(|arrival| arrival.share).sum();
        arrivals.iter_mut().for_each(|arrival| arrival.share /= total);
        arrivals
    }

    /// Where paths meet, a value is in a register if the loads that this takes run less often than those it saves.
    fn merged(&self, candidate: Resident, block: Block, main: &Arrival, arrivals: &[Arrival]) -> Option<Resident> {
        let share_where = |holds: &dyn Fn(&Arrival) -> bool| -> f32 {
            arrivals.iter().filter(|arrival| holds(arrival)).map(|arrival| arrival.share).sum()
        };
        if candidate.is_phi {
            let is_at_hand = |arrival: &Arrival| {
                let input = self.function.graph[candidate.value].inputs
                    [self.function.graph.predecessor_index(arrival.block, block)];
                self.function.is_constant(input) || arrival.file.find(input).is_some()
            };
            return (candidate.distance < UNLIKELY || share_where(&is_at_hand) > 1.0 - RARE).then_some(candidate);
        }
        main.file.find(candidate.value)?;
        let missing = share_where(&|arrival| arrival.file.find(candidate.value).is_none());
        let unstored = share_where(&|arrival| !arrival.file.has_stored(candidate.value));
        let chance_of_use = match candidate.distance {
            0..UNLIKELY => 0.6,
            NEVER => 0.0,
            _ => RARE,
        };
        // Dropping it takes stores too, though often only earlier than they would have come.
        (missing <= chance_of_use + 0.25 * unstored).then_some(Resident { is_stored: unstored < RARE, ..candidate })
    }

    /// A loop keeps what it uses, and what merely passes through it as far as there is room for that in every turn.
    fn loop_residents(&self, id: LoopId, main: &Arrival, mut candidates: Vec<Resident>) -> Vec<Resident> {
        let summary = self.loops[id];
        let calls_per_turn = summary.call_frequency / self.function.frequency(self.function.cfg.loops[id].header);
        let bank = |resident: &Resident| bank_of(self.function.type_of(resident.value));
        let mut room = [0, 1].map(|bank| RegisterSet::BANKS[bank].len() as isize - summary.pressure[bank] as isize);
        for passing in candidates.iter().filter(|candidate| candidate.distance >= OUTSIDE_LOOP) {
            room[bank(passing)] += 1;
        }
        // A store inside the loop would run more often than one on the way in.
        let stores_early = summary.call_frequency > self.function.frequency(main.block);
        candidates.sort_by_key(|it| (it.distance >= OUTSIDE_LOOP, !it.is_phi, it.distance));
        let mut taken = [0; 2];
        candidates.retain_mut(|candidate| {
            let bank = bank(candidate);
            let is_wanted = if calls_per_turn >= 0.5 {
                candidate.is_phi && candidate.distance < UNLIKELY
            } else if candidate.distance < OUTSIDE_LOOP {
                candidate.distance < UNLIKELY || calls_per_turn < RARE
            } else {
                let is_at_hand = candidate.is_phi || (main.file.find(candidate.value).is_some() && !stores_early);
                room[bank] -= isize::from(is_at_hand);
                is_at_hand && room[bank] >= 0 && calls_per_turn < RARE
            };
            // The body needs a few registers for its own values.
            let limit = RegisterSet::BANKS[bank].len() - if room[bank] < 0 { 2 } else { 0 };
            candidate.is_stored |= stores_early && !candidate.is_phi;
            taken[bank] += usize::from(is_wanted);
            is_wanted && taken[bank] <= limit
        });
        candidates
    }

    /// Leaves residents where `main` has them if it can, and gives the others free registers while there are any.
    fn house(&mut self, residents: &[Resident], main: &RegisterFile, avoided: RegisterSet) {
        let mut homeless = SmallVec::<[&Resident; 16]>::new();
        let (phis, others): (Vec<_>, Vec<_>) = residents.iter().partition(|resident| resident.is_phi);
        for resident in others.into_iter().chain(phis) {
            match main.find(resident.source).filter(|&it| !(self.file.occupied() | avoided).contains(it)) {
                Some(register) => self.assign(register, resident.value, resident.is_stored),
                None => homeless.push(resident),
            }
        }
        self.spoken_for = avoided;
        homeless.sort_by_key(|resident| (!resident.is_phi, resident.distance));
        for resident in homeless {
            let bank = RegisterSet::for_type(self.function.type_of(resident.value));
            let register =
                self.best_free(resident.value, bank - avoided).or_else(|| self.best_free(resident.value, bank));
            if let Some(register) = register {
                self.assign(register, resident.value, resident.is_stored);
            }
        }
    }

    pub(super) fn edge_transfers(&self, from: Block, to: Block) -> Vec<Transfer> {
        let (exit, entry) = (self.exits[from].as_ref().expect("every block is scanned"), &self.entries[to]);
        let is_live = |value| self.liveness.blocks[to].demand_at_entry(value).is_some();
        let is_phi = |value| self.function.graph[to].phis.contains(&value);
        let mut transfers = Vec::new();
        let mut transfer = |value, to| {
            let from = exit.find(value);
            if from.map(Destination::Register) != Some(to) {
                transfers.push(Transfer { value, from, is_stored: exit.has_stored(value), to });
            }
        };
        for (phi, input) in self.function.phi_inputs(from, to).filter(|&(phi, _)| is_live(phi)) {
            transfer(input, entry.find(phi).map_or(Destination::SlotOf(phi), Destination::Register));
        }
        for (register, value) in entry.iter().filter(|&(_, value)| !is_phi(value)) {
            transfer(value, Destination::Register(register));
        }
        for (register, value) in exit.iter() {
            if !exit.is_stored(register) && is_live(value) && entry.has_stored(value) && !is_phi(value) {
                transfer(value, Destination::SlotOf(value));
            }
        }
        transfers
    }
}
