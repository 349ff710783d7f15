//! Greeks and implied volatility for the reference prices, by the plainest means.

use core::f64::consts::{FRAC_1_SQRT_2, TAU};

use libm::{erfc, exp, log, sqrt};

use super::{Greeks, Method, Model, Problem, Valuation, reference};
use crate::record::{Right, Status, Style};

/// A deviation of the log price at which every option is worth its ceiling.
const MAX_DEVIATION: f64 = 100.0;

/// Values a screened problem at `vol`.
pub fn value(method: &Method, problem: &Problem<'_>, vol: f64, scratch: &mut [f64]) -> Valuation {
    let mut valuation = value_at(method, problem, vol, scratch);
    if valuation.status != Status::Ok {
        return valuation;
    }
    if method.model == Model::MonteCarlo {
        valuation.std_error = 0.0;
    }
    if method.greeks {
        let [delta, gamma, vega, theta, rho] = if problem.is_plain() {
            formulas(problem, vol)
        } else {
            differences(method, problem, vol, valuation.price, scratch)
        }
        .map(finite);
        valuation.greeks = Greeks { delta, gamma, vega, theta, rho };
    }
    valuation
}

/// Bisects for the volatility at which a screened problem is worth `price`.
pub fn implied_vol(
    method: &Method,
    problem: &Problem<'_>,
    price: f64,
    scratch: &mut [f64],
) -> Result<f64, Status> {
    let mut price_at = |vol| value_at(method, problem, vol, scratch).price;
    let floor = price_at(0.0);
    if floor.is_nan() {
        return Err(Status::Invalid);
    }
    let rounding = if floor > 0.0 { 1e-15 * problem.spot.max(problem.strike) } else { 0.0 };
    if price < (floor - rounding).max(0.0) {
        return Err(Status::BelowBound);
    }
    if price <= floor || (problem.years == 0.0 && price <= floor + rounding) {
        return Ok(0.0);
    }
    if problem.years == 0.0 {
        return Err(Status::AboveBound);
    }
    let (mut low, mut high) = (0.0, 1.0 / sqrt(problem.years));
    while price_at(high) <= price {
        if high * sqrt(problem.years) > MAX_DEVIATION {
            return Err(Status::AboveBound);
        }
        (low, high) = (high, 2.0 * high);
    }
    for _ in 0..60 {
        let middle = 0.5 * (low + high);
        if price_at(middle) < price { low = middle } else { high = middle }
    }
    Ok(high)
}

fn value_at(method: &Method, problem: &Problem<'_>, vol: f64, scratch: &mut [f64]) -> Valuation {
    let problem = Problem { vol: Some(vol), market_price: None, ..*problem };
    reference::value(&Method { greeks: false, ..*method }, &problem, scratch)
}

/// The textbook's delta, gamma, vega, theta and rho.
fn formulas(problem: &Problem<'_>, vol: f64) -> [f64; 5] {
    let Problem { spot, strike, years, rate, dividend_yield, .. } = *problem;
    let sign = if problem.right == Right::Call { 1.0 } else { -1.0 };
    let deviation = (vol * sqrt(years)).min(1e150);
    let log_forward = log(spot) - log(strike) + finite(rate - dividend_yield) * years;
    let middle = log_forward / deviation.max(1e-150);
    let (d1, d2) = (middle + 0.5 * deviation, middle - 0.5 * deviation);

    let normal = |z: f64| 0.5 * erfc(-z * FRAC_1_SQRT_2);
    let (asset, cash) = (spot * exp(-dividend_yield * years), strike * exp(-rate * years));
    let (shares, loan) = (sign * asset * normal(sign * d1), sign * cash * normal(sign * d2));
    let density = asset * exp(-0.5 * d1 * d1) / sqrt(TAU);
    let (gamma, decay) = if deviation > 1e-150 {
        (density / spot / deviation / spot, 0.5 * density * vol / sqrt(years))
    } else {
        (0.0, 0.0)
    };
    let theta = finite(dividend_yield * shares) - finite(rate * loan) - finite(decay);
    [shares / spot, gamma, density * sqrt(years), theta, loan * years]
}

/// The same by central differences, with theta from the Black-Scholes equation.
fn differences(
    method: &Method,
    problem: &Problem<'_>,
    vol: f64,
    price: f64,
    scratch: &mut [f64],
) -> [f64; 5] {
    let Problem { spot, strike, years, rate, dividend_yield, .. } = *problem;
    let mut at =
        |spot, rate, vol| value_at(method, &Problem { spot, rate, ..*problem }, vol, scratch).price;
    // A move of two nodes leaves the strike where it was among them, so the tree's error cancels.
    let factor = exp((2.0 * vol * sqrt(years / f64::from(method.steps))).clamp(1e-5, 0.5));
    let (up, down) = (spot * factor, spot / factor);
    let slope_up = (at(up, rate, vol) - price) / (up - spot);
    let slope_down = (price - at(down, rate, vol)) / (spot - down);
    let delta = (slope_up + factor * slope_down) / (1.0 + factor);
    let gamma = 2.0 * (slope_up - slope_down) / (up - down);

    // No move of volatility does that, so this one is wide enough to drown the error.
    let (high, low) = (1.04 * vol + 1e-6, 0.96 * vol);
    let vega = (at(spot, rate, high) - at(spot, rate, low)) / (high - low);
    let rho = (at(spot, rate + 1e-4, vol) - at(spot, rate - 1e-4, vol)) / 2e-4;

    let payoff = if problem.right == Right::Call { spot - strike } else { strike - spot };
    let is_exercised = problem.style == Style::American && price <= payoff + 1e-12 * strike;
    let drift = (rate - dividend_yield) * spot * delta;
    let theta = rate * price - drift - 0.5 * (vol * spot) * (vol * spot * gamma);
    [delta, gamma, vega, if is_exercised { 0.0 } else { theta }, rho]
}

/// Saturates an overflow. A difference whose moved input cannot be priced is zero.
fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) + 0.0 }
}
