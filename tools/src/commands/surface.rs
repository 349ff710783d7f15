//! `tickgate surface`: fits volatility surfaces to options' quotes, and shows them.

use crate::flags::{Flags, one_of};
use std::path::PathBuf;
use tickgate_batch::surface::{self, Job, Outputs};
use tickgate_config::duration::Duration;
use tickgate_config::settings::{Fitting, Matching, Model, Simd, Volatility};
use tickgate_data::input::{InputOptions, SelectionOptions, TermsOptions};
use tickgate_data::output::TimeFormat;

pub type Args = Flags<Job>;

flags! {
    #[command(mut_arg("reprice", |flag| flag.hide(true)))]
    struct Job {
        /// Options' quotes, and their underlyings' trades or quotes: a store, or any format that `generate` reads
        #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
        market: Vec<PathBuf>,
        /// Show each underlying's last fit in each period of this length
        #[arg(long, value_name = "DURATION", default_value = "1m")]
        every: Duration,
        #[command(flatten)]
        outputs: Flags<Outputs>,
        #[command(flatten)]
        selection: Flags<SelectionOptions>,
        #[command(flatten)]
        input: Flags<InputOptions>,
        #[command(flatten)]
        matching: Flags<Matching>,
        #[command(flatten)]
        fitting: Flags<Fitting>,
        /// What prices the quotes: black-scholes or tabulated. It changes no slice
        #[arg(long, value_parser = one_of::<Model>(), default_value = "black-scholes")]
        #[arg(hide_possible_values = true, help_heading = "Pricing")]
        model: Model,
        /// The trading time in a year, for --variance-time trading
        #[arg(long, value_name = "DURATION", default_value_t = Volatility::DEFAULT.year, help_heading = "Pricing")]
        year: Duration,
        #[command(flatten)]
        terms: Flags<TermsOptions>,
        #[command(flatten)]
        simd: Flags<Simd>,
    }
}

flags! {
    #[command(group = clap::ArgGroup::new("files").args(["output", "html", "quotes_out"]).multiple(true))]
    struct Outputs {
        /// Write a row for each slice to this .csv, .jsonl or .parquet file [default: CSV on stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Write a page of the smiles, the term structure, the forwards and the quotes that are missed
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Write each quote beside its price from the surface
        #[arg(long, value_name = "FILE")]
        quotes_out: Option<PathBuf>,
        /// Replace the files if they exist
        #[arg(long, requires = "files")]
        force: bool,
        /// How times are written
        #[arg(long, value_name = "FORM", value_parser = one_of::<TimeFormat>(), default_value = "rfc3339")]
        time: TimeFormat,
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    surface::surface(&args).map(drop)
}
