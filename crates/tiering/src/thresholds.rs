//! How hot a method must be for each step.

use std::time::Duration;

use crate::counters::Counts;

/// Tier 2 code for one method is thrown away this often before its compiles stop making guesses.
pub const GUESSING_COMPILES: u32 = 16;
/// A receiver may trap this often in revised code before samples are no longer taken to show every class.
pub const TRAPS_AFTER_SAMPLES: u32 = 3;
/// With this many methods waiting for each compiler thread, the thresholds of tier 2 double.
const QUEUE_LENGTH_THAT_DOUBLES: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Until the method gets a profile or, where tier 1 is the last, its code.
    pub cold: Counts,
    /// From then until tier 1.
    pub warm: Counts,
    /// Between two looks at a method in tier 1.
    pub interval: Counts,
    /// For tier 2: this many calls, or `busy.calls` calls and `busy.loops` back edges.
    calls: u64,
    busy: Counts,
    /// Back edges for on-stack replacement.
    osr: u64,
    /// Calls and back edges together, before the profile may justify a trap.
    pub mature: u64,
    /// Between two bursts of receiver samples.
    pub tick: Duration,
    /// How many bursts one tick asks for, in a row.
    pub bursts: u32,
    /// A probe that is reached later than this is too cold to matter.
    pub burst_time: Duration,
    /// To be compiled again, code needs one sample that contradicts it for each so many of its bytes.
    pub code_bytes_for_a_sample: u32,
}

impl Thresholds {
    pub const USUAL: Self = Self {
        cold: Counts::new(40, 400),
        warm: Counts::new(60, 1000),
        interval: Counts::new(1000, 4000),
        calls: 5000,
        busy: Counts::new(100, 30_000),
        osr: 60_000,
        mature: 400,
        tick: Duration::from_millis(4),
        bursts: 1,
        burst_time: Duration::from_micros(150),
        code_bytes_for_a_sample: 16,
    };

    pub const STRESS: Self = Self {
        cold: Counts::new(0, 0),
        warm: Counts::new(2, 10),
        interval: Counts::new(15, 100),
        calls: 60,
        busy: Counts::new(10, 400),
        osr: 500,
        mature: 40,
        tick: Duration::from_micros(100),
        bursts: 8,
        burst_time: Duration::from_millis(10),
        code_bytes_for_a_sample: u32::MAX,
    };

    /// A long queue makes tier 2 choosier, and so does a method whose code keeps being thrown away.
    pub fn scale(queued_per_thread: usize, recompiles: u32) -> u64 {
        let back_off = recompiles.saturating_sub(GUESSING_COMPILES).min(20);
        (1 + queued_per_thread as u64 / QUEUE_LENGTH_THAT_DOUBLES) << back_off
    }

    /// The calls, or else the back edges, that take a method out of tier 0 or 1 when no queue raises the bar.
    pub fn to_leave(self, tier: u8, profiles: bool) -> Counts {
        match tier {
            0 if profiles => Counts::new(self.cold.calls + self.warm.calls, self.cold.loops + self.warm.loops),
            0 => self.cold,
            _ => Counts::new(self.calls, self.osr),
        }
    }

    pub fn is_hot(&self, counts: Counts, scale: u64) -> bool {
        counts.calls >= self.calls * scale
            || (counts.calls >= self.busy.calls && counts.loops >= self.busy.loops * scale)
    }

    pub fn has_hot_loop(&self, counts: Counts, scale: u64) -> bool {
        counts.loops >= self.osr * scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_queue_and_endless_recompiles_raise_the_bar() {
        let counts = Counts::new(6000, 0);
        assert!(Thresholds::USUAL.is_hot(counts, Thresholds::scale(0, GUESSING_COMPILES)));
        assert!(!Thresholds::USUAL.is_hot(counts, Thresholds::scale(8, 0)));
        assert!(!Thresholds::USUAL.is_hot(counts, Thresholds::scale(0, GUESSING_COMPILES + 1)));
    }

    #[test]
    fn one_long_loop_is_replaced_on_the_stack_but_does_not_make_its_method_hot() {
        let counts = Counts::new(1, 1_000_000);
        assert!(Thresholds::USUAL.has_hot_loop(counts, 1));
        assert!(!Thresholds::USUAL.is_hot(counts, 1));
    }
}
