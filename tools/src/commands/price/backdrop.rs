//! What the flags add to an input: the time, the rates, the dividends and the hours of trading.

use crate::input::{Clock, InputOptions, Symbols};
use crate::settings::{Tables, TermsOptions};
use anyhow::{Result, anyhow, ensure};
use tickgate_core::pricing::Dividend;
use tickgate_core::symbol::Name;
use tickgate_core::terms::VariancePace;

#[derive(clap::Args)]
#[command(next_help_heading = "Pricing")]
pub struct BackdropOptions {
    /// The time from which expiries count [default: the `ts` column, or a chain's date line]
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
    /// One continuous rate, such as 0.04, for contracts that give none
    #[arg(long, conflicts_with = "rates", allow_negative_numbers = true)]
    rate: Option<f64>,
    #[command(flatten)]
    pub terms: TermsOptions,
}

pub struct Backdrop {
    pub as_of_ns: Option<i64>,
    flat_rate: Option<f64>,
    payers: Symbols,
    tables: Tables,
}

impl BackdropOptions {
    pub fn load(&self, input: &InputOptions) -> Result<Backdrop> {
        ensure!(
            self.rate.is_none_or(|rate| rate.abs() < 1.0),
            "--rate is a fraction between -1 and 1: write 4% as 0.04"
        );
        let as_of_ns = self.as_of.as_deref().map(|text| {
            Clock::new(input)
                .time_ns(text, None)
                .map_err(|cause| anyhow!("--as-of {text:?} {cause}"))
        });
        let terms = self.terms.load(input)?;
        let payers = Symbols::new(terms.payers());
        let tables = terms.tables(&payers)?;
        Ok(Backdrop { as_of_ns: as_of_ns.transpose()?, flat_rate: self.rate, payers, tables })
    }
}

impl Backdrop {
    pub fn rate(&self, years: f64) -> Option<f64> {
        self.flat_rate.or_else(|| self.tables.terms().rate(years))
    }

    pub fn has_dividends(&self) -> bool {
        !self.tables.terms().dividends.is_empty()
    }

    pub fn counts_trading_time(&self) -> bool {
        !self.tables.terms().sessions.is_empty()
    }

    /// What `symbol` pays in the `years` after `time_ns`.
    pub fn dividends(&self, symbol: Name, time_ns: i64, years: f64) -> Result<Vec<Dividend>> {
        let due = |symbol| self.tables.terms().dividends(symbol, time_ns, years).collect();
        Ok(self.payers.find(&symbol)?.map(due).unwrap_or_default())
    }

    pub fn pace(&self, time_ns: i64, years: f64) -> VariancePace {
        self.tables.terms().pace(time_ns, years)
    }
}
