//! The tuned pricers. Vectors run across problems, each of which keeps to its own lane.
//!
//! A batch is laid out in [`Columns`] and priced in short passes over them. The processor can
//! overlap the turns of a short loop, and one long formula would take far longer to compile.

mod binomial;
mod coefficients;
mod columns;
mod crr;
mod european;
mod lanes;
mod math;

use pulp::{Simd, WithSimd};

use self::columns::{Columns, ROWS};
pub use self::crr::Tree;
use super::{Problem, Valuation};
use crate::record::Status;

/// The scratch memory that a [`Batch`] needs, in `f64`s.
pub const SCRATCH_LEN: usize = Columns::SCRATCH_LEN;

/// Problems to value, as a job for any set of vector instructions.
pub struct Batch<'a> {
    /// The tree to price on, or none for Black-Scholes.
    pub tree: Option<&'a Tree>,
    pub problems: &'a [Problem<'a>],
    pub valuations: &'a mut [Valuation],
    pub scratch: &'a mut [f64],
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let columns = Columns::in_scratch(self.scratch);
        let chunks = self.problems.chunks(ROWS).zip(self.valuations.chunks_mut(ROWS));
        for (problems, valuations) in chunks {
            for (row, problem) in problems.iter().enumerate() {
                columns.set(row, problem);
            }
            european::price(simd, self.tree, columns, problems.len());
            for ((problem, valuation), &price) in
                problems.iter().zip(valuations).zip(&columns.price)
            {
                *valuation = if price.is_nan() {
                    core::hint::cold_path();
                    Valuation::refused(problem.refusal().unwrap_or(Status::Invalid))
                } else {
                    Valuation::of(price)
                };
            }
        }
    }
}
