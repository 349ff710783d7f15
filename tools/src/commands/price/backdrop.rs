//! What the flags add to an input: the time, the rates, the dividends and the hours of trading.

use crate::input::{ExpiryClock, InputOptions, TermsOptions};
use crate::settings::{PAYERS, Tables};
use crate::symbols::Symbols;
use anyhow::{Result, anyhow, ensure};
use std::cell::Cell;
use tickgate_core::pricing::Dividend;
use tickgate_core::symbol::Name;
use tickgate_core::terms::VariancePace;

#[derive(clap::Args)]
#[command(next_help_heading = "Pricing")]
pub struct BackdropOptions {
    /// The time from which expiries count; a date means 16:00 in New York [default: the `ts` column, or a chain's date line]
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
    any_paid: Cell<bool>,
    tables: Tables,
}

impl BackdropOptions {
    pub fn load(&self, input: &InputOptions) -> Result<Backdrop> {
        ensure!(
            self.rate.is_none_or(|rate| rate.abs() < 1.0),
            "--rate is a fraction between -1 and 1: write 4% as 0.04"
        );
        let as_of_ns = self.as_of.as_deref().map(|text| {
            ExpiryClock::new(input)
                .expiry_ns(text)
                .map_err(|cause| anyhow!("--as-of {text:?} {cause}"))
        });
        let terms = self.terms.load(input)?;
        let tables = terms.tables(&terms.payers())?;
        let (payers, any_paid) = (Symbols::new(terms.payers(), PAYERS), Cell::new(false));
        Ok(Backdrop {
            as_of_ns: as_of_ns.transpose()?,
            flat_rate: self.rate,
            payers,
            any_paid,
            tables,
        })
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
        let payer = self.payers.find(&symbol)?.inspect(|_| self.any_paid.set(true));
        Ok(payer.map(due).unwrap_or_default())
    }

    /// Whether there are dividends, and none was of a symbol that was asked about.
    pub fn left_dividends_unused(&self) -> bool {
        self.has_dividends() && !self.any_paid.get()
    }

    pub fn pace(&self, time_ns: i64, years: f64) -> VariancePace {
        self.tables.terms().pace(time_ns, years)
    }
}
