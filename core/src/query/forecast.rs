//! An ARIMA node: each symbol's ring of points, and the model that is refitted to it.

use super::batch::{Batch, keep_time, kept_time};
use super::{Extent, Forecast};
use crate::arima::{Fitness, Model};
use crate::record::ABSENT;

/// What comes before an ARIMA node's ring of points.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Fitting {
    model: Model,
    /// The points in the ring, and the place of the next.
    points: f64,
    next: f64,
    /// When the latest fit was made, or the first point came; the points that it took; those since.
    fitted_at: f64,
    fitted_points: f64,
    fresh_points: f64,
}

const FITTING_WORDS: usize = size_of::<Fitting>() / size_of::<f64>();

fn fitting(state: &mut [f64]) -> (&mut Fitting, &mut [f64]) {
    let (head, ring) = state.split_at_mut(FITTING_WORDS);
    (bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(head)), ring)
}

impl Forecast {
    pub(super) fn words(&self) -> usize {
        FITTING_WORDS + self.history
    }

    /// Takes in a row's point, and says whether a fit is due.
    pub(super) fn take(&self, batch: &Batch, row: usize, state: &mut [f64]) -> bool {
        let (value, now_ns) = (batch.registers[self.of][row], batch.now_ns[row]);
        if value.is_nan() {
            return false;
        }
        let (it, ring) = fitting(state);
        ring[it.next as usize] = value;
        it.next = ((it.next as usize + 1) % ring.len()) as f64;
        it.points = (it.points + 1.0).min(ring.len() as f64);
        it.fresh_points += 1.0;
        it.model.observe(self.order, value);
        let fitted_ns = kept_time(it.fitted_at).unwrap_or(now_ns);
        it.fitted_at = keep_time(fitted_ns);
        let is_due = match self.refit {
            Extent::Time(period_ns) => now_ns.saturating_sub(fitted_ns) >= period_ns,
            Extent::Rows(rows) => it.fresh_points >= rows as f64,
        };
        is_due && it.points as usize >= self.order.least_points()
    }

    pub(super) fn fit(&self, now_ns: i64, state: &mut [f64], scratch: &mut [f64]) -> Fitness {
        let (it, ring) = fitting(state);
        let series = &mut ring[..it.points as usize];
        if series.len() == self.history {
            series.rotate_left(core::mem::take(&mut it.next) as usize);
        }
        it.model = Model::fit(self.order, series, scratch);
        (it.fitted_at, it.fitted_points, it.fresh_points) = (keep_time(now_ns), it.points, 0.0);
        it.model.fitness()
    }

    pub(super) fn give(&self, batch: &mut Batch, row: usize, state: &mut [f64]) {
        let (order, it) = (self.order, fitting(state).0);
        let (model, fitness) = (&it.model, it.model.fitness());
        let if_fitted = |value| match fitness {
            Fitness::Converged | Fitness::NotConverged => value,
            Fitness::TooFew | Fitness::Flat => ABSENT,
        };
        let (mean, error) = model.forecast(order).unwrap_or((ABSENT, ABSENT));
        let fitted = model.ar(order).iter().chain(model.ma(order)).copied().chain([
            model.sigma2(),
            mean,
            error,
        ]);
        let converged = f64::from(u8::from(fitness == Fitness::Converged));
        let rest = [
            converged,
            it.fitted_points,
            if_fitted(model.log_likelihood()),
            if_fitted(model.mean()),
        ];
        batch.registers.put(self.to, row, fitted.map(if_fitted).chain(rest));
    }
}
