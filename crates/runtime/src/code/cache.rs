//! The memory of generated code, and finding the code at an address without taking a lock.

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;
use rung_abi::memory_map::CODE_CACHE;
use rung_abi::stubs::CodeAddress;

use super::{CodeKind, CompiledCode, probes};
use crate::free_list::FreeList;
use crate::thread::Stopped;
use crate::unload::Permit;
use crate::{Method, StartError, metadata, vm};

/// Code takes whole segments of this size, and each has one owner.
const SEGMENT_BYTES: usize = 64;
const SEGMENTS: usize = (CODE_CACHE.end - CODE_CACHE.start) / (SEGMENT_BYTES + size_of::<usize>());
/// The table of owners takes the end of the range.
const OWNERS: usize = CODE_CACHE.start + SEGMENTS * SEGMENT_BYTES;

/// The sizes that a code cache may have.
pub const CODE_CACHE_BYTES: std::ops::RangeInclusive<usize> = 1 << 20..=(SEGMENTS * SEGMENT_BYTES) >> 20 << 20;

pub struct CodeCache {
    pub capacity: usize,
    space: Mutex<FreeList>,
    /// Oldest first.
    code: Mutex<Vec<&'static CompiledCode>>,
    pub(super) eviction: Mutex<super::evict::Eviction>,
}

/// Space that is not in use as code yet.
pub struct CodeSpace {
    pub address: CodeAddress,
    pub bytes: &'static mut [u8],
}

/// One byte more than the code, so that a return address at its very end is still inside.
fn extent(start: CodeAddress, length: usize) -> Range<usize> {
    start as usize / SEGMENT_BYTES * SEGMENT_BYTES..(start as usize + length + 1).next_multiple_of(SEGMENT_BYTES)
}

impl CodeCache {
    pub(crate) fn new(capacity: Option<usize>) -> Result<Self, StartError> {
        let capacity = capacity.unwrap_or(*CODE_CACHE_BYTES.end());
        if !CODE_CACHE_BYTES.contains(&capacity) {
            return Err(StartError::CodeCacheSize);
        }
        metadata::reserve("code cache", CODE_CACHE, true)?;
        let space = FreeList::new(CODE_CACHE.start..CODE_CACHE.start + capacity).into();
        Ok(Self { capacity, space, code: Mutex::default(), eviction: Mutex::default() })
    }

    /// `None` if there is no room now; the next [`crate::Thread::make_room_for_code`] then makes some.
    /// The code starts `offset` bytes into its first segment.
    pub fn allocate(&self, offset: u8, length: usize) -> Option<CodeSpace> {
        let offset = usize::from(offset) % SEGMENT_BYTES;
        let Some(start) = self.space.lock().take(extent(0, offset + length).len()).map(|it| it + offset) else {
            self.eviction.lock().has_overflowed = true;
            return None;
        };
        // SAFETY: the range is mapped and writable, and nothing else has it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), length) };
        Some(CodeSpace { address: start as u32, bytes })
    }

    /// Adds start-up code, which has to know its address as it is generated. No other code may exist yet.
    pub fn add_stubs<T>(&self, generate: impl FnOnce(CodeAddress) -> (Vec<u8>, T)) -> T {
        let address = self.space.lock().top() as u32;
        let (code, result) = generate(address);
        let space = self.allocate(0, code.len()).filter(|space| space.address == address);
        space.expect("the stubs come first and fit").bytes.copy_from_slice(&code);
        result
    }

    /// Makes filled space known to stack walks. Nothing calls the code yet.
    pub fn register(&self, space: CodeSpace, method: &'static Method, kind: CodeKind) -> &'static CompiledCode {
        let (start, bytes) = (space.address, space.bytes.len() as u32);
        let (is_retired, is_replaced) = Default::default();
        let code = Box::into_raw(Box::new(CompiledCode { method, start, bytes, kind, is_retired, is_replaced }));
        self.set_owner(extent(start, bytes as usize), code);
        // SAFETY: the box is freed only by `free_unused`, once nothing refers to it.
        let code = unsafe { &*code };
        self.code.lock().push(code);
        probes::add(code);
        code
    }

    /// The compiled method at an address. Safe to call from a signal handler.
    pub fn find(&self, address: usize) -> Option<&'static CompiledCode> {
        // SAFETY: an owner is cleared before it is freed, and code that a thread is running is not freed.
        unsafe { self.owners().get(segment(address))?.load(Ordering::Acquire).as_ref() }
    }

    pub fn used_bytes(&self) -> usize {
        self.space.lock().used_bytes()
    }

    /// Oldest first.
    pub(crate) fn all(&self) -> Vec<&'static CompiledCode> {
        self.code.lock().clone()
    }

    /// Frees the retired code that no thread is running.
    pub(crate) fn free_unused(&self, world: &Stopped<'_>, permit: &Permit) {
        vm().profiler.before_freeing(world, permit);
        let running = world.running_code();
        let is_unused = |code: &CompiledCode| code.is_retired() && !running.contains(code);
        let unused: Vec<_> = self.code.lock().extract_if(.., |code| is_unused(code)).collect();
        if !unused.is_empty() {
            vm().hierarchy.forget_code(is_unused);
            probes::forget(is_unused);
        }
        for code in unused {
            let extent = extent(code.start, code.bytes as usize);
            let owner = self.owners()[segment(extent.start)].load(Ordering::Relaxed);
            self.set_owner(extent.clone(), std::ptr::null_mut());
            self.space.lock().give_back(extent);
            // SAFETY: `register` made this box. No method, frame or table refers to it, and the permit keeps out the
            // threads that might hold it for a moment.
            drop(unsafe { Box::from_raw(owner) });
        }
    }

    fn set_owner(&self, extent: Range<usize>, code: *mut CompiledCode) {
        let owners = &self.owners()[segment(extent.start)..segment(extent.end)];
        owners.iter().for_each(|owner| owner.store(code, Ordering::Release));
    }

    fn owners(&self) -> &[AtomicPtr<CompiledCode>] {
        // SAFETY: `new` mapped the table, and no code is placed in it.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(OWNERS), SEGMENTS) }
    }
}

fn segment(address: usize) -> usize {
    address.wrapping_sub(CODE_CACHE.start) / SEGMENT_BYTES
}
