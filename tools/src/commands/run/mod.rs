//! `tickgate run`: prices requests against trades.

mod machine;

use crate::exit::Failed;
use crate::input::{self, InputOptions};
use crate::output::Destination;
use crate::progress::Progress;
use crate::settings::{RunNotes, Settings, Simd, Vol};
use machine::Machine;
use std::path::PathBuf;
use tickgate_core::pipeline::Fault;
use tickgate_core::volatility::{Estimator, Ewma, Fixed, PriceStddev};
use tickgate_linux::tg::{Ending, Writer};
use tickgate_linux::{Engine, Error, Inputs, Outcome, Pricing};

#[derive(clap::Args)]
pub struct Args {
    /// Trades, in any format that `generate` reads. Of trades with one time, an earlier file's go first
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    market: Vec<PathBuf>,
    /// The options to price, each at its own time
    #[arg(long, value_name = "FILE")]
    requests: PathBuf,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    simd: Simd,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Outcome { results, ending, elapsed } = price(&args)?;
    let seconds = elapsed.as_secs_f64();
    eprintln!("{results} results in {seconds:.3} s: {:.0} a second", results as f64 / seconds);
    match ending {
        Ending::Complete => Ok(()),
        Ending::StoppedEarly => {
            Err(Failed("stopped early: the output holds the results so far".to_owned()).into())
        }
    }
}

fn price(args: &Args) -> anyhow::Result<Outcome> {
    let volatility = &args.settings.volatility;
    let (sampling, half_life_ns) = (volatility.sampling(), volatility.half_life.ns);
    match volatility.vol {
        Vol::Realized => price_with(args, sampling),
        Vol::Ewma => price_with(args, Ewma { sampling, half_life_ns }),
        Vol::PriceStddev => price_with(args, PriceStddev),
        Vol::Fixed(vol) => price_with(args, Fixed(vol)),
    }
}

fn price_with(args: &Args, estimator: impl Estimator) -> anyhow::Result<Outcome> {
    let paths: Vec<_> = args.market.iter().chain([&args.requests]).collect();
    args.destination.vet(&paths)?;
    let pricing = Pricing::Standard(args.settings.pricing.method(), args.simd.level()?);
    let market = input::open_market(&args.market, &args.input)?;
    let inputs = Inputs::new(market, input::open_requests(&args.requests, &args.input)?)?;
    let progress = Progress::new("pricing", inputs.record_count());
    let setup = args.machine.setup(&args.settings, &inputs);
    let layout = setup.layout;
    let engine = Engine::new(inputs, setup, estimator, pricing).map_err(advise)?;

    let notes = serde_json::to_string(&RunNotes {
        settings: args.settings.clone(),
        priced: layout.pricer_count() > 0,
        pace: args.machine.pace,
        layout: machine::describe(&layout, engine.cores_used()),
    })?;
    let stop = tickgate_linux::stop_on_interrupt()?;
    let staged = args.destination.stage_in_place(&paths)?;
    let mut writer = match staged.discards() {
        true => None,
        false => Some(Writer::new(staged.file()?, staged.name(), engine.output(), &notes)?),
    };
    let outcome = engine.run(writer.as_mut(), &stop, |read| progress.set(read)).map_err(advise)?;
    drop(progress);
    writer.map(|writer| writer.finish(outcome.ending)).transpose()?;
    staged.commit()?;
    Ok(outcome)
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
        Error::Pin { .. } => anyhow::anyhow!("{error}: choose others with --cores"),
        _ => error.into(),
    }
}
