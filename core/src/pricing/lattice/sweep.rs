//! The tree's inner loop: a fixed window of prices, stepped back two levels at a time.
//!
//! Each lane holds a run of neighbouring nodes, one in each row. A node's neighbour is then in the
//! same lane of the next row, so loads are aligned, and only the first and last rows shift lanes.
//! The width changes where a node is kept, and never what is done to it.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

/// The most lanes in a vector. A window's length is a multiple of it.
pub const MAX_LANES: usize = 8;

/// The number of lanes at a level of vector instructions.
pub struct CountLanes;

impl WithSimd for CountLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F64_LANES
    }
}

/// A window's nodes in rows. Odd node `i` lies between even nodes `i` and `i + 1`.
///
/// Odd levels are kept divided by `down`, which leaves them one operation a node.
pub struct Sweep<'a> {
    /// The values on an even level.
    pub values: &'a mut [f64],
    pub even_payoffs: &'a [f64],
    pub odd_payoffs: &'a [f64],
    /// The value of the odd node under the window.
    pub below: f64,
    /// The value of the even node over it.
    pub above: f64,
    /// The discounted probabilities of the two moves.
    pub down: f64,
    pub up: f64,
    /// How many levels to go back: an even number.
    pub depth: u32,
    /// A bit for each level that allows exercise, the latest level lowest.
    pub exercise: u128,
}

impl WithSimd for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        const LANES: [f64; MAX_LANES] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
        let lanes = bytemuck::pod_read_unaligned(cast_slice(&LANES[..S::F64_LANES]));
        let mut rows = Rows {
            simd,
            values: cast_slice_mut(self.values),
            even_payoffs: cast_slice(self.even_payoffs),
            odd_payoffs: cast_slice(self.odd_payoffs),
            is_first_lane: simd.equal_f64s(lanes, simd.splat_f64s(0.0)),
            below: simd.splat_f64s(self.below),
            above: simd.splat_f64s(self.above),
            odds: simd.splat_f64s(self.up / self.down),
            down_down: simd.splat_f64s(self.down * self.down),
            down_up: simd.splat_f64s(self.down * self.up),
        };
        let mut exercise = self.exercise;
        for _ in 0..self.depth / 2 {
            match exercise & 0b11 {
                0b00 => rows.step_twice::<false, false>(),
                0b01 => rows.step_twice::<true, false>(),
                0b10 => rows.step_twice::<false, true>(),
                _ => rows.step_twice::<true, true>(),
            }
            exercise >>= 2;
        }
    }
}

struct Rows<'a, S: Simd> {
    simd: S,
    values: &'a mut [S::f64s],
    even_payoffs: &'a [S::f64s],
    odd_payoffs: &'a [S::f64s],
    is_first_lane: S::m64s,
    below: S::f64s,
    above: S::f64s,
    odds: S::f64s,
    down_down: S::f64s,
    down_up: S::f64s,
}

impl<S: Simd> Rows<'_, S> {
    /// Goes back two levels, with exercise on the odd one, the even one, both or neither.
    #[inline(always)]
    fn step_twice<const ODD: bool, const EVEN: bool>(&mut self) {
        let (simd, last) = (self.simd, self.values.len() - 1);
        let (even_payoffs, odd_payoffs) = (&self.even_payoffs[..=last], &self.odd_payoffs[..=last]);
        let mut lower = self.values[0];
        let over_last =
            simd.rotate_left_f64s(simd.select_f64s(self.is_first_lane, self.above, lower), 1);
        let last_odd = self.odd::<ODD>(self.values[last], over_last, odd_payoffs[last]);
        let mut under =
            simd.select_f64s(self.is_first_lane, self.below, simd.rotate_right_f64s(last_odd, 1));
        for row in 0..last {
            let upper = self.values[row + 1];
            let over = self.odd::<ODD>(lower, upper, odd_payoffs[row]);
            self.values[row] = self.even::<EVEN>(under, over, even_payoffs[row]);
            (lower, under) = (upper, over);
        }
        self.values[last] = self.even::<EVEN>(under, last_odd, even_payoffs[last]);
    }

    // Values and payoffs are positive, and on those every target's maximum agrees.
    #[inline(always)]
    fn odd<const MAY: bool>(&self, lower: S::f64s, upper: S::f64s, payoff: S::f64s) -> S::f64s {
        let held = self.simd.mul_add_f64s(upper, self.odds, lower);
        if MAY { self.simd.max_f64s(held, payoff) } else { held }
    }

    #[inline(always)]
    fn even<const MAY: bool>(&self, lower: S::f64s, upper: S::f64s, payoff: S::f64s) -> S::f64s {
        let simd = self.simd;
        let held = simd.mul_add_f64s(lower, self.down_down, simd.mul_f64s(upper, self.down_up));
        if MAY { simd.max_f64s(held, payoff) } else { held }
    }
}
