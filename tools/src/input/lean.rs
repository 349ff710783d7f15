//! Lean's trade ticks: one symbol and one day a file, both given only by its name.

use super::bad_row::{BadRow, Cause};
use super::clock::{Day, fraction_ns, new_york};
use super::lines::{Lines, digits, split};
use super::sale::{Sale, Standing, plain_amount};
use super::tally::Dropped;
use super::{Collector, InputOptions, date};
use anyhow::{Context, Result, ensure};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Contents;

const TRADE_CELLS: usize = 6;
const QUOTE_CELLS: usize = 8;
const MILLISECOND_NS: i64 = 1_000_000;
const PRICE_SCALE: f64 = 10_000.0;

/// The official close and the official open.
const OFFICIAL_PRICE: u32 = 1 << 24 | 1 << 26;
/// Cash, next day, seller, derivatively priced, form T, extended hours, out of order,
/// stock-option, average price, price variation, earlier reference price and odd lot.
const VOLUME_ONLY: u32 = 1 << 1
    | 1 << 2
    | 1 << 3
    | 1 << 9
    | 1 << 10
    | 1 << 13
    | 1 << 14
    | 1 << 18
    | 1 << 20
    | 1 << 22
    | 1 << 25
    | 1 << 31;

/// Whether `line` is a trade or a quote: numbers, a venue's letter, a mask and a flag.
pub fn recognizes(line: &[u8]) -> bool {
    let cells: Vec<&[u8]> = line.split(|&byte| byte == b',').collect();
    let [time, numbers @ .., venue, _, b"0" | b"1"] = &cells[..] else { return false };
    matches!(cells.len(), TRADE_CELLS | QUOTE_CELLS)
        && clock_ns(time).is_some()
        && numbers.iter().all(|cell| plain_amount(cell).is_ok())
        && venue.iter().all(u8::is_ascii_alphabetic)
}

pub fn read(mut lines: Lines, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let quotes =
        lines.preview().next().is_some_and(|line| split(line, b',', &mut []) == QUOTE_CELLS);
    ensure!(!quotes, "{} holds quotes; give a file of trades", lines.name);
    into.begin(&lines.name, Contents::Market)?;
    let symbol = lines.file_names.iter().find_map(|name| symbol_in(name)).with_context(|| {
        format!(
            "{}: Lean ticks take their symbol from a name such as 20131007_spy_trade.csv",
            lines.name
        )
    })?;
    let day = Day::new(date::of_file(&lines, None, options)?, new_york());
    while lines.advance()? {
        if let Some(sale) = into.bad_rows().sift(sale(&lines, &day, symbol))? {
            into.sale(sale)?;
        }
    }
    Ok(())
}

/// The one word of a file's name that is not its date or its kind.
fn symbol_in(file_name: &str) -> Option<Name> {
    let stem = file_name.to_ascii_uppercase();
    let stem = [".GZ", ".ZST", ".ZIP", ".CSV"]
        .iter()
        .fold(stem.as_str(), |stem, end| stem.trim_end_matches(end));
    let is_symbol = |word: &&str| {
        !matches!(*word, "" | "TRADE" | "TICK") && date::compact(word.as_bytes()).is_none()
    };
    match stem.split('_').filter(is_symbol).collect::<Vec<_>>()[..] {
        // A name without the word could be any name at all.
        [symbol] if stem.contains("_TRADE") => Name::new(symbol).ok(),
        _ => None,
    }
}

fn sale(lines: &Lines, day: &Day, symbol: Name) -> Result<Sale, BadRow> {
    let mut cells = [&[][..]; TRADE_CELLS];
    let count = split(lines.line(), b',', &mut cells);
    if count != TRADE_CELLS {
        return Err(lines
            .place()
            .bad_row(format_args!("a Lean trade has {TRADE_CELLS} cells, not {count}")));
    }
    let [time, price, size, _venue, mask, suspicious] = cells;
    let bad = |column, cell| move |cause: Cause| lines.place().bad_cell(column, cell, cause);
    let clock_ns = clock_ns(time).ok_or("is not a number of milliseconds since midnight".into());
    let conditions = conditions(mask).map_err(bad("conditions", mask))?;
    Ok(Sale {
        time_ns: clock_ns.and_then(|clock_ns| day.at(clock_ns)).map_err(bad("time", time))?,
        symbol,
        price: plain_amount(price).map_err(bad("price", price))? / PRICE_SCALE,
        size: plain_amount(size).map_err(bad("size", size))?,
        standing: match suspicious {
            b"0" | b"1" if conditions & OFFICIAL_PRICE != 0 => {
                Standing::Void(Dropped::OfficialPrice)
            }
            b"0" if conditions & VOLUME_ONLY == 0 => Standing::Regular,
            b"0" | b"1" => Standing::VolumeOnly,
            _ => return Err(bad("suspicious", suspicious)("is neither 1 nor 0".into())),
        },
    })
}

fn clock_ns(cell: &[u8]) -> Option<i64> {
    let mut parts = [&b"0"[..]; 2];
    let count = split(cell, b'.', &mut parts);
    let whole = digits(parts[0]).filter(|&whole| whole < 86_400_000 && count <= 2)?;
    digits(parts[1]).map(|_| whole * MILLISECOND_NS + fraction_ns(parts[1], MILLISECOND_NS))
}

/// The mask is hexadecimal, though it mostly looks decimal.
fn conditions(cell: &[u8]) -> Result<u32, Cause> {
    let mask = str::from_utf8(cell).ok().and_then(|text| u32::from_str_radix(text, 16).ok());
    Ok(mask.or(cell.is_empty().then_some(0)).ok_or("is not a hexadecimal mask")?)
}
