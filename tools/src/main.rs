//! The `tickgate` command.

mod duration;
mod exit;
mod settings;

use clap::Parser;
use std::process::ExitCode;

/// Prices a stream of option requests against trades: in order, in microseconds, with the same
/// bits on every run.
#[derive(Parser)]
#[command(version)]
struct Cli {}

fn main() -> ExitCode {
    let Cli {} = Cli::parse();
    exit::report(Ok(()))
}
