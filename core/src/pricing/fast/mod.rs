//! The tuned pricers. Vectors run across problems, each of which keeps to its own lane.
//!
//! A batch is laid out in [`Columns`] and priced in short passes over them. The processor can
//! overlap the turns of a short loop, and one long formula would take far longer to compile.

mod binomial;
mod coefficients;
mod columns;
mod crr;
mod european;
pub mod lanes;
mod math;

use pulp::{Simd, WithSimd};

use self::columns::{Columns, ROWS};
pub use self::crr::Tree;
use super::{Problem, SimdLevel, Valuation};
use crate::record::Status;

/// The scratch memory that a [`Batch`] needs, in `f64`s.
pub const SCRATCH_LEN: usize = Columns::SCRATCH_LEN;

/// Problems to value, as a job for any set of vector instructions.
pub struct Batch<'a> {
    /// The tree to price on, or none for Black-Scholes.
    pub tree: Option<&'a Tree>,
    pub greeks: bool,
    pub problems: &'a [Problem<'a>],
    pub valuations: &'a mut [Valuation],
    pub scratch: &'a mut [f64],
}

impl Batch<'_> {
    /// Values the plain European problems, and tells if that was all. The rest are `Unpriced`.
    #[inline(never)]
    pub fn run(self, simd: SimdLevel) -> bool {
        simd.run(self)
    }
}

/// Values one screened, plain European problem, on `tree` or else by Black-Scholes.
pub fn value(
    simd: SimdLevel,
    tree: Option<&Tree>,
    greeks: bool,
    problem: &Problem<'_>,
    scratch: &mut [f64],
) -> Valuation {
    let mut valuations = [Valuation::refused(Status::Invalid)];
    let problems = core::slice::from_ref(problem);
    let is_done = Batch { tree, greeks, problems, valuations: &mut valuations, scratch }.run(simd);
    if is_done { valuations[0] } else { Valuation::refused(Status::Invalid) }
}

/// The Black-Scholes volatility of a screened problem, taken as plain European, at `price`.
pub fn implied_vol(
    _simd: SimdLevel,
    problem: &Problem<'_>,
    price: f64,
    scratch: &mut [f64],
) -> Result<f64, Status> {
    let method = super::Method { model: super::Model::BlackScholes, ..super::Method::DEFAULT };
    let problem = Problem { style: crate::record::Style::European, dividends: &[], ..*problem };
    super::second_opinion::implied_vol(&method, &problem, price, scratch)
}

impl WithSimd for Batch<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let (mut is_done, _) = (true, self.greeks);
        let columns = Columns::in_scratch(self.scratch);
        let chunks = self.problems.chunks(ROWS).zip(self.valuations.chunks_mut(ROWS));
        for (problems, valuations) in chunks {
            for (row, problem) in problems.iter().enumerate() {
                columns.set(row, problem);
            }
            european::price(simd, self.tree, columns, problems.len());
            for (valuation, &price) in valuations.iter_mut().zip(&columns.price) {
                *valuation = if price.is_nan() {
                    core::hint::cold_path();
                    is_done = false;
                    Valuation::refused(Status::Unpriced)
                } else {
                    Valuation::of(price)
                };
            }
        }
        is_done
    }
}
