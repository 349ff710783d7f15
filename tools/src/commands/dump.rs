//! `tickgate dump`: a file's records as a table.

use crate::flags::Flags;
use std::path::{Path, PathBuf};
use tickgate_data::input::InputOptions;
use tickgate_data::output::{self, Destination, Format, Selection, TimeFormat};

#[derive(clap::Args)]
pub struct Args {
    /// A .tg file, anything that `generate` reads, or the path of `serve --shm`; - is stdin
    file: PathBuf,
    /// Print the results of `serve --shm FILE` as they come, until it ends [default: its latest values]
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    selection: Flags<Selection>,
    /// The format to print
    #[arg(long = "as", value_name = "FORMAT", value_parser = crate::flags::one_of::<Format>(), default_value = "csv")]
    printed_as: Format,
    /// How times are written
    #[arg(long, value_name = "FORM", value_parser = crate::flags::one_of::<TimeFormat>(), default_value = "rfc3339")]
    time: TimeFormat,
    #[command(flatten)]
    input: Flags<InputOptions>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let outlet = output::stdout(args.printed_as, args.time)?;
    if args.follow {
        let stopper = &tickgate_linux::stop_on_interrupt;
        return tickgate_data::shm::follow(&args.file, args.selection.0, outlet, stopper);
    }
    tickgate_data::dump::dump(&args.file, &args.input, args.selection.0, outlet)
}

impl Args {
    /// Writes to `output` what would be printed.
    pub fn write_to(&self, output: &Path) -> anyhow::Result<()> {
        let destination = Destination { output: output.into(), force: false, time: self.time };
        let (outlet, table) = destination.stage_table(&[&self.file])?;
        tickgate_data::dump::dump(&self.file, &self.input, self.selection.0, outlet)?;
        table.commit()
    }
}
