//! A put's values at evenly spaced log prices, in units of its strike.
//!
//! The grid drifts with the log price, which leaves pure diffusion and so suits any volatility.

use core::mem::swap;

use libm::{ceil, exp, floor, sqrt};
use pulp::{Simd, WithSimd};

use super::put::Ladder;

const MAX_NODES: usize = 1024;
/// Nodes beyond each end of the range asked for, so that a stencil always fits.
const MARGIN: f64 = 3.0;
/// On a finer grid, rounding would swamp the second differences.
const MIN_SPACING: f64 = 1e-6;

pub const SCRATCH_LEN: usize = 3 * MAX_NODES;

/// Where a grid's nodes are.
#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub lowest: f64,
    pub spacing: f64,
    pub len: usize,
    /// The node that the axis was asked to pass through, if that is within its range.
    pub anchor: usize,
}

impl Axis {
    /// Nodes from `low` to `high` in step with `anchor`, for steps of this variance.
    pub fn new([low, high]: [f64; 2], anchor: f64, variance: f64) -> Self {
        // At this spacing a step has the normal distribution's fourth moment too.
        let widest = (high - low) / (MAX_NODES as f64 - 2.0 * MARGIN - 3.0);
        let spacing = sqrt(3.0 * variance).max(widest).max(MIN_SPACING);
        let under = ceil((anchor - low) / spacing) + MARGIN;
        let over = ceil((high - anchor) / spacing) + MARGIN;
        let len = ((under + over + 1.0) as usize).clamp(2 * MARGIN as usize + 1, MAX_NODES);
        Self { lowest: anchor - under * spacing, spacing, len, anchor: under as usize }
    }

    pub fn at(&self, node: usize) -> f64 {
        self.lowest + self.spacing * node as f64
    }
}

pub struct Grid<'a> {
    pub axis: Axis,
    values: &'a mut [f64],
    spare: &'a mut [f64],
    spots: &'a mut [f64],
}

/// The values at one time, to be read between the nodes.
pub struct Curve<'a> {
    pub axis: Axis,
    values: &'a [f64],
}

impl Curve<'_> {
    /// The cubic through the nearest four nodes. Beyond the ends it is level.
    pub fn at(&self, log_spot: f64) -> f64 {
        let last = (self.axis.len - 1) as f64;
        let place = ((log_spot - self.axis.lowest) / self.axis.spacing).clamp(0.0, last);
        let first = (floor(place) as usize).clamp(1, self.axis.len - 3) - 1;
        let (x, y) = (place - first as f64, &self.values[first..first + 4]);
        let slopes = [y[1] - y[0], y[2] - y[1], y[3] - y[2]];
        let bends = [slopes[1] - slopes[0], slopes[2] - slopes[1]];
        let twist = (bends[1] - bends[0]) * (1.0 / 3.0);
        y[0] + x * (slopes[0] + 0.5 * (x - 1.0) * (bends[0] + (x - 2.0) * twist))
    }
}

impl<'a> Grid<'a> {
    pub fn new(scratch: &'a mut [f64]) -> Self {
        let (values, rest) = scratch.split_at_mut(MAX_NODES);
        let (spare, spots) = rest.split_at_mut(MAX_NODES);
        Self { axis: Axis::default(), values, spare, spots }
    }

    pub fn values(&self) -> &[f64] {
        &self.values[..self.axis.len]
    }

    /// Moves to a new axis. `value` is given the old values and each new log price.
    pub fn resample(&mut self, axis: Axis, value: impl Fn(&Curve<'_>, f64) -> f64) {
        let curve = Curve { axis: self.axis, values: self.values };
        for (node, new) in self.spare[..axis.len].iter_mut().enumerate() {
            *new = value(&curve, axis.at(node));
        }
        self.axis = axis;
        swap(&mut self.values, &mut self.spare);
    }

    /// Raises each value to the `payoff` at its price, on a single date.
    ///
    /// A sum over nodes misjudges the area under a kink, by an amount that swings with the kink's
    /// place between them. Euler and Maclaurin's formula gives that amount, and it is put back.
    pub fn exercise(&mut self, payoff: impl Fn(f64) -> f64) {
        let mut spots = Ladder::new(self.axis.lowest, self.axis.spacing);
        let (values, gains) = (&mut self.values[..self.axis.len], &mut self.spare[..self.axis.len]);
        for (value, gain) in values.iter_mut().zip(gains.iter_mut()) {
            let payoff = payoff(spots.climb()).max(-1.0);
            (*value, *gain) = (value.max(payoff), payoff - *value);
        }
        for (first, &[before, low, high, after]) in gains.array_windows().enumerate() {
            if (low > 0.0) != (high > 0.0) {
                let place = low / (low - high);
                // Blending the slopes at both nodes keeps the price from jumping as a kink passes one.
                let slope = 0.5 * ((high - before) * (1.0 - place) + (after - low) * place);
                let area = 0.5 * slope.abs() * (place * (place - 1.0) + 1.0 / 6.0);
                values[first + 1] += area * (1.0 - place);
                values[first + 2] += area * place;
            }
        }
    }
}

/// Equal steps back in time, as a job for any set of vector instructions.
pub struct Diffusion<'g, 'a> {
    pub grid: &'g mut Grid<'a>,
    pub steps: u32,
    /// The log price's mean move in one step, and its variance.
    pub drift: f64,
    pub variance: f64,
    pub discount: f64,
    /// Whether the put can be exercised after each step.
    pub is_american: bool,
}

impl WithSimd for Diffusion<'_, '_> {
    type Output = ();

    // The compiler widens these loops. It may not fuse or reorder, so the bits stay the same.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { grid, steps, drift, variance, discount, is_american } = self;
        let Axis { lowest, spacing, len, .. } = grid.axis;
        let side = discount * 0.5 * variance / (spacing * spacing);
        let middle = discount - 2.0 * side;
        let (mut growth, growth_per_step) = (0.0, exp(-drift));
        for step in 1..=steps {
            let (old, new) = (&grid.values[..len], &mut grid.spare[..len]);
            let inner =
                new[1..len - 1].iter_mut().zip(&old[..len - 2]).zip(&old[1..]).zip(&old[2..]);
            if is_american {
                growth *= growth_per_step;
                if !(1e-9..1e9).contains(&growth) {
                    let mut ladder = Ladder::new(lowest - drift * f64::from(step), spacing);
                    grid.spots[..len].fill_with(|| ladder.climb());
                    growth = 1.0;
                }
                let spots = &grid.spots[..len];
                for ((((new, under), old), over), spot) in inner.zip(&spots[1..]) {
                    *new = larger(side * (under + over) + middle * old, 1.0 - spot * growth);
                }
                for end in [0, len - 1] {
                    new[end] = larger(discount * old[end], 1.0 - spots[end] * growth);
                }
            } else {
                for (((new, under), old), over) in inner {
                    *new = side * (under + over) + middle * old;
                }
                (new[0], new[len - 1]) = (discount * old[0], discount * old[len - 1]);
            }
            swap(&mut grid.values, &mut grid.spare);
        }
        grid.axis.lowest -= drift * f64::from(steps);
    }
}

#[inline(always)]
fn larger(held: f64, payoff: f64) -> f64 {
    if held > payoff { held } else { payoff }
}
