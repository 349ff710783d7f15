//! Flags for how a run uses the machine. None of them changes a price.

use super::cores::CoreFlags;
use crate::input::RunInputs;
use crate::settings::{Kernels, Settings};
use clap::builder::RangedU64ValueParser;
use std::num::NonZero;
use std::ops::RangeInclusive;
use tickgate_core::pipeline::{self, Heartbeat, Layout, Pricers, QueueKind, Span, Windows};
use tickgate_core::symbol::MAX_SYMBOLS;
use tickgate_core::terms::Terms;
use tickgate_core::tg::Columns;
use tickgate_linux::{Error, Inputs, Setup};

const MAX_WORKERS: u64 = 256;
/// Beyond this many, one window worker cannot keep quick pricers busy.
const QUICK_PRICERS_MAX: usize = 2;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Layout")]
pub struct Machine {
    /// Send this many requests a second (with --contracts, trades), and time each from when it was due [default: full speed]
    #[arg(long, value_name = "PER_SECOND", value_parser = pace)]
    pub pace: Option<f64>,
    /// What a core does without work [default: spin with --cores or --pace, else yield]
    #[arg(long, value_enum)]
    idle: Option<Idle>,
    /// Stages that keep windows and match requests [default: by the cores and the work]
    #[arg(long, value_name = "M", value_parser = count(1..=MAX_WORKERS))]
    window_workers: Option<usize>,
    /// Stages that price; with 0, results are `unpriced` [default: by the cores and the work]
    #[arg(long, value_name = "N", value_parser = count(0..=MAX_WORKERS))]
    pricers: Option<usize>,
    /// Let each window worker price its own requests
    #[arg(long, overrides_with = "pricers")]
    fused: bool,
    /// How matched requests reach the pricers
    #[arg(long, value_enum, default_value_t = Dispatch::Gate)]
    dispatch: Dispatch,
    /// The queue of `--dispatch queue` and `batch`
    #[arg(long, value_enum, default_value_t = Queue::Ring)]
    queue: Queue,
    /// The requests in each batch of `--dispatch batch` [default: one for each pricer]
    #[arg(long, value_name = "N", value_parser = count(1..=1 << 20))]
    batch: Option<usize>,
    /// Raise a worker's watermark every H tuples; with 0, only when it is idle; with `never`, only when a lane fills [default: 256]
    #[arg(long, value_name = "H", value_parser = heartbeat)]
    heartbeat: Option<Heartbeat>,
    /// The tuples that each lane of a gate holds: a power of two
    #[arg(long, value_name = "N", default_value_t = Layout::DEFAULT.lane_slots, value_parser = lane_slots)]
    lane_slots: usize,
    /// Room for this many symbols [default: those in the input]
    #[arg(long, value_name = "N", value_parser = count(1..=MAX_SYMBOLS as u64))]
    max_symbols: Option<usize>,
    /// Room for this many panes in each window worker [default: the most that the input can need]
    #[arg(long, value_name = "N", value_parser = count(1..=u32::MAX as u64 / 2))]
    panes: Option<usize>,
    #[command(flatten)]
    pub cores: CoreFlags,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Dispatch {
    /// Each pricer reads them all, and takes those in its turn
    Gate,
    /// Pricers compete for a shared queue
    Queue,
    /// Whole batches go through that queue, each when the last is finished
    Batch,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Queue {
    /// A ring behind a spin lock (the thesis's LB)
    SpinLock,
    /// A lock-free ring (LF_BB)
    Ring,
    /// A lock-free list over a pool of nodes (LF_DB)
    List,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Idle {
    /// Poll on: the lowest latency, for cores that nothing else needs
    Spin,
    /// Offer the core to other threads
    Yield,
    /// Nap for 50 µs at a time
    Sleep,
}

impl Machine {
    pub fn setup<'a>(
        &self,
        settings: &Settings,
        files: &RunInputs,
        inputs: &Inputs,
        terms: Terms<'a>,
    ) -> Result<Setup<'a>, Error> {
        let cores = self.cores.choose()?;
        let columns = files.asked.header().columns | settings.pricing.method().columns();
        let slow_pricing = !terms.dividends.is_empty()
            || columns.has(Columns::EARLY_EXERCISE | Columns::IMPLIED_VOL | Columns::STD_ERROR);
        let layout = self.layout(settings, slow_pricing, cores.numbers().len());
        let span = Span::new(settings.volatility.window.ns, settings.volatility.advance.ns);
        let dedicated = self.cores.are_dedicated() || self.pace.is_some();
        Ok(Setup {
            terms,
            rules: settings.matching.rules(files.live_from_ns()),
            windows: Windows {
                span,
                kernels: settings.pricing.method().kernels,
                max_symbols: self.max_symbols.unwrap_or(inputs.symbols().len()),
                panes: self
                    .panes
                    .unwrap_or_else(|| inputs.panes_needed(span, layout.window_workers)),
            },
            layout,
            pace: self.pace,
            cores,
            idle: match self.idle.unwrap_or(if dedicated { Idle::Spin } else { Idle::Yield }) {
                Idle::Spin => tickgate_linux::Idle::Spin,
                Idle::Yield => tickgate_linux::Idle::Yield,
                Idle::Sleep => tickgate_linux::Idle::Sleep,
            },
            tuning: self.cores.tuning(),
        })
    }

    /// Slow work gets a stage on every core. Quick work is bound by the hops between cores, so it
    /// gets few.
    fn layout(&self, settings: &Settings, slow_pricing: bool, cores: usize) -> Layout {
        let every_core = cores.min(MAX_WORKERS as usize);
        let slow = settings.pricing.kernels == Kernels::Reference;
        let pricers = match self.pricers {
            Some(0) => Pricers::None,
            Some(count) => Pricers::Separate(count),
            None if self.fused || cores == 1 => Pricers::Fused,
            None if slow || slow_pricing => Pricers::Separate(every_core),
            None => Pricers::Separate((cores - 1).min(QUICK_PRICERS_MAX)),
        };
        let window_workers = self.window_workers.unwrap_or(if slow { every_core } else { 1 });
        let heartbeat = self.heartbeat.unwrap_or(Layout::DEFAULT.heartbeat);
        let layout = Layout {
            window_workers,
            pricers,
            lane_slots: self.lane_slots,
            heartbeat,
            ..Layout::DEFAULT
        };
        let queue = match self.queue {
            Queue::SpinLock => QueueKind::SpinLock,
            Queue::Ring => QueueKind::Ring,
            Queue::List => QueueKind::List,
        };
        let batch = NonZero::new(self.batch.unwrap_or(layout.pricer_stages()))
            .unwrap_or(NonZero::<usize>::MIN);
        let dispatch = match self.dispatch {
            Dispatch::Gate => pipeline::Dispatch::Gate,
            Dispatch::Queue => pipeline::Dispatch::Queue(queue),
            Dispatch::Batch => pipeline::Dispatch::Batch(queue, batch),
        };
        Layout { dispatch, ..layout }
    }
}

/// The layout, for people to read.
pub fn describe(layout: &Layout, cores: &[usize]) -> String {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let workers = counted(layout.window_workers, "window worker");
    let pricers = match layout.pricers {
        Pricers::None => "and no pricer".to_owned(),
        Pricers::Fused => "with pricing fused".to_owned(),
        Pricers::Separate(count) => format!("and {}", counted(count, "pricer")),
    };
    let dispatch = match layout.dispatch {
        pipeline::Dispatch::Gate => String::new(),
        pipeline::Dispatch::Queue(kind) => format!(", through a {kind:?} queue,"),
        pipeline::Dispatch::Batch(kind, len) => {
            format!(", in batches of {len} through a {kind:?} queue,")
        }
    };
    format!("{workers} {pricers}{dispatch} on {}", counted(cores.len(), "core"))
}

fn count(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

fn pace(text: &str) -> Result<f64, &'static str> {
    let pace = text.parse().ok().filter(|pace| (1e-3..=1e9).contains(pace));
    pace.ok_or("give a number from 0.001 to 1e9")
}

fn heartbeat(text: &str) -> Result<Heartbeat, &'static str> {
    match (text, text.parse().map(NonZero::new)) {
        ("never", _) => Ok(Heartbeat::Withheld),
        (_, Ok(tuples)) => Ok(tuples.map_or(Heartbeat::WhenIdle, Heartbeat::Every)),
        (_, Err(_)) => Err("give a number of tuples, or `never`"),
    }
}

fn lane_slots(text: &str) -> Result<usize, &'static str> {
    let slots = text.parse().ok().filter(|slots: &usize| slots.is_power_of_two());
    slots.ok_or("give a power of two, such as 2048")
}
