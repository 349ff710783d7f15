//! NYSE Daily TAQ trades: fixed-width until 2016, pipe-delimited since.

mod fixed;
mod pipe;

use super::bad_row::{BadRow, Cause, Place};
use super::clock::{Day, SECOND_NS, fraction_ns};
use super::lines::{Lines, digits};
use super::sale::{Sale, Standing, Tape};
use super::{Collector, InputOptions};
use anyhow::{Result, ensure};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Contents;

/// Whether a TAQ file starts with `line`.
pub fn recognizes(line: &[u8]) -> bool {
    fixed::recognizes(line) || pipe::recognizes(line)
}

pub fn read(lines: Lines, options: &InputOptions, into: &mut Collector) -> Result<()> {
    into.begin(&lines.name, Contents::Market)?;
    let piped = lines.preview().next().is_some_and(|line| line.contains(&b'|'));
    if piped { pipe::read(lines, options, into) } else { fixed::read(lines, options, into) }
}

/// The fields of a trade that every layout has.
struct Fields<'l> {
    time: &'l [u8],
    /// The root, then any blanks and a suffix.
    symbol: &'l [u8],
    conditions: &'l [u8],
    volume: &'l [u8],
    price: &'l [u8],
    correction: &'l [u8],
    source: &'l [u8],
}

impl Fields<'_> {
    #[inline]
    fn sale(
        &self,
        place: Place,
        day: &Day,
        volume: Result<f64, Cause>,
        price: Result<f64, Cause>,
    ) -> Result<Sale, BadRow> {
        let bad = |column, cell| move |cause: Cause| place.bad_cell(column, cell, cause);
        let tape = match self.source.trim_ascii() {
            b"N" => Tape::Nasdaq,
            b"C" | b"" => Tape::Cta,
            _ => return Err(place.bad_cell("source", self.source, "is neither C nor N")),
        };
        let correction = digits(self.correction).ok_or_else(|| {
            place.bad_cell("correction", self.correction, "is not a correction code")
        })?;
        let clock_ns = clock_ns(self.time).ok_or("is not HHMMSS and a fraction".into());
        Ok(Sale {
            time_ns: clock_ns
                .and_then(|clock_ns| day.at(clock_ns))
                .map_err(bad("time", self.time))?,
            symbol: symbol(self.symbol, tape)
                .ok_or_else(|| place.bad_cell("symbol", self.symbol, "is not a symbol"))?,
            price: price.map_err(bad("price", self.price))?,
            size: volume.map_err(bad("volume", self.volume))?,
            standing: Standing::of_codes(self.conditions, correction, tape),
        })
    }
}

#[inline]
fn clock_ns(time: &[u8]) -> Option<i64> {
    // Any other length has lost its leading zero, and would be read as another hour.
    digits(time).filter(|_| matches!(time.len(), 9 | 12 | 15))?;
    let (hour, minute, second) = (digits(&time[..2])?, digits(&time[2..4])?, digits(&time[4..6])?);
    let whole_ns = ((hour * 60 + minute) * 60 + second) * SECOND_NS;
    (minute < 60 && second < 60).then(|| whole_ns + fraction_ns(&time[6..], SECOND_NS))
}

/// Joins a suffix to its root as each tape's users write it: `CMCSA`, but `BRK.B`.
#[inline]
fn symbol(field: &[u8], tape: Tape) -> Option<Name> {
    let mut joined = [0; Name::MAX_BYTES];
    let mut length = 0;
    for part in field.trim_ascii().split(|&byte| byte == b' ').filter(|part| !part.is_empty()) {
        if length > 0 && tape == Tape::Cta {
            *joined.get_mut(length)? = b'.';
            length += 1;
        }
        joined.get_mut(length..length + part.len())?.copy_from_slice(part);
        length += part.len();
    }
    (length > 0 && joined[..length].iter().all(u8::is_ascii_graphic))
        .then(|| bytemuck::cast(joined))
}

/// Holds the rows to the count that the file states.
fn check_count(file: &str, stated: i64, rows: i64, options: &InputOptions) -> Result<()> {
    if stated != rows {
        let fault = format!("{file} states {stated} rows but has {rows}, so it was cut or edited");
        ensure!(options.skip_bad, "{fault}; fetch it again, or take what it has with --skip-bad");
        eprintln!("warning: {fault}");
    }
    Ok(())
}
