//! Continuous-time American prices from the exercise boundary, after Andersen, Lake and Offengenden.
//!
//! The boundary solves an integral equation, and the price is the European one plus an integral
//! along it. A call is a put with spot and strike swapped, and rate and yield. Vectors run along
//! the points of one problem's integrals.

mod equation;
mod memo;
mod passes;
mod premium;
mod put;
mod scheme;
#[cfg(test)]
mod tests;

use libm::{log, sqrt};

use self::equation::Solve;
pub use self::memo::Memo;
use self::memo::{Boundary, Progress};
use self::premium::{Integrate, Premium};
use self::put::Put;
use self::scheme::{COARSE, FINE, Scheme};
use super::{Greeks, Problem, SimdLevel, Valuation, fast};
use crate::record::{Right, Status, Style};

/// The scratch memory that [`value`] needs, in `f64`s: the fine grids, from a cache line on.
pub const SCRATCH_LEN: usize = equation::GRIDS * FINE.root_time.as_flattened().len() + 8;

/// The greatest [`Put::stiffness`] that each scheme resolves.
const COARSE_STIFFNESS: f64 = 1.5;
const FINE_STIFFNESS: f64 = 32.0;
/// Early exercise that gains less than this part of the strike is lost in rounding.
const NEGLIGIBLE_GAIN: f64 = 1e-15;

/// Values a screened problem as an American option without cash dividends, at its own volatility.
///
/// There is no answer with two boundaries, with next to no volatility, or without convergence.
pub fn value(
    simd: SimdLevel,
    greeks: bool,
    problem: &Problem<'_>,
    memo: &mut Memo<'_>,
    scratch: &mut [f64],
) -> Option<Valuation> {
    let Problem { right, spot, strike, years, rate, dividend_yield, .. } = *problem;
    let (cash, asset, rate, payout) = match right {
        Right::Put => (strike, spot, rate, dividend_yield),
        Right::Call => (spot, strike, dividend_yield, rate),
    };
    let put =
        Put { rate: rate * years, payout: payout * years, deviation: problem.vol? * sqrt(years) };
    let european = Problem { style: Style::European, market_price: None, ..*problem };
    let european = fast::value(simd, None, greeks, &european, scratch);
    if european.status != Status::Ok {
        return None;
    }
    let intrinsic = (cash - asset).max(0.0);
    if put.rate.max(put.rate - put.payout) <= NEGLIGIBLE_GAIN {
        return Some(Valuation { price: european.price.max(intrinsic), ..european });
    }
    if put.rate < 0.0 || put.deviation == 0.0 || put.stiffness() > FINE_STIFFNESS {
        return None;
    }

    let job = Job { simd, greeks, put, log_spot: log(asset / cash), scratch };
    let boundary = memo.boundary(put);
    let choice = if put.stiffness() <= COARSE_STIFFNESS {
        job.choose(&COARSE, boundary)?
    } else {
        job.choose(&FINE, boundary)?
    };
    let (price, sensitivities) = match choice {
        Choice::Exercise => {
            let delta = if right == Right::Call { 1.0 } else { -1.0 };
            (intrinsic, Greeks { delta, gamma: 0.0, vega: 0.0, theta: 0.0, rho: 0.0 })
        }
        Choice::Hold(premium) if premium.value.is_finite() => (
            european.price + cash * premium.value,
            add_premium(european.greeks, problem, put, &premium),
        ),
        Choice::Hold(_) => return None,
    };
    let price = price.max(intrinsic).max(european.price).min(cash);
    let greeks = if greeks { sensitivities } else { european.greeks };
    Some(Valuation { price, greeks, ..european })
}

/// What the holder does now.
enum Choice {
    Exercise,
    Hold(Premium),
}

/// A unit put at one spot.
struct Job<'a> {
    simd: SimdLevel,
    greeks: bool,
    put: Put,
    log_spot: f64,
    scratch: &'a mut [f64],
}

impl Job<'_> {
    /// Works out whatever `boundary` still lacks, and compares the spot with it.
    fn choose<const N: usize, const M: usize, const P: usize>(
        self,
        scheme: &Scheme<N, M, P>,
        boundary: &mut Boundary,
    ) -> Option<Choice> {
        let Self { simd, greeks, put, log_spot, scratch } = self;
        let Boundary { progress, depths, slopes: [by_rate, by_payout, by_deviation] } = boundary;
        let depths = depths.first_chunk_mut()?;
        let mut slopes = [
            by_rate.first_chunk_mut()?,
            by_payout.first_chunk_mut()?,
            by_deviation.first_chunk_mut()?,
        ];
        if *progress == Progress::NEW {
            put.guess_depths(&scheme.nodes, depths);
            let is_solved = simd.run(Solve { scheme, put, depths, slopes: None, scratch });
            *progress = if is_solved { Progress::HAS_DEPTHS } else { Progress::FAILED };
        }
        if *progress == Progress::FAILED {
            return None;
        }
        if log_spot <= put.log_limit() - depths[N - 1] {
            return Some(Choice::Exercise);
        }
        if greeks && *progress == Progress::HAS_DEPTHS {
            let slopes = Some(slopes.each_mut().map(|slope| &mut **slope));
            simd.run(Solve { scheme, put, depths, slopes, scratch });
            *progress = Progress::HAS_SLOPES;
        }
        let slopes = greeks.then_some(slopes.map(|slope| &*slope));
        Some(Choice::Hold(simd.run(Integrate { scheme, put, log_spot, depths, slopes, scratch })))
    }
}

/// Adds the premium's Greeks, in the problem's own units, to the European ones.
fn add_premium(european: Greeks, problem: &Problem<'_>, put: Put, premium: &Premium) -> Greeks {
    let Problem { right, spot, strike, years, .. } = *problem;
    let Premium { value, by_log_spot, slopes: [by_rate, by_payout, by_deviation] } = *premium;
    // A longer life only scales the put's three numbers. Gamma then follows from the Black-Scholes
    // equation, where its own integral would be singular at the boundary.
    let by_life = put.rate * by_rate + put.payout * by_payout + 0.5 * put.deviation * by_deviation;
    let diffusion = by_life + put.rate * value - (put.rate - put.payout) * by_log_spot;
    let convexity = 2.0 * diffusion / put.deviation / put.deviation;
    let (cash, delta, by_interest) = match right {
        Right::Put => (strike, by_log_spot * strike / spot, by_rate),
        Right::Call => (spot, value - by_log_spot, by_payout),
    };
    Greeks {
        delta: european.delta + delta,
        gamma: (european.gamma + convexity * cash / spot / spot).max(0.0),
        vega: (european.vega + cash * by_deviation * sqrt(years)).max(0.0),
        theta: (european.theta - cash * by_life / years).min(0.0),
        rho: european.rho + cash * by_interest * years,
    }
}
