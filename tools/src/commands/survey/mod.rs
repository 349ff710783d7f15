//! `tickgate survey`: what a market's files hold, and which symbols are worth keeping.

mod census;
mod page;
mod traffic;
mod words;

use crate::input::{self, Collector, InputOptions, SECOND_NS, Selection};
use crate::output::{Cell, Column, Destination, Outlet, TimeFormat, Type};
use crate::page::PageFile;
use anyhow::{Result, ensure};
use census::Census;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use tickgate_core::tg::Contents;
use tickgate_linux::tg::Reader;

const LISTED_BY_DEFAULT: usize = 20;
const PLOTTED_MAX: usize = 50;

/// The symbol is first, where `--symbols-file` looks for it.
const COLUMNS: [(&str, Type); 12] = [
    ("symbol", Type::Text),
    ("rank", Type::Integer),
    ("trades", Type::Integer),
    ("share", Type::Number),
    ("cumulative_share", Type::Number),
    ("quotes", Type::Integer),
    ("volume", Type::Number),
    ("low", Type::Number),
    ("high", Type::Number),
    ("mean_per_second", Type::Number),
    ("peak_per_second", Type::Integer),
    ("peak_ts", Type::Time),
];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("files").args(["output", "html"]).multiple(true))]
pub struct Args {
    /// Trades and quotes, in any format that `generate` reads; - is stdin
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// List only the N symbols with the most trades [default: 20, and all in --output]
    #[arg(long, value_name = "N")]
    top: Option<NonZero<usize>>,
    /// Write the ranking as a table. `generate --symbols-file` takes a .csv as it is
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a page with plots of rates, prices and volumes
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Replace the files if they exist
    #[arg(long, requires = "files")]
    force: bool,
    #[command(flatten)]
    reading: InputOptions,
}

pub fn run(args: Args) -> Result<()> {
    let Args { inputs, top, output, html, force, reading } = args;
    ensure!(html.is_none() || html != output, "--output and --html name the same file");
    let read: Vec<&PathBuf> = inputs.iter().chain(reading.paths()).collect();
    let table = output.map(|output| Destination { output, force, time: TimeFormat::default() });
    let table = table.map(|destination| destination.stage_table(&read)).transpose()?;
    let page_file = html.map(|path| PageFile::new(&path, force, &read)).transpose()?;

    // Vendors sort by symbol, and a peak is found in time order.
    let mut collector = Collector::new(Some(Contents::Market), Selection::default(), &reading);
    collector.read(&inputs, &reading)?;
    reading.columns.require_all_fitted()?;
    let (sorted, name) = (input::temporary_file()?, "a temporary copy of the inputs");
    let tally = collector.write(sorted.try_clone()?, name.to_owned())?.to_string();
    let sorted = Reader::new(sorted, name.to_owned())?;
    ensure!(sorted.record_count() > 0, "there is nothing to survey: {tally}");
    let listed = top.map_or(LISTED_BY_DEFAULT, NonZero::get);
    let plotted = if page_file.is_some() { listed.min(PLOTTED_MAX) } else { 0 };
    let census = Census::take(sorted, plotted)?;

    if let Some((outlet, file)) = table {
        write_ranking(&census, top.map_or(usize::MAX, NonZero::get), outlet)?;
        file.commit()?;
    }
    if let Some(file) = page_file {
        let title = match &inputs[..] {
            [only] => only.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            _ => format!("{} files", inputs.len()),
        };
        file.write(&page::page(&title, &census, &tally, listed))?;
    }
    Ok(io::stdout().write_all(words::text(&census, &tally, listed).as_bytes())?)
}

fn write_ranking(census: &Census, top: usize, outlet: Outlet) -> Result<()> {
    let mut table = outlet.start(&COLUMNS.map(|(name, holds)| Column { name, holds }))?;
    let number = |value: Option<f64>| value.map_or(Cell::Absent, Cell::Number);
    for (symbol, rank) in census.ranking.iter().take(top).zip(1..) {
        let ((low, high), peak) = (symbol.prices.unzip(), symbol.traffic.peak);
        table.row([
            Cell::Text(symbol.name.as_str()),
            Cell::Integer(rank),
            Cell::Integer(symbol.trades as i64),
            number(census.share(symbol.trades)),
            number(census.share(symbol.cumulative_trades)),
            Cell::Integer(symbol.quotes() as i64),
            Cell::Number(symbol.volume),
            number(low),
            number(high),
            Cell::Number(symbol.traffic.per_second(&census.span_s)),
            Cell::Integer(peak.tuples as i64),
            Cell::Time(peak.time_s.saturating_mul(SECOND_NS)),
        ])?;
    }
    Ok(table.finish()?)
}
