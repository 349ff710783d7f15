//! An axis of one zone's time, with the nights cut out.

use super::Zone;
use super::dates::{from_to, round_dates};
use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, ToSpan};
use tickgate_config::time::SECOND_NS;

const HOUR_S: f64 = 3600.0;
const SECOND: f64 = SECOND_NS as f64;
/// So long a time without a point is cut out.
pub const NIGHT_S: i64 = 3 * 3600;
const NIGHT_NS: f64 = NIGHT_S as f64 * SECOND;
/// With more, the cuts would crowd out the data.
const MAX_STRETCHES: usize = 32;
/// A cut's least width, as a share of the time that is shown.
const CUT_SHARE: f64 = 0.01;
/// A date with less than this share of the longest one's room is a sliver.
const SLIVER: f64 = 0.3;
const STEPS_S: [f64; 23] = [
    0.001,
    0.002,
    0.005,
    0.01,
    0.02,
    0.05,
    0.1,
    0.2,
    0.5,
    1.0,
    2.0,
    5.0,
    15.0,
    30.0,
    60.0,
    120.0,
    300.0,
    900.0,
    1800.0,
    HOUR_S,
    2.0 * HOUR_S,
    3.0 * HOUR_S,
    6.0 * HOUR_S,
];

/// A time that is shown without a cut.
struct Stretch {
    from_ns: f64,
    to_ns: f64,
    /// Where it starts on the axis.
    place: f64,
}

pub struct Clock {
    stretches: Vec<Stretch>,
    zone: Zone,
}

impl Clock {
    /// `times_ns` are sorted, and there is at least one.
    pub fn new(times_ns: &[f64], zone: Zone) -> Self {
        let mut runs: Vec<&[f64]> = times_ns.chunk_by(|a, b| b - a < NIGHT_NS).collect();
        // Among sparse points, such as daily ones, the gaps are the picture.
        if runs.len() > MAX_STRETCHES.min(times_ns.len() / 4) {
            runs = vec![times_ns];
        }
        let ends = |run: &&[f64]| (run[0], run[run.len() - 1]);
        let shown_ns = runs.iter().map(ends).map(|(from, to)| to - from).sum::<f64>().max(SECOND);
        // A cut that is narrower than a step would squeeze the bars on its two sides together.
        let steps_ns = times_ns.windows(2).map(|pair| pair[1] - pair[0]);
        let step_ns = steps_ns.filter(|ns| 0.0 < *ns && *ns < NIGHT_NS).reduce(f64::min);
        let cut_ns = step_ns.unwrap_or(0.0).max(CUT_SHARE * shown_ns);
        let mut next_place = 0.0;
        let stretch = |(from_ns, to_ns)| {
            let place = next_place;
            next_place += to_ns - from_ns + cut_ns;
            Stretch { from_ns, to_ns, place }
        };
        Self { stretches: runs.iter().map(ends).map(stretch).collect(), zone }
    }

    /// How many cuts come before `time_ns`.
    pub fn stretch_of(&self, time_ns: f64) -> usize {
        self.stretches[1..].partition_point(|stretch| stretch.from_ns <= time_ns)
    }

    pub fn place(&self, time_ns: f64) -> f64 {
        let stretch = &self.stretches[self.stretch_of(time_ns)];
        stretch.place + (time_ns - stretch.from_ns)
    }

    pub fn length(&self) -> f64 {
        self.place(self.end_ns())
    }

    pub fn label(&self) -> String {
        let [first, last] = self.dates();
        format!("{}, {}", self.zone, from_to(first, last))
    }

    /// The times from `first_ns` to `last_ns`, with the date if the axis has several.
    pub fn show(&self, first_ns: f64, last_ns: f64) -> String {
        let [first, last] = [first_ns, last_ns].map(|ns| self.local(ns));
        let time = if last_ns - first_ns < 5.0 * SECOND { "%T%.f" } else { "%T" };
        let dated = |is_dated| if is_dated { format!("%b %-d {time}") } else { time.to_owned() };
        let start = first.strftime(&dated(self.has_several_dates())).to_string();
        match first == last {
            true => start,
            false => format!("{start} to {}", last.strftime(&dated(first.date() != last.date()))),
        }
    }

    /// At most about `room` times and their labels: where each date begins, and round times.
    pub fn ticks(&self, room: usize) -> Vec<(f64, String)> {
        if self.length() < STEPS_S[1] * SECOND {
            return vec![(self.end_ns(), self.show(self.end_ns(), self.end_ns()))];
        }
        let spacing = self.length() / room as f64;
        let step_s = STEPS_S.into_iter().find(|step_s| step_s * SECOND >= spacing);
        let [first, last] = self.dates();
        if step_s.is_none() && self.stretches.len() == 1 {
            let dates = round_dates(first, last, room).into_iter();
            return dates.map(|(date, label)| (self.midnight_ns(date), label)).collect();
        }
        let mut ticks: Vec<(f64, String)> = Vec::new();
        let mut offer = |time_ns: f64, format: &str| {
            let is_apart =
                |taken_ns| (self.place(taken_ns) - self.place(time_ns)).abs() >= 0.7 * spacing;
            let is_taken = ticks.iter().all(|tick| is_apart(tick.0));
            ticks.extend(
                is_taken.then(|| (time_ns, self.local(time_ns).strftime(format).to_string())),
            );
            is_taken
        };
        // A time under a date that has no label would be read as another day's.
        let mut named = self.day_starts_by_claim_ns();
        named.retain(|start_ns| first == last || offer(*start_ns, "%b %-d"));
        let named = Vec::from_iter(named.into_iter().map(|start_ns| self.local(start_ns).date()));
        if let Some(step_s) = step_s {
            let format = match step_s {
                ..1.0 => "%T%.3f",
                ..60.0 => "%T",
                _ => "%R",
            };
            for time_ns in self.round_times_ns(step_s * SECOND, room) {
                let _ = named.contains(&self.local(time_ns).date()) && offer(time_ns, format);
            }
        }
        ticks
    }

    /// The first time that is shown of each date. A sliver of a day comes after the others, lest
    /// its label take their room and be read as theirs.
    fn day_starts_by_claim_ns(&self) -> Vec<f64> {
        let mut starts_ns = Vec::from_iter(self.stretches.iter().flat_map(|it| {
            let midnights_ns =
                self.local(it.from_ns).date().series(1.day()).map(|date| self.midnight_ns(date));
            midnights_ns.take_while(|ns| *ns <= it.to_ns).map(|ns| ns.max(it.from_ns))
        }));
        starts_ns.dedup_by_key(|start_ns| self.local(*start_ns).date());
        let ends_ns = starts_ns.iter().skip(1).copied().chain([self.end_ns()]);
        let with_length =
            |(&start_ns, end_ns)| (start_ns, self.place(end_ns) - self.place(start_ns));
        let mut days = Vec::from_iter(starts_ns.iter().zip(ends_ns).map(with_length));
        let longest = days.iter().map(|day| day.1).fold(0.0, f64::max);
        days.sort_by_key(|(_, length)| *length < SLIVER * longest);
        days.into_iter().map(|(start_ns, _)| start_ns).collect()
    }

    /// The multiples of `step_ns` on the zone's clock, and at most about `most` in each stretch.
    fn round_times_ns(&self, step_ns: f64, most: usize) -> impl Iterator<Item = f64> {
        let offset_ns = |ns| f64::from(self.zone.0.to_offset(instant(ns)).seconds()) * SECOND;
        self.stretches.iter().flat_map(move |&Stretch { from_ns, to_ns, .. }| {
            let first = ((from_ns + offset_ns(from_ns)) / step_ns).ceil();
            (0..=most)
                .map(move |step| (first + step as f64) * step_ns)
                .map(move |wall_ns| wall_ns - offset_ns(wall_ns - offset_ns(wall_ns)))
                .filter(move |time_ns| (from_ns..=to_ns).contains(time_ns))
        })
    }

    fn local(&self, time_ns: f64) -> DateTime {
        self.zone.0.to_datetime(instant(time_ns))
    }

    fn midnight_ns(&self, date: Date) -> f64 {
        let midnight = self.zone.0.to_timestamp(date.into()).expect("it is the date of an i64");
        midnight.as_nanosecond() as f64
    }

    pub fn has_several_dates(&self) -> bool {
        let [first, last] = self.dates();
        first != last
    }

    fn dates(&self) -> [Date; 2] {
        [self.stretches[0].from_ns, self.end_ns()].map(|ns| self.local(ns).date())
    }

    fn end_ns(&self) -> f64 {
        self.stretches[self.stretches.len() - 1].to_ns
    }
}

/// To the microsecond, since a float holds today's time only to a quarter of one.
fn instant(time_ns: f64) -> Timestamp {
    let time = Timestamp::from_microsecond((time_ns as i64).saturating_add(500).div_euclid(1000));
    time.expect("any i64 of nanoseconds is in range")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(open: &str) -> impl Iterator<Item = f64> {
        let open_ns = open.parse::<Timestamp>().unwrap().as_nanosecond() as f64;
        (0..=390).map(move |minute| open_ns + f64::from(minute) * 60.0 * SECOND)
    }

    #[test]
    fn a_weekend_takes_no_room_and_the_clocks_change_in_it() {
        let times: Vec<f64> =
            session("2025-03-07T14:30Z").chain(session("2025-03-10T13:30Z")).collect();
        let clock = Clock::new(&times, Zone::default());
        assert!(clock.length() < 13.2 * HOUR_S * SECOND);
        assert_eq!(clock.label(), "New York time, 2025-03-07 to 2025-03-10");
        assert_eq!(labels(&clock, 8), "Mar 7, 12:00, 14:00, Mar 10, 12:00, 14:00, 16:00");
    }

    #[test]
    fn a_date_is_labelled_once_and_where_it_begins() {
        let hour = |start| session(start).take(61);
        let starts = ["2013-10-07T14:00Z", "2013-10-08T13:00Z", "2013-10-08T19:00Z"];
        let clock = Clock::new(&Vec::from_iter(starts.into_iter().flat_map(hour)), Zone::default());
        assert_eq!(labels(&clock, 4), "Oct 7, Oct 8, 10:00, 16:00");

        let starts = ["2013-10-07T15:00Z", "2013-10-08T14:00Z", "2013-10-11T19:00Z"];
        let sparse =
            Clock::new(&starts.map(|start| session(start).next().unwrap()), Zone::default());
        let (time_ns, label) = sparse.ticks(5).swap_remove(1);
        assert_eq!(
            (sparse.local(time_ns).to_string(), label),
            ("2013-10-08T00:00:00".into(), "Oct 8".into())
        );
    }

    #[test]
    fn a_cut_is_as_wide_as_a_step() {
        let hourly = |open| session(open).step_by(60);
        let times = Vec::from_iter(hourly("2025-03-06T14:30Z").chain(hourly("2025-03-07T14:30Z")));
        let clock = Clock::new(&times, Zone::default());
        assert_eq!(((clock.place(times[7]) - clock.place(times[6])) / SECOND).round(), HOUR_S);
    }

    #[test]
    fn a_sliver_of_a_day_takes_no_label_from_a_whole_one() {
        let times = Vec::from_iter(session("2024-11-05T04:30Z"));
        assert_eq!(labels(&Clock::new(&times, Zone::default()), 4), "Nov 5, 02:00, 04:00, 06:00");
    }

    fn labels(clock: &Clock, room: usize) -> String {
        let mut ticks = clock.ticks(room);
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        Vec::from_iter(ticks.into_iter().map(|tick| tick.1)).join(", ")
    }
}
