//! Tables of trades.

use super::lines::digits;
use super::sale::{Sale, Standing, Tape, amount};
use super::table::{Column, Row, Table, Times, column};
use super::{BadRow, Collector, InputOptions};
use anyhow::Result;
use tickgate_core::tg::Contents;

struct TradeColumns {
    times: Times,
    symbol: Column,
    price: Column,
    size: Column,
    regular: Option<Column>,
    conditions: Option<Column>,
    correction: Option<Column>,
}

pub fn read(table: &mut Table, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let mut columns = TradeColumns {
        times: Times::find(table, options)?.ok_or_else(|| table.lacks(column::TS))?,
        symbol: table.require(column::SYMBOL)?,
        price: table.require(column::PRICE)?,
        size: table.require(column::SIZE)?,
        regular: table.find(column::REGULAR)?,
        conditions: table.find(column::CONDITIONS)?,
        correction: table.find(column::CORRECTION)?,
    };
    into.begin(table.name(), Contents::Market)?;
    while let Some(sale) = table.next_row(|row| columns.sale(row))? {
        into.sale(sale)?;
    }
    Ok(())
}

impl TradeColumns {
    fn sale(&mut self, row: Row) -> Result<Sale, BadRow> {
        Ok(Sale {
            time_ns: self.times.time_ns(row)?,
            symbol: row.name(self.symbol)?,
            price: row.parse(self.price, |text| amount(row.number_in(text)?))?,
            size: row.parse(self.size, |text| amount(row.number_in(text)?))?,
            standing: self.standing(row)?,
        })
    }

    fn standing(&self, row: Row) -> Result<Standing, BadRow> {
        let code = |text: &str| digits(text.as_bytes()).ok_or("is not a correction code".into());
        let correction =
            row.filled(self.correction).map_or(Ok(0), |column| row.parse(column, code))?;
        let conditions = self.conditions.map_or(Ok(""), |column| row.text(column))?;
        let regular = row.filled(self.regular).map_or(Ok(true), |column| row.flag(column))?;
        Ok(match Standing::of_codes(conditions.as_bytes(), correction, Tape::Cta) {
            Standing::Regular if !regular => Standing::VolumeOnly,
            standing => standing,
        })
    }
}
