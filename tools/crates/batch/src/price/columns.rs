//! The columns that `price` reads, and those that it writes.

use super::answers::{self, Answer};
use super::quotes::{self, Quote, QuoteColumns};
use super::terms::PriceTerms;
use crate::valuer::Case;
use tickgate_core::pricing::{Dividend, MAX_STEPS, Method, Problem};
use tickgate_core::record::Expiry;
use tickgate_core::symbol::Name;
use tickgate_core::terms::VariancePace;
use tickgate_core::tg::Columns as Groups;
use tickgate_data::input::column;
use tickgate_data::input::table::{Column, Row, Table, Times, unescape};
use tickgate_data::input::{BadRow, ContractColumns, Described, InputOptions};
use tickgate_data::output::{self, Type};

pub struct Columns<'b> {
    /// Each of the input's columns, as the output repeats it.
    echoed: Vec<(String, Type)>,
    added: Vec<output::Column<'static>>,
    pub answers: Vec<Answer>,
    quotes: Option<QuoteColumns>,
    terms: &'b PriceTerms,
    contract: ContractColumns,
    times: Option<Times>,
    spot: Column,
    steps: Option<Column>,
    dividends: Option<Column>,
    /// The latest such cell, and what it lists. The rows of one expiry share it.
    own_dividends: (String, Vec<Dividend>),
    /// The good ones. A row's place among them seeds its simulation.
    pub rows_read: u64,
}

impl<'b> Columns<'b> {
    pub fn find(
        table: &Table,
        options: &InputOptions,
        method: &Method,
        terms: &'b PriceTerms,
    ) -> anyhow::Result<Self> {
        let contract = ContractColumns::find(table, options)?;
        let spot = table.require(column::SPOT)?;
        let has_prices = table.has(column::MARKET_PRICE);
        let quotes = match has_prices || table.has(column::VOL) {
            true => None,
            false => QuoteColumns::find(table)?,
        };
        let implied = match has_prices || quotes.is_some() {
            true => Groups::IMPLIED_VOL,
            false if contract.has_vol() => Groups::NONE,
            false => return Err(table.lacks(column::VOL)),
        };
        let answers = answers::of(method.columns() | implied);
        let sides = quotes.iter().flat_map(|_| quotes::SIDES);
        let added: Vec<_> = answers.iter().map(|answer| answer.column).chain(sides).collect();
        let names = table.names().iter().map(|name| echoed_name(name, table, &added));
        let mut echoed: Vec<_> = names.map(|name| (name, Type::Text)).collect();
        for Column(index) in contract.numeric().chain([spot]) {
            echoed[index].1 = Type::Number;
        }
        Ok(Self {
            echoed,
            added,
            answers,
            quotes,
            terms,
            contract,
            times: Times::find(table, options)?,
            spot,
            steps: table.find(column::STEPS)?,
            dividends: table.find(column::DIVIDENDS)?,
            own_dividends: Default::default(),
            rows_read: 0,
        })
    }

    pub fn of_output(&self) -> Vec<output::Column<'_>> {
        let echoed = self.echoed.iter().map(|(name, holds)| output::Column { name, holds: *holds });
        echoed.chain(self.added.iter().copied()).collect()
    }

    /// Each of the input's columns, and what it holds.
    pub fn of_input(&self) -> impl Iterator<Item = (Column, Type)> {
        self.echoed.iter().enumerate().map(|(index, (_, holds))| (Column(index), *holds))
    }

    /// The answers' columns.
    pub fn added(&self) -> &[output::Column<'static>] {
        &self.added
    }

    /// Whether a column that an option may need has no value in this row.
    pub fn has_gap(&self, row: Row) -> bool {
        row.filled(Some(self.spot)).is_none() || self.contract.has_gap(row)
    }

    /// The row's option, and its quote if the table's volatilities are implied from quotes.
    pub fn quoted_case(&mut self, row: Row) -> Result<(Case, Option<Quote>), BadRow> {
        let mut case = self.case(row)?;
        let quote = self.quotes.as_ref().map(|quotes| quotes.read(row)).transpose()?;
        if let Some(quote) = quote {
            case.problem.market_price = quote.mid();
        }
        Ok((case, quote))
    }

    /// A number that cannot be priced is no error here.
    fn case(&mut self, row: Row) -> Result<Case, BadRow> {
        let Described { underlying, contract, .. } = self.contract.read(row)?;
        let years = match contract.expiry {
            Expiry::InYears(years) => years,
            expiry => expiry.years_from(self.time_ns(row, "its expiry")?),
        };
        let rate = contract.rate.map_or_else(|| self.curve_rate(row, years), |it| Ok(Some(it)))?;
        let spot = row.number(self.spot)?;
        self.contract.check_strike(row, contract.strike, self.spot, spot);
        let rate =
            rate.ok_or_else(|| row.bad("it has no rate: add one, or give --rates or --rate"))?;
        let problem = Problem {
            style: contract.style,
            dividend_yield: contract.dividend_yield,
            vol: contract.vol,
            market_price: contract.market_price,
            position: self.rows_read,
            ..Problem::european(contract.right, spot, contract.strike, years, rate)
        };
        let dividends = match row.filled(self.dividends) {
            Some(column) => self.own_dividends(row, column)?,
            None => self.listed_dividends(row, underlying, years)?,
        };
        let pace = match self.terms.counts_trading_time() {
            true => self.terms.pace(self.time_ns(row, "--variance-time")?, years),
            false => VariancePace::EVEN,
        };
        Ok(Case { problem, dividends, pace, steps: self.steps(row)? })
    }

    fn curve_rate(&mut self, row: Row, years: f64) -> Result<Option<f64>, BadRow> {
        let has_time = self.terms.as_of_ns.is_some() || self.times.is_some();
        let is_dated = has_time && self.terms.has_daily_rates();
        let time_ns = is_dated.then(|| self.time_ns(row, "--rates")).transpose()?;
        self.terms.rate(time_ns, years).map_err(|error| row.bad(error))
    }

    fn time_ns(&mut self, row: Row, needed_by: &str) -> Result<i64, BadRow> {
        match (self.terms.as_of_ns, &mut self.times) {
            (Some(time_ns), _) => Ok(time_ns),
            (None, Some(times)) => times.time_ns(row),
            (None, None) => Err(row.bad(format_args!(
                "{needed_by} needs a time to count from: add a ts column, or give --as-of"
            ))),
        }
    }

    fn own_dividends(&mut self, row: Row, column: Column) -> Result<Vec<Dividend>, BadRow> {
        let (text, (latest, dividends)) = (row.text(column)?, &mut self.own_dividends);
        if text != latest {
            *dividends = dividends_in(row, column)?;
            text.clone_into(latest);
        }
        Ok(dividends.clone())
    }

    /// Those of `--dividends`.
    fn listed_dividends(
        &mut self,
        row: Row,
        underlying: Option<Name>,
        years: f64,
    ) -> Result<Vec<Dividend>, BadRow> {
        if !self.terms.has_dividends() {
            return Ok(Vec::new());
        }
        let symbol =
            underlying.ok_or_else(|| row.bad("it has no symbol, which --dividends needs"))?;
        let time_ns = self.time_ns(row, "--dividends")?;
        self.terms.dividends(symbol, time_ns, years).map_err(|error| row.bad(error))
    }

    fn steps(&self, row: Row) -> Result<Option<u32>, BadRow> {
        let Some(column) = row.filled(self.steps) else { return Ok(None) };
        let steps = row.number(column)?;
        if steps.fract() != 0.0 || !(1.0..=f64::from(MAX_STEPS)).contains(&steps) {
            let cause = format_args!("is not a whole number from 1 to {MAX_STEPS}");
            return Err(row.bad_cell(column, cause));
        }
        Ok(Some(steps as u32))
    }
}

/// The cash dividends in a cell, earliest first.
fn dividends_in(row: Row, column: Column) -> Result<Vec<Dividend>, BadRow> {
    let dividend = |pair: &str| {
        let (years, amount) = pair.split_once(':')?;
        let number = |text: &str| row.number_in(text.trim()).ok();
        Some(Dividend { years: number(years)?, amount: number(amount)? })
    };
    let pairs = row.text(column)?.split(';').filter(|pair| !pair.trim().is_empty());
    let mut dividends: Vec<Dividend> = (pairs.map(dividend).collect::<Option<_>>())
        .ok_or_else(|| row.bad_cell(column, "is not years:amount pairs, such as 0.25:1;0.5:1"))?;
    dividends.sort_by(|a, b| a.years.total_cmp(&b.years));
    Ok(dividends)
}

/// A column that has an answer's name is kept under a name such as `input_price`.
fn echoed_name(name: &str, table: &Table, added: &[output::Column]) -> String {
    let mut name = unescape(name.trim()).to_owned();
    let mut is_taken = added.iter().any(|column| column.name.eq_ignore_ascii_case(&name));
    while is_taken {
        name.insert_str(0, "input_");
        is_taken = table.has(&[&name]);
    }
    name
}
