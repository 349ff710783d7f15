//! Dates as places on an axis, and those among them that are worth a label.

use jiff::civil::{Date, Weekday, date};
use jiff::{Span, ToSpan};

const EPOCH: Date = date(1970, 1, 1);
/// The place of 9000-01-01. An axis of dates shows none further from 1970.
pub(super) const FURTHEST_DAY: f64 = 2_567_655.0;

/// A date's place on [`Axis::dates`](super::Axis::dates).
pub fn day_number(date: Date) -> i64 {
    (date - EPOCH).get_days().into()
}

pub(super) fn date_at(day_number: f64) -> Date {
    EPOCH.saturating_add((day_number.round() as i64).days())
}

/// At most about `room` dates from `first` to `last`, with their labels.
pub(super) fn round_dates(first: Date, last: Date, room: usize) -> Vec<(Date, String)> {
    let apart = (day_number(last) - day_number(first)) / room as i64 + 1;
    let monday = first.nth_weekday(1, Weekday::Monday).map_or(first, |next| next - 7.days());
    let (start, step, format): (Date, Span, _) = match apart {
        ..=3 => (first, apart.days(), "%b %-d"),
        4..=21 => (monday, ((apart + 6) / 7).weeks(), "%b %-d"),
        22..=183 => {
            let months = [1, 2, 3].into_iter().find(|months| 31 * months >= apart).unwrap_or(6);
            (first.first_of_year(), months.months(), "%b %Y")
        }
        _ => (first.first_of_year(), (apart / 366 + 1).years(), "%Y"),
    };
    let dates = start.series(step).skip_while(|it| *it < first).take_while(|it| *it <= last);
    dates.map(|date| (date, date.strftime(format).to_string())).collect()
}

/// Such as `2013-10-07 to 2013-10-11`, or one alone if they are alike.
pub(super) fn from_to<T: PartialEq + std::fmt::Display>(first: T, last: T) -> String {
    if first == last { first.to_string() } else { format!("{first} to {last}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_fall_on_days_mondays_months_or_years() {
        for (last, wanted) in [
            (date(2013, 10, 11), "Oct 8, Oct 9, Oct 10, Oct 11"),
            (date(2013, 11, 1), "Oct 14, Oct 21, Oct 28"),
            (date(2014, 2, 1), "Nov 2013, Dec 2013, Jan 2014, Feb 2014"),
            (date(2017, 2, 1), "2014, 2015, 2016, 2017"),
        ] {
            let labels = round_dates(date(2013, 10, 8), last, 5).into_iter().map(|it| it.1);
            assert_eq!(Vec::from_iter(labels).join(", "), wanted);
        }
    }
}
