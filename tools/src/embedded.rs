//! The commands as calls, for a program that spells their flags and prints nothing.
//!
//! The flags, their defaults and their checks are the command line's own.

use crate::commands::{dump, generate, price, query, risk, run, surface};
use crate::flags::{Flags, count};
use anyhow::{Result, anyhow, bail};
use clap::{ArgAction, Args, Command, FromArgMatches};
use std::ffi::OsString;
use std::path::Path;
use tickgate_batch::inline::Options;
use tickgate_batch::surface::Fitted;
use tickgate_config::Stopper;
use tickgate_config::settings::{Settings, Simd};
use tickgate_core::symbol::MAX_SYMBOLS;
use tickgate_data::input::{InputOptions, TermsOptions};

flags! {
    struct Options {
        #[arg(long, value_name = "N", default_value_t = 1024, value_parser = count(1..=MAX_SYMBOLS as u64))]
        max_symbols: usize,
        #[arg(long, value_name = "N", default_value_t = 16384, value_parser = count(0..=1 << 24))]
        max_contracts: usize,
        #[arg(long, value_name = "N", default_value_t = 4096, value_parser = count(0..=1 << 20))]
        max_positions: usize,
        #[arg(long, value_name = "N", value_parser = count(1..=u32::MAX as u64 / 2))]
        panes: Option<usize>,
        #[command(flatten)]
        input: Flags<InputOptions>,
        #[command(flatten)]
        settings: Flags<Settings>,
        #[command(flatten)]
        terms: Flags<TermsOptions>,
        #[command(flatten)]
        simd: Flags<Simd>,
    }
}

pub struct Flag {
    /// Without its dashes.
    pub name: String,
    /// What `--help` calls its value, if it needs one.
    pub value: Option<String>,
    pub repeats: bool,
}

/// The command `engine` stands for [`engine`].
pub fn flags(command: &str) -> Vec<Flag> {
    let root = <crate::Cli as clap::CommandFactory>::command();
    let command = root.find_subcommand(command).cloned();
    let mut command = command.unwrap_or_else(grammar::<Flags<Options>>).disable_help_flag(true);
    command.build();
    let flag = |flag: &clap::Arg| {
        let needs_value = flag.get_num_args().is_some_and(|values| values.min_values() > 0);
        let value = flag.get_value_names().and_then(<[_]>::first).map(ToString::to_string);
        Some(Flag {
            name: flag.get_long()?.to_owned(),
            value: needs_value.then(|| value.unwrap_or_default()),
            repeats: matches!(flag.get_action(), ArgAction::Append),
        })
    };
    command.get_arguments().filter_map(flag).collect()
}

/// Does what `command` does with these `words` after it. `dump` writes to `output`, as it has no
/// flag for that. Only `surface` leaves something.
pub fn call(
    command: &str,
    words: &[OsString],
    output: &Path,
    stopper: Stopper,
) -> Result<Option<Fitted>> {
    match command {
        "dump" => parse::<dump::Args>(words)?.write_to(output)?,
        "generate" => {
            let summary = tickgate_data::generate::generate(&parse::<generate::Args>(words)?.0)?;
            tickgate_config::notify!(Summary, "{summary}");
        }
        "price" => tickgate_batch::price::price(&price_job(words)?)?,
        "query" => parse::<query::Args>(words)?.answer(stopper)?,
        "risk" => tickgate_batch::risk::risk(&parse::<risk::Args>(words)?.0)?,
        "run" => {
            let preset = parse::<run::Args>(words)?.preset_flags().into_iter().map(OsString::from);
            let words = Vec::from_iter(preset.chain(words.iter().cloned()));
            parse::<run::Args>(&words)?.run_until(stopper)?
        }
        "surface" => {
            return tickgate_batch::surface::surface(&parse::<surface::Args>(words)?.0).map(Some);
        }
        _ => bail!("{command} cannot be called"),
    }
    Ok(None)
}

pub fn price_job(words: &[OsString]) -> Result<tickgate_batch::price::Job> {
    Ok(parse::<price::Args>(words)?.job())
}

/// An inline engine's options: those of `run` that decide its results, and its room.
pub fn engine(words: &[OsString]) -> Result<Options> {
    Ok(parse::<Flags<Options>>(words)?.0)
}

fn grammar<A: Args>() -> Command {
    A::augment_args(Command::new("tickgate").no_binary_name(true).disable_help_flag(true))
}

fn parse<A: Args + FromArgMatches>(words: &[OsString]) -> Result<A> {
    let matches = grammar::<A>().try_get_matches_from(words);
    matches.and_then(|mut matches| A::from_arg_matches_mut(&mut matches)).map_err(|error| {
        // After the cause come the usage and a pointer to `--help`.
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        anyhow!(Vec::from_iter(cause.lines().map(str::trim)).join(" "))
    })
}
