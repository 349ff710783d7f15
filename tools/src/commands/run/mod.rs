//! `tickgate run`: prices requests against trades.

mod book;
mod cores;
mod machine;
mod preset;
mod results;
mod resume;

use crate::exit::Failed;
use crate::input::{InputOptions, RunFiles, RunInputs};
use crate::progress::Progress;
use crate::settings::{RunNotes, Settings, Simd, Spot, TermsOptions, Vol};
use anyhow::Context;
use machine::Machine;
use preset::Preset;
use tickgate_core::pipeline::Fault;
use tickgate_core::record::Status;
use tickgate_core::terms::Terms;
use tickgate_core::tg::Columns;
use tickgate_core::volatility::{Estimator, Ewma, Fixed, PriceStddev};
use tickgate_linux::tg::Ending;
use tickgate_linux::{Engine, Error, Inputs, Outcome, Pricing};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// One of the thesis's configurations. Other flags override its own
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Preset>,
    #[command(flatten)]
    files: RunFiles,
    #[command(flatten)]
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
    let files = args.files.open(&args.input, args.machine.pace.is_some())?;
    let files = files.context("give --market, and either --requests or --contracts")?;
    let (outcome, kept) = price(&args, &files)?;
    let Outcome { tally, jumps_held, jumps_confirmed, ending, elapsed, disturbances, .. } = outcome;

    let (results, seconds) = (tally.results() - kept, elapsed.as_secs_f64());
    eprintln!("{results} results in {seconds:.3} s: {:.0} a second", results as f64 / seconds);
    let statuses = Status::ALL.iter().rev().filter(|status| tally.with_status(**status) > 0);
    let statuses: Vec<_> =
        statuses.map(|it| format!("{} {}", tally.with_status(*it), it.name())).collect();
    if tally.with_status(Status::Ok) < tally.results() {
        eprintln!("  {}", statuses.join(", "));
    }
    args.machine.cores.report(disturbances);
    if jumps_held > 0 {
        let dropped = jumps_held - jumps_confirmed;
        eprintln!(
            "--max-jump held back {jumps_held} prints: {jumps_confirmed} confirmed, {dropped} dropped"
        );
    }
    book::list_never_priced(files.asked, tally.fates())?;
    match ending {
        Ending::Complete => Ok(()),
        Ending::StoppedEarly => Err(Failed(
            "stopped early: the output holds the results so far, and --resume adds the rest"
                .to_owned(),
        )
        .into()),
    }
}

/// Gives the outcome, and how many of its results were there already.
fn price(args: &Args, files: &RunInputs) -> anyhow::Result<(Outcome, u64)> {
    let volatility = &args.settings.volatility;
    let (sampling, half_life_ns) = (volatility.sampling(), volatility.half_life.ns);
    match volatility.vol {
        Vol::Realized => price_with(args, files, sampling),
        Vol::Ewma => price_with(args, files, Ewma { sampling, half_life_ns }),
        Vol::PriceStddev => price_with(args, files, PriceStddev),
        Vol::Fixed(vol) => price_with(args, files, Fixed(vol)),
    }
}

fn price_with(
    args: &Args,
    files: &RunInputs,
    estimator: impl Estimator,
) -> anyhow::Result<(Outcome, u64)> {
    let pricing = Pricing::Standard(args.settings.pricing.method(), args.simd.level()?);
    let inputs = Inputs::new(files.market.clone(), files.asked.clone())?;
    let recorded_terms = args.terms.load(&args.input)?;
    args.input.columns.require_all_fitted()?;
    let tables = recorded_terms.tables(inputs.symbols())?;
    let terms = Terms { trading_year_ns: args.settings.volatility.year.ns, ..tables.terms() };
    if terms.dividends.is_empty() && !recorded_terms.dividends.is_empty() {
        eprintln!("warning: no symbol of --dividends is in the inputs");
    }
    if terms.curve.is_empty() && files.asked.header().columns.has(Columns::NO_RATE) {
        eprintln!(
            "warning: contracts without a rate are `invalid`: give them one, or give --rates"
        );
    }
    let spot = args.settings.matching.spot;
    let mut entries = files.market.iter().flat_map(|file| file.symbols()).peekable();
    if entries.peek().is_some() && entries.all(|entry| spot.records(entry) == 0) {
        anyhow::bail!(match spot {
            Spot::Trade => "the market has only quotes: give --spot mid",
            Spot::Mid => "the market has no quotes for --spot mid",
        });
    }
    let records = inputs.record_count();
    let setup = args.machine.setup(&args.settings, files, &inputs, terms).map_err(advise)?;
    let (layout, housekeeping) = (setup.layout, setup.cores.housekeeping());
    let mut engine = Engine::new(inputs, setup, estimator, pricing).map_err(advise)?;
    args.machine.cores.announce(engine.cores_used(), housekeeping, engine.warnings());
    if files.has_book() {
        book::announce_size(files, &args.settings.matching, engine.output());
    }

    let layout_text = machine::describe(&layout, engine.cores_used());
    let notes = || {
        Ok(RunNotes {
            settings: args.settings.clone(),
            terms: recorded_terms,
            inputs: files.fingerprints()?,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            priced: layout.pricer_count() > 0,
            pace: args.machine.pace,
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

/// Adds the flag that mends an error.
fn advise(error: Error) -> anyhow::Error {
    let failed = |advice| Failed(format!("{error}{advice}")).into();
    match error {
        Error::Stage(Fault::SymbolsFull) => failed(": raise --max-symbols"),
        Error::Stage(Fault::PanesFull) => failed(": raise --panes"),
        Error::Stage(_) | Error::Panic { .. } => failed(""),
        Error::Memory { .. } => anyhow::anyhow!(
            "{error}: lengthen --advance, or lower --window, --panes, --max-symbols or --lane-slots"
        ),
        Error::Pin { .. } => {
            anyhow::anyhow!("{error}: choose others with --cores or --housekeeping")
        }
        Error::NoIsolatedCores => {
            anyhow::anyhow!("{error}: `tickgate doctor` prints the boot line that makes some")
        }
        _ => error.into(),
    }
}
