//! Cuts a span of time into a screenful of periods, which start at round times in New York.

use jiff::{Timestamp, tz::TimeZone};
use std::collections::BTreeMap;
use std::ops::Range;
use tickgate_config::time::new_york;

const MAX_PERIODS: i64 = 24;
const HOUR_S: i64 = 3600;
const PERIODS_S: [i64; 8] = [1, 10, 60, 300, 900, 1800, HOUR_S, 6 * HOUR_S];
const DAY_S: i64 = 24 * HOUR_S;

pub struct Periods<T> {
    span_s: Range<i64>,
    period_s: i64,
    zone: TimeZone,
    /// That of the last call, which saves asking the zone for each tuple.
    latest_s: Range<i64>,
    /// Those that are in use, by their start and end.
    values: BTreeMap<(i64, i64), T>,
}

impl<T: Default> Periods<T> {
    pub fn over(span_s: Range<i64>) -> Self {
        let least_s = (span_s.end - span_s.start) / MAX_PERIODS;
        let period_s = PERIODS_S.into_iter().find(|&period_s| period_s > least_s);
        let period_s = period_s.unwrap_or((least_s / DAY_S + 1) * DAY_S);
        // UTC has the same round times up to an hour, and none of them twice in one night.
        let zone = if period_s > HOUR_S { new_york() } else { TimeZone::UTC };
        Self { span_s, period_s, zone, latest_s: 0..0, values: BTreeMap::new() }
    }

    #[inline]
    pub fn at(&mut self, time_s: i64) -> &mut T {
        if !self.latest_s.contains(&time_s) {
            self.latest_s = self.around(time_s);
        }
        self.values.entry((self.latest_s.start, self.latest_s.end)).or_default()
    }

    /// The one in which the clocks change is an hour longer or shorter.
    fn around(&self, time_s: i64) -> Range<i64> {
        let offset_s = |time_s| {
            let time = Timestamp::from_second(time_s).expect("any i64 of ns is well in range");
            i64::from(self.zone.to_offset(time).seconds())
        };
        let instant_s = |wall_s| wall_s - offset_s(wall_s - offset_s(wall_s));
        let start_s = (time_s + offset_s(time_s)).div_euclid(self.period_s) * self.period_s;
        instant_s(start_s)..instant_s(start_s + self.period_s)
    }

    /// Each period that is in use, cut to the span.
    pub fn iter(&self) -> impl Iterator<Item = (Range<i64>, &T)> {
        self.values.iter().map(|(&(start_s, end_s), value)| {
            (start_s.max(self.span_s.start)..end_s.min(self.span_s.end), value)
        })
    }
}
