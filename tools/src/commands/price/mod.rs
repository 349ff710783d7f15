//! `tickgate price`: values a table of options, each with its own spot and volatility.

mod answers;
mod batch;
mod columns;

use crate::input::{InputOptions, table::Table};
use crate::output::{self, Destination, Format, Outlet, TimeFormat};
use crate::progress::Progress;
use crate::settings::{Pricing, Simd};
use batch::Batch;
use columns::Columns;
use std::path::PathBuf;
use tickgate_core::record::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A table of type,spot,strike,years,rate,vol, and optionally dividend_yield and steps;
    /// - is standard input
    file: PathBuf,
    /// The .csv file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    pricing: Pricing,
    #[command(flatten)]
    simd: Simd,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let time = TimeFormat::default();
    let Some(output) = args.output.clone() else {
        return price(&args, output::stdout(Format::Csv, time)?);
    };
    let destination = Destination { output, force: args.force, time };
    let (outlet, file) = destination.stage_table(&[&args.file])?;
    price(&args, outlet)?;
    file.commit()
}

fn price(args: &Args, outlet: Outlet) -> anyhow::Result<()> {
    let mut batch = Batch::new(args.pricing.method(), args.simd.level()?);
    let mut input = Table::open(&args.file, &args.input)?;
    let columns = Columns::find(&input, &args.pricing.method())?;
    let progress =
        if outlet.is_file() { Progress::counter("Rows priced:") } else { Progress::hidden() };
    let mut table = outlet.start(&columns.of_output())?;

    let mut statuses = vec![0; Status::ALL.len()];
    let mut has_more = true;
    while has_more {
        while has_more && !batch.is_full() {
            has_more = input.next_row(|row| batch.push(row, &columns))?.is_some();
        }
        batch.price();
        for (cells, status) in batch.answers(&columns) {
            table.row(cells)?;
            statuses[status as usize] += 1;
        }
        progress.set(statuses.iter().sum());
        batch.clear();
    }
    table.finish()?;
    drop(progress);

    for (status, rows) in Status::ALL.iter().zip(statuses) {
        if rows > 0 && *status != Status::Ok {
            eprintln!("rows with status {}: {rows}", status.name());
        }
    }
    if let Some(skipped) = input.into_bad_rows().summary() {
        eprintln!("{skipped}");
    }
    Ok(())
}
