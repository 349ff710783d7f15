//! The settings that decide a run's results. A results file records them, as JSON.

mod pricing;
mod simd;
mod terms;
mod volatility;

pub use pricing::{Kernels, Pricing};
pub use simd::Simd;
pub use terms::{Tables, Terms, TermsOptions};
pub use volatility::{Vol, Volatility};

use crate::duration::Duration;
use anyhow::Context;
use serde::{Deserialize, Serialize};
use tickgate_core::pipeline::Rules;
use tickgate_linux::tg::Reader;

/// What a results file says of the run that wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunNotes {
    pub settings: Settings,
    /// False when the layout had no pricers.
    pub priced: bool,
    /// Requests a second, if the run was paced.
    pub pace: Option<f64>,
    /// The stages of each core, for people to read.
    pub layout: String,
}

impl RunNotes {
    pub fn of(results: &Reader) -> anyhow::Result<Self> {
        serde_json::from_str(results.notes())
            .with_context(|| format!("{} does not record a run's settings", results.name()))
    }
}

#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    #[command(flatten)]
    pub matching: Matching,
    #[command(flatten)]
    pub volatility: Volatility,
    #[command(flatten)]
    pub pricing: Pricing,
}

#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Matching")]
pub struct Matching {
    /// Which trades set the spot and feed the volatility
    #[arg(long, value_enum, default_value_t = Trades::Regular)]
    pub trades: Trades,
    /// Mark a result `stale` when its spot is older than this
    #[arg(long, value_name = "DURATION")]
    pub max_age: Option<Duration>,
}

impl From<&Matching> for Rules {
    fn from(matching: &Matching) -> Self {
        let max_age_ns = matching.max_age.map(|age| age.ns);
        Self { all_trades: matching.trades == Trades::All, max_age_ns }
    }
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trades {
    /// Those that set the last price
    Regular,
    /// Odd lots, late reports and trades outside hours too
    All,
}
