//! Memory below 2 GiB for classes, methods, links and profiles.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rung_abi::memory_map::METADATA;

use crate::StartError;
use crate::free_list::FreeList;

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

static CHUNKS: Mutex<FreeList> = Mutex::new(FreeList::new(METADATA));
static MORTAL_BYTES: AtomicUsize = AtomicUsize::new(0);

const FIRST_CHUNK_BYTES: usize = 2 << 10;
const LARGEST_CHUNK_BYTES: usize = 256 << 10;
/// Defining a class fails this far from the end, which leaves room for the classes that exist to link and profile.
const HEADROOM_BYTES: usize = 128 << 20;

pub(crate) fn used_bytes() -> usize {
    CHUNKS.lock().used_bytes()
}

/// The part of [`used_bytes`] that unloading could free.
pub(crate) fn mortal_bytes() -> usize {
    MORTAL_BYTES.load(Ordering::Relaxed)
}

/// The area keeps a copy of the class's bytes, in one piece.
pub(crate) fn has_room_for_class(bytes: usize) -> bool {
    let chunks = CHUNKS.lock();
    chunks.used_bytes() + bytes + HEADROOM_BYTES < METADATA.len() && chunks.can_take(bytes + LARGEST_CHUNK_BYTES)
}

/// One domain's part of the metadata area. Chunks double in size, so a domain of one class stays small.
/// Dropping the arena drops its contents, which is sound only once nothing refers to them.
#[derive(Default)]
pub(crate) struct Arena {
    is_mortal: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    free: Range<usize>,
    chunks: Vec<Range<usize>>,
    destructors: Vec<Destructor>,
}

struct Destructor {
    address: usize,
    length: usize,
    run: unsafe fn(usize, usize),
}

impl Drop for Arena {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        for destructor in &state.destructors {
            // SAFETY: `drop_later` was told that these values are there.
            unsafe { (destructor.run)(destructor.address, destructor.length) };
        }
        for chunk in state.chunks.drain(..) {
            // SAFETY: the chunk is this arena's, and its next owner expects zeros.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(chunk.start).write_bytes(0, chunk.len()) };
            MORTAL_BYTES.fetch_sub(chunk.len(), Ordering::Relaxed);
            CHUNKS.lock().give_back(chunk);
        }
    }
}

impl Arena {
    pub fn mortal() -> Self {
        Self { is_mortal: true, state: Mutex::default() }
    }

    pub fn is_mortal(&self) -> bool {
        self.is_mortal
    }

    /// Zeroed memory.
    pub fn allocate(&self, layout: Layout) -> usize {
        let mut state = self.state.lock();
        let mut start = state.free.start.next_multiple_of(layout.align());
        if start == 0 || start + layout.size() > state.free.end {
            let usual = (FIRST_CHUNK_BYTES << state.chunks.len().min(16)).min(LARGEST_CHUNK_BYTES);
            let bytes = usual.max(layout.size()).next_multiple_of(FIRST_CHUNK_BYTES);
            start = CHUNKS.lock().take(bytes).unwrap_or_else(|| crate::vm().fatal("the metadata area is full"));
            MORTAL_BYTES.fetch_add(if self.is_mortal { bytes } else { 0 }, Ordering::Relaxed);
            state.chunks.push(start..start + bytes);
            state.free.end = start + bytes;
        }
        state.free.start = start + layout.size();
        start
    }

    /// # Safety
    /// The arena holds `length` values at `start`, which nothing else drops.
    pub unsafe fn drop_later<T>(&self, start: *mut T, length: usize) {
        unsafe fn run<T>(address: usize, length: usize) {
            let start = std::ptr::with_exposed_provenance_mut::<T>(address);
            // SAFETY: the promise made to `drop_later`.
            unsafe { std::ptr::slice_from_raw_parts_mut(start, length).drop_in_place() }
        }
        if self.is_mortal && std::mem::needs_drop::<T>() {
            self.state.lock().destructors.push(Destructor {
                address: start.expose_provenance(),
                length,
                run: run::<T>,
            });
        }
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
        unsafe {
            self.drop_later(start, length);
            std::slice::from_raw_parts_mut(start, length)
        }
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
