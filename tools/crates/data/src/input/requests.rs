//! Tables of requests, and of contracts, which are requests without a time.

use super::column;
use super::contracts::{ContractColumns, Described};
use super::roots::Roots;
use super::table::{Column, Row, Table, Times};
use super::{BadRow, Collector, InputOptions};
use anyhow::Result;
use tickgate_core::record::Request;
use tickgate_core::symbol::Name;
use tickgate_core::tg::Contents;

pub(super) struct RequestColumns {
    times: Option<Times>,
    contract: ContractColumns,
    id: Option<Column>,
    spot: Option<Column>,
    vendors_vol: Option<Column>,
    /// Columns that only `price` takes, and the flags that a run has for them.
    of_price: [(Option<Column>, &'static str); 2],
}

pub fn read(table: &mut Table, options: &InputOptions, into: &mut Collector) -> Result<()> {
    let mut columns = RequestColumns::find(table, options)?;
    if let Some(quantity) =
        table.first_of(&column::QUANTITY[..6]).filter(|_| columns.times.is_none())
    {
        options.doubt(format_args!(
            "{}: column {:?} is ignored, since each contract of a book is priced as one unit: \
             `tickgate risk --positions` sums positions",
            table.name(),
            table.names()[quantity.0].trim()
        ))?;
    }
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

/// A contract's symbol, unless that is `*`, and its terms and id.
pub type Named = (Option<Name>, Request);

/// Each row's contract. Any time is ignored.
pub fn read_contracts(table: &mut Table, options: &InputOptions) -> Result<Vec<Named>> {
    let mut columns = RequestColumns::untimed(table, options, Roots::load(options)?)?;
    std::iter::from_fn(|| table.next_row(|row| columns.request(row)).transpose()).collect()
}

/// As [`read_contracts`], with none for a row that lacks a number.
pub fn read_gapped_contracts(
    table: &mut Table,
    options: &InputOptions,
) -> Result<Vec<Option<Named>>> {
    let mut columns = RequestColumns::untimed(table, options, Roots::load(options)?)?;
    let mut read = |row: Row| match columns.request(row) {
        Err(_) if columns.contract.has_gap(row) => Ok(None),
        contract => contract.map(Some),
    };
    std::iter::from_fn(|| table.next_row(&mut read).transpose()).collect()
}

impl RequestColumns {
    fn find(table: &Table, options: &InputOptions) -> Result<Self> {
        let untimed = Self::untimed(table, options, Roots::load(options)?)?;
        Ok(Self { times: Times::find(table, options)?, ..untimed })
    }

    /// Reads every row as a contract, whether or not it has a time.
    pub fn untimed(table: &Table, options: &InputOptions, roots: Roots) -> Result<Self> {
        let contract = ContractColumns::with_roots(table, options, roots)?;
        if !contract.has_symbols() {
            return Err(table.lacks(column::SYMBOL));
        }
        let of_price = [
            (table.find(column::DIVIDENDS)?, "--dividends"),
            (table.find(column::STEPS)?, "--steps"),
        ];
        Ok(Self {
            times: None,
            vendors_vol: contract.vendors_vol(table),
            contract,
            id: table.find(column::ID)?,
            spot: table.first_of(column::SPOT),
            of_price,
        })
    }

    /// The row's symbol, unless it is `*`, and its request, still on any symbol.
    pub fn request(&mut self, row: Row) -> Result<(Option<Name>, Request), BadRow> {
        for (column, flag) in self.of_price {
            if let Some(column) = row.filled(column) {
                return Err(row.bad_cell(
                    column,
                    format_args!("is for `price` alone: remove it, and give `run` {flag}"),
                ));
            }
        }
        let Described { underlying, occ, contract } = self.contract.read(row)?;
        if let Some(spot) = row.filled(self.spot) {
            let cause = "is ignored, since the market gives the spot: remove the column, or use \
                         `tickgate price`";
            row.doubt(spot, cause);
        }
        if let Some(vol) = row.filled(self.vendors_vol) {
            let cause = "is ignored, since --vol gives the volatility: to price at it, name its \
                         heading in --columns vol=HEADING";
            row.doubt(vol, cause);
        }
        let symbol = underlying.ok_or_else(|| row.bad("its symbol is empty, and needs a value"))?;
        let symbol = Some(symbol).filter(|name| name.as_str() != "*");
        let mut request = match &mut self.times {
            None => Request::standing(Request::ANY_SYMBOL, &contract),
            Some(_) if symbol.is_none() => {
                return Err(row.bad("the symbol * is for contracts: a request names its symbol"));
            }
            Some(times) => Request::new(times.time_ns(row)?, Request::ANY_SYMBOL, &contract),
        };
        request.id = row.optional_name(self.id)?.or(occ).unwrap_or(Name::EMPTY);
        Ok((symbol, request))
    }
}
