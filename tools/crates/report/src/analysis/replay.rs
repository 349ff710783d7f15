//! Goes through a run's inputs again, and holds each result to its request and its market.

use super::amended::{Amended, ByHand};
use super::asks::{Ask, Asks};
use super::budget::{Budget, Coverage, Effort};
use super::contract::place_name;
use super::findings::{ResultFaults, Stored};
use super::history::Variance;
use super::status::Origin;
use super::surface::{Memory, SurfaceCheck, SurfaceCoverage};
use tickgate_config::settings::{RunNotes, Vol, Volatility};
use tickgate_core::record::{ABSENT, Priced, Status, present};
use tickgate_core::symbol::Name;
use tickgate_data::input::Given;
use tickgate_linux::Error;
use tickgate_linux::tg::Reader;

/// The terms of windows that a sample adds up.
const SAMPLE_TERMS: f64 = 3e8;

pub struct Replay<'m> {
    asks: Asks,
    surface: Option<SurfaceCheck<'m>>,
    asks_met: u64,
    settings: Volatility,
    budget: Budget,
    coverage: Coverage,
}

impl<'m> Replay<'m> {
    pub fn new(
        inputs: Given,
        run: &RunNotes,
        effort: Effort,
        results: u64,
        memory: &'m mut Memory,
    ) -> anyhow::Result<Self> {
        let option_quotes = match &inputs {
            Given::Files(files) => Some(files.market.iter().map(Reader::option_quote_count).sum()),
            Given::Journal(_) => None,
        };
        let (asks, settings) = (Asks::new(inputs, &run.settings)?, &run.settings);
        let surface = settings.surface().map(|surface| {
            SurfaceCheck::new(
                (run, surface),
                &asks.symbols,
                option_quotes,
                (effort, results),
                memory,
            )
        });
        Ok(Self {
            surface: surface.transpose()?,
            asks,
            asks_met: 0,
            settings: settings.volatility.clone(),
            budget: Budget::new(SAMPLE_TERMS, effort, results),
            coverage: Coverage::default(),
        })
    }

    /// How many results the inputs ask for in all. It reads them to their end.
    pub fn count_asks(&mut self, amended: &mut Amended) -> Result<u64, Error> {
        while self.asks.next(&mut None, amended)?.is_some() {
            self.asks_met += 1;
        }
        Ok(self.asks_met)
    }

    /// Of the volatilities that came from the estimator.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    pub fn surface_coverage(&self) -> Option<SurfaceCoverage> {
        self.surface.as_ref().map(SurfaceCheck::coverage)
    }

    /// Holds `result`, whose symbol is `symbol`, to the next request.
    pub fn check(
        &mut self,
        result: &Priced,
        symbol: &Name,
        amended: &mut Amended,
        found: &mut ResultFaults<'_>,
    ) -> Result<Option<Origin>, Error> {
        let Some(ask) = self.asks.next(&mut self.surface, amended)? else {
            found.mismatch(
                "result",
                "one",
                format_args!("none: only {} are asked for", self.asks_met),
            );
            return Ok(None);
        };
        self.asks_met += 1;
        let (number, contract) = (ask.symbol, ask.request.contract());
        found.same("symbol", symbol, &self.asks.symbols[number].name);
        check_echo(result, &ask, found);

        let last = self.asks.symbols[number].history.last();
        found.same_number("spot", result.spot, last.map_or(ABSENT, |trade| trade.price));
        found.same("spot_ts", result.spot_time_ns, last.map_or(0, |trade| trade.time_ns));
        let asked_with_nan =
            [contract.vol, contract.market_price].into_iter().flatten().any(f64::is_nan);
        if let Some(surface) = &mut self.surface {
            let spot = last.map(|trade| (trade.price, trade.time_ns));
            let mut origin = surface.check(result, (&ask, spot), amended, found);
            origin.asked_with_nan |= asked_with_nan;
            return Ok(Some(Origin { best: origin.best.min(ask.best), ..origin }));
        }
        let rate = contract.rate.or(amended.terms().rate(result.years));
        found.same_number("rate", result.rate, rate.unwrap_or(ABSENT));
        found.same_number("dividend_yield", result.dividend_yield, contract.dividend_yield);
        // When a pool fills depends on the engine's own bookkeeping, so its word is taken.
        let is_shed = self.asks.is_of_journal()
            && result.status() <= Status::Overloaded
            && contract.vol.is_none()
            && result.vol.is_nan();
        let warming =
            !is_shed && self.check_vol(result, number, (contract.vol, amended.vol(number)), found);
        let best = if is_shed { Status::Overloaded } else { ask.best };
        Ok(Some(Origin { asked_with_nan, warming, lacks_rate: false, best }))
    }

    /// Gives whether the volatility is an estimate that is still warming.
    fn check_vol(
        &mut self,
        result: &Priced,
        symbol: usize,
        (own_vol, ByHand { vol, shift }): (Option<f64>, ByHand),
        found: &mut ResultFaults<'_>,
    ) -> bool {
        self.budget.earn();
        let fixed = if let Vol::Fixed(vol) = self.settings.vol { Some(vol) } else { None };
        if let Some(vol) = own_vol.or(vol.or(fixed).map(|vol| vol + shift)) {
            found.same_number("vol", result.vol, vol);
            return false;
        }
        let Some(mut window) = self.asks.symbols[symbol].history.window(&self.settings) else {
            found.same_number("vol", result.vol, ABSENT);
            return false;
        };
        let variance = window.variance(|terms| self.budget.affords(terms as f64));
        self.coverage.of += 1;
        // Prices so extreme that these plain sums overflow leave the estimate unchecked.
        if let Some(variance) = variance.filter(|variance| variance.value.is_finite()) {
            self.coverage.recomputed += 1;
            check_estimate(result.vol - shift, variance, found);
        } else if result.vol <= shift {
            found.mismatch("vol", Stored(result.vol), "none, or more than zero");
        }
        window.is_warming()
    }
}

fn check_echo(result: &Priced, ask: &Ask, found: &mut ResultFaults<'_>) {
    let (Ask { request, time_ns, .. }, contract) = (*ask, ask.request.contract());
    if result.place_in_book() != ask.place_in_book {
        let [got, wanted] = [result.place_in_book(), ask.place_in_book].map(place_name);
        found.mismatch("place in the book", got, wanted);
    }
    found.same("ts", result.head.time_ns, time_ns);
    found.same("id", &result.id, &request.id);
    found.same("type", result.right(), contract.right);
    found.same("style", result.style(), contract.style);
    found.same_number("strike", result.strike, contract.strike);
    found.same_number("years", result.years, contract.expiry.years_from(time_ns));
    found.same_number("market_price", result.market_price, contract.market_price.unwrap_or(ABSENT));
}

/// Within its slack of zero, a variance may rightly give either a tiny volatility or none.
fn check_estimate(vol: f64, Variance { value, slack }: Variance, found: &mut ResultFaults<'_>) {
    let agrees = match present(vol) {
        Some(vol) => vol > 0.0 && (vol * vol - value).abs() <= slack,
        None => value <= slack,
    };
    if !agrees {
        found.mismatch("vol", Stored(vol), Stored(if value > 0.0 { value.sqrt() } else { ABSENT }));
    }
}
