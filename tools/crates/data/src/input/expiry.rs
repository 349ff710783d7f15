//! An option's expiry: what a table writes, and the instant that the calendar makes of it.

use super::bad_row::Cause;
use super::clock::{Clock, Day, epoch_ns, without_midnight};
use super::roots::Settles;
use super::table::{Column, Row};
use super::{BadRow, InputOptions};
use jiff::civil::{Date, Time, Weekday, date};
use jiff::{Timestamp, tz::TimeZone};
use std::sync::Once;
use tickgate_config::time::{CLOSE_NS, DAY_NS, OPEN_NS, new_york, stated_date};
use tickgate_config::{calendar, notify};

/// Until then, monthly options were dated the Saturday after their third Friday.
const SATURDAYS_END: Date = date(2015, 2, 1);

/// Reads expiries, and gives a date its time of day.
pub struct ExpiryClock {
    times: Clock,
    dates: Clock,
    new_york: TimeZone,
    given_zone: Option<TimeZone>,
    given_clock_ns: Option<i64>,
    is_new_yorks: bool,
    /// The latest answer of [`Self::listed_ns`], which the next row mostly shares.
    latest: Option<((Date, Settles), i64)>,
}

/// Where a row shows its option to be listed.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Us(Settles),
    India,
    Untold,
}

#[derive(Clone, Copy)]
pub enum WrittenExpiry {
    Time(i64),
    Date(Date),
    /// The first instant of a date, which is how many programs store the date itself.
    Midnight(Date, i64),
}

impl ExpiryClock {
    pub fn new(options: &InputOptions) -> Self {
        static NOTE_ON_ZONE: Once = Once::new();
        if options.expires_at_ns.is_some() && options.tz.is_none() {
            NOTE_ON_ZONE.call_once(|| notify!(Note, "without --tz, --expires-at is in UTC"));
        }
        // A zone has many names, so a winter's and a summer's offset tell it.
        let offsets = |zone: &TimeZone| {
            [1_736_000_000, 1_752_000_000]
                .map(|second| zone.to_offset(Timestamp::constant(second, 0)))
        };
        Self {
            is_new_yorks: options.tz.as_ref().is_none_or(|it| offsets(it) == offsets(&new_york())),
            times: Clock::new(options),
            dates: Clock::new(&InputOptions { tz: Some(new_york()), ..options.clone() }),
            new_york: new_york(),
            given_zone: options.tz.clone(),
            given_clock_ns: options.expires_at_ns,
            latest: None,
        }
    }

    /// Whether no flag points to a market elsewhere.
    pub(super) fn is_new_yorks(&self) -> bool {
        self.is_new_yorks
    }

    /// A time, or the end of a date's trading.
    pub fn time_ns(&mut self, text: &str) -> Result<i64, Cause> {
        match self.read(text)? {
            WrittenExpiry::Date(date) => self.close_ns(date),
            WrittenExpiry::Time(time_ns) | WrittenExpiry::Midnight(_, time_ns) => Ok(time_ns),
        }
    }

    pub(super) fn read(&mut self, text: &str) -> Result<WrittenExpiry, Cause> {
        let text = without_midnight(text);
        if !text.contains(':') && epoch_ns(text).is_none() && text.parse::<Timestamp>().is_err() {
            return Ok(WrittenExpiry::Date(self.dates.day(text, None)?.date()));
        }
        let time_ns = self.times.time_ns(text, None)?;
        let Some(colon) = text.find(':') else {
            return Ok(match time_ns % DAY_NS {
                0 => WrittenExpiry::Midnight(stated_date(time_ns), time_ns),
                _ => self.of_utc_instant(time_ns),
            });
        };
        let offset = text[colon..].trim_start_matches(|c: char| matches!(c, '0'..='9' | ':' | '.'));
        let local = &text[..text.len() - offset.len()];
        Ok(match without_midnight(local) {
            day if day.len() < local.len() => {
                WrittenExpiry::Midnight(self.dates.day(day, None)?.date(), time_ns)
            }
            _ if ["Z", "+00:00"].contains(&offset) => self.of_utc_instant(time_ns),
            _ => WrittenExpiry::Time(time_ns),
        })
    }

    /// Parquet, Arrow and epoch numbers hold a local midnight as an instant in UTC.
    fn of_utc_instant(&self, time_ns: i64) -> WrittenExpiry {
        let time = Timestamp::from_nanosecond(time_ns.into()).expect("any i64 is in range");
        match self.given_zone.as_ref().unwrap_or(&self.new_york).to_datetime(time) {
            local if local.time() == Time::MIN => WrittenExpiry::Midnight(local.date(), time_ns),
            _ => WrittenExpiry::Time(time_ns),
        }
    }

    /// The expiry in a cell that has no OCC symbol beside it.
    pub(super) fn of_cell(
        &mut self,
        row: Row,
        cell: Column,
        listing: Listing,
    ) -> Result<i64, BadRow> {
        match row.parse(cell, |text| self.read(text))? {
            WrittenExpiry::Time(time_ns) => Ok(time_ns),
            WrittenExpiry::Midnight(_, time_ns) if self.given_clock_ns.is_none() => {
                let cause = "is the midnight that starts its day, so the option loses that day: \
                             write the date alone, or give --expires-at";
                row.doubt(cell, cause);
                Ok(time_ns)
            }
            WrittenExpiry::Date(date) | WrittenExpiry::Midnight(date, _) => {
                self.of_date(row, cell, date, listing)
            }
        }
    }

    /// When an option of `date` expires.
    pub(super) fn of_date(
        &mut self,
        row: Row,
        cell: Column,
        date: Date,
        listing: Listing,
    ) -> Result<i64, BadRow> {
        let is_old_monthly = date < SATURDAYS_END
            && date.weekday() == Weekday::Saturday
            && (16..=22).contains(&date.day());
        let listed = match listing {
            Listing::Us(settles) => Some(settles),
            Listing::India => None,
            Listing::Untold => is_old_monthly.then_some(Settles::Close),
        };
        let time_ns = row.parse(cell, |_| match listed {
            Some(settles) => self.listed_ns(date, settles),
            None => self.close_ns(date),
        })?;
        if listed.is_some() || self.given_clock_ns.is_some() {
            return Ok(time_ns);
        }
        if !self.is_new_yorks() {
            let cause = "is taken to expire at New York's close, whatever --tz says: \
                         give --expires-at HH:MM, on the clock of --tz";
            row.doubt(cell, cause);
        } else if calendar::close_clock_ns(date).is_none() {
            let cause = "is taken to expire at 16:00 on a day when New York's exchanges are shut: \
                         write the last day of trading, or give --expires-at";
            row.doubt(cell, cause);
        } else if listing == Listing::India {
            let cause = "is taken to expire at New York's close, though CE and PE are India's: \
                         give --tz Asia/Kolkata --expires-at 15:30";
            row.doubt(cell, cause);
        }
        Ok(time_ns)
    }

    /// An option listed in the US expires on the last trading day up to its date.
    pub(super) fn listed_ns(&mut self, date: Date, settles: Settles) -> Result<i64, Cause> {
        if let Some((_, time_ns)) = self.latest.filter(|(key, _)| *key == (date, settles)) {
            return Ok(time_ns);
        }
        let day = calendar::last_trading_day(date);
        let time_ns = match settles {
            Settles::Open => Day::new(day, self.new_york.clone()).at(OPEN_NS)?,
            Settles::Close => self.close_ns(day)?,
        };
        self.latest = Some(((date, settles), time_ns));
        Ok(time_ns)
    }

    fn close_ns(&self, date: Date) -> Result<i64, Cause> {
        let (zone, clock_ns) = match self.given_clock_ns {
            Some(clock_ns) => (self.given_zone.clone().unwrap_or(TimeZone::UTC), clock_ns),
            None => (self.new_york.clone(), calendar::close_clock_ns(date).unwrap_or(CLOSE_NS)),
        };
        Day::new(date, zone).at(clock_ns)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tickgate_config::time::SECOND_NS;

    const OPEN_NS: i64 = 1_438_781_400 * SECOND_NS;

    #[test]
    fn an_expiry_date_is_the_new_york_close() {
        let mut clock = ExpiryClock::new(&InputOptions::default());
        assert_eq!(clock.time_ns("2015-08-05"), Ok(OPEN_NS + 23_400 * SECOND_NS));
        assert_eq!(clock.time_ns("20151218"), Ok(1_450_472_400 * SECOND_NS));
        assert_eq!(clock.time_ns("2015-08-05 13:30"), Ok(OPEN_NS));
    }
}
