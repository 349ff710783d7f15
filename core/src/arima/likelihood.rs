//! The exact likelihood and its gradient, from a few recursions over the series.
//!
//! Given the first state `u`, the shocks are `e = e₀ - H·u`: `e₀` assumes a state of zero, and `H`'s
//! columns are delayed copies of the response of `1/ma(B)` to an impulse. `u` is normal with covariance
//! `σ²·Ω`. Integrating it out and putting in the best `σ²` leaves, but for a constant,
//!
//! ```text
//! cost = n/2·ln(S/n) + ½·ln det(I + HᵀH·Ω),    S = min over u of eᵀe + uᵀΩ⁻¹u
//! ```
//!
//! A Kalman filter gives the same number, but needs matrices at every point until it settles, which
//! with a root near the unit circle is never. The mean is minimized out of `S` as `u` is. Both then
//! hold still under differentiation, and one backward recursion gives every derivative of `S`.

use core::array::from_fn;

use super::arma::{Arma, Shape};
use super::matrix::{
    Matrix, add, apply, identity, inner, invert, lyapunov, moved, outer, product, transpose,
};
use super::series::{divide, dot, largest, subtract_lags};
use super::{PARAMETERS, TERMS};

/// Where an impulse response is cut off.
const NEGLIGIBLE: f64 = 1e-17;
/// How far rounding in `HᵀH` may be magnified before the cost means nothing.
const ILL_CONDITIONED: f64 = 1e12;

#[derive(Clone, Copy)]
pub struct Value {
    /// The negative log-likelihood, less `n/2·(ln 2π + 1)`.
    pub cost: f64,
    pub mean: f64,
    pub variance: f64,
}

pub struct Likelihood<'a> {
    pub points: &'a [f64],
    /// The shocks that the last evaluation implied.
    pub shocks: &'a mut [f64],
    has_mean: bool,
    response: &'a mut [f64],
    spare: &'a mut [f64],
}

impl<'a> Likelihood<'a> {
    /// How many times the points' length `buffers` must have.
    pub const BUFFERS: usize = 3;

    pub fn new(points: &'a [f64], has_mean: bool, buffers: &'a mut [f64]) -> Self {
        let (shocks, rest) = buffers.split_at_mut(points.len());
        let (response, spare) = rest.split_at_mut(points.len());
        Self { points, shocks, has_mean, response, spare }
    }

    /// The value and the cost's derivative by each coefficient, or `None` where floats cannot tell.
    pub fn evaluate(&mut self, shape: Shape, arma: &Arma) -> Option<(Value, Arma)> {
        let (ar, ma) = (&arma.ar[..shape.p], &arma.ma[..shape.q]);
        let states = shape.p.max(shape.q);
        let count = self.points.len() as f64;
        let Self { points, shocks, has_mean, response, spare } = self;

        let response = impulse_response(response, ma);
        let gram: Matrix<TERMS> = delayed_products(response, response, states, states);
        let prior = arma.state_covariance()?;
        let (inverse, determinant) = invert(add(&identity(), 1.0, &product(&gram, &prior)))?;
        let posterior = product(&prior, &inverse);
        if largest(gram.as_flattened()) * largest(posterior.as_flattened()) > ILL_CONDITIONED {
            return None;
        }
        let whiten = |x: &mut [f64], source: &[f64]| -> [f64; TERMS] {
            subtract_lags(x, source, 1, ar);
            divide::<false>(x, ma);
            from_fn(|i| if i < states { dot(&x[i..], response) } else { 0.0 })
        };

        shocks.copy_from_slice(points);
        let mut evidence = whiten(shocks, points);
        let mut mean = 0.0;
        if *has_mean {
            // The same for a series of ones, whose autoregression is known without a pass.
            spare.fill(1.0 - ar.iter().sum::<f64>());
            (0..ar.len()).for_each(|t| spare[t] = 1.0 - ar[..t].iter().sum::<f64>());
            let level = whiten(spare, &[]);
            let state = apply(&posterior, &level);
            mean = (dot(spare, shocks) - inner(&state, &evidence))
                / (dot(spare, spare) - inner(&state, &level));
            subtract_lags(shocks, spare, 0, &[mean]);
            evidence = moved(&evidence, -mean, &level);
        }
        let pull = apply(&inverse, &evidence);
        let state = apply(&prior, &pull);
        subtract_lags(shocks, response, 0, &state[..states]);
        let variance = (dot(shocks, shocks) + inner(&pull, &state).abs()) / count;
        let cost = 0.5 * (count * libm::log(variance) + libm::log(determinant));

        // Derivatives through Ω, by the adjoint of its equation Ω = T·Ω·Tᵀ + k·kᵀ.
        let by_prior = add(&product(&inverse, &gram), -1.0 / variance, &outer(&pull, &pull));
        let transition = arma.transition();
        let adjoint = lyapunov(transpose(&transition), by_prior)?;
        let by_impact = apply(&adjoint, &arma.impact());
        let by_transition = apply(&adjoint, &apply(&transition, &prior[0]));
        let mut slopes = Arma { ar: moved(&by_impact, 1.0, &by_transition), ma: by_impact };

        // Through the shocks.
        spare.copy_from_slice(shocks);
        divide::<true>(spare, ma);
        let mut total = if *has_mean { spare.iter().sum() } else { 0.0 };
        for i in 0..shape.p {
            total -= spare[i];
            slopes.ar[i] -= (dot(&spare[i + 1..], points) - mean * total) / variance;
        }
        for i in 0..shape.q {
            slopes.ma[i] -= dot(&spare[i + 1..], shocks) / variance;
        }

        // Through HᵀH: a coefficient moves the response by that response divided again and delayed.
        let twice = &mut spare[..response.len()];
        twice.copy_from_slice(response);
        divide::<false>(twice, ma);
        let crossed: [[f64; PARAMETERS]; TERMS] =
            delayed_products(response, twice, states, states + shape.q);
        for i in 0..shape.q {
            for row in 0..states {
                slopes.ma[i] -= dot(&posterior[row][..states], &crossed[row][i + 1..]);
            }
        }

        let finite = cost.is_finite() && slopes.ar.iter().chain(&slopes.ma).all(|x| x.is_finite());
        finite.then_some((Value { cost, mean, variance }, slopes))
    }
}

/// The response of `1/ma(B)` to an impulse, until it has died out or `buffer` is full.
fn impulse_response<'a>(buffer: &'a mut [f64], ma: &[f64]) -> &'a [f64] {
    let mut len = buffer.len().min(32);
    loop {
        buffer[..len].fill(0.0);
        buffer[0] = 1.0;
        divide::<false>(&mut buffer[..len], ma);
        if len == buffer.len() || largest(&buffer[len - PARAMETERS..len]) < NEGLIGIBLE {
            return &buffer[..len];
        }
        len = buffer.len().min(4 * len);
    }
}

/// Entry `[i][j]` is `Σ a[t-i]·b[t-j]` over the slices' common length.
fn delayed_products<const COLUMNS: usize>(
    a: &[f64],
    b: &[f64],
    rows: usize,
    columns: usize,
) -> [[f64; COLUMNS]; TERMS] {
    let mut sums = [[0.0; COLUMNS]; TERMS];
    for i in 0..rows {
        for j in 0..columns {
            sums[i][j] = match (i, j) {
                (0, _) => dot(&a[j..], b),
                (_, 0) => dot(a, &b[i..]),
                _ => sums[i - 1][j - 1] - a[a.len() - i] * b[b.len() - j],
            };
        }
    }
    sums
}
