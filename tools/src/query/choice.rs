//! The flags that choose a query and its settings.

use super::Query;
use crate::duration::Duration;
use crate::settings::Trades;
use crate::toml_file;
use anyhow::{Result, anyhow};
use std::path::Path;

/// The queries that need no file, by name.
pub const BUILT_IN: [(&str, &str); 8] = [
    ("bars", include_str!("builtin/bars.toml")),
    ("vwap", include_str!("builtin/vwap.toml")),
    ("price-jump", include_str!("builtin/price-jump.toml")),
    ("trend", include_str!("builtin/trend.toml")),
    ("volatility", include_str!("builtin/volatility.toml")),
    ("moving-volatility", include_str!("builtin/moving-volatility.toml")),
    ("seasonal", include_str!("builtin/seasonal.toml")),
    ("arima", include_str!("builtin/arima.toml")),
];

#[derive(clap::Args, Clone, Default)]
pub struct Choice {
    /// A built-in query, or a file [default: list the built-in ones]
    #[arg(value_name = "NAME|F.toml")]
    pub query: Option<String>,
    /// Give one of the query's settings a value
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// When the last node before each output gives a row [default: the query's own, or data]
    #[arg(long, value_enum)]
    pub schedule: Option<When>,
    /// The period of --schedule time and hybrid, in the ticks' time [default: the query's own, or 1s]
    #[arg(long, value_name = "DURATION")]
    pub period: Option<Duration>,
    /// Which trades count [default: as each source says, or regular]
    #[arg(long, value_enum)]
    pub trades: Option<Trades>,
    /// Room for this many rows, of all of a worker's symbols together, in each window over ticks' time [default: the node's own]
    #[arg(long, value_name = "ROWS", value_parser = crate::machine::count(1..=super::nodes::CAPACITY_MOST))]
    pub capacity: Option<usize>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// For each row of its input
    Data,
    /// Once a period
    Time,
    /// Once a period, if it has had input
    Hybrid,
    /// Once, when the input ends
    End,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, such as interval=5m")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

impl Choice {
    fn name(&self) -> &str {
        self.query.as_deref().unwrap_or_default()
    }

    /// Its file, unless it is built in.
    pub fn file(&self) -> Option<&Path> {
        BUILT_IN.iter().all(|(name, _)| *name != self.name()).then(|| Path::new(self.name()))
    }

    pub fn text(&self) -> Result<String> {
        toml_file::read_or_built_in(Path::new(self.name()), &BUILT_IN, "built-in queries")
    }

    pub fn load(&self) -> Result<Query> {
        let stem = Path::new(self.name()).file_stem().unwrap_or_default().to_string_lossy();
        super::compile::compile(&stem, &self.text()?, self)
            .map_err(|mistake| anyhow!("{}, {mistake}", self.name()))
    }
}
