//! The plain pricers: the baseline of speed ratios, and a second opinion on the fast ones.
//!
//! They share no arithmetic with the fast path, and are written to be checked by eye.

use core::f64::consts::FRAC_1_SQRT_2;

use libm::{erfc, exp, expm1, log, sqrt};

use super::{Method, Model, Problem, Valuation};
use crate::record::{Right, Status};

/// Stands for a payoff of zero, so that no node decays into the slow subnormal numbers.
const WORTHLESS: f64 = 1e-200;

/// Values one problem. `nodes` holds a level of the tree.
pub(super) fn value(method: &Method, problem: &Problem<'_>, nodes: &mut [f64]) -> Valuation {
    let put = match (problem.refusal(), problem.vol) {
        (None, Some(vol)) => Put::equal_to(problem, vol),
        (status, _) => return Valuation::refused(status.unwrap_or(Status::Invalid)),
    };
    let (asset, cash) = put.present_values();
    if !(asset.is_finite() && cash.is_finite()) {
        return Valuation::refused(Status::Invalid);
    }
    let price = match method.model {
        Model::Crr => put.tree(&mut nodes[..=method.steps as usize]),
        Model::BlackScholes | Model::MonteCarlo => put.black_scholes(),
    };
    // Rounding may leave a price just outside its no-arbitrage bounds.
    let floor = if cash > asset { cash - asset } else { 0.0 };
    Valuation::of(if price > floor { price.min(cash) } else { floor })
}

/// A European put. Its payoff is bounded, so no volatility can overflow it.
struct Put {
    spot: f64,
    strike: f64,
    years: f64,
    rate: f64,
    dividend_yield: f64,
    vol: f64,
}

impl Put {
    /// A call is a put on cash, paid for in shares. That holds exactly on the tree too.
    fn equal_to(problem: &Problem<'_>, vol: f64) -> Self {
        let Problem { spot, strike, years, rate, dividend_yield, .. } = *problem;
        let put = Self { spot, strike, years, rate, dividend_yield, vol };
        match problem.right {
            Right::Put => put,
            Right::Call => Self {
                spot: strike,
                strike: spot,
                rate: dividend_yield,
                dividend_yield: rate,
                ..put
            },
        }
    }

    /// Today's worth of the share given up at expiry, and of the cash received.
    fn present_values(&self) -> (f64, f64) {
        let asset = self.spot * exp(-self.dividend_yield * self.years);
        (asset, self.strike * exp(-self.rate * self.years))
    }

    /// The standard deviation of the log price over `years`, kept finite.
    fn deviation(&self, years: f64) -> f64 {
        (self.vol * sqrt(years)).min(1e300)
    }

    fn black_scholes(&self) -> f64 {
        let (asset, cash) = self.present_values();
        let deviation = self.deviation(self.years);
        if deviation == 0.0 || asset == 0.0 || cash == 0.0 {
            return cash - asset;
        }
        let normal_above = |z: f64| 0.5 * erfc(z * FRAC_1_SQRT_2);
        let d = (log(asset) - log(cash)) / deviation;
        cash * normal_above(d - 0.5 * deviation) - asset * normal_above(d + 0.5 * deviation)
    }

    /// Backward induction over every node: listing 6.1 of the thesis, in units of the strike.
    fn tree(&self, nodes: &mut [f64]) -> f64 {
        let steps = nodes.len() - 1;
        let step_years = self.years / steps as f64;
        let jump = self.deviation(step_years);
        let drift = (self.rate - self.dividend_yield) * step_years;
        let has_probability = drift.abs() < jump;
        if !has_probability {
            return self.black_scholes();
        }
        // (u − exp(drift)) / (u − d), in a form that neither cancels nor overflows.
        let down = expm1(drift - jump) / expm1(-2.0 * jump);
        let up = 1.0 - down;

        let log_moneyness = log(self.spot) - log(self.strike);
        for (ups, node) in nodes.iter_mut().enumerate() {
            let payoff = 1.0 - exp(log_moneyness + jump * (2.0 * ups as f64 - steps as f64));
            *node = payoff.max(WORTHLESS);
        }
        for level in (0..steps).rev() {
            let nodes = &mut nodes[..level + 2];
            for ups in 0..level + 1 {
                nodes[ups] = up * nodes[ups + 1] + down * nodes[ups];
            }
        }
        if nodes[0] < 2.0 * WORTHLESS { 0.0 } else { nodes[0] * self.present_values().1 }
    }
}
