//! `tickgate run`: prices requests against trades.

mod preset;

use crate::flags::Flags;
use preset::Preset;
use tickgate_batch::run::{ResultsFile, Run};
use tickgate_config::Stopper;
use tickgate_config::machine::{Flow, Machine};
use tickgate_config::settings::{Settings, Simd};
use tickgate_data::input::{InputOptions, RunFiles, TermsOptions};
use tickgate_data::output::Destination;

/// The groups of flags that a journal has settled.
pub(super) const RECORDED: [&str; 5] =
    ["Matching", "Volatility", "Fitting", "Pricing", "TermsOptions"];

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(mut_arg("reprice", |flag| flag.conflicts_with("requests")))]
#[command(mut_arg("journal", |flag| flag.conflicts_with_all(RECORDED)))]
pub struct Args {
    /// One of the thesis's configurations. Other flags override its own
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "journal")]
    preset: Option<Preset>,
    #[command(flatten)]
    run: Flags<Run>,
}

flags! {
    struct Run {
        #[command(flatten)]
        files: Flags<RunFiles>,
        #[command(flatten, next_help_heading = None)]
        output: Flags<ResultsFile>,
        #[command(flatten)]
        input: Flags<InputOptions>,
        #[command(flatten)]
        settings: Flags<Settings>,
        #[command(flatten)]
        terms: Flags<TermsOptions>,
        #[command(flatten)]
        simd: Flags<Simd>,
        #[command(flatten)]
        flow: Flags<Flow>,
        #[command(flatten)]
        machine: Flags<Machine>,
    }
}

flags! {
    struct ResultsFile {
        #[command(flatten)]
        destination: Flags<Destination>,
        /// Keep the whole results that the same run left in the .tg output, if any, and price the rest
        #[arg(long, conflicts_with = "force")]
        resume: bool,
    }
}

impl Args {
    /// The flags that `--preset` stands for, which go before the user's own.
    pub fn preset_flags(&self) -> Vec<&'static str> {
        self.preset.into_iter().flat_map(|preset| preset.flags(self.run.files.asks())).collect()
    }

    pub fn run_until(&self, stopper: Stopper) -> anyhow::Result<()> {
        tickgate_batch::run::run(&self.run, stopper)
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    args.run_until(&tickgate_linux::stop_on_interrupt)
}
