//! A result's contract and times, in words for people.

use crate::page::{Unit, time};
use tickgate_config::time::{SECOND_NS, new_york_date};
use tickgate_core::record::{Expiry, Priced, Right, Style};
use tickgate_core::risk::is_share;
use tickgate_core::symbol::Name;
use tickgate_data::output::right_name;

/// Such as `168 American put, 2013-12-20`, after its `id` if it has one.
pub fn name(id: &Name, (strike, style, right): (f64, Style, Right), expiry: Expiry) -> String {
    let style = style_name(style);
    let expiry = match expiry {
        Expiry::AtNs(expiry_ns) => new_york_date(expiry_ns).to_string(),
        Expiry::InYears(years) => format!("{} days", Unit::Plain.show(365.0 * years)),
    };
    let (colon, strike) = (if *id == Name::EMPTY { "" } else { ": " }, format!("{strike:?}"));
    format!("{id}{colon}{} {style} {}, {expiry}", strike.trim_end_matches(".0"), right_name(right))
}

pub fn style_name(style: Style) -> &'static str {
    match style {
        Style::European => "European",
        Style::American => "American",
        Style::Bermudan { .. } => "Bermudan",
    }
}

/// With the date that its years lead to, unless it `is_ageless`.
pub fn name_of(result: &Priced, is_ageless: bool) -> String {
    if is_share(result) {
        return "stock".to_owned();
    }
    // Half a second more, lest rounding put an expiry at midnight on the day before.
    let left_ns = (result.years * Expiry::YEAR_NS) as i64;
    let expiry = match is_ageless || !(-100.0..100.0).contains(&result.years) {
        true => Expiry::InYears(result.years),
        false => Expiry::AtNs(result.head.time_ns.saturating_add(left_ns + SECOND_NS / 2)),
    };
    name(&result.id, (result.strike, result.style(), result.right()), expiry)
}

/// Tells a book's contracts apart, though a service gives a dropped one's place to another.
pub type Key = (u32, u64, Name);

/// None for a request.
pub fn key(result: &Priced) -> Option<Key> {
    Some((result.place_in_book()?, result.strike.to_bits(), result.id))
}

/// A place in the book, counted from 1 as `run` tells it.
pub fn place_name(place: Option<u32>) -> String {
    place.map_or("none".to_owned(), |place| (u64::from(place) + 1).to_string())
}

/// What a `field` held or should have, with a time in place of its nanoseconds.
pub fn readable(field: &str, value: &str) -> String {
    let (number, rest) = value.split_at(value.find(' ').unwrap_or(value.len()));
    match (field, number.parse()) {
        ("spot_ts", Ok(0)) => format!("none{rest}"),
        ("ts" | "spot_ts", Ok(time_ns)) => format!("{} New York{rest}", time(time_ns)),
        _ => value.to_owned(),
    }
}
