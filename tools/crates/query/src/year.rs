//! Checks the year of a query that annualizes against its market.

use super::{Node, Query};
use anyhow::Result;
use tickgate_config::settings::Volatility;
use tickgate_config::time::DAY_NS;
use tickgate_core::query::Ticks;
use tickgate_core::record::{Kind, Tick};
use tickgate_data::input::{InputOptions, Unbroken};
use tickgate_linux::tg::Reader;

impl Query {
    /// A query annualizes if it has the setting `year`, as the built-in ones and their copies do.
    pub(super) fn doubt_year(&self, market: &[Reader], options: &InputOptions) -> Result<()> {
        let setting = |key| self.duration_setting(key);
        let Some(year) = setting("year") else { return Ok(()) };
        let is_daily = self.nodes.iter().filter_map(Node::period_ns).min() >= Some(DAY_NS);
        let unbroken = match is_daily && !self.sessions.is_empty() {
            true => Unbroken::DAYS,
            false => Unbroken::hours(setting("max_gap").unwrap_or(Volatility::DEFAULT.max_gap)),
        };
        let counts = |tick: &Tick| {
            self.sources().any(|(ticks, _)| match ticks {
                Ticks::RegularTrades => tick.head.kind == Kind::TRADE && tick.is_regular(),
                Ticks::AllTrades => tick.head.kind == Kind::TRADE,
                Ticks::Quotes => tick.head.kind == Kind::QUOTE,
            })
        };
        unbroken.doubt_year(market, counts, (year, "--set year="), options)
    }
}
