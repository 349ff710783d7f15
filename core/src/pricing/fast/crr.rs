//! The European CRR price in constant time.
//!
//! A put is exercised after at most `k` of `N` moves go up. That binomial tail is the chance that
//! a Beta(k + 1, N − k) variable exceeds the probability of going up. In a long tree the variable
//! is nearly normal, and a polynomial gives the normal deviate with the same tail, to 1e-12.
//! `core/scripts/coefficients.py` derives it.

use pulp::Simd;

use super::binomial;
use super::coefficients::BETA_DEVIATE;
use super::columns::{Columns, rows};
use super::lanes::{Lanes, Mask};

/// With fewer steps or more skew than these, the polynomial's error passes 1e-12.
const MIN_STEPS: u32 = 500;
const MAX_SKEW: f64 = 0.02;
/// The range of [`Lanes::small_sinh_coshm1`], less the jumps whose reciprocal may overflow.
const MIN_JUMP: f64 = 1e-150;
const MAX_JUMP: f64 = 0.5;
/// This many standard deviations out, a tail is under 1e-17.
const FAR: f64 = 10.0;

const POWERS: usize = BETA_DEVIATE.len();

/// What all trees of one length share.
#[derive(Debug)]
pub struct Tree {
    steps: u32,
    /// The largest tilt of a beta variable's mean at which its skew is within [`MAX_SKEW`].
    max_tilt: f64,
    /// For each power of the distance from the mean, a polynomial in the squared skew.
    terms: [[f64; POWERS / 2]; POWERS],
}

impl Tree {
    pub fn new(steps: u32) -> Self {
        let size = f64::from(steps + 1);
        let mut terms = [[0.0; POWERS / 2]; POWERS];
        for (terms, rows) in terms.iter_mut().zip(BETA_DEVIATE) {
            for (term, row) in terms.iter_mut().zip(rows) {
                *term = row.iter().rfold(0.0, |sum, coefficient| sum / size + coefficient);
            }
        }
        let max_tilt = MAX_SKEW / libm::sqrt(MAX_SKEW * MAX_SKEW + 1.0 / size);
        Self { steps, max_tilt, terms }
    }

    /// Puts the tree's deviates in place of Black-Scholes's, in each row that has a tree.
    #[inline(always)]
    pub fn find_deviates<S: Simd>(&self, simd: S, columns: &mut Columns, len: usize) {
        let steps = f64::from(self.steps);
        for at in rows(simd, len) {
            let step_years = at.get(&columns.years) / steps;
            let jump = at.get(&columns.vol) * step_years.sqrt();
            let drift = at.get(&columns.carry) * step_years;
            // A node exactly at the strike pays nothing, so a tie may round either way.
            let max_ups =
                (at.get(&columns.log_strike) / jump).mul_add(0.5, 0.5 * (steps - 1.0)).round();
            let (deviates, is_accurate) = self.deviates(jump, drift, max_ups);

            // Elsewhere the probability of going up is not between 0 and 1.
            let has_tree = drift.abs().below(jump);
            for (column, deviate) in columns.deviates.iter_mut().zip(deviates) {
                at.set(column, has_tree.select(deviate, at.get(column)));
            }
            at.set(&mut columns.needs_sum, has_tree.select(is_accurate.select(0.0, 1.0), 0.0));
            at.set(&mut columns.jump, jump);
            at.set(&mut columns.drift, drift);
            at.set(&mut columns.max_ups, max_ups);
        }
    }

    /// Sums the chances of exercise in each row whose tree is too short or too lopsided.
    pub fn sum_the_rest(&self, columns: &mut Columns, len: usize) {
        let Columns { needs_sum, jump, drift, max_ups, exercise: [by_cash, by_asset], .. } =
            columns;
        for row in (0..len).filter(|&row| needs_sum[row] > 0.0) {
            [by_cash[row], by_asset[row]] =
                binomial::exercise_chances(self.steps, jump[row], drift[row], max_ups[row]);
        }
    }

    /// The two deviates of exercise, and the lanes in which they are accurate.
    #[inline(always)]
    fn deviates<S: Simd>(
        &self,
        jump: Lanes<S>,
        drift: Lanes<S>,
        max_ups: Lanes<S>,
    ) -> ([Lanes<S>; 2], Mask<S>) {
        // A probability p appears as its tilt, 2p − 1, which can be had without cancellation.
        let (sinh_jump, coshm1_jump) = jump.small_sinh_coshm1();
        let (sinh_drift, coshm1_drift) = drift.small_sinh_coshm1();
        let (per_sinh, convexity) = (1.0 / sinh_jump, coshm1_jump - coshm1_drift);
        let cash_tilt = (sinh_drift - convexity) * per_sinh;
        let asset_tilt = (sinh_drift + convexity) * per_sinh;

        let size = f64::from(self.steps + 1);
        let strike_tilt = max_ups.mul_add(2.0, 2.0 - size) * (1.0 / size);
        let mean = strike_tilt.within(self.max_tilt);
        let per_deviation = (size / mean.mul_add(-mean, 1.0)).sqrt();
        let cash_distance = (cash_tilt - mean) * per_deviation;
        let asset_distance = (asset_tilt - mean) * per_deviation;

        let terms = self.terms_at(mean * per_deviation * (1.0 / size));
        let deviates = [
            -cash_distance.within(FAR).polynomial(&terms),
            -asset_distance.within(FAR).polynomial(&terms),
        ];

        // A strike beyond the limit may stand at the limit, if that is already out of reach.
        let is_covered = strike_tilt.abs().below(self.max_tilt)
            | (mean.above(0.0) & asset_distance.below(-FAR))
            | (mean.below(0.0) & cash_distance.above(FAR));
        let max_jump = if self.steps < MIN_STEPS { 0.0 } else { MAX_JUMP };
        (deviates, is_covered & jump.above(MIN_JUMP) & jump.below(max_jump))
    }

    /// The deviate as a polynomial in the distance from the mean.
    #[inline(always)]
    fn terms_at<S: Simd>(&self, skew: Lanes<S>) -> [Lanes<S>; POWERS] {
        let square = skew * skew;
        let mut terms = [skew; POWERS];
        for even in (0..POWERS).step_by(2) {
            terms[even] = square.polynomial(&self.terms[even]) * skew;
            terms[even + 1] = square.polynomial(&self.terms[even + 1]);
        }
        terms
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use pulp::Scalar;

    use super::*;

    #[test]
    fn ordinary_options_need_no_sum_at_any_strike() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (tree, mut columns) = (Tree::new(2048), Columns::zeroed());
        for _ in 0..20_000 {
            columns.years[0] = 3.0 * rng.f64().powi(4);
            columns.vol[0] = 0.01 * 1000f64.powf(rng.f64());
            columns.carry[0] = 0.16 * (rng.f64() - 0.5);
            columns.log_strike[0] = 8.0 * (rng.f64() - 0.5).powi(3);
            tree.find_deviates(Scalar, &mut columns, 1);
            assert_eq!(columns.needs_sum[0], 0.0);
        }
    }
}
