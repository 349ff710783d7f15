//! Implied volatility under any model, by a search over its prices.
//!
//! A price is far from linear in the volatility, but its Black-Scholes implied volatility nearly
//! is. So the search measures each price by that gauge, and a few secant steps find the root.

use libm::{exp, sqrt};

use super::solver::Solver;
use super::{Problem, fast};
use crate::record::{Right, Status, Style};

/// The greatest volatility × √years that is tried.
const MAX_DEVIATION: f64 = 40.0;
/// The most prices that a search takes.
const MAX_TRIALS: usize = 64;
/// A step this small, relatively, is the last. It leaves a much smaller error.
const TOLERANCE: f64 = 1e-8;

/// The volatility at which `solver` values a screened problem at `price`, or the broken bound.
///
/// The value at zero volatility, to within rounding, gives zero. No volatility gives the ceiling.
pub fn vol(solver: &mut Solver<'_>, problem: &Problem<'_>, price: f64) -> Result<f64, Status> {
    let floor = price_at(solver, problem, 0.0)?;
    let rounding = if floor > 0.0 { 1e-15 * problem.spot.max(problem.strike) } else { 0.0 };
    if price < (floor - rounding).max(0.0) {
        return Err(Status::BelowBound);
    } else if price <= floor + rounding {
        return Ok(0.0);
    } else if problem.years == 0.0 || price >= ceiling(problem) {
        return Err(Status::AboveBound);
    }

    let twin = european_twin(problem);
    let gauge = |solver: &mut Solver<'_>, price: f64| {
        twin.and_then(|twin| fast::implied_vol(solver.simd, &twin, price, solver.scratch).ok())
    };
    let target = gauge(solver, price).filter(|&vol| vol > 0.0);
    let per_deviation = 1.0 / sqrt(problem.years);
    search(target.unwrap_or(per_deviation), MAX_DEVIATION * per_deviation, |vol| {
        let trial = price_at(solver, problem, vol)?;
        let ratio = match target {
            // Where exercise is immediate the price is flat, and tells nothing of the distance.
            _ if trial <= floor + rounding => None,
            Some(target) => gauge(solver, trial).map(|vol| vol / target),
            None => Some((trial - floor) / (price - floor)),
        };
        Ok(Trial { is_high: trial > price, miss: ratio.map(|ratio| ratio - 1.0) })
    })
}

fn price_at(solver: &mut Solver<'_>, problem: &Problem<'_>, vol: f64) -> Result<f64, Status> {
    let valuation = solver.value_at(problem, vol, false);
    if valuation.status == Status::Ok { Ok(valuation.price) } else { Err(valuation.status) }
}

/// Today's worth of what the holder receives, at the best time to receive it.
fn ceiling(problem: &Problem<'_>) -> f64 {
    let (amount, rate) = match problem.right {
        Right::Call => (problem.spot, problem.dividend_yield),
        Right::Put => (problem.strike, problem.rate),
    };
    let at_expiry = amount * exp(-rate * problem.years);
    if problem.style == Style::European { at_expiry } else { at_expiry.max(amount) }
}

/// The plain European option with the same forward, unless dividends take the whole spot.
fn european_twin(problem: &Problem<'_>) -> Option<Problem<'static>> {
    let carry = problem.rate - problem.dividend_yield;
    let paid: f64 =
        problem.dividends.iter().map(|paid| paid.amount * exp(-carry * paid.years)).sum();
    let spot = problem.spot - paid;
    (spot >= f64::MIN_POSITIVE).then_some(Problem {
        style: Style::European,
        spot,
        dividends: &[],
        ..*problem
    })
}

/// How the price at one volatility compares with the one sought.
struct Trial {
    is_high: bool,
    /// The relative error by a gauge that grows about in proportion to the volatility, if known.
    miss: Option<f64>,
}

/// Finds where trials turn high, between zero and `limit`.
///
/// It takes secant steps while they stay in the bracket and keep shrinking, and otherwise halves
/// the bracket or, while that is open, widens the search.
fn search(
    start: f64,
    limit: f64,
    mut attempt: impl FnMut(f64) -> Result<Trial, Status>,
) -> Result<f64, Status> {
    let (mut low, mut high) = (0.0, f64::INFINITY);
    let mut vol = start.min(limit);
    // The gauge is taken to read nothing at zero.
    let (mut known_vol, mut known_miss) = (0.0, -1.0);
    let mut steps = [f64::INFINITY; 2];
    for _ in 0..MAX_TRIALS {
        let trial = attempt(vol)?;
        *(if trial.is_high { &mut high } else { &mut low }) = vol;
        let mut next = f64::NAN;
        if let Some(miss) = trial.miss {
            next = vol - miss * (vol - known_vol) / (miss - known_miss);
            // A small step along a long chord proves nothing.
            let is_local = (vol - known_vol).abs() < 0.01 * vol;
            if miss == 0.0 {
                return Ok(vol);
            } else if is_local && (next - vol).abs() <= TOLERANCE * vol {
                return Ok(next.max(low).min(high));
            }
            (known_vol, known_miss) = (vol, miss);
        }
        if low == limit {
            return Err(Status::AboveBound);
        }
        if !(low < next && next < high && (next - vol).abs() < 0.5 * steps[0]) {
            next = if high.is_finite() { low.midpoint(high) } else { 4.0 * low };
        }
        next = next.min(limit);
        if high - low <= 0.01 * TOLERANCE * low {
            return Ok(next);
        }
        steps = [steps[1], (next - vol).abs()];
        vol = next;
    }
    Ok(vol)
}
