//! Address space from the operating system. Pages cost memory only once they are touched.

use std::ops::Range;

use crate::HeapError;

pub(crate) const PAGE_BYTES: usize = 4096;
pub(crate) const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Readable, writable and at first zero.
#[derive(Debug)]
pub(crate) struct Mapping(Range<usize>);

impl Mapping {
    pub fn anywhere(bytes: usize) -> Result<Self, HeapError> {
        Self::map(0, bytes, 0)
    }

    pub fn at(range: Range<usize>) -> Result<Self, HeapError> {
        Self::map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)
    }

    fn map(address: usize, bytes: usize, flags: i32) -> Result<Self, HeapError> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` no existing mapping is replaced.
        let start = unsafe { libc::mmap(address as _, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(HeapError::Reserve { bytes, source: std::io::Error::last_os_error() });
        }
        let mapping = Self(start as usize..start as usize + bytes);
        // Kernels before 4.17 take the address as a hint.
        if address != 0 && mapping.start() != address {
            return Err(HeapError::Reserve { bytes, source: std::io::ErrorKind::AddrInUse.into() });
        }
        Ok(mapping)
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.0.start
    }

    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_HUGEPAGE);
    }

    pub fn avoid_huge_pages(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_NOHUGEPAGE);
    }

    /// Gives back the whole pages within `range`. They read as zero afterwards.
    pub fn release(&self, range: Range<usize>) {
        self.advise(range, libc::MADV_DONTNEED);
    }

    /// `pages` is page-aligned.
    pub fn protect(&self, pages: Range<usize>, is_usable: bool) {
        assert!(self.0.start <= pages.start && pages.end <= self.0.end);
        let protection = if is_usable { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
        // SAFETY: the pages are this mapping's, and no Rust reference into a mapping outlives a call.
        let status = unsafe { libc::mprotect(pages.start as _, pages.len(), protection) };
        assert_eq!(status, 0, "cannot protect the heap: {}", std::io::Error::last_os_error());
    }

    fn advise(&self, range: Range<usize>, advice: i32) {
        let (start, end) = (range.start.next_multiple_of(PAGE_BYTES), range.end & !(PAGE_BYTES - 1));
        if start < end {
            assert!(self.0.start <= start && end <= self.0.end);
            // SAFETY: the pages are this mapping's, and no Rust reference into a mapping outlives a call.
            unsafe { libc::madvise(start as _, end - start, advice) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range was mapped by `map`, and its owner is going away.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}
