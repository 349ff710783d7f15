//! An inline engine that has a run's settings, and takes its contracts, fills and markets from
//! tables as a run does.

use crate::market::Market;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use tickgate_config::settings::{Settings, Simd, Vol};
use tickgate_core::inline;
use tickgate_core::record::{EventView, Priced, Request};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Columns;
use tickgate_core::volatility::{Ewma, StandardEstimator};
use tickgate_data::input::table::Table;
use tickgate_data::input::{self, InputOptions, Positions, Selection, TermsOptions, column};
use tickgate_linux::InlineEngine;

/// What the windows get unless more is asked for: a full week of minutes for a hundred symbols.
const USUAL_PANES_MOST: usize = 1 << 20;

pub struct Options {
    pub max_symbols: usize,
    pub max_contracts: usize,
    pub max_positions: usize,
    pub panes: Option<usize>,
    pub input: InputOptions,
    pub settings: Settings,
    pub terms: TermsOptions,
    pub simd: Simd,
}

pub struct Desk {
    pub engine: InlineEngine,
    /// The groups of columns that its results may have.
    pub columns: Columns,
    input: InputOptions,
}

impl Desk {
    /// A new engine, or one that goes on from what another has `saved`.
    pub fn new(options: Options, saved: Option<&[u8]>) -> Result<Self> {
        let Options { max_symbols, max_contracts, max_positions, input, settings, .. } = options;
        let Settings { matching, volatility, pricing, .. } = &settings;
        settings.check()?;
        input.doubt_vol(volatility.vol)?;
        let terms = options.terms.load(&input, None)?;
        let payers = terms.payers();
        let tables = terms.tables(&payers, volatility.year)?;
        let (sampling, half_life_ns) = (volatility.sampling(), volatility.half_life.ns);
        let estimator = match volatility.vol {
            Vol::Realized => StandardEstimator::Realized(sampling),
            Vol::Ewma => StandardEstimator::Ewma(Ewma { sampling, half_life_ns }),
            Vol::PriceStddev => StandardEstimator::PriceStddev,
            Vol::Surface => StandardEstimator::Fixed(0.0),
            Vol::Fixed(vol) => StandardEstimator::Fixed(vol),
        };
        let has_windows = !matches!(estimator, StandardEstimator::Fixed(_));
        let inline = inline::Settings {
            estimator,
            span: volatility.span(),
            surface: settings.surface(),
            method: pricing.method(),
            simd: Some(options.simd.level()?),
            rules: matching.rules(i64::MIN),
            terms: tables.terms(),
            symbols: &Vec::from_iter(payers.iter().map(Name::as_str)),
            max_positions,
            panes: options.panes.or(has_windows.then_some(USUAL_PANES_MOST)),
            ..inline::Settings::new(max_symbols, max_contracts)
        };
        let engine = match saved {
            Some(saved) => InlineEngine::restore(&inline, saved)?,
            None => InlineEngine::new(&inline)?,
        };
        let surface = if inline.surface.is_some() { Columns::SURFACE } else { Columns::NONE };
        let columns = inline.method.columns() | Columns::IMPLIED_VOL | surface;
        Ok(Self { engine, columns, input })
    }

    /// Each row's symbol, which may be `*`, with its contract and id.
    pub fn contracts(&self, path: &Path) -> Result<Vec<(Name, Request)>> {
        let options = self.options();
        let mut table = Table::open(path, &options.for_table(column::OF_OPTIONS))?;
        let contracts = options.doubting(|| input::read_contracts(&mut table, &options))?;
        let any = Name::new("*").expect("it is short");
        Ok(contracts.into_iter().map(|(symbol, it)| (symbol.unwrap_or(any), it)).collect())
    }

    /// Adds every row of a table of fills, or none if one cannot be read.
    pub fn fill(&mut self, time_ns: i64, path: &Path, results: &mut Vec<Priced>) -> Result<()> {
        let options = InputOptions { strict: true, ..self.options() };
        for position in Positions::read(path, &options)?.held {
            let filled = self.engine.fill(time_ns, position.symbol.as_str(), &position.fill());
            let place = || format!("{}, row {}", path.display(), position.line);
            results.extend(filled.with_context(place)?.unwrap_or_default());
        }
        Ok(())
    }

    /// Pushes a market's trades, quotes and options' quotes, in a run's order.
    pub fn replay(&mut self, paths: &[PathBuf], results: &mut Vec<Priced>) -> Result<()> {
        let files = input::open_market(paths, &self.options(), Selection::default())?;
        let (mut market, engine) = (Market::new(files)?, &mut self.engine);
        while let Some(event) = market.take_up_to(i64::MAX)? {
            let time_ns = event.head().time_ns;
            let symbol = market.names[event.head().symbol as usize].as_str();
            results.extend(match event.view()? {
                EventView::Trade(it) => {
                    engine.trade(time_ns, symbol, it.price, it.size, it.is_regular())?
                }
                EventView::Quote(it) => engine.quote(time_ns, symbol, it.bid(), it.ask())?,
                EventView::OptionQuote(it) => {
                    engine.option_quote(time_ns, symbol, &it.series(), it.bid(), it.ask())?;
                    &[]
                }
                _ => unreachable!("a market holds ticks and options' quotes"),
            });
        }
        Ok(())
    }

    /// Each call's doubts are its own, even if an earlier call had the same.
    fn options(&self) -> InputOptions {
        InputOptions { given: Default::default(), ..self.input.clone() }
    }
}
