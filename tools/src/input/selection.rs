//! Which symbols and times to keep.

use super::InputOptions;
use super::clock::Clock;
use super::lines::Lines;
use super::source::Source;
use super::table::{column, unescape};
use anyhow::{Result, anyhow, ensure};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tickgate_core::symbol::Name;

/// The flags that select rows.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Selecting rows")]
pub struct SelectionOptions {
    /// Keep these symbols
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["symbols_file", "top"])]
    symbols: Vec<String>,

    /// Keep the symbols that start this file's lines
    #[arg(long, value_name = "FILE", conflicts_with = "top")]
    symbols_file: Option<PathBuf>,

    /// Keep the N symbols with the most rows
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    /// Keep rows at or after this time, written as in a `ts` column
    #[arg(long, value_name = "TIME")]
    from: Option<String>,

    /// Keep rows before this time
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
}

/// The rows to keep. By default, all.
pub struct Selection {
    pub(super) symbols: Option<BTreeSet<Name>>,
    pub(super) top: Option<NonZeroUsize>,
    pub(super) times_ns: Range<i64>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { symbols: None, top: None, times_ns: i64::MIN..i64::MAX }
    }
}

impl SelectionOptions {
    pub fn resolve(&self, options: &InputOptions) -> Result<Selection> {
        let mut clock = Clock::new(options);
        let mut time_ns = |flag: &str, text: &Option<String>, otherwise: i64| match text {
            Some(text) => {
                clock.time_ns(text, None).map_err(|cause| anyhow!("{flag} {text:?} {cause}"))
            }
            None => Ok(otherwise),
        };
        let times_ns =
            time_ns("--from", &self.from, i64::MIN)?..time_ns("--to", &self.to, i64::MAX)?;
        ensure!(!times_ns.is_empty(), "--from must be earlier than --to");
        let symbols = match (&self.symbols_file, &self.symbols[..]) {
            (Some(path), _) => Some(read_symbols(path)?),
            (None, []) => None,
            (None, listed) => Some(listed.iter().map(|text| name(text)).collect::<Result<_>>()?),
        };
        Ok(Selection { symbols, top: self.top, times_ns })
    }
}

/// Reads a list of symbols, or the first column of a table.
fn read_symbols(path: &Path) -> Result<BTreeSet<Name>> {
    let mut lines = Lines::new(Source::only(path)?)?;
    let mut symbols = BTreeSet::new();
    while lines.advance()? {
        let line = String::from_utf8_lossy(lines.line());
        let first =
            line.split([',', ';', '\t']).next().unwrap_or_default().trim().trim_matches('"');
        let is_header = symbols.is_empty() && first.eq_ignore_ascii_case(column::SYMBOL[0]);
        if !first.is_empty() && !first.starts_with('#') && !is_header {
            symbols.insert(name(unescape(first)).map_err(|error| lines.place().bad_row(error))?);
        }
    }
    ensure!(!symbols.is_empty(), "{} lists no symbol", lines.name);
    Ok(symbols)
}

fn name(text: &str) -> Result<Name> {
    Name::new(text.trim()).map_err(|cause| anyhow!("{text:?} cannot be a symbol: {cause}"))
}
