//! Holds every price to the no-arbitrage bounds, and a sample to the reference pricer.

use super::budget::{Budget, Coverage, Effort};
use super::findings::{Found, Stored};
use crate::settings::Pricing;
use anyhow::ensure;
use tickgate_core::pricing::{
    Kernels, MAX_STEPS, Method, Model, Pricer, Problem, SimdLevel, StandardPricer, Valuation,
};
use tickgate_core::record::{Priced, Right, Status, Style, present};

/// The nodes of trees that a sample visits.
const SAMPLE_NODES: f64 = 2e9;
/// What a closed form costs, in nodes.
const FORMULA_NODES: f64 = 200.0;
/// Relative to the largest of spot, strike and price.
const TOLERANCE: f64 = 1e-10;

pub struct PriceCheck {
    method: Method,
    scratch: Vec<f64>,
    budget: Budget,
    coverage: Coverage,
}

impl PriceCheck {
    pub fn new(pricing: &Pricing, effort: Effort, results: u64) -> anyhow::Result<Self> {
        let method = Method { kernels: Kernels::Reference, ..pricing.method() };
        ensure!(
            (1..=MAX_STEPS).contains(&method.steps),
            "the run's recorded --steps is {}, which no run can have",
            method.steps
        );
        Ok(Self {
            method,
            scratch: vec![0.0; StandardPricer::scratch_len(&method)],
            budget: Budget::new(SAMPLE_NODES, effort, results),
            coverage: Coverage::default(),
        })
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    pub fn check(&mut self, result: &Priced, found: &mut Found<'_>) {
        self.budget.earn();
        let Some(price) = present(result.price) else { return };
        self.coverage.of += 1;
        let (floor, ceiling) = bounds(result);
        let slack = TOLERANCE * result.spot.max(result.strike).max(price);
        if !(price.is_finite() && ((floor - slack).max(0.0)..=ceiling + slack).contains(&price)) {
            found.mismatch("price", Stored(price), format_args!("from {floor:?} to {ceiling:?}"));
        } else if self.budget.affords(self.cost_in_nodes()) {
            self.coverage.recomputed += 1;
            let wanted = self.reference_price(result);
            if present(wanted).is_none_or(|wanted| (price - wanted).abs() > slack) {
                found.mismatch("price", Stored(price), Stored(wanted));
            }
        }
    }

    fn cost_in_nodes(&self) -> f64 {
        let steps = f64::from(self.method.steps);
        match self.method.model {
            // Each leaf takes an exponential.
            Model::Crr => FORMULA_NODES + steps * (20.0 + steps / 2.0),
            _ => FORMULA_NODES,
        }
    }

    fn reference_price(&mut self, result: &Priced) -> f64 {
        let mut valuation = [Valuation::refused(Status::Invalid)];
        StandardPricer::new(self.method, SimdLevel::SCALAR, &mut self.scratch)
            .price(&[problem(result)], &mut valuation);
        valuation[0].price
    }
}

/// Whether the pricers take such an option, and its price does not overflow.
pub fn can_be_priced(result: &Priced) -> bool {
    let (asset, cash) = present_values(result);
    problem(result).refusal().is_none() && asset.is_finite() && cash.is_finite()
}

fn problem(result: &Priced) -> Problem<'static> {
    Problem {
        right: result.right(),
        style: result.style(),
        spot: result.spot,
        strike: result.strike,
        years: result.years,
        rate: result.rate,
        dividend_yield: result.dividend_yield,
        vol: present(result.vol),
        market_price: None,
        dividends: &[],
        position: result.seq,
    }
}

/// Today's worth of the share and of the strike, delivered at expiry.
fn present_values(result: &Priced) -> (f64, f64) {
    let discounted = |value: f64, rate: f64| value * (-rate * result.years).exp();
    (discounted(result.spot, result.dividend_yield), discounted(result.strike, result.rate))
}

fn bounds(result: &Priced) -> (f64, f64) {
    let (asset, cash) = present_values(result);
    let (received, given, received_now) = match result.right() {
        Right::Call => (asset, cash, result.spot),
        Right::Put => (cash, asset, result.strike),
    };
    let is_european = result.style() == Style::European;
    ((received - given).max(0.0), if is_european { received } else { received.max(received_now) })
}
