//! The engine for some of a stream's symbols, on one thread, with a state that can be saved.

use super::{Fault, Heartbeat, Rules, Windows};
use crate::archive::{Archive, BadState};
use crate::arena::{Arena, OutOfMemory, total};
use crate::gate::{Batch, Gate, Reader, Shape};
use crate::matching::{Book, Conditions, JumpFilter, Market, Share};
use crate::pricing::{Kernels, Pricer};
use crate::record::{Event, Priced, Record, Status};
use crate::stage::{Answers, Matcher, Outlet, Valuer};
use crate::terms::Terms;
use crate::tg::Header;
use crate::volatility::Estimator;
use bytemuck::{Pod, Zeroable};
use core::sync::atomic::AtomicU64;

const RESULTS: Shape = Shape { writers: 1, readers: 1, lane_slots: 64 };

/// What a [`Partition`] is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PartitionConfig {
    /// How requests are matched.
    pub rules: Rules,
    /// The windows and their memory. They are always kept in panes, and symbol 0 is
    /// [`Event::OVERFLOW_SYMBOL`].
    pub windows: Windows,
    /// Room for this many contracts of a standing book.
    pub contracts: usize,
    /// What the results hold.
    pub output: Header,
    /// Earlier results are counted, but neither priced nor delivered.
    pub first_seq: u64,
}

/// How far a whole stream has come: all that an event's results owe to other symbols' events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Numbering {
    /// The next result's.
    pub seq: u64,
    contracts_added: u32,
    contracts_standing: u32,
}

/// A window worker and its pricer, driven by calls.
///
/// To split a stream, pass all of it through one partition that delivers nothing, and note its
/// [`Self::numbering`] before each event. Then give each symbol's events to one other partition,
/// and those on any symbol to all, each after [`Self::renumber`]. Together they give the results
/// of one pipeline, to the bit.
pub struct Partition<'m, E: Estimator> {
    matcher: Matcher<'m, E>,
    results: Reader<'m, Priced>,
}

impl<'m, E: Estimator> Partition<'m, E> {
    /// What [`Self::new`] takes from its arena.
    pub fn bytes_needed(config: &PartitionConfig, estimator: &E) -> usize {
        let symbols = config.windows.max_symbols;
        total(&[
            Gate::<Priced>::bytes_needed(RESULTS),
            Arena::bytes_for::<AtomicU64>(1),
            JumpFilter::bytes_needed(symbols),
            Conditions::bytes_needed(symbols),
            Market::<E>::bytes_needed(&config.in_panes(), 1, estimator.history_len()),
            Book::bytes_needed(config.contracts, symbols),
        ])
    }

    /// A partition that has seen no event. Without a pricer, its results are `unpriced`.
    pub fn new(
        arena: &mut Arena<'m>,
        config: &PartitionConfig,
        estimator: &'m E,
        pricer: Option<&'m mut (dyn Pricer + Send)>,
        terms: Terms<'m>,
    ) -> Result<Self, OutOfMemory> {
        let (max_symbols, record_lines) =
            (config.windows.max_symbols, config.output.record_lines());
        let mut gate = Gate::new(arena, RESULTS, Priced::BLANK)?;
        let best_status = if pricer.is_some() { Status::Ok } else { Status::Unpriced };
        let valuer = pricer.map(|pricer| Valuer::new(pricer, terms, record_lines));
        let jams = arena.place(AtomicU64::new(0))?;
        let out = Outlet::new(gate.writer(), valuer, record_lines, Heartbeat::WhenIdle, jams);
        let (rules, first_seq, alone) =
            (config.rules, config.first_seq, Share { worker: 0, workers: 1 });
        let filter = |max_jump| JumpFilter::new(arena, max_jump, max_symbols, None);
        let matcher = Matcher {
            answers: Answers { out, rules, terms, best_status, next_seq: 0, first_seq },
            jumps: rules.max_jump.map(filter).transpose()?,
            conditions: Some(Conditions::new(arena, max_symbols)?),
            sheds_windows: false,
            market: Market::new(arena, &config.in_panes(), alone, estimator)?,
            book: Book::new(arena, config.contracts, max_symbols)?,
            repricing: None,
            max_symbols,
        };
        Ok(Self { matcher, results: gate.reader() })
    }

    /// Where the stream stands before its next event.
    pub fn numbering(&self) -> Numbering {
        let Matcher { answers, book, .. } = &self.matcher;
        Numbering {
            seq: answers.next_seq,
            contracts_added: book.added,
            contracts_standing: book.len,
        }
    }

    /// Passes over other partitions' events. `seq` never falls.
    pub fn renumber(&mut self, to: Numbering) {
        let Matcher { answers, book, .. } = &mut self.matcher;
        (answers.next_seq, book.added, book.len) =
            (to.seq, to.contracts_added, to.contracts_standing);
    }

    /// Takes the next event. Results are priced in batches, so its last ones may wait for a later
    /// event or for [`Self::flush`]. After a fault, the partition is of no more use.
    pub fn take(&mut self, event: &Event, deliver: &mut dyn FnMut(&Priced)) -> Result<(), Fault> {
        while !self.matcher.take(event)? {
            self.flush(deliver);
        }
        Ok(())
    }

    /// Prices and delivers the results that wait.
    pub fn flush(&mut self, deliver: &mut dyn FnMut(&Priced)) {
        self.matcher.answers.out.flush(Batch { taken: 0, pause: None }, 0);
        self.results.read(RESULTS.lane_slots, |result| {
            deliver(result);
            true
        });
    }
}

impl<E: Estimator<Summary: Pod>> Partition<'_, E> {
    /// Writes out the state, piece by piece, without the results that wait. Its length goes by
    /// what is in use. Only the release that saved it can restore it.
    pub fn save(&mut self, write: &mut dyn FnMut(&[u8])) {
        self.transfer(&mut Archive::Saving(write)).expect("only restoring can fail");
    }

    /// Makes a new partition what the saved one was. It needs the same settings and
    /// [`Windows::max_symbols`], and room enough for its panes and contracts.
    pub fn restore(&mut self, saved: &[u8]) -> Result<(), BadState> {
        let mut archive = Archive::Restoring(saved);
        self.transfer(&mut archive)?;
        matches!(archive, Archive::Restoring([])).then_some(()).ok_or(BadState)
    }

    fn transfer(&mut self, archive: &mut Archive) -> Result<(), BadState> {
        let Matcher { answers, market, jumps, conditions, book, max_symbols, .. } =
            &mut self.matcher;
        archive.same(*max_symbols)?;
        archive.value(&mut answers.next_seq)?;
        jumps.iter_mut().try_for_each(|jumps| jumps.transfer(archive))?;
        conditions.iter_mut().try_for_each(|conditions| conditions.transfer(archive))?;
        book.transfer(archive)?;
        match market {
            Market::Fast(market) => market.transfer(archive),
            Market::Reference(_) => unreachable!("a partition keeps panes"),
        }
    }
}

impl PartitionConfig {
    fn in_panes(&self) -> Windows {
        Windows { kernels: Kernels::Fast, ..self.windows }
    }
}
