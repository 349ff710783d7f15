//! The flags that choose a query and its settings.

use super::Query;
use anyhow::{Result, anyhow};
use std::path::Path;
use tickgate_config::duration::Duration;
use tickgate_config::settings::Trades;
use tickgate_config::toml_file;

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

#[derive(Clone, Default)]
pub struct Choice {
    pub query: Option<String>,
    pub set: Vec<(String, String)>,
    pub schedule: Option<When>,
    pub period: Option<Duration>,
    pub trades: Option<Trades>,
    pub capacity: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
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

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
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

    /// If a built-in query refuses a setting, the error holds a [`BadSetting`](super::BadSetting).
    pub fn load(&self) -> Result<Query> {
        let stem = Path::new(self.name()).file_stem().unwrap_or_default().to_string_lossy();
        super::compile::compile(&stem, &self.text()?, self).map_err(|flaw| match flaw.setting {
            // The user has not seen a built-in query's lines.
            Some(setting) if self.file().is_none() => anyhow!(setting).context(stem.to_string()),
            _ => anyhow!("{}, {}", self.name(), flaw.mistake),
        })
    }
}
