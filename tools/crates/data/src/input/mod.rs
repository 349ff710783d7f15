//! Reads users' and vendors' files into `.tg` records.
//!
//! A path is unpacked into [`stream::Stream`]s, each stream's format is told from its
//! first bytes, and that format's reader hands its rows to one [`Collector`], which selects,
//! counts and sorts them. A new format is one file with a `read` function and a line in `import`.

pub mod amendments;
mod bad_row;
pub mod capture;
pub mod cboe;
mod chain;
mod clock;
mod collector;
pub mod column;
mod contracts;
mod curve;
mod date;
mod date_order;
mod day_number;
mod dbn;
mod digits;
mod expiry;
mod feed;
mod hours;
mod import;
mod journal;
mod lean;
mod lines;
mod lobster;
mod mapping;
mod market;
mod nights;
mod occ;
mod options;
mod positions;
mod quote;
mod request_lines;
mod requests;
mod roots;
mod run;
mod sale;
mod scale;
mod selection;
mod series;
mod spelling;
mod store;
mod stream;
mod strikes;
pub mod table;
mod tally;
mod taq;
mod terms;
mod tg;
mod time_pattern;
mod units;

pub use bad_row::BadRow;
pub use clock::{Day, bare_time_ns};
pub use collector::Collector;
pub use contracts::{ContractColumns, Described};
pub use curve::Curves;
pub use expiry::ExpiryClock;
pub use feed::feed_decoder;
pub use import::import;
pub use journal::{Journal, warn_if_partial};
pub use mapping::{Mapping, Pair};
pub use nights::Unbroken;
pub use options::{DateOrder, DecimalMark, Format, GivenNotices, InputOptions};
pub use positions::{Position, Positions, Unvalued};
pub use request_lines::RequestLines;
pub use requests::{read_contracts, read_gapped_contracts};
pub use run::{Given, RunFiles, RunInputs};
pub use scale::Scale;
pub use selection::{Selection, SelectionOptions, SymbolList};
pub use series::SeriesFinder;
pub use strikes::{check_quoted_strikes, check_strikes};
pub use terms::TermsOptions;
pub use time_pattern::TimePattern;
pub use units::may_be_doubted;

use crate::store::{Origins, Store};
use anyhow::Result;
use std::path::{Path, PathBuf};
use tickgate_config::notify;
use tickgate_config::scratch::temporary_file;
use tickgate_core::tg::Contents;
use tickgate_linux::tg::Reader;

/// The most market files that are read side by side. More are merged first.
const MAX_OPEN_MARKETS: usize = 16;

/// Opens a file of any kind of record, unless all that it holds is a table that `take` takes.
pub fn open_unless(
    path: &Path,
    options: &InputOptions,
    take: import::Taker,
) -> Result<Option<Reader>> {
    if tg::is_plain_file(path) {
        return Ok(Some(Reader::open_part(path)?));
    }
    let (paths, mut is_taken) = (&[path.to_owned()], false);
    let mut collector = Collector::new(None, Selection::default(), options.skip_bad);
    import::import_unless(paths, options, &mut collector, &mut |table| {
        take(table).inspect(|&took| is_taken |= took)
    })?;
    if is_taken && !collector.has_begun() {
        if let Some(skipped) = collector.bad_rows().summary() {
            notify!(Summary, "{skipped}");
        }
        return Ok(None);
    }
    reopen(paths, options, collector).map(Some)
}

/// Opens a few `.tg` files as they are, and anything else merged into one.
pub fn open(
    paths: &[PathBuf],
    options: &InputOptions,
    wanted: Option<Contents>,
) -> Result<Vec<Reader>> {
    if paths.len() <= MAX_OPEN_MARKETS && paths.iter().all(|path| tg::is_plain_file(path)) {
        // A journal that is wanted as something else is judged when it is converted.
        let open = if wanted.is_some() { Reader::open_part } else { Reader::open };
        let files = paths.iter().map(|path| open(path)).collect::<Result<Vec<_>, _>>()?;
        let Some(wanted) = wanted else { return Ok(files) };
        if files.iter().all(|file| file.header().contents != Contents::Journal) {
            let require = |file: &Reader| {
                collector::require_contents(file.name(), file.header().contents, wanted)
            };
            return files.iter().try_for_each(require).map(|()| files);
        }
    }
    Ok(vec![merge(paths, options, wanted)?])
}

/// As [`open`], for the selected rows of a market.
pub fn open_market(
    paths: &[PathBuf],
    options: &InputOptions,
    selection: Selection,
) -> Result<Vec<Reader>> {
    let needs_sifting = |path: &PathBuf| {
        Store::is_at(path) || (selection.ignores_chains && tg::may_hold_chains(path))
    };
    if selection.is_everything() && !paths.iter().any(needs_sifting) {
        return open(paths, options, Some(Contents::Market));
    }
    Ok(vec![select(paths, options, Some(Contents::Market), selection)?])
}

/// As [`open`], but as one file, or none for no paths.
pub fn open_merged(
    paths: &[PathBuf],
    options: &InputOptions,
    wanted: Contents,
) -> Result<Option<Reader>> {
    match paths {
        [] | [_] => Ok(open(paths, options, Some(wanted))?.pop()),
        _ => merge(paths, options, Some(wanted)).map(Some),
    }
}

/// A market's selected rows in time order, and what became of the rest. With `mark_origins`, each
/// tick says which input it is from.
pub fn sort_market(
    paths: &[PathBuf],
    options: &InputOptions,
    selection: Selection,
    mark_origins: bool,
) -> Result<(Reader, tally::Tally, Origins)> {
    let mut collector = Collector::new(Some(Contents::Market), selection, options.skip_bad);
    if mark_origins {
        collector.mark_origins();
    }
    import(paths, options, &mut collector)?;
    options.require_all_fitted()?;
    let origins = collector.take_origins();
    let (file, name) = (temporary_file()?, "a temporary copy of the inputs");
    let tally = options.doubting(|| collector.write(file.try_clone()?, name.to_owned()))?;
    Ok((Reader::new(file, name.to_owned())?, tally, origins))
}

/// Converts `paths` to one temporary `.tg` file.
fn merge(paths: &[PathBuf], options: &InputOptions, wanted: Option<Contents>) -> Result<Reader> {
    select(paths, options, wanted, Selection::default())
}

fn select(
    paths: &[PathBuf],
    options: &InputOptions,
    wanted: Option<Contents>,
    selection: Selection,
) -> Result<Reader> {
    let options = &match wanted {
        Some(Contents::Market) => options.for_market(),
        Some(_) => options.for_table(column::OF_OPTIONS),
        None => options.clone(),
    };
    let mut collector = Collector::new(wanted, selection, options.skip_bad);
    import(paths, options, &mut collector)?;
    reopen(paths, options, collector)
}

/// What was collected from `paths`, as one temporary `.tg` file.
fn reopen(paths: &[PathBuf], options: &InputOptions, collector: Collector) -> Result<Reader> {
    let name = match paths {
        [path] => stream::name_of(path),
        _ => format!("the {} merged inputs", paths.len()),
    };
    let file = temporary_file()?;
    let copy = format!("a temporary copy of {name}");
    let tally = options.doubting(|| collector.write(file.try_clone()?, copy))?;
    if tally.lost_rows() {
        notify!(Summary, "{name}: {tally}");
    }
    Ok(Reader::new(file, name)?)
}
