//! The thesis's twelve configurations, each as a set of ordinary flags.

/// The first four price at a fixed volatility.
const FIXED: &str = "--vol 0.1 --window-workers 1";
const WINDOWED: &str = "--vol price-stddev --window 1h --advance 50ms";

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[value(rename_all = "UPPER")]
pub enum Preset {
    /// One pricer behind a queue
    E1F,
    /// Pricers that take a batch at a time
    E2F,
    /// Pricers that compete for a queue
    E3F,
    /// Pricers that read a gate
    E4F,
    /// One window worker before a queue, and no pricing
    E5P,
    /// One window worker, and pricers
    E5F,
    /// Window workers, and no pricing
    E6P,
    /// Window workers, and pricers
    E6F,
    /// Window workers that also price
    E6C,
    /// E6P on a stream of requests
    E7P,
    /// E6F on a stream of requests
    E7F,
    /// E6C on a stream of requests
    E7C,
}

impl Preset {
    /// Its flags. `asks` says whether the command line names requests or contracts.
    pub fn flags(self, asks: bool) -> impl Iterator<Item = &'static str> {
        let layout = match self {
            Self::E1F => "--pricers 1 --dispatch queue",
            Self::E2F => "--pricers 2 --dispatch batch",
            Self::E3F => "--pricers 2 --dispatch queue --heartbeat never",
            Self::E4F => "--pricers 2 --heartbeat 1",
            Self::E5P => "--window-workers 1 --pricers 0 --dispatch queue",
            Self::E5F => "--window-workers 1 --pricers 2 --heartbeat 1",
            Self::E6P | Self::E7P => "--window-workers 2 --pricers 0 --heartbeat 1",
            Self::E6F | Self::E7F => "--window-workers 2 --pricers 2 --heartbeat 1",
            Self::E6C | Self::E7C => "--window-workers 2 --fused --heartbeat 1",
        };
        let volatility = if self <= Self::E4F { FIXED } else { WINDOWED };
        let book = if self < Self::E7P && !asks { "--thesis-call" } else { "" };
        [volatility, layout, book].into_iter().flat_map(str::split_whitespace)
    }
}
