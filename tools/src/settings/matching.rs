//! Flags that say which trades count, and which of them reprice a book.

use crate::duration::Duration;
use serde::{Deserialize, Serialize};
use std::str::FromStr;
use tickgate_core::pipeline::{self, Rules};
use tickgate_core::record::Kind;
use tickgate_core::tg::SymbolEntry;

#[derive(clap::Args, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Matching")]
pub struct Matching {
    /// What sets the spot, feeds the volatility and reprices a book
    #[arg(long, value_enum, default_value_t = Spot::Trade)]
    pub spot: Spot,
    /// Which trades count
    #[arg(long, value_enum, default_value_t = Trades::Regular)]
    pub trades: Trades,
    /// Mark a result `stale` when its spot is older than this
    #[arg(long, value_name = "DURATION")]
    pub max_age: Option<Duration>,
    /// Hold back a print that moves the price by more than this, such as 0.02 or 2%, until the next trade confirms it
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub max_jump: Option<f64>,
    /// Which trades reprice --contracts: each `trade`, each `change` of price, or the first in each period such as 1s
    #[arg(long, value_name = "WHEN", default_value = "trade")]
    pub reprice: Reprice,
}

impl Matching {
    pub fn rules(&self, reprice_from_ns: i64) -> Rules {
        Rules {
            spot: match (self.spot, self.trades) {
                (Spot::Trade, Trades::Regular) => pipeline::Spot::RegularTrade,
                (Spot::Trade, Trades::All) => pipeline::Spot::AnyTrade,
                (Spot::Mid, _) => pipeline::Spot::Mid,
            },
            max_age_ns: self.max_age.map(|age| age.ns),
            max_jump: self.max_jump,
            reprice: match self.reprice {
                Reprice::Trade => pipeline::Reprice::Trade,
                Reprice::Change => pipeline::Reprice::Change,
                Reprice::Every(period) => pipeline::Reprice::EveryNs(period.ns),
            },
            reprice_from_ns,
        }
    }
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spot {
    /// The last trade
    Trade,
    /// The middle of the last quote that has both sides and is not crossed
    Mid,
}

impl Spot {
    /// The kind of record that sets it.
    pub fn kind(self) -> Kind {
        if self == Self::Mid { Kind::QUOTE } else { Kind::TRADE }
    }

    /// How many of a symbol's records are of this kind.
    pub fn records(self, entry: &SymbolEntry) -> u64 {
        if self == Self::Mid { entry.quotes } else { entry.records.saturating_sub(entry.quotes) }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reprice {
    Trade,
    Change,
    Every(Duration),
}

impl FromStr for Reprice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "trade" => Ok(Self::Trade),
            "change" => Ok(Self::Change),
            _ => text
                .parse()
                .map(Self::Every)
                .map_err(|_| "use trade, change, or a duration such as 1s"),
        }
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, unit) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.parse().ok().map(|number: f64| number / unit);
    share
        .filter(|share| *share > 0.0 && *share < 1.0)
        .ok_or("give a share between 0 and 1, such as 0.02 or 2%")
}
