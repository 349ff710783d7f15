//! The integral equation of the exercise boundary, solved at all its nodes by Newton's method.
//!
//! At the boundary a put's delta is −1. That makes the boundary equal to `cash / asset`, where
//!
//! ```text
//! cash  = ∫ r e^(−rt) φ(d₋) / σ√t dt
//! asset = ∫ q e^(−qt) (φ(d₊) / σ√t + Φ(d₊)) dt
//! ```
//!
//! and d± compare the boundary now with the boundary after a time t. Each has one more term of the
//! same form, without the leading r or q, for the strike at expiry.

use libm::log;
use pulp::{Simd, WithSimd};

use super::passes::{self, LOG_PEAK};
use super::put::{Put, Slopes};
use super::scheme::{Grid, Scheme};

const MAX_STEPS: usize = 16;
/// A step this small, relative to the depth now, is the last. It leaves an error of its square.
const TOLERANCE: f64 = 1e-4;
/// How many grids the working takes.
pub const GRIDS: usize = 7;

/// A job that finds a boundary's depths, or else their slopes, and tells if it succeeded.
pub struct Solve<'a, const N: usize, const M: usize, const P: usize> {
    pub scheme: &'a Scheme<N, M, P>,
    pub put: Put,
    /// A first guess, which is refined unless `slopes` are wanted.
    pub depths: &'a mut [f64; N],
    pub slopes: Option<Slopes<&'a mut [f64; N]>>,
    pub scratch: &'a mut [f64],
}

impl<const N: usize, const M: usize, const P: usize> WithSimd for Solve<'_, N, M, P> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let Self { scheme, put, depths, slopes, scratch } = self;
        let mut equation = Equation::new(simd, scheme, put, scratch);
        for _ in 0..MAX_STEPS {
            equation.evaluate(simd, depths);
            let jacobian = equation.jacobian(depths);
            if let Some(slopes) = slopes {
                let solved = solve_linear(jacobian, equation.residual_slopes());
                for (slope, solved) in slopes.into_iter().zip(solved) {
                    *slope = solved;
                }
                return true;
            }
            let [steps] = solve_linear(jacobian, [equation.residuals(depths)]);
            if !steps.iter().all(|step| step.is_finite()) {
                // With a negative yield, too deep a boundary takes the asset integral below zero.
                *depths = depths.map(|depth| 0.85 * depth);
                continue;
            }
            let mut has_settled = true;
            for node in 0..N {
                has_settled &= steps[node].abs() < TOLERANCE * depths[N - 1];
                depths[node] += steps[node].max(-0.5 * depths[node]).min(depths[node]);
            }
            if has_settled {
                return true;
            }
        }
        false
    }
}

/// The equation's terms at every point, for the depths last evaluated.
struct Equation<'a, const N: usize, const M: usize, const P: usize> {
    scheme: &'a Scheme<N, M, P>,
    put: Put,
    log_limit: f64,
    /// 1 / σ√t.
    sharpness: &'a Grid<N, M>,
    /// e^(−qt).
    asset_discount: &'a Grid<N, M>,
    depth: &'a mut Grid<N, M>,
    /// d₋.
    deviate: &'a mut Grid<N, M>,
    /// e^(−rt) φ(d₋) and e^(−qt) φ(d₊).
    densities: &'a mut [Grid<N, M>; 2],
    /// Φ(d₊).
    chance: &'a mut Grid<N, M>,
    /// The reciprocals of the two integrals at each node.
    per_cash: [f64; N],
    per_asset: [f64; N],
}

impl<'a, const N: usize, const M: usize, const P: usize> Equation<'a, N, M, P> {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        scheme: &'a Scheme<N, M, P>,
        put: Put,
        scratch: &'a mut [f64],
    ) -> Self {
        let [sharpness, asset_discount, depth, deviate, chance, densities @ ..] =
            passes::carve::<Grid<N, M>, GRIDS>(scratch);
        for (at, root_time) in scheme.root_time.as_flattened().iter().enumerate() {
            sharpness.as_flattened_mut()[at] = 1.0 / (put.deviation * root_time);
            asset_discount.as_flattened_mut()[at] = -put.payout * root_time * root_time;
        }
        passes::exp(simd, asset_discount.as_flattened_mut());
        Self {
            scheme,
            put,
            log_limit: put.log_limit(),
            sharpness,
            asset_discount,
            depth,
            deviate,
            densities,
            chance,
            per_cash: [0.0; N],
            per_asset: [0.0; N],
        }
    }

    #[inline(always)]
    fn evaluate<S: Simd>(&mut self, simd: S, depths: &[f64; N]) {
        let Self { scheme, put, .. } = *self;
        let shares = scheme.shares.as_flattened().as_flattened();
        passes::interpolate_depth(simd, shares, depths, self.depth.as_flattened_mut());
        self.depth[M - 1] = [self.log_limit; N];
        let drift = put.drift();
        for point in 0..M {
            for (node, own_depth) in depths.iter().enumerate() {
                let root_time = scheme.root_time[point][node];
                let time = root_time * root_time;
                let distance = self.depth[point][node] - own_depth + drift * time;
                let low = distance * self.sharpness[point][node];
                let high = low + put.deviation * root_time;
                self.deviate[point][node] = low;
                self.chance[point][node] = high;
                self.densities[0][point][node] = LOG_PEAK - put.rate * time - 0.5 * low * low;
                self.densities[1][point][node] = LOG_PEAK - put.payout * time - 0.5 * high * high;
            }
        }
        passes::exp(simd, self.densities.as_flattened_mut().as_flattened_mut());
        passes::normal_cdf(simd, self.chance.as_flattened_mut());

        let (mut cash, mut asset) = ([0.0; N], [0.0; N]);
        for point in 0..M {
            for node in 0..N {
                let (weights, terms) = (self.weights(point, node), self.terms(point, node));
                cash[node] += weights.0 * terms.0;
                asset[node] += weights.1 * terms.1;
            }
        }
        for node in 0..N {
            (self.per_cash[node], self.per_asset[node]) = (1.0 / cash[node], 1.0 / asset[node]);
        }
    }

    /// What multiplies a point's term in the cash integral, and in the asset integral.
    #[inline(always)]
    fn weights(&self, point: usize, node: usize) -> (f64, f64) {
        let weight = self.scheme.weight[point][node];
        let at_expiry = self.scheme.at_expiry[point][node];
        (self.put.rate * weight + at_expiry, self.put.payout * weight + at_expiry)
    }

    #[inline(always)]
    fn terms(&self, point: usize, node: usize) -> (f64, f64) {
        let sharpness = self.sharpness[point][node];
        let kept = self.asset_discount[point][node] * self.chance[point][node];
        let [cash, asset] = &*self.densities;
        (cash[point][node] * sharpness, asset[point][node] * sharpness + kept)
    }

    /// The part of each integral that is due to the density at a point.
    #[inline(always)]
    fn portions(&self, point: usize, node: usize) -> (f64, f64) {
        let (weights, sharpness) = (self.weights(point, node), self.sharpness[point][node]);
        (
            weights.0 * self.densities[0][point][node] * sharpness * self.per_cash[node],
            weights.1 * self.densities[1][point][node] * sharpness * self.per_asset[node],
        )
    }

    /// The derivative of a node's residual by the depth at one of its points.
    #[inline(always)]
    fn pull(&self, point: usize, node: usize) -> f64 {
        let (cash, asset) = self.portions(point, node);
        (asset - cash) * self.deviate[point][node] * self.sharpness[point][node]
    }

    /// ln(cash / asset) less the logarithm of the boundary.
    #[inline(always)]
    fn residuals(&self, depths: &[f64; N]) -> [f64; N] {
        core::array::from_fn(|node| {
            log(self.per_asset[node] / self.per_cash[node]) - self.log_limit + depths[node]
        })
    }

    /// Minus the residuals' derivatives, with a column for each depth.
    #[inline(always)]
    fn jacobian(&self, depths: &[f64; N]) -> [[f64; N]; N] {
        let (mut columns, mut diagonal) = ([[0.0; N]; N], [-1.0; N]);
        for point in 0..M {
            let mut pulls = [0.0; N];
            for node in 0..N {
                let pull = self.pull(point, node);
                diagonal[node] += pull;
                pulls[node] = passes::per_depth(pull, self.depth[point][node]);
            }
            for (column, shares) in columns.iter_mut().zip(&self.scheme.shares) {
                for node in 0..N {
                    column[node] += pulls[node] * shares[point][node];
                }
            }
        }
        for (node, column) in columns.iter_mut().enumerate() {
            for entry in &mut *column {
                *entry *= -depths[node];
            }
            column[node] += diagonal[node];
        }
        columns
    }

    /// The residuals' derivatives by the put's numbers, at fixed depths.
    #[inline(always)]
    fn residual_slopes(&self) -> Slopes<[f64; N]> {
        let [mut by_rate, mut by_payout, mut by_deviation] = [[0.0; N]; 3];
        for point in 0..M {
            for node in 0..N {
                let root_time = self.scheme.root_time[point][node];
                let (time, weight) = (root_time * root_time, self.scheme.weight[point][node]);
                let (weights, terms) = (self.weights(point, node), self.terms(point, node));
                let by_drift = self.pull(point, node) * time;
                by_rate[node] +=
                    by_drift + (weight - time * weights.0) * terms.0 * self.per_cash[node];
                by_payout[node] -=
                    by_drift + (weight - time * weights.1) * terms.1 * self.per_asset[node];

                let (cash, asset) = self.portions(point, node);
                let low = self.deviate[point][node];
                let high = low + self.put.deviation * root_time;
                by_deviation[node] += cash * (low * high - 1.0) - asset * (low * low - 1.0);
            }
        }
        let limit_slopes = self.put.log_limit_slopes();
        for node in 0..N {
            let by_limit = self.pull(M - 1, node) - 1.0;
            by_rate[node] += by_limit * limit_slopes[0];
            by_payout[node] += by_limit * limit_slopes[1];
            by_deviation[node] /= self.put.deviation;
        }
        [by_rate, by_payout, by_deviation]
    }
}

/// Gauss-Jordan elimination. A node hardly depends on those further from expiry, so the matrix is
/// nearly triangular and needs no pivoting.
#[inline(always)]
fn solve_linear<const N: usize, const COUNT: usize>(
    mut columns: [[f64; N]; N],
    mut sides: [[f64; N]; COUNT],
) -> [[f64; N]; COUNT] {
    for pivot in 0..N {
        let (factors, inverse) = (columns[pivot], 1.0 / columns[pivot][pivot]);
        for column in &mut columns[pivot + 1..] {
            eliminate(column, &factors, pivot, inverse);
        }
        for side in &mut sides {
            eliminate(side, &factors, pivot, inverse);
        }
    }
    sides
}

#[inline(always)]
fn eliminate<const N: usize>(
    column: &mut [f64; N],
    factors: &[f64; N],
    pivot: usize,
    inverse: f64,
) {
    let scaled = column[pivot] * inverse;
    for row in 0..N {
        column[row] = if row == pivot { scaled } else { column[row] - factors[row] * scaled };
    }
}
