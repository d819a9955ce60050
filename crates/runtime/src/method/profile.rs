//! Making and reading profiles; [`rung_abi::profile`] has their layout.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use parking_lot::Mutex;
use rung_abi::profile::{Cell, INDEX_SPAN, IndexEntry, NULL_SEEN, POLYMORPHIC, TypeTable};
use rung_classfile::bytecode::{Instruction, InvokeKind, Operation};
use rung_events::ProfileSize;

use super::Method;
use crate::metadata::{low_address, low_slice};
use crate::{BasicType, Class, vm};

fn cells_of(instruction: &Instruction<'_>) -> usize {
    match instruction.operation {
        Operation::Switch(switch) => 1 + switch.len(),
        Operation::If { .. }
        | Operation::Invoke { kind: InvokeKind::Virtual | InvokeKind::Interface, .. }
        | Operation::CheckCast { .. }
        | Operation::InstanceOf { .. }
        | Operation::ArrayStore(BasicType::Reference) => 1,
        _ => 0,
    }
}

fn has_type_cell(instruction: &Instruction<'_>) -> bool {
    cells_of(instruction) > 0 && !matches!(instruction.operation, Operation::If { .. } | Operation::Switch(_))
}

impl Method {
    /// Gives the method a profile, unless it has one.
    pub fn start_profiling(&self) {
        let Some(code) = self.bytecode().filter(|_| self.profile().is_none()) else { return };
        let mut index = vec![IndexEntry::default(); code.bytes.len().div_ceil(INDEX_SPAN)];
        for instruction in code.instructions().flatten() {
            for bci in (instruction.bci as usize..).take(cells_of(&instruction)) {
                index[bci / INDEX_SPAN].owners |= 1 << (bci % INDEX_SPAN);
            }
        }
        let cells: usize = index.iter().map(|entry| entry.owners.count_ones() as usize).sum();
        // Index entries and cells are both two words, so one allocation holds them side by side.
        let block = self.class().domain.arena.add_defaults::<Cell>(index.len() + cells);
        let mut next_cell = low_address(block) + size_of_val(index.as_slice()) as u32;
        for (words, entry) in block.iter_mut().zip(index) {
            *words = Cell { first: entry.owners.into(), second: next_cell.into() };
            next_cell += entry.owners.count_ones() * size_of::<Cell>() as u32;
        }
        _ = self.abi.profile.compare_exchange(0, low_address(block), AcqRel, Acquire);
    }

    pub fn profile(&self) -> Option<Profile> {
        let address = Some(self.abi.profile.load(Acquire)).filter(|&address| address != 0)?;
        // SAFETY: `start_profiling` made an index of this length.
        Some(Profile(unsafe { low_slice(address, self.bytecode()?.bytes.len().div_ceil(INDEX_SPAN)) }))
    }

    pub fn profile_size(&self) -> ProfileSize {
        let Some((profile, code)) = self.profile().zip(self.bytecode()) else { return ProfileSize::default() };
        let mut size = ProfileSize { bytes: size_of_val(profile.0) as u32, sites: 0, tables: 0 };
        for site in code.instructions().flatten().filter(|at| cells_of(at) > 0) {
            let first = profile.cell(site.bci as usize).map_or(0, |cell| cell.first.load(Relaxed));
            let tables = usize::from(has_type_cell(&site) && first & POLYMORPHIC != 0);
            size.bytes += (cells_of(&site) * size_of::<Cell>() + tables * size_of::<TypeTable>()) as u32;
            size.sites += 1;
            size.tables += tables as u32;
        }
        size
    }
}

/// A view of counters that other threads may be changing.
#[derive(Clone, Copy)]
pub struct Profile(&'static [IndexEntry]);

#[derive(Clone, Debug, Default)]
pub struct TypeProfile {
    /// Most frequent first.
    pub classes: Vec<(&'static Class, u32)>,
    /// The count of classes that found no room.
    pub others: u32,
    pub null_seen: bool,
    /// How often the class differed from the one before it.
    pub changes: u32,
}

impl Profile {
    /// The cell that `bci` owns. Case `i` of a switch at `bci` has that of `bci + 1 + i`.
    pub fn cell(self, bci: usize) -> Option<&'static Cell> {
        let address = self.0.get(bci / INDEX_SPAN)?.cell_address(bci)?;
        // SAFETY: the index names only cells of its own block.
        unsafe { low_slice(address, 1) }.first()
    }

    /// How often a conditional branch was taken, and not taken.
    pub fn branch(self, bci: u16) -> Option<(u32, u32)> {
        self.cell(bci.into()).map(|cell| (cell.first.load(Relaxed), cell.second.load(Relaxed)))
    }

    /// How often a switch took its default, and then each case.
    pub fn switch(self, bci: u16, cases: usize) -> Option<Vec<u32>> {
        (0..=cases).map(|at| Some(self.cell(usize::from(bci) + at)?.first.load(Relaxed))).collect()
    }

    /// The classes that a call, cast or array store has met.
    ///
    /// # Safety
    /// The instruction at `bci` is one of those.
    pub unsafe fn types(self, bci: u16) -> Option<TypeProfile> {
        let cell = self.cell(bci.into())?;
        let (first, second) = (cell.first.load(Acquire), cell.second.load(Relaxed));
        // SAFETY: the caller's promise.
        let (rows, others, changes) = if let Some(table) = unsafe { table_of(first) } {
            let rows = table.rows.iter().map(|row| (row.first.load(Relaxed), row.second.load(Relaxed)));
            (rows.collect(), table.others.load(Relaxed), table.changes.load(Relaxed))
        } else {
            (vec![(first, second & !NULL_SEEN)], 0, 0)
        };
        let mut classes: Vec<(&'static Class, u32)> = Vec::new();
        for (address, count) in rows.into_iter().filter(|&(address, _)| address != 0) {
            // SAFETY: generated code stores only classes here.
            let class = unsafe { Class::from_address(address) };
            // Racing threads can give one class two rows.
            match classes.iter_mut().find(|(other, _)| *other == class) {
                Some((_, total)) => *total = total.saturating_add(count),
                None => classes.push((class, count)),
            }
        }
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Some(TypeProfile { classes, others, null_seen: second & NULL_SEEN != 0, changes })
    }
}

/// Gives a type cell that has met its second class a table. If another thread got there first, one count is lost.
pub(crate) fn grow_type_cell(cell: &Cell, class: u32) {
    let first = cell.first.load(Acquire);
    if first & POLYMORPHIC != 0 {
        return;
    }
    let table = SPARE_TABLES.lock().pop().unwrap_or_else(|| vm().boot_loader.domain.arena.add(TypeTable::default()));
    fill(table, [(first, cell.second.load(Relaxed) & !NULL_SEEN), (class, 1)], 0);
    table.changes.store(0, Relaxed);
    if cell.first.compare_exchange(first, low_address(table) | POLYMORPHIC, AcqRel, Relaxed).is_err() {
        SPARE_TABLES.lock().push(table);
    }
}

/// The tables of unloaded methods. A cell does not know its method, so tables come from no domain of their own.
static SPARE_TABLES: Mutex<Vec<&'static TypeTable>> = Mutex::new(Vec::new());

fn fill(table: &TypeTable, rows: impl IntoIterator<Item = (u32, u32)>, others: u32) {
    for (row, (class, count)) in table.rows.iter().zip(rows.into_iter().chain(std::iter::repeat((0, 0)))) {
        row.first.store(class, Relaxed);
        row.second.store(count, Relaxed);
    }
    table.others.store(others, Relaxed);
}

/// # Safety
/// `first` is the first word of a type cell.
unsafe fn table_of(first: u32) -> Option<&'static TypeTable> {
    // SAFETY: in a type cell, a tagged word is the address of a table.
    (first & POLYMORPHIC != 0).then(|| &unsafe { low_slice::<TypeTable>(first & !POLYMORPHIC, 1) }[0])
}

impl Method {
    /// Clears dead classes from the profile, or gives up its tables if the method itself is dead.
    pub(crate) fn forget_unloading_classes(&self) {
        let Some((profile, code)) = self.profile().and_then(|profile| Some((profile, self.bytecode()?))) else {
            return;
        };
        // SAFETY: the words of type cells and their tables that this is used on are 0 or classes.
        let is_dead = |class: u32| class != 0 && unsafe { Class::from_address(class) }.is_unloading();
        for site in code.instructions().flatten().filter(has_type_cell) {
            let cell = profile.cell(site.bci as usize).expect("the site owns a cell");
            // SAFETY: the site has a type cell.
            match unsafe { table_of(cell.first.load(Relaxed)) } {
                Some(table) if self.class().is_unloading() => SPARE_TABLES.lock().push(table),
                Some(table) => {
                    let rows = table.rows.each_ref().map(|row| (row.first.load(Relaxed), row.second.load(Relaxed)));
                    fill(table, rows.into_iter().filter(|&(class, _)| !is_dead(class)), table.others.load(Relaxed));
                }
                None if is_dead(cell.first.load(Relaxed)) => {
                    cell.first.store(0, Relaxed);
                    cell.second.fetch_and(NULL_SEEN, Relaxed);
                }
                None => {}
            }
        }
    }
}
