//! Rows that wait to be priced together, with the cells that the output repeats.

use super::answers::Answer;
use super::columns::Columns;
use super::quotes::{Quote, RowValuer};
use crate::valuer::Case;
use std::ops::Range;
use tickgate_core::pricing::Valuation;
use tickgate_data::input::{BadRow, table::Row};
use tickgate_data::output::{Cell, Type};

const MAX_ROWS: usize = 256;

#[derive(Default)]
pub struct Batch {
    cases: Vec<Case>,
    /// Each case's, if the table's volatilities are implied from quotes.
    quotes: Vec<Quote>,
    /// Each case's cells among `echoes`.
    rows: Vec<Range<usize>>,
    /// Where each case stood in the input.
    lines: Vec<u64>,
    echoes: Vec<InputCell>,
    text: String,
    /// Each case's, once it is priced.
    valuations: Vec<Valuation>,
    /// What each quote's sides imply, likewise.
    side_vols: Vec<[f64; 2]>,
}

/// One cell of the input.
enum InputCell {
    /// As given, in the batch's `text`.
    Verbatim(Range<usize>),
    /// A number that had a type, or a local spelling, such as `1.234,5` or `5%`.
    Number(f64),
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.cases.len() == MAX_ROWS
    }

    pub fn price(&mut self, valuer: &mut RowValuer) {
        (self.valuations, self.side_vols) = valuer.value(&self.cases, &self.quotes);
    }

    pub fn valuations(&self) -> &[Valuation] {
        &self.valuations
    }

    pub fn push(&mut self, row: Row, columns: &mut Columns) -> Result<(), BadRow> {
        let (case, quote) = columns.quoted_case(row)?;
        let first_echo = self.echoes.len();
        for (column, holds) in columns.of_input() {
            let cell = match holds {
                Type::Number => row.repeated_number(column)?,
                _ => Cell::Verbatim(row.repeated_text(column)?),
            };
            self.echoes.push(match cell {
                Cell::Number(number) => InputCell::Number(number),
                Cell::Verbatim(text) => {
                    self.text.push_str(text);
                    InputCell::Verbatim(self.text.len() - text.len()..self.text.len())
                }
                _ => unreachable!("an input's cell is a number or its text"),
            });
        }
        self.cases.push(case);
        self.quotes.extend(quote);
        self.rows.push(first_echo..self.echoes.len());
        self.lines.push(row.line());
        columns.rows_read += 1;
        Ok(())
    }

    pub fn line(&self, index: usize) -> u64 {
        self.lines[index]
    }

    /// The output's cells for the priced case at `index`.
    pub fn cells<'a>(
        &'a self,
        index: usize,
        answers: &'a [Answer],
    ) -> impl Iterator<Item = Cell<'a>> {
        let echoes = self.echoes[self.rows[index].clone()].iter().map(|echo| match echo {
            InputCell::Verbatim(range) => Cell::Verbatim(&self.text[range.clone()]),
            InputCell::Number(number) => Cell::Number(*number),
        });
        let valuation = &self.valuations[index];
        let answers = answers.iter().map(|answer| -> Cell<'a> { (answer.cell)(valuation) });
        let sides = self.side_vols.get(index).into_iter().flatten().map(|vol| Cell::stored(*vol));
        echoes.chain(answers).chain(sides)
    }

    pub fn clear(&mut self) {
        self.cases.clear();
        self.quotes.clear();
        self.rows.clear();
        self.lines.clear();
        self.echoes.clear();
        self.text.clear();
    }
}
