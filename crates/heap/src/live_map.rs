//! One bit for each 8-byte word of the heap, set if the word belongs to a live object.
//!
//! An object's address after sliding is the number of live words below it. A running total for each block of 64
//! words makes that one lookup and one population count, so objects need no forwarding word.

use std::ops::Range;

use rung_abi::memory_map::HEAP;

use crate::HeapError;
use crate::mapping::{Mapping, PAGE_BYTES};
use crate::object::{compress, expand};

const BLOCK_WORDS: u32 = u64::BITS;

#[repr(C)]
#[derive(Clone, Copy)]
struct Block {
    live: u64,
    /// Where the first live word of this block goes.
    destination: u32,
    /// The highest reference held by the objects that start in this block.
    highest_target: u32,
}

/// Indexed by references, which count words. All that it is given lies in the heap.
#[derive(Debug)]
pub(crate) struct LiveMap(Mapping);

impl LiveMap {
    pub fn new(heap_end: usize) -> Result<Self, HeapError> {
        let blocks = (compress(heap_end - HEAP.start) / BLOCK_WORDS) as usize + 1;
        Mapping::anywhere((blocks * size_of::<Block>()).next_multiple_of(PAGE_BYTES)).map(Self)
    }

    #[inline(always)]
    fn pointer(&self, word: u32) -> *mut Block {
        (self.0.start() as *mut Block).wrapping_add(((word - compress(HEAP.start)) / BLOCK_WORDS) as usize)
    }

    #[inline(always)]
    fn block(&self, word: u32) -> &Block {
        // SAFETY: the map has a block for each word of the heap.
        unsafe { &*self.pointer(word) }
    }

    #[inline(always)]
    fn block_mut(&mut self, word: u32) -> &mut Block {
        // SAFETY: as in `block`.
        unsafe { &mut *self.pointer(word) }
    }

    #[inline(always)]
    pub fn is_live(&self, word: u32) -> bool {
        self.block(word).live >> (word % BLOCK_WORDS) & 1 != 0
    }

    /// Marks an object's first word, and says whether it was unmarked.
    #[inline(always)]
    pub fn claim(&mut self, word: u32) -> bool {
        let (block, bit) = (self.block_mut(word), 1 << (word % BLOCK_WORDS));
        let was_unmarked = block.live & bit == 0;
        block.live |= bit;
        was_unmarked
    }

    /// Marks all of an object.
    #[inline(always)]
    pub fn cover(&mut self, mut word: u32, mut words: u32) {
        loop {
            let offset = word % BLOCK_WORDS;
            let here = words.min(BLOCK_WORDS - offset);
            self.block_mut(word).live |= u64::MAX >> (BLOCK_WORDS - here) << offset;
            if here == words {
                return;
            }
            (word, words) = (word + here, words - here);
        }
    }

    /// Notes that the object at `word` may refer to objects up to `target`.
    #[inline(always)]
    pub fn note_target(&mut self, word: u32, target: u32) {
        let block = self.block_mut(word);
        block.highest_target = block.highest_target.max(target);
    }

    pub fn highest_target(&self, word: u32) -> u32 {
        self.block(word).highest_target
    }

    /// The first word in `words` that is live, or that is not; else the end.
    #[inline(always)]
    pub fn find(&self, words: Range<u32>, live: bool) -> u32 {
        let mut word = words.start;
        while word < words.end {
            let bits = self.block(word).live;
            let found = (if live { bits } else { !bits }) >> (word % BLOCK_WORDS);
            if found != 0 {
                return (word + found.trailing_zeros()).min(words.end);
            }
            word = (word + 1).next_multiple_of(BLOCK_WORDS);
        }
        words.end
    }

    /// Lines up the live words of `ranges` from the heap's start, and returns where they end.
    pub fn plan(&mut self, ranges: &[Range<usize>]) -> usize {
        let mut destination = compress(HEAP.start);
        for range in ranges {
            for word in (compress(range.start)..compress(range.end)).step_by(BLOCK_WORDS as usize) {
                let block = self.block_mut(word);
                // A dead block is left unwritten, so that it need not take memory.
                if block.live != 0 {
                    block.destination = destination;
                    destination += block.live.count_ones();
                }
            }
        }
        expand(destination)
    }

    /// Where `plan` puts a live word.
    #[inline(always)]
    pub fn destination(&self, word: u32) -> u32 {
        let block = self.block(word);
        block.destination + (block.live & ((1 << (word % BLOCK_WORDS)) - 1)).count_ones()
    }

    /// Marking reads the map at random, so huge pages pay where they will be mostly used.
    pub fn prepare(&self, range: &Range<usize>) {
        self.0.prefer_huge_pages(
            self.pointer(compress(range.start)) as usize..self.pointer(compress(range.end)) as usize,
        );
    }

    /// Forgets `range` and the free memory around it, and gives the memory back.
    pub fn clear(&mut self, range: &Range<usize>) {
        let (start, last) = (self.pointer(compress(range.start)) as usize, self.pointer(compress(range.end)) as usize);
        self.0.release(start & !(PAGE_BYTES - 1)..(last + 1).next_multiple_of(PAGE_BYTES));
    }
}
