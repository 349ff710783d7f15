//! Short loops over arrays, which the boundary and the premium share.
//!
//! No sum runs along a vector, so no answer depends on the vectors' width.

use pulp::Simd;

use crate::pricing::fast::lanes::Lanes;

/// The logarithm of the normal density at zero.
pub const LOG_PEAK: f64 = -0.918_938_533_204_672_8;

/// Cuts `COUNT` arrays from `scratch`, starting on a cache line.
#[inline(always)]
pub fn carve<T: bytemuck::Pod, const COUNT: usize>(scratch: &mut [f64]) -> &mut [T; COUNT] {
    let skip = scratch.as_ptr().addr().wrapping_neg() % 64;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(scratch);
    bytemuck::from_bytes_mut(&mut bytes[skip..skip + size_of::<[T; COUNT]>()])
}

/// Replaces each value by its exponential.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, values: &mut [f64]) {
    for chunk in values.chunks_exact_mut(Lanes::<S>::WIDTH) {
        Lanes::load(simd, chunk).exp().store(chunk);
    }
}

/// Replaces each value by the normal distribution function there.
#[inline(always)]
pub fn normal_cdf<S: Simd>(simd: S, values: &mut [f64]) {
    for chunk in values.chunks_exact_mut(Lanes::<S>::WIDTH) {
        Lanes::load(simd, chunk).normal_cdf().store(chunk);
    }
}

/// Interpolates `left × right` from the nodes to `points`. `shares` has a row for each node.
#[inline(always)]
pub fn interpolate<S: Simd, const N: usize>(
    simd: S,
    shares: &[f64],
    (left, right): (&[f64; N], &[f64; N]),
    points: &mut [f64],
) {
    let (len, width) = (points.len(), Lanes::<S>::WIDTH);
    for (index, chunk) in points.chunks_exact_mut(width).enumerate() {
        let mut sum = Lanes::load(simd, &shares[index * width..]) * (left[0] * right[0]);
        for node in 1..N {
            let share = Lanes::load(simd, &shares[node * len + index * width..]);
            sum = share.mul_add(left[node] * right[node], sum);
        }
        sum.store(chunk);
    }
}

/// The depth at `points`. Its square is what is smooth enough to interpolate.
#[inline(always)]
pub fn interpolate_depth<S: Simd, const N: usize>(
    simd: S,
    shares: &[f64],
    depths: &[f64; N],
    points: &mut [f64],
) {
    interpolate(simd, shares, (depths, depths), points);
    for chunk in points.chunks_exact_mut(Lanes::<S>::WIDTH) {
        Lanes::load(simd, chunk).at_least(0.0).sqrt().store(chunk);
    }
}

/// Turns a change in half the squared depth into a change in the depth.
#[inline(always)]
pub fn per_depth(change: f64, depth: f64) -> f64 {
    if depth > 0.0 { change / depth } else { 0.0 }
}

/// Adds up a multiple of eight values.
#[inline(always)]
pub fn sum(values: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    for chunk in values.as_chunks::<8>().0 {
        for lane in 0..8 {
            sums[lane] += chunk[lane];
        }
    }
    sums.iter().sum()
}
