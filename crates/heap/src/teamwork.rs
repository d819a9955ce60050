//! Whether a young collection takes helpers.
//!
//! They pay only if there are free cores and the survivors form a wide graph; along one list, or on a busy machine,
//! they cost. Neither can be known beforehand, so both ways are timed, and the slower is tried again now and then.

use std::time::Duration;

use crate::config::{MIB, cores};

/// A helper takes tens of microseconds to start, and copies this much in about a millisecond.
const BYTES_PER_WORKER: usize = MIB;
const MOST_WORKERS: usize = 16;
const COLLECTIONS_PER_TRIAL: u32 = 12;

#[derive(Debug, Default)]
pub(crate) struct Teamwork {
    last_copied: usize,
    /// Recent seconds per byte, alone and with helpers; 0 until measured.
    cost: [f64; 2],
    large_collections: u32,
}

impl Teamwork {
    pub fn helpers(&self) -> usize {
        match self.last_copied / BYTES_PER_WORKER {
            0 | 1 => 0,
            _ if !self.prefers_helpers() => 0,
            workers => workers.min(cores()).min(MOST_WORKERS) - 1,
        }
    }

    fn prefers_helpers(&self) -> bool {
        let [alone, helped] = self.cost;
        // Helpers use more processor time in all, so they have to win clearly.
        (helped < alone * 0.9) != (self.large_collections % COLLECTIONS_PER_TRIAL == COLLECTIONS_PER_TRIAL - 1)
    }

    pub fn note(&mut self, helpers: usize, copied: usize, pause: Duration) {
        self.last_copied = copied;
        if copied >= BYTES_PER_WORKER {
            let (cost, latest) = (&mut self.cost[usize::from(helpers != 0)], pause.as_secs_f64() / copied as f64);
            *cost = if *cost == 0.0 { latest } else { (*cost + latest) / 2.0 };
            self.large_collections += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 120 collections that take 10 ms alone, how many ask for helpers.
    fn helped_collections(teamwork: &mut Teamwork, helped_millis: u64) -> usize {
        let collect = |_: &u32| {
            let is_helped = teamwork.prefers_helpers();
            teamwork.note(is_helped.into(), 8 * MIB, Duration::from_millis(if is_helped { helped_millis } else { 10 }));
            is_helped
        };
        (0..120).filter(collect).count()
    }

    #[test]
    fn helpers_are_used_while_they_pay() {
        let mut teamwork = Teamwork::default();
        assert!(helped_collections(&mut teamwork, 15) < 15);
        assert!(helped_collections(&mut teamwork, 5) > 85);
        teamwork.note(0, 1000, Duration::ZERO);
        assert_eq!(teamwork.helpers(), 0);
    }
}
