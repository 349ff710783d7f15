//! The subcommands. Each is a module with its `Args` and a `run`.

mod address;
mod analyze;
pub mod brief;
#[cfg(feature = "cluster")]
mod cluster;
mod completions;
mod demo;
mod demo_live;
mod doctor;
pub mod dump;
mod feeds;
pub mod generate;
mod man;
#[cfg(not(feature = "cluster"))]
mod no_cluster;
pub mod price;
pub mod query;
mod replay;
pub mod risk;
pub mod run;
mod serve;
mod store;
pub mod surface;
mod survey;
mod sweep;

#[cfg(not(feature = "cluster"))]
use no_cluster as cluster;

use anyhow::Context;
use std::io::Write;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
pub enum Command {
    /// Price and check a made-up trading day, or serve one live
    Demo(demo::Args),
    /// Convert market data or options to a .tg file, or make some up
    Generate(generate::Args),
    /// Price a book, or a stream of requests, against a market
    Run(run::Args),
    /// Take exchange feeds, and price for clients live
    Serve(serve::Args),
    /// Send a capture, or a market encoded as a feed, to an address
    Replay(replay::Args),
    /// Compute bars, VWAP, volatility, forecasts, or a query of your own
    Query(query::Args),
    /// Keep trades and quotes as Parquet, by date and symbol
    Store(store::Args),
    /// Share a run among machines, through NATS JetStream
    Cluster(cluster::Args),
    /// Print a file's records as a table
    Dump(dump::Args),
    /// Verify a run's results, and report its throughput and latency
    Analyze(analyze::Args),
    /// Value a table of options, or imply a chain's volatilities
    Price(price::Args),
    /// Fit volatility surfaces to option quotes
    Surface(surface::Args),
    /// Sum the profit and Greeks of positions, and run scenarios
    Risk(risk::Args),
    /// Rank a market's symbols, and show its message rates
    Survey(survey::Args),
    /// List the built-in exchange feeds, or print one's declaration
    Feeds(feeds::Args),
    /// Measure and verify a matrix of runs, such as the thesis's experiments
    Sweep(sweep::Args),
    /// Check how well this machine suits low latency
    Doctor(doctor::Args),
    /// Print a shell's script for completing commands and flags
    Completions(completions::Args),
    /// Print the manual page, or write one for each command
    Man(man::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Generate(args) => generate::run(args),
            Self::Demo(args) => demo::run(args),
            Self::Run(args) => run::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Query(args) => query::run(args),
            Self::Store(args) => store::run(args),
            Self::Cluster(args) => cluster::run(args),
            Self::Dump(args) => dump::run(args),
            Self::Analyze(args) => analyze::run(args),
            Self::Price(args) => price::run(args),
            Self::Surface(args) => surface::run(args),
            Self::Risk(args) => risk::run(args),
            Self::Survey(args) => survey::run(args),
            Self::Feeds(args) => feeds::run(args),
            Self::Sweep(args) => sweep::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

fn print_report(
    report: &(impl std::fmt::Display + serde::Serialize),
    as_json: bool,
) -> anyhow::Result<()> {
    let text =
        if as_json { serde_json::to_string_pretty(report)? + "\n" } else { report.to_string() };
    std::io::stdout().write_all(text.as_bytes()).context("cannot write standard output")
}
