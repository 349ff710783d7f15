//! Fits a market's surfaces as a run does, and shows them: as slices, beside their quotes, and on a page.

mod fits;
mod fitted;
mod history;
mod page;
mod smile;
mod snapshot;
mod tables;

use crate::market::Market;
use crate::valuer::Valuer;
use anyhow::{Result, ensure};
use fits::Fits;
pub use fitted::Fitted;
use fitted::LastFit;
use history::History;
use std::path::PathBuf;
use tables::Tables;
use tickgate_config::duration::Duration;
use tickgate_config::notify;
use tickgate_config::progress::Progress;
use tickgate_config::settings::{
    self, Fitting, Kernels, Matching, Model, NO_RATE_FOR_AMERICAN, Pricing, Simd, Spot,
    report_surface,
};
use tickgate_core::Arena;
use tickgate_core::pricing::Method;
use tickgate_core::surface::{LiveFitter, SurfaceCounts, Tally};
use tickgate_core::symbol::Name;
use tickgate_data::input::{self, InputOptions, SelectionOptions, TermsOptions};
use tickgate_data::output::{TimeFormat, require_distinct};
use tickgate_report::page::PageFile;

/// What to fit, and where it goes.
pub struct Job {
    pub market: Vec<PathBuf>,
    /// Each underlying's last fit in each such period is shown.
    pub every: Duration,
    pub outputs: Outputs,
    pub selection: SelectionOptions,
    pub input: InputOptions,
    pub matching: Matching,
    pub fitting: Fitting,
    /// What prices the quotes. It changes no slice.
    pub model: Model,
    /// The trading time in a year.
    pub year: Duration,
    pub terms: TermsOptions,
    pub simd: Simd,
}

pub struct Outputs {
    /// The slices. None is CSV on standard output.
    pub output: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub quotes_out: Option<PathBuf>,
    pub force: bool,
    pub time: TimeFormat,
}

pub fn surface(job: &Job) -> Result<Fitted> {
    let (method, simd, read) = (job.method()?, job.simd.level()?, job.paths());
    let Outputs { output, html, quotes_out, .. } = &job.outputs;
    require_distinct(&[("--output", output), ("--html", html), ("--quotes-out", quotes_out)])?;
    let page_file = job.outputs.html.as_ref();
    let page_file = page_file.map(|it| PageFile::new(it, job.outputs.force, &read)).transpose()?;
    let mut tables = Tables::stage(&job.outputs, &read)?;

    let (mut market, recorded_terms, term_tables) = job.open()?;
    let (names, terms) = (market.names.clone(), term_tables.terms());
    let surface = settings::trimmed(job.fitting.surface(), names.len(), market.option_quotes);
    let bytes = LiveFitter::bytes_needed(&surface, names.len()) + Arena::SLACK_BYTES;
    let (mut memory, counts) = (Box::new_uninit_slice(bytes), SurfaceCounts::default());
    let (arena, rules) = (&mut Arena::new(&mut memory), job.matching.rules(i64::MIN));
    let live =
        LiveFitter::new(arena, (&surface, names.len()), (rules, terms), simd, Some(&counts))?;
    let mut fits = Fits::new(live, terms, &names, job);

    let (mut valuer, mut history) = (Valuer::new(method, simd), History::default());
    let progress = Progress::new("Fitting", market.records);
    while let Some(first_ns) = market.next_time_ns() {
        // A period ends with a fit, so that the quotes that stand are those that were fitted.
        let end_ns = job.fitting.refit.multiple_from(job.every.multiple_from(first_ns));
        while let Some(event) = market.take_up_to(end_ns)? {
            fits.take(&event)?;
            progress.count(market.taken);
        }
        for symbol in fits.end_period() {
            let snapshot = fits.snapshot(symbol);
            history.add(&snapshot);
            tables.add(&snapshot, &mut valuer)?;
        }
    }
    drop(progress);

    let report = counts.report();
    report_surface(&report, |symbol| names[symbol as usize]);
    job.doubt(&history, &names, terms.curve.is_empty())?;
    ensure!(
        report.of(Tally::Fitted) > 0,
        "no expiry could be fitted: one needs bids below asks, a time before its expiry, and either \
         a spot or a strike with both its call and its put"
    );
    if let Some(file) = page_file {
        let origin = page::Origin { job, terms: &recorded_terms, report };
        file.write(&page::draw(&origin, &fits, &history, &mut valuer))?;
    }
    tables.commit()?;
    let fits = LastFit::of_all(&fits, names.len());
    let max_age_ns = job.matching.max_age.map_or(i64::MAX, |age| age.ns);
    let InputOptions { tz, expires_at_ns, .. } = job.input.clone();
    let input = InputOptions { tz, expires_at_ns, ..InputOptions::default() };
    Ok(Fitted { fits, surface, terms: term_tables, method, simd, max_age_ns, input })
}

impl Job {
    fn paths(&self) -> Vec<&PathBuf> {
        let tables = self.terms.paths().chain(self.input.paths());
        self.market.iter().chain(tables).chain(&self.selection.list.symbols_file).collect()
    }

    fn method(&self) -> Result<Method> {
        let (steps, paths, seed) = (1, Method::DEFAULT.paths, Method::DEFAULT.seed);
        let (model, greeks, kernels) = (self.model, false, Kernels::Fast);
        let pricing = Pricing { model, steps, paths, seed, greeks, kernels };
        pricing.require_fit_for_surface().map(|()| pricing.method())
    }

    fn open(&self) -> Result<(Market, settings::Terms, settings::Tables)> {
        let Self { input: options, .. } = self;
        let selection = self.selection.resolve(options)?;
        let files = options.doubting(|| input::open_market(&self.market, options, selection))?;
        options.doubting(|| input::check_quoted_strikes(&files, options))?;
        let market = Market::new(files)?;
        ensure!(
            market.option_quotes > 0,
            "a surface needs options' quotes, and the market has none: add a chain to --market"
        );
        let recorded = self.terms.load(options, market.next_time_ns())?;
        options.require_all_fitted()?;
        let tables = options.doubting(|| recorded.tables(&market.names, self.year))?;
        if tables.terms().dividends.is_empty() && !recorded.dividends.is_empty() {
            options.doubt("no symbol of --dividends is in the inputs")?;
        }
        Ok((market, recorded, tables))
    }

    fn doubt(&self, history: &History, names: &[Name], lacks_rates: bool) -> Result<()> {
        let mut unpriced = history.underlyings.iter().filter(|(_, past)| !past.has_had_spot);
        if let Some((symbol, _)) = unpriced.next() {
            let others = match unpriced.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let (records, cure) = match self.matching.spot {
                Spot::Trade => ("trade", "add trades, or quotes with --spot mid"),
                Spot::Mid => ("quote", "add quotes, or leave out --spot mid"),
            };
            notify!(
                Note,
                "no {records} gave a spot for {:?}{others}, so each expiry's forward implies one; \
                 `run` needs a real one: {cure}",
                names[*symbol as usize]
            );
        }
        match lacks_rates && history.has_american {
            true => self.input.doubt(NO_RATE_FOR_AMERICAN),
            false => Ok(()),
        }
    }
}
