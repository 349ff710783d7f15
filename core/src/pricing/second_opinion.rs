//! Greeks and implied volatility from the [`reference`] prices, by the plainest means.

use libm::sqrt;

use super::{Method, Problem, Valuation, reference};
use crate::record::Status;

/// Values a screened problem at its own volatility.
pub fn value(method: &Method, problem: &Problem<'_>, scratch: &mut [f64]) -> Valuation {
    reference::value(method, problem, scratch)
}

/// Bisects for the volatility at which the reference price is `price`.
pub fn implied_vol(
    method: &Method,
    problem: &Problem<'_>,
    price: f64,
    scratch: &mut [f64],
) -> Result<f64, Status> {
    let mut price_at = |vol: f64| {
        let problem = Problem { vol: Some(vol), market_price: None, ..*problem };
        reference::value(method, &problem, scratch).price
    };
    let floor = price_at(0.0);
    if price <= floor {
        return if price == floor { Ok(0.0) } else { Err(Status::BelowBound) };
    }
    let (mut low, mut high) = (0.0, 1.0);
    while price_at(high) <= price {
        if high * sqrt(problem.years) > 100.0 || problem.years == 0.0 {
            return Err(Status::AboveBound);
        }
        (low, high) = (high, 2.0 * high);
    }
    for _ in 0..52 {
        let middle = 0.5 * (low + high);
        if price_at(middle) < price { low = middle } else { high = middle }
    }
    Ok(high)
}
