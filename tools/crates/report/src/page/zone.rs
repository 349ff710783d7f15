//! The time zone of a page's charts and tables: New York's, unless its user has chosen another.

use jiff::{Timestamp, tz::TimeZone};
use std::fmt;
use tickgate_config::time::new_york;

/// How the default [`Zone`] is shown.
pub const ZONE: &str = "New York time";

/// It is shown as `Tokyo time`, or as `UTC`.
#[derive(Clone)]
pub struct Zone(pub TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(new_york())
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0.iana_name().unwrap_or("local");
        match name.rsplit_once('/') {
            // Etc/GMT+5 is five hours behind, so it must not be read as an offset.
            None | Some(("Etc", _)) => f.write_str(name),
            Some((_, place)) => write!(f, "{} time", place.replace('_', " ")),
        }
    }
}

impl Zone {
    /// To the nanosecond, without trailing zeros: `2013-10-07 09:30:00.25`. In the hour that comes
    /// twice when the clocks go back, its offset follows.
    pub fn time(&self, time_ns: i64) -> String {
        let (time, shown) = (instant(time_ns), self.time_as(time_ns, "%F %T%.f"));
        match self.0.to_ambiguous_timestamp(self.0.to_datetime(time)).is_ambiguous() {
            true => format!("{shown} UTC{}", self.0.to_offset(time)),
            false => shown,
        }
    }

    /// In a `format` as for `strftime`.
    pub fn time_as(&self, time_ns: i64, format: &str) -> String {
        self.0.to_datetime(instant(time_ns)).strftime(format).to_string()
    }
}

fn instant(time_ns: i64) -> Timestamp {
    Timestamp::from_nanosecond(time_ns.into()).expect("any i64 is in range")
}

/// [`Zone::time`] in New York.
pub fn time(time_ns: i64) -> String {
    Zone::default().time(time_ns)
}

/// [`Zone::time_as`] in New York.
pub fn time_as(time_ns: i64, format: &str) -> String {
    Zone::default().time_as(time_ns, format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_that_comes_twice_is_told_apart() {
        let shown = [0, 1, 2].map(|hour| time((1_730_610_000 + 3600 * hour) * 1_000_000_000));
        let wanted = ["01:00:00 UTC-04", "01:00:00 UTC-05", "02:00:00"];
        assert_eq!(shown, wanted.map(|time| format!("2024-11-03 {time}")));
    }

    #[test]
    fn a_zone_is_named_by_its_place() {
        let names = ["America/Argentina/Buenos_Aires", "UTC", "Etc/GMT+5"];
        let shown = names.map(|name| Zone(TimeZone::get(name).unwrap()).to_string());
        assert_eq!(shown, ["Buenos Aires time", "UTC", "Etc/GMT+5"]);
        assert_eq!(Zone::default().to_string(), ZONE);
    }
}
