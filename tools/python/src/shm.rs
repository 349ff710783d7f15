//! The reader of a service's shared memory.

use crate::builder::Builder;
use crate::frame::Frame;
use crate::messages::raised;
use pyo3::prelude::*;
use std::path::PathBuf;
use tickgate_core::symbol::Name;
use tickgate_data::output::ResultColumns;
use tickgate_linux::shm::{Next, Reader};

#[pyclass(module = "tickgate._native")]
pub struct SharedMemory {
    reader: Reader,
    columns: ResultColumns,
    /// How the service has gone, once all that it published is read.
    #[pyo3(get)]
    ending: Option<&'static str>,
}

#[pymethods]
impl SharedMemory {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let reader = Reader::open(&path).map_err(raised)?;
        Ok(Self { columns: ResultColumns::new(reader.columns()), reader, ending: None })
    }

    /// Up to `most` new results, and how many were lost.
    fn poll(&mut self, symbols: Vec<String>, most: usize) -> PyResult<(Frame, u64)> {
        let (mut rows, mut lost_in_all) = (Builder::new(&self.columns.columns()), 0);
        for _ in 0..most {
            match self.reader.poll() {
                Next::Result(_, symbol) if !is_wanted(&symbols, &symbol) => {}
                Next::Result(result, symbol) => {
                    rows.row(self.columns.row(&result, symbol.as_str()))?
                }
                Next::Overrun { lost } => lost_in_all += lost,
                Next::Pending => break,
                gone @ (Next::Ended | Next::Killed) => {
                    self.ending = Some(if matches!(gone, Next::Ended) {
                        "has stopped"
                    } else {
                        "was killed"
                    });
                    break;
                }
            }
        }
        Ok((rows.take(), lost_in_all))
    }

    /// The book's latest values in its order, for `symbols` or for all, and how many found no room.
    fn latest(&self, symbols: Vec<String>) -> PyResult<(Frame, u64)> {
        let mut values = Vec::from_iter(self.reader.all_latest());
        values.retain(|(_, symbol)| is_wanted(&symbols, symbol));
        values.sort_by_key(|(result, symbol)| (result.place_in_book(), *symbol));
        let mut rows = Builder::new(&self.columns.columns());
        values
            .iter()
            .try_for_each(|(it, symbol)| rows.row(self.columns.row(it, symbol.as_str())))?;
        Ok((rows.take(), self.reader.unlisted()))
    }
}

fn is_wanted(symbols: &[String], symbol: &Name) -> bool {
    symbols.is_empty() || symbols.iter().any(|name| name == symbol.as_str())
}
