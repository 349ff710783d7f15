//! Passes over a whole series. Values before its start count as zero, and sums have a fixed order.

use core::array::from_fn;

const LANES: usize = 8;

/// A standardized point `x` stands for `(center + x)·2^exponent`.
pub struct Units {
    pub center: f64,
    pub exponent: i32,
}

/// Writes the series' `d`th differences, or its deviations from the average if `d` is 0, scaled to
/// about one. The scale is a power of two, so it rounds nothing. `None` if only rounding error is left.
pub fn standardize(series: &[f64], d: usize, points: &mut [f64]) -> Option<Units> {
    let exponent_of = |size: f64| libm::frexp(size).1.clamp(-1000, 1000);
    let size = largest(series);
    let coarse = exponent_of(size);
    let scale = libm::scalbn(1.0, -coarse);
    for (point, window) in points.iter_mut().zip(series.windows(d + 1)) {
        let step = |from: usize, to: usize| window[to] * scale - window[from] * scale;
        *point = match d {
            0 => window[0] * scale - series[0] * scale,
            1 => step(0, 1),
            _ => step(1, 2) - step(0, 1),
        };
    }
    let spread = largest(points);
    if spread <= 4.0 * f64::EPSILON * (size * scale) {
        return None;
    }
    let fine = exponent_of(spread);
    let (first, average) = match d {
        0 => (series[0] * scale, points.iter().sum::<f64>() / points.len() as f64),
        _ => (0.0, 0.0),
    };
    let scale = libm::scalbn(1.0, -fine);
    points.iter_mut().for_each(|point| *point = (*point - average) * scale);
    Some(Units { center: (first + average) * scale, exponent: coarse + fine })
}

/// The largest magnitude.
pub fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| if value.abs() > most { value.abs() } else { most })
}

/// The sum of products, as far as the shorter slice goes.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<LANES>(), b[..len].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// `target -= Σ weights[k]·(source delayed by first_lag + k)`.
pub fn subtract_lags(target: &mut [f64], source: &[f64], first_lag: usize, weights: &[f64]) {
    for (k, weight) in weights.iter().enumerate() {
        for (target, source) in target[first_lag + k..].iter_mut().zip(source) {
            *target -= weight * source;
        }
    }
}

/// Undoes a moving average in place: `x[t] -= ma[0]·x[t-1] + …`, or with `x[t+1]`, … if `BACKWARD`.
pub fn divide<const BACKWARD: bool>(x: &mut [f64], ma: &[f64]) {
    match *ma {
        [] => {}
        [a] => divide_by_one::<BACKWARD>(x, a),
        [a, b] => divide_by::<BACKWARD, 2>(x, [a, b], [0.0; 2]),
        [a, b, c] => divide_by::<BACKWARD, 3>(x, [a, b, c], [0.0; 3]),
        [a, b, c, d] => divide_by::<BACKWARD, 4>(x, [a, b, c, d], [0.0; 4]),
        [a, b, c, d, e] => divide_by::<BACKWARD, 5>(x, [a, b, c, d, e], [0.0; 5]),
        _ => unreachable!("more terms than Order::MAX_TERMS"),
    }
}

fn divide_by<const BACKWARD: bool, const Q: usize>(
    x: &mut [f64],
    ma: [f64; Q],
    mut past: [f64; Q],
) {
    visit::<BACKWARD, _>(x, |x| {
        // The newest value comes last, so only one product waits for the step before.
        *x = (0..Q).rfold(*x, |rest, lag| rest - ma[lag] * past[lag]);
        past = from_fn(|lag| if lag == 0 { *x } else { past[lag - 1] });
    });
}

/// The commonest case takes four points a step, since a step's time is all in waiting for the last.
fn divide_by_one<const BACKWARD: bool>(x: &mut [f64], ma: f64) {
    let powers = [-ma, ma * ma, -ma * ma * ma, (ma * ma) * (ma * ma)];
    let (blocks, rest) = if BACKWARD {
        let (rest, blocks) = x.as_rchunks_mut::<4>();
        (blocks, rest)
    } else {
        x.as_chunks_mut::<4>()
    };
    let mut carried = 0.0;
    visit::<BACKWARD, _>(blocks, |block| {
        let place = |k: usize| if BACKWARD { 3 - k } else { k };
        let mut within = 0.0;
        for k in 0..4 {
            within = if k == 0 { block[place(k)] } else { block[place(k)] - ma * within };
            block[place(k)] = within + powers[k] * carried;
        }
        carried = block[place(3)];
    });
    divide_by::<BACKWARD, 1>(rest, [ma], [carried]);
}

fn visit<const BACKWARD: bool, T>(items: &mut [T], step: impl FnMut(&mut T)) {
    if BACKWARD { items.iter_mut().rev().for_each(step) } else { items.iter_mut().for_each(step) }
}
