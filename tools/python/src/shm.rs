//! The reader of a service's shared memory.

use crate::builder::Builder;
use crate::frame::Frame;
use crate::messages::raised;
use pyo3::exceptions::PyConnectionError;
use pyo3::prelude::*;
use std::path::PathBuf;
use tickgate_core::record::Priced;
use tickgate_core::risk::is_share;
use tickgate_core::symbol::Name;
use tickgate_data::output::ResultColumns;
use tickgate_linux::shm::{Next, Reader};

/// A service may publish as fast as it is read.
const LOOKOUT_ROWS_MOST: usize = 1 << 20;

#[pyclass(module = "tickgate._native")]
pub struct SharedMemory {
    reader: Reader,
    /// It looks out for the service's end, without taking results from the other.
    lookout: Reader,
    columns: ResultColumns,
}

#[pymethods]
impl SharedMemory {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let (reader, lookout) =
            (Reader::open(&path).map_err(raised)?, Reader::open(&path).map_err(raised)?);
        Ok(Self { columns: ResultColumns::new(reader.columns()), reader, lookout })
    }

    /// Up to `most` new results, and how many were lost.
    fn poll(&mut self, symbols: Vec<String>, most: usize) -> PyResult<(Frame, u64)> {
        let (mut rows, mut lost_in_all) = (Builder::new(&self.columns.columns()), 0);
        for _ in 0..most {
            match self.reader.poll() {
                Next::Result(result, symbol) if !is_wanted(&symbols, (&result, &symbol)) => {}
                Next::Result(result, symbol) => {
                    rows.row(self.columns.row(&result, symbol.as_str()))?
                }
                Next::Overrun { lost } => lost_in_all += lost,
                end if rows.rows == 0 && lost_in_all == 0 => {
                    return require_service(&end).map(|()| (rows.take(), 0));
                }
                _ => break,
            }
        }
        Ok((rows.take(), lost_in_all))
    }

    /// The book's latest values in its order, how many found no room, and the service's heartbeat.
    fn latest(&mut self, symbols: Vec<String>) -> PyResult<(Frame, u64, i64)> {
        let mut news = std::iter::repeat_with(|| self.lookout.poll()).take(LOOKOUT_ROWS_MOST);
        news.find(|it| !matches!(it, Next::Result(..) | Next::Overrun { .. }))
            .iter()
            .try_for_each(require_service)?;
        let mut values = Vec::from_iter(self.reader.all_latest());
        values.retain(|(result, symbol)| is_wanted(&symbols, (result, symbol)));
        values.sort_by_key(|(result, symbol)| (result.place_in_book(), *symbol));
        let mut rows = Builder::new(&self.columns.columns());
        values
            .iter()
            .try_for_each(|(it, symbol)| rows.row(self.columns.row(it, symbol.as_str())))?;
        Ok((rows.take(), self.reader.unlisted(), self.reader.heartbeat_ns()))
    }
}

fn require_service(next: &Next) -> PyResult<()> {
    match next {
        Next::Ended => Err(PyConnectionError::new_err("the service has stopped")),
        Next::Killed => Err(PyConnectionError::new_err("the service was killed")),
        _ => Ok(()),
    }
}

/// Stock stands in the book as an option, and shows only in the sums.
fn is_wanted(symbols: &[String], (result, symbol): (&Priced, &Name)) -> bool {
    !is_share(result) && (symbols.is_empty() || symbols.iter().any(|name| name == symbol.as_str()))
}
