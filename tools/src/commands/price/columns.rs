//! The columns that `price` reads, and those that it writes.

use super::answers::{self, Answer};
use crate::input::BadRow;
use crate::input::table::{Column, Row, Table, column, unescape};
use crate::output::{self, Type};
use tickgate_core::pricing::{Dividend, MAX_STEPS, Method, Problem};
use tickgate_core::tg::Columns as Groups;

pub struct Columns {
    /// Each of the input's columns, as the output repeats it.
    echoed: Vec<(String, Type)>,
    pub answers: Vec<Answer>,
    right: Column,
    style: Option<Column>,
    exercises_per_year: Option<Column>,
    spot: Column,
    strike: Column,
    years: Column,
    rate: Column,
    dividend_yield: Option<Column>,
    vol: Option<Column>,
    market_price: Option<Column>,
    steps: Option<Column>,
    dividends: Option<Column>,
}

impl Columns {
    pub fn find(table: &Table, method: &Method) -> anyhow::Result<Self> {
        let implied =
            if table.has(column::MARKET_PRICE) { Groups::IMPLIED_VOL } else { Groups::NONE };
        let answers = answers::of(method.columns() | implied);
        let mut columns = Self {
            echoed: table
                .names()
                .iter()
                .map(|name| (echoed_name(name, table, &answers), Type::Text))
                .collect(),
            answers,
            right: table.require(column::TYPE)?,
            style: table.find(column::STYLE)?,
            exercises_per_year: table.find(column::EXERCISES_PER_YEAR)?,
            spot: table.require(column::SPOT)?,
            strike: table.require(column::STRIKE)?,
            years: table.require(column::YEARS)?,
            rate: table.require(column::RATE)?,
            dividend_yield: table.find(column::DIVIDEND_YIELD)?,
            vol: table.find(column::VOL)?,
            market_price: table.find(column::MARKET_PRICE)?,
            steps: table.find(&["steps"])?,
            dividends: table.find(&["dividends"])?,
        };
        if columns.vol.is_none() && columns.market_price.is_none() {
            return Err(table.lacks(column::VOL));
        }
        let Self { spot, strike, years, rate, dividend_yield, vol, market_price, .. } = columns;
        let optional = [dividend_yield, vol, market_price].into_iter().flatten();
        for Column(index) in [spot, strike, years, rate].into_iter().chain(optional) {
            columns.echoed[index].1 = Type::Number;
        }
        Ok(columns)
    }

    pub fn of_output(&self) -> Vec<output::Column<'_>> {
        let echoed = self.echoed.iter().map(|(name, holds)| output::Column { name, holds: *holds });
        echoed.chain(self.answers.iter().map(|answer| answer.column)).collect()
    }

    /// Each of the input's columns, and what it holds.
    pub fn of_input(&self) -> impl Iterator<Item = (Column, Type)> {
        self.echoed.iter().enumerate().map(|(index, (_, holds))| (Column(index), *holds))
    }

    /// The row's option, without its dividends. A number that cannot be priced is no error here.
    pub fn problem(&self, row: Row, position: u64) -> Result<Problem<'static>, BadRow> {
        Ok(Problem {
            right: row.right(self.right)?,
            style: row.style(self.style, self.exercises_per_year)?,
            spot: row.number(self.spot)?,
            strike: row.number(self.strike)?,
            years: row.number(self.years)?,
            rate: row.number(self.rate)?,
            dividend_yield: row.optional_number(self.dividend_yield)?.unwrap_or(0.0),
            vol: row.optional_number(self.vol)?,
            market_price: row.optional_number(self.market_price)?,
            dividends: &[],
            position,
        })
    }

    pub fn steps(&self, row: Row) -> Result<Option<u32>, BadRow> {
        let Some(column) = row.filled(self.steps) else { return Ok(None) };
        let steps = row.number(column)?;
        if steps.fract() != 0.0 || !(1.0..=f64::from(MAX_STEPS)).contains(&steps) {
            let cause = format_args!("is not a whole number from 1 to {MAX_STEPS}");
            return Err(row.bad_cell(column, cause));
        }
        Ok(Some(steps as u32))
    }

    /// The row's cash dividends, earliest first.
    pub fn dividends(&self, row: Row) -> Result<Vec<Dividend>, BadRow> {
        let Some(column) = row.filled(self.dividends) else { return Ok(Vec::new()) };
        let dividend = |pair: &str| {
            let (years, amount) = pair.split_once(':')?;
            let number = |text: &str| row.number_in(text.trim()).ok();
            Some(Dividend { years: number(years)?, amount: number(amount)? })
        };
        let pairs = row.text(column)?.split(';').filter(|pair| !pair.trim().is_empty());
        let mut dividends: Vec<Dividend> = (pairs.map(dividend).collect::<Option<_>>())
            .ok_or_else(|| {
                row.bad_cell(column, "is not years:amount pairs, such as 0.25:1;0.5:1")
            })?;
        dividends.sort_by(|a, b| a.years.total_cmp(&b.years));
        Ok(dividends)
    }
}

/// A column that has an answer's name is kept under a name such as `input_price`.
fn echoed_name(name: &str, table: &Table, answers: &[Answer]) -> String {
    let mut name = unescape(name.trim()).to_owned();
    let mut is_taken = answers.iter().any(|answer| answer.column.name.eq_ignore_ascii_case(&name));
    while is_taken {
        name.insert_str(0, "input_");
        is_taken = table.has(&[&name]);
    }
    name
}
