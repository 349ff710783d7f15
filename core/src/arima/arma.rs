//! An ARMA process: its coefficients, its state, and the coordinates in which it is searched for.
//!
//! The state is what the past contributes to each of the next points: `y = state[0] + e`, and then
//! `state[i] = ar[i]·y + ma[i]·e + state[i+1]`.
//!
//! A polynomial's coordinates are the inverse hyperbolic tangents of its partial autocorrelations.
//! Every point is then stationary and invertible (Jones, 1980), and roots near one have room.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::matrix::{Matrix, inner, lyapunov, moved, outer};
use super::{PARAMETERS, TERMS};

/// The `c` of `1 - c[0]·B - c[1]·B² - …`, where `B` delays by one point.
pub type Polynomial = [f64; TERMS];
/// `p` coordinates, then `q`, then zeros.
pub type Point = [f64; PARAMETERS];

/// Coefficients, padded with zeros.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Arma {
    pub ar: [f64; TERMS],
    pub ma: [f64; TERMS],
}

impl Arma {
    /// How the state moves when no shock comes.
    pub fn transition(&self) -> Matrix<TERMS> {
        companion(&self.ar)
    }

    /// What a shock adds to the state.
    pub fn impact(&self) -> [f64; TERMS] {
        moved(&self.ar, 1.0, &self.ma)
    }

    /// The state's covariance before any point is seen, in units of the shocks' variance.
    pub fn state_covariance(&self) -> Option<Matrix<TERMS>> {
        lyapunov(self.transition(), outer(&self.impact(), &self.impact()))
    }

    /// The process with its two polynomials multiplied by these.
    pub fn times(&self, ar: &Polynomial, ma: &Polynomial) -> Arma {
        Arma { ar: multiply(&self.ar, ar), ma: negate(multiply(&negate(self.ma), ma)) }
    }
}

/// How many coefficients of each kind are free.
#[derive(Clone, Copy)]
pub struct Shape {
    pub p: usize,
    pub q: usize,
}

impl Shape {
    pub fn parameters(self) -> usize {
        self.p + self.q
    }

    pub fn arma(self, point: &Point) -> Arma {
        let [ar, ma] = self.partials(point).map(|partials| from_partials(&partials));
        Arma { ar, ma: negate(ma) }
    }

    /// The coordinates of `arma`, after drawing in any root that is not clear of the unit circle.
    pub fn point(self, arma: &Arma) -> Point {
        let [ar, ma] = [arma.ar, negate(arma.ma)].map(|c| nearest_partials(c).map(libm::atanh));
        self.join(&ar, &ma)
    }

    /// Turns derivatives by the coefficients into derivatives by the coordinates.
    pub fn gradient(self, point: &Point, slopes: &Arma) -> Point {
        let pull_back = |partials: Polynomial, slopes: Polynomial| {
            from_fn(|k| {
                // The coefficients are linear in each partial, so this difference is exact.
                let with = |x| from_partials(&from_fn(|i| if i == k { x } else { partials[i] }));
                let change = moved(&with(1.0), -1.0, &with(0.0));
                inner(&change, &slopes) * (1.0 - partials[k] * partials[k])
            })
        };
        let [ar, ma] = self.partials(point);
        self.join(&pull_back(ar, slopes.ar), &pull_back(ma, negate(slopes.ma)))
    }

    /// Splits one vector into the autoregressive part and the moving-average part.
    pub fn split(self, both: &Point) -> [[f64; TERMS]; 2] {
        [&both[..self.p], &both[self.p..self.parameters()]]
            .map(|part| from_fn(|i| part.get(i).copied().unwrap_or(0.0)))
    }

    fn join(self, ar: &[f64; TERMS], ma: &[f64; TERMS]) -> Point {
        let mut both = ar[..self.p].iter().chain(&ma[..self.q]).copied();
        from_fn(|_| both.next().unwrap_or(0.0))
    }

    fn partials(self, point: &Point) -> [Polynomial; 2] {
        self.split(&point.map(libm::tanh))
    }
}

/// The matrix that shifts a state up and adds `column` times its first entry.
pub fn companion(column: &[f64; TERMS]) -> Matrix<TERMS> {
    from_fn(|i| from_fn(|j| if j == 0 { column[i] } else { f64::from(j == i + 1) }))
}

pub fn negate(c: Polynomial) -> Polynomial {
    c.map(|c| 0.0 - c)
}

fn multiply(a: &Polynomial, b: &Polynomial) -> Polynomial {
    from_fn(|k| (0..k).fold(a[k] + b[k], |sum, i| sum - a[i] * b[k - 1 - i]))
}

/// The Durbin-Levinson recursion.
fn from_partials(partials: &Polynomial) -> Polynomial {
    (0..TERMS)
        .fold(*partials, |c, k| from_fn(|i| if i < k { c[i] - c[k] * c[k - 1 - i] } else { c[i] }))
}

fn to_partials(c: Polynomial) -> Option<Polynomial> {
    (0..TERMS).try_rfold(c, |c, k| {
        let lower = |i: usize| (c[i] + c[k] * c[k - 1 - i]) / (1.0 - c[k] * c[k]);
        (c[k].abs() < 1.0 - 1e-6).then(|| from_fn(|i| if i < k { lower(i) } else { c[i] }))
    })
}

/// The partials of the polynomial with its inverse roots shrunk as little as gives it some.
fn nearest_partials(c: Polynomial) -> Polynomial {
    let shrunk = |factor: f64| {
        let mut power = 1.0;
        to_partials(c.map(|c| {
            power *= factor;
            c * power
        }))
    };
    [1.0, 0.9999, 0.999, 0.99, 0.9, 0.5].into_iter().find_map(shrunk).unwrap_or([0.0; TERMS])
}
