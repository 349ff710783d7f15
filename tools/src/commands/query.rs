//! `tickgate query`: runs a query over files.

use crate::flags::Flags;
use anyhow::{Result, ensure};
use std::io::Write;
use std::path::PathBuf;
use tickgate_config::{Stopper, notify, toml_file};
use tickgate_core::query::NodeStatus;
use tickgate_data::input::{InputOptions, SelectionOptions};
use tickgate_data::output::TimeFormat;
use tickgate_query::{BUILT_IN, Choice, Job, Layout, Query};

#[derive(clap::Args)]
#[command(mut_args(crate::flags::hide_contract_flags))]
pub struct Args {
    #[command(flatten)]
    choice: Flags<Choice>,
    /// Trades and quotes: a store, .tg files, or anything that `generate` reads
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "query")]
    market: Vec<PathBuf>,
    /// The file for the query's first output: .csv, .jsonl or .parquet; /dev/null writes nothing [default: CSV on stdout]
    #[arg(short, long, value_name = "FILE", requires = "market")]
    output: Option<PathBuf>,
    /// The file for another of its outputs
    #[arg(long, value_name = "OUTPUT=FILE", value_parser = named_file, requires = "market")]
    also: Vec<(String, PathBuf)>,
    /// Draw every output on a page. Without -o, no rows are printed
    #[arg(long, value_name = "FILE", requires = "market")]
    html: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// How times are written
    #[arg(long, value_name = "FORM", value_parser = crate::flags::one_of::<TimeFormat>(), default_value = "rfc3339")]
    time: TimeFormat,
    /// Check the query and list its nodes; with --market, on stderr after the run, with their states and counts
    #[arg(long, requires = "query")]
    explain: bool,
    /// Print the query's file, to start one of your own from
    #[arg(long, requires = "query", conflicts_with_all = ["market", "explain", "set"])]
    print: bool,
    #[command(flatten)]
    selection: Flags<SelectionOptions>,
    #[command(flatten)]
    input: Flags<InputOptions>,
    #[command(flatten)]
    layout: Flags<Layout>,
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or("write OUTPUT=FILE, such as jumps=jumps.csv")?;
    Ok((name.to_owned(), path.into()))
}

pub fn run(args: Args) -> Result<()> {
    let text = if args.choice.query.is_none() {
        BUILT_IN.map(|(name, text)| format!("{name:<19}{}\n", toml_file::title(text))).concat()
    } else if args.print {
        args.choice.text()?
    } else if !args.market.is_empty() {
        return args.answer(&tickgate_linux::stop_on_interrupt);
    } else {
        let query = args.load()?;
        ensure!(args.explain, "give --market to run {}, or --explain to see its nodes", query.name);
        query.explained(&vec![NodeStatus::default(); query.nodes.len()]) + "\n"
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

impl Args {
    fn load(&self) -> Result<Query> {
        let query = self.choice.load()?;
        query.notes.iter().for_each(|note| notify!(Note, "{note}"));
        Ok(query)
    }

    /// Runs the query on its market.
    pub fn answer(self, stopper: Stopper) -> Result<()> {
        let query = self.load()?;
        let job = Job {
            choice: self.choice.0,
            market: self.market,
            output: self.output,
            also: self.also,
            html: self.html,
            force: self.force,
            time: self.time,
            explain: self.explain,
            selection: self.selection.0,
            input: self.input.0,
            layout: self.layout.0,
        };
        job.answer(query, stopper)
    }
}
