//! Values a table in the caller's memory, into columns that the caller lends, on many cores.
//!
//! Every row keeps its place. [Plain](plain) rows go straight to the pricer, and the others through
//! the reader of files, which judges them and has the words for what is wrong.

mod plain;

use super::Job;
use super::answers;
pub use super::answers::Answer;
use super::columns::Columns;
use super::quotes::{Quote, RowValuer};
use super::spread::{block_rows, spread};
use crate::valuer::Case;
use anyhow::{Context, Result};
use plain::{Batch, Plain};
use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use tickgate_config::notify;
use tickgate_core::pricing::{
    Method, Pricer, Problem, Sheet, SimdLevel, StandardPricer, Valuation,
};
use tickgate_core::record::{ABSENT, Status};
use tickgate_core::tg::Columns as Groups;
use tickgate_data::input::{column, may_be_doubted, table::Table};
use tickgate_data::loan::{self, Recall};
use tickgate_data::output::{Column, Type};

/// So many that were read go to a thread at a time.
const CASES_MOST: usize = 256;
/// More are worth a second thread under any model.
const LONG_ROWS: usize = 1 << 13;
/// So many are read before they are priced.
const READ_ROWS: usize = 1 << 16;

/// The answers to a table.
pub struct Priced<C> {
    /// What the input's columns are called beside the answers.
    pub echoed: Vec<String>,
    /// The one of text is the status, and each other has its `numbers`.
    pub added: Vec<Column<'static>>,
    /// An absent one is NaN.
    pub numbers: Vec<C>,
    pub statuses: Vec<Status>,
}

/// Some rows of the answers, from `first` on.
struct Block<'o> {
    first: usize,
    numbers: Vec<&'o mut [f64]>,
    statuses: &'o mut [Status],
}

/// All that a thread needs to price.
struct Work {
    method: Method,
    simd: SimdLevel,
    threads: NonZeroUsize,
    /// Those that are numbers.
    answers: Vec<Answer>,
    recall: Recall,
}

/// Values the table that is lent as the job's file. `column_of` makes room for so many numbers.
pub fn price<C: AsMut<[f64]>>(
    job: &Job,
    column_of: impl Fn(usize) -> std::io::Result<C>,
) -> Result<Priced<C>> {
    let lent = loan::input(&job.file).context("no table is lent")?;
    let (method, terms) = (job.pricing.method(), job.terms.load(&job.input)?);
    let mut input = Table::open(&job.file, &job.input.for_table(column::OF_OPTIONS))?;
    let mut columns = Columns::find(&input, &job.input, &method, &terms)?;
    input.begin()?;
    job.input.require_all_fitted()?;

    let (rows, output) = (lent.row_count(), columns.of_output());
    let echoed = output[..lent.names().len()].iter().map(|it| it.name.to_owned()).collect();
    let added = columns.added().to_vec();
    let numbers = added.iter().filter(|it| it.holds == Type::Number).map(|_| column_of(rows));
    let mut numbers = numbers.collect::<Result<Vec<_>, _>>()?;
    let mut statuses = vec![Status::Invalid; rows];
    let mut all = Block {
        first: 0,
        numbers: numbers.iter_mut().map(AsMut::as_mut).collect(),
        statuses: &mut statuses,
    };
    let answers = columns.answers.iter().copied().filter(|it| it.column.holds == Type::Number);
    let (simd, recall) = (job.simd.level()?, Recall::current());
    let work = Work { method, simd, threads: job.threads(), answers: answers.collect(), recall };

    let has_more = match Plain::find(&input, &*lent, &job.input, &terms) {
        Some(plain) => {
            let others = work.plain_rows(&plain, &mut all)?;
            // The reader judges a row by those before it, for which one plain row stands.
            let first_plain = (0..).zip(&others).take_while(|(nth, row)| nth == *row).count();
            let (before, after) = others.split_at(first_plain);
            let witness = Some(first_plain).filter(|row| *row < rows);
            input.read_only([before, witness.as_slice(), after].concat().into_iter());
            !others.is_empty()
        }
        None => {
            all.numbers.iter_mut().for_each(|numbers| numbers.fill(ABSENT));
            true
        }
    };
    if has_more {
        job.input.doubting(|| work.read_rows(&mut input, &mut columns, &mut all))?;
        terms.doubt_unused_dividends(&job.input)?;
    }
    if let Some(skipped) = input.into_bad_rows().summary() {
        notify!(Warning, "{skipped}. Such rows stay, as `invalid`");
    }
    Ok(Priced { echoed, added, numbers, statuses })
}

/// The columns that a table of a few `problems` would get, and their valuations; or none if that
/// table would raise a doubt.
pub fn price_few(problems: &[Problem], method: &Method) -> Option<(Vec<Answer>, Vec<Valuation>)> {
    thread_local! {
        static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
    }
    let is_beyond_doubt = |it: &Problem| {
        let vol = it.vol.unwrap_or(ABSENT);
        !may_be_doubted([it.spot, it.strike, it.years, it.rate, it.dividend_yield, vol])
    };
    problems.iter().all(is_beyond_doubt).then(|| {
        let mut valuations = vec![Valuation::refused(Status::Invalid); problems.len()];
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(scratch.len().max(StandardPricer::scratch_len(method)), 0.0);
            let mut pricer = StandardPricer::new(*method, tickgate_linux::simd::best(), scratch);
            pricer.price(problems, &mut valuations);
        });
        let has_prices = problems.iter().any(|problem| problem.market_price.is_some());
        let implied = if has_prices { Groups::IMPLIED_VOL } else { Groups::NONE };
        (answers::of(method.columns() | implied), valuations)
    })
}

impl Work {
    /// Answers the plain rows, and lists the others.
    fn plain_rows(&self, plain: &Plain, all: &mut Block) -> Result<Vec<usize>> {
        let others = Mutex::new(Vec::new());
        let is_long = all.statuses.len() > LONG_ROWS;
        let blocks = all.split(block_rows(all.statuses.len(), self.threads));
        spread(blocks, self.threads, is_long, |blocks| {
            let mut scratch = vec![0.0; StandardPricer::scratch_len(&self.method)];
            let mut pricer = StandardPricer::new(self.method, self.simd, &mut scratch);
            let (mut room, mut left) = (plain::Room::default(), Vec::new());
            for mut block in blocks {
                let end = block.first + block.statuses.len();
                for first in (block.first..end).step_by(Sheet::ROWS) {
                    self.recall.check()?;
                    let batch = room.load(plain, first..end.min(first + Sheet::ROWS));
                    self.answer(&batch, &mut pricer, &mut block, &mut left);
                }
            }
            others.lock().expect("nothing panics under this lock").append(&mut left);
            Ok(())
        })?;
        let mut others = others.into_inner().expect("as above");
        others.sort_unstable();
        Ok(others)
    }

    /// European options are valued a column at a time, and any others one by one.
    fn answer(
        &self,
        batch: &Batch,
        pricer: &mut StandardPricer,
        to: &mut Block,
        left: &mut Vec<usize>,
    ) {
        let (start, count) = (batch.first - to.first, batch.len());
        let mut is_open = [true; Sheet::ROWS];
        if let Some(mut sheet) = pricer.sheet() {
            let columns = sheet.value_columns(batch.is_call(), batch.numbers);
            for (answer, numbers) in self.answers.iter().zip(&mut to.numbers) {
                let place = Sheet::ANSWERS.iter().position(|name| *name == answer.column.name);
                numbers[start..][..count].copy_from_slice(columns[place.expect("it has them all")]);
            }
            to.statuses[start..][..count].fill(Status::Ok);
            for ((is_open, price), is_european) in
                is_open.iter_mut().zip(columns[0]).zip(batch.is_european())
            {
                *is_open = price.is_nan() | !is_european;
            }
        }
        if !is_open[..count].contains(&true) {
            return;
        }
        let mut problems = Vec::new();
        for at in (0..count).filter(|at| is_open[*at]) {
            problems.extend(batch.problem(at).or_else(|| {
                left.push(batch.first + at);
                to.put(start + at, &self.answers, &Valuation::refused(Status::Invalid));
                None
            }));
        }
        let mut valuations = vec![Valuation::refused(Status::Invalid); problems.len()];
        pricer.price(&problems, &mut valuations);
        for (problem, valuation) in problems.iter().zip(&valuations) {
            to.put(problem.position as usize - to.first, &self.answers, valuation);
        }
    }

    /// Answers the rows that `input` gives.
    fn read_rows(&self, input: &mut Table, columns: &mut Columns, all: &mut Block) -> Result<()> {
        let mut has_more = true;
        while has_more {
            let (mut cases, mut quotes) = (Vec::new(), Vec::new());
            while has_more && cases.len() < READ_ROWS {
                let read = input.next_row(|row| {
                    columns.rows_read = row.line() - 1;
                    match columns.quoted_case(row) {
                        // Frames in memory often lack some numbers, and the status says so.
                        Err(_) if columns.has_gap(row) => Ok(None),
                        case => case.map(Some),
                    }
                })?;
                has_more = read.is_some();
                if let Some((case, quote)) = read.flatten() {
                    cases.push(case);
                    quotes.extend(quote);
                }
            }
            for (case, (valuation, sides)) in cases.iter().zip(self.value(&cases, &quotes)?) {
                let row = case.problem.position as usize;
                all.put(row, &self.answers, &valuation);
                let side_columns = all.numbers[self.answers.len()..].iter_mut();
                side_columns.zip(sides).for_each(|(column, vol)| column[row] = vol);
            }
        }
        Ok(())
    }

    /// Each case's valuation, and what its quote's sides imply if there are `quotes`.
    fn value(&self, cases: &[Case], quotes: &[Quote]) -> Result<Vec<(Valuation, [f64; 2])>> {
        let mut values = vec![(Valuation::refused(Status::Invalid), [ABSENT; 2]); cases.len()];
        let rows = block_rows(cases.len(), self.threads).min(CASES_MOST);
        let blocks = cases.chunks(rows).zip(values.chunks_mut(rows)).zip((0..).step_by(rows));
        spread(blocks, self.threads, cases.len() > LONG_ROWS, |blocks| {
            let mut valuer = RowValuer::new(self.method, self.simd);
            for ((cases, values), first) in blocks {
                self.recall.check()?;
                let quotes = quotes.get(first..).unwrap_or_default();
                let (valuations, sides) = valuer.value(cases, quotes);
                values.iter_mut().zip(valuations).for_each(|(it, value)| it.0 = value);
                values.iter_mut().zip(sides).for_each(|(it, sides)| it.1 = sides);
            }
            Ok(())
        })?;
        Ok(values)
    }
}

impl Block<'_> {
    fn split(&mut self, rows: usize) -> impl Iterator<Item = Block<'_>> + Send {
        let mut numbers = Vec::from_iter(self.numbers.iter_mut().map(|it| it.chunks_mut(rows)));
        let firsts = (self.first..).step_by(rows);
        self.statuses.chunks_mut(rows).zip(firsts).map(move |(statuses, first)| Block {
            first,
            numbers: numbers.iter_mut().filter_map(Iterator::next).collect(),
            statuses,
        })
    }

    fn put(&mut self, at: usize, answers: &[Answer], valuation: &Valuation) {
        for (answer, numbers) in answers.iter().zip(&mut self.numbers) {
            numbers[at] = answer.number(valuation);
        }
        self.statuses[at] = valuation.status;
    }
}
