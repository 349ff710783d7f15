//! One column, in Arrow's layout.

use crate::{foreign, numpy, values};
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Float64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::Field;
use pyo3::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use tickgate_data::loan::Value;

#[pyclass(frozen, module = "tickgate._native")]
#[derive(Clone)]
pub struct Column {
    /// Its type. A frame gives the name.
    pub field: Field,
    /// None is empty, and each comes with its first row.
    pub chunks: Vec<(usize, ArrayRef)>,
    /// Whether NaN lies under each null, so that numpy and the pricer can do without the nulls.
    hides_nan: bool,
}

impl Column {
    pub fn new(field: Field, chunks: impl IntoIterator<Item = ArrayRef>) -> Self {
        let placed = chunks
            .into_iter()
            .filter(|it| !it.is_empty())
            .scan(0, |rows, chunk| Some((std::mem::replace(rows, *rows + chunk.len()), chunk)));
        Self { field, chunks: placed.collect(), hides_nan: false }
    }

    pub fn of(array: impl Array + 'static) -> Self {
        Self::new(Field::new("", array.data_type().clone(), true), [Arc::new(array) as ArrayRef])
    }

    /// Each NaN is a null.
    pub fn of_floats(floats: ScalarBuffer<f64>) -> Self {
        let has_nan = floats.iter().fold(false, |any, float| any | float.is_nan());
        let present = || BooleanBuffer::collect_bool(floats.len(), |row| !floats[row].is_nan());
        let nulls = has_nan.then(present).map(NullBuffer::new);
        Self { hides_nan: true, ..Self::of(Float64Array::new(floats, nulls)) }
    }

    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |(first, chunk)| first + chunk.len())
    }

    /// The chunks that `rows` lie in, each with its share of them.
    pub fn parts(&self, rows: Range<usize>) -> impl Iterator<Item = (&ArrayRef, Range<usize>)> {
        let later = self.chunks.partition_point(|(first, _)| *first <= rows.start);
        let chunks = self.chunks[later.saturating_sub(1)..].iter();
        chunks.take_while(move |(first, _)| *first < rows.end).map(move |(first, chunk)| {
            (chunk, rows.start.saturating_sub(*first)..chunk.len().min(rows.end - first))
        })
    }

    pub fn read(&self, rows: Range<usize>, take: &mut dyn FnMut(Value<'_>)) {
        self.parts(rows).for_each(|(chunk, rows)| values::read(&**chunk, rows, take));
    }

    /// Those of `rows`, if they lie side by side with NaN for a null.
    pub fn floats(&self, rows: Range<usize>) -> Option<(&ScalarBuffer<f64>, Range<usize>)> {
        let (chunk, part) =
            self.parts(rows.clone()).next().filter(|it| it.1.len() == rows.len())?;
        let floats = chunk.as_primitive_opt::<Float64Type>()?;
        (self.hides_nan || floats.null_count() == 0).then_some((floats.values(), part))
    }
}

#[pymethods]
impl Column {
    #[staticmethod]
    fn of_arrow(source: &Bound<PyAny>) -> PyResult<Self> {
        foreign::import(source).map(|(field, chunks)| Self::new(field, chunks))
    }

    #[staticmethod]
    fn of_numpy(array: &Bound<PyAny>, kind: &str) -> PyResult<Self> {
        numpy::column(foreign::borrow(array)?, kind)
    }

    #[staticmethod]
    fn of_characters(array: &Bound<PyAny>, width: usize) -> PyResult<Self> {
        Ok(numpy::of_characters(foreign::borrow(array)?.typed_data(), width))
    }

    #[staticmethod]
    fn of_objects(cells: &Bound<PyAny>, spell: &Bound<PyAny>) -> PyResult<Self> {
        numpy::of_objects(cells, spell)
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn to_numpy(&self) -> PyResult<(numpy::View, Option<Vec<Option<String>>>)> {
        numpy::view(self)
    }
}
