//! The `tickgate` command, for its own binary and for the Python package. Any release may change it.

#![doc(hidden)]
#![allow(missing_docs, reason = "only tickgate's own crates use it")]

/// Takes the place of the standard one, which panics: a message that nobody can read must not stop a run.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($message)*)));
    }};
}

#[macro_use]
mod flags;

mod commands;
pub mod embedded;
mod exit;
mod terminal;

use clap::{CommandFactory, FromArgMatches, Parser};
use std::ffi::OsString;

const EPILOGUE: &str = "Start with `tickgate demo`. Data goes to stdout, and messages to stderr. \
    The exit code is 0 for success, 1 for a failed check or run, and 2 for bad usage or input.";

/// Prices a stream of option requests against trades: in order, in microseconds, with the same
/// bits on every run.
#[derive(Parser)]
#[command(version, after_help = EPILOGUE)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Does what a command line says, and gives its exit code.
pub fn main(mut words: Vec<OsString>) -> u8 {
    tickgate_config::notice::listen(&terminal::Terminal);
    let mut command = parse(&words);
    if let commands::Command::Run(args) = &command {
        words.splice(2..2, args.preset_flags().into_iter().map(OsString::from));
        command = parse(&words);
    }
    exit::report(command.run())
}

fn parse(words: &[OsString]) -> commands::Command {
    let matches = commands::brief::for_words(Cli::command(), words).get_matches_from(words);
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use std::collections::HashMap;

    #[test]
    fn no_two_flags_collide() {
        super::Cli::command().debug_assert();
    }

    #[test]
    fn a_flag_takes_one_kind_of_value_in_every_command() {
        let mut root = super::Cli::command();
        root.build();
        let (mut commands, mut values) = (vec![&root], HashMap::new());
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands());
            for flag in command.get_arguments() {
                // Some commands need a folder for these.
                let Some(name) = flag.get_long().filter(|it| !["output", "market"].contains(it))
                else {
                    continue;
                };
                let first = *values.entry(name).or_insert(flag.get_value_names());
                assert_eq!(first, flag.get_value_names(), "--{name} of {command}");
            }
        }
    }
}
