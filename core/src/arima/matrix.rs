//! Small square matrices. One that is smaller than its array is padded with zeros.

use core::array::from_fn;

use super::series::largest;

pub type Matrix<const N: usize> = [[f64; N]; N];

pub fn identity<const N: usize>() -> Matrix<N> {
    from_fn(|i| from_fn(|j| if i == j { 1.0 } else { 0.0 }))
}

pub fn inner<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn outer<const N: usize>(a: &[f64; N], b: &[f64; N]) -> Matrix<N> {
    a.map(|a| b.map(|b| a * b))
}

pub fn apply<const N: usize>(a: &Matrix<N>, vector: &[f64; N]) -> [f64; N] {
    from_fn(|i| inner(&a[i], vector))
}

pub fn transpose<const N: usize>(a: &Matrix<N>) -> Matrix<N> {
    from_fn(|i| from_fn(|j| a[j][i]))
}

/// `a + weight·b`, of vectors.
pub fn moved<const N: usize>(a: &[f64; N], weight: f64, b: &[f64; N]) -> [f64; N] {
    from_fn(|i| a[i] + weight * b[i])
}

/// `a + weight·b`, of matrices.
pub fn add<const N: usize>(a: &Matrix<N>, weight: f64, b: &Matrix<N>) -> Matrix<N> {
    from_fn(|i| moved(&a[i], weight, &b[i]))
}

pub fn product<const N: usize>(a: &Matrix<N>, b: &Matrix<N>) -> Matrix<N> {
    from_fn(|i| (0..N).fold([0.0; N], |row, k| moved(&row, a[i][k], &b[k])))
}

/// The inverse and the determinant's magnitude, by Gauss-Jordan elimination. `None` if singular.
pub fn invert<const N: usize>(mut a: Matrix<N>) -> Option<(Matrix<N>, f64)> {
    let (mut inverse, mut determinant) = (identity(), 1.0);
    for k in 0..N {
        let largest = (k..N).max_by(|&i, &j| a[i][k].abs().total_cmp(&a[j][k].abs()))?;
        a.swap(k, largest);
        inverse.swap(k, largest);
        let pivot = a[k][k];
        if !pivot.is_normal() {
            return None;
        }
        determinant *= pivot.abs();
        a[k] = a[k].map(|x| x / pivot);
        inverse[k] = inverse[k].map(|x| x / pivot);
        for i in (0..N).filter(|&i| i != k) {
            inverse[i] = moved(&inverse[i], -a[i][k], &inverse[k]);
            a[i] = moved(&a[i], -a[i][k], &a[k]);
        }
    }
    Some((inverse, determinant))
}

/// Solves `x = a·x·aᵀ + source` by doubling the terms of its series. `None` unless `a`'s powers die
/// out, and without first growing so far (as repeated roots near one make them) that rounding rules.
pub fn lyapunov<const N: usize>(mut a: Matrix<N>, source: Matrix<N>) -> Option<Matrix<N>> {
    let mut x = source;
    for _ in 0..50 {
        match largest(a.as_flattened()) {
            ..1e-10 => return Some(x),
            1e4.. => break,
            _ => {}
        }
        x = add(&x, 1.0, &product(&product(&a, &x), &transpose(&a)));
        a = product(&a, &a);
    }
    None
}

/// The eigenvalues of a symmetric matrix of `size` rows, and its eigenvectors as rows, by Jacobi's rotations.
pub fn eigen<const N: usize>(mut a: Matrix<N>, size: usize) -> ([f64; N], Matrix<N>) {
    let mut vectors = identity();
    for _ in 0..30 {
        let mut diagonal = true;
        for (i, j) in (0..size).flat_map(|i| (0..i).map(move |j| (i, j))) {
            if a[i][j].abs() <= 1e-14 * (a[i][i].abs() + a[j][j].abs()) {
                continue;
            }
            diagonal = false;
            let cotangent = (a[j][j] - a[i][i]) / (2.0 * a[i][j]);
            let secant = |x: f64| libm::sqrt(1.0 + x * x);
            let tangent = 1.0 / (cotangent + secant(cotangent).copysign(cotangent));
            let cos = 1.0 / secant(tangent);
            let sin = tangent * cos;
            let rotate = |x: f64, y: f64| (cos * x - sin * y, sin * x + cos * y);
            for k in 0..size {
                (a[i][k], a[j][k]) = rotate(a[i][k], a[j][k]);
                (vectors[i][k], vectors[j][k]) = rotate(vectors[i][k], vectors[j][k]);
            }
            for k in 0..size {
                (a[k][i], a[k][j]) = rotate(a[k][i], a[k][j]);
            }
        }
        if diagonal {
            break;
        }
    }
    (from_fn(|i| a[i][i]), vectors)
}
