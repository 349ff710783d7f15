//! Tells formats apart, and hands each source to its reader.

use super::lines::Lines;
use super::source::Source;
use super::table::{self, Table, column};
use super::{
    Collector, InputOptions, cboe, contracts, dbn, feed, lean, lobster, quotes, requests, taq, tg,
    trades,
};
use anyhow::{Result, bail};
use tickgate_core::tg::Header;

/// A text format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A table with a header: trades, quotes, requests or contracts
    Csv,
    /// NYSE Daily TAQ trades or quotes, fixed-width or pipe-delimited
    Taq,
    /// Lean trade or quote ticks
    Lean,
    /// A LOBSTER message or order book file
    Lobster,
}

impl Format {
    fn of(lines: &Lines) -> Self {
        match lines.preview().next() {
            Some(first) if taq::recognizes(first) => Self::Taq,
            Some(first) if lean::recognizes(first) => Self::Lean,
            Some(first) if lobster::recognizes(first) => Self::Lobster,
            _ => Self::Csv,
        }
    }
}

/// Reads all of `source`.
pub fn read(source: Source, options: &InputOptions, into: &mut Collector) -> Result<()> {
    if source.starts_with(&Header::MAGIC) {
        return tg::read_stream(source, into);
    }
    if dbn::recognizes(&source) {
        return dbn::read(source, into);
    }
    if feed::recognizes(&source) {
        return feed::read(source, options, into);
    }
    if table::is_typed(&source) {
        return read_table(Table::of_source(source, options)?, options, into);
    }
    let lines = Lines::new(source)?;
    match options.format.unwrap_or_else(|| Format::of(&lines)) {
        Format::Csv => read_table(Table::new(lines, options)?, options, into),
        Format::Taq => taq::read(lines, options, into),
        Format::Lean => lean::read(lines, options, into),
        Format::Lobster => lobster::read(lines, options, into),
    }
}

/// A table's columns tell what it holds.
fn read_table(mut table: Table, options: &InputOptions, into: &mut Collector) -> Result<()> {
    // Options are traded too, under their OCC symbols.
    let has_time = table.has(column::TS) || table.has(column::DATE);
    let is_trades = has_time && table.has(column::PRICE) && table.has(column::SIZE);
    let is_quotes = has_time && table.has(column::BID) && table.has(column::BID_SIZE);
    let names_options = || table.has(column::OCC) || contracts::has_occ_symbols(&table);
    if cboe::is_chain(&table) {
        bail!(
            "{} is a Cboe quote table; `tickgate price --book-out` makes a book of it",
            table.name()
        );
    } else if table.has(column::STRIKE) || (!is_trades && !is_quotes && names_options()) {
        requests::read(&mut table, options, into)?;
    } else if (is_quotes && !is_trades) || (table.has(column::BID) && !table.has(column::PRICE)) {
        quotes::read(&mut table, options, into)?;
    } else if table.has(column::YEARS) || table.has(column::EXPIRY) {
        return Err(table.lacks(column::STRIKE));
    } else {
        trades::read(&mut table, options, into)?;
    }
    into.bad_rows().append(table.into_bad_rows());
    Ok(())
}
