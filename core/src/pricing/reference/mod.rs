//! The plain pricers: the baseline of speed ratios, and a second opinion on the fast ones.
//!
//! They share no arithmetic with the fast path, and are written to be checked by eye.

mod agreement;
mod trinomial;

use core::f64::consts::FRAC_1_SQRT_2;

use libm::{erfc, exp, expm1, floor, log, sqrt};

use self::agreement::Route;
use super::{Kernels, Method, Problem, Valuation};
use crate::record::{Right, Status, Style};

/// Stands for a payoff of zero, so that no node decays into the slow subnormal numbers.
const WORTHLESS: f64 = 1e-200;

/// The scratch memory that `method` needs here, in `f64`s.
pub(super) const fn scratch_len(method: &Method) -> usize {
    let tree = 3 * (method.steps as usize + 1);
    match method.kernels {
        Kernels::Fast => 0,
        Kernels::Reference if tree > trinomial::SCRATCH_LEN => tree,
        Kernels::Reference => trinomial::SCRATCH_LEN,
    }
}

/// Values one problem, all of whose dividends fall within its life.
pub(super) fn value(method: &Method, problem: &Problem<'_>, scratch: &mut [f64]) -> Valuation {
    let put = match (problem.refusal(), problem.vol) {
        (None, Some(vol)) => Put::equal_to(problem, vol),
        (status, _) => return Valuation::refused(status.unwrap_or(Status::Invalid)),
    };
    let (asset, cash) = put.present_values();
    if !(asset.is_finite() && cash.is_finite()) {
        return Valuation::refused(Status::Invalid);
    }
    let steps = method.steps as usize;
    let price = match (Route::of(method, problem, put.vol), put.moves(steps)) {
        (Route::Trinomial, _) => trinomial::price(problem, put.vol, scratch),
        (Route::Tree, Some(moves)) if problem.style == Style::European => {
            put.tree(moves, &mut scratch[..=steps])
        }
        (Route::Tree, Some(moves)) => put.early_tree(moves, problem, steps, scratch),
        _ => put.black_scholes(),
    };
    // Rounding may leave a price just outside its no-arbitrage bounds.
    let forward = if problem.dividends.is_empty() { cash - asset } else { 0.0 };
    let now = if problem.style == Style::American { put.strike - put.spot } else { 0.0 };
    let floor = if forward.max(now) > 0.0 { forward.max(now) } else { 0.0 };
    let ceiling = if problem.style == Style::European { cash } else { cash.max(put.strike) };
    Valuation::of(if price > floor { price.min(ceiling) } else { floor })
}

/// Whether `level` is open to exercise. A Bermudan date after now opens the level nearest to it.
fn allows_exercise(problem: &Problem<'_>, steps: usize, level: usize) -> bool {
    let Style::Bermudan { exercises_per_year } = problem.style else {
        return problem.style == Style::American;
    };
    // Ties go to the earlier level, whatever the rounding.
    let (nudge, left) = (1e-6, (steps - level) as f64);
    let period = steps as f64 / (f64::from(exercises_per_year) * problem.years);
    let date_before = floor(left / period) * period;
    [date_before, date_before + period]
        .into_iter()
        .any(|date| floor(date + 0.5 + nudge) == left && date < steps as f64 - nudge)
}

/// One step of the tree.
#[derive(Clone, Copy)]
struct Moves {
    /// The logarithm of the upward move.
    jump: f64,
    up: f64,
    down: f64,
}

/// A put. Its payoff is bounded, so no volatility can overflow it.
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

    /// None where the probability of going up is not between 0 and 1.
    fn moves(&self, steps: usize) -> Option<Moves> {
        let step_years = self.years / steps as f64;
        let jump = self.deviation(step_years);
        let drift = (self.rate - self.dividend_yield) * step_years;
        // (u − exp(drift)) / (u − d), in a form that neither cancels nor overflows.
        let down = expm1(drift - jump) / expm1(-2.0 * jump);
        (drift.abs() < jump).then_some(Moves { jump, up: 1.0 - down, down })
    }

    /// Backward induction over every node: listing 6.1 of the thesis, in units of the strike.
    fn tree(&self, Moves { jump, up, down }: Moves, nodes: &mut [f64]) -> f64 {
        let steps = nodes.len() - 1;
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

    /// The same, with each node raised to its payoff on the levels that allow exercise.
    fn early_tree(
        &self,
        moves: Moves,
        problem: &Problem<'_>,
        steps: usize,
        scratch: &mut [f64],
    ) -> f64 {
        let Moves { jump, up, down } = moves;
        let (nodes, payoffs) = scratch.split_at_mut(steps + 1);
        let log_moneyness = log(self.spot) - log(self.strike);
        for (height, payoff) in payoffs[..=2 * steps].iter_mut().enumerate() {
            let log_spot = log_moneyness + jump * (height as f64 - steps as f64);
            *payoff = (1.0 - exp(log_spot)).max(WORTHLESS);
        }
        for (ups, node) in nodes.iter_mut().enumerate() {
            *node = payoffs[2 * ups];
        }
        let discount = exp(-self.rate * self.years / steps as f64);
        for level in (0..steps).rev() {
            let may_exercise = allows_exercise(problem, steps, level);
            for ups in 0..level + 1 {
                let held = discount * (up * nodes[ups + 1] + down * nodes[ups]);
                let payoff = payoffs[steps - level + 2 * ups];
                nodes[ups] = if may_exercise { held.max(payoff) } else { held };
            }
        }
        if nodes[0] < 2.0 * WORTHLESS { 0.0 } else { nodes[0] * self.strike }
    }
}
