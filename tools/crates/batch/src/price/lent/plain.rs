//! Rows that state their terms outright, in numbers that raise no doubt. A reader could only copy
//! them, so they are copied a column at a time.

use super::super::terms::PriceTerms;
use std::ops::Range;
use tickgate_core::pricing::Problem;
use tickgate_core::record::{ABSENT, Right, Style, present};
use tickgate_core::terms::Terms;
use tickgate_data::input::table::{Table, right_named, style_named};
use tickgate_data::input::{InputOptions, column, may_be_doubted};
use tickgate_data::loan::{Lent, Meaning, Value, Word};

const NUMBERS: [column::Names; 7] = [
    column::SPOT,
    column::STRIKE,
    column::YEARS,
    column::RATE,
    column::DIVIDEND_YIELD,
    column::VOL,
    column::MARKET_PRICE,
];
const RATES_AT: usize = 3;
/// These are the words, or say nothing to a plain row.
const OTHERS: [column::Names; 4] =
    [column::TYPE, column::STYLE, column::EXERCISES_PER_YEAR, column::TS];

/// The columns of a table whose rows may be plain.
pub struct Plain<'t> {
    table: &'t dyn Lent,
    right: usize,
    style: Option<usize>,
    numbers: [Option<usize>; NUMBERS.len()],
    /// For rows without a rate.
    terms: Terms<'t>,
}

impl<'t> Plain<'t> {
    /// `input` reads `table`, and has found its columns.
    pub fn find(
        input: &Table,
        table: &'t dyn Lent,
        options: &InputOptions,
        terms: &'t PriceTerms,
    ) -> Option<Self> {
        let served = input.served();
        let is_known = |name: &str| NUMBERS.iter().chain(&OTHERS).any(|names| names[0] == name);
        let is_plain = served.iter().all(|(at, name)| at.0 < table.names().len() && is_known(name))
            && options.scales.is_empty()
            && !terms.has_dividends()
            && !terms.counts_trading_time();
        let place = |names: column::Names| Some(served.iter().find(|it| it.1 == names[0])?.0.0);
        is_plain.then_some(Self {
            table,
            right: place(column::TYPE)?,
            style: place(column::STYLE),
            numbers: NUMBERS.map(place),
            terms: Terms { curve: terms.fixed_curve(), ..Terms::NONE },
        })
    }

    /// If not, the reader says what to give.
    fn has_rates(&self) -> bool {
        self.numbers[RATES_AT].is_some() || !self.terms.curve.is_empty()
    }
}

/// One thread's room for some rows.
#[derive(Default)]
pub struct Room {
    rights: Words<Right>,
    styles: Words<Style>,
    copies: [Vec<f64>; NUMBERS.len()],
    rates: Vec<f64>,
    is_left: Vec<bool>,
}

/// Some rows, by column.
pub struct Batch<'a> {
    pub first: usize,
    /// Those of [`NUMBERS`], with NaN for none.
    pub numbers: [&'a [f64]; NUMBERS.len()],
    rights: &'a [Option<Right>],
    styles: &'a [Option<Style>],
    /// Whether each row's numbers are for the reader to judge.
    is_left: &'a [bool],
}

impl Room {
    pub fn load<'a>(&'a mut self, plain: &'a Plain, rows: Range<usize>) -> Batch<'a> {
        let (table, count) = (plain.table, rows.len());
        self.rights.load(table, Some(plain.right), rows.clone(), right_named, None);
        self.styles.load(table, plain.style, rows.clone(), style_named, Some(Style::European));
        self.is_left.clear();
        self.is_left.resize(count, !plain.has_rates());
        let mut copies = self.copies.iter_mut();
        let mut numbers = plain.numbers.map(|column| {
            let copy = copies.next().expect("each column has one");
            floats(table, column, rows.clone(), copy, &mut self.is_left)
        });

        // Slices of a known length spare the loop its checks of bounds.
        let [spot, strike, years, rate, dividend_yield, vol, _] = numbers;
        let (spot, strike, years) = (&spot[..count], &strike[..count], &years[..count]);
        let (rate, dividend_yield, vol) = (&rate[..count], &dividend_yield[..count], &vol[..count]);
        let is_left = &mut self.is_left[..count];
        for at in 0..count {
            let numbers = [spot[at], strike[at], years[at], rate[at], dividend_yield[at], vol[at]];
            // A vendor writes zero for a volatility that it lacks.
            is_left[at] |= may_be_doubted(numbers) | (vol[at] == 0.0);
        }
        if !plain.terms.curve.is_empty() {
            let own_or_curves =
                |(rate, years): (&f64, &f64)| present(*rate).or_else(|| plain.terms.rate(*years));
            self.rates.clear();
            self.rates.extend(rate.iter().zip(years).map(|it| own_or_curves(it).unwrap_or(ABSENT)));
            numbers[RATES_AT] = &self.rates;
        }
        let (rights, styles) = (&self.rights.found, &self.styles.found);
        Batch { first: rows.start, numbers, rights, styles, is_left }
    }
}

impl Batch<'_> {
    pub fn len(&self) -> usize {
        self.is_left.len()
    }

    pub fn is_call(&self) -> impl Iterator<Item = bool> {
        self.rights.iter().map(|right| matches!(right, Some(Right::Call)))
    }

    /// Whether each row is plain, and European.
    pub fn is_european(&self) -> impl Iterator<Item = bool> {
        let rows = self.rights.iter().zip(self.styles).zip(self.is_left);
        rows.map(|((right, style), is_left)| {
            right.is_some() & matches!(style, Some(Style::European)) & !is_left
        })
    }

    /// None if the row is not plain.
    pub fn problem(&self, at: usize) -> Option<Problem<'static>> {
        let [spot, strike, years, rate, dividend_yield, vol, market_price] =
            self.numbers.map(|it| it[at]);
        (!self.is_left[at]).then_some(Problem {
            style: self.styles[at]?,
            dividend_yield: present(dividend_yield).unwrap_or(0.0),
            vol: present(vol),
            market_price: present(market_price),
            position: (self.first + at) as u64,
            ..Problem::european(self.rights[at]?, spot, strike, years, rate)
        })
    }
}

/// A column's cells, in `copy` unless they are floats already.
fn floats<'a>(
    table: &'a dyn Lent,
    column: Option<usize>,
    rows: Range<usize>,
    copy: &'a mut Vec<f64>,
    is_left: &mut [bool],
) -> &'a [f64] {
    let Some(column) = column else {
        copy.resize(rows.len(), ABSENT);
        return copy;
    };
    table.floats(column, rows.clone()).unwrap_or_else(|| {
        copy.clear();
        table.read(column, rows, &mut |value| {
            copy.push(match value {
                Value::Number(number) => number,
                Value::Integer(integer, Meaning::Plain) => integer as f64,
                Value::Absent => ABSENT,
                _ => {
                    is_left[copy.len()] = true;
                    ABSENT
                }
            })
        });
        copy
    })
}

/// What a column's words name.
struct Words<T> {
    cells: Vec<Word>,
    /// The latest word with each hash, and what it names.
    known: [(Word, Option<T>); 256],
    found: Vec<Option<T>>,
}

impl<T: Copy> Default for Words<T> {
    fn default() -> Self {
        Self { cells: Vec::new(), known: [(Word::OTHER, None); 256], found: Vec::new() }
    }
}

impl<T: Copy> Words<T> {
    fn load(
        &mut self,
        table: &dyn Lent,
        column: Option<usize>,
        rows: Range<usize>,
        named: impl Fn(&str) -> Option<T>,
        usual: Option<T>,
    ) {
        let Some(column) = column else { return self.found.resize(rows.len(), usual) };
        self.cells.clear();
        table.words(column, rows, &mut self.cells);
        self.found.clear();
        self.found.extend(self.cells.iter().map(|&word| {
            // Fibonacci hashing.
            let known =
                &mut self.known[(word.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize];
            if known.0 != word {
                *known = (word, if word == Word::NONE { usual } else { word.read(&named) });
            }
            known.1
        }));
    }
}
