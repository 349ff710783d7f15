//! The settings that choose how options are valued.

/// The most levels that a tree may have.
pub const MAX_STEPS: u32 = 100_000;

/// How the underlying is taken to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Model {
    /// The Cox-Ross-Rubinstein binomial tree.
    Crr,
    /// The continuous-time price.
    BlackScholes,
}

/// Which code does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Kernels {
    /// The tuned code.
    Fast,
    /// Plain loops that share no arithmetic with the tuned code.
    Reference,
}

/// Everything besides the problem that an answer depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Method {
    /// The model.
    pub model: Model,
    /// The levels of a tree, from 1 to [`MAX_STEPS`].
    pub steps: u32,
    /// Which code does the work.
    pub kernels: Kernels,
}

impl Method {
    /// The fast tree of 2,048 steps.
    pub const DEFAULT: Self = Self { model: Model::Crr, steps: 2048, kernels: Kernels::Fast };
}

impl Default for Method {
    fn default() -> Self {
        Self::DEFAULT
    }
}
