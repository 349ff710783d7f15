//! The built-in pricer.

use super::{MAX_STEPS, Method, Pricer, Problem, SimdLevel, Valuation, reference};

/// Values options by a [`Method`], in memory that the caller lends.
#[derive(Debug)]
pub struct StandardPricer<'m> {
    method: Method,
    simd: SimdLevel,
    scratch: &'m mut [f64],
}

impl<'m> StandardPricer<'m> {
    /// How many `f64`s of scratch memory `method` needs. It never falls as `steps` grows.
    pub const fn scratch_len(method: &Method) -> usize {
        method.steps as usize + 1
    }

    /// Makes a pricer, in constant time. What `scratch` holds does not matter.
    ///
    /// # Panics
    ///
    /// If `steps` is not from 1 to [`MAX_STEPS`], or `scratch` is shorter than [`Self::scratch_len`].
    pub fn new(method: Method, simd: SimdLevel, scratch: &'m mut [f64]) -> Self {
        assert!((1..=MAX_STEPS).contains(&method.steps), "steps must be from 1 to MAX_STEPS");
        assert!(scratch.len() >= Self::scratch_len(&method), "scratch is shorter than scratch_len");
        Self { method, simd, scratch }
    }
}

impl Pricer for StandardPricer<'_> {
    fn price(&mut self, problems: &[Problem<'_>], valuations: &mut [Valuation]) {
        for (problem, valuation) in problems.iter().zip(valuations) {
            *valuation = reference::value(&self.method, problem, self.scratch);
        }
    }
}
