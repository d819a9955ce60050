//! The vector form of a loop. It has no safepoint and no trap, so its vectors never meet the register allocator.

use rung_masm::{Avx, Size, Width};
use smallvec::SmallVec;

/// The number of a vector; once the kernel is finished, of its register.
pub type Slot = u8;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// How many of the loop's trips one turn makes.
    pub lanes: u32,
    /// The element size of each *stream*: an array, from some index on.
    pub streams: Vec<Size>,
    /// Where each scalar input arrives.
    pub scalars: Vec<Slot>,
    pub setup: Vec<Step>,
    pub turn: Vec<Step>,
    pub finish: Vec<Step>,
    /// Its first lane is the result.
    pub result: Option<Slot>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub result: Option<Slot>,
    pub sources: SmallVec<[Slot; 3]>,
    /// The last source, or where a store goes.
    pub element: Option<Element>,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Compute(Avx, Width),
    /// Of so many bytes.
    Store(u32),
    /// The ints 0, 1, 2 and so on.
    NumberLanes(Width),
}

/// The element at this distance from where a stream has got to.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub stream: usize,
    pub distance: i32,
}

impl Kernel {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.setup.iter().chain(&self.turn).chain(&self.finish)
    }
}
