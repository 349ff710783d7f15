//! `tickgate analyze`: checks a run's results, and reports its speed.

use crate::analysis::{self, Effort, Inputs};
use crate::input::{self, InputOptions};
use anyhow::Context;
use std::io::{self, Write};
use std::path::PathBuf;
use tickgate_linux::tg::Reader;

#[derive(clap::Args)]
pub struct Args {
    /// The .tg file that `run` wrote
    results: PathBuf,
    /// The run's market files, in the run's order
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "requests")]
    market: Vec<PathBuf>,
    /// The run's requests
    #[arg(long, value_name = "FILE", requires = "market")]
    requests: Option<PathBuf>,
    /// Recompute every price and volatility, however long that takes
    #[arg(long)]
    exhaustive: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let results = Reader::open(&args.results)?;
    let inputs = match &args.requests {
        Some(requests) => Some(Inputs {
            market: input::open_market(&args.market, &args.input)?,
            requests: input::open_requests(requests, &args.input)?,
        }),
        None => None,
    };
    let effort = if args.exhaustive { Effort::Exhaustive } else { Effort::Sample };
    let report = analysis::analyze(results, inputs, effort)?;
    let text =
        if args.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    let printed = io::stdout().write_all(text.as_bytes());
    // A closed pipe is a quiet success, so it must not come before a failed check.
    report.outcome()?;
    printed.context("cannot write standard output")
}
