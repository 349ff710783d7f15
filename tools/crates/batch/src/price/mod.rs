//! Values a table of options, or implies the volatilities of a quoted chain.

pub(crate) mod answers;
mod batch;
mod chain;
mod columns;
pub mod lent;
mod quotes;
mod spread;
mod table;
mod terms;

use anyhow::{Result, ensure};
use chain::Chains;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;
pub use terms::PriceTermsOptions;
use tickgate_config::notify;
use tickgate_config::settings::{Model, Pricing, Simd};
use tickgate_data::input::{InputOptions, cboe, column, table::Table};
use tickgate_data::output::{self, Destination, Format, Outlet, TableFile, TimeFormat};

/// A table or a chain to value, and where the values go.
pub struct Job {
    pub file: PathBuf,
    /// None is CSV on standard output.
    pub output: Option<PathBuf>,
    /// Where a chain also goes as a book.
    pub book_out: Option<PathBuf>,
    pub force: bool,
    pub time: TimeFormat,
    /// If not, a chain is valued by `black-scholes`.
    pub is_model_chosen: bool,
    /// Whether the file is a chain, to be priced from its surface too.
    pub has_surface: bool,
    pub pricing: Pricing,
    pub terms: PriceTermsOptions,
    pub simd: Simd,
    /// The most that price a table. None is one for each core.
    pub threads: Option<NonZeroUsize>,
    pub input: InputOptions,
}

pub fn price(job: &Job) -> Result<()> {
    ensure!(
        !job.book_out.iter().zip(&job.output).any(|(book, out)| output::is_same_output(book, out)),
        "--output and --book-out name the same file"
    );
    if job.has_surface {
        let model = if job.is_model_chosen { job.pricing.model } else { Model::BlackScholes };
        Pricing { model, ..job.pricing.clone() }.require_fit_for_surface()?;
    }
    let (outlet, file) = job.output.as_deref().map(|path| job.stage(path)).transpose()?.unzip();
    let book = job.book_out.as_deref().map(|path| job.stage(path)).transpose()?;
    let outlet = outlet.map_or_else(|| output::stdout(Format::Csv, job.time), Ok)?;

    let terms = job.terms.load(&job.input)?;
    if job.has_surface {
        Chains::open(job, &terms)?.price(job, &terms, outlet, book)?;
        return file.map_or(Ok(()), TableFile::commit);
    }
    let mut input = Table::open(&job.file, &job.input.for_table(column::OF_OPTIONS))?;
    job.input.columns.require_all_fitted()?;
    if cboe::is_chain(&input) {
        let chains = Chains::of_cboe(&mut input, job, &terms)?;
        for name in input.ignored_constants() {
            let cause = "a Cboe quote table's terms come from its quotes";
            job.input
                .doubt(format_args!("the {name} that is given for all rows is ignored: {cause}"))?;
        }
        chains.price(job, &terms, outlet, book)?;
    } else {
        let name = input.name();
        ensure!(
            book.is_none(),
            "{name} is not a Cboe quote table, which --book-out needs without --vol surface"
        );
        job.input.doubting(|| table::price(&mut input, job, &terms, outlet))?;
        terms.doubt_unused_dividends(&job.input)?;
    }
    if let Some(skipped) = input.into_bad_rows().summary() {
        notify!(Summary, "{skipped}");
    }
    file.map_or(Ok(()), TableFile::commit)
}

impl Job {
    fn threads(&self) -> NonZeroUsize {
        self.threads.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    fn stage(&self, output: &Path) -> Result<(Outlet, TableFile)> {
        let tables = self.terms.tables.paths().chain(self.input.paths());
        let inputs: Vec<&PathBuf> = tables.chain([&self.file]).collect();
        Destination { output: output.to_owned(), force: self.force, time: self.time }
            .stage_table(&inputs)
    }
}
