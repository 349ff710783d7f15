//! The inline engine.

use crate::builder::Builder;
use crate::frame::Frame;
use crate::lines::sums_columns;
use crate::messages::raised;
use crate::task::{lend, perform, perform_here};
use anyhow::{Context, Result, anyhow, bail};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tickgate_batch::inline::Desk;
use tickgate_core::record::{ABSENT, Amendment, Expiry, Priced, Series, Side};
use tickgate_core::risk::is_share;
use tickgate_core::symbol::Name;
use tickgate_data::input::amendments;
use tickgate_data::loan::Recall;
use tickgate_data::output::{Cell, ResultColumns};
use tickgate_linux::InlineEngine;

/// More rows than these may take long enough for Ctrl-C to matter.
const FEW_ROWS: usize = 16;

/// A table's path or its name among the tables that are lent.
type Source = (PathBuf, HashMap<PathBuf, Frame>);
/// A price and a size.
type Quoted = (Option<f64>, Option<f64>);

#[pyclass(frozen, module = "tickgate._native")]
pub struct Engine {
    desk: Arc<Mutex<Desk>>,
    columns: Arc<ResultColumns>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        py: Python,
        words: Vec<OsString>,
        tables: HashMap<PathBuf, Frame>,
        saved: Option<&[u8]>,
    ) -> PyResult<Self> {
        let make = || Desk::new(tickgate::embedded::engine(&words)?, saved);
        let (desk, _) = perform_here(py, lend(tables), make)?;
        let columns = Arc::new(ResultColumns::new(desk.columns));
        Ok(Self { desk: Arc::new(Mutex::new(desk)), columns })
    }

    fn no_results(&self) -> Frame {
        Builder::new(&self.columns.columns()).take()
    }

    fn trade(
        &self,
        py: Python,
        time_ns: i64,
        symbol: &str,
        price: f64,
        size: f64,
        regular: bool,
    ) -> PyResult<Option<Frame>> {
        self.push(py, |it| Ok(it.trade(time_ns, symbol, price, size, regular)?.to_vec()))
    }

    fn quote(
        &self,
        py: Python,
        time_ns: i64,
        symbol: &str,
        bid: Quoted,
        ask: Quoted,
    ) -> PyResult<Option<Frame>> {
        self.push(py, |it| Ok(it.quote(time_ns, symbol, side(bid), side(ask))?.to_vec()))
    }

    fn option_quote(
        &self,
        py: Python,
        time_ns: i64,
        source: Source,
        bid: Quoted,
        ask: Quoted,
        is_on_future: bool,
    ) -> PyResult<()> {
        self.with_table(py, source, move |desk, path| {
            let [(symbol, request)] = desk.contracts(path)?[..] else {
                bail!("a quote is for one option: `replay` takes a table of them");
            };
            let option = request.contract();
            let Expiry::AtNs(expiry_ns) = option.expiry else {
                bail!("a quoted option needs an expiry, and not years");
            };
            let series = Series::new(option.right, option.style, option.strike, expiry_ns);
            let series = Series { is_on_future, ..series };
            Ok(desk.engine.option_quote(time_ns, symbol.as_str(), &series, side(bid), side(ask))?)
        })
    }

    fn replay(
        &self,
        py: Python,
        paths: Vec<PathBuf>,
        tables: HashMap<PathBuf, Frame>,
    ) -> PyResult<(Frame, Vec<String>)> {
        let (desk, columns) = (self.desk.clone(), self.columns.clone());
        perform(py, lend(tables), move || {
            let (mut desk, mut results) = (lock(&desk), Vec::new());
            desk.replay(&paths, &mut results)?;
            frame(&columns, &results, desk.engine.symbols())
        })
    }

    fn request(&self, py: Python, time_ns: i64, source: Source) -> PyResult<Frame> {
        let columns = self.columns.clone();
        self.with_table(py, source, move |desk, path| {
            let (mut results, recall) = (Vec::new(), Recall::current());
            for ((symbol, it), row) in desk.contracts(path)?.iter().zip(1..) {
                recall.check()?;
                let result =
                    desk.engine.request(time_ns, symbol.as_str(), it.id.as_str(), &it.contract());
                results.push(*result.with_context(|| format!("{}, row {row}", path.display()))?);
            }
            frame(&columns, &results, desk.engine.symbols())
        })
    }

    /// Each contract's symbol and place. None is added if one is refused.
    fn add(&self, py: Python, source: Source) -> PyResult<Vec<(String, u32)>> {
        self.with_table(py, source, |desk, path| {
            let mut added: Vec<(String, u32)> = Vec::new();
            for ((symbol, it), row) in desk.contracts(path)?.iter().zip(1..) {
                match desk.engine.add_contract(symbol.as_str(), it.id.as_str(), &it.contract()) {
                    Ok(place) => added.push((symbol.to_string(), place)),
                    Err(error) => {
                        added.iter().for_each(|it| _ = desk.engine.withdraw_contract(&it.0, it.1));
                        bail!("{}, row {row}: {error}", path.display());
                    }
                }
            }
            Ok(added)
        })
    }

    fn remove(&self, py: Python, symbol: &str, place: u32) -> bool {
        self.lock(py).engine.withdraw_contract(symbol, place)
    }

    fn fill(&self, py: Python, time_ns: i64, source: Source) -> PyResult<Frame> {
        let columns = self.columns.clone();
        self.with_table(py, source, move |desk, path| {
            let mut results = Vec::new();
            desk.fill(time_ns, path, &mut results)?;
            frame(&columns, &results, desk.engine.symbols())
        })
    }

    fn snapshot(&self, py: Python, time_ns: i64, symbol: &str) -> PyResult<Option<Frame>> {
        self.push(py, |engine| Ok(engine.snapshot(time_ns, symbol)?.to_vec()))
    }

    fn set_vol(
        &self,
        py: Python,
        time_ns: i64,
        symbol: &str,
        vol: &str,
    ) -> PyResult<Option<Frame>> {
        self.push(py, |engine| {
            let change = amendments::vol_change(vol).map_err(|cause| anyhow!(cause))?;
            Ok(engine.change_vol(time_ns, symbol, change)?.to_vec())
        })
    }

    fn set_rates(&self, py: Python, time_ns: i64, curve: &str) -> PyResult<Option<Frame>> {
        self.push(py, |engine| {
            let (curve, mut results) =
                (amendments::curve(curve).map_err(|it| anyhow!(it))?, vec![]);
            engine.set_rates(time_ns, &curve, |more| results.extend(more))?;
            Ok(results)
        })
    }

    fn set_dividend(
        &self,
        py: Python,
        time_ns: i64,
        symbol: &str,
        ex_date: &str,
        amount: &str,
    ) -> PyResult<Option<Frame>> {
        self.push(py, |engine| match amendments::dividend(ex_date, amount) {
            Ok(Amendment::Dividend { ex_ns, amount }) => {
                Ok(engine.set_dividend(time_ns, symbol, ex_ns, amount)?.to_vec())
            }
            other => bail!(other.expect_err("it reads only dividends")),
        })
    }

    fn risk(&self, py: Python) -> PyResult<Frame> {
        let (mut rows, mut outcome) = (Builder::new(&sums_columns()[1..]), Ok(()));
        self.lock(py).engine.risk(|account, symbol, it| {
            let names = [account, symbol].map(Cell::Text);
            let numbers = [
                it.spot,
                it.value,
                it.pnl,
                it.delta,
                it.gamma,
                it.vega,
                it.theta,
                it.rho,
                it.cash_delta,
            ];
            let counts = [it.positions, it.unpriced, it.stale].map(|it| Cell::Integer(it.into()));
            outcome = rows.row(names.into_iter().chain(numbers.map(Cell::stored)).chain(counts));
        });
        Ok(outcome.map(|()| rows.take())?)
    }

    fn save(&self, py: Python) -> PyResult<Vec<u8>> {
        self.lock(py).engine.save().map_err(raised)
    }
}

impl Engine {
    fn lock(&self, py: Python) -> MutexGuard<'_, Desk> {
        self.desk.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// The results of one event, if it has any.
    fn push(
        &self,
        py: Python,
        event: impl FnOnce(&mut InlineEngine) -> Result<Vec<Priced>> + Send,
    ) -> PyResult<Option<Frame>> {
        let pushed = py.detach(|| {
            let engine = &mut lock(&self.desk).engine;
            let results = event(engine)?;
            (!results.is_empty())
                .then(|| frame(&self.columns, &results, engine.symbols()))
                .transpose()
        });
        pushed.map_err(raised)
    }

    fn with_table<T: Send + 'static>(
        &self,
        py: Python,
        (path, tables): Source,
        work: impl FnOnce(&mut Desk, &Path) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let is_short = tables.get(&path).is_some_and(|table| table.rows <= FEW_ROWS);
        let (desk, loan) = (self.desk.clone(), lend(tables));
        let work = move || work(&mut lock(&desk), &path);
        let (done, _) =
            if is_short { perform_here(py, loan, work) } else { perform(py, loan, work) }?;
        Ok(done)
    }
}

fn lock(desk: &Mutex<Desk>) -> MutexGuard<'_, Desk> {
    desk.lock().unwrap_or_else(PoisonError::into_inner)
}

fn side((price, size): Quoted) -> Option<Side> {
    Some(Side { price: price.filter(|it| !it.is_nan())?, size: size.unwrap_or(ABSENT) })
}

fn frame(columns: &ResultColumns, results: &[Priced], symbols: &[Name]) -> Result<Frame> {
    let mut rows = Builder::new(&columns.columns());
    // Stock stands in the book as an option, and shows only in the sums.
    for result in results.iter().filter(|result| !is_share(result)) {
        rows.row(columns.row(result, symbols[result.head.symbol as usize].as_str()))?;
    }
    Ok(rows.take())
}
