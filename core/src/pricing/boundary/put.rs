//! The put of unit strike and unit life to which every American option reduces.

use libm::{expm1, log, log1p, sqrt};

/// All that a boundary depends on. Each number is taken over the option's whole life.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Put {
    /// Rate × years.
    pub rate: f64,
    /// Yield × years.
    pub payout: f64,
    /// Volatility × √years.
    pub deviation: f64,
}

/// Derivatives by each number of a [`Put`], in the order of its fields.
pub type Slopes<T> = [T; 3];

impl Put {
    /// The mean change in the spot's logarithm.
    pub fn drift(&self) -> f64 {
        self.rate - self.payout - 0.5 * self.deviation * self.deviation
    }

    /// Squared, the option's life over the time in which drift or discounting outgrows diffusion.
    /// The greater it is, the more sharply the integrands turn.
    pub fn stiffness(&self) -> f64 {
        let by_drift = (self.rate - self.payout).abs() / self.deviation + 0.5 * self.deviation;
        by_drift.max(sqrt(2.0 * self.rate))
    }

    /// The logarithm of the boundary just before expiry. A *depth* is measured down from it.
    pub fn log_limit(&self) -> f64 {
        if self.payout > self.rate { log(self.rate / self.payout) } else { 0.0 }
    }

    pub fn log_limit_slopes(&self) -> Slopes<f64> {
        if self.payout > self.rate { [1.0 / self.rate, -1.0 / self.payout, 0.0] } else { [0.0; 3] }
    }

    /// Rough depths at these square roots of the time left: the shape that holds near expiry,
    /// levelling off at the perpetual put's depth.
    pub fn guess_depths(&self, root_times: &[f64], depths: &mut [f64]) {
        let Self { rate, payout, deviation } = *self;
        let (drift, variance, log_limit) = (self.drift(), deviation * deviation, self.log_limit());
        let radical = sqrt(drift * drift + 2.0 * rate * variance);
        let inverse_power = if drift > 0.0 {
            variance / (radical + drift)
        } else {
            (radical - drift) / (2.0 * rate)
        };
        // Without interest there may be no perpetual boundary.
        let perpetual = (log1p(inverse_power) + log_limit).min(1e3);
        for (depth, &root_time) in depths.iter_mut().zip(root_times) {
            let spread = deviation * root_time;
            let gain = 5.0 * (rate - payout).max(0.0) + 2.0 * payout.abs() * spread;
            let deviations = sqrt(2.0 * log(deviation / (gain * root_time) + 1.5));
            let early = (deviations * spread + log_limit).max(0.64 * spread);
            *depth = -perpetual * expm1(-early / perpetual);
        }
    }
}
