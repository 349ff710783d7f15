//! The fixed-width layouts: times in milliseconds, and from July 2015 in microseconds.

use super::{Fields, check_count};
use crate::input::bad_row::{BadRow, Cause};
use crate::input::clock::{Day, new_york};
use crate::input::lines::{Lines, digits};
use crate::input::sale::Sale;
use crate::input::{Collector, InputOptions, date};
use anyhow::{Result, bail};
use jiff::civil::Date;
use std::ops::RangeInclusive;

const PRICE_SCALE: f64 = 10_000.0;

/// The layouts differ in the width of the time, and in fields after the last one that is read.
struct Layout {
    time_bytes: usize,
    /// A row may have lost the blanks at its end.
    row_bytes: RangeInclusive<usize>,
}

static LAYOUTS: [Layout; 2] =
    [Layout { time_bytes: 9, row_bytes: 70..=71 }, Layout { time_bytes: 12, row_bytes: 73..=106 }];

/// The line that may come first: two bytes, MMDDYYYY, and perhaps a count of the rows.
struct FileHeader {
    date: Date,
    rows: Option<i64>,
}

pub fn recognizes(line: &[u8]) -> bool {
    FileHeader::parse(line).is_some() || Layout::of(line).is_some()
}

pub fn read(mut lines: Lines, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let header = lines.preview().next().and_then(FileHeader::parse);
    if header.is_some() {
        lines.advance()?;
    }
    let layout =
        lines.preview().find_map(|line| Layout::of(line).map(|layout| (layout, line.len())));
    let layout = match layout {
        Some((layout, bytes)) if bytes > *layout.row_bytes.end() => {
            bail!(
                "{} has rows of {bytes} bytes, which TAQ trades never have; is it a file of quotes?",
                lines.name
            )
        }
        Some((layout, _)) => layout,
        None => &LAYOUTS[0],
    };
    let day = Day::new(
        date::of_file(&lines, header.as_ref().map(|header| header.date), options)?,
        new_york(),
    );
    let mut rows = 0;
    while lines.advance()? {
        rows += 1;
        if let Some(sale) = into.bad_rows().sift(layout.sale(&lines, &day))? {
            into.sale(sale)?;
        }
    }
    let stated = header.and_then(|header| header.rows);
    stated.map_or(Ok(()), |stated| check_count(&lines.name, stated, rows, options))
}

impl FileHeader {
    fn parse(line: &[u8]) -> Option<Self> {
        let ([b' ', _, date @ ..], rest) = line.split_at_checked(10)? else { return None };
        let date = date::checked(digits(&date[4..])?, digits(&date[..2])?, digits(&date[2..4])?)?;
        let last_word = rest.trim_ascii().rsplit(|byte| matches!(byte, b' ' | b':')).next()?;
        Some(Self { date, rows: digits(last_word) })
    }
}

impl Layout {
    /// A row's time is followed by its venue's letter.
    fn of(line: &[u8]) -> Option<&'static Self> {
        let time_bytes = line.iter().position(|byte| !byte.is_ascii_digit())?;
        let fits = |layout: &&Self| {
            layout.time_bytes == time_bytes && line.len() >= *layout.row_bytes.start()
        };
        LAYOUTS.iter().find(fits).filter(|_| line[time_bytes].is_ascii_uppercase())
    }

    #[inline]
    fn sale(&self, lines: &Lines, day: &Day) -> Result<Sale, BadRow> {
        let (bytes, wanted) = (lines.line().len(), self.row_bytes.end());
        if !self.row_bytes.contains(&bytes) {
            return Err(lines
                .place()
                .bad_row(format_args!("a TAQ trade has {wanted} bytes, not {bytes}")));
        }
        let (time, rest) = lines.line().split_at(self.time_bytes);
        let fields = Fields {
            time,
            symbol: &rest[1..17],
            conditions: &rest[17..21],
            volume: &rest[21..30],
            price: &rest[30..41],
            correction: &rest[42..44],
            source: &rest[60..61],
        };
        let price = whole(fields.price).map(|price| price / PRICE_SCALE);
        fields.sale(lines.place(), day, whole(fields.volume), price)
    }
}

#[inline]
fn whole(field: &[u8]) -> Result<f64, Cause> {
    Ok(digits(field.trim_ascii_start()).ok_or("is not a whole number")? as f64)
}
