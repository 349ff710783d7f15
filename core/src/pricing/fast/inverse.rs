//! Black-Scholes implied volatility, by the same three steps for every problem.
//!
//! Let x = |ln(cash / asset)|, s = σ√T, h = x / s, t = s / 2 and R(z) = Φ(−z) / φ(z). As shares of
//! the smaller present value, a price lies this far above its floor and below its ceiling:
//!
//! ```text
//! time value = φ(h − t) (R(h − t) − R(h + t))
//! headroom   = φ(h − t) (R(t − h) + R(t + h))
//! ```
//!
//! They sum to one. The smaller has the more digits, and its logarithm is nearly linear, so that is
//! what Householder's method of order four solves for. The worst relative error in s goes from
//! 0.37 at the start to 4e-3, 2e-11, and then rounding.

use pulp::Simd;

use super::coefficients::{WIDE_TAIL_DENOMINATOR, WIDE_TAIL_NUMERATOR};
use super::columns::{Columns, rows};
use super::lanes::{Lanes, Mask};
use super::math::NORMAL_PEAK;

const STEPS: usize = 3;
const TINY: f64 = f64::MIN_POSITIVE;
/// A price this close under its floor, as a share of its ceiling, is the floor in other rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// Fills `implied_vol` in the first `len` rows: −∞ below the floor, and ∞ from the ceiling up.
///
/// Rows with no volatility of their own take the implied one.
#[inline(always)]
pub fn find<S: Simd>(simd: S, columns: &mut Columns, len: usize) {
    for at in rows(simd, len) {
        let (cash, asset) = (at.get(&columns.cash), at.get(&columns.asset));
        let (price, scale) = (at.get(&columns.market_price), cash.at_most(asset));
        let time_value = ((price - (cash - asset).at_least(0.0)) / scale).at_least(TINY);
        let headroom = ((cash - price) / scale).at_least(TINY);
        let distance = columns.log_moneyness(at).abs();
        at.set(&mut columns.target, time_value.below(headroom).select(time_value, -headroom));
        at.set(&mut columns.implied_vol, lower_bound(distance, time_value, headroom));
    }
    for _ in 0..STEPS {
        for at in rows(simd, len) {
            let (distance, target) = (columns.log_moneyness(at).abs(), at.get(&columns.target));
            let deviation = improve(distance, target, at.get(&columns.implied_vol));
            at.set(&mut columns.implied_vol, deviation);
        }
    }
    for at in rows(simd, len) {
        let (cash, asset) = (at.get(&columns.cash), at.get(&columns.asset));
        let (price, years) = (at.get(&columns.market_price), at.get(&columns.years));
        let floor = (cash - asset).at_least(0.0);
        let vol = (at.get(&columns.implied_vol) / years.sqrt()).at_least(0.0).at_most(f64::MAX);
        let vol = (price.below(cash) & years.above(0.0)).select(vol, f64::INFINITY);
        let slack = floor.above(0.0).select(cash * ROUNDING, 0.0);
        let vol = price.above(years.above(0.0).select(floor, floor + slack)).select(vol, 0.0);
        let vol = price.below((floor - slack).at_least(0.0)).select(f64::NEG_INFINITY, vol);
        at.set(&mut columns.implied_vol, vol);

        let is_wanted = at.get(&columns.lacks_vol).above(0.0) & vol.is_finite_from(0.0);
        let vol = is_wanted.select(vol, at.get(&columns.vol));
        at.set(&mut columns.vol, vol);
    }
}

/// The s at which Φ(t − h) = c (c + eˣ) / (2c + eˣ − 1), for a time value c. It is exact at the money.
#[inline(always)]
fn lower_bound<S: Simd>(x: Lanes<S>, time_value: Lanes<S>, headroom: Lanes<S>) -> Lanes<S> {
    let ratio = (-x).exp();
    let gap = x.below(1e-5).select(x, 1.0 - ratio);
    let scaled = time_value * ratio;
    let per_total = 1.0 / scaled.mul_add(2.0, gap);
    // The chance, its complement and their difference, each free of the others' rounding.
    let chance = time_value * per_total * (scaled + 1.0);
    let complement = (scaled + gap) * per_total * headroom;
    let tilt = time_value * (2.0 * scaled * per_total) + gap * per_total * (time_value - headroom);

    let deviate = tilt.abs().normal_quantile(4.0 * chance * complement);
    let root = deviate + deviate.mul_add(deviate, 2.0 * x).sqrt().at_least(deviate);
    tilt.below(0.0).select(2.0 * x / root, root)
}

/// One step towards the s that gives `target`: a time value, or if negative a headroom.
#[inline(always)]
fn improve<S: Simd>(x: Lanes<S>, target: Lanes<S>, s: Lanes<S>) -> Lanes<S> {
    let (h, t, is_headroom) = (x / s, s * 0.5, target.below(0.0));
    let near = is_headroom.select(t - h, h - t);
    let tails = scaled_tails(near, h + t, is_headroom.select(2.0 * h, s), is_headroom);
    let shortfall = (near * 0.5).mul_add(near, target.abs().ln_ratio(tails.at_least(TINY)));

    // The logarithm's first derivative, and the next two over the first, all in units of s.
    let signed = is_headroom.select(-s, s) * NORMAL_PEAK;
    let slope = signed / tails;
    let second = (h - t).mul_add(h + t, -slope);
    let third = second.mul_add(second - slope, -(3.0 * h).mul_add(h, t * t));
    let newton = shortfall / slope;
    let step = newton * (0.5 * second).mul_add(newton, 1.0)
        / (third * (1.0 / 6.0)).mul_add(newton, second).mul_add(newton, 1.0);
    s.mul_add(step, s)
}

/// (R(near) ∓ R(far)) / √(2π), where `far` is `near + gap`. A small gap loses no digits.
#[inline(always)]
fn scaled_tails<S: Simd>(near: Lanes<S>, far: Lanes<S>, gap: Lanes<S>, adds: Mask<S>) -> Lanes<S> {
    let (top, top_slope) = value_and_secant(&WIDE_TAIL_NUMERATOR, near, far);
    let (bottom, bottom_slope) = value_and_secant(&WIDE_TAIL_DENOMINATOR, near, far);
    let far_bottom = bottom_slope.mul_add(gap, bottom);
    let difference = gap * top.mul_add(bottom_slope, -(top_slope * bottom));
    adds.select((2.0 * top).mul_add(far_bottom, -difference), difference) / (bottom * far_bottom)
}

/// A polynomial at `near`, and the slope of its chord from there to `far`.
#[inline(always)]
fn value_and_secant<S: Simd, const TERMS: usize>(
    terms: &[f64; TERMS],
    near: Lanes<S>,
    far: Lanes<S>,
) -> (Lanes<S>, Lanes<S>) {
    let mut slope = near.splat(terms[TERMS - 1]);
    let mut value = slope.mul_add(near, terms[TERMS - 2]);
    for power in (0..TERMS - 2).rev() {
        slope = slope.mul_add(far, value);
        value = value.mul_add(near, terms[power]);
    }
    (value, slope)
}
