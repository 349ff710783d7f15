//! The `tickgate` command.

mod analysis;
mod calendar;
mod commands;
mod duration;
mod exit;
mod input;
mod output;
mod progress;
mod settings;
mod synthetic;

use clap::Parser;
use std::process::ExitCode;

/// Prices a stream of option requests against trades: in order, in microseconds, with the same
/// bits on every run.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    exit::report(Cli::parse().command.run())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_collide() {
        super::Cli::command().debug_assert();
    }
}
