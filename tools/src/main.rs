//! The `tickgate` command.

/// Takes the place of the standard one, which panics: a message that nobody can read must not stop a run.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($message)*)));
    }};
}

mod analysis;
mod calendar;
#[cfg(feature = "cluster")]
mod cluster;
mod commands;
mod duration;
mod exit;
mod feed;
mod input;
mod machine;
mod output;
mod page;
mod progress;
mod query;
mod settings;
mod store;
mod synthetic;
mod toml_file;

use clap::Parser;
use std::ffi::OsString;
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
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let mut command = Cli::parse_from(&words).command;
    if let commands::Command::Run(args) = &command {
        words.splice(2..2, args.preset_flags().into_iter().map(OsString::from));
        command = Cli::parse_from(&words).command;
    }
    exit::report(command.run())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_collide() {
        super::Cli::command().debug_assert();
    }
}
