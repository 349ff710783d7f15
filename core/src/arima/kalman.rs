//! The Kalman filter of an ARMA process, in units of the shocks' variance.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::TERMS;
use super::arma::{Arma, companion, negate};
use super::matrix::{Matrix, add, moved, outer, product, transpose};

/// A variance that no longer changes a forecast.
const SETTLED: f64 = 1e-20;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Kalman {
    pub arma: Arma,
    state: [f64; TERMS],
    covariance: Matrix<TERMS>,
    /// The covariance's trace. Once it has settled the state is known, and only a recursion is left.
    doubt: f64,
}

impl Kalman {
    /// A filter that has seen nothing of a process whose likelihood could be computed.
    pub fn new(arma: &Arma) -> Self {
        let covariance = arma.state_covariance().expect("a fitted process is stationary");
        Self { arma: *arma, state: [0.0; TERMS], covariance, doubt: trace(&covariance) }
    }

    /// The next point's mean, and its variance over a shock's.
    pub fn predict(&self) -> (f64, f64) {
        (self.state[0], 1.0 + self.covariance[0][0].max(0.0))
    }

    #[inline]
    pub fn observe(&mut self, value: f64) {
        if self.doubt > SETTLED {
            self.correct(value);
        }
        let (Arma { ar, ma }, state) = (&self.arma, self.state);
        let shock = value - state[0];
        self.state = from_fn(|i| state.get(i + 1).unwrap_or(&0.0) + ar[i] * value + ma[i] * shock);
    }

    /// Learns of the present state from `value`, and moves the covariance on to the next.
    fn correct(&mut self, value: f64) {
        let (mean, variance) = self.predict();
        let shared = self.covariance[0];
        self.state = moved(&self.state, (value - mean) / variance, &shared);
        let corrected = add(&self.covariance, -1.0 / variance, &outer(&shared, &shared));
        // The value is known, so an error in the state spreads only through the shock it implies.
        let spread = companion(&negate(self.arma.ma));
        let next = product(&product(&spread, &corrected), &transpose(&spread));
        self.covariance = from_fn(|i| from_fn(|j| 0.5 * (next[i][j] + next[j][i])));
        self.doubt = trace(&next);
    }
}

fn trace(a: &Matrix<TERMS>) -> f64 {
    (0..TERMS).map(|i| a[i][i].abs()).sum()
}
