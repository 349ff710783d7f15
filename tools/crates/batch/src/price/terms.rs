//! What the flags add to an input: the time, the rates, the dividends and the hours of trading.

use anyhow::{Result, anyhow};
use std::cell::Cell;
use tickgate_config::settings::{PAYERS, Tables, Volatility};
use tickgate_config::symbols::Symbols;
use tickgate_core::pricing::Dividend;
use tickgate_core::symbol::Name;
use tickgate_core::terms::{ExDividend, Terms, VariancePace, ZeroRate};
use tickgate_data::input::{Curves, ExpiryClock, InputOptions, TermsOptions};

pub struct PriceTermsOptions {
    pub as_of: Option<String>,
    pub tables: TermsOptions,
}

pub struct PriceTerms {
    pub as_of_ns: Option<i64>,
    curves: Curves,
    payers: Symbols,
    any_paid: Cell<bool>,
    tables: Tables,
}

impl PriceTermsOptions {
    pub fn load(&self, input: &InputOptions) -> Result<PriceTerms> {
        let as_of_ns = self.as_of.as_deref().map(|text| {
            ExpiryClock::new(input)
                .time_ns(text)
                .map_err(|cause| anyhow!("--as-of {text:?} {cause}"))
        });
        let (curves, terms) = (self.tables.curves(input)?, self.tables.without_curve(input)?);
        let tables = terms.tables(&terms.payers(), Volatility::DEFAULT.year)?;
        let (payers, any_paid) = (Symbols::new(terms.payers(), PAYERS), Cell::new(false));
        Ok(PriceTerms { as_of_ns: as_of_ns.transpose()?, curves, payers, any_paid, tables })
    }
}

impl PriceTerms {
    /// By the curve of the day of `time_ns`.
    pub fn rate(&self, time_ns: Option<i64>, years: f64) -> Result<Option<f64>> {
        Ok(Terms { curve: self.curves.at(time_ns)?, ..Terms::NONE }.rate(years))
    }

    /// Empty if the curve depends on the day.
    pub fn fixed_curve(&self) -> &[ZeroRate] {
        if let Curves::Fixed(curve) = &self.curves { curve } else { &[] }
    }

    pub fn has_daily_rates(&self) -> bool {
        self.curves.is_daily()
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

    /// All that `symbol` pays.
    pub fn ex_dividends(&self, symbol: Name) -> Result<impl Iterator<Item = ExDividend>> {
        let payer = self.payers.find(&symbol)?;
        Ok(self.tables().dividends.iter().copied().filter(move |paid| Some(paid.symbol) == payer))
    }

    /// They have no curve, and number the symbols in their own way.
    pub fn tables(&self) -> Terms<'_> {
        self.tables.terms()
    }

    /// For when every symbol has been asked about.
    pub fn doubt_unused_dividends(&self, input: &InputOptions) -> Result<()> {
        if self.has_dividends() && !self.any_paid.get() {
            input.doubt("no symbol of --dividends is in the input")?;
        }
        Ok(())
    }

    pub fn pace(&self, time_ns: i64, years: f64) -> VariancePace {
        self.tables.terms().pace(time_ns, years)
    }
}
