//! The chances of exercise on any tree, by summing the O(√steps) last nodes that matter.

use libm::{exp, expm1};

/// A node this much less likely than the likeliest ends the sum.
const NEGLIGIBLE: f64 = 1e-18;

/// The chances of at most `max_ups` upward moves, with cash and with the asset as the unit.
///
/// `|drift|` must be less than `jump`.
pub fn exercise_chances(steps: u32, jump: f64, drift: f64, max_ups: f64) -> [f64; 2] {
    let ratio = expm1(-drift - jump) / expm1(drift - jump);
    [drift - jump, drift + jump].map(|log| at_most(max_ups, f64::from(steps), ratio * exp(log)))
}

/// The binomial distribution function. The `odds` of going up may be zero or infinite.
fn at_most(max_ups: f64, steps: f64, odds: f64) -> f64 {
    // Weights are relative to the mode's, so no factorial is needed and none can overflow.
    let mode = libm::floor((steps + 1.0) / (1.0 + 1.0 / odds)).min(steps);
    let (mut inside, mut total) = (0.0, 0.0);
    let mut count = |ups: f64, weight: f64| {
        inside += if ups <= max_ups { weight } else { 0.0 };
        total += weight;
    };
    count(mode, 1.0);

    let (mut ups, mut weight) = (mode, 1.0);
    while ups < steps && weight > NEGLIGIBLE {
        weight *= (steps - ups) * odds / (ups + 1.0);
        ups += 1.0;
        count(ups, weight);
    }
    (ups, weight) = (mode, 1.0);
    while ups > 0.0 && weight > NEGLIGIBLE {
        weight *= ups / ((steps - ups + 1.0) * odds);
        ups -= 1.0;
        count(ups, weight);
    }
    inside / total
}
