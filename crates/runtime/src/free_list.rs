//! Hands out parts of an address range, lowest first, and takes them back.

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) struct FreeList {
    /// The ends of the holes below `top`, by their starts. No two touch.
    holes: BTreeMap<usize, usize>,
    top: usize,
    end: usize,
    used: usize,
}

impl FreeList {
    pub const fn new(range: Range<usize>) -> Self {
        Self { holes: BTreeMap::new(), top: range.start, end: range.end, used: 0 }
    }

    pub fn used_bytes(&self) -> usize {
        self.used
    }

    pub fn top(&self) -> usize {
        self.top
    }

    pub fn can_take(&self, bytes: usize) -> bool {
        self.end - self.top >= bytes || self.holes.iter().any(|(start, end)| end - start >= bytes)
    }

    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        let start = match self.holes.iter().find(|&(start, end)| end - start >= bytes) {
            Some((&start, &end)) => {
                self.holes.remove(&start);
                self.holes.extend((start + bytes < end).then_some((start + bytes, end)));
                start
            }
            None if self.end - self.top < bytes => return None,
            None => {
                self.top += bytes;
                self.top - bytes
            }
        };
        self.used += bytes;
        Some(start)
    }

    pub fn give_back(&mut self, Range { mut start, mut end }: Range<usize>) {
        self.used -= end - start;
        end = self.holes.remove(&end).unwrap_or(end);
        if let Some((&before, _)) = self.holes.range(..start).next_back().filter(|&(_, &its_end)| its_end == start) {
            self.holes.remove(&before);
            start = before;
        }
        if end == self.top {
            self.top = start;
        } else {
            self.holes.insert(start, end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_holes_merge_and_are_used_again() {
        let mut list = FreeList::new(100..200);
        assert_eq!(
            [20, 20, 20, 40, 1].map(|bytes| list.take(bytes)),
            [Some(100), Some(120), Some(140), Some(160), None]
        );
        list.give_back(100..120);
        list.give_back(140..160);
        assert_eq!(list.take(30), None);
        list.give_back(120..140);
        assert_eq!((list.take(50), list.used_bytes()), (Some(100), 90));
        list.give_back(160..200);
        assert_eq!(list.top(), 150);
    }
}
