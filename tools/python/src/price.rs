//! `price`, for one option and for a table in memory.

use crate::column::Column;
use crate::frame::Frame;
use crate::task::{lend, perform};
use arrow_array::StringArray;
use arrow_buffer::{Buffer, OffsetBuffer};
use memmap2::{Advice, MmapMut};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::{io, thread};
use tickgate_batch::price::lent;
use tickgate_core::pricing::{Method, Model, Problem};
use tickgate_core::record::{Status, Style, present};
use tickgate_data::input::table::{right_named, style_named};
use tickgate_data::output::{Cell, Type};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// None unless each argument is a plain scalar that needs no remark.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "a dictionary would cost as much as the price")]
pub fn price_one<'py>(
    right: &Bound<'py, PyAny>,
    style: &Bound<PyAny>,
    spot: &Bound<PyAny>,
    strike: &Bound<PyAny>,
    years: &Bound<PyAny>,
    rate: &Bound<PyAny>,
    dividend_yield: &Bound<PyAny>,
    vol: &Bound<PyAny>,
    market_price: &Bound<PyAny>,
    greeks: bool,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let optional = |it: &Bound<PyAny>| if it.is_none() { Some(None) } else { number(it).map(Some) };
    let answers = || {
        let (spot, strike, years) = (number(spot)?, number(strike)?, number(years)?);
        let problem = Problem {
            style: if style.is_none() { Style::European } else { style_named(word(style)?)? },
            dividend_yield: optional(dividend_yield)?.unwrap_or(0.0),
            vol: optional(vol)?,
            market_price: optional(market_price)?,
            ..Problem::european(right_named(word(right)?)?, spot, strike, years, number(rate)?)
        };
        problem.vol.or(problem.market_price)?;
        lent::price_one(&problem, &Method { model: Model::BlackScholes, greeks, ..Method::DEFAULT })
    };
    let Some(answers) = answers() else { return Ok(None) };
    let cells = PyDict::new(right.py());
    for (name, cell) in answers {
        match cell {
            Cell::Text(status) => cells.set_item(name, status)?,
            Cell::Number(number) => cells.set_item(name, number)?,
            _ => cells.set_item(name, f64::NAN)?,
        }
    }
    Ok(Some(cells))
}

fn number(value: &Bound<PyAny>) -> Option<f64> {
    let is_number = value.is_instance_of::<PyFloat>() || value.is_exact_instance_of::<PyInt>();
    is_number.then(|| value.extract().ok().and_then(present))?
}

fn word<'a>(value: &'a Bound<PyAny>) -> Option<&'a str> {
    value.cast::<PyString>().ok()?.to_str().ok()
}

/// The answers alone, what the table's own columns are called beside them, and the notes.
#[pyfunction]
pub fn price_table(
    py: Python,
    words: Vec<OsString>,
    tables: std::collections::HashMap<PathBuf, Frame>,
    threads: Option<NonZeroUsize>,
) -> PyResult<(Frame, Vec<String>, Vec<String>)> {
    let ((answers, echoed), notes) = perform(py, lend(tables), move || {
        let threads = threads.map_or_else(thread::available_parallelism, Ok)?;
        let priced = lent::price(&tickgate::embedded::price_job(&words)?, threads, Floats::new)?;
        let mut numbers = priced.numbers.into_iter();
        let column = |holds| match holds {
            Type::Text => statuses(&priced.statuses),
            _ => numbers.next().expect("each column of numbers has them").into_column(),
        };
        let names = priced.added.iter().map(|it| it.name.to_owned()).collect();
        let columns = priced.added.iter().map(|it| it.holds).map(column).collect();
        Ok((Frame { names, columns, rows: priced.statuses.len() }, priced.echoed))
    })?;
    Ok((answers, echoed, notes))
}

fn statuses(statuses: &[Status]) -> Column {
    let offsets = OffsetBuffer::from_lengths(statuses.iter().map(|status| status.name().len()));
    let runs = statuses.chunk_by(|one, next| one == next);
    let text = String::from_iter(runs.map(|run| run[0].name().repeat(run.len())));
    Column::of(StringArray::new(offsets, text.into_bytes().into(), None))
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
        Column::of_floats(match self {
            Self::Small(floats) => floats.into(),
            Self::Large(pages, bytes) => {
                Buffer::from(bytes::Bytes::from_owner(pages).slice(..bytes)).into()
            }
        })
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
