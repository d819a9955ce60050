//! Hands out the columns of [`rung_abi::class::Class::constants`].

use std::num::NonZeroI16;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rung_abi::class::CONSTANT_COLUMNS;

use super::Class;

/// How many classes each column in use has a constant for. A column never changes, and is not given back.
static COLUMN_SIZES: Mutex<Vec<usize>> = Mutex::new(Vec::new());

impl Class {
    /// A column in which these distinct classes have these constants, and all others 0. Equal tables share one.
    pub fn column_of_constants(entries: &[(&Self, NonZeroI16)]) -> Option<usize> {
        let mut sizes = COLUMN_SIZES.lock();
        let has_all =
            |column: usize| entries.iter().all(|(it, value)| it.constants[column].load(Relaxed) == value.get());
        (0..sizes.len()).find(|&column| sizes[column] == entries.len() && has_all(column)).or_else(|| {
            let column = Some(sizes.len()).filter(|&column| column < CONSTANT_COLUMNS)?;
            entries.iter().for_each(|(class, value)| class.constants[column].store(value.get(), Relaxed));
            sizes.push(entries.len());
            Some(column)
        })
    }
}
