//! ARIMA(p, d, q) by exact Gaussian maximum likelihood, with one-step forecasts in O(1).
//!
//! After `d` differences, or less its mean when `d` is 0, a series follows
//! `y[t] = ar[0]·y[t-1] + … + e[t] + ma[0]·e[t-1] + …`, where the shocks `e` are independent and normal.
//! A fit depends on its arguments alone, does bounded work and gives the same bits on every target.
//!
//! ```
//! use tickgate_core::arima::{Fitness, Model, Order};
//!
//! const WALK: Order = Order { p: 0, d: 1, q: 0 };
//! let mut scratch = [0.0; Model::scratch_len(WALK, 5)];
//! let mut model = Model::fit(WALK, &[10.0, 12.0, 10.0, 8.0, 10.0], &mut scratch);
//! assert_eq!(model.fitness(), Fitness::Converged);
//! model.observe(WALK, 11.0);
//! assert_eq!(model.forecast(WALK), Some((11.0, 2.0)));
//! ```

// Matrix formulas read best with their subscripts.
#![allow(clippy::needless_range_loop)]

mod arma;
mod descent;
mod kalman;
mod likelihood;
mod matrix;
mod search;
mod series;

use core::f64::consts::{LN_2, TAU};

use bytemuck::{Pod, Zeroable};

use kalman::Kalman;
use likelihood::Likelihood;

/// The most coefficients of one polynomial.
const TERMS: usize = Order::MAX_TERMS as usize;
/// The most coefficients of both.
const PARAMETERS: usize = 2 * TERMS;
/// How far the search's log-likelihood and the filter's may differ in a fit that has converged.
const AGREEMENT: f64 = 1e-2;

/// The shape of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Order {
    /// Autoregressive terms.
    pub p: u8,
    /// Differences.
    pub d: u8,
    /// Moving-average terms.
    pub q: u8,
}

impl Order {
    /// The largest `p` and the largest `q`.
    pub const MAX_TERMS: u8 = 5;
    /// The largest `d`.
    pub const MAX_DIFFERENCES: u8 = 2;

    /// The shortest series that gives a model: once differenced, two points a coefficient and two more.
    pub const fn least_points(self) -> usize {
        self.d as usize + 2 * (self.p as usize + self.q as usize) + 2
    }
}

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Fitness {
    /// No model: the series was shorter than [`Order::least_points`], or the model is all zeros.
    TooFew,
    /// No model: nothing but rounding error is left after differencing or removing the mean.
    Flat,
    /// The search found no maximum, or one that rounding puts in doubt. The model is the best one seen.
    NotConverged,
    /// The model is at a maximum of the likelihood.
    Converged,
}

/// Fitted coefficients, and a filter that has seen the series so far. All zeros is no model.
///
/// Every method that takes an [`Order`] needs the one that was fitted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Model {
    /// A [`Fitness`], as a float so that a model can lie in a slab of them.
    fitness: f64,
    mean: f64,
    /// The shocks' standard deviation, which unlike their variance fits a float at any scale.
    sigma: f64,
    log_likelihood: f64,
    /// The last value and the last first difference.
    last: [f64; Order::MAX_DIFFERENCES as usize],
    kalman: Kalman,
}

impl Model {
    /// The floats of scratch memory that [`Model::fit`] needs for a series of up to `points`.
    pub const fn scratch_len(order: Order, points: usize) -> usize {
        points.saturating_sub(order.d as usize).saturating_mul(1 + Likelihood::BUFFERS)
    }

    /// Fits a finite, undifferenced series, and leaves the filter at its end.
    ///
    /// # Panics
    /// If `order` is past its limits, or `scratch` is shorter than [`Model::scratch_len`].
    pub fn fit(order: Order, series: &[f64], scratch: &mut [f64]) -> Model {
        assert!(order.p.max(order.q) <= Order::MAX_TERMS && order.d <= Order::MAX_DIFFERENCES);
        let mut model = Model::zeroed();
        if series.len() < order.least_points() {
            return model;
        }
        let d = usize::from(order.d);
        let scratch = &mut scratch[..Self::scratch_len(order, series.len())];
        let (points, buffers) = scratch.split_at_mut(series.len() - d);
        let Some(units) = series::standardize(series, d, points) else {
            model.fitness = f64::from(Fitness::Flat as u8);
            model.mean = if d == 0 { series[0] } else { 0.0 };
            return model;
        };

        let mut likelihood = Likelihood::new(points, d == 0, buffers);
        let found = search::maximize(&mut likelihood, order.p.into(), order.q.into());
        let count = points.len() as f64;
        let log_unit = f64::from(units.exponent) * LN_2;
        model.mean = libm::scalbn(units.center + found.value.mean, units.exponent);
        model.sigma = libm::scalbn(libm::sqrt(found.value.variance), units.exponent);
        model.kalman = Kalman::new(&found.arma);

        // The filter reaches the likelihood by another road, so it shows up a maximum made of rounding.
        let cost = model.filter(order, series) + 0.5 * count * libm::log(found.value.variance);
        let confirmed = (cost - found.value.cost).abs() < AGREEMENT;
        let fitness =
            if found.converged && confirmed { Fitness::Converged } else { Fitness::NotConverged };
        model.fitness = f64::from(fitness as u8);
        let cost = if cost.is_finite() { cost } else { found.value.cost };
        model.log_likelihood = -cost - count * (0.5 * (libm::log(TAU) + 1.0) + log_unit);
        model
    }

    /// How the fit ended.
    pub fn fitness(&self) -> Fitness {
        match self.fitness as u8 {
            1 => Fitness::Flat,
            2 => Fitness::NotConverged,
            3 => Fitness::Converged,
            _ => Fitness::TooFew,
        }
    }

    /// Takes in the series' next point, which must be finite, and keeps the coefficients.
    /// Without a model it does nothing.
    pub fn observe(&mut self, order: Order, value: f64) {
        if self.exists() {
            let difference = self.difference(order, value);
            self.kalman.observe(difference);
        }
    }

    /// The next point's mean and standard error, unless there is no model or they have overflowed.
    pub fn forecast(&self, order: Order) -> Option<(f64, f64)> {
        let (difference, variance_ratio) = self.kalman.predict();
        let last = &self.last[..order.d.into()];
        let mean = last.iter().rfold(self.mean + difference, |sum, last| sum + last);
        let error = self.sigma * libm::sqrt(variance_ratio);
        (self.exists() && mean.is_finite() && error.is_finite()).then_some((mean, error))
    }

    /// The autoregressive coefficients, from lag 1.
    pub fn ar(&self, order: Order) -> &[f64] {
        &self.kalman.arma.ar[..order.p.into()]
    }

    /// The moving-average coefficients, from lag 1, signed as in statsmodels and R.
    pub fn ma(&self, order: Order) -> &[f64] {
        &self.kalman.arma.ma[..order.q.into()]
    }

    /// The series' estimated mean when `d` is 0, and otherwise 0.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The shocks' variance.
    pub fn sigma2(&self) -> f64 {
        self.sigma * self.sigma
    }

    /// The log-likelihood of the differenced series that was fitted, or 0 without a model.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    fn exists(&self) -> bool {
        matches!(self.fitness(), Fitness::NotConverged | Fitness::Converged)
    }

    /// Observes a whole series, and returns what its negative log-likelihood has beyond that of as
    /// many shocks of exactly one `sigma`.
    fn filter(&mut self, order: Order, series: &[f64]) -> f64 {
        let (first, rest) = series.split_at(order.d.into());
        for &value in first {
            self.difference(order, value);
        }
        let mut excess = 0.0;
        for &value in rest {
            let difference = self.difference(order, value);
            let (mean, variance_ratio) = self.kalman.predict();
            let error = (difference - mean) / self.sigma;
            excess += match variance_ratio {
                1.0 => error * error - 1.0,
                ratio => error * error / ratio - 1.0 + libm::log(ratio),
            };
            self.kalman.observe(difference);
        }
        0.5 * excess
    }

    /// Remembers `value`, and returns what the filter sees of it.
    fn difference(&mut self, order: Order, mut value: f64) -> f64 {
        for last in &mut self.last[..order.d.into()] {
            value -= core::mem::replace(last, value);
        }
        value - self.mean
    }
}
