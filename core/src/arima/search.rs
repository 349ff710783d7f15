//! The search for the highest of the likelihood's maxima.
//!
//! An AR root and an MA root that nearly cancel can sit anywhere, and each place where the series has
//! a little structure is a local maximum. So the orders are climbed one pair of roots at a time, and
//! each rung starts from a regression and from the places where the shocks below would gain most.

use core::array::from_fn;
use core::f64::consts::PI;

use bytemuck::Zeroable;

use super::arma::{Arma, Point, Polynomial, Shape};
use super::descent::{Effort, Probe};
use super::likelihood::{Likelihood, Value};
use super::matrix::{apply, identity, invert};
use super::series::{dot, subtract_lags};
use super::{PARAMETERS, TERMS};

/// Enough to tell which start leads highest.
const SCOUT: Effort = Effort { tolerance: 1e-3, steps: 100 };
const FINISH: Effort = Effort { tolerance: 1e-8, steps: 400 };
/// The most log-likelihood that may be left to gain in a fit that has converged.
const CONVERGED: f64 = 1e-3;

/// Where a real pair of roots is tried.
const REAL_ROOTS: [f64; 2 * LANES] = [
    -0.9995, -0.997, -0.99, -0.97, -0.9, -0.75, -0.5, -0.2, 0.2, 0.5, 0.75, 0.9, 0.97, 0.99, 0.997,
    0.9995,
];
const REAL_STARTS: usize = 3;
/// Where complex pairs are tried: each radius, and how many angles. Each radius gives one start.
const RINGS: [(f64, usize); 3] = [(0.8, 8), (0.95, 32), (0.99, 128)];
const LANES: usize = 8;

pub struct Found {
    pub arma: Arma,
    pub value: Value,
    pub converged: bool,
}

pub fn maximize(likelihood: &mut Likelihood, p: usize, q: usize) -> Found {
    let mut best = None;
    let mut before = None;
    for fewer in (0..=p.min(q)).rev() {
        let shape = Shape { p: p - fewer, q: q - fewer };
        (before, best) = (best, Some(climb(likelihood, shape, best, before)));
    }
    let mut best = best.expect("there is at least one rung");
    let converged = best.descend(likelihood, FINISH, true) < CONVERGED;
    Found { arma: best.arma(), value: best.value, converged }
}

/// The best fit of one shape, given the best with one pair of roots fewer and with two fewer.
fn climb(
    likelihood: &mut Likelihood,
    shape: Shape,
    one_fewer: Option<Probe>,
    two_fewer: Option<Probe>,
) -> Probe {
    let mut starts = heapless::Vec::<Arma, { 2 + REAL_STARTS + RINGS.len() }>::new();
    starts.extend(regression_start(likelihood, shape));
    // On a short series, a regression for several MA terms can land beside the wrong maximum.
    starts.extend((shape.q > 1).then(Arma::zeroed));
    if let Some(lower) = one_fewer.and_then(|lower| restore_shocks(likelihood, &lower)) {
        starts.extend(real_pairs(likelihood.shocks).map(|pair| lower.times(&pair.ar, &pair.ma)));
    }
    if let Some(lower) = two_fewer.and_then(|lower| restore_shocks(likelihood, &lower)) {
        let pairs = RINGS.iter().filter_map(|&ring| complex_pair(likelihood.shocks, ring));
        starts.extend(pairs.map(|pair| lower.times(&pair.ar, &pair.ma)));
    }
    let scout = |likelihood: &mut Likelihood, point: Point| {
        let mut probe = Probe::new(likelihood, shape, point)?;
        probe.descend(likelihood, SCOUT, false);
        Some(probe)
    };
    starts
        .iter()
        .filter_map(|start| scout(likelihood, shape.point(start)))
        .min_by(|a, b| a.value.cost.total_cmp(&b.value.cost))
        .or_else(|| scout(likelihood, [0.0; PARAMETERS]))
        .expect("a finite series that is not flat has a likelihood as white noise")
}

/// Leaves a fit's shocks in `likelihood`, and returns its coefficients.
fn restore_shocks(likelihood: &mut Likelihood, fit: &Probe) -> Option<Arma> {
    let arma = fit.arma();
    likelihood.evaluate(fit.shape, &arma).map(|_| arma)
}

/// Hannan and Rissanen's estimate: a longer autoregression's errors stand in for the shocks.
fn regression_start(likelihood: &mut Likelihood, shape: Shape) -> Option<Arma> {
    let (points, shocks) = (likelihood.points, &mut *likelihood.shocks);
    let long = if shape.q == 0 { 0 } else { (2 * shape.q).max(shape.p + 1) };
    let weights = regress(points, long, [(points, long), (points, 0)])?;
    shocks.copy_from_slice(points);
    subtract_lags(shocks, points, 1, &weights[..long]);
    let first = (long + shape.q).max(shape.p);
    let [ar, ma] = shape.split(&regress(points, first, [(points, shape.p), (shocks, shape.q)])?);
    Some(Arma { ar, ma })
}

/// Least squares of `target[first..]` on so many lags of each of two series.
fn regress(target: &[f64], first: usize, sources: [(&[f64], usize); 2]) -> Option<Point> {
    let target = target.get(first..)?;
    let columns = || {
        sources.into_iter().flat_map(|(source, lags)| {
            (1..=lags).map(move |lag| &source[first - lag..][..target.len()])
        })
    };
    let (mut gram, mut moments) = (identity(), [0.0; PARAMETERS]);
    for (i, column) in columns().enumerate() {
        moments[i] = dot(column, target);
        for (j, other) in columns().enumerate().take(i + 1) {
            gram[i][j] = dot(column, other);
            gram[j][i] = gram[i][j];
        }
    }
    Some(apply(&invert(gram)?.0, &moments))
}

/// Factors to add to both polynomials, and the share of the shocks' squares that they would remove.
#[derive(Clone, Copy)]
struct Pair {
    ar: Polynomial,
    ma: Polynomial,
    gain: f64,
}

/// The highest peaks of the gain along the real line, less those that the highest dwarfs.
fn real_pairs(shocks: &[f64]) -> impl Iterator<Item = Pair> + use<> {
    let halves: [_; 2] =
        from_fn(|half| try_factors(shocks, [from_fn(|lane| REAL_ROOTS[half * LANES + lane])]));
    let pairs = halves.as_flattened();
    let gain = |i: usize| pairs.get(i).map_or(0.0, |pair| pair.gain);
    let mut peaks: heapless::Vec<Pair, { REAL_ROOTS.len() }> = (0..pairs.len())
        .filter(|&i| gain(i) >= gain(i.wrapping_sub(1)) && gain(i) >= gain(i + 1))
        .map(|i| pairs[i])
        .collect();
    // Ties go by place, since how an unstable sort breaks them may differ between targets.
    peaks.sort_unstable_by(|a, b| b.gain.total_cmp(&a.gain).then(b.ma[0].total_cmp(&a.ma[0])));
    // Gains in log-likelihood of under ten are as large as chance gives, and say little of the outcome.
    let chance = 20.0 / shocks.len() as f64;
    let least = peaks.first().map_or(0.0, |best| 0.25 * best.gain - chance);
    peaks.into_iter().take(REAL_STARTS).filter(move |pair| pair.gain >= least)
}

/// The best pair of conjugate roots on one ring.
fn complex_pair(shocks: &[f64], (radius, angles): (f64, usize)) -> Option<Pair> {
    let cosine = |index: usize| libm::cos(PI * (index as f64 + 0.5) / angles as f64);
    (0..angles)
        .step_by(LANES)
        .flat_map(|first| {
            let sums = from_fn(|lane| 2.0 * radius * cosine(first + lane));
            try_factors(shocks, [sums, [-radius * radius; LANES]])
        })
        .max_by(|a, b| a.gain.total_cmp(&b.gain))
}

/// For each lane's MA factor, the AR factor that goes best with it: the shocks are regressed on
/// their own past, divided by the MA factor.
fn try_factors<const DEGREE: usize>(shocks: &[f64], ma: [[f64; LANES]; DEGREE]) -> [Pair; LANES] {
    let (mut past, mut moments, mut products) =
        ([[0.0; LANES]; DEGREE], [[0.0; LANES]; DEGREE], [[0.0; LANES]; DEGREE]);
    for &shock in shocks {
        let mut next = [shock; LANES];
        for lag in (0..DEGREE).rev() {
            for lane in 0..LANES {
                moments[lag][lane] += shock * past[lag][lane];
                products[lag][lane] += past[0][lane] * past[lag][lane];
                next[lane] += ma[lag][lane] * past[lag][lane];
            }
        }
        past = from_fn(|lag| if lag == 0 { next } else { past[lag - 1] });
    }
    let squares = dot(shocks, shocks);
    from_fn(|lane| {
        let gram = from_fn(|i| from_fn(|j| products[i.abs_diff(j)][lane]));
        let moments = moments.map(|moment| moment[lane]);
        let change = invert(gram).map_or([0.0; DEGREE], |(inverse, _)| apply(&inverse, &moments));
        let mut pair = Pair { ar: [0.0; TERMS], ma: [0.0; TERMS], gain: 0.0 };
        for lag in 0..DEGREE {
            (pair.ar[lag], pair.ma[lag]) = (ma[lag][lane] + change[lag], ma[lag][lane]);
        }
        // This also turns a NaN, whose sign differs between targets, into zero.
        pair.gain = (dot(&change, &moments) / squares).max(0.0);
        pair
    })
}
