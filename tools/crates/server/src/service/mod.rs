//! The engine as a live service.

mod clients;
mod counter;
mod feeds;
mod journal;
mod live_page;
mod metrics;
mod queries;
mod scrape;
mod telemetry;

pub use clients::ClientOptions;
pub use feeds::FeedOptions;
pub use journal::{EventCount, JournalOptions};
pub use queries::QueryOptions;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use clients::Clients;
use counter::Counter;
use feeds::Feeds;
use queries::Queries;
use scrape::Sources;
use std::net::{SocketAddr, SocketAddrV4};
use std::sync::Arc;
use telemetry::Telemetry;
use tickgate_config::duration::Limit;
use tickgate_config::machine::{Load, Machine, advise};
use tickgate_config::notice::Transcript;
use tickgate_config::settings::{
    NO_RATE_FOR_AMERICAN, PAYERS, Settings, Simd, no_room, report_surface, with_estimator,
};
use tickgate_config::symbols::Symbols;
use tickgate_config::{notice, notify};
use tickgate_core::volatility::Estimator;
use tickgate_data::input::{InputOptions, Journal, TermsOptions};
use tickgate_linux::service::{
    Chains, Ends, Journaling, Names, RiskWatch, Service, SurfaceWatch, TimeSource,
};
use tickgate_linux::shm::Publisher;
use tickgate_linux::{Engine, Pricing};
use tickgate_report::page::{self, About};

/// A journal may end this far in the future, as it does after the machine's clock is set back.
const AHEAD_MAX_NS: i64 = 60_000_000_000;

pub struct ServeOptions {
    pub clock: Clock,
    pub feeds: FeedOptions,
    pub clients: ClientOptions,
    pub load: LoadOptions,
    pub queries: QueryOptions,
    pub journal: JournalOptions,
    pub metrics: Option<SocketAddr>,
    pub input: InputOptions,
    pub settings: Settings,
    pub terms: TermsOptions,
    pub simd: Simd,
    pub machine: Machine,
}

pub struct LoadOptions {
    pub max_lag: Limit,
    pub max_cost: Limit,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Clock {
    /// This machine's clock, when each arrives
    Wall,
    /// The latest time that a tick has carried: for rehearsing with a replay
    Feed,
}

/// Serves until it is interrupted, or until standard input ends if that is the only way in.
pub fn run(options: &ServeOptions) -> Result<()> {
    run_with(options, false, &mut |_| Ok(()))
}

/// The ports that a service has been given.
pub(crate) struct Ports {
    pub feeds: Vec<SocketAddrV4>,
    pub page: Option<SocketAddr>,
}

/// What a service's page and its caller are told as it starts.
struct Start<'a> {
    is_made_up: bool,
    transcript: Transcript,
    opened: &'a mut dyn FnMut(Ports) -> Result<()>,
}

/// Calls `opened` before the stages start.
pub(crate) fn run_with(
    options: &ServeOptions,
    is_made_up: bool,
    opened: &mut dyn FnMut(Ports) -> Result<()>,
) -> Result<()> {
    options.settings.check()?;
    let start = Start { is_made_up, transcript: Transcript::start(), opened };
    let (journal, journaling) = options.input.doubting(|| options.open_journal())?;
    with_estimator!(options.settings.volatility, |estimator| serve(
        options, journal, journaling, estimator, start
    ))
}

fn serve(
    options: &ServeOptions,
    journal: Journal,
    journaling: Option<Journaling>,
    estimator: impl Estimator<Summary: Pod>,
    Start { is_made_up, transcript, opened }: Start,
) -> Result<()> {
    if options.clock == Clock::Wall {
        require_in_the_past(&journal)?;
    }
    let (inputs, settings, room) = (journal.inputs(), &journal.notes.settings, journal.notes.room);
    let (method, symbols_before) = (settings.pricing.method(), inputs.symbols().len());
    let pricing = Pricing::Standard(method, options.simd.level()?);
    let tables = || journal.notes.terms.tables(inputs.symbols(), settings.volatility.year);
    let tables = options.input.doubting(tables)?;
    let terms = tables.terms();
    let columns = journal.events.header().columns;
    // It would keep the disk space of an archived segment.
    drop(journal.events);
    let setup =
        options.machine.setup(settings, terms, columns, Load::Service(room)).map_err(advise)?;
    let (cores, housekeeping) = (setup.cores.clone(), setup.cores.housekeeping());
    let engine = Engine::new(inputs, setup, estimator, pricing).map_err(advise)?;
    options.machine.cores.announce(engine.cores_used(), housekeeping, engine.warnings());

    let (stop, columns) = (tickgate_linux::stop_on_interrupt()?, engine.output().columns);
    let names = Arc::new(Names::new(room.max_symbols));
    let (queries, taps) =
        Queries::open(&options.queries, (&names, room.max_symbols), options.clients.time, &cores)?;
    let mut feeds = Feeds::open(options, settings, taps)?;
    let chains = options.clients.http.and(settings.surface()).map(|_| Chains::default());
    let surfaces = Arc::new(SurfaceWatch { chains, ..SurfaceWatch::default() });
    let (telemetry, risk) = (Telemetry::default(), Arc::<RiskWatch>::default());
    if settings.surface().is_some() && terms.curve.is_empty() {
        notify!(Note, "{NO_RATE_FOR_AMERICAN}");
    }
    if let Some(address) = options.metrics {
        let sources = Sources {
            feeds: feeds.figures(),
            clients: telemetry.figures(),
            tenants: queries.tenants(),
            surfaces: settings.surface().map(|_| Arc::clone(&surfaces)),
            names: Arc::clone(&names),
            room,
        };
        metrics::open(address, move || sources.scrape())?;
    }
    let publish = |path| Publisher::create(path, columns, room.max_contracts, room.max_symbols);
    let mut shared_memory = options.clients.shm.as_deref().map(publish).transpose()?;
    shared_memory.iter().flat_map(Publisher::disk_warning).for_each(|it| notify!(Warning, "{it}"));
    let clients = Clients::open(&options.clients, &options.input, columns)?;
    let page = options.clients.http.map(|address| {
        let publisher = match shared_memory.take() {
            Some(publisher) => publisher,
            None => Publisher::unnamed(columns, room.max_contracts, room.max_symbols)?,
        };
        let sources = live_page::Sources {
            book: shared_memory.insert(publisher).reader()?,
            feeds: feeds.figures(),
            clients: telemetry.figures(),
            surfaces: Arc::clone(&surfaces),
            risk: Arc::clone(&risk),
            names: Arc::clone(&names),
            quote_age_ns: settings.surface().map(|surface| surface.quote_age_ns),
        };
        let access = (options.clients.allow_host.clone(), clients.token_test());
        let model = page::model(settings, journal.notes.terms.variance_time);
        let inputs = match is_made_up {
            true => "a made-up market, book and positions".to_owned(),
            false => live_page::name_inputs(feeds.addresses().len(), &options.journal),
        };
        let about = About { inputs, model, span_ns: None };
        let origin = live_page::Origin::new(is_made_up, about, &transcript.notices());
        live_page::open(address, access, (origin, sources), &cores)
    });
    drop(transcript);
    opened(Ports { feeds: feeds.addresses(), page: page.transpose()? })?;
    let mut counter = Counter { clients, queries, telemetry };
    let service = Service {
        journal: journaling,
        time_source: match options.clock {
            Clock::Wall => TimeSource::Wall,
            Clock::Feed => TimeSource::Feed,
        },
        feeds: feeds.count(),
        method,
        max_lag_ns: options.load.max_lag.ns,
        max_cost_ns: options.load.max_cost.ns,
        names: Arc::clone(&names),
        surfaces: Arc::clone(&surfaces),
        max_positions: room.max_positions,
        risk,
        shared_memory,
    };
    let (payers, mut compared) =
        (Symbols::new(journal.notes.terms.payers(), PAYERS), symbols_before);
    let mut full_rooms = Vec::new();
    let mut keep_watch = || {
        for (room, _, symbol) in surfaces.counts.report().refusals() {
            if !full_rooms.contains(&room) {
                full_rooms.push(room);
                notify!(
                    Warning,
                    "quotes are being left out that {}",
                    no_room(room, names.of(symbol))
                );
            }
        }
        compared += names.from(compared).map(|name| payers.warn_of_lookalike(name)).count();
    };
    let ends = Ends { feeds: &mut feeds, clients: &mut counter, stop: &stop };
    let outcome = notice::relayed(|| engine.serve(service, ends, &mut keep_watch));
    keep_watch();
    let outcome = outcome.map_err(advise)?;
    let (results, seconds) = (outcome.tally.results(), outcome.elapsed.as_secs_f64());
    notify!(Summary, "{results} results in {seconds:.3} s");
    options.machine.report(&outcome);
    report_surface(&outcome.surface, |symbol| *names.of(symbol));
    if let left_out @ 1.. = outcome.left_out {
        notify!(Note, "{left_out} values of the book were not priced, so as to stop in time");
    }
    counter.close().and(feeds.summarize())
}

/// Times never fall, so every later event would be stamped in the future too.
fn require_in_the_past(journal: &Journal) -> Result<()> {
    let last = jiff::Timestamp::from_nanosecond(journal.events.last_time_ns().into())?;
    ensure!(
        last.duration_since(jiff::Timestamp::now()).as_nanos() <= AHEAD_MAX_NS.into(),
        "{} goes on until {last}, which this machine's clock has not reached: set the clock, or give --clock feed",
        journal.events.name()
    );
    Ok(())
}
