//! The free end of a space that survivors are copied to, which workers take in pieces.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(super) struct Destination {
    top: AtomicUsize,
    end: usize,
}

impl Destination {
    pub fn new(free: Range<usize>) -> Self {
        Self { top: free.start.into(), end: free.end & !7 }
    }

    pub fn top(&self) -> usize {
        self.top.load(Relaxed)
    }

    /// Takes `most` bytes, or all that is left if that is at least `least`.
    pub fn take(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let end_from = |top: usize| self.end.min(top.saturating_add(most));
        let start = self.top.fetch_update(Relaxed, Relaxed, |top| (least <= self.end - top).then(|| end_from(top)));
        start.ok().map(|start| start..end_from(start))
    }

    /// Succeeds only for the end of the last piece that was taken.
    pub fn give_back(&self, unused: &Range<usize>) -> bool {
        self.top.compare_exchange(unused.end, unused.start, Relaxed, Relaxed).is_ok()
    }
}
