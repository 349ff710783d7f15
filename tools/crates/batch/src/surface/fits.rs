//! Makes every fit that a run makes, since each may lean on the one before.

use super::Job;
use super::snapshot::{Snapshot, Underlying};
use tickgate_core::pipeline::Fault;
use tickgate_core::record::{Event, EventView};
use tickgate_core::surface::{LiveFitter, Step};
use tickgate_core::symbol::Name;
use tickgate_core::terms::Terms;

pub struct Fits<'m> {
    live: LiveFitter<'m>,
    terms: Terms<'m>,
    job: &'m Job,
    /// By symbol.
    underlyings: Vec<Underlying>,
    /// Those that have been fitted in this period.
    fitted: Vec<u32>,
}

impl<'m> Fits<'m> {
    pub fn new(live: LiveFitter<'m>, terms: Terms<'m>, names: &[Name], job: &'m Job) -> Self {
        let underlyings = names.iter().zip(0..).map(|(name, symbol)| Underlying {
            symbol,
            name: *name,
            ..Underlying::default()
        });
        Self { live, terms, job, underlyings: underlyings.collect(), fitted: Vec::new() }
    }

    pub fn take(&mut self, event: &Event) -> Result<(), Fault> {
        let (time_ns, symbol) = (event.head().time_ns, event.head().symbol);
        if self.live.fitter.board.due_ns(symbol) < time_ns {
            self.fit(symbol);
        }
        self.live.take(event)?;
        if let EventView::OptionQuote(quote) = event.view()? {
            let (expiry_ns, board) = (quote.series().expiry_ns, &self.live.fitter.board);
            let expiries_ns = &mut self.underlyings[symbol as usize].expiries_ns;
            if let Err(place) = expiries_ns.binary_search(&expiry_ns)
                && board.style(symbol, expiry_ns).is_some()
            {
                expiries_ns.insert(place, expiry_ns);
            }
        }
        Ok(())
    }

    /// Makes the fits that are due, and gives the symbols that have had any in this period, by the
    /// time of their last.
    pub fn end_period(&mut self) -> Vec<u32> {
        for nth in 0.. {
            let Some(symbol) = self.live.fitter.board.underlying(nth) else { break };
            if self.live.fitter.board.due_ns(symbol) < i64::MAX {
                self.fit(symbol);
            }
        }
        let mut fitted = std::mem::take(&mut self.fitted);
        fitted.iter().for_each(|symbol| self.underlyings[*symbol as usize].is_news = false);
        fitted.sort_by_key(|symbol| (self.underlyings[*symbol as usize].fitted_ns, *symbol));
        fitted
    }

    /// `symbol` as its last fit left it. It is for the end of a period.
    pub fn snapshot(&self, symbol: u32) -> Snapshot<'_> {
        Snapshot {
            of: &self.underlyings[symbol as usize],
            board: Some(&self.live.fitter.board),
            surfaces: &self.live.surfaces,
            terms: &self.terms,
            quote_age_ns: self.job.fitting.quote_age.ns,
            max_age_ns: self.job.matching.max_age.map_or(i64::MAX, |age| age.ns),
        }
    }

    fn fit(&mut self, symbol: u32) {
        let LiveFitter { fitter, surfaces, .. } = &mut self.live;
        let time_ns = fitter.board.due_ns(symbol);
        fitter.begin(symbol);
        while fitter.step(time_ns, &self.terms, surfaces) != Step::Done {}

        let underlying = &mut self.underlyings[symbol as usize];
        (underlying.fitted_ns, underlying.spot) = (time_ns, fitter.spot_of(symbol));
        underlying.expiries_ns.retain(|expiry_ns| *expiry_ns > time_ns);
        if !std::mem::replace(&mut underlying.is_news, true) {
            self.fitted.push(symbol);
        }
    }
}
