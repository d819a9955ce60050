//! How large the spaces are, and when the old one is collected.
//!
//! While pauses are very short, eden stays small enough for the processor's cache, which halves the cost of
//! allocating. Otherwise it doubles while pauses take more than a share of the time that rises with its size: memory
//! is spent only where it buys speed. It never takes more than half of the free heap, so it shrinks as live data
//! nears the maximum.

use std::time::{Duration, Instant};

use crate::config::MIB;
use crate::scavenge::{AgeTable, Tenuring};

const SMALLEST_EDEN: usize = 4 * MIB;
/// Pauses of up to this many seconds cost less than the cache misses of a larger eden.
const SHORT_PAUSE: f64 = 120e-6;
/// Eden shrinks only after this many collections at one size; a large one, which is collected rarely, after fewer.
const SETTLED_COLLECTIONS: u32 = 16;
const LARGEST_EDEN: usize = 1024 * MIB;
const EDEN_PER_SURVIVOR: usize = 4;
/// At this size of eden, pauses may take 1% of the time before it grows; at twice the size, 2%.
const EDEN_PER_PERCENT: usize = 12 * MIB;
/// An eden larger than this grows only while the other spaces hold more than it does.
const GENEROUS_EDEN: usize = 64 * MIB;
/// About what the system takes to hand out fresh memory. Eden grows only after pauses have cost as much.
const SECONDS_PER_FRESH_MIB: f64 = 0.0005;
/// The old space may grow by this much between full collections, however little lives.
const LEAST_OLD_GROWTH: usize = 32 * MIB;
const OLDEST_AGE: u32 = 4;

#[derive(Debug)]
pub(crate) struct Sizing {
    initial_bytes: usize,
    pub max_bytes: usize,
    wanted_eden: usize,
    /// Eden's capacity until the next collection.
    pub eden_bytes: usize,
    /// A full collection is due when the old space holds more than this.
    pub old_limit: usize,
    tenuring_age: u32,
    /// Decaying sums, in seconds, of recent pauses and of the time that they fell in.
    paused: f64,
    elapsed: f64,
    mean_pause: f64,
    paused_at_this_size: f64,
    collections_at_this_size: u32,
    last_pause_end: Instant,
}

impl Sizing {
    pub fn new(initial_bytes: usize, max_bytes: usize) -> Self {
        let mut sizing = Self {
            initial_bytes,
            max_bytes,
            wanted_eden: 0,
            eden_bytes: 0,
            old_limit: 0,
            tenuring_age: OLDEST_AGE,
            paused: 0.0,
            elapsed: 0.0,
            mean_pause: 0.0,
            paused_at_this_size: 0.0,
            collections_at_this_size: 0,
            last_pause_end: Instant::now(),
        };
        sizing.wanted_eden = sizing.within_limits((initial_bytes / 8 + 1).next_power_of_two() / 2);
        sizing.fit_eden(0);
        sizing.limit_old(0, 0);
        sizing
    }

    fn within_limits(&self, eden_bytes: usize) -> usize {
        eden_bytes.max(SMALLEST_EDEN).min(self.largest_eden())
    }

    pub fn largest_eden(&self) -> usize {
        (self.max_bytes / 3).min(LARGEST_EDEN)
    }

    pub fn largest_survivor(&self) -> usize {
        self.largest_eden() / EDEN_PER_SURVIVOR
    }

    pub fn tenuring(&self) -> Tenuring {
        Tenuring { survivor_bytes: self.eden_bytes / EDEN_PER_SURVIVOR, age: self.tenuring_age }
    }

    pub fn committed_bytes(&self, old_used: usize) -> usize {
        let young = self.eden_bytes + self.tenuring().survivor_bytes;
        (self.old_limit.max(old_used) + young).clamp(self.initial_bytes, self.max_bytes)
    }

    /// Whether a heap that holds this much has room to work in. With less, it would do little but collect, so the
    /// program gets its `OutOfMemoryError`, and the rest of the room to handle it.
    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes <= self.max_bytes - (self.max_bytes / 100).max(MIB / 4)
    }

    /// Whether the old space may grow to `old_bytes` between collections.
    pub fn admits_old(&self, old_bytes: usize, survivor_bytes: usize) -> bool {
        old_bytes <= self.old_limit && self.has_room(old_bytes, survivor_bytes)
    }

    pub fn has_room(&self, old_bytes: usize, survivor_bytes: usize) -> bool {
        old_bytes + survivor_bytes + self.eden_bytes <= self.max_bytes
    }

    /// Sizes the empty eden beside `used` bytes in the other spaces.
    pub fn fit_eden(&mut self, used: usize) {
        self.eden_bytes = self.wanted_eden.min(self.max_bytes.saturating_sub(used) / 2) & !7;
    }

    /// Sets the next full collection after one that found `live` bytes of `before`.
    pub fn limit_old(&mut self, live: usize, before: usize) {
        // While most of the old space survives, the program is building its data, and collecting it is wasted.
        let growth = if live > before / 4 * 3 { live * 2 } else { live };
        let wanted = (live + growth.max(LEAST_OLD_GROWTH).max(self.wanted_eden)).max(self.initial_bytes);
        self.old_limit = wanted.min(live + self.max_bytes.saturating_sub(live) / 4 * 3);
    }

    /// Promotes the older ages next time if the younger ones fill half of the survivor space.
    pub fn note_survivors(&mut self, ages: &AgeTable) {
        let mut room = self.tenuring().survivor_bytes / 2;
        let fitting = ages.iter().map_while(|&bytes| room.checked_sub(bytes).map(|rest| room = rest)).count();
        self.tenuring_age = (fitting as u32 + 1).min(OLDEST_AGE);
    }

    /// Accounts for a pause that allocation caused, that has just ended, and that left `used` bytes.
    pub fn note_pause(&mut self, pause: Duration, used: usize) {
        let now = Instant::now();
        self.adapt(pause, now - self.last_pause_end, used);
        self.last_pause_end = now;
    }

    fn adapt(&mut self, pause: Duration, period: Duration, used: usize) {
        const DECAY: f64 = 0.7;
        self.paused = self.paused * DECAY + pause.as_secs_f64();
        self.elapsed = self.elapsed * DECAY + period.as_secs_f64();
        let eden = self.wanted_eden;
        let allowed = self.elapsed * eden as f64 / EDEN_PER_PERCENT as f64 / 100.0;
        // The latest pause does not count yet: one long pause says little about those to come.
        let has_paid = self.paused_at_this_size >= (eden / MIB) as f64 * SECONDS_PER_FRESH_MIB;
        self.paused_at_this_size += pause.as_secs_f64();
        self.collections_at_this_size = self.collections_at_this_size.saturating_add(1);
        self.mean_pause += (pause.as_secs_f64() - self.mean_pause) * (1.0 - DECAY);
        if self.mean_pause < SHORT_PAUSE / 2.0 || self.paused < allowed / 16.0 {
            // A quiet spell says that the pauses before it were outliers.
            self.paused_at_this_size = 0.0;
            if self.collections_at_this_size >= SETTLED_COLLECTIONS / if eden > GENEROUS_EDEN { 4 } else { 1 } {
                self.resize_eden(eden / 2);
            }
        } else if self.mean_pause > SHORT_PAUSE && self.paused > allowed && has_paid && eden <= GENEROUS_EDEN.max(used)
        {
            self.resize_eden(eden * 2);
        }
    }

    fn resize_eden(&mut self, bytes: usize) {
        let bytes = self.within_limits(bytes);
        if bytes != self.wanted_eden {
            self.paused *= self.wanted_eden as f64 / bytes as f64;
            (self.wanted_eden, self.paused_at_this_size, self.collections_at_this_size) = (bytes, 0.0, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn eden_after(sizing: &mut Sizing, pause_micros: u64, used: usize) -> usize {
        for _ in 0..200 {
            // The program allocates 1 MB in a millisecond.
            let period = Duration::from_millis((sizing.wanted_eden / MIB) as u64);
            sizing.adapt(Duration::from_micros(pause_micros), period, used);
        }
        sizing.wanted_eden
    }

    #[test]
    fn eden_follows_the_cost_of_pauses() {
        let mut sizing = Sizing::new(0, 4096 * MIB);
        assert_eq!(eden_after(&mut sizing, 100, 0), SMALLEST_EDEN);
        assert_eq!(eden_after(&mut sizing, 2000, 0), 64 * MIB);
        assert_eq!(eden_after(&mut sizing, 100_000, 0), 128 * MIB);
        assert_eq!(eden_after(&mut sizing, 100_000, 300 * MIB), 512 * MIB);
        assert_eq!(eden_after(&mut sizing, 1, 0), SMALLEST_EDEN);
    }

    #[test]
    fn a_crowded_survivor_space_promotes_early() {
        let mut sizing = Sizing::new(0, 4096 * MIB);
        let mut ages = AgeTable::default();
        ages[..2].fill(MIB / 8 * 3);
        sizing.note_survivors(&ages);
        assert_eq!(sizing.tenuring().age, 2);
        sizing.note_survivors(&AgeTable::default());
        assert_eq!(sizing.tenuring().age, OLDEST_AGE);
    }
}
