//! Runs the engine with a volatility estimator and a pricer of one's own.
//!
//! Usage: custom MARKET.tg REQUESTS.tg RESULTS.tg

use std::fs::File;
use std::sync::atomic::AtomicBool;
use tickgate_core::pipeline::{Layout, Span, Windows};
use tickgate_core::pricing::{Pricer, Problem, Valuation};
use tickgate_core::record::{Right, Status, Style};
use tickgate_core::tg::Columns;
use tickgate_core::volatility::{Estimate, Estimator, History, Print};
use tickgate_linux::tg::{Reader, Writer};
use tickgate_linux::{Engine, Inputs, Pricing, Setup};

const MINUTE_NS: i64 = 60_000_000_000;
const WINDOW_MINUTES: i64 = 30;

/// Parkinson's estimator: volatility from a window's high and low.
struct Parkinson;

impl Estimator for Parkinson {
    /// The low and the high.
    type Summary = (f64, f64);
    const EMPTY: (f64, f64) = (f64::INFINITY, 0.0);

    fn observe(&self, print: Print, _: &mut History<'_>) -> Option<(f64, f64)> {
        Some((print.price, print.price))
    }

    fn merge(&self, older: &(f64, f64), newer: &(f64, f64)) -> (f64, f64) {
        (older.0.min(newer.0), older.1.max(newer.1))
    }

    fn estimate(&self, &(low, high): &(f64, f64)) -> Option<Estimate> {
        let windows_a_year = 252.0 * 390.0 / WINDOW_MINUTES as f64;
        let variance = (high / low).ln().powi(2) / (4.0 * std::f64::consts::LN_2);
        Estimate::from_variance(variance * windows_a_year, false)
    }
}

/// A European option whose share ends one standard deviation up or down.
struct OneStep;

impl Pricer for OneStep {
    fn price(&mut self, problems: &[Problem<'_>], valuations: &mut [Valuation]) {
        for (problem, valuation) in problems.iter().zip(valuations) {
            let (Some(vol), Style::European, []) = (problem.vol, problem.style, problem.dividends)
            else {
                *valuation = Valuation::refused(Status::Invalid);
                continue;
            };
            let Problem { spot, strike, years, rate, dividend_yield, .. } = *problem;
            let forward = spot * ((rate - dividend_yield) * years).exp();
            let sign = if problem.right == Right::Call { 1.0 } else { -1.0 };
            let payoff = |step: f64| (sign * (forward * (1.0 + step) - strike)).max(0.0);
            let step = (vol * years.sqrt()).tanh();
            *valuation =
                Valuation::of((-rate * years).exp() * (payoff(step) + payoff(-step)) / 2.0);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let [market, requests, results] = &paths[..] else {
        return Err("usage: custom MARKET.tg REQUESTS.tg RESULTS.tg".into());
    };
    let inputs =
        Inputs::new(vec![Reader::open(market.as_ref())?], Reader::open(requests.as_ref())?)?;
    let span = Span::new(WINDOW_MINUTES * MINUTE_NS, MINUTE_NS);
    let panes = inputs.panes_needed(span, Layout::DEFAULT.window_workers);
    let setup = Setup::new(Windows::new(span, inputs.symbols().len(), panes));
    let pricing = Pricing::Custom(&|| Box::new(OneStep), Columns::NONE);
    let engine = Engine::new(inputs, setup, Parkinson, pricing)?;
    let mut writer = Writer::new(File::create_new(results)?, results.clone(), engine.output(), "")?;
    let outcome = engine.run(Some(&mut writer), &AtomicBool::new(false), |_| {})?;
    writer.finish(outcome.ending)?;
    println!(
        "{} of {} requests priced",
        outcome.tally.with_status(Status::Ok),
        outcome.tally.results()
    );
    Ok(())
}
