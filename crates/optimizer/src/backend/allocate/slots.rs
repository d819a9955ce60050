//! Frame slots: which values have one, when it is filled, and which values share it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rung_abi::frame::ORIGINAL_RETURN;

use super::Place;
use super::liveness::Liveness;
use super::scan::{Destination, Scanned};
use crate::backend::lir::{Function, Kind};
use crate::backend::registers::Register;
use crate::ir::{Table, Value};

#[derive(Clone, Copy, Debug)]
struct Slot {
    offset: i32,
    /// Whether it is filled at the value's definition, and not each time that the value loses its register.
    is_filled_at_once: bool,
}

pub struct Slots {
    of: Table<Value, Option<Slot>>,
    lowest: i32,
}

/// Values that are never live together and flow into each other, so that sharing a slot saves copies.
#[derive(Clone, Debug, Default)]
struct Group {
    members: Vec<Value>,
    /// Sorted and disjoint.
    ranges: Vec<Range<u32>>,
    /// How often the slot is written.
    weight: f32,
}

impl Slots {
    pub fn assign(function: &Function, liveness: &Liveness, scanned: &Scanned) -> Self {
        let (of, weights) = choose_stores(function, scanned);
        let mut slots = Self { of, lowest: ORIGINAL_RETURN };
        let mut groups = Vec::new();
        let mut group_of = Table::filled(slots.of.len(), None);
        for value in slots.of.ids().filter(|&value| slots.of[value].is_some()) {
            group_of[value] = Some(groups.len());
            groups.push(Group { members: vec![value], ranges: Vec::new(), weight: weights[value] });
        }
        if !groups.is_empty() {
            find_ranges(function, liveness, &group_of, &mut groups);
            join_phis(function, &mut group_of, &mut groups);
            slots.lay_out(function, share_slots(groups));
        }
        slots
    }

    /// The busiest slots lie nearest to `rbp`, where displacements take one byte.
    fn lay_out(&mut self, function: &Function, mut shared: Vec<Group>) {
        // OSR code must not overwrite what it has yet to read.
        let entry = &function.blocks[function.graph.entry()];
        let mut taken_over: Vec<i32> = entry
            .iter()
            .filter_map(|it| if let Kind::LoadFrame(offset) = it.kind { Some(offset) } else { None })
            .collect();
        taken_over.sort_unstable();
        shared.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for group in shared {
            self.lowest -= 8;
            while taken_over.binary_search(&self.lowest).is_ok() {
                self.lowest -= 8;
            }
            for member in group.members {
                self.of[member].as_mut().expect("members have slots").offset = self.lowest;
            }
        }
    }

    /// The bytes below `rbp` that hold the slots.
    pub fn bytes(&self) -> u32 {
        self.lowest.unsigned_abs()
    }

    pub fn is_empty(&self) -> bool {
        self.lowest == ORIGINAL_RETURN
    }

    pub fn filled_at_once(&self, value: Value) -> Option<i32> {
        self.of[value].filter(|slot| slot.is_filled_at_once).map(|slot| slot.offset)
    }

    pub fn offset(&self, value: Value) -> Option<i32> {
        self.of[value].map(|slot| slot.offset)
    }

    /// `register`, or where the value is without one.
    pub fn place(&self, function: &Function, value: Value, register: Option<Register>) -> Place {
        match register {
            Some(register) => Place::Register(register),
            None if function.is_constant(value) => Place::Constant(value),
            None => Place::Stack(self.offset(value).expect("a value that loses its register gets a slot")),
        }
    }
}

/// The values that need a slot, without offsets, and how often each is stored.
fn choose_stores(function: &Function, scanned: &Scanned) -> (Table<Value, Option<Slot>>, Table<Value, f32>) {
    let mut slots = Table::filled(function.graph.nodes.len(), None);
    let mut weights = Table::filled(function.graph.nodes.len(), 0.0);
    for &block in &function.cfg.order {
        for transfer in scanned.steps[block].iter().flat_map(|step| &step.transfers) {
            if let Destination::SlotOf(owner) = transfer.to {
                slots[owner] = Some(Slot { offset: 0, is_filled_at_once: false });
                weights[owner] += function.frequency(block);
            }
        }
    }
    for &block in &function.cfg.order {
        let frequency = function.frequency(block);
        let phis = function.graph[block].phis.iter().map(|&phi| (phi, scanned.entries[block].find(phi).is_none()));
        let results = function.blocks[block].iter().filter_map(|instruction| Some((instruction.result?, false)));
        for (value, starts_in_slot) in phis.chain(results) {
            if let Some(slot) = &mut slots[value] {
                // Where it makes little difference, one store is less code than several.
                slot.is_filled_at_once = starts_in_slot || weights[value] > 0.9 * frequency;
                weights[value] = weights[value].min(frequency);
            }
        }
    }
    (slots, weights)
}

/// Numbers the instructions in order, with a position for the uses of each and one for its result.
fn find_ranges(function: &Function, liveness: &Liveness, group_of: &Table<Value, Option<usize>>, groups: &mut [Group]) {
    let mut start = 0;
    for &block in &function.cfg.order {
        let (instructions, liveness) = (&function.blocks[block], &liveness.blocks[block]);
        let end = start + 2 * instructions.len() as u32;
        for group in liveness.live_in.iter().filter_map(|&(value, _)| group_of[value]) {
            match groups[group].ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => groups[group].ranges.push(start..end),
            }
        }
        for ((instruction, outlook), position) in
            instructions.iter().zip(&liveness.outlooks).zip((start + 1..).step_by(2))
        {
            for group in outlook.deaths.iter().filter_map(|death| group_of[death.value]) {
                groups[group].ranges.last_mut().expect("a value is live before it dies").end = position;
            }
            if let Some(group) = instruction.result.and_then(|result| group_of[result]) {
                groups[group].ranges.push(position..end);
            }
        }
        start = end;
    }
}

fn join_phis(function: &Function, group_of: &mut Table<Value, Option<usize>>, groups: &mut [Group]) {
    let mut pairs = Vec::new();
    for &block in &function.cfg.order {
        for &from in &function.graph[block].predecessors {
            let in_slots = function.phi_inputs(from, block).filter(|&(a, b)| group_of[a].and(group_of[b]).is_some());
            pairs.extend(in_slots.map(|pair| (function.frequency(from), pair)));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, (phi, input)) in pairs {
        let (Some(a), Some(b)) = (group_of[phi], group_of[input]) else { continue };
        let (large, small) = if groups[a].ranges.len() >= groups[b].ranges.len() { (a, b) } else { (b, a) };
        let position_of =
            |ranges: &[Range<u32>], range: &Range<u32>| ranges.partition_point(|it| it.end <= range.start);
        let overlaps = |range: &Range<u32>| {
            let ranges = &groups[large].ranges;
            ranges.get(position_of(ranges, range)).is_some_and(|next| next.start < range.end)
        };
        if large == small || groups[small].ranges.iter().any(overlaps) {
            continue;
        }
        let Group { members, ranges, weight } = std::mem::take(&mut groups[small]);
        members.iter().for_each(|&member| group_of[member] = Some(large));
        let large = &mut groups[large];
        large.members.extend(members);
        large.weight += weight;
        for range in ranges {
            large.ranges.insert(position_of(&large.ranges, &range), range);
        }
    }
}

/// Joins groups of which one is over before the other begins.
fn share_slots(mut groups: Vec<Group>) -> Vec<Group> {
    groups.retain(|group| !group.members.is_empty());
    groups.sort_by_key(|group| group.ranges[0].start);
    let mut shared: Vec<Group> = Vec::new();
    let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
    for group in groups {
        while let Some(&Reverse((end, slot))) = busy.peek()
            && end <= group.ranges[0].start
        {
            busy.pop();
            free.push(Reverse(slot));
        }
        let Reverse(slot) = free.pop().unwrap_or_else(|| {
            shared.push(Group::default());
            Reverse(shared.len() - 1)
        });
        busy.push(Reverse((group.ranges[group.ranges.len() - 1].end, slot)));
        shared[slot].members.extend(group.members);
        shared[slot].weight += group.weight;
    }
    shared
}
