//! `price` for a table in memory.

use crate::column::{Cells, Column};
use crate::frame::Frame;
use crate::task::{lend, perform};
use arrow_buffer::Buffer;
use memmap2::{Advice, MmapMut};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use tickgate_batch::price::lent;
use tickgate_data::output::Type;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The answers alone, what the table's own columns are called beside them, and the notes.
#[pyfunction]
pub fn price_table(
    py: Python,
    words: Vec<OsString>,
    tables: HashMap<PathBuf, Frame>,
) -> PyResult<(Frame, Vec<String>, Vec<String>)> {
    let ((answers, echoed), notes) = perform(py, lend(tables), move || {
        let priced = lent::price(&tickgate::embedded::price_job(&words)?, Floats::new)?;
        let (mut numbers, statuses) = (priced.numbers.into_iter(), Arc::new(priced.statuses));
        let column = |holds| match holds {
            Type::Text => Column(Cells::Statuses(statuses.clone())),
            _ => numbers.next().expect("each column of numbers has them").into_column(),
        };
        let names = priced.added.iter().map(|it| it.name.to_owned()).collect();
        let columns = priced.added.iter().map(|it| it.holds).map(column).collect();
        Ok((Frame { names, columns, rows: statuses.len() }, priced.echoed))
    })?;
    Ok((answers, echoed, notes))
}

/// A large column gets huge pages, as numpy's do: faulting small ones in costs more than pricing.
enum Floats {
    Small(Vec<f64>),
    Large(MmapMut, usize),
}

impl Floats {
    fn new(count: usize) -> io::Result<Self> {
        let bytes = count * size_of::<f64>();
        if bytes < HUGE_PAGE_BYTES {
            return Ok(Self::Small(vec![0.0; count]));
        }
        let pages = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE_BYTES))?;
        // It is only a hint.
        _ = pages.advise(Advice::HugePage);
        Ok(Self::Large(pages, bytes))
    }

    fn into_column(self) -> Column {
        match self {
            Self::Small(floats) => Column::of_floats(floats),
            Self::Large(pages, bytes) => {
                Column::of_floats(Buffer::from(bytes::Bytes::from_owner(pages).slice(..bytes)))
            }
        }
    }
}

impl AsMut<[f64]> for Floats {
    fn as_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Small(floats) => floats,
            Self::Large(pages, bytes) => bytemuck::cast_slice_mut(&mut pages[..*bytes]),
        }
    }
}
