//! Where the boundary is sampled, and the quadratures over it. The compiler works them out.
//!
//! Time is a fraction of the option's life. The boundary is held at Chebyshev nodes in the square
//! root of the time left, and every integral runs over an angle whose squared sine is the time.
//! That removes the square-root singularities at both ends.

use core::f64::consts::{FRAC_PI_2, PI};

/// A number for each of `M` points of the integrals at each of `N` nodes.
pub type Grid<const N: usize, const M: usize> = [[f64; N]; M];

/// `N` nodes, each with an integral of `M` points, and `P` points for the premium.
///
/// The last of a node's points is expiry itself, which stands for the European part of the price.
#[repr(C, align(64))]
pub struct Scheme<const N: usize, const M: usize, const P: usize> {
    /// The square root of the time left at each node. The last is 1; expiry is not among them.
    pub nodes: [f64; N],
    /// The square root of the time from a node to each of its points.
    pub root_time: Grid<N, M>,
    /// Quadrature weights, and zero at expiry.
    pub weight: Grid<N, M>,
    /// One at expiry, otherwise zero.
    pub at_expiry: Grid<N, M>,
    /// Each node's share in a value interpolated at each point.
    pub shares: [Grid<N, M>; N],
    /// The square root of the time from now to each of the premium's points.
    pub premium_root_time: [f64; P],
    pub premium_weight: [f64; P],
    pub premium_shares: [[f64; P]; N],
}

pub static COARSE: Scheme<8, 8, 48> = Scheme::new();
pub static FINE: Scheme<16, 32, 128> = Scheme::new();

impl<const N: usize, const M: usize, const P: usize> Scheme<N, M, P> {
    const fn new() -> Self {
        let mut scheme = Self {
            nodes: [0.0; N],
            root_time: [[0.0; N]; M],
            weight: [[0.0; N]; M],
            at_expiry: [[0.0; N]; M],
            shares: [[[0.0; N]; M]; N],
            premium_root_time: [0.0; P],
            premium_weight: [0.0; P],
            premium_shares: [[0.0; P]; N],
        };
        let mut node = 0;
        while node < N {
            scheme.nodes[node] = (1.0 - cos(PI * (node + 1) as f64 / N as f64)) / 2.0;
            node += 1;
        }
        scheme.root_time[M - 1] = scheme.nodes;
        scheme.at_expiry[M - 1] = [1.0; N];
        let mut point = 0;
        while point < M - 1 {
            scheme.place_boundary_point(point);
            point += 1;
        }
        point = 0;
        while point < P {
            scheme.place_premium_point(point);
            point += 1;
        }
        scheme
    }

    const fn place_boundary_point(&mut self, point: usize) {
        let (place, weight) = gauss_legendre(point, M - 1);
        let (sine, cosine) = quarter_turn(place);
        let mut node = 0;
        while node < N {
            let root = self.nodes[node];
            self.root_time[point][node] = root * sine;
            self.weight[point][node] = weight * PI * sine * cosine * root * root;
            let (shares, mut other) = (self.shares_at(root * cosine), 0);
            while other < N {
                self.shares[other][point][node] = shares[other];
                other += 1;
            }
            node += 1;
        }
    }

    /// Squaring crowds the points towards now, where a spot near the boundary makes a sharp edge.
    const fn place_premium_point(&mut self, point: usize) {
        let (place, weight) = gauss_legendre(point, P);
        let (sine, cosine) = quarter_turn(place * place);
        self.premium_root_time[point] = sine;
        self.premium_weight[point] = weight * 2.0 * place * PI * sine * cosine;
        let (shares, mut node) = (self.shares_at(cosine), 0);
        while node < N {
            self.premium_shares[node][point] = shares[node];
            node += 1;
        }
    }

    /// Lagrange's polynomials through the nodes and a zero at expiry, in barycentric form.
    const fn shares_at(&self, root_time_left: f64) -> [f64; N] {
        let (mut shares, mut total, mut node) = ([0.0; N], -0.5 / root_time_left, 0);
        while node < N {
            let size = if node == N - 1 { 0.5 } else { 1.0 };
            shares[node] =
                if node % 2 == 0 { size } else { -size } / (root_time_left - self.nodes[node]);
            total += shares[node];
            node += 1;
        }
        while node > 0 {
            node -= 1;
            shares[node] /= total;
        }
        shares
    }
}

/// The place and weight of one of `count` Gauss-Legendre points from 0 to 1.
const fn gauss_legendre(index: usize, count: usize) -> (f64, f64) {
    let order = count as f64;
    let mut x = cos(PI * (index as f64 + 0.75) / (order + 0.5));
    let (mut slope, mut newton_steps) = (0.0, 0);
    while newton_steps < 4 {
        let (mut lower, mut value, mut degree) = (1.0, x, 1.0);
        while degree < order {
            (lower, value) =
                (value, ((2.0 * degree + 1.0) * x * value - degree * lower) / (degree + 1.0));
            degree += 1.0;
        }
        slope = order * (lower - x * value) / (1.0 - x * x);
        x -= value / slope;
        newton_steps += 1;
    }
    ((1.0 - x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
}

/// The sine and cosine of a fraction of a right angle.
const fn quarter_turn(fraction: f64) -> (f64, f64) {
    (cos((1.0 - fraction) * FRAC_PI_2), cos(fraction * FRAC_PI_2))
}

/// Taylor's series, for angles up to π.
const fn cos(angle: f64) -> f64 {
    let (mut sum, mut power) = (1.0, 32.0);
    while power > 0.0 {
        sum = 1.0 - sum * angle * angle / (power * (power - 1.0));
        power -= 2.0;
    }
    sum
}
