//! How a run uses the machine. None of it changes a price.

mod cores;
mod flow;

pub use cores::{CoreChoice, CoreOptions, Housekeeping, When};
pub use flow::{Dispatch, Flow, Queue};

use crate::Failed;
use crate::notify;
use crate::settings::{Kernels, Room, Settings, trimmed};
use crate::words::counted;
use tickgate_core::pipeline::{self, Fault, Layout, Pricers, Windows};
use tickgate_core::record::Status;
use tickgate_core::terms::Terms;
use tickgate_core::tg::{Columns, Contents};
use tickgate_linux::{Error, Inputs, Outcome, Setup};

pub const MAX_WORKERS: u64 = 256;
/// Beyond this many, one window worker cannot keep quick pricers busy.
const QUICK_PRICERS_MAX: usize = 2;
/// Up to this many quick requests a second, one core answers sooner than two.
const ONE_CORE_PACE_MAX: f64 = 1e6;

#[derive(Clone, Debug)]
pub struct Machine {
    pub idle: Option<Idle>,
    pub window_workers: Option<usize>,
    pub pricers: Option<usize>,
    pub fused: bool,
    pub lane_slots: usize,
    pub max_symbols: Option<usize>,
    pub panes: Option<usize>,
    pub cores: CoreOptions,
}

#[derive(Clone, Copy, Debug, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Idle {
    /// Poll on: the lowest latency, for cores that nothing else needs
    Spin,
    /// Offer the core to other threads
    Yield,
    /// Nap for 50 µs at a time
    Sleep,
}

/// What the stages have to cope with.
pub enum Load<'a> {
    /// Files, of which records from `live_from_ns` on are past the warm-up.
    Files {
        inputs: &'a Inputs,
        flow: &'a Flow,
        live_from_ns: i64,
    },
    /// A journal, with the room that its service had.
    Journal {
        room: Room,
        flow: &'a Flow,
    },
    Service(Room),
}

impl Machine {
    /// `columns` are those of what is asked.
    pub fn setup<'a>(
        &self,
        settings: &Settings,
        terms: Terms<'a>,
        columns: Columns,
        load: Load,
    ) -> Result<Setup<'a>, Error> {
        let cores = self.cores.choose()?;
        let (core_count, span) = (cores.numbers().len(), settings.volatility.span());
        let columns = columns | settings.pricing.method().columns();
        let slow_pricing = !terms.dividends.is_empty()
            || columns.has(Columns::EARLY_EXERCISE | Columns::IMPLIED_VOL | Columns::STD_ERROR);
        let is_light = matches!(load, Load::Files { inputs, flow, .. }
            if flow.pace.is_some_and(|pace| pace <= ONE_CORE_PACE_MAX)
                && inputs.headers().iter().any(|it| it.contents == Contents::Requests));
        let (mut usual, mut surface) =
            (self.layout(settings, slow_pricing, is_light, core_count), settings.surface());
        if let (Some(surface), Load::Files { inputs, .. }) = (&mut surface, &load) {
            *surface = trimmed(*surface, inputs.symbols().len(), inputs.option_quote_count());
            // It is the window workers that fit.
            let every_core = core_count.min(surface.max_underlyings).min(MAX_WORKERS as usize);
            usual.window_workers = self.window_workers.unwrap_or(every_core);
        }
        let (layout, max_symbols, panes, live_from_ns) = match load {
            Load::Files { inputs, flow, live_from_ns } => {
                let panes = inputs.panes_needed(span, usual.window_workers);
                (flow.apply(usual), inputs.symbols().len(), panes, live_from_ns)
            }
            Load::Journal { room, flow } => {
                let window_workers = self.window_workers.unwrap_or(room.window_workers);
                (
                    flow.apply(Layout { window_workers, ..usual }),
                    room.max_symbols,
                    room.panes,
                    i64::MIN,
                )
            }
            Load::Service(Room { window_workers, max_symbols, panes, .. }) => {
                // Ingress and egress each need a core that no slow price holds up.
                let spare = core_count.saturating_sub(window_workers + 2);
                let pricers = match (self.pricers, self.fused, spare) {
                    (None, false, 0) => Pricers::Fused,
                    (None, false, _) if self.cores.are_dedicated() => Pricers::Separate(spare),
                    (None, false, _) => Pricers::Separate(spare.min(QUICK_PRICERS_MAX)),
                    _ => usual.pricers,
                };
                (Layout { window_workers, pricers, ..usual }, max_symbols, panes, i64::MIN)
            }
        };
        let (pace, shared_idle) = match load {
            Load::Files { flow, .. } | Load::Journal { flow, .. } => (flow.pace, Idle::Yield),
            Load::Service(_) => (None, Idle::Sleep),
        };
        let is_dedicated = self.cores.are_dedicated() || pace.is_some();
        Ok(Setup {
            terms,
            rules: settings.matching.rules(live_from_ns),
            windows: Windows {
                span,
                kernels: settings.pricing.method().kernels,
                max_symbols: self.max_symbols.unwrap_or(max_symbols),
                panes: self.panes.unwrap_or(panes),
            },
            surface,
            layout,
            pace,
            cores,
            idle: match self.idle.unwrap_or(if is_dedicated { Idle::Spin } else { shared_idle }) {
                Idle::Spin => tickgate_linux::Idle::Spin,
                Idle::Yield => tickgate_linux::Idle::Yield,
                Idle::Sleep => tickgate_linux::Idle::Sleep,
            },
            tuning: self.cores.tuning(),
            is_service: matches!(load, Load::Service(_)),
            _open: (),
        })
    }

    /// Tells what came of the requests, unless all went well, and what disturbed the work.
    pub fn report(&self, outcome: &Outcome) {
        let Outcome { tally, jumps_held, jumps_confirmed, .. } = outcome;
        report_statuses(|status| tally.with_status(status));
        self.cores.report(outcome.disturbances);
        report_jumps(*jumps_held, *jumps_confirmed);
    }

    /// Slow work gets a stage on every core. Quick work is bound by the hops between cores, so it
    /// gets few.
    fn layout(
        &self,
        settings: &Settings,
        slow_pricing: bool,
        is_light: bool,
        cores: usize,
    ) -> Layout {
        let every_core = cores.min(MAX_WORKERS as usize);
        let slow = settings.pricing.kernels == Kernels::Reference;
        let pricers = match self.pricers {
            Some(0) => Pricers::None,
            Some(count) => Pricers::Separate(count),
            None if self.fused || cores == 1 => Pricers::Fused,
            None if slow || slow_pricing => Pricers::Separate(every_core),
            None if is_light => Pricers::Fused,
            None => Pricers::Separate((cores - 1).min(QUICK_PRICERS_MAX)),
        };
        let window_workers = self.window_workers.unwrap_or(if slow { every_core } else { 1 });
        Layout { window_workers, pricers, lane_slots: self.lane_slots, ..Layout::DEFAULT }
    }
}

/// Tells how many results have each status, unless all are `ok`.
pub fn report_statuses(count: impl Fn(Status) -> u64) {
    let mut met: Vec<Status> = Status::ALL.iter().copied().filter(|it| count(*it) > 0).collect();
    met.sort_by_key(|status| std::cmp::Reverse(*status));
    if met.iter().any(|status| *status != Status::Ok) {
        let counts: Vec<_> = met.iter().map(|it| format!("{} {}", count(*it), it.name())).collect();
        notify!(Summary, "  {}", counts.join(", "));
    }
}

/// Tells what `--max-jump` did, if anything.
pub fn report_jumps(held: u64, confirmed: u64) {
    if held > 0 {
        let (prints, dropped) = (counted(held, "print"), held - confirmed);
        notify!(Summary, "--max-jump held back {prints}: {confirmed} confirmed, {dropped} dropped");
    }
}

/// The layout, for people to read.
pub fn describe(layout: &Layout, cores: &[usize]) -> String {
    let workers = counted(layout.window_workers, "window worker");
    let pricers = match layout.pricers {
        Pricers::None => "and no pricer".to_owned(),
        Pricers::Fused => "with pricing fused".to_owned(),
        Pricers::Separate(count) => format!("and {}", counted(count, "pricer")),
        other => format!("and {other:?}"),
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

/// Adds the flag that mends an error.
pub fn advise(error: Error) -> anyhow::Error {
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
