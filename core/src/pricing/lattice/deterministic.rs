//! An option without volatility: the forward is certain, and the holder picks the best date.

use libm::{exp, log};

use super::schedule::Dates;
use crate::pricing::{Greeks, Problem};
use crate::record::{Right, Style};

/// A stretch of time between dividends.
#[derive(Clone, Copy)]
struct Stretch {
    start: f64,
    end: f64,
    /// The spot, less what the dividends paid so far are worth today.
    spot: f64,
    /// Its change per 1.00 of rate.
    spot_per_rate: f64,
}

/// The price and its Greeks.
pub fn value(problem: &Problem<'_>) -> (f64, Greeks) {
    let carry = problem.rate - problem.dividend_yield;
    let mut best = (0.0, Greeks { delta: 0.0, gamma: 0.0, vega: 0.0, theta: 0.0, rho: 0.0 });
    let mut stretch = Stretch { start: 0.0, end: 0.0, spot: problem.spot, spot_per_rate: 0.0 };
    for next in problem.dividends.iter().map(Some).chain([None]) {
        stretch.end = next.map_or(problem.years, |dividend| dividend.years);
        for years in stretch.candidates(problem, next.is_none()).into_iter().flatten() {
            let exercised = stretch.exercise(problem, years);
            if exercised.0 > best.0 {
                best = exercised;
            }
        }
        if let Some(dividend) = next.filter(|dividend| dividend.amount > 0.0) {
            let worth = (dividend.amount * exp(-carry * dividend.years)).min(stretch.spot);
            stretch.spot -= worth;
            stretch.spot_per_rate += worth * dividend.years;
        }
        stretch.start = stretch.end;
    }
    best
}

impl Stretch {
    /// When the discounted payoff stops rising or falling, if that is within the stretch.
    fn turning_point(&self, problem: &Problem<'_>) -> Option<f64> {
        let Problem { strike, rate, dividend_yield, .. } = *problem;
        let years = log(rate / dividend_yield * (strike / self.spot)) / (rate - dividend_yield);
        (self.start < years && years < self.end).then_some(years)
    }

    /// The times among which the stretch's best one is.
    fn candidates(&self, problem: &Problem<'_>, is_last: bool) -> [Option<f64>; 6] {
        let peaks = [Some(self.start), self.turning_point(problem), Some(self.end)];
        let mut candidates = [None; 6];
        if let Some(dates) = Dates::of(problem) {
            for (pair, peak) in candidates.chunks_exact_mut(2).zip(peaks) {
                let Some(peak) = peak else { continue };
                // The dates on either side of a peak. One on an ex-date is in the next stretch.
                let before = dates.last_by(peak).min(dates.count() - 1.0);
                let is_open_end = peak == self.end && !is_last;
                let other = if is_open_end { before + 1.0 } else { before - 1.0 };
                for (candidate, number) in pair.iter_mut().zip([before, other]) {
                    let years = dates.years_to(number);
                    let is_within = self.start <= years && (is_last || years < self.end);
                    let exists = (0.0..dates.count()).contains(&number);
                    *candidate = (is_within && exists).then_some(years);
                }
            }
        } else if problem.style == Style::American {
            candidates[..3].copy_from_slice(&peaks);
        } else if is_last {
            candidates[0] = Some(self.end);
        }
        candidates
    }

    /// What exercise at `years` is worth today. A best date's own movement changes only gamma.
    fn exercise(&self, problem: &Problem<'_>, years: f64) -> (f64, Greeks) {
        let Problem { spot, strike, rate, dividend_yield, .. } = *problem;
        let sign = if problem.right == Right::Call { 1.0 } else { -1.0 };
        let (cash, shares) = (strike * exp(-rate * years), exp(-dividend_yield * years));
        let price = sign * (self.spot * shares - cash);
        let delta = if self.spot > 0.0 { sign * shares } else { 0.0 };
        let is_american = problem.style == Style::American;
        let is_free = is_american && self.turning_point(problem) == Some(years);
        let gamma = dividend_yield / (rate - dividend_yield) * delta / self.spot;
        let theta = rate * (price - spot * delta) + dividend_yield * (spot * delta);
        let greeks = Greeks {
            delta,
            gamma: if is_free { gamma } else { 0.0 },
            vega: 0.0,
            theta: if is_american && years == 0.0 { 0.0 } else { theta },
            rho: sign * years * cash + delta * self.spot_per_rate,
        };
        (price, greeks)
    }
}
