//! Takes the engine through the market, and has it match the book at each mark and each expiry.

use super::Job;
use super::book::Book;
use super::ledger::Ledger;
use super::pricers::{Pricers, Slot};
use crate::market::Market;
use anyhow::Result;
use std::collections::BTreeSet;
use tickgate_config::machine::{advise, report_jumps};
use tickgate_config::progress::Progress;
use tickgate_config::settings::{report_surface, trimmed};
use tickgate_core::Arena;
use tickgate_core::pipeline::{Fault, JumpCounts, Partition, PartitionConfig, Windows};
use tickgate_core::pricing::{Pricer, Problem, Valuation};
use tickgate_core::record::{ABSENT, Event, Expiry, Kind, Priced, Status};
use tickgate_core::surface::SurfaceCounts;
use tickgate_core::tg::{Columns, Contents, Header};
use tickgate_core::volatility::Estimator;
use tickgate_linux::Error;
use tickgate_linux::tg::Reader;

/// Enough results to be worth the threads, whatever marks they are of.
const BATCH_RESULTS: usize = 1 << 13;
/// The most scenarios' prices that wait.
const BATCH_PRICES: usize = 1 << 21;

/// Results that wait to be priced and summed.
pub struct Batch<'a, 'm, 'b> {
    pricers: &'a mut Pricers<'m>,
    ledger: &'a mut Ledger<'b>,
    /// Is shown the ledger at the end of each mark.
    show: &'a mut dyn FnMut(&Ledger) -> Result<()>,
    slots: Vec<Slot>,
    /// Each mark that ends among them: its time, and how many of them come before its end.
    ends: Vec<(i64, usize)>,
    room: usize,
    shocked: Vec<f64>,
}

impl<'a, 'm, 'b> Batch<'a, 'm, 'b> {
    pub fn new(
        pricers: &'a mut Pricers<'m>,
        ledger: &'a mut Ledger<'b>,
        show: &'a mut dyn FnMut(&Ledger) -> Result<()>,
    ) -> Self {
        let room = (BATCH_PRICES / ledger.grid.len()).clamp(1, BATCH_RESULTS);
        Self { pricers, ledger, show, slots: vec![], ends: vec![], room, shocked: vec![] }
    }

    fn add(&mut self, result: &Priced, is_shocked: bool) -> Result<()> {
        if self.slots.len() == self.room {
            self.work()?;
        }
        self.slots.push(Slot { result: *result, is_shocked });
        Ok(())
    }

    fn work(&mut self) -> Result<()> {
        let scenarios = self.ledger.grid.len();
        self.shocked.resize(self.slots.len() * scenarios, 0.0);
        self.pricers.price(&mut self.slots, &mut self.shocked)?;
        let mut ends = self.ends.drain(..).peekable();
        for (slot, (changes, taken)) in
            self.slots.drain(..).zip(self.shocked.chunks(scenarios).zip(1..))
        {
            self.ledger.take(&slot.result, slot.is_shocked.then_some(changes));
            if let Some((time_ns, _)) = ends.next_if(|(_, end)| *end == taken) {
                self.ledger.close(time_ns, self.show)?;
            }
        }
        Ok(())
    }
}

/// Leaves each result its status and its inputs, for the [`Pricers`].
struct Later;

impl Pricer for Later {
    fn price(&mut self, _: &[Problem<'_>], valuations: &mut [Valuation]) {
        valuations.fill(Valuation::of(ABSENT));
    }
}

/// What the engine has left out.
#[derive(Default)]
pub struct Counts {
    jumps: JumpCounts,
    surface: SurfaceCounts,
}

impl Counts {
    pub fn report(&self, book: &Book) {
        report_surface(&self.surface.report(), |symbol| book.names[symbol as usize]);
        report_jumps(self.jumps.held(), self.jumps.confirmed());
    }
}

pub fn drive(
    job: &Job,
    book: &Book,
    estimator: &impl Estimator,
    batch: &mut Batch,
) -> Result<Counts> {
    let (mut market, counts) = (Market::new(book.inputs.market.clone())?, Counts::default());
    let config = config(job, book, &market)?;
    let bytes = Partition::bytes_needed(&config, estimator) + Arena::SLACK_BYTES;
    let (mut memory, mut later) = (Box::new_uninit_slice(bytes), Later);
    let arena = &mut Arena::new(&mut memory);
    let mut engine =
        Partition::new(arena, &config, estimator, Some(&mut later), book.terms.terms())?;
    engine.count_fits_in(&counts.surface);
    engine.count_jumps_in(&counts.jumps);
    let fail = |fault: Fault| advise(Error::Stage(fault));

    // An option has expired from the instant after its time, and must not see that instant's ticks.
    let mut expiries = BTreeSet::new();
    for position in &book.positions.held {
        let standing = book.standing(position);
        engine.take(&Event::of_request(&standing), &mut |_| ()).map_err(fail)?;
        if let Expiry::AtNs(expiry_ns) = standing.contract().expiry {
            expiries.insert((expiry_ns, standing.head.symbol));
        }
    }

    let numbers = Vec::from_iter(market.names.iter().map(|name| book.number(name)));
    let (first_ns, last_ns) = book.marks_ns;
    let every_ns = job.every.ns as usize;
    let progress = Progress::new("Marking", last_ns.abs_diff(first_ns) / every_ns as u64 + 1);
    let mut results = Vec::new();
    for mark_ns in (first_ns..=last_ns).step_by(every_ns) {
        let is_shocked = job.outputs.scenarios_out.is_some()
            || (job.outputs.html.is_some() && mark_ns == last_ns);
        loop {
            let expiry = expiries.first().copied().filter(|(expiry_ns, _)| *expiry_ns < mark_ns);
            while let Some(mut event) = market.take_up_to(expiry.map_or(mark_ns, |it| it.0))? {
                if let Some(number) = numbers[event.head().symbol as usize] {
                    event.head_mut().symbol = number;
                    engine.take(&event, &mut |_| ()).map_err(fail)?;
                }
            }
            let (time_ns, symbols) = match expiry {
                Some((expiry_ns, symbol)) => (expiry_ns + 1, symbol..symbol + 1),
                None => (mark_ns, 1..book.names.len() as u32),
            };
            for symbol in symbols {
                let mut refresh = Event::of_change(Kind::REFRESH, symbol, 0);
                refresh.head_mut().time_ns = time_ns;
                engine.take(&refresh, &mut |it| results.push(*it)).map_err(fail)?;
            }
            engine.flush(&mut |it| results.push(*it));
            results.retain(|it| expiry.is_none() || it.status() == Status::Expired);
            results.drain(..).try_for_each(|it| batch.add(&it, is_shocked && expiry.is_none()))?;
            if expiry.is_none() {
                break;
            }
            expiries.pop_first();
        }
        batch.ends.push((mark_ns, batch.slots.len()));
        progress.add(1);
    }
    batch.work()?;
    Ok(counts)
}

fn config(job: &Job, book: &Book, market: &Market) -> Result<PartitionConfig> {
    let (settings, symbols) = (&job.settings, book.names.len());
    let span = settings.volatility.span();
    // Each held symbol's ticks, and the times of its first and its last.
    let mut activity = vec![(0, i64::MAX, i64::MIN); symbols];
    for entry in book.inputs.market.iter().flat_map(Reader::symbols).filter(|it| it.records > 0) {
        if let Some(number) = book.number(&entry.name) {
            let (ticks, first_ns, last_ns) = activity[number as usize];
            activity[number as usize] = (
                ticks + entry.records,
                entry.first_time_ns.min(first_ns),
                entry.last_time_ns.max(last_ns),
            );
        }
    }
    let panes =
        activity.iter().map(|(ticks, from, to)| span.most_panes(to.abs_diff(*from)).min(*ticks));
    Ok(PartitionConfig {
        // No tick is late enough to reprice anything.
        rules: settings.matching.rules(i64::MAX),
        windows: Windows::new(
            span,
            symbols,
            job.machine.panes.unwrap_or(panes.sum::<u64>() as usize),
        ),
        contracts: book.positions.held.len(),
        output: Header { contents: Contents::Results, columns: Columns::ID },
        first_seq: 0,
        surface: settings.surface().map(|it| trimmed(it, symbols, market.option_quotes)),
        fits_with: Some(job.simd.level()?),
    })
}
