//! Columns from numpy's arrays, and numpy's arrays from columns.

use crate::column::{Cells, Column};
use crate::values::spell;
use arrow_array::builder::LargeStringBuilder;
use arrow_array::{
    BooleanArray, Date32Array, Int64Array, TimestampMicrosecondArray, TimestampNanosecondArray,
    UInt64Array,
};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use arrow_schema::DataType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::collections::HashMap;
use tickgate_config::time::DAY_NS;
use tickgate_core::record::Status;
use tickgate_data::loan::{Meaning, Value};

/// numpy's `NaT`.
const NO_TIME: i64 = i64::MIN;

/// Of `bytes` that hold eight for each cell.
pub fn column(bytes: Buffer, kind: &str) -> PyResult<Column> {
    let times =
        || bytes.typed_data::<i64>().iter().map(|time| Some(*time).filter(|it| *it != NO_TIME));
    Ok(match kind {
        "float" => Column::of_floats(bytes),
        "int" => Column::of(Int64Array::new(bytes.into(), None)),
        "uint" => Column::of(UInt64Array::new(bytes.into(), None)),
        "bool" => Column::of(BooleanArray::from_iter(times().map(|it| it.map(|it| it != 0)))),
        "utc" => Column::of(TimestampNanosecondArray::from_iter(times()).with_timezone("UTC")),
        "ns" => Column::of(TimestampNanosecondArray::from_iter(times())),
        "us" => Column::of(TimestampMicrosecondArray::from_iter(times())),
        "D" => {
            let days = times().map(|day| day.map(|it| i32::try_from(it).unwrap_or(i32::MAX)));
            Column::of(Date32Array::from_iter(days))
        }
        _ => return Err(PyValueError::new_err(format!("{kind} is no kind of array"))),
    })
}

/// `spell` gives the text of a cell that is no string, or None for an absent one.
pub fn of_objects(cells: &Bound<PyAny>, spell: &Bound<PyAny>) -> PyResult<Column> {
    let mut texts = LargeStringBuilder::new();
    for cell in cells.try_iter()? {
        let cell = cell?;
        let text = if cell.is_instance_of::<PyString>() { cell } else { spell.call1((cell,))? };
        texts.append_option(text.cast::<PyString>().ok().map(|it| it.to_str()).transpose()?);
    }
    Ok(Column::of(texts.finish()))
}

/// Memory for numpy to read in place.
#[pyclass(frozen, module = "tickgate._native")]
pub struct View {
    bytes: Buffer,
    len: usize,
    dtype: &'static str,
}

impl View {
    fn of<T: ArrowNativeType>(cells: impl Into<ScalarBuffer<T>>, dtype: &'static str) -> Self {
        let cells = cells.into();
        Self { len: cells.len(), bytes: cells.into_inner(), dtype }
    }
}

#[pymethods]
impl View {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (interface, is_read_only) = (PyDict::new(py), true);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.len,))?;
        interface.set_item("typestr", self.dtype)?;
        interface.set_item("data", (self.bytes.as_ptr().expose_provenance(), is_read_only))?;
        Ok(interface)
    }
}

/// The column as numbers or times; or as keys, with the words that they stand for.
pub fn view(column: &Column) -> PyResult<(View, Option<Vec<Option<String>>>)> {
    let rows = 0..column.len();
    if let Some((floats, rows)) = column.floats(rows.clone()) {
        return Ok((View::of(floats.slice(rows.start, rows.len()), "<f8"), None));
    }
    if let Cells::Statuses(statuses) = &column.0 {
        let keys = Vec::from_iter(statuses.iter().map(|status| *status as u8));
        let words = Status::ALL.iter().map(|status| Some(status.name().to_owned()));
        return Ok((View::of(keys, "|u1"), Some(words.collect())));
    }
    let holds = match column.holds() {
        DataType::Dictionary(_, values) => values,
        holds => holds,
    };
    let has_nulls = matches!(&column.0, Cells::Arrow(it) if it.arrays.iter().any(|it| it.1.logical_null_count() > 0));
    let view = match holds {
        DataType::Boolean if !has_nulls => {
            View::of(cells(column, |it| Some(u8::from(matches!(it, Value::Flag(true)))))?, "|b1")
        }
        DataType::UInt64 if !has_nulls => View::of(cells(column, whole::<u64>)?, "<u8"),
        _ if holds.is_integer() && !has_nulls => View::of(cells(column, whole::<i64>)?, "<i8"),
        DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 => {
            View::of(cells(column, time_ns)?, "<M8[ns]")
        }
        _ if holds.is_numeric() || *holds == DataType::Boolean => {
            View::of(cells(column, float)?, "<f8")
        }
        _ => return words(column).map(|(keys, words)| (View::of(keys, "<u4"), Some(words))),
    };
    Ok((view, None))
}

/// Each cell's place among the distinct words, of which the first is none.
fn words(column: &Column) -> PyResult<(Vec<u32>, Vec<Option<String>>)> {
    let (mut places, mut words, mut text) = (HashMap::new(), vec![None], Vec::new());
    let keys = cells(column, |value| {
        text.clear();
        spell(value, &mut text)?;
        if !matches!(value, Value::Absent) && !places.contains_key(&text) {
            places.insert(text.clone(), words.len() as u32);
            words.push(String::from_utf8(text.clone()).ok());
        }
        Some(if let Value::Absent = value { 0 } else { places[&text] })
    })?;
    Ok((keys, words))
}

fn cells<T>(column: &Column, mut convert: impl FnMut(Value) -> Option<T>) -> PyResult<Vec<T>> {
    let mut cells = Vec::with_capacity(column.len());
    column.read(0..column.len(), &mut |value| cells.extend(convert(value)));
    let holds = column.holds();
    let misfit = || format!("numpy cannot hold this column of {holds}: read it through Arrow");
    (cells.len() == column.len()).then_some(cells).ok_or_else(|| PyTypeError::new_err(misfit()))
}

fn whole<T: TryFrom<i128>>(value: Value) -> Option<T> {
    if let Value::Integer(integer, _) = value { integer.try_into().ok() } else { None }
}

fn time_ns(value: Value) -> Option<i64> {
    match value {
        Value::Integer(count, Meaning::Timestamp { unit_ns, .. }) => {
            (count * unit_ns).try_into().ok()
        }
        Value::Integer(days, _) => (days * i128::from(DAY_NS)).try_into().ok(),
        _ => Some(NO_TIME),
    }
}

fn float(value: Value) -> Option<f64> {
    match value {
        Value::Absent => Some(f64::NAN),
        Value::Number(number) => Some(number),
        Value::Flag(flag) => Some(flag.into()),
        Value::Integer(integer, Meaning::Decimal { scale }) => {
            format!("{integer}e-{scale}").parse().ok()
        }
        Value::Integer(integer, _) => Some(integer as f64),
        _ => None,
    }
}
