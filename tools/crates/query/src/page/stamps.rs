//! What an output's `ts` stands for: a moment, or a whole day.

use crate::{Operator, Query};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use tickgate_config::duration::Duration;
use tickgate_config::time::DAY_NS;
use tickgate_core::query::{Grouping, Schedule};
use tickgate_report::page::{self, Axis, Zone};

pub struct Stamps {
    /// From a row to the next that can follow it. Zero if that can come at any time.
    pub step_ns: i64,
    pub zone: Zone,
    /// For rows of whole days: the zone whose dates they are, and the time at which they start.
    days: Option<(TimeZone, i64)>,
}

impl Stamps {
    /// Those of the rows of the node at `index`.
    pub fn new(query: &Query, index: usize) -> Self {
        let timed =
            query.chain(index).map(|at| &query.nodes[at]).find(|it| it.period_ns().is_some());
        let is_daily = timed.is_some_and(|node| match (&node.operator, node.schedule) {
            (Operator::Group { grouping: Grouping::Interval(ns), .. }, Schedule::Data) => {
                ns % DAY_NS == 0
            }
            _ => false,
        });
        let start = query.origin_ns.map_or((TimeZone::UTC, 0), |ns| (query.time_zone.clone(), ns));
        let step_ns = timed.and_then(|node| node.period_ns()).unwrap_or(0);
        Self { step_ns, zone: Zone(query.time_zone.clone()), days: is_daily.then_some(start) }
    }

    fn date(&self, time_ns: i64) -> Option<Date> {
        let time = Timestamp::from_nanosecond(time_ns.into()).expect("any i64 is in range");
        self.days.as_ref().map(|(zone, _)| zone.to_datetime(time).date())
    }

    pub fn axis(&self) -> Axis {
        if self.days.is_some() { Axis::dates() } else { Axis::clock_in(self.zone.clone()) }
    }

    /// Its place on [`Self::axis`].
    pub fn x(&self, time_ns: i64) -> i64 {
        self.date(time_ns).map_or(time_ns, page::day_number)
    }

    /// That of the step after it.
    pub fn next_x(&self, time_ns: i64) -> i64 {
        let step = if self.days.is_some() { self.step_ns / DAY_NS } else { self.step_ns };
        self.x(time_ns).saturating_add(step)
    }

    pub fn heading(&self) -> String {
        if self.days.is_some() { "date".to_owned() } else { format!("ts, {}", self.zone) }
    }

    pub fn cell(&self, time_ns: i64) -> String {
        self.date(time_ns).map_or_else(|| self.zone.time(time_ns), |date| date.to_string())
    }

    /// What a date stands for, if rows have dates.
    pub fn meaning(&self) -> Option<String> {
        let (zone, start_ns) = self.days.as_ref()?;
        let (length, minutes) = (Duration { ns: self.step_ns }, start_ns / 60_000_000_000);
        let (hour, minute, zone) = (minutes / 60, minutes % 60, zone.iana_name().unwrap_or("UTC"));
        Some(format!("Each row covers {length} from {hour:02}:{minute:02} {zone} on its date."))
    }
}
