//! When a market was open: on each of New York's dates, from its first tuple to its last.

use jiff::Timestamp;
use std::ops::Range;
use tickgate_config::time::new_york;

#[derive(Default)]
pub struct Hours {
    /// In seconds since 1970.
    days: Vec<Range<i64>>,
    /// The one that ends the latest day.
    midnight_s: i64,
}

impl Hours {
    /// Times come in order.
    #[inline]
    pub fn add(&mut self, time_s: i64) {
        match self.days.last_mut() {
            Some(day) if time_s < self.midnight_s => day.end = time_s + 1,
            _ => self.open(time_s),
        }
    }

    fn open(&mut self, time_s: i64) {
        let time = Timestamp::from_second(time_s).and_then(|time| {
            new_york().to_timestamp(new_york().to_datetime(time).date().tomorrow()?.into())
        });
        self.midnight_s = time.expect("any i64 of nanoseconds is in range").as_second();
        self.days.push(time_s..time_s + 1);
    }

    pub fn dates(&self) -> usize {
        self.days.len()
    }

    /// `span_s` without its closed ends, and the seconds of it that were open.
    pub fn within(&self, span_s: &Range<i64>) -> (Range<i64>, i64) {
        let cut = |day: &Range<i64>| day.start.max(span_s.start)..day.end.min(span_s.end);
        let open: Vec<_> = self.days.iter().map(cut).filter(|it| !it.is_empty()).collect();
        let ends = open.first().zip(open.last());
        let seconds = open.iter().map(|it| it.end - it.start).sum();
        (ends.map_or(span_s.start..span_s.start, |(first, last)| first.start..last.end), seconds)
    }
}
