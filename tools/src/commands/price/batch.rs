//! Rows on their way through the pricer, which is fastest on many at once.

use super::columns::Columns;
use crate::input::{BadRow, table::Row};
use crate::output::{Cell, Type};
use std::ops::Range;
use tickgate_core::pricing::{
    Dividend, Method, Pricer, Problem, SimdLevel, StandardPricer, Valuation,
};
use tickgate_core::record::Status;

const MAX_ROWS: usize = 256;

pub struct Batch {
    method: Method,
    simd: SimdLevel,
    scratch: Vec<f64>,
    rows_read: u64,
    entries: Vec<Entry>,
    valuations: Vec<Valuation>,
    echoes: Vec<Echo>,
    text: String,
}

struct Entry {
    problem: Problem<'static>,
    dividends: Vec<Dividend>,
    steps: u32,
    echoes: Range<usize>,
}

/// One cell of the input.
enum Echo {
    /// As given, in the batch's `text`.
    Verbatim(Range<usize>),
    /// A number that had a local spelling, such as `1.234,5` or `5%`.
    Number(f64),
}

impl Batch {
    pub fn new(method: Method, simd: SimdLevel) -> Self {
        Self {
            method,
            simd,
            scratch: Vec::new(),
            rows_read: 0,
            entries: Vec::new(),
            valuations: Vec::new(),
            echoes: Vec::new(),
            text: String::new(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() == MAX_ROWS
    }

    pub fn push(&mut self, row: Row, columns: &Columns) -> Result<(), BadRow> {
        let problem = columns.problem(row, self.rows_read)?;
        let steps = columns.steps(row)?.unwrap_or(self.method.steps);
        let dividends = columns.dividends(row)?;
        let first_echo = self.echoes.len();
        for (column, holds) in columns.of_input() {
            let text = row.text(column)?;
            if holds == Type::Number
                && let Some(number) = row.optional_number(Some(column))?
                && text.parse() != Ok(number)
            {
                self.echoes.push(Echo::Number(number));
            } else {
                self.echoes.push(Echo::Verbatim(self.text.len()..self.text.len() + text.len()));
                self.text.push_str(text);
            }
        }
        self.entries.push(Entry {
            problem,
            dividends,
            steps,
            echoes: first_echo..self.echoes.len(),
        });
        self.rows_read += 1;
        Ok(())
    }

    pub fn price(&mut self) {
        for entries in self.entries.chunk_by(|a, b| a.steps == b.steps) {
            let method = Method { steps: entries[0].steps, ..self.method };
            self.scratch.resize(self.scratch.len().max(StandardPricer::scratch_len(&method)), 0.0);
            let problems: Vec<Problem<'_>> = entries
                .iter()
                .map(|entry| Problem { dividends: &entry.dividends, ..entry.problem })
                .collect();
            let first = self.valuations.len();
            self.valuations.resize(first + problems.len(), Valuation::refused(Status::Invalid));
            StandardPricer::new(method, self.simd, &mut self.scratch)
                .price(&problems, &mut self.valuations[first..]);
        }
    }

    /// Each priced row's cells in the output, and its status.
    pub fn answers<'a>(
        &'a self,
        columns: &'a Columns,
    ) -> impl Iterator<Item = (impl Iterator<Item = Cell<'a>>, Status)> {
        self.entries.iter().zip(&self.valuations).map(|(entry, valuation)| {
            let echoes = self.echoes[entry.echoes.clone()].iter().map(|echo| match echo {
                Echo::Verbatim(range) => Cell::Verbatim(&self.text[range.clone()]),
                Echo::Number(number) => Cell::Number(*number),
            });
            let answer =
                columns.answers.iter().map(|answer| -> Cell<'a> { (answer.cell)(valuation) });
            (echoes.chain(answer), valuation.status)
        })
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.valuations.clear();
        self.echoes.clear();
        self.text.clear();
    }
}
