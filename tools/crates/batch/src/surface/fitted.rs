//! Each underlying's last fit, kept to price any strike and expiry.

use super::fits::Fits;
use super::snapshot::{Snapshot, Underlying};
use crate::price::answers;
use crate::valuer::{Case, Valuer};
use anyhow::{Context, Result};
use std::path::Path;
use tickgate_config::settings::Tables;
use tickgate_core::Arena;
use tickgate_core::pricing::{Method, SimdLevel, Valuation};
use tickgate_core::record::{ABSENT, Contract, Expiry, Status, Style};
use tickgate_core::surface::{Slice, Surface, Surfaces};
use tickgate_data::input::{self, InputOptions, column, table::Table};
use tickgate_data::output::{Cell, Column, Destination, TimeFormat, Type, style_name};

const BATCH_ROWS: usize = 256;

pub struct Fitted {
    pub(super) fits: Vec<LastFit>,
    pub(super) surface: Surface,
    pub(super) terms: Tables,
    pub(super) method: Method,
    pub(super) simd: SimdLevel,
    pub(super) max_age_ns: i64,
    /// How the rows that are asked about are read.
    pub(super) input: InputOptions,
}

pub(super) struct LastFit {
    of: Underlying,
    /// Each with the style of its quotes.
    slices: Vec<(Slice, Style)>,
}

impl LastFit {
    /// One for each of so many symbols.
    pub fn of_all(fits: &Fits, symbols: usize) -> Vec<Self> {
        let last = |symbol| {
            let snapshot = fits.snapshot(symbol);
            let style = |it: &Slice| snapshot.style(it.expiry_ns).unwrap_or(Style::European);
            let slices = snapshot.slices().map(|slice| (*slice, style(slice))).collect();
            Self { of: snapshot.of.clone(), slices }
        };
        (0..symbols as u32).map(last).collect()
    }

    /// That of the quotes which expire nearest.
    fn style(&self, expiry: Expiry) -> Option<Style> {
        let years_to = |expiry: Expiry| expiry.years_from(self.of.fitted_ns);
        let gap = |it: &Slice| (years_to(Expiry::AtNs(it.expiry_ns)) - years_to(expiry)).abs();
        Some(self.slices.iter().min_by(|a, b| gap(&a.0).total_cmp(&gap(&b.0)))?.1)
    }
}

impl Fitted {
    /// The underlyings that have a slice.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.fits.iter().filter(|fit| !fit.slices.is_empty()).map(|fit| fit.of.name.as_str())
    }

    /// Prices the `contracts` as a run would just after their underlyings' last fits. Without a
    /// column of styles, each has that of the quotes.
    pub fn price(&self, contracts: &Path, greeks: bool, output: &Path) -> Result<()> {
        let mut table = Table::open(contracts, &self.input.for_table(column::OF_OPTIONS))?;
        let has_styles = table.has(column::STYLE);
        let contracts = input::read_gapped_contracts(&mut table, &self.input)?;

        let bytes = Surfaces::bytes_needed(&self.surface, self.fits.len()) + Arena::SLACK_BYTES;
        let mut memory = Box::new_uninit_slice(bytes);
        let mut surfaces =
            Surfaces::new(&mut Arena::new(&mut memory), &self.surface, self.fits.len())?;
        for fit in &self.fits {
            fit.slices.iter().for_each(|(slice, _)| surfaces.install(fit.of.symbol, slice));
        }
        let (terms, method) = (self.terms.terms(), Method { greeks, ..self.method });

        let answers = answers::of(method.columns());
        let own = [("style", Type::Text), ("vol", Type::Number)];
        let own = own.into_iter().map(|(name, holds)| Column { name, holds });
        let columns = Vec::from_iter(own.chain(answers.iter().map(|answer| answer.column)));
        let destination =
            Destination { output: output.into(), force: false, time: TimeFormat::default() };
        let (outlet, file) = destination.stage_table(&[] as &[&Path])?;
        let (mut out, mut valuer) = (outlet.start(&columns)?, Valuer::new(method, self.simd));
        for contracts in contracts.chunks(BATCH_ROWS) {
            let mut rows = Vec::new();
            for contract in contracts {
                let Some((symbol, request)) = contract else {
                    rows.push((None, (None, Status::Invalid)));
                    continue;
                };
                let fit = self.fit_of(symbol.as_ref().map_or("*", |it| it.as_str()))?;
                let Contract { right, style, strike, expiry, .. } = request.contract();
                let style = fit.style(expiry).filter(|_| !has_styles).unwrap_or(style);
                let snapshot = Snapshot {
                    of: &fit.of,
                    board: None,
                    surfaces: &surfaces,
                    terms: &terms,
                    quote_age_ns: self.surface.quote_age_ns,
                    max_age_ns: self.max_age_ns,
                };
                rows.push((Some(style), snapshot.case((right, style, strike, expiry))));
            }
            let cases: Vec<Case> = rows.iter().filter_map(|it| it.1.0.clone()).collect();
            let mut valuations = valuer.value(&cases).into_iter();
            for (style, (case, status)) in rows {
                let valuation = case.as_ref().and_then(|_| valuations.next());
                let mut valuation = valuation.unwrap_or(Valuation::refused(status));
                valuation.status = valuation.status.min(status);
                let vol = case.filter(|_| valuation.status > Status::Expired);
                let vol = vol.and_then(|case| case.problem.vol).unwrap_or(ABSENT);
                let own = [
                    style.map_or(Cell::Absent, |it| Cell::Text(style_name(it))),
                    Cell::stored(vol),
                ];
                out.row(own.into_iter().chain(answers.iter().map(|it| (it.cell)(&valuation))))?;
            }
        }
        out.finish()?;
        file.commit()
    }

    fn fit_of(&self, symbol: &str) -> Result<&LastFit> {
        let fit = self.fits.iter().find(|fit| fit.of.name.as_str() == symbol);
        fit.with_context(|| {
            let symbols = Vec::from_iter(self.symbols().take(10)).join(", ");
            format!("the market has no {symbol:?}: those with a surface start with {symbols}")
        })
    }
}
