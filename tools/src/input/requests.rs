//! Tables of requests, and of contracts, which are requests without a time.

use super::clock::ExpiryClock;
use super::table::{Column, Row, Table, Times, column};
use super::{BadRow, Collector, InputOptions};
use anyhow::Result;
use tickgate_core::record::{Contract, Expiry, Request};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Contents;

struct RequestColumns {
    times: Option<Times>,
    symbol: Column,
    right: Column,
    style: Option<Column>,
    exercises_per_year: Option<Column>,
    strike: Column,
    years: Option<Column>,
    expiry: Option<Column>,
    expiry_clock: ExpiryClock,
    rate: Column,
    dividend_yield: Option<Column>,
    vol: Option<Column>,
    market_price: Option<Column>,
    id: Option<Column>,
}

pub fn read(table: &mut Table, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let mut columns = RequestColumns::find(table, options)?;
    into.begin(
        table.name(),
        if columns.times.is_some() { Contents::Requests } else { Contents::Book },
    )?;
    while let Some((symbol, mut request)) = table.next_row(|row| columns.request(row))? {
        if let Some(symbol) = symbol {
            request.head.symbol = into.symbol(symbol)?;
        }
        into.request(request)?;
    }
    Ok(())
}

impl RequestColumns {
    fn find(table: &Table, options: &InputOptions) -> Result<Self> {
        if !table.has(column::YEARS) && !table.has(column::EXPIRY) {
            return Err(table.lacks(&[column::YEARS[0], column::EXPIRY[0]]));
        }
        Ok(Self {
            times: Times::find(table, options)?,
            symbol: table.require(column::SYMBOL)?,
            right: table.require(column::TYPE)?,
            style: table.find(column::STYLE)?,
            exercises_per_year: table.find(column::EXERCISES_PER_YEAR)?,
            strike: table.require(column::STRIKE)?,
            years: table.find(column::YEARS)?,
            expiry: table.find(column::EXPIRY)?,
            expiry_clock: ExpiryClock::new(options),
            rate: table.require(column::RATE)?,
            dividend_yield: table.find(column::DIVIDEND_YIELD)?,
            vol: table.find(column::VOL)?,
            market_price: table.find(column::MARKET_PRICE)?,
            id: table.find(column::ID)?,
        })
    }

    /// The row's symbol, unless it is `*`, and its request, still on any symbol.
    fn request(&mut self, row: Row) -> Result<(Option<Name>, Request), BadRow> {
        let symbol = Some(row.name(self.symbol)?).filter(|name| name.as_str() != "*");
        let contract = self.contract(row)?;
        let mut request = match &mut self.times {
            None => Request::standing(Request::ANY_SYMBOL, &contract),
            Some(_) if symbol.is_none() => {
                return Err(
                    row.bad_cell(self.symbol, "is for contracts: a request names its symbol")
                );
            }
            Some(times) => Request::new(times.time_ns(row)?, Request::ANY_SYMBOL, &contract),
        };
        request.id = row.filled(self.id).map_or(Ok(Name::EMPTY), |id| row.name(id))?;
        Ok((symbol, request))
    }

    /// A number that cannot be priced is no error here: the request's result says so.
    fn contract(&mut self, row: Row) -> Result<Contract, BadRow> {
        Ok(Contract {
            right: row.right(self.right)?,
            style: row.style(self.style, self.exercises_per_year)?,
            strike: row.number(self.strike)?,
            expiry: match (row.filled(self.years), row.filled(self.expiry)) {
                (Some(years), None) => Expiry::InYears(row.number(years)?),
                (None, Some(expiry)) => {
                    Expiry::AtNs(row.parse(expiry, |text| self.expiry_clock.expiry_ns(text))?)
                }
                (Some(_), Some(_)) => {
                    return Err(row.bad("it has both years and an expiry; keep one"));
                }
                (None, None) => return Err(row.bad("it needs years or an expiry")),
            },
            rate: row.optional_number(Some(self.rate))?,
            dividend_yield: row.optional_number(self.dividend_yield)?.unwrap_or(0.0),
            vol: row.optional_number(self.vol)?,
            market_price: row.optional_number(self.market_price)?,
        })
    }
}
