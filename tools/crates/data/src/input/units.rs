//! Doubts about an option's numbers: those far outside their range are mostly in another unit.

use super::table::{Column, Row, Table};
use super::{InputOptions, column};
use anyhow::Result;
use std::ops::RangeInclusive;
use tickgate_config::settings::Vol;

pub(super) const RATES: RangeInclusive<f64> = -0.1..=0.5;
/// A yield includes the cost of borrowing, and whatever else a forward implies.
const YIELDS: RangeInclusive<f64> = -0.45..=0.45;
pub(super) const MAX_VOL: f64 = 5.0;
/// The wings of a chain's last hours go this high, in a column that is plainly of fractions.
const MAX_WING_VOL: f64 = 10.0;
const MAX_YEARS: f64 = 40.0;
/// Under a heading that names no unit, such as `t`.
const MAX_UNNAMED_YEARS: f64 = 10.0;
/// Strikes over their spot. Listed ones reach about 1/400 after a rally, and 20 on VIX.
const STRIKES_IN_SPOTS: RangeInclusive<f64> = 0.002..=50.0;

/// What a table's header and rows have shown of its units.
pub struct Units {
    max_vol: f64,
    max_years: f64,
    /// In a book of positions, `q` is as likely a quantity.
    yield_is_q: bool,
}

impl Units {
    pub fn new(table: &Table, years: Option<Column>, dividend_yield: Option<Column>) -> Self {
        let heading = |column: Option<Column>| {
            column.map(|it| table.names()[it.0].to_ascii_lowercase()).unwrap_or_default()
        };
        Self {
            max_vol: MAX_VOL,
            max_years: if heading(years).contains("year") { MAX_YEARS } else { MAX_UNNAMED_YEARS },
            yield_is_q: column::spells(heading(dividend_yield).as_bytes(), "q"),
        }
    }

    pub fn check_yield(&self, row: Row, cell: Column, value: f64) {
        if is_outside(&YIELDS, value) {
            let other = if self.yield_is_q { "; if it is a quantity, rename it" } else { "" };
            doubt_percent(row, cell, value, "dividend_yield", other);
        }
    }

    pub fn check_vol(&mut self, row: Row, cell: Column, value: f64) {
        if value >= self.max_vol && value.is_finite() {
            doubt_percent(row, cell, value, "vol", "; if it is a volume, rename it");
        } else if value > 0.0 && value < 1.0 {
            self.max_vol = MAX_WING_VOL;
        }
    }

    pub fn check_years(&self, row: Row, cell: Column, value: f64) {
        if value > self.max_years && value.is_finite() {
            let cure = "if the column is in days, give --scale years=1/365";
            row.doubt(cell, format_args!("is read as {value} years: {cure}"));
        }
    }
}

impl InputOptions {
    /// Doubts a `--vol` that is likely in percent.
    pub fn doubt_vol(&self, vol: Vol) -> Result<()> {
        match vol {
            Vol::Fixed(vol) if vol >= MAX_VOL => self.doubt_flag("--vol", vol),
            _ => Ok(()),
        }
    }

    pub(super) fn doubt_rate(&self, rate: f64) -> Result<()> {
        if is_outside(&RATES, rate) { self.doubt_flag("--rate", rate) } else { Ok(()) }
    }

    fn doubt_flag(&self, flag: &str, value: f64) -> Result<()> {
        let percent = value * 100.0;
        self.doubt(format_args!("{flag} {value} is read as {percent:.0}%: write 4% as 0.04"))
    }
}

pub fn check_rate(row: Row, cell: Column, value: f64) {
    if is_outside(&RATES, value) {
        doubt_percent(row, cell, value, "rate", "");
    }
}

/// Why a strike does not fit its underlying's price, and the cure, if it does not.
pub fn strike_misfit(strike: f64, spot: f64) -> Option<String> {
    (strike > 0.0 && spot > 0.0 && is_outside(&STRIKES_IN_SPOTS, strike / spot)).then(|| {
        let cure = match strike > spot {
            true => "--scale strike=0.001 reads strikes in thousandths",
            false => "--scale brings either to the other's unit",
        };
        format!("sets a strike of {strike} against a spot of {spot}: {cure}")
    })
}

/// Whether some table might doubt these numbers, by its headings or its other rows. NaN stands for
/// none. It has no branch, so that a loop over columns takes several rows at once.
#[inline(always)]
pub fn may_be_doubted([spot, strike, years, rate, dividend_yield, vol]: [f64; 6]) -> bool {
    let is_beyond =
        |range: RangeInclusive<f64>, it: f64| (it < *range.start()) | (it > *range.end());
    let (least, most) = STRIKES_IN_SPOTS.into_inner();
    // Well inside, since a product rounds otherwise than a quotient.
    is_beyond(1.01 * least * spot..=0.99 * most * spot, strike)
        | (years > MAX_UNNAMED_YEARS)
        | is_beyond(RATES, rate)
        | is_beyond(YIELDS, dividend_yield)
        | (vol >= MAX_VOL)
}

/// What is not finite gets a status of its own.
fn is_outside(range: &RangeInclusive<f64>, value: f64) -> bool {
    value.is_finite() && !range.contains(&value)
}

/// A cell with a percent sign has stated its unit.
#[track_caller]
fn doubt_percent(row: Row, cell: Column, value: f64, name: &str, other_cure: &str) {
    if !row.text(cell).is_ok_and(|text| text.ends_with('%')) {
        let percent = value * 100.0;
        let cure =
            format_args!("if the column is in percent, give --scale {name}=0.01{other_cure}");
        row.doubt(cell, format_args!("is read as a {name} of {percent:.0}%: {cure}"));
    }
}
