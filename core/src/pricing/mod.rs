//! Option pricing: pure functions of a [`Problem`], with the same bits on every target.

mod problem;

pub use problem::{Dividend, Greeks, Pricer, Problem, Valuation};
