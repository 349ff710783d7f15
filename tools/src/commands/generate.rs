//! `tickgate generate`: converts inputs to one file, or makes up trades, requests or a chain.

use crate::flags::{Flags, count, one_of};
use std::path::PathBuf;
use tickgate_config::duration::Duration;
use tickgate_core::surface::{MAX_EXPIRIES, MAX_STRIKES};
use tickgate_data::generate::{self, ChainShape, Job};
use tickgate_data::input::{InputOptions, SelectionOptions};
use tickgate_data::output::{Destination, TickKind};

pub type Args = Flags<Job>;

/// Clap's own would put the four sources on one long line.
const USAGE: &str = "tickgate generate [OPTIONS] --output <FILE> <INPUT>...
       tickgate generate [OPTIONS] --output <FILE> --synthetic <TRADES>
       tickgate generate [OPTIONS] --output <FILE> --requests-for <MARKET>
       tickgate generate [OPTIONS] --output <FILE> --chain-for <MARKET>";

flags! {
    #[command(override_usage = USAGE)]
    #[command(group(clap::ArgGroup::new("origin").required(true)))]
    #[command(group(clap::ArgGroup::new("made_up").conflicts_with("SelectionOptions")))]
    struct Job {
        /// Files to merge by time: CSV, JSON Lines, Parquet, Daily TAQ, Lean, LOBSTER, DBN, captures, ITCH or .tg, plain or in gzip, zstd or zip, or a store; - is stdin
        #[arg(value_name = "INPUT", group = "origin")]
        inputs: Vec<PathBuf>,
        /// Make up a day of this many trades in ten symbols
        #[arg(long, value_name = "TRADES", groups = ["origin", "made_up"])]
        synthetic: Option<u32>,
        /// Make up this many trading days, each with that many trades
        #[arg(long, value_name = "N", default_value_t = 1, conflicts_with_all = ["inputs", "requests_for", "chain_for"])]
        #[arg(value_parser = clap::value_parser!(u16).range(1..=10_000))]
        days: u16,
        /// Make up one request for each trade of this file
        #[arg(long, value_name = "MARKET", groups = ["origin", "made_up"])]
        requests_for: Option<PathBuf>,
        /// Make up options' quotes that follow the trades of this file, at a rate of 3%
        #[arg(long, value_name = "MARKET", group = "origin", conflicts_with = "kind")]
        chain_for: Option<PathBuf>,
        /// The same seed makes up the same rows
        #[arg(long, default_value_t = 1, conflicts_with = "inputs")]
        seed: u64,
        /// Read options with a bid and an ask as option-quote, not as requests. A table gets only this kind of a market
        #[arg(long, value_parser = one_of::<TickKind>(), conflicts_with = "made_up")]
        kind: Option<TickKind>,
        #[command(flatten)]
        destination: Flags<Destination>,
        #[command(flatten)]
        chain: Flags<ChainShape>,
        #[command(flatten)]
        reading: Flags<InputOptions>,
        #[command(flatten)]
        selection: Flags<SelectionOptions>,
    }
}

flags! {
    #[command(next_help_heading = "With --chain-for")]
    #[group(conflicts_with_all = ["inputs", "synthetic", "requests_for"])]
    struct ChainShape {
        /// Quote the whole chain at each multiple of this
        #[arg(long, value_name = "DURATION", default_value = "5m")]
        every: Duration,
        /// List this many expiries on each symbol, from a week to two years
        #[arg(long, value_name = "N", default_value_t = 6, value_parser = count(1..=MAX_EXPIRIES as _))]
        expiries: usize,
        /// List a call and a put at this many strikes of each expiry
        #[arg(long, value_name = "N", default_value_t = 40, value_parser = count(1..=MAX_STRIKES as _))]
        strikes: usize,
        /// Make them American, and not European
        #[arg(long)]
        american: bool,
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    eprintln!("{}: {}", args.destination.output.display(), generate::generate(&args)?);
    Ok(())
}
