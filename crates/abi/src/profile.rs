//! A method's profile: one flat block of 8-byte cells, and a small index that finds a site's cell.
//!
//! ```text
//! Method::profile -> [IndexEntry; ceil(code length / 32)]  [Cell; number of cells]
//! ```
//!
//! Bit `bci % 32` of entry `bci / 32` is set for each bci that owns a cell, so a cell is found by counting bits.
//!
//! | instruction | cells | `first` | `second` |
//! |---|---|---|---|
//! | conditional branch | 1 | times taken | times not taken |
//! | switch | 1 + cases, default first | times taken | |
//! | `invokevirtual`, `invokeinterface`, `checkcast`, `instanceof`, `aastore` | 1 | see [`POLYMORPHIC`] | count, [`NULL_SEEN`] |
//!
//! A switch owns the bits of its first bytes. A call whose link is `Direct` or `WithAppendix` records nothing.
//! Updates are plain stores that race with each other: a profile is a hint.

use std::sync::atomic::AtomicU32;

/// Bytes of bytecode per index entry.
pub const INDEX_SPAN: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct IndexEntry {
    pub owners: u32,
    /// Address of the cell of the lowest set bit.
    pub first_cell: u32,
}

impl IndexEntry {
    /// The address of the cell that `bci`, which lies in this entry's span, owns.
    pub fn cell_address(self, bci: usize) -> Option<u32> {
        let bit = 1u32 << (bci % INDEX_SPAN);
        let before = (self.owners & (bit - 1)).count_ones();
        (self.owners & bit != 0).then(|| self.first_cell + before * size_of::<Cell>() as u32)
    }
}

#[repr(C, align(8))]
#[derive(Debug, Default)]
pub struct Cell {
    pub first: AtomicU32,
    pub second: AtomicU32,
}

/// A type cell's `first` is 0, the only class seen, or the address of a [`TypeTable`] plus this bit.
/// Once there is a table, the count in the cell means nothing.
pub const POLYMORPHIC: u32 = 1;
/// In a type cell's `second`: a cast, `instanceof` or array store met null.
pub const NULL_SEEN: u32 = 1 << 31;
/// Classes that a site tells apart.
pub const TABLE_ROWS: usize = 8;

/// The classes of a site that has seen more than one. Rows fill from the front.
#[repr(C)]
#[derive(Debug, Default)]
pub struct TypeTable {
    /// `first` is a class or 0, `second` its count.
    pub rows: [Cell; TABLE_ROWS],
    /// The count of classes that found no row.
    pub others: AtomicU32,
    /// The class that came last, and how often one differed from the one before it.
    pub last: AtomicU32,
    pub changes: AtomicU32,
}
