//! `tickgate price`: values a table of options, or implies the volatilities of a quoted chain.

mod answers;
mod backdrop;
mod batch;
mod chain;
mod columns;
mod table;
mod valuer;

use crate::input::{
    InputOptions, cboe,
    table::{Table, column},
};
use crate::output::{self, Destination, Format, Outlet, TableFile, TimeFormat};
use crate::settings::{Pricing, Simd};
use anyhow::{Result, ensure};
use backdrop::BackdropOptions;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(mut_args(InputOptions::hide_market_flags))]
#[command(group = clap::ArgGroup::new("files").args(["output", "book_out"]).multiple(true))]
pub struct Args {
    /// A table of type,spot,strike,years,rate and vol or market_price, or a Cboe quote table;
    /// - is stdin
    ///
    /// An OCC symbol may stand for type, strike and years. Optional columns: style,
    /// exercises_per_year, dividend_yield, dividends, steps.
    ///
    /// A Cboe quote table gives each contract's implied volatilities and Greeks, by black-scholes
    /// unless --model says otherwise.
    file: PathBuf,
    /// The .csv, .jsonl or .parquet file to write [default: CSV on stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a Cboe quote table as a book for `run --contracts`
    #[arg(long, value_name = "FILE")]
    book_out: Option<PathBuf>,
    /// Replace the files if they exist
    #[arg(long, requires = "files")]
    force: bool,
    /// How a Cboe quote table's expiries are written
    #[arg(long, value_name = "FORM", value_enum, default_value_t)]
    time: TimeFormat,
    // Before `pricing`, which takes the flag out of the matches.
    #[command(flatten)]
    model: chain::ModelFlag,
    #[command(flatten)]
    pricing: Pricing,
    #[command(flatten)]
    backdrop: BackdropOptions,
    #[command(flatten)]
    simd: Simd,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.book_out.is_none() || args.book_out != args.output,
        "--output and --book-out name the same file"
    );
    let (outlet, file) = args.output.as_deref().map(|path| args.stage(path)).transpose()?.unzip();
    let book = args.book_out.as_deref().map(|path| args.stage(path)).transpose()?;
    let outlet = outlet.map_or_else(|| output::stdout(Format::Csv, args.time), Ok)?;

    let backdrop = args.backdrop.load(&args.input)?;
    let mut input = Table::open(&args.file, &args.input.for_table(column::OF_OPTIONS))?;
    args.input.columns.require_all_fitted()?;
    if cboe::is_chain(&input) {
        chain::price(&mut input, &args, &backdrop, outlet, book)?;
    } else {
        let name = input.name();
        ensure!(book.is_none(), "{name} is not a Cboe quote table, which --book-out needs");
        table::price(&mut input, &args, &backdrop, outlet)?;
    }
    if let Some(skipped) = input.into_bad_rows().summary() {
        eprintln!("{skipped}");
    }
    if backdrop.left_dividends_unused() {
        eprintln!("warning: no symbol of --dividends is in the input");
    }
    file.map_or(Ok(()), TableFile::commit)
}

impl Args {
    fn stage(&self, output: &Path) -> Result<(Outlet, TableFile)> {
        let tables = self.backdrop.terms.paths().chain(self.input.paths());
        let inputs: Vec<&PathBuf> = tables.chain([&self.file]).collect();
        Destination { output: output.to_owned(), force: self.force, time: self.time }
            .stage_table(&inputs)
    }
}
