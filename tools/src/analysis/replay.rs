//! Goes through a run's inputs again, and holds each result to its request and its market.

use super::budget::{Budget, Coverage, Effort};
use super::findings::{Found, Stored};
use super::history::{History, Variance};
use super::market::Market;
use super::status::Origin;
use crate::settings::{Settings, Vol, Volatility};
use std::collections::HashMap;
use tickgate_core::record::{ABSENT, Contract, Priced, Request, present};
use tickgate_core::symbol::Name;
use tickgate_linux::Error;
use tickgate_linux::tg::{Reader, Records};

/// The terms of windows that a sample adds up.
const SAMPLE_TERMS: f64 = 3e8;

/// What a run was given.
pub struct Inputs {
    /// In the order that breaks ties.
    pub market: Vec<Reader>,
    pub requests: Reader,
}

pub struct Replay {
    market: Market,
    requests: Records<Request>,
    request_count: u64,
    /// By the numbers that the requests give their symbols.
    symbols: Vec<Name>,
    histories: Vec<History>,
    settings: Volatility,
    budget: Budget,
    coverage: Coverage,
}

impl Replay {
    pub fn new(
        inputs: Inputs,
        settings: &Settings,
        effort: Effort,
        results: u64,
    ) -> Result<Self, Error> {
        let symbols: Vec<Name> = inputs.requests.symbols().iter().map(|entry| entry.name).collect();
        let numbers: HashMap<Name, usize> = symbols.iter().copied().zip(0..).collect();
        Ok(Self {
            market: Market::new(inputs.market, &numbers, settings.matching.trades)?,
            request_count: inputs.requests.record_count(),
            requests: inputs.requests.records(),
            histories: symbols.iter().map(|_| History::default()).collect(),
            symbols,
            settings: settings.volatility.clone(),
            budget: Budget::new(SAMPLE_TERMS, effort, results),
            coverage: Coverage::default(),
        })
    }

    pub fn requests(&self) -> u64 {
        self.request_count
    }

    /// Of the volatilities that came from the estimator.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// Holds `result`, whose symbol is `symbol`, to the next request.
    pub fn check(
        &mut self,
        result: &Priced,
        symbol: &Name,
        found: &mut Found<'_>,
    ) -> Result<Option<Origin>, Error> {
        let Some(request) = self.requests.next().transpose()? else {
            let wanted = format_args!("none: there are only {} requests", self.request_count);
            found.mismatch("result", "one", wanted);
            return Ok(None);
        };
        while let Some((symbol, trade)) = self.market.next_until(request.head.time_ns)? {
            self.histories[symbol].add(trade, &self.settings);
        }
        let (number, contract) = (request.head.symbol as usize, request.contract());
        found.same("symbol", symbol, &self.symbols[number]);
        check_echo(result, &request, &contract, found);

        let last = self.histories[number].last();
        found.same_number("spot", result.spot, last.map_or(ABSENT, |trade| trade.price));
        found.same("spot_ts", result.spot_time_ns, last.map_or(0, |trade| trade.time_ns));
        let warming = self.check_vol(result, number, contract.vol, found);
        let asked_with_nan =
            [contract.vol, contract.market_price].into_iter().flatten().any(f64::is_nan);
        Ok(Some(Origin { asked_with_nan, warming }))
    }

    /// Gives whether the volatility is an estimate that is still warming.
    fn check_vol(
        &mut self,
        result: &Priced,
        symbol: usize,
        own_vol: Option<f64>,
        found: &mut Found<'_>,
    ) -> bool {
        self.budget.earn();
        if let (Some(vol), _) | (None, Vol::Fixed(vol)) = (own_vol, self.settings.vol) {
            found.same_number("vol", result.vol, vol);
            return false;
        }
        let Some(mut window) = self.histories[symbol].window(&self.settings) else {
            found.same_number("vol", result.vol, ABSENT);
            return false;
        };
        let variance = window.variance(|terms| self.budget.affords(terms as f64));
        self.coverage.of += 1;
        // Prices so extreme that these plain sums overflow leave the estimate unchecked.
        if let Some(variance) = variance.filter(|variance| variance.value.is_finite()) {
            self.coverage.recomputed += 1;
            check_estimate(result.vol, variance, found);
        } else if result.vol <= 0.0 {
            found.mismatch("vol", Stored(result.vol), "none, or more than zero");
        }
        window.is_warming()
    }
}

fn check_echo(result: &Priced, request: &Request, contract: &Contract, found: &mut Found<'_>) {
    let time_ns = request.head.time_ns;
    found.same("ts", result.head.time_ns, time_ns);
    found.same("id", &result.id, &request.id);
    found.same("type", result.right(), contract.right);
    found.same("style", result.style(), contract.style);
    found.same_number("strike", result.strike, contract.strike);
    found.same_number("years", result.years, contract.expiry.years_from(time_ns));
    found.same_number("rate", result.rate, contract.rate.unwrap_or(ABSENT));
    found.same_number("dividend_yield", result.dividend_yield, contract.dividend_yield);
    found.same_number("market_price", result.market_price, contract.market_price.unwrap_or(ABSENT));
}

/// Within its slack of zero, a variance may rightly give either a tiny volatility or none.
fn check_estimate(vol: f64, Variance { value, slack }: Variance, found: &mut Found<'_>) {
    let agrees = match present(vol) {
        Some(vol) => vol > 0.0 && (vol * vol - value).abs() <= slack,
        None => value <= slack,
    };
    if !agrees {
        found.mismatch("vol", Stored(vol), Stored(if value > 0.0 { value.sqrt() } else { ABSENT }));
    }
}
