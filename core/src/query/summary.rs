//! What an aggregate keeps of a stretch of rows, and how two stretches merge.

use super::Register;
use super::batch::Batch;
use crate::record::ABSENT;
use crate::window::Merge;

/// A way to sum up rows in `N` words.
pub(super) trait Summing<const N: usize>: Merge<Summary = [f64; N]> + Copy {
    fn one(&self, batch: &Batch, row: usize) -> [f64; N];
    fn give(&self, summary: &[f64; N], batch: &mut Batch, row: usize);
}

#[derive(Clone, Copy)]
pub(super) struct Sums(pub [Register; 2], pub Register);

impl Merge for Sums {
    type Summary = [f64; 2];
    const EMPTY: [f64; 2] = [0.0; 2];

    #[inline]
    fn merge(&self, older: &[f64; 2], newer: &[f64; 2]) -> [f64; 2] {
        [older[0] + newer[0], older[1] + newer[1]]
    }
}

impl Summing<2> for Sums {
    #[inline]
    fn one(&self, batch: &Batch, row: usize) -> [f64; 2] {
        self.0.map(|of| batch.registers[of][row]).map(|it| if it.is_nan() { 0.0 } else { it })
    }

    #[inline]
    fn give(&self, sums: &[f64; 2], batch: &mut Batch, row: usize) {
        batch.registers.put(self.1, row, *sums);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Range(pub Register, pub Register);

impl Merge for Range {
    type Summary = [f64; 4];
    const EMPTY: [f64; 4] = [ABSENT; 4];

    #[inline]
    fn merge(&self, older: &[f64; 4], newer: &[f64; 4]) -> [f64; 4] {
        let ([first, high, low, _], [_, new_high, new_low, last]) = (*older, *newer);
        if first.is_nan() || last.is_nan() {
            return if first.is_nan() { *newer } else { *older };
        }
        [
            first,
            if new_high > high { new_high } else { high },
            if new_low < low { new_low } else { low },
            last,
        ]
    }
}

impl Summing<4> for Range {
    #[inline]
    fn one(&self, batch: &Batch, row: usize) -> [f64; 4] {
        [batch.registers[self.0][row]; 4]
    }

    #[inline]
    fn give(&self, range: &[f64; 4], batch: &mut Batch, row: usize) {
        batch.registers.put(self.1, row, *range);
    }
}

/// The count, the means of time and of value, and the sums of products of their deviations.
#[derive(Clone, Copy)]
pub(super) struct Moments(pub Register, pub Register);

impl Merge for Moments {
    type Summary = [f64; 6];
    const EMPTY: [f64; 6] = [0.0; 6];

    /// Chan's formula, in which an empty side changes nothing.
    #[inline]
    fn merge(&self, older: &[f64; 6], newer: &[f64; 6]) -> [f64; 6] {
        let ([count, t, x, tt, tx, xx], [more, new_t, new_x, new_tt, new_tx, new_xx]) =
            (*older, *newer);
        let share = if more > 0.0 { more / (count + more) } else { 0.0 };
        let (gap_t, gap_x, weight) = (new_t - t, new_x - x, count * share);
        [
            count + more,
            t + gap_t * share,
            x + gap_x * share,
            tt + new_tt + weight * gap_t * gap_t,
            tx + new_tx + weight * gap_t * gap_x,
            xx + new_xx + weight * gap_x * gap_x,
        ]
    }
}

impl Summing<6> for Moments {
    #[inline]
    fn one(&self, batch: &Batch, row: usize) -> [f64; 6] {
        let value = batch.registers[self.0][row];
        if value.is_nan() { Self::EMPTY } else { [1.0, batch.seconds[row], value, 0.0, 0.0, 0.0] }
    }

    fn give(&self, &[count, t, x, tt, tx, xx]: &[f64; 6], batch: &mut Batch, row: usize) {
        let variance = if count > 1.0 { xx / (count - 1.0) } else { ABSENT };
        batch.registers.put(
            self.1,
            row,
            [variance, tx / tt, x + tx / tt * (batch.seconds[row] - t)],
        );
    }
}
