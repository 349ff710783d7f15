//! The pipe-delimited layout: a line of names, the trades, and `END|YYYYMMDD|count`.

use super::{Fields, check_count, clock_ns};
use crate::input::clock::{Day, new_york};
use crate::input::lines::{Lines, digits, split};
use crate::input::sale::{Sale, plain_amount};
use crate::input::table::column::spells;
use crate::input::{BadRow, Collector, InputOptions, date};
use anyhow::{Result, bail, ensure};
use jiff::civil::Date;

/// The columns up to the last one that is read.
const NAMES: [&str; 11] = [
    "Time",
    "Exchange",
    "Symbol",
    "Sale Condition",
    "Trade Volume",
    "Trade Price",
    "Trade Stop Stock Indicator",
    "Trade Correction Indicator",
    "Sequence Number",
    "Trade Id",
    "Source of Trade",
];
const USUAL_CELLS: usize = 15;

pub fn recognizes(line: &[u8]) -> bool {
    let mut cells = [&[][..]; 3];
    let count = split(line, b'|', &mut cells);
    let is_row = clock_ns(cells[0]).is_some() && cells[1].len() == 1;
    count >= NAMES.len()
        && (is_row || cells.iter().zip(NAMES).all(|(cell, name)| spells(cell, name)))
}

pub fn read(mut lines: Lines, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let has_header = lines.preview().next().is_some_and(|line| !line[0].is_ascii_digit());
    let width = if has_header { take_header(&mut lines)? } else { USUAL_CELLS };
    let stated_date = lines.preview().last().and_then(trailer).map(|(date, _)| date);
    let date = date::of_file(&lines, stated_date, options)?;
    let day = Day::new(date, new_york());
    let mut rows = 0;
    while lines.advance()? {
        if let Some((stated_date, stated_rows)) = trailer(lines.line()) {
            ensure!(
                stated_date == date,
                "{}: the file is of {stated_date}, not {date}; correct its name or --date",
                lines.place()
            );
            ensure!(
                !lines.advance()?,
                "{}: rows follow the END line; give each day its own file",
                lines.place()
            );
            return check_count(&lines.name, stated_rows, rows, options);
        }
        rows += 1;
        if let Some(sale) = into.bad_rows().sift(sale(&lines, width, &day))? {
            into.sale(sale)?;
        }
    }
    eprintln!("warning: {} has no END line, so it may be only part of a day", lines.name);
    Ok(())
}

/// Checks the names, and gives their number.
fn take_header(lines: &mut Lines) -> Result<usize> {
    lines.advance()?;
    let mut cells = [&[][..]; NAMES.len()];
    let width = split(lines.line(), b'|', &mut cells);
    ensure!(!spells(cells[3], "Bid Price"), "{} holds quotes; give a file of trades", lines.name);
    if let Some((cell, name)) = cells.iter().zip(NAMES).find(|(cell, name)| !spells(cell, name)) {
        let cell = String::from_utf8_lossy(cell);
        bail!(
            "{}: it has {cell:?} where TAQ trades have {name:?}; try --format csv",
            lines.place()
        );
    }
    Ok(width)
}

#[inline]
fn trailer(line: &[u8]) -> Option<(Date, i64)> {
    let mut cells = [&[][..]; 2];
    split(line.strip_prefix(b"END|")?, b'|', &mut cells);
    Some((date::compact(cells[0])?, digits(cells[1].trim_ascii())?))
}

#[inline]
fn sale(lines: &Lines, width: usize, day: &Day) -> Result<Sale, BadRow> {
    let mut cells = [&[][..]; NAMES.len()];
    let count = split(lines.line(), b'|', &mut cells);
    if count != width {
        return Err(lines
            .place()
            .bad_row(format_args!("a TAQ trade has {width} cells, not {count}")));
    }
    let [time, _, symbol, conditions, volume, price, _, correction, _, _, source] = cells;
    let fields = Fields { time, symbol, conditions, volume, price, correction, source };
    fields.sale(lines.place(), day, plain_amount(volume), plain_amount(price))
}
