//! `tickgate run`: prices requests against trades.

mod book;
mod preset;
mod results;
mod resume;

use crate::exit::Failed;
use crate::input::{Given, InputOptions, RunFiles, RunInputs, TermsOptions};
use crate::machine::{self, Flow, Load, Machine, advise};
use crate::progress::Progress;
use crate::settings::{RunNotes, Settings, Simd, Spot, with_estimator};
use anyhow::Context;
use preset::Preset;
use tickgate_core::terms::Terms;
use tickgate_core::tg::Columns;
use tickgate_core::volatility::Estimator;
use tickgate_linux::tg::Ending;
use tickgate_linux::{Engine, Inputs, Outcome, Pricing};

/// The groups of flags that a journal has settled.
pub(super) const RECORDED: [&str; 4] = ["Matching", "Volatility", "Pricing", "TermsOptions"];

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(mut_arg("reprice", |flag| flag.conflicts_with("requests")))]
#[command(mut_arg("journal", |flag| flag.conflicts_with_all(RECORDED)))]
pub struct Args {
    /// One of the thesis's configurations. Other flags override its own
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "journal")]
    preset: Option<Preset>,
    #[command(flatten)]
    files: RunFiles,
    #[command(flatten, next_help_heading = None)]
    output: results::Output,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    terms: TermsOptions,
    #[command(flatten)]
    simd: Simd,
    #[command(flatten)]
    flow: Flow,
    #[command(flatten)]
    machine: Machine,
}

impl Args {
    /// The flags that `--preset` stands for, which go before the user's own.
    pub fn preset_flags(&self) -> Vec<&'static str> {
        self.preset.into_iter().flat_map(|preset| preset.flags(self.files.asks())).collect()
    }

    fn paths(&self) -> Vec<&std::path::PathBuf> {
        self.files.paths().chain(self.terms.paths()).chain(self.input.paths()).collect()
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    args.output.check(&args.paths())?;
    let given = args.files.open(&args.input, args.flow.pace.is_some())?;
    let given = given.context("give --market, and either --requests or --contracts")?;
    let settings = match &given {
        Given::Files(_) => &args.settings,
        Given::Journal(journal) => &journal.notes.settings,
    };
    let (outcome, kept) = with_estimator!(settings.volatility, |estimator| price(
        &args, &given, settings, estimator
    ))?;

    let (results, seconds) = (outcome.tally.results() - kept, outcome.elapsed.as_secs_f64());
    eprintln!("{results} results in {seconds:.3} s: {:.0} a second", results as f64 / seconds);
    args.machine.report(&outcome);
    if let Given::Files(files) = given {
        book::list_never_priced(files.asked, outcome.tally.fates())?;
    }
    match outcome.ending {
        Ending::Complete => Ok(()),
        Ending::StoppedEarly => Err(Failed(
            "stopped early: the output holds the results so far, and --resume adds the rest"
                .to_owned(),
        )
        .into()),
    }
}

/// Gives the outcome, and how many of its results were there already.
fn price(
    args: &Args,
    given: &Given,
    settings: &Settings,
    estimator: impl Estimator,
) -> anyhow::Result<(Outcome, u64)> {
    let pricing = Pricing::Standard(settings.pricing.method(), args.simd.level()?);
    let (inputs, recorded_terms) = match given {
        Given::Files(files) => {
            (Inputs::new(files.market.clone(), files.asked.clone())?, args.terms.load(&args.input)?)
        }
        Given::Journal(journal) => (journal.inputs(), journal.notes.terms.clone()),
    };
    args.input.columns.require_all_fitted()?;
    let tables = recorded_terms.tables(inputs.symbols())?;
    let terms = Terms { trading_year_ns: settings.volatility.year.ns, ..tables.terms() };
    if terms.dividends.is_empty() && !recorded_terms.dividends.is_empty() {
        eprintln!("warning: no symbol of --dividends is in the inputs");
    }
    let (flow, records) = (&args.flow, inputs.record_count());
    let (asked, load) = match given {
        Given::Files(files) => {
            check_fit(files, settings.matching.spot, &terms)?;
            (
                &files.asked,
                Load::Files { inputs: &inputs, flow, live_from_ns: files.live_from_ns() },
            )
        }
        Given::Journal(journal) => {
            (&journal.events, Load::Journal { room: journal.notes.room, flow })
        }
    };
    let setup =
        args.machine.setup(settings, terms, asked.header().columns, load).map_err(advise)?;
    let (layout, housekeeping) = (setup.layout, setup.cores.housekeeping());
    let mut engine = Engine::new(inputs, setup, estimator, pricing).map_err(advise)?;
    args.machine.cores.announce(engine.cores_used(), housekeeping, engine.warnings());
    if let Given::Files(files) = given
        && files.has_book()
    {
        book::announce_size(files, &settings.matching, engine.output());
    }

    let layout_text = machine::describe(&layout, engine.cores_used());
    let notes = || {
        Ok(RunNotes {
            settings: settings.clone(),
            terms: recorded_terms,
            inputs: given.fingerprints()?,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            priced: layout.pricer_count() > 0,
            pace: args.flow.pace,
            layout: layout_text,
        })
    };
    let stop = tickgate_linux::stop_on_interrupt()?;
    let mut results = args.output.open(&args.paths(), &mut engine, notes)?;
    let kept = results.kept;
    if kept > 0 {
        eprintln!("keeping {kept} results, and reading the inputs up to there");
    }
    let progress = Progress::new("Pricing", records);
    let outcome = engine.run(results.writer.as_mut(), &stop, |read| progress.set(read));
    drop(progress);
    match outcome {
        Ok(outcome) => results.finish(outcome.ending).map(|()| (outcome, kept)),
        Err(error) => Err(results.abandon(error)),
    }
}

/// Warns of inputs that will give no prices, and refuses a market that gives no spot.
pub(super) fn check_fit(files: &RunInputs, spot: Spot, terms: &Terms) -> anyhow::Result<()> {
    if terms.curve.is_empty() && files.asked.header().columns.has(Columns::NO_RATE) {
        eprintln!(
            "warning: contracts without a rate are `invalid`: give them one, or give --rates"
        );
    }
    let mut entries = files.market.iter().flat_map(|file| file.symbols());
    let has_rows = files.market.iter().any(|file| file.record_count() > 0);
    if has_rows && entries.all(|entry| spot.records(entry) == 0) {
        anyhow::bail!(match spot {
            Spot::Trade => "the market has only quotes: give --spot mid",
            Spot::Mid => "the market has no quotes for --spot mid: add some, or leave it out",
        });
    }
    Ok(())
}
