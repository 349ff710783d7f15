//! Which option a row names: its symbols, its root and its expiry, which must agree.

use super::ContractColumns;
use crate::input::expiry::{Listing, WrittenExpiry};
use crate::input::occ::{NOT_OCC, Occ, is_root};
use crate::input::roots::capitals;
use crate::input::table::{Column, Row};
use crate::input::{BadRow, column};
use tickgate_config::calendar::last_trading_day;
use tickgate_config::time::new_york_date;
use tickgate_core::record::Expiry;
use tickgate_core::symbol::Name;

impl ContractColumns {
    /// The row's OCC symbol, and the cell that holds it.
    pub(super) fn occ(&self, row: Row) -> Result<Option<(Column, Occ)>, BadRow> {
        if let Some(cell) = row.filled(self.occ) {
            let occ = row.parse(cell, |text| Occ::parse_any(text).ok_or(NOT_OCC)?)?;
            return Ok(Some((cell, occ)));
        }
        // Beside `years`, a broker's spelling is a mere label.
        let has_years = row.filled(self.years).is_some();
        if let Some(cell) = row.filled(self.symbol) {
            let parse = if has_years { Occ::parse } else { Occ::parse_any };
            if let Some(occ) = row.parse(cell, |text| parse(text).transpose())? {
                return Ok(Some((cell, occ)));
            }
        }
        // Some vendors call the whole symbol a root.
        let cell = row.filled(self.root).filter(|_| !has_years);
        Ok(cell.and_then(|cell| Some((cell, Occ::parse(row.text(cell).ok()?)?.ok()?))))
    }

    pub(super) fn root(&self, row: Row) -> Option<Name> {
        match row.optional_name(self.root).ok()? {
            Some(root) => is_root(root.as_str()).then(|| capitals(root)),
            None if self.is_quoted => self.root_in_symbol(row),
            None => None,
        }
    }

    /// The market's symbol for an underlying that a row states.
    fn stated(&self, symbol: Name) -> Name {
        let of_root = || self.roots.named_underlying(self.roots.spelled_by(symbol)?.0);
        self.roots.mapped(symbol).or_else(|| self.is_quoted.then(of_root)?).unwrap_or(symbol)
    }

    pub(super) fn underlying(&self, row: Row) -> Result<Option<Name>, BadRow> {
        let symbol = row.optional_name(row.filled(self.underlying).or(self.symbol))?;
        Ok(symbol.map(|symbol| self.stated(symbol)))
    }

    pub(super) fn underlying_of(&self, row: Row, cell: Column, occ: &Occ) -> Result<Name, BadRow> {
        let stated = row.optional_name(self.underlying)?;
        let stated = stated.map(|stated| self.stated(stated));
        let underlying = self.roots.underlying(occ.root, stated, row, cell).ok_or_else(|| {
            let cause = format_args!(
                "has the adjusted root {}, which does not deliver 100 plain shares: to price it as \
                 a standard option, name its underlying in an `underlying` column or in --symbol-map",
                occ.root
            );
            row.bad_cell(cell, cause)
        })?;
        if let Some(symbol) = row.filled(self.symbol).filter(|symbol| *symbol != cell) {
            let text = row.text(symbol)?;
            let names = |name: Name| column::spells(text.as_bytes(), name.as_str());
            if !names(occ.root) && !names(underlying) && Occ::parse_any(text) != Some(Ok(*occ)) {
                return Err(contradiction(row, symbol, format_args!("is on {underlying}")));
            }
        }
        Ok(underlying)
    }

    pub(super) fn check_agreement(&self, row: Row, occ: &Occ) -> Result<(), BadRow> {
        // A column of 32-bit floats comes only so near.
        let slack = (occ.strike * f64::from(f32::EPSILON)).max(1e-6);
        // The symbol settles the unit, so thousandths agree with it too.
        let is_strike =
            |cell: f64| [cell, cell / 1000.0].iter().any(|it| (it - occ.strike).abs() < slack);
        if let Some(right) = row.filled(self.right)
            && row.right(right)? != occ.right
        {
            return Err(contradiction(row, right, "is of the other type"));
        }
        if let Some(strike) = row.filled(self.strike)
            && !is_strike(row.number(strike)?)
        {
            return Err(contradiction(row, strike, format_args!("is struck at {}", occ.strike)));
        }
        Ok(())
    }

    pub(super) fn expiry(
        &mut self,
        row: Row,
        occ: Option<(Column, Occ)>,
        listing: Listing,
    ) -> Result<Expiry, BadRow> {
        let expiry = row.filled(self.expiry);
        if let Some(years) = row.filled(self.years) {
            return match (expiry, occ) {
                (None, None) => Ok(Expiry::InYears(row.number(years)?)),
                (Some(_), _) => Err(row.bad("it has both years and an expiry; keep one")),
                (_, Some(_)) => Err(row.bad("it has both years and an OCC symbol; keep one")),
            };
        }
        let Some((cell, occ)) = occ else {
            let expiry = expiry.ok_or_else(|| row.bad("it needs years or an expiry"))?;
            return self.expiry_clock.of_cell(row, expiry, listing).map(Expiry::AtNs);
        };
        if let Some(expiry) = expiry {
            let is_its = |date| (last_trading_day(occ.date)..=occ.date).contains(&date);
            match row.parse(expiry, |text| self.expiry_clock.read(text))? {
                WrittenExpiry::Date(date) | WrittenExpiry::Midnight(date, _) if is_its(date) => {}
                WrittenExpiry::Time(time_ns) | WrittenExpiry::Midnight(_, time_ns)
                    if is_its(new_york_date(time_ns)) =>
                {
                    return Ok(Expiry::AtNs(time_ns));
                }
                _ => {
                    let fact = format_args!("expires on {} in New York", occ.date);
                    return Err(contradiction(row, expiry, fact));
                }
            }
        }
        self.expiry_clock.of_date(row, cell, occ.date, listing).map(Expiry::AtNs)
    }
}

fn contradiction(row: Row, cell: Column, fact: impl std::fmt::Display) -> BadRow {
    row.bad_cell(cell, format_args!("contradicts the OCC symbol, which {fact}"))
}
