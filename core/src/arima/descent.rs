//! Descent to a local minimum of the cost: BFGS, begun and checked with the measured curvature.

use core::array::from_fn;

use super::PARAMETERS;
use super::arma::{Arma, Point, Shape};
use super::likelihood::{Likelihood, Value};
use super::matrix::{Matrix, add, apply, eigen, inner, moved, outer};
use super::series::largest;

/// The largest coordinate: a partial autocorrelation within 1.4e-12 of one.
const EDGE: f64 = 14.0;
/// The most that a step moves a coordinate. The cost levels off towards the edge, so a leap could strand.
const STRIDE: f64 = 1.0;
/// The step over which gradients are differenced.
const NUDGE: f64 = 1e-6;
/// How often a step is shortened before its direction is given up.
const RETREATS: usize = 12;

/// A place that has been evaluated.
#[derive(Clone, Copy)]
pub struct Probe {
    pub shape: Shape,
    pub point: Point,
    pub value: Value,
    gradient: Point,
}

/// When a descent ends.
#[derive(Clone, Copy)]
pub struct Effort {
    /// A gain in log-likelihood too small to pursue.
    pub tolerance: f64,
    pub steps: usize,
}

impl Probe {
    pub fn new(likelihood: &mut Likelihood, shape: Shape, point: Point) -> Option<Self> {
        if !point.iter().all(|coordinate| coordinate.abs() <= EDGE) {
            return None;
        }
        let (value, slopes) = likelihood.evaluate(shape, &shape.arma(&point))?;
        Some(Self { shape, point, value, gradient: shape.gradient(&point, &slopes) })
    }

    pub fn arma(&self) -> Arma {
        self.shape.arma(&self.point)
    }

    /// Moves downhill, and returns the gain that Newton's method still expected from here.
    /// If `verify`, that figure rests on curvature measured at the end, not on BFGS's estimate.
    pub fn descend(&mut self, likelihood: &mut Likelihood, effort: Effort, verify: bool) -> f64 {
        let mut estimate = None;
        for step in 0..=effort.steps {
            let last = step == effort.steps;
            let measured = estimate.is_none() || (last && verify);
            let inverse = if measured { self.inverse_curvature(likelihood) } else { estimate };
            let Some(inverse) = inverse else { break };
            let direction = apply(&inverse, &self.gradient).map(|x| -x);
            let gain = -0.5 * inner(&direction, &self.gradient);
            let done = last || gain < effort.tolerance;
            match if done { None } else { self.advance(likelihood, &direction) } {
                Some(next) => {
                    estimate = self.update(&inverse, &next);
                    *self = next;
                }
                None if measured || (done && !verify) => return gain,
                None => estimate = None,
            }
        }
        f64::INFINITY
    }

    /// The Hessian's inverse, with each eigenvalue made positive and large enough to keep the step short.
    fn inverse_curvature(&self, likelihood: &mut Likelihood) -> Option<Matrix<PARAMETERS>> {
        let size = self.shape.parameters();
        let mut rows = [[0.0; PARAMETERS]; PARAMETERS];
        for i in 0..size {
            let nudge = -NUDGE.copysign(self.point[i]);
            let mut point = self.point;
            point[i] += nudge;
            let near = Probe::new(likelihood, self.shape, point)?;
            rows[i] = from_fn(|j| (near.gradient[j] - self.gradient[j]) / nudge);
        }
        let (values, vectors) =
            eigen(from_fn(|i| from_fn(|j| 0.5 * (rows[i][j] + rows[j][i]))), size);
        Some((0..size).fold([[0.0; PARAMETERS]; PARAMETERS], |sum, i| {
            let least = (inner(&vectors[i], &self.gradient).abs() / STRIDE).max(1e-8);
            add(&sum, 1.0 / values[i].abs().max(least), &outer(&vectors[i], &vectors[i]))
        }))
    }

    /// A place along `direction` that is lower by a fair share of what the slope promises.
    fn advance(&self, likelihood: &mut Likelihood, direction: &Point) -> Option<Probe> {
        let slope = inner(direction, &self.gradient);
        let longest = STRIDE / largest(direction);
        let mut length = longest.min(1.0);
        let mut best: Option<Probe> = None;
        for _ in 0..RETREATS {
            let probe = Probe::new(likelihood, self.shape, moved(&self.point, length, direction));
            let lowest = best.as_ref().unwrap_or(self).value.cost;
            match probe {
                Some(probe) if probe.value.cost < lowest + 1e-4 * length * slope => {
                    best = Some(probe);
                    let still_steep = inner(direction, &probe.gradient) < 0.7 * slope;
                    if !still_steep || length < 1.0 || length == longest {
                        break;
                    }
                    length = longest.min(3.0 * length);
                }
                _ if best.is_some() => break,
                Some(probe) => {
                    let excess = probe.value.cost - lowest - length * slope;
                    length *= (-0.5 * length * slope / excess).clamp(0.1, 0.5);
                }
                None => length *= 0.25,
            }
        }
        best
    }

    /// BFGS's update for the step to `next`, unless the cost curved downwards on the way.
    fn update(&self, inverse: &Matrix<PARAMETERS>, next: &Probe) -> Option<Matrix<PARAMETERS>> {
        let step = moved(&next.point, -1.0, &self.point);
        let change = moved(&next.gradient, -1.0, &self.gradient);
        let curvature = inner(&step, &change);
        (curvature > 0.0).then(|| {
            let expected = apply(inverse, &change);
            let weight = 1.0 + inner(&change, &expected) / curvature;
            let mixed = add(&outer(&step, &expected), 1.0, &outer(&expected, &step));
            add(inverse, -1.0 / curvature, &add(&mixed, -weight, &outer(&step, &step)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_cost() {
        let mut random = fastrand::Rng::with_seed(1);
        let points: [f64; 150] = from_fn(|_| random.f64() - 0.3);
        let mut buffers = [0.0; 150 * Likelihood::BUFFERS];
        for case in 0..72 {
            let shape = Shape { p: case % 6, q: case / 6 % 6 };
            let mut likelihood = Likelihood::new(&points, case >= 36, &mut buffers);
            let mut probe = |point| Probe::new(&mut likelihood, shape, point).unwrap();
            let here = probe(from_fn(|_| 2.0 * random.f64() - 1.0));
            for i in 0..shape.parameters() {
                let axis = from_fn(|j| f64::from(i == j));
                let [up, down] = [1e-5, -1e-5].map(|by| probe(moved(&here.point, by, &axis)));
                let (got, want) = (here.gradient[i], (up.value.cost - down.value.cost) / 2e-5);
                assert!((got - want).abs() < 1e-4, "case {case}, {i}: {got}, want {want}");
            }
        }
    }
}
