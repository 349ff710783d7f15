//! `tickgate dump`: a file's records as CSV.

use crate::input::{self, InputOptions};
use crate::output::{self, Format, Selection, TimeFormat};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A .tg file, or anything that `generate` reads
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// How times are written
    #[arg(long, value_enum, default_value_t)]
    time: TimeFormat,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let reader = input::open_any(&args.file, &args.input)?;
    if reader.stopped_early() {
        eprintln!(
            "{} is from a run that was stopped early: it holds the first {} results",
            reader.name(),
            reader.record_count()
        );
    }
    output::export(reader, args.selection, output::stdout(Format::Csv, args.time)?)
}
