//! `tickgate price`: values a table of options, or implies the volatilities of a quoted chain.

use crate::flags::Flags;
use clap::{ArgMatches, parser::ValueSource};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use tickgate_batch::price::{self, Job, PriceTermsOptions};
use tickgate_config::settings::{Pricing, Simd};
use tickgate_data::input::{InputOptions, TermsOptions};
use tickgate_data::output::TimeFormat;

#[derive(clap::Args)]
#[command(mut_args(crate::flags::hide_market_flags))]
#[command(group = clap::ArgGroup::new("files").args(["output", "book_out"]).multiple(true))]
pub struct Args {
    /// A table of type,spot,strike,years,rate and vol, market_price or bid,ask; or a Cboe quote
    /// table; - is stdin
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
    /// Fit a surface to a Cboe quote table, or to any file of options' quotes at its last time, and add each contract's volatility and price from it
    #[arg(long, value_name = "ESTIMATOR", value_parser = ["surface"])]
    vol: Option<String>,
    /// Also write a chain as a book for `run --contracts`
    #[arg(long, value_name = "FILE")]
    book_out: Option<PathBuf>,
    /// Replace the files if they exist
    #[arg(long, requires = "files")]
    force: bool,
    /// How a chain's expiries are written
    #[arg(long, value_name = "FORM", value_parser = crate::flags::one_of::<TimeFormat>(), default_value = "rfc3339")]
    time: TimeFormat,
    /// Price a table on up to N threads, which changes no bit [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    // Before `pricing`, which takes the flag out of the matches.
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    pricing: Flags<Pricing>,
    #[command(flatten)]
    terms: Flags<PriceTermsOptions>,
    #[command(flatten)]
    simd: Flags<Simd>,
    #[command(flatten)]
    input: Flags<InputOptions>,
}

flags! {
    #[command(next_help_heading = "Pricing")]
    struct PriceTermsOptions {
        /// The time from which expiries count; a date means its close [default: the `ts` column, or a chain's date line]
        #[arg(long, value_name = "TIME")]
        as_of: Option<String>,
        #[command(flatten)]
        tables: Flags<TermsOptions>,
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    price::price(&args.job())
}

impl Args {
    pub fn job(self) -> Job {
        let Self { file, output, vol, book_out, force, time, model, .. } = self;
        Job {
            file,
            output,
            book_out,
            force,
            time,
            is_model_chosen: model.is_given,
            has_surface: vol.is_some(),
            pricing: self.pricing.0,
            terms: self.terms.0,
            simd: self.simd.0,
            threads: self.threads,
            input: self.input.0,
        }
    }
}

/// Whether `--model` is on the command line, which its value alone does not show.
struct ModelFlag {
    is_given: bool,
}

impl clap::FromArgMatches for ModelFlag {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { is_given: matches.value_source("model") == Some(ValueSource::CommandLine) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl clap::Args for ModelFlag {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}
