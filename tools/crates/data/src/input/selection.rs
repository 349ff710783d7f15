//! Which symbols and times to keep.

use super::InputOptions;
use super::clock::{Clock, bare_time_ns};
use super::column;
use super::hours::Hours;
use super::lines::Lines;
use super::stream::Stream;
use super::table::{self, Table, unescape};
use anyhow::{Result, anyhow, ensure};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use tickgate_config::notify;
use tickgate_config::symbols::capitals;
use tickgate_config::time::{DAY_NS, new_york};
use tickgate_core::symbol::Name;

/// The flags that list symbols.
#[derive(Clone, Debug, Default)]
pub struct SymbolList {
    pub symbols: Vec<String>,
    pub symbols_file: Option<PathBuf>,
}

impl SymbolList {
    /// None stands for all.
    pub fn resolve(&self) -> Result<Option<BTreeSet<Name>>> {
        match (&self.symbols_file, &self.symbols[..]) {
            (Some(path), _) => read_symbols(path).map(Some),
            (None, []) => Ok(None),
            (None, listed) => listed.iter().map(|text| name(text)).collect::<Result<_>>().map(Some),
        }
    }
}

/// The flags that select rows.
#[derive(Clone, Debug, Default)]
pub struct SelectionOptions {
    pub list: SymbolList,
    pub top: Option<NonZeroUsize>,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// The rows to keep. By default, all.
#[derive(Clone)]
pub struct Selection {
    pub(super) symbols: Option<BTreeSet<Name>>,
    pub(super) top: Option<NonZeroUsize>,
    times_ns: Range<i64>,
    hours: Option<Hours>,
    /// The [`capitals`] of the only symbols that can affect a result. A store skips the others.
    asked: Option<BTreeSet<String>>,
    /// Whether options' quotes are left out. A query would take their times for the market's.
    pub ignores_chains: bool,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            symbols: None,
            top: None,
            times_ns: i64::MIN..i64::MAX,
            hours: None,
            asked: None,
            ignores_chains: false,
        }
    }
}

impl Selection {
    /// The symbols that were asked for by name, if any were.
    pub fn listed(&self) -> Option<&BTreeSet<Name>> {
        self.symbols.as_ref()
    }

    pub(super) fn is_everything(&self) -> bool {
        let is_any_time = self.times_ns == (i64::MIN..i64::MAX) && self.hours.is_none();
        is_any_time && self.symbols.is_none() && self.top.is_none()
    }

    /// Says that only symbols spelled like `names` matter. --top still has to count them all.
    pub(super) fn ask_only(&mut self, names: impl Iterator<Item = Name>) {
        self.asked = self.top.is_none().then(|| names.map(|name| capitals(&name)).collect());
    }

    /// The same symbols and hours, before the selected times if those have a start.
    pub(super) fn earlier(&self) -> Self {
        let Range { start, .. } = self.times_ns;
        let times_ns = i64::MIN..if start == i64::MIN { i64::MAX } else { start };
        Self { top: None, times_ns, ..self.clone() }
    }

    /// No row from this time on is kept.
    pub(super) fn end_ns(&self) -> i64 {
        self.times_ns.end
    }

    /// Whether any row of `symbol` within `times_ns` may be needed.
    pub fn needs(&self, symbol: &Name, times_ns: RangeInclusive<i64>) -> bool {
        (*times_ns.start() < self.times_ns.end && *times_ns.end() >= self.times_ns.start)
            && self.symbols.as_ref().is_none_or(|listed| listed.contains(symbol))
            && self.asked.as_ref().is_none_or(|asked| asked.contains(&capitals(symbol)))
    }

    #[inline]
    pub fn includes(&mut self, time_ns: i64) -> bool {
        self.times_ns.contains(&time_ns)
            && self.hours.as_mut().is_none_or(|hours| hours.include(time_ns))
    }
}

impl SelectionOptions {
    /// `--from` and `--to` alone.
    pub fn between(from: Option<String>, to: Option<String>) -> Self {
        Self { from, to, ..Self::default() }
    }

    pub fn resolve(&self, options: &InputOptions) -> Result<Selection> {
        let time_ns = |flag: &str, text: &Option<String>, otherwise: i64| match text {
            Some(text) if bare_time_ns(text).is_none() => dated_time_ns(flag, text, options),
            _ => Ok(otherwise),
        };
        let times_ns =
            time_ns("--from", &self.from, i64::MIN)?..time_ns("--to", &self.to, i64::MAX)?;
        ensure!(!times_ns.is_empty(), "--from must be earlier than --to");
        let symbols = options.doubting(|| self.list.resolve())?;
        Ok(Selection {
            symbols,
            top: self.top,
            times_ns,
            hours: self.hours(options)?,
            ..Selection::default()
        })
    }

    fn hours(&self, options: &InputOptions) -> Result<Option<Hours>> {
        let (from_ns, to_ns) = match [&self.from, &self.to].map(|text| bare_time_ns(text.as_ref()?))
        {
            [None, None] => return Ok(None),
            [from_ns, to_ns] => (from_ns.unwrap_or(0), to_ns.unwrap_or(DAY_NS)),
        };
        ensure!(from_ns < DAY_NS, "--from is not a time of day: give one before 24:00");
        ensure!(to_ns <= DAY_NS, "--to is not a time of day: give one up to 24:00");
        ensure!(from_ns != to_ns, "--from and --to leave no time of day between them");
        let zone = options.tz.clone().unwrap_or_else(|| {
            notify!(Note, "--from and --to are on New York's clock; --tz names another");
            new_york()
        });
        Ok(Some(Hours::new(from_ns, to_ns, zone)))
    }
}

fn dated_time_ns(flag: &str, text: &str, options: &InputOptions) -> Result<i64> {
    let read = |options| Clock::new(options).time_ns(text, None);
    let time_ns = read(options).map_err(|cause| anyhow!("{flag} {text:?} {cause}"))?;
    // A time of day and a store's dates are New York's, so that clock may have been meant.
    let in_new_york = InputOptions { tz: Some(new_york()), ..options.clone() };
    if options.tz.is_none() && read(&in_new_york).ok() != Some(time_ns) {
        notify!(Note, "{flag} {text} is in UTC; --tz names another clock");
    }
    Ok(time_ns)
}

/// Reads a table's column of symbols, or else the first cell of each line.
fn read_symbols(path: &Path) -> Result<BTreeSet<Name>> {
    let (stream, options) = (Stream::only(path)?, InputOptions::default());
    let file = stream.name.clone();
    let symbols = if table::is_typed(&stream) {
        symbol_column(Table::of_stream(stream, &options)?)?
    } else {
        let lines = Lines::new(stream)?;
        // Of the column's other names, SYM is a listed company's symbol.
        let is_heading =
            |cell: &[u8]| column::SYMBOL[..2].iter().any(|name| column::spells(cell, name));
        let is_header = |line: &[u8]| !line.starts_with(b"#") && cells(line).any(is_heading);
        if lines.preview().any(is_header) {
            symbol_column(Table::new(lines, &options)?)?
        } else {
            symbol_list(lines)?
        }
    };
    ensure!(!symbols.is_empty(), "{file} lists no symbol");
    Ok(symbols)
}

fn symbol_column(mut table: Table) -> Result<BTreeSet<Name>> {
    let (column, mut symbols) = (table.require(column::SYMBOL)?, BTreeSet::new());
    while let Some(symbol) = table.next_row(|row| Ok(row.optional_name(Some(column))))? {
        symbols.extend(symbol?);
    }
    Ok(symbols)
}

fn symbol_list(mut lines: Lines) -> Result<BTreeSet<Name>> {
    let mut symbols = BTreeSet::new();
    while lines.advance()? {
        let first = String::from_utf8_lossy(cells(lines.line()).next().unwrap_or_default());
        let first = first.trim().trim_matches('"');
        if !first.is_empty() && !first.starts_with('#') {
            symbols.insert(name(unescape(first)).map_err(|error| lines.place().bad_row(error))?);
        }
    }
    Ok(symbols)
}

fn cells(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b",;\t|".contains(byte))
}

fn name(text: &str) -> Result<Name> {
    Name::new(text.trim()).map_err(|cause| anyhow!("{text:?} cannot be a symbol: {cause}"))
}
