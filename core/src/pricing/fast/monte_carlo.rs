//! The chances of exercise by simulation. A path is one normal draw, for the price at expiry.
//!
//! Draws are centred on the strike and reweighted, so the rarer outcome is sampled as well at any
//! strike and volatility. Of each antithetic pair ±w exactly one then falls on the rarer side, z
//! deviations from the mean, where it weighs exp(−z²/2 − zw). Draws of w are stratified.

use pulp::Simd;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::columns::Columns;
use super::lanes::{Lanes, Operand};

/// Equally likely ranges of w. Each has a lane, so no sum depends on the width of [`Lanes`].
const STRATA: usize = 16;
/// With fewer paths every lane draws from all of w, or one stratum's few draws would set the error.
const MIN_STRATIFIED_PATHS: u32 = 1000;
/// This many standard deviations out, a chance is zero in an `f64`.
const UNREACHABLE: f64 = 40.0;

/// How many paths to draw, and which.
#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    pub paths: u32,
    pub seed: u64,
}

impl Simulation {
    /// Estimates one row's chances of exercise, and the standard error of the price they give.
    #[inline(always)]
    pub fn run<S: Simd>(self, simd: S, columns: &mut Columns, row: usize, position: u64) {
        let deviates = [columns.deviates[0][row], columns.deviates[1][row]];
        let distances = [deviates[0].abs().min(UNREACHABLE), deviates[1].abs().min(UNREACHABLE)];
        // A chance is its weight times a mean of exp(−zw), plus one if exercise is the likelier.
        let weights = [0, 1].map(|leg| {
            let tail = 0.5 * libm::exp(-0.5 * distances[leg] * distances[leg]);
            if deviates[leg] < 0.0 { tail } else { -tail }
        });
        let worth = [columns.cash[row] * weights[0], -columns.asset[row] * weights[1]];
        // Squares of money could overflow or vanish.
        let unit = worth[0].abs().max(worth[1].abs()).max(f64::MIN_POSITIVE);

        let key = xxh3_64_with_seed(&position.to_le_bytes(), self.seed);
        let rounds = self.paths.div_ceil(2 * STRATA as u32);
        let stratum_bits = if self.paths < MIN_STRATIFIED_PATHS { 0 } else { STRATA.ilog2() };
        let mut totals = [[0.0; STRATA]; 3];
        for first in (0..STRATA).step_by(Lanes::<S>::WIDTH) {
            let [mut by_cash, mut by_asset, mut mean, mut squares] = [0.0.spread(simd); 4];
            for round in 0..rounds {
                let draw = half_normal(simd, key, round, first, stratum_bits);
                let (cash, asset) = ((draw * -distances[0]).exp(), (draw * -distances[1]).exp());
                (by_cash, by_asset) = (by_cash + cash, by_asset + asset);
                // Welford's update, as a plain sum of squares would cancel at a small volatility.
                let payoff = cash.mul_add(worth[0] / unit, asset * (worth[1] / unit));
                let surprise = payoff - mean;
                mean = surprise.mul_add(1.0 / f64::from(round + 1), mean);
                squares = surprise.mul_add(payoff - mean, squares);
            }
            by_cash.store(&mut totals[0][first..]);
            by_asset.store(&mut totals[1][first..]);
            squares.store(&mut totals[2][first..]);
        }

        let rounds = f64::from(rounds);
        let means = totals.map(|strata| strata.iter().sum::<f64>() / (rounds * STRATA as f64));
        for leg in 0..2 {
            let certain = if deviates[leg] < 0.0 { 0.0 } else { 1.0 };
            columns.exercise[leg][row] = certain + weights[leg] * means[leg];
        }
        columns.std_error[row] = unit * libm::sqrt(means[2] / ((rounds - 1.0) * STRATA as f64));
    }
}

/// The size of a normal draw, from each stratum that has a lane from `first` on.
#[inline(always)]
fn half_normal<S: Simd>(
    simd: S,
    key: u64,
    round: u32,
    first: usize,
    stratum_bits: u32,
) -> Lanes<S> {
    let mut one_to_two: Lanes<S> = 0.0.spread(simd);
    for lane in 0..Lanes::<S>::WIDTH {
        let stratum = (first + lane) as u64;
        let random = split_mix(key, u64::from(round) * STRATA as u64 + stratum);
        // The stratum leads the fraction, and the last bit keeps it off either end.
        let lead = stratum & ((1 << stratum_bits) - 1);
        let fraction = (lead << (52 - stratum_bits)) | (random >> (12 + stratum_bits)) | 1;
        one_to_two.bits_mut()[lane] = 1f64.to_bits() | fraction;
    }
    (one_to_two - 1.0).normal_quantile(one_to_two * (2.0 - one_to_two))
}

/// Output number `counter` of the SplitMix64 generator that starts from `key`.
#[inline(always)]
fn split_mix(key: u64, counter: u64) -> u64 {
    let bits = key.wrapping_add(counter.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
