//! The heap over time, in a number of rows that does not grow with the run.

use std::time::Duration;

use rung_events::{Gc, GcKind, HeapSpan};

const MOST_SPANS: usize = 16;

/// The collections that end in one stretch of time share a span. Stretches double when there are too many.
pub(super) struct History {
    spans: Vec<HeapSpan>,
    stretch: Duration,
}

impl Default for History {
    fn default() -> Self {
        Self { spans: Vec::new(), stretch: Duration::from_millis(1) }
    }
}

impl History {
    pub fn add(&mut self, collection: &Gc, end: Duration) {
        let Gc { kind, pause, used_before: most_used, used_after, .. } = *collection;
        let (young, full) = ((kind == GcKind::Young).into(), (kind == GcKind::Full).into());
        self.spans.push(HeapSpan { end, young, full, pause, most_used, used_after });
        self.merge();
        while self.spans.len() > MOST_SPANS {
            self.stretch *= 2;
            self.merge();
        }
    }

    fn merge(&mut self) {
        let stretch_of = |span: &HeapSpan| span.end.as_nanos() / self.stretch.as_nanos();
        self.spans.dedup_by(|later, earlier| {
            let is_merged = stretch_of(later) == stretch_of(earlier);
            if is_merged {
                *earlier = HeapSpan {
                    young: earlier.young + later.young,
                    full: earlier.full + later.full,
                    pause: earlier.pause + later.pause,
                    most_used: earlier.most_used.max(later.most_used),
                    ..*later
                };
            }
            is_merged
        });
    }

    pub fn spans(&self) -> &[HeapSpan] {
        &self.spans
    }
}

#[cfg(test)]
mod tests {
    use rung_events::GcCause;

    use super::*;

    #[test]
    fn a_long_run_keeps_its_totals_its_peak_and_its_end_in_few_rows() {
        let mut history = History::default();
        for number in 0..10_000 {
            let kind = if number % 10 == 0 { GcKind::Full } else { GcKind::Young };
            let (used_before, pause) = (if number == 777 { 1 << 30 } else { 1 << 20 }, Duration::from_micros(5));
            let gc = Gc { kind, cause: GcCause::Allocation, used_before, used_after: number, capacity: 0, pause };
            history.add(&gc, Duration::from_millis(3 * number));
        }
        let spans = history.spans();
        assert!((MOST_SPANS / 2..=MOST_SPANS).contains(&spans.len()), "{spans:?}");
        assert_eq!(spans.iter().fold((0, 0), |sum, span| (sum.0 + span.young, sum.1 + span.full)), (9000, 1000));
        assert_eq!(spans.iter().map(|span| span.pause).sum::<Duration>(), Duration::from_millis(50));
        assert_eq!(spans.iter().filter(|span| span.most_used == 1 << 30).count(), 1);
        assert_eq!(spans.last().unwrap().used_after, 9999);
    }
}
