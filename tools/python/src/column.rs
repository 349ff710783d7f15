//! One column. It stays in the layout that it came in, until Arrow asks for it.

use crate::{foreign, numpy, values};
use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Float64Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use tickgate_core::record::{Status, present};
use tickgate_data::loan::{Value, Word};

#[pyclass(frozen, module = "tickgate._native")]
#[derive(Clone)]
pub struct Column(pub Cells);

#[derive(Clone)]
pub enum Cells {
    Arrow(Chunks),
    /// An absent one is NaN.
    Floats(ScalarBuffer<f64>),
    /// numpy's text: so many code points for each cell, padded with zeros.
    Characters(ScalarBuffer<u32>, usize),
    Statuses(Arc<Vec<Status>>),
}

#[derive(Clone)]
pub struct Chunks {
    /// Their type. A frame gives the name.
    pub field: Field,
    /// None is empty, and each comes with its first row.
    pub arrays: Vec<(usize, ArrayRef)>,
}

impl Chunks {
    pub fn new(field: Field, arrays: impl IntoIterator<Item = ArrayRef>) -> Self {
        let placed = arrays
            .into_iter()
            .filter(|it| !it.is_empty())
            .scan(0, |rows, array| Some((std::mem::replace(rows, *rows + array.len()), array)));
        Self { field, arrays: placed.collect() }
    }

    fn of(array: impl Array + 'static) -> Self {
        Self::new(Field::new("", array.data_type().clone(), true), [Arc::new(array) as ArrayRef])
    }

    /// The arrays that `rows` lie in, each with its share of them.
    pub fn parts(&self, rows: Range<usize>) -> impl Iterator<Item = (&ArrayRef, Range<usize>)> {
        let later = self.arrays.partition_point(|(first, _)| *first <= rows.start);
        let arrays = self.arrays[later.saturating_sub(1)..].iter();
        arrays.take_while(move |(first, _)| *first < rows.end).map(move |(first, array)| {
            (array, rows.start.saturating_sub(*first)..array.len().min(rows.end - first))
        })
    }
}

impl Column {
    pub fn of(array: impl Array + 'static) -> Self {
        Self(Cells::Arrow(Chunks::of(array)))
    }

    pub fn of_floats(floats: impl Into<ScalarBuffer<f64>>) -> Self {
        Self(Cells::Floats(floats.into()))
    }

    pub fn len(&self) -> usize {
        match &self.0 {
            Cells::Arrow(it) => it.arrays.last().map_or(0, |(first, array)| first + array.len()),
            Cells::Floats(floats) => floats.len(),
            Cells::Characters(characters, width) => characters.len() / width,
            Cells::Statuses(statuses) => statuses.len(),
        }
    }

    pub fn holds(&self) -> &DataType {
        match &self.0 {
            Cells::Arrow(chunks) => chunks.field.data_type(),
            Cells::Floats(_) => &DataType::Float64,
            Cells::Characters(..) | Cells::Statuses(_) => &DataType::Utf8,
        }
    }

    /// Its first `rows` in Arrow's layout. Numbers are not copied.
    pub fn head(&self, rows: usize) -> Chunks {
        match &self.0 {
            Cells::Arrow(chunks) => {
                let arrays = chunks.parts(0..rows).map(|(array, part)| array.slice(0, part.end));
                Chunks::new(chunks.field.clone(), arrays)
            }
            Cells::Floats(floats) => {
                let present = BooleanBuffer::collect_bool(rows, |row| !floats[row].is_nan());
                let nulls = Some(NullBuffer::new(present)).filter(|it| it.null_count() > 0);
                Chunks::of(Float64Array::new(floats.slice(0, rows), nulls))
            }
            Cells::Characters(..) => {
                let mut texts = LargeStringBuilder::new();
                self.read(0..rows, &mut |cell| {
                    texts.append_option(if let Value::Text(it) = cell { Some(it) } else { None })
                });
                Chunks::of(texts.finish())
            }
            Cells::Statuses(all) => {
                Chunks::of(StringArray::from_iter_values(all[..rows].iter().map(|it| it.name())))
            }
        }
    }

    pub fn read(&self, rows: Range<usize>, take: &mut dyn FnMut(Value<'_>)) {
        match &self.0 {
            Cells::Arrow(chunks) => {
                chunks.parts(rows).for_each(|(array, rows)| values::read(&**array, rows, take))
            }
            Cells::Floats(floats) => floats[rows]
                .iter()
                .for_each(|it| take(present(*it).map_or(Value::Absent, Value::Number))),
            Cells::Characters(characters, width) => {
                let mut text = String::new();
                for cell in characters[rows.start * width..rows.end * width].chunks_exact(*width) {
                    let letter =
                        |it: &u32| char::from_u32(*it).unwrap_or(char::REPLACEMENT_CHARACTER);
                    text.clear();
                    text.extend(cell.iter().map(letter));
                    take(Value::Text(text.trim_end_matches('\0')));
                }
            }
            Cells::Statuses(all) => all[rows].iter().for_each(|it| take(Value::Text(it.name()))),
        }
    }

    pub fn words(&self, rows: Range<usize>, into: &mut Vec<Word>) {
        match &self.0 {
            Cells::Characters(characters, width) => {
                let cells = characters[rows.start * width..rows.end * width].chunks_exact(*width);
                into.extend(cells.map(Word::of_characters));
            }
            _ => self.read(rows, &mut |cell| into.push(Word::of(cell))),
        }
    }

    /// Those of `rows`, if they lie side by side with NaN for an absent one.
    pub fn floats(&self, rows: Range<usize>) -> Option<(&ScalarBuffer<f64>, Range<usize>)> {
        match &self.0 {
            Cells::Floats(floats) => Some((floats, rows)),
            Cells::Arrow(chunks) => {
                let (array, part) = chunks.parts(rows.clone()).next()?;
                let floats = array.as_primitive_opt::<Float64Type>()?;
                let is_whole = part.len() == rows.len() && floats.null_count() == 0;
                is_whole.then_some((floats.values(), part))
            }
            Cells::Characters(..) | Cells::Statuses(_) => None,
        }
    }
}

#[pymethods]
impl Column {
    #[staticmethod]
    fn of_arrow(source: &Bound<PyAny>) -> PyResult<Self> {
        let (field, arrays) = foreign::import(source)?;
        Ok(Self(Cells::Arrow(Chunks::new(field, arrays))))
    }

    #[staticmethod]
    fn of_numpy(array: &Bound<PyAny>, kind: &str) -> PyResult<Self> {
        numpy::column(foreign::borrow(array)?, kind)
    }

    #[staticmethod]
    fn of_characters(array: &Bound<PyAny>, width: usize) -> PyResult<Self> {
        Ok(Self(Cells::Characters(foreign::borrow(array)?.into(), width)))
    }

    #[staticmethod]
    fn of_objects(cells: &Bound<PyAny>, spell: &Bound<PyAny>) -> PyResult<Self> {
        numpy::of_objects(cells, spell)
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    /// One from Arrow, so many times over.
    fn tiled(&self, times: usize) -> Self {
        let Chunks { field, arrays } = self.head(self.len());
        let arrays = (0..times).flat_map(|_| arrays.iter().map(|(_, array)| array.clone()));
        Self(Cells::Arrow(Chunks::new(field, arrays)))
    }

    fn to_numpy(&self) -> PyResult<(numpy::View, Option<Vec<Option<String>>>)> {
        numpy::view(self)
    }
}
