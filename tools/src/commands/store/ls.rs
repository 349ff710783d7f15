//! `tickgate store ls`: a store's blocks as a table.

use std::path::PathBuf;
use tickgate_config::words::counted;
use tickgate_data::output::{self, Format, TimeFormat};
use tickgate_data::store::{Kind, Store};

#[derive(clap::Args)]
pub struct Args {
    /// The store's folder, or its http:// address
    #[arg(value_name = "DIR")]
    store: PathBuf,
    /// The format to print
    #[arg(long = "as", value_name = "FORMAT", value_parser = crate::flags::one_of::<Format>(), default_value = "csv")]
    printed_as: Format,
    /// How times are written
    #[arg(long, value_name = "FORM", value_parser = crate::flags::one_of::<TimeFormat>(), default_value = "rfc3339")]
    time: TimeFormat,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let store = Store::open(&args.store)?;
    let manifest = store.manifest();
    manifest.list(output::stdout(args.printed_as, args.time)?)?;
    let trades = counted(manifest.rows_of(Kind::Trade), "trade");
    let quotes = counted(manifest.rows_of(Kind::Quote), "quote");
    let rows = match manifest.rows_of(Kind::OptionQuote) {
        0 => format!("{trades} and {quotes}"),
        options => format!("{trades}, {quotes} and {}", counted(options, "option quote")),
    };
    eprintln!("{rows}; state {}", manifest.fingerprint());
    Ok(())
}
