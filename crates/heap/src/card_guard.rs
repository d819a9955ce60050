//! Keeps a young collection from reading the cards of an old space that nobody writes to.
//!
//! A page of cards that stays clean for a while is made read-only, and is not looked at again. The next write
//! barrier that hits it faults, and the fault opens it. So pauses do not grow with the old space, and the barrier
//! stays one store.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rung_abi::memory_map::CARD_TABLE;

use crate::mapping::PAGE_BYTES;

const PAGES: usize = (CARD_TABLE.end - CARD_TABLE.start) / PAGE_BYTES;
/// A fault costs about as much as reading its page this many times.
const CLEAN_COLLECTIONS: u8 = 16;

/// One bit for each page of the card table. It is static for the signal handler's sake.
static GUARDED: [AtomicU64; PAGES / 64] = [const { AtomicU64::new(0) }; PAGES / 64];

fn protect(pages: Range<usize>, protection: i32) -> bool {
    let start = CARD_TABLE.start + pages.start * PAGE_BYTES;
    // SAFETY: the pages are the card table's, and `open_guarded_cards` undoes what a writer trips over.
    unsafe { libc::mprotect(start as _, pages.len() * PAGE_BYTES, protection) == 0 }
}

/// For the `SIGSEGV` handler: true if the fault was a write barrier's, which may now run again.
pub fn open_guarded_cards(fault_address: usize) -> bool {
    let page = fault_address.wrapping_sub(CARD_TABLE.start) / PAGE_BYTES;
    let is_open = page < PAGES && protect(page..page + 1, libc::PROT_READ | libc::PROT_WRITE);
    if is_open {
        GUARDED[page / 64].fetch_and(!(1 << (page % 64)), Relaxed);
    }
    is_open
}

/// Pages are numbered from the start of the card table. It is used only while the world is stopped.
#[derive(Debug, Default)]
pub(crate) struct CardGuard {
    /// By page, the collections in a row that found it clean.
    clean_streaks: Vec<u8>,
    ever_guarded: Option<Range<usize>>,
}

impl CardGuard {
    /// Asks `is_clean` of each page that may have been written, and guards those that have long been clean.
    pub fn review(&mut self, pages: Range<usize>, mut is_clean: impl FnMut(usize) -> bool) {
        self.clean_streaks.resize(self.clean_streaks.len().max(pages.end), 0);
        let mut quiet = Vec::new();
        for (word, guarded) in GUARDED.iter().enumerate().take(pages.end.div_ceil(64)).skip(pages.start / 64) {
            let mut open = !guarded.load(Relaxed);
            while open != 0 {
                let page = word * 64 + open.trailing_zeros() as usize;
                open &= open - 1;
                if pages.contains(&page) {
                    let streak = &mut self.clean_streaks[page];
                    *streak = if is_clean(page) { (*streak + 1) % CLEAN_COLLECTIONS } else { 0 };
                    quiet.extend((*streak == CLEAN_COLLECTIONS - 1).then_some(page));
                }
            }
        }
        for run in quiet.chunk_by(|page, next| page + 1 == *next) {
            if protect(run[0]..run[0] + run.len(), libc::PROT_READ) {
                run.iter().for_each(|page| _ = GUARDED[page / 64].fetch_or(1 << (page % 64), Relaxed));
                self.ever_guarded = Some(pages.clone());
            }
        }
    }

    /// Must come before the old space shrinks.
    pub fn open_all(&mut self) {
        self.clean_streaks.clear();
        if let Some(pages) = self.ever_guarded.take() {
            protect(pages, libc::PROT_READ | libc::PROT_WRITE);
            GUARDED.iter().for_each(|word| word.store(0, Relaxed));
        }
    }
}

impl Drop for CardGuard {
    fn drop(&mut self) {
        self.open_all();
    }
}
