//! Flags that choose how options are valued, for `run` and `price` alike.

use serde::{Deserialize, Serialize};
use tickgate_core::pricing::{self, Method};

#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Pricing")]
pub struct Pricing {
    /// The pricing model
    #[arg(long, value_enum, default_value_t = Model::Crr)]
    pub model: Model,
    /// The levels of the `crr` tree
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub steps: u32,
    /// The paths of `monte-carlo`
    #[arg(long, default_value_t = Method::DEFAULT.paths)]
    #[arg(value_parser = clap::value_parser!(u32).range(i64::from(pricing::MIN_PATHS)..=1_000_000_000))]
    pub paths: u32,
    /// Picks the random numbers of `monte-carlo`, together with each request's position
    #[arg(long, default_value_t = Method::DEFAULT.seed)]
    pub seed: u64,
    /// Add delta, gamma, vega, theta and rho
    #[arg(long)]
    pub greeks: bool,
    /// Which code does the work
    #[arg(long, value_enum, default_value_t = Kernels::Fast)]
    pub kernels: Kernels,
}

impl Pricing {
    pub fn method(&self) -> Method {
        let model = match self.model {
            Model::Crr => pricing::Model::Crr,
            Model::BlackScholes => pricing::Model::BlackScholes,
            Model::MonteCarlo => pricing::Model::MonteCarlo,
        };
        let kernels = match self.kernels {
            Kernels::Fast => pricing::Kernels::Fast,
            Kernels::Reference => pricing::Kernels::Reference,
        };
        let Self { steps, greeks, paths, seed, .. } = *self;
        Method { model, steps, kernels, greeks, paths, seed }
    }
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    /// The Cox-Ross-Rubinstein binomial tree
    Crr,
    /// The continuous-time price
    BlackScholes,
    /// Simulation with a standard error, for European options
    MonteCarlo,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kernels {
    /// The tuned code
    Fast,
    /// The thesis's plain loops: every window on each trade, every node of each tree
    Reference,
}
