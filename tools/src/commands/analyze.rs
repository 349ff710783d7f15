//! `tickgate analyze`: checks a run's results, and reports its speed.

use crate::analysis::{self, Effort};
use crate::input::{InputOptions, RunFiles};
use anyhow::Context;
use std::io::{self, Write};
use std::path::PathBuf;
use tickgate_linux::tg::Reader;

#[derive(clap::Args)]
pub struct Args {
    /// The .tg file that `run` wrote
    results: PathBuf,
    /// Recompute every price and volatility, however long that takes
    #[arg(long)]
    exhaustive: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "The run's inputs, as it was given them")]
    files: RunFiles,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let results = Reader::open(&args.results)?;
    let inputs = args.files.open(&args.input, false)?;
    let effort = if args.exhaustive { Effort::Exhaustive } else { Effort::Sample };
    let report = analysis::analyze(results, inputs, effort)?;
    let text =
        if args.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    let printed = io::stdout().write_all(text.as_bytes());
    // A closed pipe is a quiet success, so it must not come before a failed check.
    report.outcome()?;
    printed.context("cannot write standard output")
}
