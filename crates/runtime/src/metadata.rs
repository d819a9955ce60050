//! Memory below 2 GiB for classes, methods, links and profiles.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rung_abi::memory_map::METADATA;

use crate::StartError;

/// Maps a range of the fixed address map. Its pages cost nothing until they are touched.
pub(crate) fn reserve(what: &'static str, range: Range<usize>, executable: bool) -> Result<(), StartError> {
    let protection = libc::PROT_READ | libc::PROT_WRITE | if executable { libc::PROT_EXEC } else { 0 };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than touch an existing mapping.
    let mapped = unsafe { libc::mmap(range.start as *mut _, range.len(), protection, flags, -1, 0) };
    if mapped.expose_provenance() == range.start {
        Ok(())
    } else {
        Err(StartError::Reserve { what, address: range.start, source: std::io::Error::last_os_error() })
    }
}

static NEXT_CHUNK: AtomicUsize = AtomicUsize::new(METADATA.start);

const FIRST_CHUNK_BYTES: usize = 2 << 10;
const LARGEST_CHUNK_BYTES: usize = 256 << 10;
/// Defining a class fails this far from the end, which leaves room for the classes that exist to link and profile.
const HEADROOM_BYTES: usize = 128 << 20;

pub(crate) fn used_bytes() -> usize {
    NEXT_CHUNK.load(Ordering::Relaxed) - METADATA.start
}

pub(crate) fn has_room_for_classes() -> bool {
    NEXT_CHUNK.load(Ordering::Relaxed) + HEADROOM_BYTES < METADATA.end
}

/// One class loader's part of the metadata area. Chunks double in size, so a loader of one class stays small.
#[derive(Default)]
pub(crate) struct Arena(Mutex<Chunk>);

#[derive(Default)]
struct Chunk {
    free: Range<usize>,
    bytes: usize,
}

impl Arena {
    /// Zeroed memory.
    pub fn allocate(&self, layout: Layout) -> usize {
        let mut chunk = self.0.lock();
        let mut start = chunk.free.start.next_multiple_of(layout.align());
        if start == 0 || start + layout.size() > chunk.free.end {
            chunk.bytes = (chunk.bytes * 2).clamp(FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES);
            let bytes = chunk.bytes.max(layout.size()).next_multiple_of(FIRST_CHUNK_BYTES);
            start = NEXT_CHUNK.fetch_add(bytes, Ordering::Relaxed);
            if start + bytes > METADATA.end {
                crate::vm().fatal("the metadata area is full");
            }
            chunk.free.end = start + bytes;
        }
        chunk.free.start = start + layout.size();
        start
    }

    pub fn add<T>(&self, value: T) -> &'static T {
        &self.add_all([value].into_iter())[0]
    }

    pub fn add_all<T>(&self, values: impl ExactSizeIterator<Item = T>) -> &'static mut [T] {
        let capacity = values.len();
        let layout = Layout::array::<T>(capacity).expect("class files bound every table");
        let start = std::ptr::with_exposed_provenance_mut::<T>(self.allocate(layout));
        let mut length = 0;
        for value in values.take(capacity) {
            // SAFETY: the allocation is fresh, aligned, and holds `capacity` values.
            unsafe { start.add(length).write(value) };
            length += 1;
        }
        // SAFETY: `length` values were written, and nothing else refers to them.
        unsafe { std::slice::from_raw_parts_mut(start, length) }
    }

    pub fn add_defaults<T: Default>(&self, count: usize) -> &'static mut [T] {
        self.add_all((0..count).map(|_| T::default()))
    }

    pub fn copy<T: Copy>(&self, values: &[T]) -> &'static mut [T] {
        self.add_all(values.iter().copied())
    }
}

/// The 32-bit address of something in an arena.
pub(crate) fn low_address<T: ?Sized>(value: &T) -> u32 {
    let address = std::ptr::from_ref(value).cast::<u8>().expose_provenance();
    debug_assert!((METADATA.start..=METADATA.end).contains(&address));
    address as u32
}

/// # Safety
/// `address` is that of `length` values of `T` in an arena.
pub(crate) unsafe fn low_slice<T>(address: u32, length: usize) -> &'static [T] {
    // SAFETY: the caller's promise; arenas outlive their readers.
    unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address as usize), length) }
}
