//! The memory of generated code, and finding the code at an address without taking a lock.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use rung_abi::memory_map::CODE_CACHE;
use rung_abi::stubs::CodeAddress;

use super::{CodeKind, CompiledCode};
use crate::metadata::{self, low_address, low_slice};
use crate::{Method, StartError};

/// Code starts at multiples of this, and each such segment has one owner.
const SEGMENT_BYTES: usize = 64;
const SEGMENTS: usize = (CODE_CACHE.end - CODE_CACHE.start) / (SEGMENT_BYTES + size_of::<u32>());
/// The table of owners takes the end of the range.
const OWNERS: usize = CODE_CACHE.start + SEGMENTS * SEGMENT_BYTES;

pub struct CodeCache {
    next: AtomicUsize,
}

/// Space that is not in use as code yet.
pub struct CodeSpace {
    pub address: CodeAddress,
    pub bytes: &'static mut [u8],
}

impl CodeCache {
    pub(crate) fn new() -> Result<Self, StartError> {
        metadata::reserve("code cache", CODE_CACHE, true)?;
        Ok(Self { next: CODE_CACHE.start.into() })
    }

    /// `None` if the cache is full.
    pub fn allocate(&self, length: usize) -> Option<CodeSpace> {
        // One byte more, so that a return address at the very end is still inside.
        let advance =
            |next: usize| Some(next + (length + 1).next_multiple_of(SEGMENT_BYTES)).filter(|&end| end <= OWNERS);
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        // SAFETY: the range is mapped and writable, and is handed out once.
        let bytes = unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), length) };
        Some(CodeSpace { address: start as u32, bytes })
    }

    /// Adds start-up code, which has to know its address as it is generated. No other thread may be adding code.
    pub fn add_stubs<T>(&self, generate: impl FnOnce(CodeAddress) -> (Vec<u8>, T)) -> T {
        let address = self.next.load(Ordering::Relaxed) as u32;
        let (code, result) = generate(address);
        let space = self.allocate(code.len()).filter(|space| space.address == address);
        space.expect("the stubs come first and fit").bytes.copy_from_slice(&code);
        result
    }

    /// Makes filled space known to stack walks. Nothing calls the code yet.
    pub fn register(&self, space: CodeSpace, method: &'static Method, kind: CodeKind) -> &'static CompiledCode {
        let (start, bytes) = (space.address, space.bytes.len() as u32);
        let code =
            method.class().loader.arena.add(CompiledCode { method, start, bytes, kind, is_retired: false.into() });
        for owner in &self.owners()[segment(start as usize)..=segment((start + bytes) as usize)] {
            owner.store(low_address(code), Ordering::Release);
        }
        code
    }

    /// The compiled method at an address. Safe to call from a signal handler.
    pub fn find(&self, address: usize) -> Option<&'static CompiledCode> {
        let owner = self.owners().get(segment(address))?.load(Ordering::Acquire);
        // SAFETY: `register` stored this address.
        (owner != 0).then(|| &unsafe { low_slice::<CompiledCode>(owner, 1) }[0])
    }

    pub fn used_bytes(&self) -> usize {
        self.next.load(Ordering::Relaxed) - CODE_CACHE.start
    }

    fn owners(&self) -> &[AtomicU32] {
        // SAFETY: `new` mapped the table, and no code is placed in it.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(OWNERS), SEGMENTS) }
    }
}

fn segment(address: usize) -> usize {
    address.wrapping_sub(CODE_CACHE.start) / SEGMENT_BYTES
}
