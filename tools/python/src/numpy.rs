//! Columns from numpy's arrays, and numpy's arrays from columns.

use crate::column::Column;
use crate::values::spell;
use arrow_array::builder::LargeStringBuilder;
use arrow_array::types::{Date32Type, UInt32Type};
use arrow_array::{
    DictionaryArray, Int64Array, StringArray, TimestampNanosecondArray, UInt64Array,
};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use arrow_schema::DataType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use tickgate_config::time::DAY_NS;
use tickgate_data::loan::{Meaning, Value};

/// numpy's `NaT`.
const NO_TIME: i64 = i64::MIN;

/// Of `bytes` that hold eight for each cell.
pub fn column(bytes: Buffer, kind: &str) -> PyResult<Column> {
    let times =
        || bytes.typed_data::<i64>().iter().map(|time| Some(*time).filter(|it| *it != NO_TIME));
    Ok(match kind {
        "float" => Column::of_floats(bytes.into()),
        "int" => Column::of(Int64Array::new(bytes.into(), None)),
        "uint" => Column::of(UInt64Array::new(bytes.into(), None)),
        "time" => Column::of(TimestampNanosecondArray::from_iter(times())),
        "date" => {
            let days = times().map(|day| day.map(|it| i32::try_from(it).unwrap_or(i32::MAX)));
            Column::of(arrow_array::PrimitiveArray::<Date32Type>::from_iter(days))
        }
        _ => return Err(PyValueError::new_err(format!("{kind} is no kind of array"))),
    })
}

/// Of an array of text, whose cells have `width` characters and are padded with zeros.
pub fn of_characters(characters: &[u32], width: usize) -> Column {
    let mut words = Words::<Vec<u32>>::default();
    let keys = Vec::from_iter(characters.chunks_exact(width).map(|cell| words.key(cell)));
    let spell = |word: &Vec<u32>| {
        let letters =
            word.iter().map(|it| char::from_u32(*it).unwrap_or(char::REPLACEMENT_CHARACTER));
        String::from_iter(letters).trim_end_matches('\0').to_owned()
    };
    let words = StringArray::from_iter_values(words.all.iter().map(spell));
    Column::of(DictionaryArray::<UInt32Type>::new(keys.into(), Arc::new(words)))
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

/// Distinct words, numbered as they come.
#[derive(Default)]
struct Words<W> {
    all: Vec<W>,
    keys: HashMap<W, u32>,
}

impl<W: Hash + Eq> Words<W> {
    #[inline]
    fn key<B>(&mut self, word: &B) -> u32
    where
        B: ToOwned<Owned = W> + Hash + Eq + ?Sized,
        W: Borrow<B>,
    {
        // Most columns of words have two or three, and comparing beats hashing.
        let early = self.all.iter().take(4).position(|known| known.borrow() == word);
        early.map(|key| key as u32).or_else(|| self.keys.get(word).copied()).unwrap_or_else(|| {
            let key = self.all.len() as u32;
            self.all.push(word.to_owned());
            self.keys.insert(word.to_owned(), key);
            key
        })
    }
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
    let holds = match column.field.data_type() {
        DataType::Dictionary(_, values) => values,
        holds => holds,
    };
    let has_nulls = column.chunks.iter().any(|(_, chunk)| chunk.logical_null_count() > 0);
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
        _ => {
            let (mut words, mut text) = (Words::<Vec<u8>>::default(), Vec::new());
            let keys = cells(column, |value| match value {
                Value::Absent => Some(0),
                Value::Text(word) => Some(1 + words.key(word.as_bytes())),
                _ => {
                    text.clear();
                    spell(value, &mut text).map(|()| 1 + words.key(&text[..]))
                }
            })?;
            let words = words.all.into_iter().map(|word| String::from_utf8(word).ok());
            return Ok((View::of(keys, "<u4"), Some([None].into_iter().chain(words).collect())));
        }
    };
    Ok((view, None))
}

fn cells<T>(column: &Column, mut convert: impl FnMut(Value) -> Option<T>) -> PyResult<Vec<T>> {
    let mut cells = Vec::with_capacity(column.len());
    column.read(0..column.len(), &mut |value| cells.extend(convert(value)));
    let holds = column.field.data_type();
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
