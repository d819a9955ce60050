//! What happened when, in a fixed number of intervals that widen as the run goes on.

use serde::Serialize;

const MOST_INTERVALS: u64 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Interval {
    pub tier1: u64,
    pub tier2: u64,
    pub deopts: u64,
    pub collections: u64,
    pub pause_us: u64,
    /// These three are the largest that a collection saw, in bytes.
    pub used_before: u64,
    pub used_after: u64,
    pub capacity: u64,
}

impl Interval {
    fn add(&mut self, other: Self) {
        self.tier1 += other.tier1;
        self.tier2 += other.tier2;
        self.deopts += other.deopts;
        self.collections += other.collections;
        self.pause_us = self.pause_us.saturating_add(other.pause_us);
        self.used_before = self.used_before.max(other.used_before);
        self.used_after = self.used_after.max(other.used_after);
        self.capacity = self.capacity.max(other.capacity);
    }
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    pub interval_us: u64,
    pub intervals: Vec<Interval>,
    pub total: Interval,
    pub end_us: u64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { interval_us: 1000, intervals: Vec::new(), total: Interval::default(), end_us: 0 }
    }
}

impl Timeline {
    pub fn add(&mut self, time_us: u64, events: Interval) {
        while time_us / self.interval_us >= MOST_INTERVALS {
            let join = |pair: &[Interval]| {
                let mut sum = Interval::default();
                pair.iter().for_each(|&half| sum.add(half));
                sum
            };
            self.intervals = self.intervals.chunks(2).map(join).collect();
            self.interval_us *= 2;
        }
        let index = (time_us / self.interval_us) as usize;
        self.intervals.resize(self.intervals.len().max(index + 1), Interval::default());
        self.intervals[index].add(events);
        self.total.add(events);
        self.end_us = self.end_us.max(time_us);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_any_length_fits_and_loses_no_event() {
        let mut timeline = Timeline::default();
        for time_us in (0..10_000).map(|step| step * 977).chain([u64::MAX]) {
            timeline.add(time_us, Interval { deopts: 1, ..Interval::default() });
        }
        assert!(timeline.intervals.len() as u64 <= MOST_INTERVALS);
        assert_eq!((timeline.intervals[0].deopts, timeline.total.deopts), (10_000, 10_001));
    }
}
