//! Has an idle core fetch the fresh memory that a growing heap is about to use.
//!
//! The system clears each new page, and while a program builds its data that takes as long as the collections do.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::config::{MIB, cores};
use crate::mapping::HUGE_PAGE_BYTES;

/// Less is not worth a thread.
const LEAST_BYTES: usize = 8 * MIB;

/// Dropping it stops the work, after the page that is under way.
#[derive(Debug)]
pub(crate) struct Prefault {
    is_cancelled: Arc<AtomicBool>,
}

impl Prefault {
    /// The ranges are fetched in order. They are page-aligned.
    pub fn start(ranges: [Range<usize>; 3]) -> Option<Self> {
        if ranges.iter().map(Range::len).sum::<usize>() < LEAST_BYTES || cores() == 1 {
            return None;
        }
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let prefault = Self { is_cancelled: is_cancelled.clone() };
        let fetch_all = move || {
            let mut pages = ranges.into_iter().flat_map(|range| range.step_by(HUGE_PAGE_BYTES));
            pages.all(|page| !is_cancelled.load(Relaxed) && fetch(page))
        };
        std::thread::Builder::new().name("prefault".to_owned()).spawn(fetch_all).ok().map(|_| prefault)
    }
}

impl Drop for Prefault {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Relaxed);
    }
}

/// False on kernels before 5.14.
fn fetch(page: usize) -> bool {
    // SAFETY: the call changes no contents, and fails if the memory is gone.
    unsafe { libc::madvise(page as _, HUGE_PAGE_BYTES, libc::MADV_POPULATE_WRITE) == 0 }
}
