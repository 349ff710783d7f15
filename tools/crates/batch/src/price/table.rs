//! Values a table of options: one thread reads batches of rows, and another prices and writes them.
//! Where pricing is slow, batches pile up, and further threads share it.

use super::Job;
use super::answers::Answer;
use super::batch::Batch;
use super::columns::Columns;
use super::quotes::RowValuer;
use super::spread::{PATIENCE, STACK_BYTES, spread};
use super::terms::PriceTerms;
use anyhow::{Context, Result};
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::mpsc::{channel, sync_channel};
use std::time::Instant;
use std::{iter, slice, thread};
use tickgate_config::notify;
use tickgate_config::progress::Progress;
use tickgate_core::pricing::{Method, SimdLevel};
use tickgate_core::record::Status;
use tickgate_data::input::table::Table;
use tickgate_data::output::{self, Outlet};

/// For each thread: enough to even out their pace.
const WAITING_BATCHES: usize = 4;
/// This bounds the memory, whatever `--threads` says.
const WAITING_BATCHES_MOST: usize = 1024;

/// All that happens to a batch once it is read.
struct Desk {
    method: Method,
    simd: SimdLevel,
    threads: NonZeroUsize,
    /// Whether the last batches were each worth a thread.
    is_slow: bool,
    /// Those that no thread has now, kept for their scratch memory.
    valuers: Mutex<Vec<RowValuer>>,
    answers: Vec<Answer>,
    table: output::Table,
    /// How many rows have each.
    statuses: Vec<u64>,
    progress: Progress,
}

pub fn price(input: &mut Table, job: &Job, terms: &PriceTerms, outlet: Outlet) -> Result<()> {
    let (method, simd, threads) = (job.pricing.method(), job.simd.level()?, job.threads());
    let mut columns = Columns::find(input, &job.input, &method, terms)?;
    input.begin()?;
    job.input.require_all_fitted()?;
    let progress =
        if outlet.is_file() { Progress::counter("Rows priced:") } else { Progress::hidden() };
    let table = outlet.start_from(input.source(), &columns.of_output())?;

    let (answers, statuses) = (columns.answers.clone(), vec![0; Status::ALL.len()]);
    let valuers = Mutex::default();
    let mut desk =
        Desk { method, simd, threads, is_slow: false, valuers, answers, table, statuses, progress };
    let mut fill = |batch: &mut Batch| -> Result<bool> {
        while !batch.is_full() {
            if input.next_row(|row| batch.push(row, &mut columns))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    };
    let (mut batch, mut has_more) = (Batch::default(), true);
    while has_more {
        has_more = fill(&mut batch)?;
        desk.answer(slice::from_mut(&mut batch))?;
        if has_more && threads.get() > 1 {
            desk.answer_meanwhile(&mut fill)?;
            break;
        }
    }
    let Desk { table, statuses, progress, .. } = desk;
    table.finish()?;
    drop(progress);

    for (status, rows) in Status::ALL.iter().zip(statuses) {
        if rows > 0 && *status != Status::Ok {
            notify!(Summary, "rows with status {}: {rows}", status.name());
        }
    }
    Ok(())
}

impl Desk {
    /// Leaves the batches empty.
    fn answer(&mut self, batches: &mut [Batch]) -> Result<()> {
        let (method, simd) = (self.method, self.simd);
        let idle = || self.valuers.lock().expect("nothing panics under this lock");
        let started = Instant::now();
        spread(batches.iter_mut(), self.threads, self.is_slow, |batches| {
            let mut valuer = idle().pop().unwrap_or_else(|| RowValuer::new(method, simd));
            batches.for_each(|batch| batch.price(&mut valuer));
            idle().push(valuer);
            Ok(())
        })?;
        self.is_slow = started.elapsed() > PATIENCE * batches.len() as u32;
        for batch in batches {
            for (index, valuation) in batch.valuations().iter().enumerate() {
                self.table.repeat(batch.line(index), batch.cells(index, &self.answers))?;
                self.statuses[valuation.status as usize] += 1;
            }
            batch.clear();
        }
        self.progress.set(self.statuses.iter().sum());
        Ok(())
    }

    /// Answers batches on a second thread, until `fill` says that its batch is the last.
    fn answer_meanwhile(&mut self, mut fill: impl FnMut(&mut Batch) -> Result<bool>) -> Result<()> {
        let room = self.threads.get().saturating_mul(WAITING_BATCHES).min(WAITING_BATCHES_MOST);
        let (give, filled) = sync_channel::<Batch>(room);
        let (give_back, emptied) = channel();
        thread::scope(|scope| {
            let answer_all = move || {
                filled.iter().try_for_each(|first| {
                    let waiting = iter::once(first).chain(filled.try_iter());
                    let mut batches = Vec::from_iter(waiting.take(room));
                    self.answer(&mut batches)?;
                    batches.into_iter().for_each(|batch| _ = give_back.send(batch));
                    Ok(())
                })
            };
            let answering = (thread::Builder::new().stack_size(STACK_BYTES))
                .spawn_scoped(scope, answer_all)
                .context(
                    "cannot start a thread to price: raise the limit on memory or on processes",
                )?;
            let reading = loop {
                let mut batch = emptied.try_recv().unwrap_or_default();
                let has_more = match fill(&mut batch) {
                    Ok(has_more) => has_more,
                    Err(error) => break Err(error),
                };
                if give.send(batch).is_err() || !has_more {
                    break Ok(());
                }
            };
            drop(give);
            // A failure to write is of an earlier row than one to read.
            answering.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(reading)
        })
    }
}
