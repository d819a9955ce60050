//! The schedule of `--stress gc`: repeatable, irregular, and thinning out so that long programs still finish.

use std::ops::Range;

/// Bytes between collections at first, on average.
const FIRST_INTERVAL: usize = 2048;
/// Each interval adds this fraction of all that was allocated, so a gigabyte takes about 11,000 collections.
const THINNING: usize = 2000;
/// A full collection costs as much as the heap holds, so each such amount puts one more young collection before it.
const BYTES_PER_DELAY: usize = 64 << 10;

#[derive(Debug, Default)]
pub(crate) struct Stress {
    random: u64,
    granted: usize,
    young_since_full: usize,
}

impl Stress {
    /// How much may be allocated before the next collection.
    pub fn next_interval(&mut self) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let interval = ((self.random >> 24) as usize % (2 * (FIRST_INTERVAL + self.granted / THINNING))) & !7;
        self.granted += interval;
        interval
    }

    /// A few young collections take helpers, however little there is to do.
    pub fn helpers(&self) -> usize {
        if self.random >> 59 == 0 { 2 } else { 0 }
    }

    pub fn wants_full(&mut self, old_bytes: usize) -> bool {
        self.young_since_full += 1;
        let is_due = self.young_since_full > 16 + old_bytes / BYTES_PER_DELAY;
        if is_due {
            self.young_since_full = 0;
        }
        is_due
    }
}

/// Makes a stale reference, or a field that nobody initialized, fail soon: as a class, the pattern is unmapped.
///
/// # Safety
/// The range is free memory of the heap.
pub(crate) unsafe fn poison(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(0x7b, range.len()) };
}
