//! A table's bids and asks, which imply its volatilities.

use crate::valuer::{Case, Valuer};
use tickgate_core::pricing::{Method, SimdLevel, Valuation};
use tickgate_data::input::table::{Column, Row, Table};
use tickgate_data::input::{BadRow, column};
use tickgate_data::output::{self, Type};

/// The columns that quotes add to the output.
pub const SIDES: [output::Column<'static>; 2] = [
    output::Column { name: "bid_iv", holds: Type::Number },
    output::Column { name: "ask_iv", holds: Type::Number },
];

/// The bid's and the ask's.
pub struct QuoteColumns([Column; 2]);

/// A bid and an ask. A side that is zero or has no number is absent.
#[derive(Clone, Copy)]
pub struct Quote([Option<f64>; 2]);

impl QuoteColumns {
    pub fn find(table: &Table) -> anyhow::Result<Option<Self>> {
        let (bid, ask) = (table.find(column::BID)?, table.find(column::ASK)?);
        Ok(bid.zip(ask).map(|sides| Self(sides.into())))
    }

    pub fn read(&self, row: Row) -> Result<Quote, BadRow> {
        let [bid, ask] = self.0.map(|cell| match row.is_gap(cell) {
            true => Ok(None),
            false => match row.number(cell)? {
                price if price < 0.0 => Err(row.bad_cell(cell, "is negative")),
                price => Ok(Some(price).filter(|price| *price > 0.0)),
            },
        });
        Ok(Quote([bid?, ask?]))
    }
}

impl Quote {
    /// The middle of a quote that has both sides and is not crossed.
    pub fn mid(self) -> Option<f64> {
        let [bid, ask] = self.0;
        bid.zip(ask).filter(|(bid, ask)| bid <= ask).map(|(bid, ask)| bid.midpoint(ask))
    }
}

/// Values a table's rows, and the two sides of their quotes.
pub struct RowValuer {
    rows: Valuer,
    sides: Valuer,
}

impl RowValuer {
    pub fn new(method: Method, simd: SimdLevel) -> Self {
        let sides = Valuer::new(Method { greeks: false, ..method }, simd);
        Self { rows: Valuer::new(method, simd), sides }
    }

    /// Each case's valuation, and the volatilities that each quote's sides imply. An absent one is NaN.
    pub fn value(&mut self, cases: &[Case], quotes: &[Quote]) -> (Vec<Valuation>, Vec<[f64; 2]>) {
        let quoted = cases.iter().zip(quotes.iter().map(|quote| quote.0));
        (self.rows.value(cases), self.sides.side_vols(quoted))
    }
}
