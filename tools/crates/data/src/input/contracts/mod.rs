//! The columns that describe an option, in requests, books and the input of `price`.

mod held;
mod identity;
mod quoted;

pub use held::is_right;
pub use quoted::Quoted;

use super::column;
use super::expiry::{ExpiryClock, Listing};
use super::occ::Occ;
use super::roots::Roots;
use super::table::{Column, Row, Table};
use super::units::{self, Units};
use super::{BadRow, InputOptions};
use anyhow::Result;
use tickgate_core::record::{Contract, Expiry, Style};
use tickgate_core::symbol::Name;

pub struct ContractColumns {
    symbol: Option<Column>,
    underlying: Option<Column>,
    occ: Option<Column>,
    root: Option<Column>,
    right: Option<Column>,
    style: Option<Column>,
    exercises_per_year: Option<Column>,
    strike: Option<Column>,
    years: Option<Column>,
    expiry: Option<Column>,
    rate: Option<Column>,
    dividend_yield: Option<Column>,
    vol: Option<Column>,
    /// Whether `vol` is a vendor's implied volatility, which has gaps.
    is_vendors_vol: bool,
    market_price: Option<Column>,
    units: Units,
    expiry_clock: ExpiryClock,
    roots: Roots,
    /// Whether the rows are options' quotes, which name an option and give no terms to price it on.
    is_quoted: bool,
}

/// What a row says of an option.
pub struct Described {
    pub underlying: Option<Name>,
    /// Its OCC symbol or a broker's, as written.
    pub occ: Option<Name>,
    pub contract: Contract,
}

/// Whether a table's first rows name options by their OCC symbols, or as brokers do.
pub fn has_occ_symbols(table: &Table) -> bool {
    // Quotes may be of anything, under any name.
    let is_quotes = table.has(column::BID) && table.has(column::TS) && !table.has(column::SPOT);
    [column::OCC, column::OWN_SYMBOL].iter().any(|names| {
        let column = table.peek(names).ok().flatten();
        column.is_some_and(|column| holds_occ(table, column, !is_quotes))
    })
}

/// For a table that is known to be of options.
fn spells_options(table: &Table) -> bool {
    let holds = |names, or_brokers| {
        table.first_of(names).is_some_and(|it| holds_occ(table, it, or_brokers))
    };
    holds(column::OWN_SYMBOL, true) || holds(column::OWN_ROOT, false)
}

fn holds_occ(table: &Table, column: Column, or_brokers: bool) -> bool {
    let parse = if or_brokers { Occ::parse_any } else { Occ::parse };
    table.previews(column, |text| parse(text).is_some())
}

impl ContractColumns {
    /// For a table that must bring its own volatility, so that a vendor's will do.
    pub fn find(table: &Table, options: &InputOptions) -> Result<Self> {
        let columns = Self::with_roots(table, options, Roots::load(options)?)?;
        let Some(vol) = columns.vendors_vol(table) else { return Ok(columns) };
        table.serve(vol, column::VOL[0]);
        Ok(Self { vol: Some(vol), is_vendors_vol: true, ..columns })
    }

    /// A vendor's implied volatility, in a table without a `vol` or a `market_price`.
    pub(super) fn vendors_vol(&self, table: &Table) -> Option<Column> {
        table.first_of(column::VENDOR_VOL).filter(|_| self.vol.or(self.market_price).is_none())
    }

    pub(super) fn with_roots(table: &Table, options: &InputOptions, roots: Roots) -> Result<Self> {
        Self::new(table, options, roots, false)
    }

    fn new(table: &Table, options: &InputOptions, roots: Roots, is_quoted: bool) -> Result<Self> {
        let term = |names| if is_quoted { Ok(None) } else { table.find(names) };
        // Beside a strike, a column named `option` may be a mere label.
        let has_terms =
            table.has(column::TYPE) && (table.has(column::YEARS) || table.has(column::EXPIRY));
        let is_occ =
            |occ: &Column| !table.has(column::STRIKE) || holds_occ(table, *occ, !has_terms);
        let occ = table.peek(column::OCC)?.filter(is_occ);
        occ.inspect(|occ| table.serve(*occ, column::OCC[0]));
        if occ.is_none() && !has_occ_symbols(table) && !(is_quoted && spells_options(table)) {
            if is_quoted {
                table.require(column::EXPIRY)?;
            }
            if !table.has(column::YEARS) && !table.has(column::EXPIRY) {
                return Err(table.lacks(&[column::YEARS[0], column::EXPIRY[0]]));
            }
            table.require(column::TYPE)?;
            table.require(column::STRIKE)?;
        }
        let (years, dividend_yield) = (term(column::YEARS)?, term(column::DIVIDEND_YIELD)?);
        let (vol, market_price) = (term(column::VOL)?, term(column::MARKET_PRICE)?);
        Ok(Self {
            symbol: table.find(column::OWN_SYMBOL)?,
            underlying: table.find(column::UNDERLYING)?,
            occ,
            root: table
                .first_of(column::OWN_ROOT)
                .inspect(|root| table.serve(*root, column::OWN_ROOT[0])),
            right: table.find(column::TYPE)?,
            style: table.find(column::STYLE)?,
            exercises_per_year: table.find(column::EXERCISES_PER_YEAR)?,
            strike: table.find(column::STRIKE)?,
            years,
            expiry: table.find(column::EXPIRY)?,
            rate: term(column::RATE)?,
            dividend_yield,
            vol,
            is_vendors_vol: false,
            market_price,
            units: Units::new(table, years, dividend_yield),
            expiry_clock: ExpiryClock::new(options),
            roots,
            is_quoted,
        })
    }

    pub fn has_symbols(&self) -> bool {
        self.symbol.or(self.underlying).or(self.occ).or(self.root).is_some()
    }

    pub fn has_vol(&self) -> bool {
        self.vol.is_some()
    }

    /// Whether the row leaves its strike, its rate, or all its columns of expiry empty.
    pub fn has_gap(&self, row: Row) -> bool {
        let is_gap = |columns: &[Option<Column>]| {
            columns.iter().any(Option::is_some)
                && columns.iter().all(|it| row.filled(*it).is_none())
        };
        is_gap(&[self.strike, self.occ])
            || is_gap(&[self.years, self.expiry, self.occ])
            || is_gap(&[self.rate])
    }

    /// Doubts a strike that is in another unit than the `spot` in `cell`.
    pub fn check_strike(&self, row: Row, strike: f64, cell: Column, spot: f64) {
        if let Some(cause) = units::strike_misfit(strike, spot) {
            row.doubt(row.filled(self.strike).unwrap_or(cell), cause);
        }
    }

    /// The columns that hold numbers.
    pub fn numeric(&self) -> impl Iterator<Item = Column> {
        let Self { strike, years, rate, dividend_yield, vol, market_price, .. } = *self;
        let vol = vol.filter(|_| !self.is_vendors_vol);
        [strike, years, rate, dividend_yield, vol, market_price].into_iter().flatten()
    }

    /// A number that cannot be priced is no error here: the option's status says so.
    pub fn read(&mut self, row: Row) -> Result<Described, BadRow> {
        self.describe(row, self.occ(row)?)
    }

    fn describe(&mut self, row: Row, occ: Option<(Column, Occ)>) -> Result<Described, BadRow> {
        let (underlying, right, strike, root, is_indian) = match &occ {
            Some((cell, occ)) => {
                self.check_agreement(row, occ)?;
                let underlying = self.underlying_of(row, *cell, occ)?;
                (Some(underlying), occ.right, occ.strike, Some(occ.root), occ.is_indian)
            }
            None => {
                let lacks = || row.bad("it needs an OCC symbol, or a type and a strike");
                let (right, strike) = self.right.zip(self.strike).ok_or_else(lacks)?;
                let (stated, root) = (self.underlying(row)?, self.root(row));
                let underlying =
                    stated.or_else(|| self.roots.underlying(root?, None, row, self.root?));
                // CE and PE are India's European call and put, whatever their root.
                let is_indian = row.text(right)?.trim().ends_with(['E', 'e']);
                (underlying, row.right(right)?, row.number(strike)?, root, is_indian)
            }
        };
        let root = root.filter(|_| !is_indian);
        let known = root.and_then(|root| self.roots.known(root));
        let terms = root.map(|_| known.unwrap_or_default());
        let usual_style = terms.map_or(Style::European, |root| root.style);
        // Any market has roots, but an OCC symbol is of the US.
        let listed = known.or(terms.filter(|_| occ.is_some() || self.expiry_clock.is_new_yorks()));
        let unlisted = if is_indian { Listing::India } else { Listing::Untold };
        let listing = listed.map_or(unlisted, |root| Listing::Us(root.settles));
        let contract = Contract {
            right,
            style: row.style(self.style, self.exercises_per_year)?.unwrap_or(usual_style),
            strike,
            expiry: self.expiry(row, occ, listing)?,
            rate: row.optional_number(self.rate)?,
            dividend_yield: row.optional_number(self.dividend_yield)?.unwrap_or(0.0),
            vol: self.vol(row)?,
            market_price: row.optional_number(self.market_price)?,
            _open: (),
        };
        self.check_units(row, &contract);
        // A spelling may be too long to keep.
        let occ = occ.and_then(|(cell, _)| row.name(cell).ok());
        Ok(Described { underlying, occ, contract })
    }

    fn check_units(&mut self, row: Row, contract: &Contract) {
        if let Some((cell, rate)) = self.rate.zip(contract.rate) {
            units::check_rate(row, cell, rate);
        }
        if let Some(cell) = self.dividend_yield {
            self.units.check_yield(row, cell, contract.dividend_yield);
        }
        if let Some((cell, vol)) = self.vol.zip(contract.vol) {
            self.units.check_vol(row, cell, vol);
        }
        if let (Some(cell), Expiry::InYears(years)) = (self.years, contract.expiry) {
            self.units.check_years(row, cell, years);
        }
    }

    /// Where a vendor has found no volatility, it writes a zero, a dash or the like.
    fn vol(&self, row: Row) -> Result<Option<f64>, BadRow> {
        match row.optional_number(self.vol) {
            Ok(vol) if self.is_vendors_vol => Ok(vol.filter(|vol| *vol > 0.0)),
            Err(_) if self.is_vendors_vol && self.vol.is_some_and(|cell| row.is_gap(cell)) => {
                Ok(None)
            }
            vol => vol,
        }
    }
}
