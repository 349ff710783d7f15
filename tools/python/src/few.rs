//! `price` for one option or a short strip, where setting up a table would cost more than the prices.

use crate::column::{Cells, Column};
use crate::frame::Frame;
use pyo3::IntoPyObjectExt;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyType};
use std::sync::Arc;
use tickgate_batch::price::lent::price_few;
use tickgate_core::pricing::{Method, Model, Problem};
use tickgate_core::record::Style;
use tickgate_data::input::table::{right_named, style_named};
use tickgate_data::output::{Cell, Type};

/// So many European options take about as long as starting a thread.
const STRIP_ROWS_MOST: usize = 4096;

enum Numbers {
    None,
    One(f64),
    Many(Vec<f64>),
}

/// A dictionary for scalars, or a frame for a strip of European options. None if any argument is
/// less plain than that, or needs a remark.
#[pyfunction]
pub fn price_plainly<'py>(
    right: &Bound<'py, PyAny>,
    style: &Bound<PyAny>,
    numbers: [Bound<PyAny>; 7],
    greeks: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, method) =
        (right.py(), Method { model: Model::BlackScholes, greeks, ..Method::DEFAULT });
    let Some((problems, is_strip)) = problems(right, style, &numbers) else { return Ok(None) };
    let Some((answers, valuations)) = price_few(&problems, &method) else { return Ok(None) };
    if !is_strip {
        let cells = PyDict::new(py);
        for answer in answers {
            match (answer.cell)(&valuations[0]) {
                Cell::Text(status) => cells.set_item(answer.column.name, status)?,
                _ => cells.set_item(answer.column.name, answer.number(&valuations[0]))?,
            }
        }
        return Ok(Some(cells.into_any()));
    }
    let (names, columns) = (answers.iter())
        .map(|answer| {
            let column = match answer.column.holds {
                Type::Text => Column(Cells::Statuses(Arc::new(
                    valuations.iter().map(|it| it.status).collect(),
                ))),
                _ => {
                    Column::of_floats(Vec::from_iter(valuations.iter().map(|it| answer.number(it))))
                }
            };
            (answer.column.name.to_owned(), column)
        })
        .unzip();
    Frame { names, columns, rows: valuations.len() }.into_bound_py_any(py).map(Some)
}

fn problems(
    right: &Bound<PyAny>,
    style: &Bound<PyAny>,
    numbers: &[Bound<PyAny>; 7],
) -> Option<(Vec<Problem<'static>>, bool)> {
    let style = if style.is_none() { Style::European } else { style_named(word(style)?)? };
    let right = right_named(word(right)?)?;
    let (mut given, mut rows) = ([const { Numbers::None }; 7], None);
    for (given, value) in given.iter_mut().zip(numbers) {
        *given = Numbers::of(value)?;
        if let Numbers::Many(many) = given
            && (*rows.get_or_insert(many.len()) != many.len() || style != Style::European)
        {
            return None;
        }
    }
    let [spot, strike, years, rate, dividend_yield, vol, market_price] = &given;
    let problem = |row| {
        vol.at(row).or(market_price.at(row))?;
        Some(Problem {
            style,
            dividend_yield: dividend_yield.at(row).unwrap_or(0.0),
            vol: vol.at(row),
            market_price: market_price.at(row),
            ..Problem::european(
                right,
                spot.at(row)?,
                strike.at(row)?,
                years.at(row)?,
                rate.at(row)?,
            )
        })
    };
    Some(((0..rows.unwrap_or(1)).map(problem).collect::<Option<_>>()?, rows.is_some()))
}

impl Numbers {
    /// Without a NaN, which would stand for none.
    fn of(value: &Bound<PyAny>) -> Option<Self> {
        static ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        if value.is_none() {
            return Some(Self::None);
        } else if let Some(one) = number(value) {
            return Some(Self::One(one));
        }
        let is_short = || value.len().is_ok_and(|rows| (1..=STRIP_ROWS_MOST).contains(&rows));
        let many: Vec<f64> = if let Ok(list) = value.cast_exact::<PyList>() {
            is_short().then(|| list.iter().map(|it| number(&it)).collect::<Option<_>>())??
        } else if value.is_exact_instance(ARRAY.import(value.py(), "numpy", "ndarray").ok()?) {
            let whole = || Some(strip::<i64>(value)?.into_iter().map(|it| it as f64).collect());
            is_short().then(|| strip(value).or_else(whole))??
        } else {
            return None;
        };
        (!many.iter().any(|it| it.is_nan())).then_some(Self::Many(many))
    }

    fn at(&self, row: usize) -> Option<f64> {
        match self {
            Self::None => None,
            Self::One(one) => Some(*one),
            Self::Many(many) => Some(many[row]),
        }
    }
}

fn strip<T: pyo3::buffer::Element>(array: &Bound<PyAny>) -> Option<Vec<T>> {
    // A format with a second letter starts with a byte order.
    let is_plain = |it: &PyBuffer<T>| it.dimensions() == 1 && it.format().count_bytes() == 1;
    PyBuffer::get(array).ok().filter(is_plain)?.to_vec(array.py()).ok()
}

fn number(value: &Bound<PyAny>) -> Option<f64> {
    let is_number = value.is_instance_of::<PyFloat>() || value.is_exact_instance_of::<PyInt>();
    is_number.then(|| value.extract().ok().filter(|it: &f64| !it.is_nan()))?
}

fn word<'a>(value: &'a Bound<PyAny>) -> Option<&'a str> {
    value.cast::<PyString>().ok()?.to_str().ok()
}
