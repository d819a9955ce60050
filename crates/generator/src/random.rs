//! SplitMix64. A seed must give the same program for good, which a library's generator does not promise.

use std::cell::Cell;

pub struct Random(Cell<u64>);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Cell::new(seed.wrapping_mul(0xd134_2543_de82_ef95)))
    }

    pub fn bits(&self) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mut bits = self.0.get();
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    pub fn below(&self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// Both ends are included.
    pub fn between(&self, low: u32, high: u32) -> u32 {
        low + self.below((high - low + 1) as usize) as u32
    }

    pub fn one_in(&self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the words between spaces.
    pub fn word<'a>(&self, words: &'a str) -> &'a str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    pub fn weighted<T: Copy>(&self, choices: &[(usize, T)]) -> T {
        let mut left = self.below(choices.iter().map(|choice| choice.0).sum());
        for &(weight, choice) in choices {
            if left < weight {
                return choice;
            }
            left -= weight;
        }
        unreachable!("the draw is below the sum of the weights")
    }

    /// Mostly small numbers, and those next to a power of two.
    pub fn int(&self) -> i32 {
        match self.below(8) {
            0..3 => self.below(13) as i32 - 2,
            3 => self.pick(&[i32::MIN, i32::MAX, -1, 0, 31, 32, 33, 63, 64, -128, 255, 65535, -32768]),
            4 | 5 => (1i32 << self.below(32)).wrapping_add(self.below(3) as i32 - 1),
            6 => self.below(2000) as i32 - 1000,
            _ => self.bits() as i32,
        }
    }

    pub fn long(&self) -> i64 {
        match self.below(6) {
            0..3 => self.int().into(),
            3 => self.pick(&[i64::MIN, i64::MAX, 0xffff_ffff, 0x8000_0000, -0x8000_0001]),
            4 => (1i64 << self.below(64)).wrapping_add(self.below(3) as i64 - 1),
            _ => self.bits() as i64,
        }
    }
}
