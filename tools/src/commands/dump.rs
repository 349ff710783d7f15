//! `tickgate dump`: a file's records as a table.

use crate::input::{self, InputOptions};
use crate::output::{self, Format, Selection, TimeFormat};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A .tg file, or anything that `generate` reads; - is stdin
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// The format to print
    #[arg(long = "as", value_name = "FORMAT", value_enum, default_value_t = Format::Csv)]
    printed_as: Format,
    /// How times are written
    #[arg(long, value_name = "FORM", value_enum, default_value_t)]
    time: TimeFormat,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let reader = input::open_any(&args.file, &args.input)?;
    args.input.columns.require_all_fitted()?;
    input::warn_if_torn(&reader);
    if reader.stopped_early() {
        eprintln!(
            "{} is from a run that was stopped early: it holds the first {} results",
            reader.name(),
            reader.record_count()
        );
    }
    output::export(reader, args.selection, output::stdout(args.printed_as, args.time)?)
}
