//! The columns of a batch, for a caller that fills and reads them where its own records lie.

use super::batch::{Plan, Work};
use super::columns::{Columns, ROWS};
use crate::pricing::{Greeks, Problem, SimdLevel, Valuation};
use crate::record::{Right, Status};

/// Up to 64 plain European options. They get the bits that a pricer gives their problems.
pub struct Sheet<'a> {
    plan: Plan<'a>,
    simd: SimdLevel,
    columns: &'a mut Columns,
}

impl<'a> Sheet<'a> {
    /// The most at a time.
    pub const ROWS: usize = ROWS;

    /// None for a simulation, which needs more of a problem than a row holds.
    #[inline]
    pub(in crate::pricing) fn new(
        plan: Plan<'a>,
        simd: SimdLevel,
        scratch: &'a mut [f64],
    ) -> Option<Self> {
        plan.simulation.is_none().then(|| Self {
            plan,
            simd,
            columns: Columns::in_scratch(scratch),
        })
    }

    /// Takes `problem` as European, without its dividends or market price.
    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, problem: &Problem<'_>) {
        let (columns, row) = (&mut *self.columns, row % ROWS);
        columns.is_call[row] = [0.0, 1.0][usize::from(problem.right == Right::Call)];
        columns.spot[row] = problem.spot;
        columns.strike[row] = problem.strike;
        columns.years[row] = problem.years;
        columns.rate[row] = problem.rate;
        columns.dividend_yield[row] = problem.dividend_yield;
        columns.vol[row] = problem.vol.unwrap_or(f64::NAN);
    }

    /// Leaves a row without a value.
    #[inline(always)]
    pub(crate) fn skip(&mut self, row: usize) {
        self.columns.vol[row % ROWS] = f64::NAN;
    }

    /// Values the first `len` rows.
    #[inline]
    pub(crate) fn work(&mut self, len: usize) {
        let work =
            Work { plan: self.plan, len, problems: &[], columns: self.columns, implies: false };
        self.simd.for_problems(len).run(work);
    }

    /// The columns that [`Self::value_columns`] gives. The Greeks are there only if the method has them.
    pub const ANSWERS: [&'static str; 7] =
        ["price", "delta", "gamma", "vega", "theta", "rho", "implied_vol"];

    /// Values whole columns of spot, strike, years, rate, yield, volatility and market price, of
    /// which the last three are NaN where absent. A row's status is `Ok`, unless its price is NaN:
    /// it is then for [`Pricer::price`](crate::pricing::Pricer::price) to answer.
    pub fn value_columns(
        &mut self,
        is_call: impl Iterator<Item = bool>,
        numbers: [&[f64]; 7],
    ) -> [&[f64]; 7] {
        let [spot, strike, years, rate, dividend_yield, vol, market_price] = numbers;
        let (columns, len) = (&mut *self.columns, spot.len());
        columns.is_call.iter_mut().zip(is_call).for_each(|(it, is_call)| *it = is_call.into());
        columns.spot[..len].copy_from_slice(spot);
        columns.strike[..len].copy_from_slice(strike);
        columns.years[..len].copy_from_slice(years);
        columns.rate[..len].copy_from_slice(rate);
        columns.vol[..len].copy_from_slice(vol);
        for (it, given) in columns.dividend_yield.iter_mut().zip(dividend_yield) {
            *it = if given.is_nan() { 0.0 } else { *given };
        }
        let is_quoted = market_price.iter().fold(false, |any, it| any | !it.is_nan());
        let implies = is_quoted && self.plan.tree.is_none();
        if implies {
            columns.market_price[..len].copy_from_slice(market_price);
            for ((lacks_vol, vol), price) in
                columns.lacks_vol.iter_mut().zip(&mut columns.vol).zip(market_price)
            {
                let lacks = vol.is_nan() & !price.is_nan();
                (*lacks_vol, *vol) = if lacks { (1.0, 0.0) } else { (0.0, *vol) };
            }
        } else {
            columns.implied_vol = [f64::NAN; ROWS];
        }
        let work = Work { plan: self.plan, len, problems: &[], columns, implies };
        self.simd.for_problems(len).run(work);

        let Columns { price, greeks: [delta, gamma, vega, theta, rho], implied_vol, .. } =
            self.columns;
        if is_quoted {
            for ((price, vol), quoted) in price.iter_mut().zip(&mut *implied_vol).zip(market_price)
            {
                let is_found = (vol.abs() < f64::INFINITY) & (quoted.abs() < f64::INFINITY);
                *price = if is_found | quoted.is_nan() { *price } else { f64::NAN };
                *vol = if is_found { *vol } else { f64::NAN };
            }
        }
        [price, delta, gamma, vega, theta, rho, implied_vol].map(|column| &column[..len])
    }

    /// None if the row was skipped, has an unusable input, or overflows.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<Valuation> {
        let (columns, row) = (&*self.columns, row % ROWS);
        let [delta, gamma, vega, theta, rho] = &columns.greeks;
        let greeks = if self.plan.greeks {
            let (delta, gamma, vega) = (delta[row], gamma[row], vega[row]);
            Greeks { delta, gamma, vega, theta: theta[row], rho: rho[row] }
        } else {
            Valuation::refused(Status::Ok).greeks
        };
        let price = columns.price[row];
        (!price.is_nan()).then_some(Valuation { greeks, ..Valuation::of(price) })
    }

    #[inline]
    pub(in crate::pricing) fn columns(&self) -> &Columns {
        self.columns
    }
}
