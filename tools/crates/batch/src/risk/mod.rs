//! Values positions through a market: their profit and Greeks by account and symbol, and what
//! shocks to spots and volatilities would do to them.
//!
//! The engine matches the whole book at each mark, and at no tick. The results are priced on all
//! cores, a batch at a time, and summed in their one order by the core's portfolio.

mod book;
mod explain;
mod gaps;
mod history;
mod ledger;
mod marks;
mod page;
mod pricers;
mod scenarios;
mod tables;

pub use scenarios::Shocks;

use anyhow::{Result, ensure};
use book::Book;
use history::History;
use ledger::Ledger;
use pricers::Pricers;
use scenarios::Grid;
use std::path::PathBuf;
use tables::Tables;
use tickgate_config::duration::Duration;
use tickgate_config::machine::{Flow, Machine};
use tickgate_config::notify;
use tickgate_config::settings::{Settings, Simd, with_estimator};
use tickgate_config::words::counted;
use tickgate_core::Arena;
use tickgate_core::risk::Portfolio;
use tickgate_data::input::{InputOptions, SelectionOptions, TermsOptions};
use tickgate_data::output::{TimeFormat, require_distinct};
use tickgate_report::page::PageFile;

/// What to value, and where it goes.
pub struct Job {
    pub market: Vec<PathBuf>,
    pub positions: PathBuf,
    pub warmup: Vec<PathBuf>,
    /// The book is marked at each multiple of this.
    pub every: Duration,
    pub outputs: Outputs,
    pub shocks: Shocks,
    pub selection: SelectionOptions,
    pub input: InputOptions,
    pub settings: Settings,
    pub terms: TermsOptions,
    pub simd: Simd,
    pub flow: Flow,
    pub machine: Machine,
}

pub struct Outputs {
    /// The sums. None is CSV on standard output.
    pub output: Option<PathBuf>,
    pub explain: bool,
    pub scenarios_out: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub force: bool,
    pub time: TimeFormat,
}

pub fn risk(job: &Job) -> Result<()> {
    let (outputs, read) = (&job.outputs, job.paths());
    job.check()?;
    let grid = Grid::of(&job.shocks)?;
    let page_file = outputs.html.as_ref().map(|it| PageFile::new(it, outputs.force, &read));
    let (page_file, staged) = (page_file.transpose()?, tables::stage(outputs, &read)?);

    let book = Book::open(job)?;
    let mut tables = Tables::start(staged, outputs.explain)?;
    let bytes = Portfolio::bytes_needed(book.positions.held.len(), 0) + Arena::SLACK_BYTES;
    let mut memory = Box::new_uninit_slice(bytes);
    let mut ledger = Ledger::new(&mut Arena::new(&mut memory), &book, &grid)?;
    let mut scratch = pricers::scratch(job)?;
    let mut pricers = Pricers::new(job, &mut scratch, book.terms.terms(), &grid)?;
    let mut history = page_file.is_some().then(History::default);

    let mut show = |ledger: &Ledger| {
        history.iter_mut().for_each(|history| history.add(ledger));
        tables.add(ledger)
    };
    let mut batch = marks::Batch::new(&mut pricers, &mut ledger, &mut show);
    let counts = with_estimator!(job.settings.volatility, |estimator| marks::drive(
        job, &book, &estimator, &mut batch
    ))?;

    let marked = (counted(book.positions.held.len(), "position"), counted(ledger.marks, "time"));
    notify!(Summary, "{} marked {}", marked.0, marked.1);
    counts.report(&book);
    gaps::report(&ledger, job)?;
    if let Some((file, history)) = page_file.zip(history) {
        file.write(&page::draw(job, &ledger, &history))?;
    }
    tables.commit()
}

impl Job {
    fn paths(&self) -> Vec<&PathBuf> {
        let inputs = self.market.iter().chain(&self.warmup).chain([&self.positions]);
        let tables = self.terms.paths().chain(self.input.paths());
        inputs.chain(tables).chain(&self.selection.list.symbols_file).collect()
    }

    fn check(&self) -> Result<()> {
        let Outputs { output, scenarios_out, html, .. } = &self.outputs;
        self.settings.check()?;
        require_distinct(&[
            ("--output", output),
            ("--scenarios-out", scenarios_out),
            ("--html", html),
        ])?;
        ensure!(
            !self.shocks.are_given() || scenarios_out.is_some() || html.is_some(),
            "the scenarios have nowhere to go: give --scenarios-out or --html"
        );
        ensure!(self.machine.pricers != Some(0), "positions need prices: give --pricers 1 or more");
        ensure!(self.flow.pace.is_none(), "--pace is for `run`: `risk` goes at full speed");
        Ok(())
    }
}
