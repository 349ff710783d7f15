//! The plain continuous-time price, for early exercise and cash dividends.
//!
//! One trinomial lattice of fixed size follows the forward. Dividends and Bermudan dates move to
//! the nearest step, and values between nodes lie on straight lines.

use libm::{cosh, exp, log, sqrt};

use super::{WORTHLESS, allows_exercise};
use crate::pricing::Problem;
use crate::record::{Right, Style};

pub const STEPS: usize = 2048;
/// Nearly ten standard deviations on each side of the middle.
pub const NODES: usize = 2 * MIDDLE + 1;
const MIDDLE: usize = 256;
pub const SCRATCH_LEN: usize = 2 * NODES + STEPS + 1;

/// A put is valued in units of the strike and a call in units of the share, so both are bounded.
pub fn price(problem: &Problem<'_>, vol: f64, scratch: &mut [f64]) -> f64 {
    let Problem { spot, strike, years, rate, dividend_yield, dividends, .. } = *problem;
    let (values, rest) = scratch.split_at_mut(NODES);
    let (later, log_middles) = rest.split_at_mut(NODES);
    let is_put = problem.right == Right::Put;
    let (sign, unit, unit_rate) =
        if is_put { (1.0, strike, rate) } else { (-1.0, spot, dividend_yield) };

    let step_years = years / STEPS as f64;
    let spacing = (vol * sqrt(3.0 * step_years)).clamp(1e-11, 30.0);
    let growth = rate * step_years - dividend_yield * step_years;
    let drift = growth - sign * log((2.0 + cosh(spacing)) / 3.0);
    let discount = exp(-unit_rate * step_years);
    let paid_at = |step: usize| {
        let paid_before = |step: usize| {
            dividends.partition_point(|paid| (paid.years / step_years + 0.5).max(1.0) < step as f64)
        };
        dividends[paid_before(step)..paid_before(step + 1)].iter().map(|paid| paid.amount).sum()
    };

    // The middle node's log price after each step's dividends. It stops short of an emptied share.
    let (mut kept, least_kept) = (1.0, (vol * sqrt(years)).clamp(1e-9, 0.05));
    for (step, log_middle) in log_middles[..=STEPS].iter_mut().enumerate() {
        let paid: f64 = paid_at(step);
        if paid > 0.0 {
            kept -= paid / spot * exp(-growth * step as f64);
        }
        *log_middle = log(spot) + drift * step as f64 + log(kept.max(least_kept));
    }
    let log_spot =
        |log_middle: f64, node: usize| log_middle + spacing * (node as f64 - MIDDLE as f64);
    let log_strike = log(strike);
    let exercise = |values: &mut [f64], log_middle: f64| {
        for (node, value) in values.iter_mut().enumerate() {
            let log_cost = sign * (log_spot(log_middle, node) - log_strike);
            if log_cost < 0.0 {
                *value = value.max(1.0 - exp(log_cost));
            }
        }
    };

    values.fill(WORTHLESS);
    let mut on_empty_share: f64 = 0.0;
    for step in (1..=STEPS).rev() {
        if step == STEPS || allows_exercise(problem, STEPS, step) {
            exercise(values, log_middles[step]);
            on_empty_share = on_empty_share.max(1.0);
        }
        let paid: f64 = paid_at(step);
        if paid > 0.0 {
            later.copy_from_slice(values);
            let (log_middle, lowest) =
                (log_middles[step - 1] + drift, log_spot(log_middles[step], 0));
            for (node, value) in values.iter_mut().enumerate() {
                let before = log_spot(log_middle, node);
                let kept = (1.0 - paid * exp(-before)).max(0.0);
                let over_lowest = before + log(kept) - lowest;
                *value = between_nodes(later, over_lowest / spacing);
                if !is_put {
                    *value *= kept;
                } else if over_lowest < 0.0 {
                    *value = on_empty_share + (later[0] - on_empty_share) * exp(over_lowest);
                }
            }
            if problem.style == Style::American {
                exercise(values, log_middle);
            }
        }
        later.copy_from_slice(values);
        for node in 0..NODES {
            let sides = later[node.saturating_sub(1)] + later[(node + 1).min(NODES - 1)];
            values[node] = discount * (sides / 6.0 + later[node] / 1.5);
        }
        on_empty_share *= discount;
    }
    if allows_exercise(problem, STEPS, 0) {
        exercise(values, log_middles[0]);
    }
    if values[MIDDLE] < 2.0 * WORTHLESS { 0.0 } else { unit * values[MIDDLE] }
}

fn between_nodes(values: &[f64], place: f64) -> f64 {
    let place = place.clamp(0.0, (NODES - 1) as f64);
    let node = (place as usize).min(NODES - 2);
    values[node] + (values[node + 1] - values[node]) * (place - node as f64)
}
