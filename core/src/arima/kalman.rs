//! The Kalman filter of an ARMA process, in units of the shocks' variance.
//!
//! It keeps a square root of the state's covariance (Potter's form), so that rounding cannot make a
//! variance negative however long the filter takes to settle.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::TERMS;
use super::arma::Arma;
use super::matrix::{Matrix, apply, eigen, inner, moved};

/// A variance that no longer changes a forecast.
const SETTLED: f64 = 1e-20;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Kalman {
    pub arma: Arma,
    state: [f64; TERMS],
    /// The state's covariance is this times its transpose.
    root: Matrix<TERMS>,
    /// The covariance's trace. Once it has settled the state is known, and only a recursion is left.
    doubt: f64,
}

impl Kalman {
    /// A filter that has seen nothing of a process whose likelihood could be computed.
    pub fn new(arma: &Arma) -> Self {
        let covariance = arma.state_covariance().expect("a fitted process is stationary");
        let (values, vectors) = eigen(covariance, TERMS);
        let root = from_fn(|i| from_fn(|j| vectors[j][i] * libm::sqrt(values[j].abs())));
        Self { arma: *arma, state: [0.0; TERMS], root, doubt: doubt(&root) }
    }

    /// The next point's mean, and its variance over a shock's.
    #[inline]
    pub fn predict(&self) -> (f64, f64) {
        (
            self.state[0],
            if self.settled() { 1.0 } else { 1.0 + inner(&self.root[0], &self.root[0]) },
        )
    }

    #[inline]
    pub fn observe(&mut self, value: f64) {
        if !self.settled() {
            self.correct(value);
        }
        let (Arma { ar, ma }, state) = (&self.arma, self.state);
        let shock = value - state[0];
        self.state = from_fn(|i| state.get(i + 1).unwrap_or(&0.0) + ar[i] * value + ma[i] * shock);
    }

    fn settled(&self) -> bool {
        self.doubt <= SETTLED
    }

    /// Learns of the present state from `value`, and moves the covariance on to the next.
    fn correct(&mut self, value: f64) {
        let (mean, variance) = self.predict();
        let shared = apply(&self.root, &self.root[0]);
        self.state = moved(&self.state, (value - mean) / variance, &shared);
        let shrink = -1.0 / (variance + libm::sqrt(variance));
        let root: Matrix<TERMS> =
            from_fn(|i| moved(&self.root[i], shrink * shared[i], &self.root[0]));
        // The value is known, so an error in the state spreads only through the shock it implies.
        self.root = from_fn(|i| {
            moved(root.get(i + 1).unwrap_or(&[0.0; TERMS]), -self.arma.ma[i], &root[0])
        });
        self.doubt = doubt(&self.root);
    }
}

fn doubt(root: &Matrix<TERMS>) -> f64 {
    root.iter().map(|row| inner(row, row)).sum()
}
