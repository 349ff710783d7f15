//! Flags that choose the volatility estimator and its window.

use crate::duration::Duration;
use serde::{Deserialize, Serialize};
use std::str::FromStr;
use tickgate_core::pipeline::Span;
use tickgate_core::volatility::Realized;

/// Evaluates `$body` with the estimator that a [`Volatility`] chooses. Each has a type of its own.
macro_rules! with_estimator {
    ($volatility:expr, |$estimator:ident| $body:expr) => {{
        use tickgate_core::volatility::{Ewma, Fixed, PriceStddev};
        use $crate::settings::Vol;
        let (sampling, half_life_ns) = ($volatility.sampling(), $volatility.half_life.ns);
        match $volatility.vol {
            Vol::Realized => {
                let $estimator = sampling;
                $body
            }
            Vol::Ewma => {
                let $estimator = Ewma { sampling, half_life_ns };
                $body
            }
            Vol::PriceStddev => {
                let $estimator = PriceStddev;
                $body
            }
            Vol::Fixed(vol) => {
                let $estimator = Fixed(vol);
                $body
            }
        }
    }};
}
pub(crate) use with_estimator;

#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Volatility")]
pub struct Volatility {
    /// `realized` (two-scale, annualized), `ewma` (the same, decayed), a number such as 0.2, or
    /// `price-stddev` (in dollars: only for reproducing the thesis). A request's own `vol` wins
    #[arg(long, value_name = "ESTIMATOR", default_value = "realized")]
    pub vol: Vol,
    /// The window's length
    #[arg(long, value_name = "DURATION", default_value = "7d")]
    pub window: Duration,
    /// How far the window moves at a time
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    pub advance: Duration,
    /// Sample a symbol's first trade in each bucket of this length
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    pub sample: Duration,
    /// Samples that a slow return spans; 1 gives plain realized volatility
    #[arg(long, value_name = "SAMPLES", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub lag: u16,
    /// Take no return across a longer pause than this
    #[arg(long, value_name = "DURATION", default_value = "1h")]
    pub max_gap: Duration,
    /// The trading time in a year (252 days of 6.5 hours)
    #[arg(long, value_name = "DURATION", default_value = "1638h")]
    pub year: Duration,
    /// The age at which `ewma` gives a return half its weight
    #[arg(long, value_name = "DURATION", default_value = "1d")]
    pub half_life: Duration,
}

impl Volatility {
    pub fn span(&self) -> Span {
        Span::new(self.window.ns, self.advance.ns)
    }

    pub fn sampling(&self) -> Realized {
        let Self { sample, lag, max_gap, year, .. } = *self;
        Realized { sample_ns: sample.ns, lag, max_gap_ns: max_gap.ns, year_ns: year.ns, _open: () }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Vol {
    Realized,
    Ewma,
    PriceStddev,
    Fixed(f64),
}

impl FromStr for Vol {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "realized" => Ok(Self::Realized),
            "ewma" => Ok(Self::Ewma),
            "price-stddev" => Ok(Self::PriceStddev),
            _ => (text.parse().ok().filter(|vol: &f64| vol.is_finite() && *vol >= 0.0))
                .map(Self::Fixed)
                .ok_or(
                    "use realized, ewma, price-stddev, or a number of zero or more, such as 0.2",
                ),
        }
    }
}
